"""The `treelstm` command, and the one place where an error becomes a message."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from ..core.errors import UserError
from .compare import compare
from .console import err, out, printable, show_library_output
from .delete import delete
from .embed import embed
from .evaluate import evaluate
from .explain import explain
from .export import export
from .list import list_contents
from .neighbours import neighbours
from .plot import plot
from .predict import predict
from .prepare import prepare
from .report import report
from .reproduce import reproduce
from .settings import settings
from .sweep import SweepCommand, sweep
from .train import train

app = typer.Typer(
    help="Run experiments with tree-structured LSTMs: prepare a dataset, sweep settings, report a table.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(prepare)
app.command()(train)
app.command(cls=SweepCommand)(sweep)
app.command()(reproduce)
app.command()(settings)
app.command()(report)
app.command()(compare)
app.command()(plot)
app.command()(predict)
app.command()(evaluate)
app.command()(explain)
app.command()(neighbours)
app.command()(embed)
app.command()(export)
app.command("list")(list_contents)
app.command()(delete)


def _show_version(asked: bool) -> None:
    if asked:
        out.print(f"treelstm {version('treelstm')}")
        raise typer.Exit


@app.callback()
def _start(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    show_library_output()


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would get an encoding with no ρ or √
    try:
        app(prog_name="treelstm")
    except (UserError, OSError) as error:
        err.print(f"Error: {printable(str(error))}", style="red")
        sys.exit(1)
