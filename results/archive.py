"""All that a workspace records, read once and gathered into rows."""

from collections.abc import Iterable
from functools import cached_property

from ..core.errors import UserError, unknown
from ..core.progress import log
from ..core.workspace import Workspace, named_by_digest
from ..corpora.dataset import Manifest
from ..corpora.store import Prepared, dataset_names, open_dataset
from ..training.catalogue import MODELS
from ..training.plans import Plan, PlannedRow, plans
from ..training.runs import Attempt, Configuration, Failure, Run, RunStore
from .rows import Row, grouped

# A search's trials share a seed that no table uses, so a winner's luck does not carry over into its scores.
# It also marks the trials that no plan lists, as when the search was stopped or replaced.
SEARCH_SEED = 1_000_000


class Archive:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.store = RunStore(workspace)
        self._manifests: dict[str, Manifest] = {}

    @cached_property
    def runs(self) -> dict[str, Run]:
        """The finished runs by id. A damaged one counts as missing, so that the rest can still be read."""
        found = {}
        for folder in named_by_digest(self.workspace.runs):
            try:
                if run := self.store.run(folder.name):
                    found[folder.name] = run
            except UserError as error:
                log.warning(f"Leaving out the run {folder.name}: {error}")
        return found

    @cached_property
    def failures(self) -> dict[str, Failure]:
        return {failure.id: failure for failure in self.store.failures()}

    @cached_property
    def attempts(self) -> dict[str, Attempt]:
        return {**self.runs, **self.failures}

    @cached_property
    def sweeps(self) -> dict[str, Plan]:
        """The latest last."""
        return {plan.name: plan for plan in plans(self.workspace)}

    @cached_property
    def names(self) -> dict[str, str]:
        """Each dataset name and the fingerprint that it points at."""
        return dataset_names(self.workspace)

    @cached_property
    def sweeps_of(self) -> dict[str, list[str]]:
        """The sweeps that plan each run, by its id."""
        users: dict[str, list[str]] = {}
        for name, plan in self.sweeps.items():
            for run_id in run_ids(plan.rows):
                users.setdefault(run_id, []).append(name)
        return users

    def sweep(self, name: str) -> Plan:
        if name not in self.sweeps:
            raise unknown("sweep", name, self.sweeps)
        return self.sweeps[name]

    def is_on(self, configuration: Configuration, dataset: str) -> bool:
        """Whether it uses the data of this name, as it is now or as it was once prepared."""
        return configuration.dataset == dataset or configuration.fingerprint == self.names.get(dataset)

    def data(self, configuration: Configuration) -> Prepared:
        name, fingerprint = configuration.dataset, configuration.fingerprint
        if fingerprint not in self._manifests:
            self._manifests[fingerprint] = open_dataset(self.workspace, name, fingerprint).manifest
        return Prepared(name, self.workspace.datasets / fingerprint, self._manifests[fingerprint])

    def rows(self, planned: Iterable[PlannedRow]) -> list[Row]:
        """A row for each configuration and label, with every seed that any of its mentions has."""
        mentions = grouped(planned, lambda row: (row.configuration.identity, row.label)).values()
        return [self._row(same[0], sorted({seed for row in same for seed in row.seeds})) for same in mentions]

    def all_rows(self, datasets: list[str] | None = None, *, trials: bool = False) -> list[Row]:
        """The rows of every sweep and single run, without labels. A search's trials only if asked for."""
        planned = [
            PlannedRow(configuration=row.configuration, seeds=row.seeds)
            for plan in self.sweeps.values()
            for row in plan.rows
            if trials or row.state == "planned"
        ]
        planned += [
            PlannedRow(configuration=attempt.configuration, seeds=[attempt.seed])
            for run_id, attempt in self.attempts.items()
            if run_id not in self.sweeps_of and (trials or attempt.seed != SEARCH_SEED)
        ]
        if datasets is not None:
            planned = [row for name in datasets for row in planned if self.is_on(row.configuration, name)]
        return in_order(self.rows(planned))

    def _row(self, planned: PlannedRow, seeds: list[int]) -> Row:
        ids = [planned.configuration.run_id(seed) for seed in seeds]
        return Row(
            planned.configuration,
            self.data(planned.configuration),
            seeds,
            [self.runs[run_id] for run_id in ids if run_id in self.runs],
            [self.failures[run_id] for run_id in ids if run_id in self.failures],
            planned.label,
            superseded=planned.configuration.fingerprint not in self.names.values(),
        )


def run_ids(rows: Iterable[PlannedRow]) -> set[str]:
    return {row.configuration.run_id(seed) for row in rows for seed in row.seeds}


def in_order(rows: list[Row]) -> list[Row]:
    """Rows that no one plan orders: by dataset, then models as the papers list them, then by settings."""
    datasets = {fingerprint: place for place, fingerprint in enumerate(grouped(rows, _fingerprint))}
    models = {model: place for place, model in enumerate(MODELS)}
    return sorted(
        rows,
        key=lambda row: (
            datasets[_fingerprint(row)],
            models.get(row.configuration.settings.model, len(models)),
            *row.values.values(),
        ),
    )


def _fingerprint(row: Row) -> str:
    return row.data.fingerprint
