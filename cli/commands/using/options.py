"""What the commands that use a trained model share: their options, and where their texts come from."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....core.errors import UserError
from ....core.progress import log
from ...options import WorkspaceOption
from ...reading import FileOptions

if TYPE_CHECKING:
    from ....corpora.corpus import Text
    from ....inference.model import Model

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
CellOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE.py:CLASS", help="Your own cell, if the run was trained with one."),
]


@dataclass(frozen=True)
class ModelOptions:
    cell: CellOption = None
    pipeline: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="The spaCy pipeline. Default: the one that prepared the data."),
    ] = None
    transformer: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="Where the transformer that gave the features is now."),
    ] = None
    workspace: WorkspaceOption = None

    def load(self, run: str) -> "Model":
        """Call this before importing from `inference`, as it imports torch faster: see `long_lived`."""
        from .... import load

        return load(
            run,
            cell=self.cell or (),
            pipeline=self.pipeline,
            transformer=self.transformer,
            workspace=self.workspace,
        )


@dataclass(frozen=True)
class InputOptions(FileOptions):
    file: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Any file that prepare reads, or one example a line."),
    ] = None
    brackets: Annotated[
        bool, typer.Option("--brackets", help="The texts are trees, such as ((a waste) (of time)).")
    ] = False

    def examples(self, model: "Model", texts: list[str] | None, width: int) -> "Iterable[Sequence[Text]]":
        """Each has `width` texts. They come from the arguments, the file or standard input."""
        from ....corpora.readers.inputs import Inputs
        from ....corpora.trees.inputs import NodeInputs

        options = self.arguments
        del options["file"], options["brackets"]
        nodes = model.manifest.nodes
        tables = Inputs.for_dataset(model.manifest, width, self.brackets, **options)
        inputs = NodeInputs(tables, nodes) if nodes else tables
        if texts and self.file:
            raise UserError("Give texts or --file, not both.")
        if texts:
            return inputs.of_texts(texts)
        if self.file and str(self.file) != "-":
            return inputs.of_file(self.file)
        if self.is_typed(texts) and nodes:
            log.info("Reading standard input to its end.")
        elif self.is_typed(texts):
            log.info(
                "Reading standard input: one example a line" + ", with a tab inside a pair" * (width > 1)
            )
        return inputs.of_stream(sys.stdin.buffer)

    def is_typed(self, texts: list[str] | None) -> bool:
        return not texts and str(self.file or "-") == "-" and sys.stdin.isatty()
