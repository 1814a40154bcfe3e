"""A row: the runs of one configuration, and what they score together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from statistics import fmean, stdev
from typing import Literal, Self

from ...config import recipes
from ...config.metrics import METRICS
from ...config.models import MODELS
from ...config.settings import Value, shown
from ...core.errors import UserError, unknown
from ...core.lists import grouped
from ...store.ensembles import Ensemble
from ...store.prepared import Prepared
from ...store.runs import Configuration, Failure, Run

ScoredSplit = Literal["dev", "test"]

SCORED_SPLITS: tuple[ScoredSplit, ...] = ("dev", "test")

_WIDEST_TIE = 0.01  # as a share of the better score


@dataclass(frozen=True)
class Summary:
    """One metric over some seeds. If it is undefined for any of them, so is its mean."""

    mean: float | None = None
    std: float | None = None  # the sample deviation, which one seed does not have
    undefined: int = 0  # for how many seeds

    @classmethod
    def of(cls, values: Sequence[float | None]) -> Self:
        defined = [value for value in values if value is not None]
        if not defined or len(defined) < len(values):
            return cls(undefined=len(values) - len(defined))
        return cls(fmean(defined), stdev(defined) if len(defined) > 1 else None)

    def shown(self, metric: str, *, spread: bool = True) -> str:
        """As the papers print it: `0.8676 (0.0030)`. Empty if there is nothing to sum up."""
        if self.mean is None:
            return f"undefined in {self.undefined}" if self.undefined else ""
        shown = METRICS[metric].shown
        deviation = f" ({shown(self.std, self.mean)})" if spread and self.std is not None else ""
        return shown(self.mean) + deviation


@dataclass(frozen=True, eq=False)
class Row:
    configuration: Configuration
    data: Prepared
    seeds: list[int]  # those that were planned or tried
    runs: list[Run]
    failures: list[Failure]
    label: str | None = None
    superseded: bool = False  # whether no dataset name points at its data any more
    ensemble: "EnsembleRow | None" = None  # if its sweep asks for one

    @property
    def id(self) -> str:
        return self.configuration.id

    @property
    def name(self) -> str:
        """Its label, or the paper's name for its model."""
        model = self.configuration.settings.model
        return self.label or (MODELS[model].title if model in MODELS else model)

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.data.manifest.task_spec.metrics

    @property
    def chooser(self) -> str:
        """The metric that chose its runs' epochs."""
        return self.data.manifest.task_spec.chooser(self.configuration.settings.select)

    @property
    def folds(self) -> int:
        return self.data.manifest.folds

    @property
    def runs_by_fold(self) -> dict[int, list[Run]]:
        """Without cross-validation all runs share their examples, which count as fold 0."""
        return grouped(self.runs, lambda run: run.seed % (self.folds or 1))

    @property
    def averaged_over(self) -> str:
        """`seeds`, `10 folds`, `3 of 10 folds`, `2 repeats of 10 folds` or `13 runs on 10 folds`."""
        if not self.folds:
            return "seeds"
        repeats = [len(runs) for runs in self.runs_by_fold.values()]
        folds = f"{len(repeats)} of " * (len(repeats) < self.folds) + f"{self.folds} folds"
        if len(set(repeats)) > 1:
            return f"{len(self.runs)} runs on {folds}"
        return f"{repeats[0]} repeats of {folds}" if len(self.runs) > len(repeats) else folds

    @property
    def complete(self) -> bool:
        return len(self.runs) == len(self.seeds)

    @cached_property
    def values(self) -> dict[str, Value | None]:
        """Its settings, with None for those that it ignores, and its model's revision."""
        used = self.configuration.used(self.data.manifest)
        return used | {"select": self.chooser, "revision": self.configuration.revision}

    def require_runs(self) -> None:
        if not self.runs:
            raise UserError(f"The row {self.id} has no finished run.")

    def shown(self, setting: str) -> str:
        """A value as a table has it. Empty if the row ignores the setting."""
        value = self.values[setting]
        return "" if value is None else shown(value)

    def stated(self, settings: Iterable[str]) -> dict[str, Value]:
        """The values of those of these settings that it uses."""
        return {name: value for name in settings if (value := self.values[name]) is not None}

    @cached_property
    def departures(self) -> dict[str, Value]:
        return self.stated(recipes.departures(self.data.manifest, self.configuration.settings))

    def merit(self, metric: str) -> float:
        """Its mean dev score, as a number that is higher for a better row."""
        return METRICS[metric].merit(self.summary("dev", metric).mean)

    @property
    def seed_count(self) -> str:
        """`5`, `3 of 5` or `3 of 5, 1 failed`."""
        planned = "" if self.complete else f" of {len(self.seeds)}"
        failed = f", {len(self.failures)} failed" if self.failures else ""
        return f"{len(self.runs)}{planned}{failed}"

    def summary(self, split: ScoredSplit, metric: str) -> Summary:
        return Summary.of([getattr(run, split).get(metric) for run in self.runs])


