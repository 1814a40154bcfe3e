"""`sweep`: plan, check, and make the runs that do not exist yet."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..config.recipes import Meaningless
from ..core import atomic
from ..core.digests import digest
from ..core.errors import UserError
from ..core.lists import distinct, split_list
from ..core.paths import PathLike
from ..core.progress import log, progress
from ..store.plans import Plan, PlannedTable, check_extends, save_plan
from ..store.prepared import Prepared
from ..store.runs import Failure
from ..store.workspace import Workspace, check_name
from ..training.jobs import Job
from .coordinator import Coordinator
from .ensembling import score_ensembles
from .execution import Execution
from .expansion import expand, without_ignored
from .experiment import Experiment
from .planning import Planner, check_ensemble, check_seeds, check_size
from .preparing import Preparations
from .space import Given, Range, Space, grid


@dataclass(frozen=True)
class Swept:
    """What a sweep did. `report(sweep=swept.name)` gives its table."""

    plan: Plan
    trained: int = 0  # runs that this call worked on
    failures: list[Failure] = field(default_factory=list)
    # After a dry run: the corpora that are still to be prepared, each with the most runs that it would get.
    unprepared: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.plan.name


def sweep(
    dataset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    config: PathLike | Experiment | None = None,
    seeds: int | None = None,
    first_seed: int | None = None,
    name: str | None = None,
    replace: bool = False,
    trials: int | None = None,
    finalists: int = 3,
    prune: bool = False,
    jobs: int | None = None,
    device: str = "auto",
    cluster: str | None = None,
    shard: tuple[int, int] | None = None,
    storage: str | None = None,
    dry_run: bool = False,
    workspace: PathLike | None = None,
) -> Swept:
    """Train every combination of `settings` with `seeds` seeds from `first_seed`. No run is made twice.

    Without `seeds` it takes one for each fold of a cross-validation, and otherwise five.

    A setting takes one value, a list, or a range such as `"100..300"` or `"log:1e-3:1e-1"`. With `trials`,
    Optuna searches instead, and the best `finalists` get all the seeds. `config` is a sweep file, which the
    other arguments override. A run that fails does not raise: it is listed in the result's `failures`.

    `dataset` may name several, as "a,b". A sweep that exists under `name` can be extended. With `replace`
    the new plan may also leave out its rows or seeds, and the earlier plan is kept under another name.
    """
    experiment = _experiment(config, dataset, seeds=seeds, first_seed=first_seed, name=name, trials=trials)
    check_seeds(experiment.seed_range())
    preparations = None if config is None else Preparations(experiment.prepare)
    planner = Planner(Workspace.at(workspace), preparations, dry_run)
    execution = Execution(planner, jobs, device, cluster=cluster, shard=shard, storage=storage)
    if experiment.trials:
        return _search(experiment, settings or {}, execution, finalists, prune, replace)
    if prune:
        raise UserError("--prune belongs to a search. Add --trials N.")
    tables, unprepared = expand(planner, experiment, settings or {})
    rows = [(row.configuration.identity, row.seeds) for table in tables for row in table.rows]
    plan = _plan(experiment, [*planner.datasets, *unprepared][0], tables, rows)
    if tables and not (replace or dry_run):
        check_extends(planner.workspace, plan)
    todo = execution.jobs_of(plan.rows)
    missing = execution.check(todo) if tables else []
    if dry_run:
        return Swept(plan, unprepared=unprepared)

    with _sweeping(execution, plan, missing, len(missing)) as coordinator:
        from .study import new_study, run_grid  # Optuna is slow to import, and a dry run does not need it.

        with new_study(planner.workspace, plan.name, execution.database) as study:
            run_grid(study, coordinator, todo)
    score_ensembles(planner, plan)
    return Swept(plan, len(coordinator.trained), coordinator.failures)


def _search(
    experiment: Experiment, given: Given, execution: Execution, finalists: int, prune: bool, replace: bool
) -> Swept:
    planner, trials, table = execution.planner, experiment.trials or 0, experiment.table[0]
    asked, *others = experiment.spaces(table, given)
    space, names = asked.space, experiment.datasets_of(table)
    if others or len(experiment.table) > 1 or len(names) > 1 or execution.shard:
        raise UserError("A search takes one dataset and one set of values, and cannot be sharded.")
    if all(isinstance(values, list) and len(values) == 1 for values in space.values()):
        raise UserError("There is nothing to search. Give a range, such as --set lr=log:1e-3:1e-1.")
    if finalists < 1:
        raise UserError("finalists must be at least 1.")
    seeds = experiment.seed_range(planner.folds(names[0] if names else None))
    check_seeds(seeds)
    runs = trials + finalists * len(seeds)
    check_size(runs)
    if names and planner.would_prepare(names[0]):
        return Swept(_plan(experiment, names[0], [], repr(space)), unprepared={names[0]: runs})
    dataset = planner.dataset(names[0] if names else None)
    if asked.ensemble:
        check_ensemble(dataset)
    largest = _a_large_job(execution, dataset, space)
    # Fresh seeds make another sweep, so that the table of the first ones stays.
    content = [dataset.fingerprint, repr(space), prune, *filter(None, [experiment.first_seed])]
    plan = _plan(experiment, dataset.name, [], content).model_copy(update={"search": digest(content)})
    if experiment.name and not (replace or planner.dry_run):
        check_extends(planner.workspace, plan)
    execution.check_resources([largest] * (finalists * len(seeds)))
    log.info(f"Searching with {trials} trials; then the best {finalists} get {len(seeds)} seeds each.")
    if planner.dry_run:
        return Swept(plan)

    with _sweeping(execution, plan, [largest] * runs, runs) as coordinator:
        from .search import search
        from .study import new_study

        def job_for(chosen: Mapping[str, Any]) -> Job:
            return execution.job(without_ignored(planner, dataset, chosen, asked.named)[0], seed=0)

        with new_study(planner.workspace, plan.name, execution.database) as study:
            tried = search(study, coordinator, space, job_for, trials, prune)
        chosen = {"seeds": [*seeds], "ensemble": asked.ensemble, "state": "planned"}
        best = [row.model_copy(update=chosen) for row in tried[:finalists] if row.state == "trial"]
        if not best:
            raise UserError("No trial of this search gave a dev score.")
        failed = f", of which {len(coordinator.failures)} failed" if coordinator.failures else ""
        note = f"Chosen on dev by a search with {trials} trials{failed}."
        layout = table.layout.model_copy(update={"note": f"{table.note or ''} {note}".strip()})
        plan = plan.model_copy(update={"tables": [PlannedTable(rows=best + tried, layout=layout)]})
        save_plan(planner.workspace, plan)
        coordinator.make(execution.jobs_of(best), lambda job, history: coordinator.count_as_done(job))
    score_ensembles(planner, plan)
    return Swept(plan, len(coordinator.trained), coordinator.failures)


def _a_large_job(execution: Execution, dataset: Prepared, space: Space) -> Job:
    """A job from the highest values, by which to size the workers. Making it also checks the space."""
    tops: Space = {
        name: [values.high] if isinstance(values, Range) else sorted(values, reverse=True)
        for name, values in space.items()
    }
    reason = Meaningless()
    for chosen in grid(tops):
        try:
            return execution.job(execution.planner.configuration(dataset, chosen), seed=0)
        except Meaningless as error:
            reason = error
    raise reason


def _experiment(config: PathLike | Experiment | None, dataset: str | None, **options: Any) -> Experiment:
    if not isinstance(config, Experiment):
        config = Experiment() if config is None else Experiment.read(Path(config).expanduser())
    changes = {name: value for name, value in options.items() if value is not None}
    for name in ("seeds", "trials"):
        if changes.get(name, 1) < 1:
            raise UserError(f"{name} must be at least 1.")
    if dataset is not None:
        changes["datasets"] = distinct(split_list(dataset)) or [dataset]
        changes["table"] = [table.model_copy(update={"datasets": []}) for table in config.table]
    return config.model_copy(update=changes)


def _plan(experiment: Experiment, dataset: str, tables: list[PlannedTable], content: Any) -> Plan:
    name = experiment.name or f"{dataset[:70]}-{digest(content)[:6]}"
    return Plan(name=check_name("sweep", name), started_at=time.time(), tables=tables)


@contextmanager
def _sweeping(execution: Execution, plan: Plan, jobs: Sequence[Job], runs: int) -> Iterator[Coordinator]:
    workspace = execution.planner.workspace
    workspace.locks.mkdir(parents=True, exist_ok=True)
    # Two processes that ran the same sweep would write to one study, so the second waits.
    shard = execution.shard[0] if execution.shard else 0
    lock = FileLock(workspace.locks / f"{plan.name}.{shard}.sweep.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info(f"Waiting for the other process that is running the sweep {plan.name}.")
        held = lock.acquire()
    with held:
        for folder in (workspace.runs, workspace.checkpoints):
            atomic.clear_abandoned(folder)
        with closing(execution.workers(jobs)) as workers, progress(f"Sweep {plan.name}", runs) as advance:
            if plan.tables:
                save_plan(workspace, plan)
            yield Coordinator(workspace, workers, advance)
