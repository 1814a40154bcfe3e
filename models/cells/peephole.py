"""The LSTM of Graves (2013), whose gates also see the memory through diagonal weights."""

from torch import Tensor, nn

from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import affine, sigmoid, tanh
from ..weights import uniform


class Peephole(BuiltinCell):
    recurrent_matrices = ("U",)

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        gates = 4 if config.output_gate else 3  # columns: u, i, (o), f
        self.W = self.weight(config.inputs, gates)
        self.U = self.weight(config.hidden, gates, recurrent=True)
        self.b = self.biases(gates, (config.inputs, config.hidden), forget_gates=1)
        self.peepholes = nn.Parameter(uniform(gates - 1, config.hidden, fan_in=config.hidden))

    def project(self, vectors: Tensor) -> Tensor:
        return affine(vectors, self.W, self.b.sum(0))

    def step_weights(self) -> list[Tensor]:
        return [self.U, *self.peepholes]

    def step(self, x: Tensor, children: Children) -> State:
        U, w_i, *w_o, w_f = self.step_weights()
        h_before, c_before = children.sum(children.h), children.sum(children.c)  # zeros at the first word
        u, i, *o, f = (x + affine(h_before, U)).split(self.hidden, 1)
        f = sigmoid(f + w_f * c_before)
        c = sigmoid(i + w_i * c_before) * tanh(u) + f * c_before
        h = sigmoid(o[0] + w_o[0] * c) * tanh(c) if o else tanh(c)
        return State(h, c, children.spread(f))
