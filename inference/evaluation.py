"""Scoring a trained model on a split of its dataset, or on a labelled file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean, stdev

from torch import Tensor

from ..config.metrics import Scores, score
from ..core.errors import UserError
from ..core.lists import first_few
from ..core.progress import log, progress
from ..corpora.corpus import Example
from ..corpora.labels import marks_of_no_label, meaning
from ..corpora.readers.examples import read_examples
from ..corpora.readers.files import File, checksums
from ..corpora.readers.options import ReadOptions
from ..corpora.readers.sources import Paths
from ..corpora.scores import check_varied, is_on_scale
from ..store.dataset import Dataset, Manifest
from ..store.runs import Prediction
from ..training.trainer import EVALUATION_BATCH, batches
from .predictor import Member, Predictor
from .reader import Batch
from .seen import keys_in, refuse_several_folds, seen_in, shares_files
from .streaming import Fault, checked, in_batches

Several = tuple[Prediction, ...]  # for one example, the model's and then perhaps each run's of an ensemble


def own_examples(predictor: Predictor) -> Dataset:
    """The dataset with the splits that the model was trained and tested on."""
    refuse_several_folds(predictor.saved)
    return predictor.saved.seen_by(predictor.saved.runs[0])


def score_split(predictor: Predictor, name: str, with_members: bool = False) -> Scores:
    dataset = own_examples(predictor)
    stored = batches(dataset.split(name).texts, EVALUATION_BATCH)
    read = (predictor.reader.stored(dataset, rows.ravel()) for rows in stored)
    found = (_predictions(predictor, batch, with_members) for batch in read)
    return _score(predictor, chain.from_iterable(found), dataset.gold(name))


def score_examples(
    predictor: Predictor,
    examples: Sequence[Example],
    *,
    exact: bool = False,
    with_members: bool = False,
    among: Sequence[str] = (),
    watch: Callable[[Batch], object] = lambda batch: None,
) -> Scores:
    """The model may answer only with the classes `among`, if these are given. `watch` sees each batch."""
    reader, width = predictor.reader, predictor.objective.texts
    inputs = []
    for example in examples:
        if isinstance(texts := checked(reader, example.texts, width), Fault):
            raise UserError(f"{example.place}: {texts.reason}")
        inputs.append(texts)
    gold, wanted = _gold(predictor.manifest, examples, exact), set(map(meaning, among))
    names = [predictor.manifest.classes[number] for number in predictor.manifest.sentence_classes]
    allowed = [name for name in names if meaning(name) in wanted]
    if restricts := 0 < len(allowed) < len(names):
        log.info(f"The model chooses among the classes that the data has: {first_few(allowed, 12)}.")

    def answer(batch: Batch) -> Iterator[Several]:
        watch(batch)
        return _predictions(predictor, batch, with_members, allowed if restricts else ())

    found = in_batches(reader, inputs, width, answer)
    return _score(predictor, filter(None, found), gold)


def score_file(predictor: Predictor, paths: Paths, options: ReadOptions) -> Scores:
    manifest, task = predictor.manifest, predictor.manifest.task_spec
    exact = options.exact_labels or bool(manifest.reading and manifest.reading.exact_labels)
    # A label such as NA leaves no doubt if the model has a class of that name.
    options = replace(options, exact_labels=exact or bool(marks_of_no_label(manifest.classes)))
    read = read_examples(
        paths,
        task,
        replace(options, like=manifest.reading, nodes=manifest.nodes, score_range=manifest.score_range),
    )
    if task.is_numeric:
        check_varied(read.examples)
    if manifest.score_range:
        _refuse_strays(read.examples, *manifest.score_range)
    contents: list[int] = []

    def note_contents(batch: Batch) -> None:
        contents.extend(keys_in(batch, task.texts))

    scores = score_examples(predictor, read.examples, exact=exact, watch=note_contents)
    _tell_overlap(predictor, contents, read.files)
    scale = manifest.score_range
    if scale and not is_on_scale(values := [float(each.label) for each in read.examples], *scale):
        log.warning(
            f"The file's scores run from {min(values):g} to {max(values):g}, and the model's range is "
            f"{scale[0]:g} to {scale[1]:g}. MSE needs one scale, so only the correlations are given."
        )
        del scores["mse"]
    return scores


def _refuse_strays(examples: Sequence[Example], low: float, high: float) -> None:
    """A few scores far outside the range are mistakes. Many mean that the file has another scale."""
    reach = (high - low) / 2
    outside = [each for each in examples if not low <= float(each.label) <= high]
    strays = [each for each in outside if not low - reach < float(each.label) < high + reach]
    if strays and 10 * len(outside) <= len(examples):
        raise UserError(
            f"{strays[0].place}: the score {strays[0].label:g} is far outside {low:g} to {high:g}."
        )


def _gold(manifest: Manifest, examples: Sequence[Example], exact: bool) -> list[Prediction]:
    if not manifest.classes:
        return [example.label for example in examples]
    names = {manifest.classes[number]: number for number in manifest.sentence_classes}
    by_meaning = {} if exact else {meaning(name): number for name, number in names.items()}
    numbers: list[Prediction] = []
    for example in examples:
        label = str(example.label)
        if (number := names.get(label, by_meaning.get(meaning(label)))) is None:
            raise UserError(
                f"{example.place}: the model has no class {label!r}, only {first_few(names, 12)}."
            )
        numbers.append(number)
    return numbers


def _tell_overlap(predictor: Predictor, contents: list[int], files: list[File]) -> None:
    if predictor.saved.has_examples:
        trained = seen_in(predictor.saved, "train")
        if seen := sum(content in trained for content in contents):
            refuse_several_folds(predictor.saved)
            log.warning(f"The model was trained on {seen:,} of these {len(contents):,} rows.")
    elif shares_files(predictor.saved, checksums(files).values()):
        refuse_several_folds(predictor.saved)
        log.warning(
            "The model's dataset was made from this file, so it may have been trained on these rows. "
            "An export made --with-data can count them."
        )


def _predictions(
    predictor: Predictor, batch: Batch, with_members: bool, among: Sequence[str] = ()
) -> Iterator[Several]:
    def of(members: Sequence[Member], vectors: Sequence[Tensor]) -> Sequence[Prediction]:
        if among:
            return [
                max(among, key=each.probabilities.__getitem__) for each in predictor.decide(members, vectors)
            ]
        return predictor.predictions(members, vectors)

    members, vectors = predictor.members, predictor.encode(batch)
    alone = zip(members, vectors, strict=True) if with_members and members[1:] else []
    return zip(of(members, vectors), *(of([member], [own]) for member, own in alone), strict=True)


def _score(predictor: Predictor, found: Iterator[Several], gold: list[Prediction]) -> Scores:
    """Where runs answered alone too, each metric also has its `_mean` and `_std` over them."""
    numbers: dict[Prediction, int] = {name: n for n, name in enumerate(predictor.manifest.classes)}
    predictions = []
    with progress("Evaluating", len(gold)) as advance:
        for several in found:
            predictions.append([numbers.get(each, each) for each in several])
            advance(1)
    scores, *alone = (score(predictor.manifest.task, own, gold) for own in zip(*predictions, strict=True))
    for name in list(scores) if alone else ():
        values = [value for each in alone if (value := each[name]) is not None]
        figures = (fmean(values), stdev(values)) if len(values) == len(alone) else (None, None)
        scores[f"{name}_mean"], scores[f"{name}_std"] = figures
    return scores
