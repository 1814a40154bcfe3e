"""Runs a cell over a schedule, level by level: under autograd, or on the tuned CPU path."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from ..core.sentences import Ints
from .cell import Cell, Children, State, Tape, TunedCell
from .forest import NO_WORD
from .ops import as_numpy, indices, numpy_can_take, take
from .schedule import Schedule


class Composed(NamedTuple):
    h: Tensor  # (rows, hidden)
    c: Tensor  # (rows, hidden)
    levels: list[State]

    def forget_gates(self) -> Tensor | None:
        """The gate on each edge of the schedule, (edges, hidden), if the cell has such gates."""
        gates = [torch.as_tensor(state.forget) for state in self.levels[1:] if state.forget is not None]
        return torch.cat(gates).detach() if gates else None


def compose(
    cell: Cell, vectors: Tensor, words: Ints, schedule: Schedule, relations: Ints | None = None
) -> Composed:
    """`words` gives each row of the schedule its row of `vectors`, and `relations` its relation."""
    x = cell.project(vectors)
    if isinstance(cell, TunedCell) and numpy_can_take(x):
        levels: list[State] = []
        h, c = _TunedPath.apply(cell, schedule, words, levels, x, *cell.recurrent)
        return Composed(h, c, levels)
    return _under_autograd(cell, x, words, schedule, relations)


def _under_autograd(
    cell: Cell, x: Tensor, words: Ints, schedule: Schedule, relations: Ints | None
) -> Composed:
    if (words == NO_WORD).any():
        x, words = torch.cat([x, x.new_zeros(1, x.shape[1])]), np.where(words == NO_WORD, len(x), words)
    inputs = take(x, words).split(np.diff(schedule.level_starts).tolist())
    # Indices go to the device once, so that the loop never waits for it.
    children, parents = indices(schedule.children, x), indices(schedule.parents, x)
    states = x.new_empty(len(words), 2 * cell.hidden)  # [h, c]
    levels = [cell.leaf(inputs[0])]
    for level, (rows, _) in enumerate(schedule.levels, 1):
        edges = schedule.levels[level][1] if level < len(inputs) else slice(0)
        states, below = _Exchange.apply(states, rows, children[edges], levels[-1].h, levels[-1].c)
        if level < len(inputs):
            h, c = below.chunk(2, 1)
            kinds = None if relations is None else relations[schedule.children[edges]]
            level_children = Children(
                h, c, parents[edges], len(inputs[level]), schedule.positions[edges], kinds
            )
            levels.append(cell.step(inputs[level], level_children))
    h, c = states.chunk(2, 1)
    return Composed(h, c, levels)


class _Exchange(torch.autograd.Function):
    """Write a level into the state matrix, and read the next level's children from it.

    Autograd's own indexing would make a gradient the size of the whole matrix at each level. Here one
    gradient is handed down from level to level, and added to in place.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, rows: slice, wanted: Tensor, h: Tensor, c: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.rows, ctx.wanted = rows, wanted
        ctx.mark_dirty(states)
        torch.cat([h, c], 1, out=states[rows])
        return states, states.index_select(0, wanted)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_states: Tensor, d_wanted: Tensor) -> tuple[Tensor | None, ...]:
        d_states.index_add_(0, ctx.wanted, d_wanted)
        return d_states, None, None, *d_states[ctx.rows].chunk(2, 1)


class _TunedPath(torch.autograd.Function):
    """All levels as one autograd node. The cell's own steps run on NumPy arrays, and fill `levels`."""

    @staticmethod
    def forward(
        ctx: Any,
        cell: TunedCell,
        schedule: Schedule,
        words: Ints,
        levels: list[State],
        projected: Tensor,
        *recurrent: Tensor,
    ) -> tuple[Tensor, Tensor]:
        x = as_numpy(projected)
        h, c = np.empty((len(words), cell.hidden), x.dtype), np.empty((len(words), cell.hidden), x.dtype)
        for rows, edges in schedule.levels:
            if rows.start == 0:
                state = cell.leaf(x.take(words[rows], 0))
            else:
                below = schedule.children[edges]
                children = Children(
                    h.take(below, 0), c.take(below, 0), schedule.parents[edges], rows.stop - rows.start
                )
                state = cell.step(x.take(words[rows], 0) if cell.reads_inner_words else None, children)
            h[rows], c[rows] = state.h, state.c
            levels.append(state)
        outputs = torch.from_numpy(h), torch.from_numpy(c)
        ctx.save_for_backward(*outputs, *recurrent)
        ctx.cell, ctx.forward_pass, ctx.x_shape = cell, (schedule, words, levels), x.shape
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dh: Tensor, dc: Tensor) -> tuple[Tensor | None, ...]:
        h, c = map(as_numpy, ctx.saved_tensors[:2])
        schedule, words, levels = ctx.forward_pass
        dx = np.zeros(ctx.x_shape, h.dtype)
        tape = Tape(schedule, words, levels, h, c, dh.numpy().copy(), dc.numpy().copy(), dx)
        gradients = ctx.cell.backward(tape)
        return None, None, None, None, *map(torch.from_numpy, (dx, *gradients))
