"""The dependency-tree RNN as Tai et al. (2015) describe their baseline, with one matrix for all children:

h = tanh(W x + U Σ h_k)
"""

import torch
from torch import Tensor

from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import affine, tanh
from ..weights import Linear


class SummedRNN(BuiltinCell):
    """It has no memory, so `c` is zero."""

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        self.W = Linear(config.inputs, config.hidden, config.init)
        self.U = self.weight(config.hidden, recurrent=True)

    def project(self, vectors: Tensor) -> Tensor:
        return self.W.forward(vectors)

    def step_weights(self) -> list[Tensor]:
        return [self.U]

    def step(self, x: Tensor, children: Children) -> State:
        [U] = self.step_weights()
        return State(tanh(x + affine(children.sum(children.h), U)), torch.zeros_like(x))
