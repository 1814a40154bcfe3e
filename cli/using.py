"""What the commands that use a trained model share: their options, and where their texts come from."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import UserError
from ..core.progress import log

if TYPE_CHECKING:
    from ..corpora.corpus import Text

RunArgument = Annotated[
    str,
    typer.Argument(
        metavar="RUN",
        help="A run's id, best, an exported folder, or several: A,B or row:ID for a row's seeds.",
    ),
]
TextsArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TEXT]...", help="Texts; two for each pair. Default: --file, or standard input."),
]
FileOption = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="UTF-8 text: one example a line, with a tab inside a pair."),
]
BracketsOption = Annotated[
    bool, typer.Option("--brackets", help="The texts are bracketed trees, such as ((a waste) (of time)).")
]
CellOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE.py:CLASS", help="Your own cell, if the run was trained with one."),
]
PipelineOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|DIR", help="The spaCy pipeline. Default: the one that prepared the data."),
]


def examples_from(
    texts: list[str] | None, file: Path | None, width: int, brackets: bool
) -> "Iterator[list[Text]]":
    """Examples of `width` texts, read only as they are needed."""
    from ..core.trees import Tree
    from ..corpora.corpus import at

    for number, example in enumerate(_raw_examples(texts, file, width), 1):
        with at(f"Input {number:,}"):
            parsed = [Tree.from_brackets(text) if brackets and text.strip() else text for text in example]
        yield parsed


def _raw_examples(texts: list[str] | None, file: Path | None, width: int) -> Iterable[list[str]]:
    from ..corpora.files import one_file, utf8_lines

    if texts and file:
        raise UserError("Give texts or --file, not both.")
    if texts:
        if len(texts) % width:
            raise UserError(
                f"This model takes texts in pairs, and got {len(texts)}. Put each text in quotes."
            )
        return [texts[start : start + width] for start in range(0, len(texts), width)]
    if is_typed(texts, file):
        log.info("Reading standard input: one example a line" + ", with a tab inside a pair" * (width > 1))
    named = file and str(file) != "-" and one_file(file)
    lines = (line for _, line in named.lines()) if named else utf8_lines(sys.stdin.buffer, "The input")
    return (line.split("\t") if width > 1 else [line] for line in lines)


def is_typed(texts: list[str] | None, file: Path | None) -> bool:
    return not texts and str(file or "-") == "-" and sys.stdin.isatty()
