"""Traces a cell: runs its `leaf` and `step` once on symbols, in place of tensors."""

import pickle
import random
import weakref
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.progress import log
from ..cell import BuiltinCell, Cell, CellConfig, Children, State, is_built_in
from .symbols import ROWS, Recorder, Symbol, Unknown, Untraceable
from .trace import C, H, Op, Per, Row, Step, Table, Trace, View, X


class Traced(NamedTuple):
    trace: Trace
    weights: list[Tensor]


_built_in: dict[tuple[type[BuiltinCell], CellConfig], Trace] = {}
# For each of the users' cells, in training and outside it, whether it can be traced.
_verdicts: weakref.WeakKeyDictionary[Cell, dict[bool, bool]] = weakref.WeakKeyDictionary()


def traced(cell: Cell, x: Tensor, states: Callable[[Cell, Traced | None], Tensor]) -> Traced | None:
    """The cell's trace, if it has one. `states` runs the batch by a trace, or without one."""
    if is_built_in(cell):
        return Traced(built_in_trace(cell, x), cell.step_weights())
    verdicts = _verdicts.setdefault(cell, {})
    if not (cell.traceable and verdicts.get(cell.training, True)) or _has_hooks(cell):
        return None
    # A user's cell may read anything, and that may have changed. So it is traced anew for every batch.
    generator = torch.get_rng_state()
    try:
        if cell.training not in verdicts:
            _try_out(deepcopy(cell), x, states)
        result = _trace(cell, x)
        if not torch.equal(generator, torch.get_rng_state()):
            raise Untraceable("draws random numbers")
    except Exception as error:  # If the cell is at fault, it will raise that again on real tensors.
        torch.set_rng_state(generator)
        verdicts[cell.training] = False
        reason = error if isinstance(error, Untraceable) else "calls something that cannot be traced"
        log.info(f"{type(cell).__name__} runs under autograd, which is slower, as it {reason}.")
        return None
    verdicts[cell.training] = True
    return result


def built_in_trace(cell: BuiltinCell, x: Tensor) -> Trace:
    key = type(cell), cell.config
    if key not in _built_in:
        weights = cell.step_weights()
        _built_in[key] = _trace(cell.with_step_weights(weights), x, weights).trace
    return _built_in[key]


def _has_hooks(cell: Cell) -> bool:
    return any(
        part._forward_hooks or part._forward_pre_hooks or part._backward_hooks for part in cell.modules()
    )


def _try_out(copy: Cell, x: Tensor, states: Callable[[Cell, Traced | None], Tensor]) -> None:
    """A trace stands for one call at each level. That holds only if a call leaves everything as it was."""

    def everything() -> bytes:
        parts = [{**vars(part), "_modules": None} for part in copy.modules()]
        return pickle.dumps([parts, random.getstate(), np.random.get_state()])

    before, first, second = everything(), _trace(copy, x), _trace(copy, x)
    same = first.trace == second.trace and all(map(torch.equal, first.weights, second.weights))
    if not same or everything() != before:
        raise Untraceable("draws random numbers, or changes as it runs")
    with torch.no_grad():  # A cell can tell symbols from tensors, if it asks for their type.
        if not torch.allclose(states(copy, first), states(copy, None), 1e-3, 1e-4):
            raise Untraceable("gives other states than its trace does")


def _trace(cell: Cell, x: Tensor, known: Sequence[Tensor] = ()) -> Traced:
    states = Table(Per.STATE, cell.hidden)
    recorder = Recorder(x, [Table(Per.WORD, x.shape[1]), states, states], weights=list(known))
    forget = _record(cell, recorder, Per.NODE)
    at_nodes, recorder.steps = tuple(recorder.steps), []
    _record(cell, recorder, Per.LEAF)
    at_leaves = tuple(step for step in recorder.steps if step.per == Per.LEAF)
    needs_words = any(view.table == X and view.width for step in at_nodes for view in (step.a, step.b))
    needs_words |= forget is not None and forget.table == X
    trace = Trace(tuple(recorder.tables), at_leaves, at_nodes, forget, recorder.needs_pairs, needs_words)
    weights, still_held = recorder.weights, weakref.ref(recorder)
    del recorder
    if still_held() is not None:
        raise Untraceable("keeps the tensors that it computes")
    return Traced(trace, weights)


def _record(cell: Cell, recorder: Recorder, per: Per) -> View | None:
    """Record the steps of the leaves or of the other nodes. Returns where the forget gates are."""
    n = cell.hidden
    x: Any = Symbol(recorder, per, View(X, 0, recorder.tables[X].width, Row.WORD))
    below: list[Any] = [Symbol(recorder, Per.EDGE, View(table, 0, n, Row.CHILD)) for table in (H, C)]
    if per == Per.LEAF:  # They have no edges, so whatever is multiplied there can be left out.
        below = [recorder.constant(Per.EDGE, n, 0)] * 2
    unknown: list[Any] = [Unknown("children.parents"), ROWS[per], *map(Unknown, _ABOUT_CHILDREN)]
    has_own_leaves = per == Per.LEAF and type(cell).leaf is not Cell.leaf
    state: State = cell.leaf(x) if has_own_leaves else cell.step(x, _Children(*below, *unknown))
    for table, values in ((H, state.h), (C, state.c)):
        recorder.steps.append(Step(Op.COPY, per, View(table, 0, n), _checked(values, per, n).at))
    recorder.steps += [step._replace(per=per) for step in recorder.for_parents]
    return None if state.forget is None or per == Per.LEAF else _checked(state.forget, Per.EDGE).at


def _checked(values: Any, per: Per, width: int | None = None) -> Symbol:
    if not isinstance(values, Symbol) or values.per != per or width not in (None, values.width):
        raise Untraceable("gives a tensor of another shape than expected")
    return values


_ABOUT_CHILDREN = "children.positions", "children.relations"


class _Children(Children):
    nodes: Any

    def sum(self, values: Any) -> Any:
        return self.by_place(values, 1)

    def spread(self, values: Any) -> Any:
        return self.at_place(values, 1)

    def by_place(self, values: Any, places: int) -> Any:
        edges = _checked(values, Per.EDGE)
        if self.nodes is ROWS[Per.LEAF]:
            return edges.recorder.constant(Per.LEAF, places * edges.width, 0)
        return edges.by_place(places)

    def at_place(self, values: Any, places: int) -> Any:
        nodes = _checked(values, Per.LEAF if self.nodes is ROWS[Per.LEAF] else Per.NODE)
        if nodes.width % places:
            raise Untraceable("gives a tensor of another shape than expected")
        return nodes.at_place(places)
