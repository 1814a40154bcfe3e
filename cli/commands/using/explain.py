"""`treelstm explain`"""

from pathlib import Path
from typing import Annotated

import typer

from ....core.errors import UserError
from ...output import check_suffix, show, write_output
from .options import InputOptions, ModelOptions, RunArgument, TextsArgument


def explain(
    run: RunArgument,
    texts: TextsArgument = None,
    *,
    inputs: InputOptions,
    output: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also draw the trees.")] = None,
    using: ModelOptions,
) -> None:
    """Show a text's tree with predictions, forget gates and saliency.

    Several runs are shown side by side.
    """
    if output:
        check_suffix(output, ".svg")
    model = using.load(run)
    from ....corpora.corpus import at
    from ....inference.drawing import draw
    from ....inference.explanation import side_by_side

    explanations = []
    for number, example in enumerate(inputs.examples(model, texts, model.texts), 1):
        with at(f"Input {number:,}"):
            explanations.append(model.explain(*example))
    if not explanations:
        raise UserError("There is no text to explain.")
    comparison = [side_by_side(explanations)] if len(model.runs) > 1 else []
    show("\n\n".join([*map(str, explanations), *comparison]))
    if output:
        write_output(output, draw([reading for each in explanations for reading in each.readings]).encode())
