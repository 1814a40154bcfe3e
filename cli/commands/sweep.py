"""`treelstm sweep`"""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ...core.errors import UserError
from .. import options as shared
from ..dropout import DROPOUT_SET
from ..options import option
from ..selection import DatasetsArgument
from ..swept import run_sweep

_search = partial(option, rich_help_panel="Search")
_machines = partial(option, rich_help_panel="Many machines")


@dataclass(frozen=True)
class SweepOptions:
    """All but `dev_only` are the arguments of `treelstm.sweep` that have the same names."""

    seeds: shared.SeedsOption = None
    first_seed: Annotated[
        int | None, option("N", "Count the seeds from N, to score a choice on fresh ones. Default: 0.", min=0)
    ] = None
    dev_only: shared.DevOnlyOption = False
    name: Annotated[str | None, option("NAME", "A name for `report --sweep`.", "--name")] = None
    replace: Annotated[
        bool, typer.Option("--replace", help="Take the name even if its sweep has other rows or seeds.")
    ] = False
    config: Annotated[
        Path | None, option("FILE", "A sweep file; options override it.", exists=True, dir_okay=False)
    ] = None
    dry_run: shared.DryRunOption = False
    trials: Annotated[
        int | None,
        _search("N", "Search with N trials, over ranges such as hidden=100..300 or lr=log:1e-3:1e-1.", min=1),
    ] = None
    finalists: Annotated[int, _search("N", "Best trials to train with all seeds.", min=1)] = 3
    prune: Annotated[
        bool, typer.Option("--prune", help="Stop trials that trail on dev.", rich_help_panel="Search")
    ] = False
    jobs: shared.JobsOption = None
    device: shared.DeviceOption = "auto"
    cluster: Annotated[str | None, _machines("ADDRESS", "A Dask scheduler to run on.")] = None
    shard: Annotated[str | None, _machines("I/N", "Train only slice I of N, from 1.")] = None
    storage: Annotated[str | None, _machines("URL", "A database for the Optuna study.")] = None
    workspace: shared.WorkspaceOption = None


def sweep(
    dataset: DatasetsArgument = None,
    model: Annotated[
        str | None,
        option("A,B", "Encoders; see `treelstm settings`. Default: the recipe's choice for the dataset."),
    ] = None,
    dropout: Annotated[str | None, option("[LIST]", f"Dropout rates. Alone it means {DROPOUT_SET}.")] = None,
    epochs: shared.EpochsOption = None,
    assignments: Annotated[
        list[str] | None, option("KEY=A,B", "Values of any other setting; see `treelstm settings`.", "--set")
    ] = None,
    *,
    options: SweepOptions,
) -> None:
    """Train every combination of some settings, with several seeds.

    It ends with the table. Runs that exist are never trained again, so the same command also resumes or
    extends a sweep.
    """
    settings = shared.given_settings(assignments, model=model, dropout=dropout, epochs=epochs)
    arguments: dict[str, Any] = dict(vars(options), shard=_shard(options.shard))
    run_sweep(dataset=dataset, settings=settings, **arguments)


def _shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise UserError(f"--shard takes I/N, such as 2/8, not {text!r}.")
    return int(match[1]), int(match[2])
