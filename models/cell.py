"""The contract that every cell meets: how a level of nodes gets its states from its words and children."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from ..core.errors import UserError
from ..core.sentences import Ints
from . import weights
from .ops import indices, sum_into, take


@dataclass(frozen=True)
class CellConfig:
    inputs: int
    hidden: int
    output_gate: bool = True
    forget_bias: float = 0.0
    init: str = "uniform"
    leaves: str = "gated"  # of the binary cell: "gated", "linear", or "given" by a leaf RNN
    arity: int = 3  # of the N-ary cell: how many places among the children it tells apart
    relations: int = 0  # how many dependency relations there are


class State(NamedTuple):
    h: Tensor  # (nodes, hidden)
    c: Tensor  # (nodes, hidden)
    forget: Tensor | None = None  # (children, hidden) the gate on each child's memory, if the cell has one


@dataclass(slots=True)
class Children:
    """The children of a level's nodes, node after node, in reading order."""

    h: Tensor  # (children, hidden)
    c: Tensor  # (children, hidden)
    parents: Ints | Tensor  # (children,) counted within the level
    nodes: int
    positions: Ints | None = None  # (children,) -1 for the nearest on the left, 1 on the right, and so on
    relations: Ints | None = None  # (children,) from 1; 0 is an unknown relation

    def sum(self, values: Tensor) -> Tensor:
        """(children, n) -> (nodes, n): for each node, the sum over its children."""
        _check_rows("sum", values, len(self.parents), "child")
        return values if len(self.parents) == self.nodes else sum_into(values, self.parents, self.nodes)

    def spread(self, values: Tensor) -> Tensor:
        """(nodes, n) -> (children, n): each child gets its parent's row."""
        _check_rows("spread", values, self.nodes, "node")
        return values if len(self.parents) == self.nodes else take(values, self.parents)

    def by_place(self, values: Tensor, places: int) -> Tensor:
        """(children, n) -> (nodes, places * n): each child in its place. The last place sums all the rest."""
        _check_rows("by_place", values, len(self.parents), "child")
        return sum_into(values, self._places(places), self.nodes * places).view(self.nodes, -1)

    def at_place(self, values: Tensor, places: int) -> Tensor:
        """(nodes, places * n) -> (children, n): each child gets its place's part of its parent's row."""
        _check_rows("at_place", values, self.nodes, "node")
        return take(values.reshape(self.nodes * places, -1), self._places(places))

    def _places(self, places: int) -> Tensor:
        parents = indices(self.parents, self.h)
        ranks = torch.arange(len(parents), device=parents.device) - torch.searchsorted(parents, parents)
        return parents * places + ranks.clamp(max=places - 1)


def _check_rows(method: str, values: Tensor, rows: int, owner: str) -> None:
    if values.shape[:1] != (rows,):
        raise UserError(
            f"children.{method} takes a row for each {owner}, here {rows}, "
            f"but got the shape {tuple(values.shape)}."
        )


class Cell(nn.Module):
    """Write `step`, and the engine runs it level by level."""

    trees = "dependency"  # what a user's own cell composes along: a key of `forest.STRUCTURES`
    recurrent_matrices: tuple[str, ...] = ()  # the parameters that `weight_dropout` drops entries of
    traceable = True  # False makes the engine call `step` on real tensors, once for each level

    def __init__(self, config: CellConfig) -> None:
        super().__init__()
        self.config = config
        self.hidden = config.hidden

    def project(self, vectors: Tensor) -> Tensor:
        """The part of the work that depends on a word alone. It is done once, before the levels."""
        return vectors

    def step(self, x: Tensor, children: Children) -> State:
        """The states of a level. `x` holds each node's projected word, or zeros where it has none."""
        raise NotImplementedError

    def leaf(self, x: Tensor) -> State:
        """The states of nodes with no children."""
        nothing, nowhere = x.new_zeros(0, self.hidden), x.new_zeros(0, dtype=torch.int64)
        none = np.zeros(0, np.int64)
        return self.step(x, Children(nothing, nothing, nowhere, len(x), none, none))

    def weight(self, inputs: int, gates: int = 1, recurrent: bool = False) -> nn.Parameter:
        """A new (inputs, gates * hidden) matrix, started as the recipe says."""
        return nn.Parameter(weights.matrix(inputs, gates * self.hidden, self.config.init, recurrent))

    def biases(self, gates: int, fan_ins: tuple[int, ...], forget_gates: int = 0) -> nn.Parameter:
        """A bias for each product that feeds the gates, as in `torch.nn.LSTM`. Forget gates come last."""
        rows = torch.stack([weights.bias(gates * self.hidden, self.config.init, n) for n in fan_ins])
        rows[0, (gates - forget_gates) * self.hidden :] += self.config.forget_bias
        return nn.Parameter(rows)


class BuiltinCell(Cell):
    """A cell that is known to do the same at every call, so that it is traced only once."""

    def step_weights(self) -> list[Tensor]:
        """The tensors that `step` reads. It must take them from here."""
        raise NotImplementedError

    def with_step_weights(self, weights: Sequence[Tensor]) -> Self:
        """The same cell, but its `step` reads these."""
        same = copy(self)
        vars(same)["step_weights"] = lambda: list(weights)
        return same


def is_built_in(cell: Cell) -> TypeGuard[BuiltinCell]:
    """A user's subclass is not, as it may have rewritten the equations."""
    return isinstance(cell, BuiltinCell) and type(cell).__module__.startswith(f"{__package__}.")
