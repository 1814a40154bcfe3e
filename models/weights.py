"""Starting weights. Matrices are (inputs, outputs), so that `x @ weight` needs no transpose."""

import math

import torch
from torch import Tensor, nn

from .ops import affine


def uniform(*shape: int, fan_in: int) -> Tensor:
    return torch.empty(shape).uniform_(-(fan_in**-0.5), fan_in**-0.5)


def matrix(inputs: int, outputs: int, init: str, recurrent: bool = False) -> Tensor:
    if init == "uniform":
        return uniform(inputs, outputs, fan_in=inputs)
    if recurrent:
        return nn.init.orthogonal_(torch.empty(inputs, outputs))
    return torch.randn(inputs, outputs) * math.sqrt(2 / inputs)


def bias(outputs: int, init: str, fan_in: int) -> Tensor:
    return uniform(outputs, fan_in=fan_in) if init == "uniform" else torch.zeros(outputs)


class Linear(nn.Module):
    """`torch.nn.Linear` on the faster product of `ops.affine`."""

    def __init__(self, inputs: int, outputs: int, init: str = "uniform") -> None:
        super().__init__()
        self.weight = nn.Parameter(matrix(inputs, outputs, init))
        self.bias = nn.Parameter(bias(outputs, init, inputs))

    def forward(self, x: Tensor) -> Tensor:
        return affine(x, self.weight, self.bias)
