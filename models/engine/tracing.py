"""Traces a cell: runs its `leaf` and `step` once on symbols, in place of tensors."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ...core.errors import UserError
from ..cell import BuiltinCell, Cell, Children, State
from .recording import ROWS, Recorder, Unknown, Untraceable
from .symbols import Symbol
from .trace import C, H, Op, Per, Row, Step, Table, Trace, View, X


class Traced(NamedTuple):
    trace: Trace
    weights: list[Tensor]


_built_in: dict[Hashable, Trace] = {}


def built_in_trace(cell: BuiltinCell, x: Tensor) -> Traced:
    """It is made once. Tracing also checks the shapes and types on which the machine relies."""
    weights = cell.step_weights()
    key = type(cell), cell.config, x.shape[1], x.dtype, *((each.shape, each.dtype) for each in weights)
    if key not in _built_in:
        try:
            _built_in[key] = trace_of(cell.with_step_weights(weights), x, weights).trace
        except Untraceable as error:
            raise UserError(f"The encoder's weights do not fit these features: it {error}.") from None
    return Traced(_built_in[key], weights)


def trace_of(cell: Cell, x: Tensor, known: Sequence[Tensor] = ()) -> Traced:
    """`x` holds the projected words. The `known` weights come first among the trace's."""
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
    x.has_alias = True  # The real one is a part of all the levels' words.
    below: list[Any] = [Symbol(recorder, Per.EDGE, View(table, 0, n, Row.CHILD)) for table in (H, C)]
    if per == Per.LEAF:  # They have no edges, so whatever is multiplied there can be left out.
        below = [Symbol.constant(recorder, Per.EDGE, n, 0)] * 2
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
            return Symbol.constant(edges.recorder, Per.LEAF, places * edges.width, 0)
        return edges.by_place(places)

    def at_place(self, values: Any, places: int) -> Any:
        nodes = _checked(values, Per.LEAF if self.nodes is ROWS[Per.LEAF] else Per.NODE)
        if nodes.width % places:
            raise Untraceable("gives a tensor of another shape than expected")
        return nodes.at_place(places)
