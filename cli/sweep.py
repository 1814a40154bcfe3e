"""`treelstm sweep`"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from ..core.errors import UserError
from ..core.workspace import Workspace
from .console import out, printable
from .options import (
    DatasetArgument,
    DeviceOption,
    DryRunOption,
    JobsOption,
    SeedsOption,
    WorkspaceOption,
    given_settings,
)
from .output import show_tables
from .report import DevOnlyOption

if TYPE_CHECKING:
    from ..sweeps.sweep import Swept

DROPOUT_SET = "0,0.1,0.15,0.2,0.3,0.5"  # of Shi et al. (2018)

_SEARCH, _WHERE = "Search", "Where it runs"
_NUMBERS = re.compile(r"(log:)?[-+\s,.:<>{}\[\]()]*\d[-+\d\s,.:eE<>{}\[\]()]*")
_MORE_RATES = re.compile(r"(0|0?\.\d+)(,[\d.]*)*[>}\]]?")


class SweepCommand(TyperCommand):
    """Lets `--dropout` stand without a value, which Typer cannot express."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled, rest = [], list(args)
        while rest:
            filled.append(rest.pop(0))
            if filled[-1] == "--dropout":
                rates = [rest.pop(0)] if rest and _NUMBERS.fullmatch(rest[0]) else []
                # A shell splits an unquoted `0, 0.1` or `{0,0.1}` into several words.
                while rates and rest and _MORE_RATES.fullmatch(rest[0]):
                    rates.append(rest.pop(0))
                filled.append(",".join(rates) or DROPOUT_SET)
        return super().parse_args(ctx, filled)


def sweep(
    dataset: DatasetArgument = None,
    model: Annotated[
        str | None, typer.Option(metavar="A,B", help="Encoders. Default: the dataset's best in the paper.")
    ] = None,
    dropout: Annotated[
        str | None, typer.Option(metavar="[LIST]", help=f"Dropout rates. Alone it means {DROPOUT_SET}.")
    ] = None,
    epochs: Annotated[str | None, typer.Option(metavar="N", help="Most passes over the data.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=A,B", help="Values of any other setting; see `treelstm settings`."
        ),
    ] = None,
    seeds: SeedsOption = None,
    first_seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Count the seeds from N, to score a choice on fresh ones."),
    ] = None,
    dev_only: DevOnlyOption = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="A name for `report --sweep`.")
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="A sweep file; options override it."),
    ] = None,
    dry_run: DryRunOption = False,
    trials: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Search with N trials, over ranges such as hidden=100..300 or lr=log:1e-3:1e-1.",
            rich_help_panel=_SEARCH,
        ),
    ] = None,
    finalists: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, help="Best trials to train with all seeds.", rich_help_panel=_SEARCH
        ),
    ] = 3,
    prune: Annotated[
        bool, typer.Option("--prune", help="Stop trials that trail on dev.", rich_help_panel=_SEARCH)
    ] = False,
    jobs: JobsOption = None,
    device: DeviceOption = "auto",
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.", rich_help_panel=_WHERE),
    ] = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="I/N", help="Train only slice I of N, from 1.", rich_help_panel=_WHERE),
    ] = None,
    storage: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A database for the Optuna study.", rich_help_panel=_WHERE),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Train every combination of some settings with several seeds, and show the table.

    Runs that exist are never trained again, so the same command also resumes or extends a sweep.
    """
    from ..sweeps.sweep import sweep

    swept = sweep(
        dataset,
        given_settings(assignments, model=model, dropout=dropout, epochs=epochs),
        config=config,
        seeds=seeds,
        first_seed=first_seed,
        name=name,
        trials=trials,
        finalists=finalists,
        prune=prune,
        jobs=jobs,
        device=device,
        cluster=cluster,
        shard=_shard(shard),
        storage=storage,
        dry_run=dry_run,
        workspace=workspace,
    )
    show_swept(Workspace.at(workspace), swept, dry_run, dev_only)


def show_swept(workspace: Workspace, swept: "Swept", dry_run: bool, dev_only: bool = False) -> None:
    from ..results.report import tables
    from ..results.scope import Scope

    if dry_run:
        _show_states(workspace, swept)
        return
    show_tables(tables(workspace, Scope(sweep=swept.name), dev_only=dev_only))
    if swept.failures:
        raise UserError(
            f"Failed runs: {len(swept.failures)}, recorded in {workspace.failures}. "
            "The same command tries them again."
        )


def _show_states(workspace: Workspace, swept: "Swept") -> None:
    from ..sweeps.planning import values_of, varying
    from ..training.runs import RunStore
    from ..training.settings import described

    rows = {row.configuration.identity: row for row in swept.plan.rows}.values()
    names = dict.fromkeys(["model", *varying(row.configuration for row in rows)])
    for row in rows:
        values = values_of(row.configuration)
        done = sum(RunStore(workspace).folder(run_id).exists() for run_id in row.run_ids)
        settings = printable(described({name: values[name] for name in names}))
        out.print(f"{row.configuration.id}  {done} done, {len(row.seeds) - done} to train  {settings}")
    for name, runs in swept.unprepared.items():
        out.print(f"{name} would be prepared, and up to {runs:,} runs trained on it")


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise UserError(f"--shard takes I/N, such as 2/8, not {text!r}.")
    return int(match[1]), int(match[2])
