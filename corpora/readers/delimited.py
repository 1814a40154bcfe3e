"""CSV and TSV. `pandas.read_csv` tells neither a row's line nor its width, so the `csv` module reads them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from .table import FileRow, FileTable

_DELIMITERS = "\t;,|"  # of two that fit equally well the earlier wins, as in `a;b;3,5`
_ROWS_TO_JUDGE_BY = 200

csv.field_size_limit(2**31 - 1)  # a long text meets our own limit, which says what to do


def read_delimited(name: str, text: str) -> FileTable:
    lines = [f"{line}\n" for line in text.rstrip("\n").split("\n")]
    if stated := re.fullmatch(r'"?sep=(.)"?\n', lines[0]):  # a hint that Excel reads and some exports write
        delimiter, lines[0] = stated[1], "\n"
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fit(lines, candidate))
    return FileTable(name, list(_rows(lines, delimiter)), delimiter=delimiter)


def commonest(widths: Iterable[int]) -> int:
    return max(Counter(widths).items(), key=lambda entry: entry[::-1], default=(0, 0))[0]


def usual_width(rows: Iterable[FileRow]) -> int:
    return commonest(len(row.cells) for row in rows)


def _fit(lines: list[str], delimiter: str) -> float:
    """How many of the rows this delimiter splits, and how many of them to one width."""
    widths = [len(row.cells) for row in islice(_rows(lines, delimiter), _ROWS_TO_JUDGE_BY) if row.filled]
    split = [width for width in widths if width > 1]
    return (len(split) + split.count(commonest(split))) / max(len(widths), 1)


def _rows(lines: list[str], delimiter: str) -> Iterator[FileRow]:
    """Quotes are obeyed where they are well formed. Elsewhere they are text, and one line is one row."""
    width = commonest(line.count(delimiter) + 1 for line in lines if line.strip())
    start = 0
    while start < len(lines):
        row, length = FileRow(start + 1, lines[start].removesuffix("\n").split(delimiter)), 1
        if '"' in lines[start]:
            rest = map(lines.__getitem__, range(start, len(lines)))
            reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                cells = next(reader)
            except csv.Error:
                if delimiter != "\t" and (len(row.cells) != width or '\\"' in lines[start]):
                    row = row._replace(fault='a stray quote (inside a quoted text, write it twice: "")')
            else:
                spanned = lines[start : start + reader.line_num]
                if not (delimiter == "\t" and _are_stray(spanned, cells, width)):
                    length = len(spanned)
                    row = row._replace(cells=cells, lines=spanned if length > 1 else ())
        yield row
        start += length


def _are_stray(lines: list[str], cells: list[str], width: int) -> bool:
    """Whether what looks like a quoted cell of tab-separated text is two stray quotes and all between."""
    widths = [line.count("\t") + 1 for line in lines if line.strip()]
    if not any("\t" in cell for cell in cells):
        return False
    if len(cells) != width:
        return widths[0] == width or (len(widths) > 1 and widths[0] > width)
    return len(widths) > 2 and min(widths) >= width
