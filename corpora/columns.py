"""Where a table's header is, and which of its columns hold the texts and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import UserError
from .dataset import Task
from .delimited import commonest
from .table import Row, Table
from .text import single_spaced

Column = str | int  # a name, or a number from 1

_TEXT = "text sentence review tweet comment content body document message phrase question utterance"
_FIRST = "text_a text1 text sentence1 sentence_a sent1 s1 premise question1"
_SECOND = "text_b text2 sentence2 sentence_b sent2 s2 hypothesis question2"
_CLASS = "label labels gold_label class category sentiment polarity target topic intent stars rating"
_PAIR_CLASS = "label labels gold_label class entailment_judgment entailment_label is_duplicate relation"
_SCORE = "score relatedness_score relatedness similarity_score similarity sim label rating"
_SOURCE = "source source_sentence src text sentence input"
_TARGET = "target target_sentence tgt trg translation summary output label"

# For each option, the names that need no option. The first wins; two of the others are ambiguous.
USUAL_NAMES: dict[Task, dict[str, str]] = {
    "relatedness": {"text": _FIRST, "text-b": _SECOND, "label": _SCORE},
    "classification": {"text": _TEXT, "label": _CLASS},
    "pair-classification": {"text": _FIRST, "text-b": _SECOND, "label": _PAIR_CLASS},
    "generation": {"text": _SOURCE, "label": _TARGET},
}

_ROWS_TO_SEARCH = 30


@dataclass(frozen=True)
class Columns:
    """What the user said of a file's layout."""

    text: Column | None = None
    text_b: Column | None = None
    label: Column | None = None
    group: Column | None = None
    header: bool = True
    sheet: str | None = None

    def wanted(self, task: Task) -> dict[str, Column | None]:
        """Each option that the task reads, and its value."""
        given = {"text": self.text, "text-b": self.text_b, "label": self.label, "group": self.group}
        if self.text_b is not None and "text-b" not in USUAL_NAMES[task]:
            raise UserError(f"{task} reads one text. Drop --text-b, or use --task pair-classification.")
        return {option: value for option, value in given.items() if option in USUAL_NAMES[task] or value}


@dataclass(frozen=True)
class Layout:
    """What was found in a table."""

    table: Table
    names: list[str]  # empty strings if there is no header
    above: list[Row]  # a title, say
    rows: list[Row]
    columns: dict[str, int]  # by option, from 0
    by_number: bool  # whether no column was found by its name, which would vouch for the header

    @property
    def texts(self) -> list[int]:
        return [column for option, column in self.columns.items() if option.startswith("text")]


def find_layout(table: Table, task: Task, said: Columns) -> Layout:
    wanted = said.wanted(task)
    above: list[Row] = []
    if table.names is not None:
        names, rows = table.names, table.rows
    elif not said.header:
        names, rows = [""] * commonest(len(row.cells) for row in table.rows), table.rows
    else:
        start = _header_index(table.rows, task, wanted)
        names, above, rows = table.rows[start].cells, table.rows[:start], table.rows[start + 1 :]
    columns = {}
    for option, value in wanted.items():
        is_position = _is_number(value) and 1 <= int(str(value)) <= len(names)
        found = [int(str(value)) - 1] if is_position else _named(names, task, option, value)
        if len(found) != 1:
            raise UserError(_not_found(table, names, option, value, found))
        columns[option] = found[0]
    if list(columns.values()).count(columns["label"]) > 1 and task != "generation":
        raise UserError(f"{table.name}: column {columns['label'] + 1} cannot be the label and more besides.")
    if columns["text"] == columns.get("text-b"):
        raise UserError(f"{table.name}: --text and --text-b are both column {columns['text'] + 1}. Give two.")
    by_number = all(map(_is_number, wanted.values()))
    return Layout(table, [name.strip() for name in names], above, rows, columns, by_number)


def describe(names: Sequence[str], column: int) -> str:
    name = single_spaced(names[column])
    return f"{column + 1} {name if len(name) <= 30 else name[:29] + '…'!r}" if name else str(column + 1)


def _header_index(rows: Sequence[Row], task: Task, wanted: dict[str, Column | None]) -> int:
    """The row with the most of the wanted names, or else the first that is as full as most rows are."""
    top = rows[:_ROWS_TO_SEARCH]
    usual = commonest(row.filled for row in top)
    full = next(index for index, row in enumerate(top) if row.filled >= usual)
    by_name = {option: value for option, value in wanted.items() if not _is_number(value)}

    def names_found(index: int) -> int:
        found = sum(bool(_named(top[index].cells, task, *entry)) for entry in by_name.items())
        # Below a full row, one matching cell may be a text that happens to be "text".
        return found if top[index].filled > 1 and (index <= full or found > 1) else 0

    best = max(range(len(top)), key=names_found)
    return best if names_found(best) else full


def _named(names: Sequence[str], task: Task, option: str, value: Column | None) -> list[int]:
    if value is not None:
        spelling = single_spaced(str(value)).casefold()
        return [column for column, name in enumerate(names) if single_spaced(name).casefold() == spelling]
    usual = [_letters(name) for name in USUAL_NAMES[task][option].split()]
    found = [column for column, name in enumerate(names) if _letters(name) in usual]
    return [column for column in found if _letters(names[column]) == usual[0]] or found


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _is_number(value: Column | None) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,6}", str(value).strip()))


def _not_found(table: Table, names: list[str], option: str, value: Column | None, found: list[int]) -> str:
    listed = ", ".join(describe(names, column) for column in (found or range(len(names)))[:30])
    if found:
        return f"{table.name}: --{option} could be any of the columns {listed}. Choose one by its number."
    problem = f"Say which column is --{option}" if value is None else f"There is no column {str(value)!r}"
    hint = " If the first row is data, add --no-header." if table.names is None and any(names) else ""
    return f"{table.name}: {problem}. Its columns are {listed}.{hint}"
