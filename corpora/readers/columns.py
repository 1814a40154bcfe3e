"""Where a table's header is, and which of its columns hold the texts and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...config.tasks import Task
from ...core.errors import UserError
from ...core.progress import log
from ..text import single_spaced
from .delimited import commonest, usual_width
from .options import ColumnName, ReadOptions
from .table import FileRow, FileTable

_ROWS_TO_SEARCH = 30
# More usual names, beside those of the task.
_CODE_COLUMNS = {"text": "code code1 code_a program func func1 function", "text-b": "code2 code_b func2"}
_TREE_COLUMNS = {"text": "tree tree1 tree_a plan ast", "text-b": "tree2 tree_b"}


@dataclass(frozen=True)
class Located:
    """A table with its columns found."""

    table: FileTable
    names: list[str]  # empty strings if there is no header
    above: list[FileRow]  # the rows before the header, such as a title
    rows: list[FileRow]
    columns: dict[str, int]  # by role, from 0
    has_named_column: bool  # whether columns were found by their names, which proves that there is a header
    header: FileRow | None

    @property
    def texts(self) -> list[int]:
        return [column for role, column in self.columns.items() if role.startswith("text")]

    def announce(self) -> None:
        """Tell the user which columns are read, and which rows above them are not."""
        table = self.table
        chosen = (f"--{role} {_described(self.names, column)}" for role, column in self.columns.items())
        log.info(f"{table.name}: reading the columns {', '.join(chosen)}.")
        if self.above:
            log.info(f"{table.name}: left out the title, to {table.unit} {self.above[-1].number}.")


@dataclass(frozen=True)
class ColumnFinder:
    """A column is the one that the user gave, else the one that the dataset had, else one of a usual name."""

    task: Task
    options: ReadOptions
    roles: Sequence[str]  # "text", and perhaps "text-b", "label" and "group"

    def locate(self, tables: Sequence[FileTable]) -> Located:
        """Find the columns. Of several tables, as in a workbook, exactly one must have them."""
        found, errors = [], []
        for table in tables:
            try:
                found.append(self._locate(table))
            except UserError as error:
                errors.append(error)
        if not found:
            raise errors[0]
        like = self.options.like
        first, *others = [each for each in found if like and each.table.sheet == like.sheet] or found
        if others:
            raise UserError(
                f"Both {first.table.name} and {others[0].table.name} have these columns. "
                "Choose one with --sheet."
            )
        return first

    def header_row(self, rows: Sequence[FileRow]) -> tuple[int, int]:
        """The index of the row with the most known column names, and their count, or the first full row."""
        top = rows[:_ROWS_TO_SEARCH]
        usual = commonest(row.filled for row in top)
        full = next((index for index, row in enumerate(top) if row.filled >= usual), 0)

        def evidence(index: int) -> tuple[int, bool]:
            row = top[index]
            found = sum(bool(self._named(row.cells, role)) for role in {*self.roles, "label"})
            # Below a full row, one matching cell may be a text that happens to be "text".
            is_set_apart = usual == 1 and index == 1 and row.number > top[0].number + 1
            counts = (index <= full or found > 1 or is_set_apart) and row.filled >= min(len(self.roles), 2)
            return (found, row.filled > 1) if counts and found else (0, False)

        best = max(range(len(top)), key=evidence)
        return (best, found) if (found := evidence(best)[0]) else (full, 0)

    def _locate(self, table: FileTable) -> Located:
        like, start, names, rows = self.options.like, 0, table.names, table.rows
        header = None
        if names is None:
            start, known_names = self.header_row(rows)
            was_headerless = like is not None and not any(like.names) and not self.options.columns
            if self.options.header and (known_names or not was_headerless):
                header, names, rows = rows[start], rows[start].cells, rows[start + 1 :]
            else:
                names = [""] * usual_width(rows)
                start = next((index for index, row in enumerate(rows) if self._is_no_title(row, names)), 0)
                rows = rows[start:]
        columns = {role: self._column(table, names, role) for role in self.roles}
        # An autoencoder generates its own input, so only a text to generate may share its column.
        if list(columns.values()).count(columns.get("label", -1)) > 1 and self.task.label != "text":
            raise UserError(
                f"{table.name}: column {columns['label'] + 1} cannot be the label and more besides."
            )
        if columns["text"] == columns.get("text-b"):
            raise UserError(
                f"{table.name}: --text and --text-b are both column {columns['text'] + 1}. Give two."
            )
        named = [role for role, column in columns.items() if column in self._named(names, role)]
        # Any word can be a text to generate, so there one usual name is not enough.
        enough = len(named) >= (min(len(columns), 2) if self.task.label == "text" else 1)
        is_named = enough or any(self._stated(names, role) for role in named)
        stripped = [name.strip() for name in names]
        return Located(table, stripped, table.rows[:start], rows, columns, is_named, header)

    def _is_no_title(self, row: FileRow, names: list[str]) -> bool:
        """A row to predict needs its answer even if a text is missing."""
        return row.filled >= len(self.roles) if "label" in self.roles else len(row.cells) >= len(names)

    def _column(self, table: FileTable, names: list[str], role: str) -> int:
        given, like = self.options.columns.get(role), self.options.like
        if role in table.fixed and not _spelled(names, str(given or "")):
            return table.fixed.index(role)
        if _is_number(given) and 1 <= (number := int(str(given))) <= len(names):
            moved = self._stated(names, role) if like and like.columns.get(role) == number - 1 else []
            if moved and number - 1 not in moved:
                raise UserError(
                    f"{table.name}: --{role} {number} was {names[moved[0]]!r} in the training file, and "
                    f"here it is {names[number - 1]!r}. Give the columns by name."
                )
            return number - 1
        if given is None and not any(names):
            if like and role in like.columns and len(like.names) == len(names):
                return like.columns[role]
            if "label" not in self.roles and len(names) == len(self.roles):
                return self.roles.index(role)
        found = self._named(names, role)
        if len(found) == 1:
            return found[0]
        listed = ", ".join(_described(names, column) for column in (found or range(len(names)))[:30])
        if found:
            raise UserError(
                f"{table.name}: --{role} could be any of the columns {listed}. Choose one by its number."
            )
        problem = f"Say which column is --{role}" if given is None else f"There is no column {str(given)!r}"
        hint = " If the first row is data, add --no-header." if table.names is None and any(names) else ""
        raise UserError(f"{table.name}: {problem}. Its columns are {listed}.{hint}")

    def _stated(self, names: Sequence[str], role: str) -> list[int]:
        """The columns with the name that the user gave, or else that the training file had."""
        given, like = self.options.columns.get(role), self.options.like
        if _is_name(given, names):
            return _spelled(names, str(given))
        if like and role in like.columns and (found := _spelled(names, like.names[like.columns[role]])):
            return [like.columns[role]] if like.columns[role] in found else found
        return []

    def _named(self, names: Sequence[str], role: str) -> list[int]:
        """The columns whose names fit a role."""
        given, like = self.options.columns.get(role), self.options.like
        if (found := self._stated(names, role)) or _is_name(given, names):
            return found
        # A column that the training file had too is known to hold something else.
        others = {_letters(name) for name in like.names} if like and given is None else set()
        is_code = self.options.nodes is not None and self.options.nodes.language is not None
        tiers = [self.task.usual_columns.get(role, ""), _TREE_COLUMNS.get(role, "")]
        for tier in [_CODE_COLUMNS.get(role, "")] * is_code + tiers[:: -1 if self.options.nodes else 1]:
            usual = [_letters(name) for name in tier.split()]
            if found := [
                column for column, name in enumerate(names) if _letters(name) in set(usual) - others
            ]:
                return [column for column in found if _letters(names[column]) == usual[0]] or found
        return []


def _described(names: Sequence[str], column: int) -> str:
    name = single_spaced(names[column])
    return f"{column + 1} {name if len(name) <= 30 else name[:29] + '…'!r}" if name else str(column + 1)


def _spelled(names: Sequence[str], wanted: str) -> list[int]:
    spelling = single_spaced(wanted).casefold()
    return [n for n, name in enumerate(names) if spelling and single_spaced(name).casefold() == spelling]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _is_number(value: ColumnName | None) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,6}", str(value).strip()))


def _is_name(value: ColumnName | None, names: Sequence[str]) -> bool:
    """A column may be named 2019."""
    return value is not None and not (_is_number(value) and int(value) <= len(names))
