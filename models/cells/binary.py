"""The binary Tree-LSTM. Only leaves have words; a phrase reads its two children.

i, o, f_l, f_r = σ(U [h_l, h_r])        c = i u + f_l c_l + f_r c_r
u = tanh(U_u [h_l, h_r])                h = o tanh(c)

A gated leaf has c = W x and h = σ(W_o x) tanh(c). Any other takes its h and c as they come.
"""

import torch
from torch import Tensor, nn

from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import affine, sigmoid, tanh
from ..weights import Linear


class Binary(BuiltinCell):
    trees = "constituency"
    recurrent_matrices = ("U",)

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        n, gates = config.hidden, 5 if config.output_gate else 4  # columns: u, i, (o), f_l, f_r
        two_parts = config.output_gate or config.leaves == "linear"  # [o, c] or [h, c]; else c alone
        given = config.leaves == "given"
        self.W = None if given else Linear(config.inputs, 2 * n if two_parts else n, config.init)
        self.U = nn.Parameter(torch.cat([self.weight(n, gates, recurrent=True) for _side in "lr"]))
        self.b = self.biases(gates, (n, n), forget_gates=2)

    def project(self, vectors: Tensor) -> Tensor:
        return vectors if self.W is None else self.W.forward(vectors)

    def leaf(self, x: Tensor) -> State:
        *first, c = x.split(self.hidden, 1)
        if self.config.leaves != "gated":
            return State(first[0], c)
        return State(sigmoid(first[0]) * tanh(c) if first else tanh(c), c)

    def step_weights(self) -> list[Tensor]:
        return [self.U, self.b.sum(0)]

    def step(self, x: Tensor, children: Children) -> State:
        n, (U, b) = self.hidden, self.step_weights()
        raw = affine(children.h.reshape(-1, 2 * n), U, b)
        u, i, *o, f = raw.split([n] * (raw.shape[1] // n - 2) + [2 * n], 1)
        f = sigmoid(f).reshape(-1, n)  # (children, hidden)
        c = sigmoid(i) * tanh(u) + children.sum(f * children.c)
        return State(sigmoid(o[0]) * tanh(c) if o else tanh(c), c, f)
