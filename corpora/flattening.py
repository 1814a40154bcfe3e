"""From any number of trees to flat arrays, which are kept on disk so that memory does not grow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.lists import portions
from ..core.sentences import Sentences, starts_of
from ..core.spill import Spill
from ..core.trees import Tree
from .spool import in_memory

_TOKENS_AT_ONCE = 20_000
_STARTS = {"lengths": "starts", "phrase_lengths": "phrase_starts"}
_FIELDS = [*_STARTS, "words", "heads", "relations", "binary", "labels", "features", "phrases", "tags"]


def flatten(
    trees: Iterable[Tree], classes: Sequence[str], tags: Sequence[str] | None = None
) -> tuple[Sentences, list[str], list[str]]:
    """The sentences, vocabulary and relations. `classes` are those of the nodes, if they are to be kept.

    With `tags`, the brackets are also kept as they were written.
    """
    vocabulary: dict[str, int] = {}
    relations: dict[str, None] = {}

    def numbered(some: list[Tree]) -> Sentences:
        if classes:  # a bare word among labelled trees has no labels of its own
            some = [tree if tree.labels else _unlabelled(tree) for tree in some]
        for tree in some:
            for word in tree.words:
                vocabulary.setdefault(word, len(vocabulary))
            relations.update(dict.fromkeys(tree.relations or ()))
        part = Sentences.of(some, vocabulary, list(relations), classes, tags)
        return replace(part, labels=part.labels if classes else None, features=None)

    return joined(map(numbered, some_at_a_time(trees))), list(vocabulary), list(relations)


def some_at_a_time(trees: Iterable[Tree]) -> Iterator[list[Tree]]:
    return portions(map(in_memory, trees), lambda tree: len(tree.words), _TOKENS_AT_ONCE)


def joined(parts: Iterable[Sentences]) -> Sentences:
    """One part after another, with the fields that all of them have."""
    spills = {field: Spill() for field in _FIELDS}
    for part in parts:
        spills = {field: spill for field, spill in spills.items() if getattr(part, field) is not None}
        for field, spill in spills.items():
            spill.append(getattr(part, field).data)
    arrays: dict[str, Any] = {field: _mapped(spill, getattr(part, field)) for field, spill in spills.items()}
    arrays |= {name: starts_of(arrays.pop(field)) for field, name in _STARTS.items() if field in arrays}
    return Sentences(**arrays)


def _unlabelled(tree: Tree) -> Tree:
    return replace(tree, labels=(None,) * (2 * len(tree.words) - 1))


def _mapped(spill: Spill, like: NDArray[Any]) -> NDArray[Any]:
    """The array outlives the open file, and the system takes its pages back when memory is short."""
    return np.asarray(np.memmap(spill.file, like.dtype, "r")).reshape(-1, *like.shape[1:])
