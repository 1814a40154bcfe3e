"""The N-ary Tree-LSTM of Tai et al. (2015), which has weights for each of N places among the children.

i   = σ(W_i x + Σ U_i,l h_l)        f_k = σ(W_f x + Σ U_k,l h_l)
o   = σ(W_o x + Σ U_o,l h_l)        c   = i u + Σ f_k c_k
u   = tanh(W_u x + Σ U_u,l h_l)     h   = o tanh(c)

An empty place has zero states. The children from the N-th on share the last place, whose h and c are the
sums of theirs.
"""

import torch
from torch import Tensor, nn

from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import affine, sigmoid, tanh


class Nary(BuiltinCell):
    trees = "given"
    recurrent_matrices = ("U",)

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        n, gates = config.hidden, 4 if config.output_gate else 3  # columns: u, i, (o), f
        self.W = self.weight(config.inputs, gates)
        self.b = self.biases(gates, (config.inputs, n), forget_gates=1)
        # Rows: h_1 to h_N. Columns: u, i, (o), f_1 to f_N.
        blocks = [self.weight(n, gates - 1 + config.arity, recurrent=True) for _ in range(config.arity)]
        self.U = nn.Parameter(torch.cat([*blocks]))

    def project(self, vectors: Tensor) -> Tensor:
        return affine(vectors, self.W, self.b.sum(0))

    def step_weights(self) -> list[Tensor]:
        return [self.U]

    def step(self, x: Tensor, children: Children) -> State:
        n, N, [U] = self.hidden, self.config.arity, self.step_weights()
        x_uio, x_f = x.tensor_split([-n], 1)
        U_uio_h, U_f_h = affine(children.by_place(children.h, N), U).tensor_split([-N * n], 1)
        u, i, *o = (x_uio + U_uio_h).split(n, 1)
        f = sigmoid(children.spread(x_f) + children.at_place(U_f_h, N))  # (children, hidden)
        c = sigmoid(i) * tanh(u) + children.sum(f * children.c)
        return State(sigmoid(o[0]) * tanh(c) if o else tanh(c), c, f)
