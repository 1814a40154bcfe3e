"""From what a user asked for to the rows of a plan. Every mistake shows here, before any training."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any

from ..core.errors import UserError
from ..core.progress import log
from ..core.workspace import Workspace
from ..corpora.store import Prepared, dataset_names, find_dataset
from ..results.archive import SEARCH_SEED
from ..training.catalogue import entry, is_user_cell
from ..training.plans import PlannedRow, PlannedTable
from ..training.recipes import Meaningless, resolve
from ..training.runs import Configuration
from ..training.settings import Settings, Value
from ..training.user_cells import UserCell
from .experiment import Experiment, Table
from .space import Space, grid, space_of

MOST_RUNS = 10_000


class Planner:
    def __init__(self, workspace: Workspace, prepares: bool = False) -> None:
        """With `prepares`, a built-in corpus that is missing gets prepared."""
        self.workspace, self.prepares = workspace, prepares
        self.datasets: dict[str, Prepared] = {}  # by name, held fixed while the sweep runs
        self._cells: dict[str, UserCell] = {}  # by the name that the user gave

    def dataset(self, name: str | None) -> Prepared:
        if name is None or name not in self.datasets:
            if name and self.prepares and name not in dataset_names(self.workspace):
                from ..corpora.prepare import prepare

                log.info(f"Preparing {name}.")
                prepare(name, workspace=self.workspace.root)
            found = find_dataset(self.workspace, name)
            if name is None and found.name not in self.datasets:
                log.info(f"Using {found.name}, the dataset prepared last.")
            name = found.name
            self.datasets.setdefault(name, found)
        return self.datasets[name]

    def configuration(self, dataset: Prepared, chosen: Mapping[str, Value]) -> Configuration:
        model, cell = str(chosen.get("model", "")), None
        if is_user_cell(model):
            cell = self._cells[model] = self._cells.get(model) or UserCell.read(model)
            cell.load()
            chosen = {**chosen, "model": cell.model}
        settings = resolve(dataset.manifest, chosen)
        revision = cell.revision if cell else str(entry(settings.model).revision)
        return Configuration(
            dataset=dataset.name, fingerprint=dataset.fingerprint, settings=settings, revision=revision
        )

    def cell(self, configuration: Configuration) -> UserCell | None:
        wanted = configuration.settings.model, configuration.revision
        return next((cell for cell in self._cells.values() if (cell.model, cell.revision) == wanted), None)

    def tables(self, experiment: Experiment, overrides: Mapping[str, Any]) -> list[PlannedTable]:
        grids = [spaces(experiment, table, overrides) for table in experiment.table]
        names = [
            table.datasets or experiment.datasets or [self.dataset(None).name] for table in experiment.table
        ]
        size = experiment.seeds * sum(
            len(datasets) * prod(len(values) for values in space.values() if isinstance(values, list))
            for rows, datasets in zip(grids, names, strict=True)
            for _, space in rows
        )
        check_size(size)
        skipped: list[str] = []
        tables = [
            PlannedTable(
                rows=self._rows(rows, [*map(self.dataset, datasets)], experiment.seed_range, skipped),
                layout=table.layout,
            )
            for table, rows, datasets in zip(experiment.table, grids, names, strict=True)
        ]
        if not any(table.rows for table in tables):
            raise Meaningless(skipped[0])
        for reason in dict.fromkeys(skipped):
            log.warning(f"Skipped: {reason}")
        return [table for table in tables if table.rows]

    def _rows(
        self,
        grids: list[tuple[str | None, Space]],
        datasets: list[Prepared],
        seeds: range,
        skipped: list[str],
    ) -> list[PlannedRow]:
        rows: dict[str, PlannedRow] = {}
        for dataset in datasets:
            for label, space in grids:
                for chosen in grid(space):
                    try:
                        configuration = self.configuration(dataset, chosen)
                    except Meaningless as reason:
                        skipped.append(str(reason))
                        continue
                    row = PlannedRow(configuration=configuration, seeds=[*seeds], label=label)
                    rows.setdefault(configuration.identity, row)
        return list(rows.values())


def spaces(
    experiment: Experiment, table: Table, overrides: Mapping[str, Any]
) -> list[tuple[str | None, Space]]:
    """Each row's label and values. The command line wins over a row, and a row over its table and file.

    A row whose own values are overridden loses its label, which would name what was not trained.
    """
    found = []
    for row in table.rows or experiment.rows or [{}]:
        given = experiment.set | table.set | row | dict(overrides)
        label = given.pop("label", None)
        space = space_of(given)
        _check_models(space)
        if any(space_of({name: row[name]})[name] != space[name] for name in row.keys() & space.keys()):
            label = None
        found.append((None if label is None else str(label), space))
    return found


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise UserError(
            f"This sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}. "
            "Use fewer values or seeds, or search with --trials."
        )


def check_seeds(seeds: range) -> None:
    if seeds.start < 0 or SEARCH_SEED in seeds:
        raise UserError(f"A seed cannot be negative, or {SEARCH_SEED}, which marks a search's trials.")


def varying(configurations: Iterable[Configuration]) -> dict[str, list[Value]]:
    """The values of each setting that differs between the configurations, the dataset included."""
    records = [{"dataset": one.dataset} | one.settings.model_dump() for one in configurations]
    values = {
        name: [*dict.fromkeys(r[name] for r in records)] for name in ("dataset", *Settings.model_fields)
    }
    return {name: distinct for name, distinct in values.items() if len(distinct) > 1}


def _check_models(space: Space) -> None:
    models = space.get("model", [])
    for model in models if isinstance(models, list) else []:
        entry(str(model))
