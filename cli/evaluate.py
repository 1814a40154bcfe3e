"""`treelstm evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import WorkspaceOption
from .output import show
from .using import CellOption, PipelineOption, RunArgument


def evaluate(
    run: RunArgument,
    split: Annotated[
        str | None, typer.Option(metavar="train|dev|test", help="The split to score. Default: test.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A labelled file, in any format that prepare reads.")
    ] = None,
    text: Annotated[str | None, typer.Option(metavar="COL", help="The file's column of texts.")] = None,
    text_b: Annotated[str | None, typer.Option(metavar="COL", help="The second text of a pair.")] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="The class, score or text to generate.")
    ] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help="The first row is data.")] = False,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The metrics unrounded, as JSON.")] = False,
    cell: CellOption = None,
    pipeline: PipelineOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Score a model on a split of its dataset, or on a labelled file."""
    from ..results.model import load
    from ..training.metrics import summary

    model = load(run, cell=cell or (), pipeline=pipeline, workspace=workspace)
    scores = model.evaluate(
        split, file=file, text=text, text_b=text_b, label=label, header=not no_header, sheet=sheet
    )
    show(json.dumps(scores) if as_json else summary(scores))
