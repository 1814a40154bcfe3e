"""A trace in plain torch. It is slow, but autograd can differentiate it twice."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...core.sentences import Ints
from .cpu.machine import RANK, index_of
from .schedule import Schedule
from .trace import C, H, Op, Per, Trace, View, X

_OPERATIONS: dict[Op, Callable[[Tensor, Tensor], Tensor]] = {
    **dict.fromkeys([Op.COPY, Op.GATHER, Op.WIDEN], lambda a, _: a),
    Op.ADD: torch.add,
    Op.MULTIPLY: torch.mul,
    Op.MATMUL: torch.matmul,
    Op.TOTAL: lambda a, _: a.sum(1, keepdim=True),
}


def replay(
    trace: Trace, schedule: Schedule, words: Ints, x: Tensor, *weights: Tensor
) -> tuple[Tensor, Tensor]:
    """h and c, each (rows, hidden)."""
    index = torch.from_numpy(index_of(schedule.edge_starts, schedule.children, words))
    tables = {X: x}
    for number, table in enumerate(trace.tables):
        if table.per == Per.STATE:
            tables[number] = x.new_zeros(0, table.width)
        elif table.weight is not None:
            tables[number] = weights[table.weight]
        elif table.constant is not None:
            tables[number] = x.new_full((table.width,), table.constant)
    for first, end in schedule.bounds:
        nodes = slice(first, end)
        items = {Per.LEAF: nodes, Per.NODE: nodes, Per.EDGE: schedule.edges(first, end)}
        _level(trace, first > 0, tables, index, items)
    return tables[H], tables[C]


def _level(
    trace: Trace, inner: bool, tables: dict[int, Tensor], index: Tensor, items: dict[Per, slice]
) -> None:
    def cells(view: View, per: Per) -> Tensor:
        """(items, width) where its numbers lie in the flattened table."""
        table, own = trace.tables[view.table], index[:, items[per]]
        rows = own[view.row] - (items[table.per].start if table.per in items else 0)
        starts = rows * table.width + view.start + own[RANK].clamp(max=view.places - 1) * view.place_width
        return starts[:, None] + torch.arange(view.width)

    steps = trace.at_nodes if inner else trace.at_leaves
    for number in {step.target.table for step in steps}:
        table = trace.tables[number]
        rows = items.get(table.per, items[Per.NODE])
        zeros = tables[X].new_zeros(rows.stop - rows.start, table.width)
        tables[number] = torch.cat([tables[number], zeros]) if table.per == Per.STATE else zeros
    for op, per, target, *operands in steps:
        a, b = (tables[view.table].take(cells(view, per)) for view in operands)
        b = tables[operands[1].table] if op == Op.MATMUL else b
        values = _OPERATIONS[op](a, b) if op in _OPERATIONS else getattr(a, op.name.lower())()
        at = cells(target, per)
        tables[target.table] = tables[target.table].put(at, values.expand(at.shape), accumulate=True)
