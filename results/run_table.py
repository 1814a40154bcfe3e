"""A table with a line for each finished run."""

from collections.abc import Callable

from ..training.metrics import METRICS
from ..training.plans import Layout
from ..training.runs import Run
from ..training.settings import shown
from .caption import made_by, prose, provenance
from .grid import Grid
from .rows import Row, ScoredSplit, Summary, distinct
from .table import Cell, Column, Table


def run_table(rows: list[Row]) -> Table:
    grid = Grid(rows, Layout())
    lines = list({run.id: (row, run) for row in rows for run in row.runs}.values())

    def cells(text: Callable[[Row, Run], object]) -> list[Cell]:
        return [Cell(str(text(row, run))) for row, run in lines]

    def setting(name: str) -> Column:
        return Column(name, cells(lambda row, _: shown(row.values[name])), "text")

    def score(title: str, split: ScoredSplit, metric: str) -> Column:
        def text(row: Row, run: Run) -> str:
            summary = Summary.of([getattr(run, split).get(metric)])
            return (
                ""
                if metric not in row.metrics
                else "undefined"
                if summary.undefined
                else summary.shown(metric)
            )

        return Column(title, cells(text), opens_group=True)

    columns = [Column("Run", cells(lambda _, run: run.id), "name")]
    if len(grid.datasets) > 1:
        columns.append(Column("Dataset", cells(lambda row, _: grid.dataset_name(row)), "text"))
    columns += [
        *map(setting, distinct(["model", *grid.settings])),
        Column("Seed", cells(lambda _, run: run.seed)),
        Column("Epoch", cells(lambda _, run: run.best_epoch)),
        *(
            score(f"Dev {METRICS[name].title}", "dev", name)
            for name in distinct(row.main_metric for row in rows)
        ),
        *(
            score(METRICS[name].title, "test", name)
            for name in distinct(m for row in rows for m in row.metrics)
        ),
    ]
    caption = [
        *provenance(grid),
        "Scores are on test unless marked, at the best dev epoch",
        made_by(rows),
    ]
    return Table(columns, caption=prose(caption), records=[run.flat() for _, run in lines])
