"""Scoring a model on another dataset than its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from ..config.metrics import Scores
from ..core.errors import UserError
from ..core.progress import log
from ..core.trees import Tree
from ..corpora.corpus import Example
from ..store.dataset import SPLITS, Dataset, Manifest
from ..store.prepared import Prepared, load_dataset
from .evaluation import score_examples, score_split
from .predictor import Predictor
from .seen import key_of, keys_in, seen_in, shares_files
from .streaming import in_batches


def score_on(predictor: Predictor, other: Prepared, split: str | None) -> Scores:
    """By default on its test split, or on all its folds. What the model has seen is left out."""
    ours, theirs = predictor.manifest, other.manifest
    if other.fingerprint == predictor.saved.runs[0].configuration.fingerprint:
        return score_split(predictor, split or "test", with_members=True)
    if (ours.task_spec.texts, ours.task_spec.label) != (theirs.task_spec.texts, theirs.task_spec.label):
        raise UserError(f"This model is for {ours.task}, and {other.name} is for {theirs.task}.")
    if (reads := _kind(ours)) != _kind(theirs):
        raise UserError(f"This model reads {reads}, and {other.name} holds {_kind(theirs)}.")
    dataset = load_dataset(other.folder)
    if ours.nodes and (
        {*dataset.vocabulary} != {*predictor.reader.vocabulary} or {*theirs.relations} != {*ours.relations}
    ):
        raise UserError(
            f"{other.name} keeps only the names and roles of its own training split, which are not this "
            "model's. Give the file that it was prepared from, with --file."
        )
    splits = [split] if split else SPLITS if theirs.folds else ["test"]
    examples = [each for name in splits for each in _examples(dataset, name, other.name, ours.truncate)]
    examples = _unseen(predictor, examples, other)
    if ours.score_range and theirs.score_range and ours.score_range != theirs.score_range:
        (low, high), (their_low, their_high) = ours.score_range, theirs.score_range
        scale = (their_high - their_low) / (high - low)
        log.info(f"The scores are mapped from the model's range to {their_low:g} to {their_high:g}.")
        on_ours = [replace(each, label=low + (float(each.label) - their_low) / scale) for each in examples]
        scores = score_examples(predictor, on_ours, with_members=True)
        return {name: v * scale**2 if v and name.startswith("mse") else v for name, v in scores.items()}
    classes = [theirs.classes[number] for number in theirs.sentence_classes]
    return score_examples(predictor, examples, with_members=True, among=classes)


def _unseen(predictor: Predictor, examples: list[Example], other: Prepared) -> list[Example]:
    """Dev examples count as seen too, as they chose the model."""
    saved = predictor.saved
    if not saved.has_examples:
        if shares_files(saved, other.manifest.sources.values()):
            raise UserError(
                f"{other.name} was made from the model's own files, and this export cannot tell which of "
                "its examples were trained on. Export the model --with-data."
            )
        log.info("An export without its examples cannot tell whether it was trained on any of these.")
        return examples
    trees, width = [cast(Sequence[Tree], each.texts) for each in examples], predictor.objective.texts
    keys: Iterable[int | None]
    if saved.manifest.nodes:  # Their roles must first get this model's numbers.
        keys = in_batches(predictor.reader, trees, width, partial(keys_in, width=width))
    else:
        keys = (key_of(tree.words for tree in texts) for texts in trees)
    seen = seen_in(saved, "train", "dev")
    unseen = [each for each, key in zip(examples, keys, strict=True) if key not in seen]
    if not unseen:
        raise UserError(f"The model has seen all these examples of {other.name} in training.")
    if count := len(examples) - len(unseen):
        log.warning(f"Left out {count:,} of the {len(examples):,} examples, which the model has seen.")
    return unseen


def _kind(data: Manifest) -> str:
    if data.nodes is None:
        return "sentences"
    if data.nodes.language:
        return f"{data.nodes.language} programs"
    features = ", ".join(data.nodes.keys.features)
    return f"JSON trees with the features {features}" if data.nodes.features else "JSON trees"


def _examples(dataset: Dataset, split: str, name: str, truncate: int | None) -> Iterator[Example]:
    """With the tokens and the trees that they were prepared with, unless the model cuts them short."""

    def text(row: int) -> Tree:
        tree = dataset.tree(row)
        return Tree(tree.words[:truncate]) if truncate and len(tree.words) > truncate else tree

    rows, classes = dataset.split(split).texts.tolist(), dataset.manifest.classes
    for number, (texts, label) in enumerate(zip(rows, dataset.gold(split), strict=True), 1):
        place = f"{name}, {split} example {number:,}"
        yield Example(tuple(map(text, texts)), classes[label] if classes else label, place)
