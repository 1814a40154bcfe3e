"""From a trace to the instructions of its forward and backward pass, and the tables that they need."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ....core.sentences import Ints
from ..trace import NOWHERE, C, H, Op, Per, Row, Step, Table, Trace, View


class Do(IntEnum):
    """What an instruction does to its target t."""

    ZERO = auto()  # t = 0
    COPY = auto()  # t = a
    ADD = auto()  # t += a
    MULTIPLY = auto()  # t = a * b
    ADD_PRODUCT = auto()  # t += a * b
    MATMUL = auto()  # t = a @ b
    ADD_MATMUL = auto()  # t += a @ b
    ADD_TOTAL = auto()  # t's one column += the sum of a's
    ADD_WIDENED = auto()  # each column of t += a's one
    APPLY = auto()  # t = f(t)
    TIMES_SLOPE = auto()  # t *= the slope of f where it gives a


class Instruction(NamedTuple):
    do: Do
    per: Per
    target: View
    a: View = NOWHERE
    b: View = NOWHERE
    function: int = 0  # the Op that f is

    @property
    def views(self) -> tuple[View, View, View]:
        return self.target, self.a, self.b


class Program(NamedTuple):
    """The gradient of table k is table `len(trace.tables) + k`. Each list of instructions is one array."""

    tables: tuple[Table, ...]
    forward: tuple[Ints, Ints]  # at the leaves, and at the other nodes
    backward: tuple[Ints, Ints]
    matrices: set[int]  # the tables that are weight matrices
    products: list[Instruction]  # with weights, whose gradients are worked out after all the levels
    forget: View | None
    used: list[int]  # the tables that the forward pass needs, besides X, H and C
    gradients: list[int]  # and those of the backward pass
    # (tables, 3) What a table is per, its width, and whether it keeps the rows of all levels. The others are
    # written over at each level, and so stay in the cache.
    layout: Ints


@lru_cache(maxsize=64)
def program_of(trace: Trace, for_gradients: bool) -> Program:
    homes = _homes(trace)
    phases = [_exact_enough(steps, trace) for steps in (trace.at_leaves, trace.at_nodes)]
    forward = [list(_forward(steps, trace.tables, homes)) for steps in phases]
    needed = _behind_the_states(trace) if for_gradients else set()
    retraced = [
        list(_forward([s for s in steps if s.target.table in needed], trace.tables, homes))
        for steps in phases
    ]
    backward = [list(_backward(own, trace.tables)) for own in retraced]
    products = list({one.b: one for own in retraced for one in own if one.do == Do.MATMUL}.values())
    matrices = {one.b.table for own in forward for one in own if one.do == Do.MATMUL}
    forget, count = trace.forget and _at_home(trace.forget, homes), len(trace.tables)
    used, gradients = _tables_of(forward) | {forget.table if forget else C}, _tables_of(backward)
    kept = {table for table in gradients if table < count} | {forget.table if forget else C}
    kept |= {table for one in products for table in (one.a.table, count + one.target.table)}
    layout = [(t.per, t.width, k in kept or not t.per.is_of_a_level) for k, t in enumerate(trace.tables * 2)]
    return Program(
        trace.tables,
        (_array(forward[0], trace.tables), _array(forward[1], trace.tables)),
        (_array(backward[0], trace.tables), _array(backward[1], trace.tables)),
        matrices,
        products,
        forget,
        sorted(table for table in used if table > C),
        sorted(table for table in gradients if table > count + C),
        np.array(layout, np.int64),
    )


def _exact_enough(steps: Sequence[Step], trace: Trace) -> Sequence[Step]:
    if not any(step.op in (Op.SQRT, Op.RECIPROCAL) for step in (*trace.at_leaves, *trace.at_nodes)):
        return steps
    return [step._replace(op=Op.EXACT_SIGMOID) if step.op == Op.SIGMOID else step for step in steps]


def _behind_the_states(trace: Trace) -> set[int]:
    """The tables that h and c depend on. No gradient passes through the others."""
    steps, tables = [*trace.at_leaves, *trace.at_nodes], {H, C}
    while more := {v.table for s in steps if s.target.table in tables for v in (s.a, s.b)} - tables:
        tables |= more
    return tables


def _homes(trace: Trace) -> dict[int, View]:
    """A sum or a function can be worked out in place of an operand that nothing else needs."""
    steps = [*trace.at_leaves, *trace.at_nodes]
    reads = [view for step in steps for view in (step.a, step.b)] + [trace.forget or NOWHERE]
    results = {step.target.table for step in steps if step.op.is_function}  # their slopes need them

    def is_spare(view: View) -> bool:
        readers = sum(other.table == view.table and _overlap(view, other) for other in reads)
        return view.row == Row.OWN and view.table not in results and readers == 1

    homes: dict[int, View] = {}
    for step in steps:
        spare = next(filter(is_spare, (step.a, step.b)), None)
        if spare and (step.op == Op.ADD or step.op.is_function):
            homes[step.target.table] = _at_home(spare, homes)
    return homes


def _overlap(one: View, other: View) -> bool:
    last_place = (other.places - 1) * other.place_width
    return one.start < other.start + last_place + other.width and other.start < one.start + one.width


def _at_home(view: View, homes: dict[int, View]) -> View:
    home = homes.get(view.table)
    return view if home is None else view._replace(table=home.table, start=home.start + view.start)


def _forward(steps: Sequence[Step], tables: Sequence[Table], homes: dict[int, View]) -> Iterator[Instruction]:
    for op, per, *views in steps:
        target, a, b = (_at_home(view, homes) for view in views)
        if op in _DIRECT:
            yield Instruction(_DIRECT[op], per, target, a, b)
        elif op in _ONTO_ZEROS:
            yield _zero(target.table, tables[target.table])
            yield Instruction(_ONTO_ZEROS[op], per, target, a)
        else:
            a, b = (b, a) if b == target else (a, b)
            if a != target:
                yield Instruction(Do.COPY, per, target, a)
            yield Instruction(Do.ADD if op == Op.ADD else Do.APPLY, per, target, b, function=op)


_DIRECT = {Op.COPY: Do.COPY, Op.MULTIPLY: Do.MULTIPLY, Op.MATMUL: Do.MATMUL}
_ONTO_ZEROS = {Op.GATHER: Do.ADD, Op.TOTAL: Do.ADD_TOTAL, Op.WIDEN: Do.ADD_WIDENED}
_BACK = {Do.COPY: Do.ADD, Do.ADD: Do.ADD, Do.ADD_TOTAL: Do.ADD_WIDENED, Do.ADD_WIDENED: Do.ADD_TOTAL}


def _backward(forward: Sequence[Instruction], tables: Sequence[Table]) -> Iterator[Instruction]:
    """The chain rule, instruction by instruction from the last. Matrices are read transposed."""

    def d(view: View) -> View:
        return view._replace(table=len(tables) + view.table)

    for table in sorted({one.target.table for one in forward if tables[one.target.table].per.is_of_a_level}):
        yield _zero(len(tables) + table, tables[table])
    for do, per, target, a, b, function in reversed(forward):
        if do == Do.APPLY:
            yield Instruction(Do.TIMES_SLOPE, per, d(target), target, function=function)
        elif do == Do.MATMUL:
            yield Instruction(Do.ADD_MATMUL, per, d(a), d(target), b)
        elif do == Do.MULTIPLY:
            for one, other in ((a, b), (b, a)):
                if tables[one.table].constant is None:
                    yield Instruction(Do.ADD_PRODUCT, per, d(one), d(target), other)
        elif do in _BACK and tables[a.table].constant is None:
            yield Instruction(_BACK[do], per, d(a), d(target))


def _zero(number: int, table: Table) -> Instruction:
    return Instruction(Do.ZERO, table.per, View(number, 0, table.width))


def _tables_of(lists: Sequence[Sequence[Instruction]]) -> set[int]:
    return {view.table for own in lists for one in own for view in one.views}


def _array(instructions: Sequence[Instruction], tables: Sequence[Table]) -> Ints:
    """(instructions, 4, 6): what to do, and then the three views."""

    def is_flat(one: Instruction) -> bool:
        """Whether all its rows can be taken as one long row."""
        whole = (View(view.table, 0, tables[view.table % len(tables)].width) for view in one.views)
        is_whole = all(view in (own, NOWHERE) for view, own in zip(one.views, whole, strict=True))
        return is_whole and one.do not in (Do.ADD_TOTAL, Do.ADD_WIDENED)

    rows = [[(one.do, one.per, one.function, is_flat(one), 0, 0), *one.views] for one in instructions]
    return np.array(rows, np.int64).reshape(-1, 4, 6)
