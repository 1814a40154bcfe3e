"""The Child-Sum Tree-LSTM of Tai et al. (2015). On a chain it is the ordinary LSTM.

s = Σ h_k                     f_k = σ(W_f x + U_f h_k)
i = σ(W_i x + U_i s)          c   = i u + Σ f_k c_k
o = σ(W_o x + U_o s)          h   = o tanh(c)
u = tanh(W_u x + U_u s)
"""

from torch import Tensor

from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import affine, sigmoid, tanh


class ChildSum(BuiltinCell):
    recurrent_matrices = ("U", "U_f")

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        gates = 4 if config.output_gate else 3  # columns: u, i, (o), f
        self.W = self.weight(config.inputs, gates)
        self.b = self.biases(gates, (config.inputs, config.hidden), forget_gates=1)
        self.U = self.weight(config.hidden, gates - 1, recurrent=True)
        self.U_f = self.weight(config.hidden, recurrent=True)

    def project(self, vectors: Tensor) -> Tensor:
        return affine(vectors, self.W, self.b.sum(0))

    def step_weights(self) -> list[Tensor]:
        return [self.U, self.U_f]

    def step(self, x: Tensor, children: Children) -> State:
        U, U_f = self.step_weights()
        x_uio, x_f = x.tensor_split([-self.hidden], 1)
        u, i, *o = (x_uio + affine(children.sum(children.h), U)).split(self.hidden, 1)
        f = sigmoid(children.spread(x_f) + affine(children.h, U_f))  # (children, hidden)
        c = sigmoid(i) * tanh(u) + children.sum(f * children.c)
        return State(sigmoid(o[0]) * tanh(c) if o else tanh(c), c, f)
