"""The compiled loop that runs a program's instructions over all the levels of a batch."""

from typing import Any, NamedTuple

import numpy as np

from ....core.sentences import Ints
from ...compiling import compiled, inlined, numbers_at
from ...kernels import Floats
from ..trace import Op, Per, Row
from .functions import applied, sigmoid, tanh, times_slope
from .products import multiply
from .program import Do

RANK = len(Row)  # After the rows that `Row` names, the index has each edge's place among its siblings.
_LEAF, _NODE, _EDGE = map(int, (Per.LEAF, Per.NODE, Per.EDGE))
_OWN, _WORD, _PARENT, _PARENTS_WORD, _CHILD, _FIRST = map(int, Row)


@compiled
def address_of(table: Floats) -> int:
    return np.int64(table.ctypes.data)  # type: ignore[return-value]


@compiled
def index_of(edge_starts: Ints, children: Ints, words: Ints) -> Ints:
    """For each kind of `Row`, the row that each node or edge reads."""
    index = np.zeros((RANK + 1, max(len(words), len(children))), np.int64)
    index[_OWN] = np.arange(index.shape[1])
    for row in range(len(words)):
        index[_WORD, row] = words[row]
        for edge in range(edge_starts[row], edge_starts[row + 1]):
            index[_PARENT, edge], index[_PARENTS_WORD, edge] = row, words[row]
            index[_CHILD, edge], index[RANK, edge] = children[edge], edge - edge_starts[row]
    return index


@compiled
def portions_of(level_starts: Ints, edge_starts: Ints, most: int, start: int, stop: int) -> Ints:
    """Cuts these rows into portions of at most so many from one level: first and end row, and edge."""
    portions = np.empty((len(level_starts) + (stop - start) // most, 4), np.int64)
    count = 0
    for level in range(len(level_starts) - 1):
        level_end = min(level_starts[level + 1], stop)
        for first in range(max(level_starts[level], start), level_end, most):
            end = min(first + most, level_end)
            portions[count] = first, end, edge_starts[first], edge_starts[end]
            count += 1
    return portions[:count]


@compiled
def largest_portion(level_starts: Ints, edge_starts: Ints, most: int) -> tuple[int, int]:
    """The most rows and the most edges that a portion can have, wherever it starts."""
    rows, edges = 0, 0
    for level in range(len(level_starts) - 1):
        for first in range(level_starts[level], level_starts[level + 1]):
            end = min(first + most, level_starts[level + 1])
            rows, edges = max(rows, end - first), max(edges, edge_starts[end] - edge_starts[first])
    return rows, edges


@compiled
def run(
    instructions: tuple[Ints, Ints],
    portions: Ints,
    backwards: bool,
    index: Ints,
    layout: Ints,
    addresses: Ints,
    like: Floats,
) -> None:
    """`layout` is the program's, and `addresses` has where each table's row 0 would lie."""
    factors, sizes, origins = np.arange(2).astype(like.dtype), np.empty(7, np.int64), addresses.copy()
    size = like.itemsize
    for turn in range(len(portions)):
        first_row, end_row, first_edge, end_edge = portions[-1 - turn if backwards else turn]
        for table in range(len(layout)):
            if not layout[table, 2]:
                first = first_edge if layout[table, 0] == _EDGE else first_row
                origins[table] = addresses[table] - first * layout[table, 1] * size
        code = instructions[0] if first_edge == end_edge else instructions[1]
        for line in range(len(code)):
            do, per, function, is_flat, _, _ = code[line, 0]
            first, end = (first_edge, end_edge) if per == _EDGE else (first_row, end_row)
            t = _place(code, line, 1, layout, origins, size)
            a = _place(code, line, 2, layout, origins, size)
            b = _place(code, line, 3, layout, origins, size)
            if do == Do.MATMUL or do == Do.ADD_MATMUL:
                target, source = (
                    (_at(t, index, first), t.stride // size),
                    (_at(a, index, first), a.stride // size),
                )
                weights, shape = (b.address, b.stride // size), (end - first, a.width, t.width)
                multiply(target, source, weights, shape, do == Do.ADD_MATMUL, turn % 2 == 1, factors, sizes)
                continue
            width = max(t.width, a.width)
            if is_flat and first < end:
                width, end = width * (end - first), first + 1
            for item in range(first, end):
                t_row, a_row = numbers_at(_at(t, index, item), like), numbers_at(_at(a, index, item), like)
                _do(do, function, width, t_row, a_row, numbers_at(_at(b, index, item), like))


class _Place(NamedTuple):
    """A `View` in memory."""

    address: int
    width: int
    row: int
    last_place: int
    stride: int  # in bytes, from row to row
    place_stride: int


@inlined
def _place(code: Ints, line: int, operand: int, layout: Ints, origins: Ints, size: int) -> _Place:
    table, start, width, row, places, place_width = code[line, operand]
    return _Place(
        origins[table] + start * size, width, row, places - 1, layout[table, 1] * size, place_width * size
    )


@inlined
def _at(view: _Place, index: Ints, item: int) -> int:
    place = min(index[RANK, item], view.last_place)
    return view.address + index[view.row, item] * view.stride + place * view.place_stride  # type: ignore[no-any-return]


@inlined
def _do(do: int, function: int, width: int, t: Any, a: Any, b: Any) -> None:
    """One instruction for one row. Each has a loop of its own, which the compiler can vectorise."""
    if do == Do.ZERO:
        for j in range(width):
            t[j] = 0
    elif do == Do.COPY:
        for j in range(width):
            t[j] = a[j]
    elif do == Do.ADD:
        for j in range(width):
            t[j] += a[j]
    elif do == Do.MULTIPLY:
        for j in range(width):
            t[j] = a[j] * b[j]
    elif do == Do.ADD_PRODUCT:
        for j in range(width):
            t[j] += a[j] * b[j]
    elif do == Do.ADD_TOTAL:
        for j in range(width):
            t[0] += a[j]
    elif do == Do.ADD_WIDENED:
        for j in range(width):
            t[j] += a[0]
    elif do == Do.TIMES_SLOPE:
        for j in range(width):
            t[j] = times_slope(t[j], function, a[j])
    elif function == Op.SIGMOID:
        for j in range(width):
            t[j] = sigmoid(t[j])
    elif function == Op.TANH:
        for j in range(width):
            t[j] = tanh(t[j])
    else:
        for j in range(width):
            t[j] = applied(function, t[j])
