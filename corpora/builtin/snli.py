"""SNLI (Bowman et al. 2015): premises and hypotheses, with the corpus's own binary parses."""

import sys
from collections.abc import Iterator
from functools import lru_cache

from ...core.progress import log
from ...core.trees import Tree
from ..corpus import Corpus, Example, at
from ..readers.files import File, Files
from .download import Mirror
from .entry import Builtin
from .layouts import json_lines, read_splits

ENTAILMENT_CLASSES = ["contradiction", "neutral", "entailment"]

_ARCHIVE = Mirror(
    "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
    "afb3d70a5af5d8de0d9d81e2637e0fb8c22d1235c2749d83125ca43dab0dbd3e",
)
_KEYS = ("gold_label", "sentence1_binary_parse", "sentence2_binary_parse")


def read(files: Files) -> Corpus:
    splits = read_splits(files, "*.jsonl", _examples)
    return Corpus(
        "pair-classification", splits, ENTAILMENT_CLASSES, has_binary_trees=True, tree_source="SNLI's parses"
    )


def _examples(file: File) -> Iterator[Example]:
    undecided = 0
    for place, (label, *parses) in json_lines(file, _KEYS):
        if label == "-":
            undecided += 1
            continue
        with at(place):
            yield Example(tuple(map(_tree, parses)), sys.intern(label), place)
    if undecided:
        log.info(f"{file}: skipped {undecided:,} pairs labelled '-', on which the annotators did not agree.")


@lru_cache(maxsize=64)  # a premise comes several times in a row
def _tree(parse: str) -> Tree:
    return Tree.from_brackets(parse, labelled=False, phrases=False)


SNLI = Builtin(read, "snli", [[_ARCHIVE]], (549_367, 9842, 9824))
