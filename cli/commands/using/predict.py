"""`treelstm predict`"""

import json
from typing import Annotated

import typer

from ....core.errors import UserError
from ...output import show
from .options import InputOptions, ModelOptions, RunArgument, TextsArgument


def predict(
    run: RunArgument,
    texts: TextsArgument = None,
    *,
    inputs: InputOptions,
    as_json: Annotated[
        bool, typer.Option("--json", help="JSON Lines: unrounded, with the probability of each class.")
    ] = False,
    batch_size: Annotated[
        int, typer.Option(metavar="N", min=1, help="Lines read before answering; 1 answers each at once.")
    ] = 256,
    using: ModelOptions,
) -> None:
    """Print a prediction for each text or pair, one a line."""
    model = using.load(run)
    from ....inference.drawing import shown_prediction

    examples = inputs.examples(model, texts, model.texts)
    seen = answered = False
    for answer in model.stream(examples, 1 if inputs.is_typed(texts) else batch_size):
        seen, answered = True, answered or answer is not None
        if as_json:
            show(json.dumps(answer._asdict() if answer else {"prediction": None, "probabilities": {}}))
        else:
            show(shown_prediction(answer.prediction, 4) if answer else "")
    if seen and not answered:
        raise UserError(
            "No input could be read." + " Put a tab inside each pair." * (model.texts > 1 and not texts)
        )
