"""The binary Tree-LSTM. Only leaves have words; a phrase reads its two children.

i, o, f_l, f_r = σ(U [h_l, h_r])        c = i u + f_l c_l + f_r c_r
u = tanh(U_u [h_l, h_r])                h = o tanh(c)
"""

import torch
from torch import Tensor, nn

from ..cell import CellConfig, Children, State, Tape, TunedCell
from ..kernels import Floats
from ..ops import Array, affine, sigmoid, tanh
from ..weights import Linear
from .backward import binary_backward


class Binary(TunedCell):
    reads_inner_words = False

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        n, gates = config.hidden, 5 if config.output_gate else 4  # columns: u, i, (o), f_l, f_r
        if config.leaves != "given":
            both = config.output_gate or config.leaves == "linear"
            self.W = Linear(config.inputs, 2 * n if both else n, config.init)
        self.U = nn.Parameter(torch.cat([self.weight(n, gates, recurrent=True) for _side in "lr"]))
        self.b = self.biases(gates, (n, n), forget_gates=2)

    def project(self, vectors: Tensor) -> Tensor:
        """A leaf's [h, c]."""
        if self.config.leaves == "given":
            return vectors
        x: Tensor = self.W(vectors)
        if self.config.leaves == "linear":
            return x
        if not self.config.output_gate:
            return torch.cat([tanh(x), x], 1)
        o, c = x.chunk(2, 1)
        return torch.cat([sigmoid(o) * tanh(c), c], 1)

    def leaf(self, x: Array) -> State:
        return State(x[:, : self.hidden], x[:, self.hidden :])

    def step(self, x: Array, children: Children) -> State:
        n = self.hidden
        b = self.b if isinstance(children.h, Tensor) else self.b.detach().numpy()
        raw = affine(children.h.reshape(-1, 2 * n), self.U, b[0] + b[1])
        u, gates = tanh(raw[:, :n]), sigmoid(raw[:, n:])
        i, f = gates[:, :n], gates[:, -2 * n :].reshape(-1, n)  # f: (children, hidden)
        kept = f * children.c
        c = i * u + kept[0::2] + kept[1::2]
        tanh_c = tanh(c)
        h = gates[:, n : 2 * n] * tanh_c if self.config.output_gate else tanh_c
        return State(h, c, f, (u, gates, tanh_c))

    @property
    def recurrent(self) -> tuple[Tensor, ...]:
        return self.U, self.b

    def backward(self, tape: Tape) -> tuple[Floats, ...]:
        return binary_backward(tape, self.U, self.config.output_gate)
