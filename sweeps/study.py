"""The Optuna study of a sweep. A trial is one configuration, and its value a mean dev score.

The run folders are the record, so each command starts its study afresh and old trials finish at once.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from statistics import fmean

import optuna
from filelock import FileLock
from optuna.distributions import CategoricalDistribution
from optuna.exceptions import StorageInternalError
from optuna.trial import TrialState
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.pool import NullPool

from ..core.errors import UserError
from ..core.lists import grouped
from ..store.archive import Archive
from ..store.runs import Epoch
from ..store.workspace import Workspace
from ..training.jobs import Job
from ..training.stopping import dev_merit
from .coordinator import Coordinator
from .planning import used_values, varying

OURS = "treelstm"
WAVE = 8  # trials asked at once in a search; it is fixed so that the search does not depend on --jobs


@contextmanager
def new_study(workspace: Workspace, name: str, storage: Path | str | None) -> Iterator[optuna.Study]:
    """A study in the database at `storage`, or in memory if there is none."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with FileLock(workspace.locks / "studies.lock"):  # two sweeps must not both create the tables
            database = None if storage is None else _database(storage)
            if database is not None and name in optuna.get_all_study_names(database):
                earlier = optuna.load_study(study_name=name, storage=database)
                if earlier.trials and OURS not in earlier.user_attrs:
                    raise UserError(f"Another program made the study {name!r}. Choose another --name.")
                optuna.delete_study(study_name=name, storage=database)
            study = optuna.create_study(
                storage=database,
                study_name=name,
                direction="maximize",
                sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=WAVE, constant_liar=True),
                pruner=optuna.pruners.MedianPruner(n_startup_trials=WAVE // 2),
            )
            study.set_user_attr(OURS, "The value is the mean dev score, negated if it is an error.")
        try:
            yield study
        finally:
            if database is not None:
                database.engine.dispose()
    except (StorageInternalError, SQLAlchemyError) as error:
        cause = getattr(error.__cause__, "orig", None) or error.__cause__ or error
        if isinstance(storage, Path):
            advice = "If it is damaged, delete it: each sweep rebuilds its study from the runs."
            raise UserError(f"Could not write {storage}: {cause}. No run is lost. {advice}") from error
        message = f"The Optuna study at --storage cannot be written: {cause}. No run is lost."
        raise UserError(message) from error


def _database(storage: Path | str) -> optuna.storages.RDBStorage:
    if isinstance(storage, Path):
        # In a URL, a % or ? or { of the path would be read as syntax. This one only says "an SQLite file".
        # A pool would keep a damaged file open, and on Windows the user could then not delete it.
        connect = {"creator": lambda: sqlite3.connect(storage), "poolclass": NullPool}
        try:
            return optuna.storages.RDBStorage("sqlite:///optuna.db", engine_kwargs=connect)
        except (RuntimeError, AssertionError) as error:  # Optuna does not know the file's tables
            raise StorageInternalError(str(error)) from None
    try:
        return optuna.storages.RDBStorage(storage)
    except ImportError as error:
        raise UserError(f"--storage needs that database's driver ({error.__cause__}). Install it.") from error


def dev_score(history: Sequence[Epoch], job: Job) -> float:
    return max(dev_merit(epoch, job.configuration.settings) for epoch in history)


def tell(study: optuna.Study, trial: optuna.Trial, job: Job, histories: Sequence[list[Epoch] | None]) -> None:
    scores = [dev_score(history, job) for history in histories if history is not None]
    if len(scores) == len(histories) and isfinite(sum(scores)):
        study.tell(trial, fmean(scores))
    else:
        study.tell(trial, state=TrialState.FAIL)


def run_grid(study: optuna.Study, coordinator: Coordinator, jobs: Sequence[Job]) -> None:
    rows = grouped(jobs, lambda job: job.configuration.identity)
    archive = Archive(coordinator.workspace)
    choices = varying(row[0].configuration for row in rows.values())
    histories: dict[str, list[list[Epoch] | None]] = defaultdict(list)
    trials: dict[str, optuna.Trial] = {}

    def on_done(job: Job, history: list[Epoch] | None) -> None:
        key = job.configuration.identity
        if key not in trials:
            used = used_values(archive, job.configuration, choices)
            study.enqueue_trial(used, user_attrs={"row": job.configuration.id})
            trials[key] = study.ask({name: CategoricalDistribution(choices[name]) for name in used})
        histories[key].append(history)
        if len(histories[key]) == len(rows[key]):
            tell(study, trials[key], job, histories[key])

    coordinator.make(jobs, on_done)
