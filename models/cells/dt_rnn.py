"""The dependency-tree RNNs of Socher et al. (2014), where n counts the words under a node:

h = tanh((W x + Σ n_k W_k h_k) / n)
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...core.errors import UserError
from ...core.sentences import Ints, check_numbers
from ..cell import BuiltinCell, CellConfig, Children, State
from ..ops import take, tanh
from ..weights import Linear

FARTHEST = 5  # children beyond the fifth on a side share its matrix


class DTRNN(BuiltinCell):
    """W_k is chosen by the child's position. These cells have no memory, so `c` carries n."""

    def __init__(self, config: CellConfig) -> None:
        super().__init__(config)
        self.W = Linear(config.inputs, config.hidden, config.init)
        self.W_k = nn.ParameterList(self.weight(config.hidden, recurrent=True) for _ in range(self.kinds()))

    def step_weights(self) -> list[Tensor]:
        return list(self.W_k)

    def kinds(self) -> int:
        return 2 * FARTHEST

    def kinds_of(self, positions: Ints | None, relations: Ints | None) -> Ints:
        positions = np.asarray(positions).clip(-FARTHEST, FARTHEST)
        return np.where(positions < 0, positions, positions - 1) + FARTHEST

    def project(self, vectors: Tensor) -> Tensor:
        return self.W.forward(vectors)

    def leaf(self, x: Tensor) -> State:
        return State(tanh(x), torch.ones_like(x))

    def step(self, x: Tensor, children: Children) -> State:
        n_k = children.c.detach()
        n = 1 + children.sum(n_k)
        return State(tanh((x + children.sum(n_k * self._by_kind(children))) / n), n)

    def _by_kind(self, children: Children) -> Tensor:
        """W_k h_k, with one product for each kind of child."""
        W, kinds = self.step_weights(), self.kinds_of(children.positions, children.relations)
        order, (present, counts) = kinds.argsort(kind="stable"), np.unique(kinds, return_counts=True)
        groups = zip(present.tolist(), take(children.h, order).split(counts.tolist()), strict=True)
        return take(torch.cat([h @ W[kind] for kind, h in groups]), order.argsort())


class SDTRNN(DTRNN):
    """W_k is chosen by the child's dependency relation."""

    def kinds(self) -> int:
        return self.config.relations + 1

    def kinds_of(self, positions: Ints | None, relations: Ints | None) -> Ints:
        if relations is None:
            raise UserError("sdt-rnn needs dependency relations, and not every tree has them.")
        check_numbers("relation", relations, self.kinds())
        return relations
