"""`load`: results say which runs a name stands for, and inference puts them to work."""

import re
from collections.abc import Sequence
from pathlib import Path

from .core.errors import UserError
from .core.paths import PathLike
from .inference.model import Model
from .inference.predictor import Predictor
from .results.analysis.gathering import RowArchive
from .results.analysis.lookup import BEST, ROW, find_row, find_run
from .store.runs import Run
from .store.saved import INDEX, Saved
from .store.workspace import Workspace

Source = Run | PathLike
_RUN_NAME = re.compile(rf"[0-9a-fA-F]*|{BEST}(:.*)?|{ROW}.*")


def load(
    run: Source | Sequence[Source] = BEST,
    *,
    cell: str | Sequence[str] = (),
    pipeline: PathLike | None = None,
    transformer: PathLike | None = None,
    workspace: PathLike | None = None,
) -> Model:
    """A trained model. Several runs on one dataset make an ensemble.

    Args:
        run: A `Run`, a run's id or its start, "best", "row:ID" for all of a row's seeds, or an exported
            folder. Several go in a list, or in one string with commas.
        cell: Your own cell, as "cells.py:MyCell", if the run has one. No other code is ever run.
        pipeline: A spaCy package or folder, in place of the one that prepared the data.
        transformer: Where the transformer that gave the features is now. Other weights are refused.
        workspace: Default: `$TREELSTM_WORKSPACE`, else `./workspace`.
    """
    if isinstance(run, str) and not Path(run).is_dir():
        run = [name.strip() for name in run.split(",")]
    sources = run if isinstance(run, Sequence) and not isinstance(run, str) else [run]
    if not sources:
        raise UserError("Name at least one run.")
    saved = Saved.together([part for source in sources for part in _saved(source, workspace)])
    pipeline, transformer = (None if place is None else str(place) for place in (pipeline, transformer))
    return Model(Predictor(saved, cell, pipeline, transformer), workspace)


def _saved(source: Source, root: PathLike | None) -> list[Saved]:
    if isinstance(source, Run):
        return [Saved.in_workspace(Workspace.at(root), source)]
    folder = Path(source).expanduser()
    if not (isinstance(source, str) and _RUN_NAME.fullmatch(source)) or (
        source and (folder / INDEX).exists()
    ):
        return [Saved.exported(folder)]
    workspace = Workspace.at(root)
    if not source.startswith(ROW):
        return [Saved.in_workspace(workspace, find_run(workspace, source))]
    row = find_row(RowArchive(workspace), source.removeprefix(ROW))
    row.require_runs()
    return [Saved.in_workspace(workspace, run) for run in row.runs]
