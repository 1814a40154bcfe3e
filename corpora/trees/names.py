"""The vocabulary of nodes' names. It comes from training, and any other name is read as its kind."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, repeat

import numpy as np
from numpy.typing import NDArray

from ...core.nested import is_stand_in, stand_in
from ...core.sentences import Sentences
from ...core.trees import Tree
from ..spool import in_memory

FEWEST_TREES = 3  # A name that is in fewer training trees has no vector of its own.

_UNKNOWN = stand_in("unknown")


class Census:
    """What the training split holds, or each of those of a cross-validation. It takes one pass."""

    def __init__(self, trees: Iterable[Tree], is_trained: NDArray[np.bool_]) -> None:
        """`is_trained` is (trees, training splits). Kinds and roles are those of the first split."""
        counts = [Counter[str]() for _ in is_trained.T]
        self.pairs: dict[tuple[str, str], None] = {}  # of a name and its kind
        self.roles: dict[str, None] = {}
        self.has_features = False
        for tree, own in zip(map(in_memory, trees), is_trained, strict=True):
            for count in compress(counts, own):
                count.update(set(tree.words))
                self.has_features |= bool(tree.features)
            if own[0]:
                self.pairs |= dict.fromkeys(zip(tree.words, _kinds(tree), strict=True))
                self.roles |= dict.fromkeys(tree.relations or ())
        self.frequent = {name for name in counts[0] if all(own[name] >= FEWEST_TREES for own in counts)}


def vocabulary_of(census: Census) -> tuple[list[str], list[tuple[int, int]]]:
    """Each kind's stand-in is followed by the names of that kind.

    A stand-in that training never meets is to be the mean of those names, so the second list has its row and
    the end of theirs.
    """
    kept, pairs = census.frequent, census.pairs
    met = {stand_in(kind) for name, kind in pairs if name not in kept}
    by_kind: dict[str, list[str]] = {stand_in(kind): [] for _, kind in pairs}
    for name, kind in {name: kind for name, kind in reversed(pairs) if name in kept}.items():
        if not is_stand_in(name):
            by_kind[stand_in(kind)].append(name)
    vocabulary, means = [_UNKNOWN], []
    for word, names in by_kind.items():
        if word != _UNKNOWN and (names or word in met):
            means += [(len(vocabulary), len(vocabulary) + 1 + len(names))] * (word not in met)
            vocabulary += [word, *sorted(names)]
    return vocabulary, [*means, (0, len(vocabulary))]


class Names:
    def __init__(self, vocabulary: Iterable[str]) -> None:
        self._rows = {word: row for row, word in enumerate(vocabulary)}
        self._of_kinds = {word[1:-1]: row for word, row in self._rows.items() if is_stand_in(word)}

    def numbered(self, trees: Sequence[Tree], roles: Sequence[str]) -> Sentences:
        """The trees as arrays, whose words are rows of the vocabulary."""
        rows = np.fromiter(chain.from_iterable(map(self._rows_of, trees)), np.int64)
        return replace(Sentences.of(trees, relations=roles), words=rows)

    def _rows_of(self, tree: Tree) -> Iterator[int]:
        """Each node's row of the vocabulary: that of its name, or else of its kind, or else the first."""
        return map(self._rows.get, tree.words, map(self._of_kinds.get, _kinds(tree), repeat(0)))


def _kinds(tree: Tree) -> Sequence[str]:
    """A grammar gives its nodes kinds. In other trees, a node is a leaf or is not."""
    if tree.kinds is not None:
        return tree.kinds
    inner = set(tree.heads or ())
    return ["node" if node in inner else "leaf" for node in range(len(tree.words))]