@dataclass(frozen=True, eq=False)
class EnsembleRow(Row):
    """A row's seeds as one model. It only fills a line below that row, and enters no choice or comparison."""

    scores: Ensemble | None = None  # once a sweep has stored them

    def summary(self, split: ScoredSplit, metric: str) -> Summary:
        return Summary.of([getattr(self.scores, split).get(metric)] if self.scores else [])


def scored_split(name: str) -> ScoredSplit:
    if name not in SCORED_SPLITS:
        raise unknown("split", name, SCORED_SPLITS)
    return name


def chooser_among(rows: Sequence[Row]) -> str:
    """The dev metric that ranks rows on one dataset: their `select`, or where they differ the recipe's."""
    if len({row.chooser for row in rows}) == 1:
        return rows[0].chooser
    data, used = rows[0].data.manifest, {row.configuration.settings.recipe for row in rows}
    usual = recipes.resolve(data, {"recipe": used.pop()} if len(used) == 1 else {})
    return data.task_spec.chooser(usual.select)


def chosen_metric(rows: Sequence[Row], name: str | None) -> str:
    """The metric named, if the rows' task has it. By default the one that ranks them."""
    if name is not None and name not in rows[0].metrics:
        raise unknown(f"{rows[0].data.manifest.task} metric", name, rows[0].metrics)
    return name or chooser_among(rows)


def best_row(rows: Sequence[Row], metric: str | None = None) -> Row | None:
    """The row with the best mean dev score over its finished seeds; the first of equals.

    A single seed that leads by very little may be only lucky, so it gives way to a row with several.
    """
    if not rows:
        return None
    metric = metric or chooser_among(rows)
    merits = {row: merit for row in rows if isfinite(merit := row.merit(metric))}
    # The mean of the few seeds that survived would flatter a configuration that mostly fails.
    rivals = [row for row in merits if len(row.runs) > len(row.failures)] or list(merits)
    leader = max(rivals, key=merits.__getitem__, default=None)
    if leader is None or len(leader.runs) > 1:
        return leader

    def nearly_ties(row: Row) -> bool:
        spread, lead = row.summary("dev", metric).std, merits[leader] - merits[row]
        return spread is not None and lead <= min(spread, _WIDEST_TIE * abs(merits[leader]))

    return max(filter(nearly_ties, rivals), key=merits.__getitem__, default=leader)


def best_run(row: Row) -> Run:
    """The seed that is best on dev, in a row that has a dev score."""
    return max(row.runs, key=lambda run: METRICS[row.chooser].merit(run.dev[row.chooser]))


def by_dataset(rows: Iterable[Row]) -> list[list[Row]]:
    """Rows grouped by the content of their data, whatever it is called."""
    return list(grouped(rows, lambda row: row.data.fingerprint).values())
