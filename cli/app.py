"""The `treelstm` command, and the one place where an error becomes a message."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from ..core.errors import UserError, is_out_of_memory
from .commands.compare import compare
from .commands.delete import delete
from .commands.errors import errors
from .commands.inspect import inspect
from .commands.list import list_contents
from .commands.plot import plot
from .commands.prepare import prepare
from .commands.report import report
from .commands.reproduce import reproduce
from .commands.settings import settings
from .commands.sweep import sweep
from .commands.train import train
from .commands.using.embed import embed
from .commands.using.evaluate import evaluate
from .commands.using.explain import explain
from .commands.using.export import export
from .commands.using.neighbours import neighbours
from .commands.using.predict import predict
from .console import err, out, printable, show_library_output
from .dropout import SweepCommand
from .groups import with_option_groups
from .help import Command, Commands

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Train": [prepare, inspect, train, sweep, reproduce, settings],
    "Read the results": [report, compare, errors, plot],
    "Use a trained model": [predict, evaluate, explain, neighbours, embed, export],
    "Tidy the workspace": [list_contents, delete],
}
# The \b keeps the lines from being wrapped as one paragraph.
_FIRST_STEPS = """\b
To start, with no download:
  treelstm prepare demo
  treelstm sweep --dropout --seeds 3
  treelstm report"""

app = typer.Typer(
    cls=Commands,
    help="Run experiments with tree-structured LSTMs.",
    epilog=_FIRST_STEPS,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
for section, commands in COMMANDS.items():
    for command in commands:
        name = "list" if command is list_contents else command.__name__
        kind = SweepCommand if command is sweep else Command
        app.command(name, cls=kind, rich_help_panel=section)(with_option_groups(command))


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


def _skip_last_collection() -> None:
    """Python would search all of torch and spaCy for garbage as it ends."""
    if "triton" not in sys.modules:  # It prints a warning for each of its objects that is not freed.
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows would get an encoding with no ρ or √
    try:
        # On Windows, Click would expand * and ~ and %NAME% in the texts that a user types.
        app(prog_name="treelstm", windows_expand_args=False)
        return
    except (UserError, OSError) as error:
        message = str(error)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        message = "Memory ran out. Allow more, or use less data (prepare --limit) or fewer --jobs."
    # The message is printed outside `except`, where the traceback no longer holds on to the memory.
    err.print(f"Error: {printable(message)}", style="red")
    sys.exit(1)
