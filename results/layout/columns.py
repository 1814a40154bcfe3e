"""The columns of a table of results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...config.metrics import METRICS
from ...core.lists import distinct
from ..analysis.published import difference, in_tai2015, published_twin, quoted_on
from ..analysis.rows import EnsembleRow, Row, Summary
from .grid import Band, Grid, GridLine
from .names import in_words, setting_title, value_title
from .table import Column, TableCell

NOTHING = "–"
QUOTED = "†"


@dataclass(frozen=True)
class ColumnBuilder:
    """Iterating over it gives the columns of a grid, from left to right."""

    grid: Grid

    def __iter__(self) -> Iterator[Column]:
        yield from self._names()
        for band, example in self.grid.bands.items():
            first, *rest = self._band(band, example)
            yield replace(self._for_print(first, example), opens_group=True)
            yield from rest
        if self.grid.layout.show == "scores":
            yield self._per_line(self.grid.runs_title, self._seeds)
        if len(self.grid.bands) == 1 and self.grid.layout.show == "scores":
            yield replace(self._per_line("Row", lambda line: _id(_any_row(line)) or NOTHING), kind="id")

    @cached_property
    def quoted(self) -> list[str]:
        """The systems that the paper quotes. They stand above our rows."""
        if not self.grid.layout.published:
            return []
        return distinct(one.method for row in self.grid.examples for one in quoted_on(row.data.manifest))

    @cached_property
    def has_names(self) -> bool:
        """Whether there is a column of methods. If not, the caption names the model."""
        names = distinct(map(self.grid.name, [*self.grid.candidates, *self.grid.entries]))
        labelled = any(row.label for row in self.grid.candidates)
        return bool(names[1:] or labelled or self.quoted or self.grid.layout.best or not self.grid.settings)

    def _names(self) -> Iterator[Column]:
        if self.has_names:
            ours = self._per_line("Method", lambda line: self.grid.name(_any_row(line)), bold=True)
            theirs = [TableCell(f"{method} {QUOTED}") for method in self.quoted]
            yield Column(ours.title, theirs + ours.cells[len(theirs) :], "name")
        if not self.grid.layout.best:
            yield from (replace(self._shared_setting(name), kind="name") for name in self.grid.settings)

    def _band(self, band: Band, example: Row) -> Iterator[Column]:
        grid, layout, heading = self.grid, self.grid.layout, self.grid.heading(example)
        if layout.show == "sizes":
            title = f"{heading} hidden size" if heading else "Hidden size"
            yield self._per_row(title, band, lambda row: row.shown("hidden"))
            yield self._per_row("Parameters", band, _parameters)
            return
        for metric in self.grid.metrics(example):
            title = heading or METRICS[metric].title
            yield from self._scores(f"Dev {title}" if self.grid.split == "dev" else title, band, metric)
        if self.grid.has_dev_column:
            main = grid.chooser(example)
            dev = self._per_row("Dev", band, lambda row: row.summary("dev", main).shown(main, spread=False))
            yield replace(dev, opens_group=not heading)
        if layout.best:
            yield from (self._setting(name, band) for name in grid.settings)
        if len(self.grid.bands) > 1 and not (layout.across or grid.is_overview):
            yield replace(self._per_row("Row", band, _id, bold=False), kind="id")

    def _scores(self, title: str, band: Band, metric: str) -> Iterator[Column]:
        ours = self._per_row(title, band, lambda row: row.summary(self.grid.split, metric).shown(metric))
        data = self.grid.bands[band].data.manifest
        others = {one.method: one.scores for one in quoted_on(data)}
        theirs = [
            TableCell(others.get(method, {}).get(metric, Summary()).shown(metric) or NOTHING)
            for method in self.quoted
        ]
        if not in_tai2015(data):  # No row of ours has a published twin, so all figures share a column.
            ours.cells[: len(theirs)] = theirs
        yield replace(ours, opens_group=True)

        def published(row: Row) -> str:
            twin = published_twin(row)
            return twin.scores[metric].shown(metric) if twin and metric in twin.scores else ""

        def gap(row: Row) -> str:
            value = difference(row, metric)  # The published scores are all of ordinary size.
            return "" if value is None else with_sign(METRICS[metric].shown(value, like=1))

        if theirs and in_tai2015(data) and any(metric in scores for scores in others.values()):
            twins = self._per_row("Published", band, published, bold=False)
            twins.cells[: len(theirs)] = theirs
            yield twins
            yield self._per_row("Δ", band, gap, bold=False)

    def _shared_setting(self, name: str) -> Column:
        column = self._per_line(name, lambda line: _any_row(line).shown(name) or NOTHING, bold=True)
        return as_setting(column, [_any_row(line) for line in self.grid.lines])

    def _setting(self, name: str, band: Band) -> Column:
        column = self._per_row(name, band, lambda row: row.shown(name))
        return as_setting(column, [line.get(band) for line in self.grid.lines])

    def _for_print(self, column: Column, example: Row) -> Column:
        """A band's first column, whose title may name a setting and its value."""
        typed, printed = self.grid.heading(example), self.grid.heading(example, in_words)
        return replace(column, printed=column.title.replace(typed, printed))

    def _seeds(self, line: GridLine) -> str:
        """One count if the bands agree, else one for each band."""
        counts = {band: row.seed_count for band, row in line.items()}
        if len(set(counts.values())) == 1:
            return _any_row(line).seed_count
        return " / ".join(counts.get(band, NOTHING) for band in self.grid.bands)

    def _per_line(self, title: str, text: Callable[[GridLine], str], *, bold: bool = False) -> Column:
        # With several datasets no line is the best as a whole.
        best = self.grid.best if bold and len(self.grid.datasets) == 1 else set()
        cells = [TableCell(text(line), not best.isdisjoint(line.values())) for line in self.grid.lines]
        return Column(title, [TableCell()] * len(self.quoted) + cells)

    def _per_row(self, title: str, band: Band, text: Callable[[Row], str], *, bold: bool = True) -> Column:
        rows, best = [line.get(band) for line in self.grid.lines], self.grid.best if bold else set()
        cells = [TableCell((text(row) if row else "") or NOTHING, row in best) for row in rows]
        return Column(title, [TableCell()] * len(self.quoted) + cells)


def as_setting(column: Column, rows: Sequence[Row | None]) -> Column:
    """A setting's column, with its words for a paper. The rows are those of its last cells."""
    name, above = column.title, len(column.cells) - len(rows)
    cells = [
        replace(cell, printed=value_title(name, row.values[name])) if row else cell
        for cell, row in zip(column.cells[above:], rows, strict=True)
    ]
    return replace(column, cells=column.cells[:above] + cells, printed=setting_title(name))


def with_sign(number: str) -> str:
    return number if number.startswith("-") else f"+{number}"


def _any_row(line: GridLine) -> Row:
    return next(iter(line.values()))


def _id(row: Row) -> str:
    """An ensemble shows no id, because `compare` would take that id for the row of its seeds."""
    return "" if isinstance(row, EnsembleRow) else row.id


def _parameters(row: Row) -> str:
    return f"{row.runs[0].encoder_parameters:,}" if row.runs else ""
