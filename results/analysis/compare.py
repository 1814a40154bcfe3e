"""Whether two rows differ by more than chance: over their seeds or folds, and over the test examples."""

from dataclasses import dataclass, replace
from statistics import fmean, stdev
from warnings import catch_warnings

import numpy as np

from ...core.errors import UserError
from ...core.paths import PathLike
from ...core.progress import log, progress
from ...core.sentences import Ints
from ...store.workspace import Workspace
from .examples import Examples, Scorer
from .gathering import RowArchive
from .lookup import find_row
from .rows import Row, ScoredSplit, chosen_metric

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Evidence:
    """A confidence interval for the difference, and the two-sided p-value of there being none."""

    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Comparison:
    first: Row
    second: Row
    metric: str
    difference: float  # the first's mean score less the second's
    seeds: Evidence | None  # over seeds, or over folds; None with only one, or with no spread
    examples: Evidence | None  # None if the metric is undefined on some resample
    resamples: int
    split: ScoredSplit = "test"

    def __repr__(self) -> str:
        """With the rows' ids, as their runs would fill a screen."""
        shown = vars(self) | {"first": self.first.id, "second": self.second.id}
        return f"Comparison({', '.join(f'{name}={value!r}' for name, value in shown.items())})"


def compare(
    first: str,
    second: str,
    *,
    metric: str | None = None,
    resamples: int = 2000,
    dev_only: bool = False,
    workspace: PathLike | None = None,
) -> Comparison:
    """Compare two rows, given by their ids, on the test set that they share, or on the dev set.

    The result has the `difference` of their means, and two tests of it, each with an interval and a p-value:
    `seeds`, which in a cross-validation pairs the folds, and `examples`, a bootstrap.
    """
    if resamples < 2:
        raise UserError("resamples must be at least 2.")
    archive = RowArchive(Workspace.at(workspace))
    a, b = find_row(archive, first), find_row(archive, second)
    if a.id == b.id:
        raise UserError(f"Both are the row {a.id}. Give two different rows.")
    split: ScoredSplit = "dev" if dev_only else "test"
    shared = _shared_examples(a, b, split)
    metric = chosen_metric([a, b], metric)
    a, b = _on_shared_folds(a, b)
    scores = _scores(a, split, metric), _scores(b, split, metric)
    folds = sorted(a.runs_by_fold)

    def scorers(row: Row) -> list[list[Scorer]]:
        runs = row.runs_by_fold
        return [[shared[fold].scorer(archive.store, run, metric) for run in runs[fold]] for fold in folds]

    difference = fmean(scores[0]) - fmean(scores[1])
    sizes = [len(shared[fold].gold) for fold in folds]
    bootstrap = _paired_bootstrap(scorers(a), scorers(b), sizes, resamples)
    return Comparison(
        a, b, metric, difference, _t_test(*scores, paired=bool(a.folds)), bootstrap, resamples, split
    )


def _on_shared_folds(a: Row, b: Row) -> tuple[Row, Row]:
    """The rows without the folds that only one of them has finished."""
    for row in (a, b):
        row.require_runs()
    shared = a.runs_by_fold.keys() & b.runs_by_fold.keys()
    if not shared:
        raise UserError(
            f"The rows {a.id} and {b.id} have finished no fold in common. Sweep both on all folds."
        )

    def cut(row: Row) -> Row:
        if row.runs_by_fold.keys() == shared:
            return row
        log.info(
            f"Only {len(shared)} of the folds of the row {row.id} count, as the other row lacks the rest."
        )
        runs = [run for run in row.runs if run.seed % row.folds in shared]
        return replace(row, runs=runs, seeds=[run.seed for run in runs], failures=[])

    return cut(a), cut(b)


def _shared_examples(a: Row, b: Row, split: ScoredSplit) -> list[Examples]:
    shared = Examples.by_fold(a.data, split)
    if a.data.fingerprint != b.data.fingerprint:
        # Another parser or other vectors make another dataset, but leave its examples as they were.
        if a.folds != b.folds or not all(map(Examples.is_same, shared, Examples.by_fold(b.data, split))):
            raise UserError(
                f"The rows {a.id} (on {a.data.name}) and {b.id} (on {b.data.name}) have different {split} "
                "sets, so they cannot be compared."
            )
        log.info(f"The rows' data were prepared differently, but their {split} examples agree one by one.")
    return shared


def _scores(row: Row, split: ScoredSplit, metric: str) -> list[float]:
    """A score for each seed, or in a cross-validation for each fold in order."""
    if undefined := row.summary(split, metric).undefined:
        raise UserError(f"The row {row.id} has no mean: {metric} is undefined for {undefined} of its seeds.")
    groups = (
        [runs for _, runs in sorted(row.runs_by_fold.items())] if row.folds else [[run] for run in row.runs]
    )
    return [fmean(getattr(run, split)[metric] for run in runs) for runs in groups]


def _t_test(a: list[float], b: list[float], *, paired: bool) -> Evidence | None:
    from scipy.stats import ttest_ind, ttest_rel

    samples = [np.subtract(a, b).tolist()] if paired else [a, b]
    if min(len(a), len(b)) < 2 or not any(map(stdev, samples)):
        return None
    with catch_warnings(action="ignore"):  # SciPy warns of lost precision if one row's seeds all agree
        test = ttest_rel(a, b) if paired else ttest_ind(a, b, equal_var=False)
    low, high = test.confidence_interval(CONFIDENCE)
    return Evidence(float(low), float(high), float(test.pvalue))


def _paired_bootstrap(
    a: list[list[Scorer]], b: list[list[Scorer]], sizes: list[int], resamples: int
) -> Evidence | None:
    """Both rows are scored on the same draws, so that what makes an example hard for both cancels.

    The lists have an item for each fold, and each fold's examples are drawn from that fold alone.
    """
    from scipy.stats import bootstrap

    if min(sizes) < 2:
        return None
    with progress("Resampling", resamples) as advance, catch_warnings(action="ignore"):  # NaN is met below

        def mean(row: list[list[Scorer]], draws: tuple[Ints, ...]) -> float:
            return fmean(
                fmean(score(drawn) for score in runs) for runs, drawn in zip(row, draws, strict=True)
            )

        def difference(*draws: Ints) -> float:
            advance(1)
            return mean(a, draws) - mean(b, draws)

        result = bootstrap(
            [np.arange(size) for size in sizes],
            difference,
            n_resamples=resamples,
            batch=50,
            confidence_level=CONFIDENCE,
            method="percentile",
            rng=0,
        )
    drawn = result.bootstrap_distribution
    if np.isnan(drawn).any():
        return None
    # Adding one keeps a finite number of draws from claiming p = 0.
    tail = (1 + min(np.sum(drawn <= 0), np.sum(drawn >= 0))) / (1 + resamples)
    low, high = result.confidence_interval
    return Evidence(float(low), float(high), min(1.0, 2 * float(tail)))
