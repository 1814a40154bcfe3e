"""Whether a row's cells are where its header says. A row that leaves doubt is never read in silence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...config.tasks import Task
from ...core.errors import UserError
from ...core.progress import log
from ..labels import meaning
from ..scores import score_in
from .columns import Located
from .delimited import usual_width
from .table import FileRow

_FAULTS_SHOWN = 5


class RowChecks:
    def __init__(self, located: Located, task: Task, label: int | None, classes: Iterable[str] = ()) -> None:
        """`label` is the column of labels, even if it is not read, and `classes` are a model's."""
        self.located, self.task, self.table = located, task, located.table
        self.label = None if task.label == "text" else label  # any text can be one to generate
        self.last_read = max(located.columns.values())
        self._classes = set(map(meaning, classes))

    def is_label(self, cell: str) -> bool:
        if self.task.is_numeric:
            return score_in(cell) is not None
        return meaning(cell) in self._labels or meaning(cell) in self._classes

    def is_header(self, row: FileRow) -> bool:
        """Whether a row repeats the header, as happens where two files were joined."""
        names, columns = self.located.names, self.located.columns.values()
        return row.filled > 1 and all(row.cell(n) == names[n] != "" for n in columns)

    def fault(self, row: FileRow) -> str | None:
        """Why the row's cells may be out of place, or None if the row is sound."""
        delimiter = self.table.delimiter
        if self.label in row.lists and "label" in self.located.columns:
            return "more than one label"
        if row.fault or delimiter is None:
            return row.fault
        if self._has_swallowed_rows(row, delimiter):
            last = row.number + len(row.lines) - 1
            return f"a quote that closes only on line {last}, around lines that look like rows"
        if len(row.cells) <= self.last_read:
            return f"{len(row.cells)} of the {self._width} cells (quote a cell that holds a line break)"
        if self._has_extra_cells(row) and not self._are_only_extra(row):
            width = self._width if len(row.cells) > self._width else self._named_width
            return f"{len(row.cells)} cells, not {width} (quote a cell that holds {delimiter!r})"
        if self._is_cut(row):
            return f"a text seems to be cut in two (quote a cell that holds {delimiter!r} or a line break)"
        return None

    def tell_of_remarks(self, rows: Sequence[FileRow]) -> None:
        """Count the sound rows whose extra cells are not read."""
        if remarked := [row for row in rows if self.table.delimiter and any(self._beyond_names(row))]:
            log.info(
                f"{self.table.name}: in {len(remarked):,} of the rows, from line {remarked[0].number} on, "
                "cells beyond the columns are taken for remarks and not read."
            )

    def refuse(self, faults: Sequence[tuple[FileRow, str]], skip: bool) -> None:
        """Refuse a file that has faulty rows, or only warn if the user asked to skip them."""
        if not faults:
            return
        shown = "; ".join(
            f"{row.file or f'{self.table.unit} {row.number}'}: {why}" for row, why in faults[:_FAULTS_SHOWN]
        )
        shown += "; …" if faults[_FAULTS_SHOWN:] else ""
        count = f"{len(faults):,} of the {len(self.located.rows):,} rows"
        if not skip:
            raise UserError(
                f"{self.table.name}: {count} cannot be used. {shown}\n"
                "Mend them, or leave them out with --skip-bad-rows."
            )
        log.warning(f"{self.table.name}: skipped {count}. {shown}")

    @cached_property
    def _width(self) -> int:
        """How many cells a row should have. Without a header, longer rows may be the broken ones."""
        rows, names = self.located.rows, self.located.names
        if not any(names):
            return min(
                (len(row.cells) for row in rows if len(row.cells) > self.last_read), default=len(names)
            )
        # Some programs end every row but the header with a delimiter.
        usual = self._usual_width
        return usual if usual > len(names) and self._least_width >= usual else len(names)

    @cached_property
    def _named_width(self) -> int:
        """The width without the nameless columns that a spreadsheet adds at the right."""
        named = [column for column, name in enumerate(self.located.names) if name]
        return max(*named, self.last_read) + 1 if named else self._width

    @cached_property
    def _usual_width(self) -> int:
        """It is less than the header's if rows leave out the empty cells at their end."""
        return usual_width(self.located.rows)

    @cached_property
    def _least_width(self) -> int:
        return min(len(row.cells) for row in self.located.rows)

    @cached_property
    def _labels(self) -> Counter[str]:
        rows = (row for row in self.located.rows if self.label is not None and not self._has_extra_cells(row))
        cells = Counter(
            row.cell(self.label or 0) for row in rows if not self._is_spaced(row, self.label or 0)
        )
        labels: Counter[str] = Counter()
        for cell in filter(None, cells):
            labels[meaning(cell)] += cells[cell]
        return labels

    @cached_property
    def _spaced_columns(self) -> set[int]:
        """The columns in which a cell often begins with a space, as in a file with `, ` between cells."""
        rows = self.located.rows
        counts = Counter(n for row in rows for n, cell in enumerate(row.cells) if n and cell[:1] == " ")
        named = (
            {n for n, cell in enumerate(self.located.header.cells) if cell[:1] == " "}
            if self.located.header
            else set()
        )
        return named | {column for column, count in counts.items() if count > max(1, len(rows) / 4)}

    def _is_spaced(self, row: FileRow, column: int) -> bool:
        """Whether a space follows the delimiter before this cell, as one follows a comma in a sentence."""
        is_spaced = column > 0 and row.cell(column) != "" and row.cells[column][0] == " "
        return is_spaced and self.table.delimiter in (",", ";") and column not in self._spaced_columns

    def _beyond_names(self, row: FileRow) -> list[str]:
        return [cell.strip() for cell in row.cells[self._named_width :]]

    def _has_extra_cells(self, row: FileRow) -> bool:
        is_longer = len(row.cells) > self._width or any(self._beyond_names(row))
        return self.table.delimiter is not None and is_longer

    def _are_only_extra(self, row: FileRow) -> bool:
        """Whether the extra cells are harmless: they neither continue a text nor have moved the label."""
        texts, label = self.located.texts, self.label
        last = max(self.last_read, label or 0)
        nothing_follows = not any(map(str.strip, row.cells[last + 1 :]))
        if label is not None and row.cell(label) and not self.is_label(row.cell(label)):
            return False
        if label is None or label < max(texts):
            # Remarks follow the last column. In a pair, one odd cell may come from a tab in the first text.
            is_odd = len(self._beyond_names(row)) < len(texts) and len(row.cells) > self._usual_width
            are_remarks = max(texts) == self._named_width - 1 and not is_odd
            return nothing_follows or (self.table.delimiter == "\t" and are_remarks)
        # A remark in a nameless column of a spreadsheet leaves the row as wide as the header.
        after = row.cell(label + 1)
        is_remark = len(row.cells) <= len(self.located.names) and any(self.located.names)
        return nothing_follows or (is_remark and bool(row.cell(label)) and not self.is_label(after))

    def _is_cut(self, row: FileRow) -> bool:
        """Whether a text was split although the row is not too long, because it lacks its last cells."""
        label, after = self.label, max(self.located.texts) + 1
        is_longer = len(row.cells) > self._usual_width and any(map(str.strip, row.cells[after:]))
        may_lack_cells = len(row.cells) > self._least_width
        if label is None or not (cell := row.cell(label)):
            is_generated = self.task.label == "text" and len(row.cells) > self._usual_width
            following = row.cell(self.last_read + 1) if is_generated else ""
            return bool(following) or (may_lack_cells and self._is_spaced(row, self.last_read + 1))
        goes_on = (may_lack_cells and self._is_spaced(row, after)) or (
            is_longer and after < self._named_width
        )
        if label < after and goes_on:
            return True
        if self.task.is_numeric or self._labels[meaning(cell)] > 1 or meaning(cell) in self._classes:
            return False
        # A label that no other row has may be a piece of a text.
        if not self.is_label(cell):
            return self._is_spaced(row, label)
        return any(self._is_spaced(row, column) for column in self.located.texts) or (
            is_longer and self.is_label(row.cell(label + 1))
        )

    def _has_swallowed_rows(self, row: FileRow, delimiter: str) -> bool:
        if not row.lines:
            return False
        # A comma before a space is one of prose, unless this file has such between its cells.
        is_prose = delimiter != "\t" and len(self._spaced_columns) < max(1, self._width - 1)
        between = re.escape(delimiter) + ("(?! )" if is_prose else "")
        lines = [re.split(between, line.removesuffix("\n")) for line in row.lines if line.strip()]
        wide = [[cell.strip() for cell in cells] for cells in lines if len(cells) >= self._width > 1]
        if self.label is None:
            whole = sum(bool(cells[-1]) for cells in wide)
            unlabelled = len(wide) - whole
        else:
            # A line may hold more delimiters than it should, so its label is sought from both ends.
            ends = [(cells[self.label], cells[self.label - self._width]) for cells in wide]
            whole = sum(any(map(self.is_label, each)) for each in ends)
            unlabelled = sum(not all(each) and not any(map(self.is_label, each)) for each in ends)
        nearly_all = whole + unlabelled > 0.8 * len(lines) and (whole > 1 or len(lines) > 4)
        return nearly_all or whole > max(1, len(lines) / 2)
