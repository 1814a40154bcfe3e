"""The tables of `treelstm list`."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from rich.filesize import decimal

from ..core.lists import distinct
from ..core.progress import log
from ..store.archive import Archive
from ..store.inventory import KINDS, Inventory, StoredRun, disk_use, kind_of, state_of
from ..store.prepared import open_dataset
from ..store.records import Unreadable
from ..store.workspace import Workspace
from .layout.table import Column, ColumnKind, FlatRecord, Table

_LATEST_RUNS = 10


def listing(workspace: Workspace, kind: str | None, *, whole: bool) -> list[Table]:
    """One kind of thing, or an overview of all three that has only the latest runs unless `whole`."""
    inventory = Inventory(Archive(workspace))
    kinds = KINDS if kind is None else [kind_of(kind)]
    captions = {"dataset": _features(workspace)}
    tables = [
        _table(name, list(_RECORDS[name](inventory)), captions.get(name, ""))
        for name in kinds
        if name != "run"
    ]
    if "run" in kinds:
        tables.append(_runs(inventory, None if whole or kind else _LATEST_RUNS))
    return [table for table in tables if table.records]


def _datasets(inventory: Inventory) -> Iterator[FlatRecord]:
    workspace = inventory.archive.workspace
    for fingerprint, names in inventory.datasets.items():
        runs = inventory.runs_on(fingerprint)
        former = distinct(run.configuration.dataset for run in runs if run.configuration)
        try:
            manifest = open_dataset(workspace, "", fingerprint).manifest
            task, examples = "synthetic " * manifest.synthetic + manifest.task, sum(manifest.sizes.values())
        except Unreadable as error:
            log.warning(str(error))
            task, examples = state_of(error), None
        yield {
            "dataset": ", ".join(names) or f"(earlier {', '.join(former) or 'preparation'})",
            "fingerprint": fingerprint,
            "task": task,
            "examples": examples,
            "runs": len(runs),
            "bytes": disk_use([workspace.datasets / fingerprint]),
        }


def _features(workspace: Workspace) -> str:
    """Datasets share these, so they count in no dataset's disk use."""
    size = disk_use([workspace.features])
    return f"Transformers' features take another {decimal(size)}." if size else ""


def _sweeps(inventory: Inventory) -> Iterator[FlatRecord]:
    for name, plan in inventory.archive.sweeps.items():
        runs = inventory.runs_of(name)
        # A search's trials count towards its disk use, but not towards its planned runs.
        planned = plan.planned_runs
        states = Counter(run.state for run in runs if run.id in planned or run.state == "running")
        finished = states.pop("finished", 0)
        state = "finished" if planned and finished == len(planned) else "unfinished"
        yield {
            "sweep": name,
            "datasets": ", ".join(distinct(row.configuration.dataset for row in plan.rows)),
            "state": ", ".join(f"{count} {other}" for other, count in states.items()) or state,
            "finished": finished,
            "planned": len(planned),
            "started": f"{datetime.fromtimestamp(plan.started_at):%Y-%m-%d %H:%M}",
            "bytes": disk_use(path for run in runs for path in run.paths),
        }


def _runs(inventory: Inventory, most: int | None) -> Table:
    runs = list(inventory.runs.values())
    latest = runs[-most:] if most else runs
    caption = f"{len(runs):,} in all, taking {decimal(disk_use(path for run in runs for path in run.paths))}."
    if len(latest) < len(runs):
        caption += " See the rest with: treelstm list runs"
    return _table("run", [_run(inventory, run) for run in latest], caption)


def _run(inventory: Inventory, run: StoredRun) -> FlatRecord:
    configuration = run.configuration
    bare = run.state == "finished" and not inventory.archive.store.weights_path(run.id).exists()
    return {
        "run": run.id,
        "row": configuration and configuration.id,
        "dataset": configuration and configuration.dataset,
        "model": configuration and configuration.settings.model,
        "seed": run.seed,
        "state": run.state + ", no weights" * bare,
        "bytes": disk_use(run.paths),
    }


_RECORDS = {"dataset": _datasets, "sweep": _sweeps}


def _table(kind: str, records: list[FlatRecord], caption: str = "") -> Table:
    columns = [_column(key, [one[key] for one in records], key == kind) for key in next(iter(records), [])]
    return Table(columns, f"{kind.capitalize()}s", caption, records=[{"kind": kind} | one for one in records])


def _column(key: str, values: list[Any], names: bool) -> Column:
    if key == "bytes":
        return Column.of("Disk", map(decimal, values))
    kind: ColumnKind = "figure" if any(isinstance(value, int) for value in values) else "text"
    texts = ("" if value is None else f"{value:,}" if isinstance(value, int) else value for value in values)
    return Column.of(key.capitalize(), texts, "name" if names else kind)
