"""Scoring a trained model on a split of its dataset, or on a labelled file."""

from collections.abc import Iterator, Sequence

from ..core.errors import UserError, unknown
from ..core.progress import progress
from ..core.workspace import PathLike
from ..corpora.columns import Columns
from ..corpora.corpus import Example
from ..corpora.dataset import SPLITS, Dataset, Split
from ..corpora.examples import read_examples
from .metrics import Scores, score
from .predictor import Answer, Predictor
from .reader import Batch
from .runs import Prediction
from .streaming import fault_in, in_batches
from .tasks import Classification
from .trainer import EVALUATION_BATCH, batches


def split_named(dataset: Dataset, name: str) -> Split:
    if name not in SPLITS:
        raise unknown("split", name, SPLITS)
    return dataset.splits[name]


def score_split(predictor: Predictor, name: str) -> Scores:
    dataset = predictor.saved.dataset
    stored = batches(split_named(dataset, name).texts, EVALUATION_BATCH)
    answers = (each for rows in stored for each in predictor.answers(Batch.stored(dataset, rows.ravel())))
    return _score(predictor, answers, predictor.task.gold(dataset, name))


def score_file(predictor: Predictor, path: PathLike, columns: Columns) -> Scores:
    examples = read_examples(path, predictor.manifest.task, columns)
    reader, width = predictor.reader, predictor.task.texts
    for example in examples:
        if fault := fault_in(reader, example.texts, width):
            raise UserError(f"{example.place}: {fault}")
    answers = in_batches(reader, (example.texts for example in examples), width, predictor.answers)
    return _score(predictor, filter(None, answers), _gold(predictor, examples))


def _gold(predictor: Predictor, examples: Sequence[Example]) -> list[Prediction]:
    manifest = predictor.manifest
    if not isinstance(predictor.task, Classification):
        return [example.label for example in examples]
    numbers = {manifest.classes[number]: number for number in manifest.sentence_classes}
    if stranger := next((example for example in examples if example.label not in numbers), None):
        raise UserError(f"{stranger.place}: {unknown('class', str(stranger.label), numbers)}")
    return [numbers[str(example.label)] for example in examples]


def _score(predictor: Predictor, answers: Iterator[Answer], gold: list[Prediction]) -> Scores:
    numbers: dict[Prediction, int] = {name: n for n, name in enumerate(predictor.manifest.classes)}
    predictions = []
    with progress("Evaluating", len(gold)) as advance:
        for answer in answers:
            predictions.append(numbers.get(answer.prediction, answer.prediction))
            advance(1)
    return score(predictor.manifest.task, predictions, gold)
