"""Texts with no labels, for a trained model: a table, read as the dataset's was, or one example a line."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any, Self, cast

from ...config.tasks import Task
from ...core.errors import UserError
from ...core.paths import PathLike
from ...store.dataset import Manifest
from ..corpus import Text, at
from ..labels import meaning
from .columns import ColumnFinder, Located
from .decoding import decoded
from .examples import texts_in
from .files import files_in, lines_of
from .formats import ENDINGS, HEAD, kind_of, read_tables, read_text
from .options import ReadOptions
from .row_checks import RowChecks
from .sources import read_sources, scores_beside
from .table import FileRow, FileTable
from .table_or_lines import TableJudge
from .text_format import in_format, text_format

_STREAM = "The input"


@dataclass(frozen=True)
class Inputs:
    task: Task
    width: int  # the texts in one input, which for `embed` is one even if the task has pairs
    options: ReadOptions
    are_trees: bool = False  # whether the user said so
    may_be_trees: bool = False  # whether the model was trained on bracketed trees
    classes: Sequence[str] = ()

    @classmethod
    def for_dataset(cls, manifest: Manifest, width: int, are_trees: bool, **options: Any) -> Self:
        given = ReadOptions(**options, nodes=manifest.nodes, like=manifest.reading)
        return cls(
            manifest.task_spec, width, given, are_trees, manifest.has_own_binary_trees, manifest.classes
        )

    def of_texts(self, texts: Sequence[str]) -> list[Sequence[Text]]:
        if len(texts) % self.width:
            raise UserError(
                f"This model takes texts in pairs, and got {len(texts)}. Put each text in quotes."
            )
        groups = [texts[start : start + self.width] for start in range(0, len(texts), self.width)]
        return self._formatted(groups, 1, self.may_be_trees)

    def of_file(self, path: PathLike) -> list[Sequence[Text]]:
        files = files_in(path)
        if len(files) != 1 or (self.width == 2 and scores_beside(files[0])):
            sources = read_sources(path, self.task, self.options)
            return [one for tables, _ in sources for one in self.of_tables(tables)]
        [file] = files
        if file.ending in ENDINGS and file.ending != ".tsv":
            return self.of_tables(read_tables(file, self.width, self.options))
        return self._of_text(str(file), file.text(), file.ending == ".tsv")

    def of_stream(self, stream: IO[bytes]) -> Iterable[Sequence[Text]]:
        """Lines are read only as they are needed. A table, which its first lines show, is read whole."""
        start = cast(io.BufferedIOBase, stream).read1(HEAD)  # what has come so far
        start += b"" if start.endswith(b"\n") else stream.readline()
        head = io.StringIO(start.decode("utf-8-sig", "replace"), None).read()
        if self._says_columns or self._judge.is_table(head, kind_of(head, self.options)):
            return self._of_text(_STREAM, decoded(start + stream.read(), _STREAM), False)
        lines = enumerate(_utf8_lines(chain(io.BytesIO(start), stream)), 1)
        return (self._formatted([self._split(line)], n, self.may_be_trees)[0] for n, line in lines)

    def _of_text(self, name: str, text: str, is_tsv: bool) -> list[Sequence[Text]]:
        kind = "delimited" if is_tsv else kind_of(text, self.options)
        if self._says_columns or self._judge.is_table(text[:HEAD], kind, is_tsv):
            return self.of_tables([read_text(name, text, kind, self.width, self.options)])
        return self._formatted([*map(self._split, lines_of(text))], 1, True)

    @property
    def _judge(self) -> TableJudge:
        return TableJudge(self._finder, set(map(meaning, self.classes)))

    @property
    def _says_columns(self) -> bool:
        return bool(self.options.columns) or not self.options.header

    @property
    def _finder(self) -> ColumnFinder:
        return ColumnFinder(self.task, self.options, ["text", "text-b"][: self.width])

    def of_tables(self, tables: list[FileTable]) -> list[Sequence[Text]]:
        if not any(table.rows for table in tables):
            return []
        located = self._finder.locate(tables)
        takes_half = self.width < self.task.texts and self.options.text is None
        if takes_half and self._columns(located, ["text", "text-b"]):
            raise UserError(f"{located.table.name} holds pairs. Choose one of their columns with --text.")
        located.announce()
        if len(located.names) == 1 and (delimiter := located.table.delimiter):
            # A spreadsheet with one column does not quote its commas, so join what was split at them.
            rows = [row._replace(cells=[delimiter.join(row.cells)]) for row in located.rows]
            located = replace(located, rows=rows)
        checks = RowChecks(located, self.task, self._label_column(located), self.classes)
        rows = [row for row in located.rows if not checks.is_header(row)]
        faults = [(row, checks.fault(row)) for row in rows]
        checks.refuse([(row, why) for row, why in faults if why], self.options.skip_bad_rows)
        checks.tell_of_remarks([row for row, why in faults if not why])
        # A skipped or empty row keeps its place, so that the answers stay in line with the rows.
        rows = [row._replace(cells=[]) if why else row for row, why in faults] + _empty_rows(located)
        return [*texts_in(located, sorted(rows, key=lambda row: row.number), self.options)[0]]

    def _label_column(self, located: Located) -> int | None:
        """Where the labels are, if there are any. They are not read, but show whether a row is whole."""
        column = self._columns(located, [*located.columns, "label"]).get("label")
        if column is None or any(located.names) or self._says_columns:
            return column
        # Only its width suggests that this file has the columns of a training file with no header.
        for row in located.rows:
            if row.cell(column) and not self._judge.is_label(row.cells[column]):
                raise UserError(
                    f"{located.table.place(row)}: {row.cell(column)[:30]!r} is no label, so the columns may "
                    "not be the training file's. Give --text, and --no-header if the first row is data. "
                    "A .txt file may hold one text on each line."
                )
        return column

    def _columns(self, located: Located, roles: list[str]) -> dict[str, int]:
        """The table's columns for these roles, or none if it lacks one of them."""
        try:
            return ColumnFinder(self.task, self.options, roles).locate([located.table]).columns
        except UserError:
            return {}

    def _split(self, line: str) -> list[str]:
        return line.split("\t") if self.width > 1 else [line]

    def _formatted(
        self, inputs: Sequence[Sequence[str]], first: int, may_be_trees: bool
    ) -> list[Sequence[Text]]:
        texts = [text.strip() for one in inputs for text in one if text.strip()]
        format_name = self.options.text_format or "plain"
        if self.are_trees or may_be_trees:
            with at(f"Input {first:,}"):
                format_name = text_format(texts, self.options, self.are_trees)
        return [
            [in_format(text, format_name, f"Input {number:,}") for text in one]
            for number, one in enumerate(inputs, first)
        ]


def _empty_rows(located: Located) -> list[FileRow]:
    """Those below the header or the title. A blank line is a row only in a table of one column."""
    table, top = located.table, located.header or (located.above[-1] if located.above else None)
    fewest_cells = min(len(located.names), 2) if table.delimiter else 0
    below = (row for row in table.all_rows if top is None or row.number > top.number)
    return [row for row in below if not (row.filled or row.fault) and len(row.cells) >= fewest_cells]


def _utf8_lines(lines: Iterable[bytes]) -> Iterator[str]:
    try:
        for line in lines:
            yield from (each.rstrip("\n") for each in io.StringIO(line.decode("utf-8-sig"), None))
    except UnicodeDecodeError:
        raise UserError(f"{_STREAM} is not UTF-8 text. Name it with --file, which reads more.") from None
