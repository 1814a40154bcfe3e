"""A finished table, before it takes a format."""

from dataclasses import dataclass, field
from typing import Any, Literal

Record = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    text: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Column:
    title: str
    cells: list[Cell]
    # "name" columns say what a line is; an "id" is for typing into other commands, not for print.
    kind: Literal["name", "figure", "text", "id"] = "figure"
    opens_group: bool = False  # a table that is too wide may be cut before this column


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    title: str = ""
    caption: str = ""
    quoted_lines: int = 0  # how many lines at the top are other people's results
    records: list[Record] = field(default_factory=list)  # the same results as data, unrounded


def one_line(text: str) -> str:
    """Text that can neither break a table's line nor steer a terminal."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in " ".join(text.split()))
