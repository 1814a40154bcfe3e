"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="DIR",
        help="Where datasets and runs are kept. Default: $TREELSTM_WORKSPACE, else ./workspace.",
    ),
]
DatasetArgument = Annotated[
    str | None,
    typer.Argument(metavar="[DATASET]", help="A prepared dataset. Default: the one prepared last."),
]
