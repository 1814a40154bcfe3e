"""`plot`: results draw the figure, and inference gives the vectors where it is a map of them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .core import atomic
from .core.errors import UserError
from .core.paths import PathLike
from .results.analysis.gathering import RowArchive
from .results.analysis.rows import ScoredSplit
from .results.analysis.scope import Filters, Names, Scope
from .results.plots.figure import Page, draw, image, image_format
from .store.runs import Run
from .store.saved import Saved
from .store.workspace import Workspace


def plot(
    kind: str,
    dataset: Names = None,
    *,
    sweep: Names = None,
    all: bool = False,
    model: Names = None,
    where: Filters | None = None,
    rows: Names = None,
    best: bool = False,
    split: ScoredSplit | None = None,
    dev_only: bool = False,
    metric: str | None = None,
    column: bool = False,
    width: float | None = None,
    output: PathLike | None = None,
    cell: str | Sequence[str] = (),
    workspace: PathLike | None = None,
) -> Figure:
    """A matplotlib figure of the rows that `report` would show with the same arguments.

    Args:
        kind: "curves", "length", "confusion", "embedding", "setting", or a setting such as "train_share".
        rows: These rows, by their ids, in place of a dataset's or a sweep's.
        best: Only each model's settings that are best on dev.
        split: "dev" or "test". Default: dev for "confusion", and otherwise test.
        dev_only: The same as `split="dev"`.
        metric: The score to draw. Default: the one that chooses rows.
        column: For a paper: a column's width, with no title and no small print.
        width: In inches.
        output: Also write it to this .png, .svg or .pdf file.
        cell: Your own cell, as "cells.py:MyCell", for "embedding".
        workspace: Default: `$TREELSTM_WORKSPACE`, else `./workspace`.
    """
    if dev_only and split == "test":
        raise UserError("Give --dev-only or --split test, not both.")
    archive = RowArchive(Workspace.at(workspace))

    def points_of(run: Run, split: str) -> tuple[Any, ...]:
        from .inference.phrase_map import points_of  # These import torch.
        from .inference.predictor import Predictor

        return points_of(Predictor(Saved.in_workspace(archive.workspace, run), cell), split)

    path = None if output is None else Path(output).expanduser()
    format_name = path and image_format(path)
    scope, page = Scope(dataset, sweep, all, model, where), Page(column, width)
    split = "dev" if dev_only else split
    figure = draw(archive, points_of, kind, scope, page, rows=rows, best=best, split=split, metric=metric)
    if path and format_name:
        atomic.write_file(path.resolve(), image(figure, format_name))
    return figure
