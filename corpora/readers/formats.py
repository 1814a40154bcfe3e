"""Which format a user's file has, and the formats that keep their values typed."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any, Literal

from ...core.errors import UserError, unknown
from ...core.nested import TOO_DEEP, TooDeep, read_json
from .delimited import read_delimited
from .files import File, lines_of, numbered_lines
from .options import ReadOptions
from .table import FileRow, FileTable, cell_text
from .tree_files import STATED_COLUMNS, read_bracket_file, read_conllu

FileKind = Literal["workbook", "parquet", "json", "conllu", "trees", "first-word", "delimited"]

ENDINGS: dict[str, FileKind] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".conllu", ".conllup", ".conll"], "conllu"),
    **dict.fromkeys([".mrg", ".ptb", ".trees"], "trees"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
}

_TOO_DEEP = object()

HEAD = 100_000  # how much of a text is looked at to tell its format
FASTTEXT = "__label__"
# A first word that can only be a label: as fastText and TREC write theirs.
MARKED_LABEL = re.compile(rf"{FASTTEXT}[^\s,;|]+\s|[A-Z]+:[a-z]+ ")
_NUMBER_FIRST = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)? +[^\s,;|][^\t]*$")


def read_tables(file: File, texts_in_example: int, options: ReadOptions) -> list[FileTable]:
    """The file's one table, or one for each sheet of a workbook that is not empty."""
    kind = ENDINGS.get(file.ending)
    if kind == "workbook":
        tables = _read_workbook(file, options.sheet)
    elif kind == "parquet":
        tables = [_read_parquet(file)]
    else:
        text = file.text()
        if kind is None or (kind == "delimited" and re.match(rf"{FASTTEXT}[^\s,;|]+ ", text)):
            kind = kind_of(text, options)
        tables = [read_text(str(file), text, kind, texts_in_example, options)]
    if filled := [table for table in tables if table.rows]:
        return filled
    raise UserError(f"{file} is empty.")


def kind_of(text: str, options: ReadOptions) -> FileKind:
    """Judge a file whose name does not give its format. Most of its first lines must agree."""
    lines = [line for line in lines_of(text[:HEAD]) if line[:1].strip()]

    def most(pattern: str | re.Pattern[str], share: float = 0.8) -> bool:
        return sum(re.match(pattern, line) is not None for line in lines) > share * len(lines)

    if most(r'\{\s*".*\}\s*$'):
        return "json"
    if re.match(STATED_COLUMNS, text):
        return "conllu"
    if most(r"#|[0-9][-.0-9]*(\t[^\t]+){9}$") and re.search(r"(?m)^1\t.*\n2\t", text[:HEAD]):
        return "conllu"
    if most(r"\([^\t]*$", 0.5) and text.rstrip().endswith(")") and options.text_format != "plain":
        return "trees"
    return "first-word" if most(MARKED_LABEL) or most(_NUMBER_FIRST) else "delimited"


def read_text(name: str, text: str, kind: FileKind, texts_in_example: int, options: ReadOptions) -> FileTable:
    match kind:
        case "conllu":
            return read_conllu(name, text, texts_in_example, options)
        case "trees":
            return read_bracket_file(name, text, texts_in_example, options)
        case "json":
            return _read_json(name, text)
        case "first-word":
            return _read_first_words(name, text)
    return read_delimited(name, text)


def _read_first_words(name: str, text: str) -> FileTable:
    rows = []
    for number, line in numbered_lines(text):
        label, rest = [*line.split(None, 1), ""][:2]
        fault = None
        if not (MARKED_LABEL.match(f"{label} ") or _NUMBER_FIRST.match(f"{label} text")):
            fault = "its first word is not a label"
        elif FASTTEXT in rest:
            fault = "more than one label"
        rows.append(FileRow(number, [label.removeprefix(FASTTEXT), rest], fault=fault))
    return FileTable(name, rows, ["label", "text"], first_word=True, fixed=["label", "text"])


def _read_json(name: str, text: str) -> FileTable:
    """JSON Lines, or one array. `pandas.read_json` would turn "007" into 7 and stop at one bad line."""
    if isinstance(whole := json_value(text), list):
        return FileTable.of_records(name, _records(enumerate(whole, 1)), "record")
    values = ((number, json_value(line, _TOO_DEEP)) for number, line in numbered_lines(text))
    table = FileTable.of_records(name, _records(values), "line")
    if table.rows and not table.names:
        if json_value(text, _TOO_DEEP) is _TOO_DEEP:
            raise UserError(f"{name}: {TOO_DEEP}.")
        raise UserError(f"{name} is not JSON Lines, which has one whole {{…}} object on each line.")
    return table


def json_value(text: str, too_deep: Any = None) -> Any:
    """The value that a text holds, or None if it is not JSON."""
    try:
        return read_json(text)
    except TooDeep:
        return too_deep
    except ValueError:
        return None


def _records(values: Iterator[tuple[int, Any]]) -> Iterator[tuple[FileRow, dict[str, Any]]]:
    for number, value in values:
        record = value[0] if isinstance(value, list) and len(value) == 1 else value  # as PostgreSQL writes it
        if isinstance(record, dict):
            yield FileRow(number, []), record
        else:
            yield FileRow(number, [], fault=TOO_DEEP if value is _TOO_DEEP else "not a JSON object"), {}


def _read_parquet(file: File) -> FileTable:
    import pyarrow.parquet

    try:
        records = pyarrow.parquet.ParquetFile(io.BytesIO(file.content())).read().to_pylist()
    except pyarrow.ArrowException as error:
        raise UserError(f"{file} is damaged, or is not a Parquet file.") from error
    return FileTable.of_records(str(file), _records(enumerate(records, 1)), "row")


def _read_workbook(file: File, sheet: str | None) -> list[FileTable]:
    import pandas as pd

    if file.ending not in (".xlsx", ".xlsm"):
        raise UserError(f"{file}: {file.ending} files cannot be read. Save it as .xlsx or as CSV.")
    content = io.BytesIO(file.content())
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            sheets = pd.read_excel(
                content, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except MemoryError:
        raise
    except Exception as error:  # openpyxl has no error of its own for what it does not understand
        raise UserError(
            f"{file} is damaged, has a password, or is written in an unusual way. "
            "Save it again, as .xlsx or CSV."
        ) from error
    if sheet is not None and sheet not in sheets:
        raise unknown("sheet", sheet, sheets)
    tables = []
    for title in sheets if sheet is None else [sheet]:
        values = sheets[title].itertuples(index=False)
        rows = [FileRow(number, list(map(_workbook_text, cells))) for number, cells in enumerate(values, 1)]
        name = f"{file}, sheet {title!r}" if len(sheets) > 1 else str(file)
        tables.append(FileTable(name, rows, unit="row", sheet=str(title)))
    return tables


def _workbook_text(value: Any) -> str:
    """Excel stores a control character as its number, such as _x000D_ for a carriage return."""
    text = re.sub("_x(00[01][0-9A-Fa-f])_", lambda match: chr(int(match[1], 16)), cell_text(value))
    return re.sub("\r\n?", "\n", text)
