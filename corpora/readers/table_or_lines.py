"""Whether text to predict is a table, or has one example on each line. A sentence may look like a row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..labels import meaning
from ..scores import score_in
from .columns import ColumnFinder
from .delimited import read_delimited, usual_width
from .files import lines_of
from .formats import FASTTEXT, MARKED_LABEL, FileKind
from .table import FileTable

_MOST = 0.7
_TOO_MANY_FOR_CHANCE = 5


@dataclass(frozen=True)
class TableJudge:
    finder: ColumnFinder
    classes: Collection[str]  # the model's, by their meaning

    def is_label(self, cell: str) -> bool:
        if self.finder.task.label == "text":
            return cell[:1] != " "  # a comma in a sentence has a space after it
        return (
            score_in(cell) is not None
            if self.finder.task.is_numeric
            else meaning(cell.strip()) in self.classes
        )

    def is_table(self, head: str, kind: FileKind, is_tsv: bool = False) -> bool:
        """Judge by the start of the text, of which the last line may be cut short."""
        lines = [line for line in lines_of(head) if line.strip()]
        if kind == "trees":  # as lines, they would keep their blank lines
            return len(self.finder.roles) == 2 or any(line[:1].isspace() for line in lines)
        if kind == "first-word":
            return self._begin_with_labels(lines)
        if kind != "delimited":
            return True
        table = read_delimited("", head)
        return bool(table.rows) and (self._has_header(table, is_tsv) or self._has_more_than_texts(table))

    def _are_labels(self, cells: Sequence[str]) -> bool:
        return sum(map(self.is_label, cells)) > _MOST * len(cells)

    def _begin_with_labels(self, lines: list[str]) -> bool:
        like, words = self.finder.options.like, [line.split()[0] for line in lines]
        is_marked = bool(MARKED_LABEL.match(lines[0]))
        if words[0].startswith(FASTTEXT) or (is_marked and len(lines) >= _TOO_MANY_FOR_CHANCE):
            return True
        is_evidence = bool(self.classes) or len(lines) >= _TOO_MANY_FOR_CHANCE
        return is_evidence and (is_marked or bool(like and like.first_word)) and self._are_labels(words)

    def _has_header(self, table: FileTable, is_tsv: bool) -> bool:
        """A header has a known name, is not written like a sentence, and is as wide as the rows below."""
        like, (place, known) = self.finder.options.like, self.finder.header_row(table.rows)
        header, below = table.rows[place], table.rows[place + 1 :]
        if not known or is_tsv:
            return bool(known)
        names = [cell.strip().lower() for cell in header.cells]
        if like and len(names) > 1 and names == [name.lower() for name in like.names]:
            return place == 0 or usual_width(below) != 1
        if table.delimiter == "\t":
            is_prose = known == 1 and any(" " in name for name in names)
        else:
            is_prose = any(cell[:1] == " " for cell in header.cells)
        fits = not below or usual_width(below) >= header.filled
        return header.filled > 1 and fits and not is_prose

    def _has_more_than_texts(self, table: FileTable) -> bool:
        like, rows = self.finder.options.like, table.rows
        width = usual_width(rows[:-1] or rows)
        if width <= len(self.finder.roles) or table.delimiter == "\t":
            return width > len(self.finder.roles)
        is_like_training = like is not None and like.names == [""] * width
        columns = [like.columns["label"]] if like and is_like_training else range(width * bool(self.classes))

        def cells(column: int) -> list[str]:
            return [row.cells[column] if column < len(row.cells) else " " for row in rows]

        # `Well, good` is a sentence, even where `good` is a class.
        is_prose = len(rows) < _TOO_MANY_FOR_CHANCE and all(cell[:1] == " " for cell in cells(1))
        return not is_prose and any(self._are_labels(cells(column)) for column in columns)
