"""Scores, classes and targets: what a corpus's labels are, and whether they can be trained on."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ..core.errors import UserError
from ..core.progress import log
from .corpus import Corpus
from .text import MAX_TOKENS

MAX_CLASSES = 10_000

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_CLASSES_SHOWN = 12


def score_in(text: str) -> float | None:
    """The number in a cell, with a decimal point or a decimal comma, or None if it holds anything else."""
    plain = unicodedata.normalize("NFKC", text).strip().replace(",", ".").replace("−", "-")
    return float(plain) if len(plain) < 100 and _NUMBER.fullmatch(plain) else None


def in_natural_order(labels: Collection[str]) -> list[str]:
    """Numbers by their value, and then the other labels by their spelling."""
    return sorted(labels, key=lambda label: (score_in(label) is None, score_in(label) or 0, label))


def settle_labels(corpus: Corpus) -> Corpus:
    """Work out the classes or the score range where the corpus does not state them, and check each label."""
    for split, examples in corpus.splits.items():
        if not examples:
            raise UserError(f"The {split} split has no examples.")
    if corpus.task == "relatedness":
        return replace(corpus, score_range=_score_range(corpus))
    if corpus.task != "generation":
        return replace(corpus, classes=_classes(corpus))
    for example in corpus.examples():
        if not 0 < len(str(example.label).split(None, MAX_TOKENS)) <= MAX_TOKENS:
            raise UserError(f"{example.place}: the text to generate must have 1 to {MAX_TOKENS:,} words.")
    return corpus


def _score_range(corpus: Corpus) -> tuple[float, float]:
    scores = {float(example.label) for example in corpus.examples()}
    if len(scores) == 1 and corpus.score_range is None:
        raise UserError(f"Every score is {scores.pop():g}, so there is nothing to learn. Check --label.")
    low, high = corpus.score_range or (math.floor(min(scores)), math.ceil(max(scores)))
    for example in corpus.examples():
        if not low <= float(example.label) <= high:
            raise UserError(f"{example.place}: the score {example.label} is outside {low:g} to {high:g}.")
    return low, high


def _classes(corpus: Corpus) -> list[str]:
    trained = Counter(str(example.label) for example in corpus.splits["train"])
    classes = list(corpus.classes or in_natural_order(trained))
    if len(classes) < 2:
        raise UserError(f"Every training label is {_listed(classes)}, so there is nothing to learn.")
    if len(classes) > MAX_CLASSES or (not corpus.classes and len(classes) > max(25, trained.total() / 2)):
        raise UserError(
            f"{trained.total():,} training rows have {len(classes):,} different labels: {_listed(classes)}. "
            f"Check --label and --task. Classes must recur, and there may be up to {MAX_CLASSES:,}."
        )
    known = set(classes)
    for split, examples in corpus.splits.items():
        if stranger := next((example for example in examples if example.label not in known), None):
            found = in_natural_order({str(example.label) for example in examples})
            raise UserError(
                f"{stranger.place}: the label {stranger.label!r} is not among the training classes.\n"
                f"The classes are {_listed(classes)}, and the {split} labels are {_listed(found)}."
            )
    alike = Counter(map(_meaning, classes))
    if twins := [name for name in classes if alike[_meaning(name)] > 1]:
        log.warning(f"These labels look alike, and are kept as different classes: {_listed(twins)}.")
    return classes


def _meaning(label: str) -> float | str:
    number = score_in(label)
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") if number is None else number


def _listed(labels: list[str]) -> str:
    shown = ", ".join(repr(label[:30]) for label in labels[:_CLASSES_SHOWN])
    return shown + (", …" if len(labels) > _CLASSES_SHOWN else "")
