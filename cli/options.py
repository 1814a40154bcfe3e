"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import UserError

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
DeviceOption = Annotated[
    str, typer.Option(metavar="auto|cpu|cuda", help="Where to compute. auto is the CPU; cuda is unmeasured.")
]
JobsOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Runs at a time. Default: as many as the cores and memory allow."),
]
SeedsOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Seeds for each configuration. Default: a sweep file's, else 5."),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show what exists and what would be trained.")]
DevOnlyOption = Annotated[
    bool, typer.Option("--dev-only", help="Show no test score, for while you are choosing settings.")
]
EpochsOption = Annotated[str | None, typer.Option(metavar="N", help="Most passes over the data.")]


def setting_name(key: str) -> str:
    return key.strip().replace("-", "_")


def given_settings(assignments: list[str] | None, **options: str | None) -> dict[str, str]:
    """The settings named by their own options and by `--set KEY=VALUE`, still as text."""
    given = {name: value for name, value in options.items() if value is not None}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        name = setting_name(key)
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, such as hidden=300, and {assignment!r} has no '='.")
        if name in given:
            raise UserError(f"{name} is given twice. To sweep it, list its values: {name}=A,B")
        given[name] = value.strip()
    return given
