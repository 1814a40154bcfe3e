"""Which format a user's file has, and the formats that keep their values typed."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from ..core.errors import UserError, unknown
from .delimited import read_delimited
from .files import File
from .table import Row, Table, cell_text
from .tree_files import read_bracket_file, read_conllu

_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def read_tables(file: File, texts_in_example: int = 1, sheet: str | None = None) -> list[Table]:
    """The file's one table, or one for each sheet of a workbook that is not empty."""
    ending = file.inner_path.suffix.lower()
    if ending in _OTHER_SPREADSHEETS:
        raise UserError(f"{file}: {ending} files cannot be read. Save it as .xlsx or as CSV.")
    if ending in (".xlsx", ".xlsm"):
        tables = _read_workbook(file, sheet)
    elif ending in (".parquet", ".pq"):
        tables = [_read_parquet(file)]
    else:
        tables = [_read_text(str(file), file.text(), ending, texts_in_example)]
    if filled := [table for table in tables if table.rows]:
        return filled
    raise UserError(f"{file} is empty.")


def _read_text(name: str, text: str, ending: str, texts_in_example: int) -> Table:
    if ending in (".conllu", ".conll"):
        return read_conllu(name, text, texts_in_example)
    if ending in (".jsonl", ".ndjson", ".json"):
        return _read_json(name, text)
    if ending not in (".csv", ".tsv"):
        match text.lstrip()[:1], text.rstrip()[-1:]:
            case ("{", "}"):
                return _read_json(name, text)
            case ("(", last) if last == ")" or ending in (".mrg", ".ptb", ".trees"):
                return read_bracket_file(name, text, texts_in_example)
    return read_delimited(name, text)


def _read_json(name: str, text: str) -> Table:
    """JSON Lines, or one array. `pandas.read_json` would turn "007" into 7 and stop at one bad line."""
    if isinstance(whole := json_value(text), list):
        return Table.of_records(name, _records(enumerate(whole, 1)), "record")
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    table = Table.of_records(name, _records((number, json_value(line)) for number, line in lines), "line")
    if table.rows and not table.names:
        raise UserError(f"{name} is not JSON Lines, which has one whole {{…}} object on each line.")
    return table


def json_value(text: str) -> Any:
    """The value that a text holds, or None if it is not JSON."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _records(values: Iterator[tuple[int, Any]]) -> Iterator[tuple[Row, dict[str, Any]]]:
    for number, value in values:
        if isinstance(value, dict):
            yield Row(number, []), value
        else:
            yield Row(number, [], fault="not a JSON object"), {}


def _read_parquet(file: File) -> Table:
    import pandas as pd
    import pyarrow

    try:
        frame = pd.read_parquet(_in_memory(file), dtype_backend="pyarrow")
    except pyarrow.ArrowException as error:
        raise UserError(f"{file} is damaged, or is not a Parquet file.") from error
    records = frame.rename(columns=str).to_dict("records")
    return Table.of_records(str(file), _records(enumerate(records, 1)), "row")


def _read_workbook(file: File, sheet: str | None) -> list[Table]:
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            sheets = pd.read_excel(
                _in_memory(file), None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{file} is damaged, has a password, or is not an .xlsx workbook.") from error
    if sheet is not None and sheet not in sheets:
        raise unknown("sheet", sheet, sheets)
    tables = []
    for title in sheets if sheet is None else [sheet]:
        values = sheets[title].itertuples(index=False)
        rows = [Row(number, list(map(cell_text, cells))) for number, cells in enumerate(values, 1)]
        name = f"{file}, sheet {title!r}" if len(sheets) > 1 else str(file)
        tables.append(Table(name, [row for row in rows if row.filled], unit="row"))
    return tables


def _in_memory(file: File) -> io.BytesIO:
    with file.open() as stream:
        return io.BytesIO(stream.read())
