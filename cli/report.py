"""`treelstm report`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core import atomic
from ..core.errors import UserError
from ..core.progress import log
from ..core.workspace import Workspace
from .console import out
from .options import WorkspaceOption, setting_name

if TYPE_CHECKING:
    from ..results.scope import Scope
    from ..results.table import Table

DatasetsArgument = Annotated[
    str | None,
    typer.Argument(metavar="[DATASET]", help="A prepared dataset, or several as A,B. Default: the latest."),
]
SweepOption = Annotated[
    str | None, typer.Option("--sweep", metavar="A,B", help="These sweeps. Default: the dataset's latest.")
]
AllOption = Annotated[bool, typer.Option("--all", help="Every row of the dataset, in a sweep or not.")]
ModelFilter = Annotated[str | None, typer.Option("--model", metavar="A,B", help="Keep only these models.")]
WhereOption = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="KEY=A,B", help="Keep only these values of a setting. May be repeated."),
]
MetricOption = Annotated[
    str | None, typer.Option("--metric", metavar="NAME", help="Default: the task's main metric.")
]
FormatOption = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="markdown, latex, csv or json."),
]


def report(
    dataset: DatasetsArgument = None,
    sweep: SweepOption = None,
    everything: AllOption = False,
    model: ModelFilter = None,
    where: WhereOption = None,
    runs: Annotated[bool, typer.Option("--runs", help="A line for each finished run.")] = False,
    best: Annotated[
        bool | None, typer.Option(help="Only each model's configuration that is best on dev.")
    ] = None,
    across: Annotated[
        str | None, typer.Option(metavar="SETTING", help="A two-way table, with a column for each value.")
    ] = None,
    published: Annotated[bool | None, typer.Option(help="Add the figures of Tai et al. (2015).")] = None,
    show: Annotated[
        Literal["scores", "sizes"] | None, typer.Option(help="Sizes are hidden sizes and parameter counts.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="Show only this metric.")] = None,
    format_name: FormatOption = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to a file, in the format of its suffix.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Show a table of results: the mean and standard deviation over seeds for each configuration."""
    from ..results.formats import choose_format
    from ..results.report import tables

    chosen = choose_format(format_name, output)
    scope = scope_of(dataset, sweep, everything, model, where)
    found = tables(
        Workspace.at(workspace),
        scope,
        runs=runs,
        best=best,
        across=across,
        published=published,
        show=show,
        metric=metric,
    )
    if output:
        write_output(output, chosen.render(found).encode())
    else:
        show_tables(found, format_name)


def show_sweep(workspace: Workspace, name: str, *, published: bool = False) -> None:
    """Print a sweep's tables."""
    from ..results.report import tables
    from ..results.scope import Scope

    show_tables(tables(workspace, Scope(sweep=name), published=published or None))


def show_tables(tables: "list[Table]", format_name: str | None = None) -> None:
    """Print tables in a format. With none named they suit the terminal, or are Markdown in a pipe."""
    from ..results.format_terminal import for_terminal
    from ..results.formats import choose_format

    if format_name is None and out.is_terminal:
        for table in tables:
            out.print(for_terminal(table, out.width), soft_wrap=False)
    else:
        # As bytes, so that the line ends are those of --output on every system.
        typer.echo(choose_format(format_name).render(tables).encode(), nl=False)


def write_output(path: Path, content: bytes) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give --output the name of a file.")
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # a pipe or a device must not be replaced
    else:
        atomic.write_file(path.resolve(), content)
    log.info(f"Wrote {path}")


def scope_of(
    dataset: str | None, sweep: str | None, everything: bool, model: str | None, where: list[str] | None
) -> "Scope":
    from ..results.scope import Scope

    filters = {}
    for condition in where or []:
        key, _, values = condition.partition("=")
        name = setting_name(key)
        if not values or name in filters:
            raise UserError(f"--where takes each setting once, as KEY=A,B, so {condition!r} does not fit.")
        filters[name] = values
    return Scope(dataset, sweep, everything, model, filters or None)
