"""Runs a cell over a batch of trees, level by level: on the CPU path if it can, or else under autograd."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.errors import UserError
from ...core.sentences import Ints
from ..cell import Cell, Children, State, is_built_in
from ..cells.dt_rnn import DTRNN
from ..ops import as_numpy, fast_products, indices, numpy_can_take, take
from .cpu.autograd import as_tensor, on_cpu
from .cpu.dt_rnn import DTPass
from .cpu.passes import TracedPass
from .forest import NO_WORD, Forest
from .replay import replay
from .schedule import Schedule
from .tracing import Traced, built_in_trace
from .vetting import vetted_trace


class Composed(NamedTuple):
    schedule: Schedule
    h: Tensor  # (rows, hidden)
    c: Tensor  # (rows, hidden)
    forget_gates: Callable[[], Tensor | None]  # (edges, hidden), if the cell has such gates


def compose(cell: Cell, vectors: Tensor, words: Ints, forest: Forest) -> Composed:
    """`words` gives each node of the forest its row of `vectors`, or NO_WORD."""
    if is_built_in(cell):
        x = cell.project(vectors)
        if isinstance(cell, DTRNN):
            return _by_kinds(cell, x, words, forest)
        return _composed(cell, x, words, forest, built_in_trace(cell, x))

    def states(copy: Cell, x: Tensor, traced: Traced | None) -> Tensor:
        composed = _composed(copy, x, words, forest, traced)
        return take(composed.h, composed.schedule.rows)

    with fast_products(cell.traceable):
        x = cell.project(vectors)
    # The machine checks no bounds, and `project` may have given any shape. Lone words cannot try `step` out.
    fits = x.shape[:-1] == vectors.shape[:1] and len(words) > len(forest.roots)
    return _composed(cell, x, words, forest, vetted_trace(cell, x, states) if fits else None)


def _composed(cell: Cell, x: Tensor, words: Ints, forest: Forest, traced: Traced | None) -> Composed:
    if traced is not None:
        schedule = Schedule.of(forest, words)
        if not traced.trace.needs_pairs or (schedule.degrees[schedule.leaves :] == 2).all():
            if numpy_can_take(x):
                return _by_trace(traced, x, words[schedule.nodes], schedule)
            return _under_autograd(cell, x, words, schedule, forest)
    with fast_products(cell.traceable and numpy_can_take(x)):
        return _under_autograd(cell, x, words, Schedule.of(forest, np.arange(len(words))), forest)


def _with_zeros(x: Tensor, words: Ints) -> tuple[Tensor, Ints]:
    """Gives the nodes that have no word a row of zeros."""
    if words.min() != NO_WORD:
        return x, words
    return torch.cat([x, x.new_zeros(1, x.shape[1])]), np.where(words == NO_WORD, len(x), words)


def _by_trace(traced: Traced, x: Tensor, words: Ints, schedule: Schedule) -> Composed:
    trace, weights = traced
    if trace.needs_words:
        x, words = _with_zeros(x, words)
    arrays = [weight.detach().numpy() for weight in weights]
    walk = TracedPass(trace, schedule, as_numpy(x), words, arrays, torch.is_grad_enabled())
    h, c = on_cpu(walk, partial(replay, trace, schedule, words), x, *weights)
    return Composed(schedule, h, c, lambda: as_tensor(walk.forget_gates()))


def _by_kinds(cell: DTRNN, x: Tensor, words: Ints, forest: Forest) -> Composed:
    schedule = Schedule.of(forest, words, with_roles=True)
    if not numpy_can_take(x):
        return _under_autograd(cell, x, words, schedule, forest)
    weights, kinds = cell.step_weights(), cell.kinds_of(schedule.positions, schedule.roles(forest))
    walk = DTPass(schedule, as_numpy(x), words[schedule.nodes], [*map(as_numpy, weights)], kinds)

    def again(x: Tensor, *weights: Tensor) -> Any:
        return _under_autograd(cell.with_step_weights(weights), x, words, schedule, forest)[1:3]

    h, c = on_cpu(walk, again, x, *weights)
    return Composed(schedule, h, c, lambda: None)


def _checked(state: State, nodes: int, cell: Cell) -> State:
    if not state.h.shape == state.c.shape == (nodes, cell.hidden):
        raise UserError(
            f"{type(cell).__name__} must give h and c the shape (nodes, hidden), here {nodes, cell.hidden}. "
            f"It gave {tuple(state.h.shape)} and {tuple(state.c.shape)}."
        )
    return state


def _under_autograd(cell: Cell, x: Tensor, words: Ints, schedule: Schedule, forest: Forest) -> Composed:
    inputs = take(*_with_zeros(x, words[schedule.nodes])).split(np.diff(schedule.level_starts).tolist())
    rows, relations = len(schedule.nodes), schedule.roles(forest)
    # Indices go to the device once, so that the loop never waits for it.
    children, parents = indices(schedule.children, x), indices(schedule.parents, x)
    states = x.new_empty(rows, 2 * cell.hidden)  # [h, c]
    state, gates = _checked(cell.leaf(inputs[0]), len(inputs[0]), cell), []
    for level_x, (first, end) in zip(inputs[1:], schedule.bounds[1:], strict=True):
        edges = schedule.edges(first, end)
        states, below = _Exchange.apply(states, first, children[edges], state.h, state.c)
        h, c = below.chunk(2, 1)
        kinds = None if relations is None else relations[edges]
        level = Children(h, c, parents[edges], end - first, schedule.positions[edges], kinds)
        state = _checked(cell.step(level_x, level), end - first, cell)
        if state.forget is not None:
            gates.append(state.forget.detach())
    states, _ = _Exchange.apply(states, rows, children[:0], state.h, state.c)
    h, c = states.chunk(2, 1)
    return Composed(schedule, h, c, lambda: torch.cat(gates) if gates else None)


class _Exchange(torch.autograd.Function):
    """Write the level that ends at `end` into the state matrix, and read the next level's children.

    Autograd's own indexing would make a gradient the size of the whole matrix at each level. Here one
    gradient is handed down from level to level, and added to in place.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, end: int, wanted: Tensor, h: Tensor, c: Tensor
    ) -> tuple[Tensor, Tensor]:
        ctx.rows, ctx.wanted = slice(end - len(h), end), wanted
        ctx.mark_dirty(states)
        torch.cat([h, c], 1, out=states[ctx.rows])
        return states, states.index_select(0, wanted)

    @staticmethod
    def backward(ctx: Any, d_states: Tensor, d_wanted: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():  # A second derivative needs each level's gradient as it was.
            d_states = d_states.clone()
        d_states.index_add_(0, ctx.wanted, d_wanted)
        return d_states, None, None, *d_states[ctx.rows].chunk(2, 1)
