"""A traced cell over a schedule on the CPU: the tables that its program works on."""

from contextlib import nullcontext

import numpy as np

from ....core.sentences import Ints
from ... import blas
from ...kernels import Floats
from ..schedule import Schedule
from ..trace import C, H, Per, Table, Trace, X
from . import products
from .machine import RANK, address_of, index_of, largest_portion, portions_of, run
from .program import program_of


class TracedPass:
    """The machine checks no bounds: the trace and the schedule answer for them."""

    def __init__(
        self,
        trace: Trace,
        schedule: Schedule,
        x: Floats,
        words: Ints,
        weights: list[Floats],
        for_gradients: bool,
    ) -> None:
        self.program, self.x, self.weights = program_of(trace, for_gradients), x, weights
        self.schedule, self.leaves = schedule, schedule.leaves
        self.rows = rows = len(words)
        self.in_panels = blas.small_products_are_fast()
        self.is_threaded = blas.is_threaded()
        self.portion = products.SMALL_ROWS if self.in_panels else products.LARGE_ROWS
        self.index = index_of(schedule.edge_starts, schedule.children, words)
        most_rows, most_edges = largest_portion(schedule.level_starts, schedule.edge_starts, self.portion)
        # By `Per`, the rows of a table that is written over, and of one that is kept.
        self.level_rows, self.kept_rows = [most_rows, most_rows, most_edges], [*self.counts(rows), len(x), 1]
        self.layout, self.addresses = self.program.layout.copy(), np.zeros(len(self.program.layout), np.int64)
        self.tables: dict[int, Floats] = {}

    def forward(self) -> tuple[Floats, Floats]:
        states = self.start()
        self.forward_over(0, self.rows)
        return states

    def backward(self, dh: Floats, dc: Floats) -> list[Floats | None]:
        self.start_back(dh, dc)
        self.back_over(0, self.rows)
        return self.gradients(self.rows)

    def start(self) -> tuple[Floats, Floats]:
        """Make the tables. Returns h and c, which are yet to be filled in."""
        self._place(X, self.x)
        for number in (H, C, *self.program.used):
            table = self.program.tables[number]
            if number in self.program.matrices:
                self._place_matrix(number, self._weight(number))
            elif table.weight is not None:
                self._place(number, np.ascontiguousarray(self._weight(number)).reshape(1, -1))
            else:
                self._new(number, table.constant)
        return self.tables[H], self.tables[C]

    def forward_over(self, first: int, end: int) -> None:
        self._run(self.program.forward, first, end, False)

    def start_back(self, dh: Floats, dc: Floats) -> None:
        count = len(self.program.tables)
        self._new(count + X, 0)
        self._place(count + H, dh)
        self._place(count + C, dc)
        for number in self.program.gradients:  # The program zeroes those that belong to one level.
            self._new(number, None if self._table(number).per.is_of_a_level else 0)
        for product in self.program.products:
            self._place_matrix(product.b.table, self._weight(product.b.table).T)

    def back_over(self, first: int, end: int) -> None:
        self._run(self.program.backward, first, end, True)

    def gradients(self, end: int) -> list[Floats | None]:
        """Those of x and of the weights, once the way back has been over all rows before `end`."""
        tables, count, counts = self.tables, len(self.program.tables), self.counts(end)
        for _, _, target, source, weight, _ in self.program.products:
            rows = counts[self._table(target.table).per]
            inputs = tables[source.table][:rows, source.start : source.start + source.width]
            tables[count + weight.table] = inputs.T @ tables[count + target.table][:rows]
        gradients: list[Floats | None] = [None] * len(self.weights)
        for number, table in enumerate(self.program.tables):
            if table.weight is not None and count + number in tables:
                part = tables.pop(count + number).reshape(self._weight(number).shape)
                so_far = gradients[table.weight]  # A cell may use a weight twice.
                gradients[table.weight] = part if so_far is None else np.asarray(so_far + part)
        return [tables.pop(count + X), *gradients]

    def forget_gates(self) -> Floats | None:
        if (gates := self.program.forget) is None:
            return None
        index = self.index[:, : len(self.schedule.children)]
        rows = index[gates.row] - (self.leaves if self._table(gates.table).per == Per.NODE else 0)
        starts = gates.start + index[RANK].clip(max=gates.places - 1) * gates.place_width
        return np.asarray(self.tables[gates.table][rows[:, None], starts[:, None] + np.arange(gates.width)])

    def _run(self, instructions: tuple[Ints, Ints], first: int, end: int, backwards: bool) -> None:
        portions = portions_of(
            self.schedule.level_starts, self.schedule.edge_starts, self.portion, first, end
        )
        # The machine calls SciPy's BLAS, whose threads and NumPy's would starve each other as they wait.
        with blas.limited_to(1) if self.is_threaded else nullcontext():
            run(instructions, portions, backwards, self.index, self.layout, self.addresses, self.x)

    def counts(self, end: int) -> tuple[int, ...]:
        """How many leaves, other nodes, edges and states the rows before `end` have."""
        return self.leaves, end - self.leaves, int(self.schedule.edge_starts[end]), end

    def _table(self, number: int) -> Table:
        """A gradient has the form of its table."""
        return self.program.tables[number % len(self.program.tables)]

    def _weight(self, number: int) -> Floats:
        return self.weights[self._table(number).weight or 0]

    def _new(self, number: int, value: float | None) -> None:
        (per, width, *_), is_kept = self._table(number), self.layout[number, 2]
        values = np.empty(((self.kept_rows if is_kept else self.level_rows)[per], width), self.x.dtype)
        if value is not None:
            values.fill(value)
        self._place(number, values, self.leaves if is_kept and per == Per.NODE else 0)

    def _place_matrix(self, number: int, weight: Floats) -> None:
        panels = products.laid_out(weight, self.in_panels)
        self.layout[number, 1] = panels.shape[2]
        self._place(number, panels.reshape(-1, panels.shape[2]))

    def _place(self, number: int, values: Floats, first_row: int = 0) -> None:
        self.tables[number] = values
        self.addresses[number] = address_of(values) - first_row * values.shape[1] * values.itemsize
