"""A comparison as two small tables: the rows, and the tests."""

from dataclasses import asdict

from ...config.metrics import METRICS
from ..analysis.compare import CONFIDENCE, Comparison, Evidence
from .caption import on_data, prose, provenance
from .columns import NOTHING, with_sign
from .grid import Grid
from .names import in_words
from .table import Column, Table, TableCell


def comparison_tables(comparison: Comparison) -> list[Table]:
    grid = Grid([comparison.first, comparison.second], split=comparison.split)
    return [_rows(grid, comparison.metric), _tests(comparison, grid)]


def _rows(grid: Grid, metric: str) -> Table:
    rows = grid.candidates
    datasets = [Column.of("Dataset", map(grid.dataset_name, rows), "text")] if grid.datasets[1:] else []
    title = "Dev " * (grid.split == "dev") + METRICS[metric].title
    names = [TableCell(grid.description(row), printed=grid.description(row, in_words)) for row in rows]
    columns = [
        Column.of("", "AB", "name"),
        Column("Configuration", names, "name"),
        *datasets,
        Column.of(title, (row.summary(grid.split, metric).shown(metric) for row in rows)),
        Column.of(grid.runs_title, (row.seed_count for row in rows)),
        Column.of("Row", (row.id for row in rows), "id"),
    ]
    return Table(columns, short_caption="The two rows that are compared.", label="compared rows")


def _tests(comparison: Comparison, grid: Grid) -> Table:
    over = "folds" if comparison.first.folds else "seeds"
    t_test = "Paired t over folds" if comparison.first.folds else "Welch's t over seeds"
    tests = {t_test: comparison.seeds, "Paired bootstrap over examples": comparison.examples}
    like = comparison.first.summary(comparison.split, comparison.metric).mean

    def signed(value: float) -> str:
        # One place more than in a table, as differences are small.
        return with_sign(METRICS[comparison.metric].shown(value, like, extra=1))

    def interval(test: Evidence | None) -> str:
        return f"{signed(test.low)} to {signed(test.high)}" if test else NOTHING

    columns = [
        Column.of("Test", tests, "name"),
        Column.of("A - B", [signed(comparison.difference)] * len(tests)),
        Column.of(f"{CONFIDENCE:.0%} interval", map(interval, tests.values())),
        Column.of("p", (f"{test.p:.2g}" if test else NOTHING for test in tests.values())),
    ]
    shared = {
        "first": comparison.first.id,
        "second": comparison.second.id,
        "split": comparison.split,
        "metric": comparison.metric,
        "difference": comparison.difference,
    }
    records = [
        shared | {"over": name} | (asdict(test) if test else dict.fromkeys(["low", "high", "p"]))
        for name, test in [(over, comparison.seeds), ("examples", comparison.examples)]
    ]
    caption, short = (
        prose([*_reading(comparison), *provenance(grid)]),
        prose([on_data(grid), *_reading(comparison)]),
    )
    return Table(columns, "", caption, records=records, short_caption=short, label="significance")


def _reading(comparison: Comparison) -> list[str]:
    folds = comparison.first.folds
    if not comparison.seeds:
        first = (
            f"The test over {'folds' if folds else 'seeds'} needs two or more in each row, with some spread"
        )
    elif folds:
        first = (
            f"The first test pairs the rows over {len(comparison.first.runs_by_fold)} folds; "
            "folds share training examples, so its p tends to be too small"
        )
    else:
        first = "The first test asks if the difference would hold with other seeds"
    return [
        first,
        f"The second asks if it would hold on other {comparison.split} examples "
        f"({comparison.resamples:,} resamples)"
        if comparison.examples
        else f"The {comparison.split} set is too small or too uniform to resample",
        "Both are two-sided, with no correction for other comparisons",
    ]
