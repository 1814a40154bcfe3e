"""The Child-Sum Tree-LSTM of Tai et al. (2015). On a chain it is the ordinary LSTM.

s   = Σ h_k                     f_k = σ(W_f x + U_f h_k)
i   = σ(W_i x + U_i s)          c   = i u + Σ f_k c_k
o   = σ(W_o x + U_o s)          h   = o tanh(c)
u   = tanh(W_u x + U_u s)
"""

from torch import Tensor

from ..cell import CellConfig, Children, State, Tape, TunedCell
from ..kernels import Floats
from ..ops import Array, affine, sigmoid, tanh
from .backward import child_sum_backward


class ChildSum(TunedCell):
    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        gates = 4 if config.output_gate else 3  # columns: u, i, (o), f
        self.W = self.weight(config.inputs, gates)
        self.b = self.biases(gates, (config.inputs, config.hidden), forget_gates=1)
        self.U = self.weight(config.hidden, gates - 1, recurrent=True)
        self.U_f = self.weight(config.hidden, recurrent=True)

    def project(self, vectors: Tensor) -> Array:
        return affine(vectors, self.W, self.b.sum(0))

    def leaf(self, x: Array) -> State:
        return self._node(x[:, : -self.hidden])

    def step(self, x: Array, children: Children) -> State:
        x_uio, x_f = x[:, : -self.hidden], x[:, -self.hidden :]
        f = sigmoid(children.spread(x_f) + affine(children.h, self.U_f))  # (children, hidden)
        s = children.sum(children.h)
        return self._node(x_uio + affine(s, self.U), f, children.sum(f * children.c))

    def _node(self, uio: Array, f: Array | None = None, kept: Array | None = None) -> State:
        n = self.hidden
        u, io = tanh(uio[:, :n]), sigmoid(uio[:, n:])
        c = io[:, :n] * u if kept is None else io[:, :n] * u + kept
        tanh_c = tanh(c)
        h = io[:, n:] * tanh_c if self.config.output_gate else tanh_c
        return State(h, c, f, (u, io, tanh_c))

    @property
    def recurrent(self) -> tuple[Tensor, ...]:
        return self.U, self.U_f

    def backward(self, tape: Tape) -> tuple[Floats, ...]:
        return child_sum_backward(tape, self.U, self.U_f, self.config.output_gate)
