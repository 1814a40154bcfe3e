"""The Child-Sum cell as a user would write it, with nothing but torch and the public names."""

import torch
from torch import Tensor, nn

from treelstm import Cell, CellConfig, Children, State


class OwnChildSum(Cell):
    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        n = config.hidden
        self.W = nn.Linear(config.inputs, 4 * n)
        self.U = self.weight(n, 3, recurrent=True)
        self.U_f = self.weight(n, recurrent=True)

    def project(self, vectors: Tensor) -> Tensor:
        return self.W(vectors)

    def step(self, x: Tensor, children: Children) -> State:
        x_iou, x_f = x.split([3 * self.hidden, self.hidden], 1)
        i, o, u = (x_iou + children.sum(children.h) @ self.U).chunk(3, 1)
        f = torch.sigmoid(children.spread(x_f) + children.h @ self.U_f)
        c = torch.sigmoid(i) * torch.tanh(u) + children.sum(f * children.c)
        return State(torch.sigmoid(o) * torch.tanh(c), c, f)
