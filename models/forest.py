"""The structures that a batch of sentences can be composed along."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ..core.errors import UserError
from ..core.sentences import Ints, Sentences
from ..core.trees import ROOT, binary_tree
from .kernels import compiled

NO_WORD = -1


@dataclass(frozen=True)
class Forest:
    """One tree for each sentence, end to end, with nodes numbered as in `core.trees`."""

    starts: Ints  # (trees + 1,)
    parents: Ints  # (nodes,) counted within the tree
    tokens: Ints  # (nodes,) the token at each node, counted over the batch, or NO_WORD

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The tree of each node."""
        return np.arange(len(self.starts) - 1).repeat(self.sizes)

    @property
    def roots(self) -> Ints:
        return np.flatnonzero(self.parents == ROOT)

    def edges(self) -> tuple[Ints, Ints]:
        """Every node but the roots, and its parent, both counted over the batch."""
        nodes = np.flatnonzero(self.parents != ROOT)
        return nodes, (self.parents + self.starts[self.owners])[nodes]

    def spans(self) -> tuple[Ints, Ints, Ints]:
        """Of the tokens under each node: the first, one past the last, and how many there are."""
        return _spans(self.starts, self.parents, self.tokens)


def dependency(sentences: Sentences) -> Forest:
    if sentences.heads is None:
        raise UserError("This encoder needs dependency trees, and not every sentence has one.")
    return Forest(sentences.starts, sentences.heads, np.arange(len(sentences.words)))


def constituency(sentences: Sentences) -> Forest:
    if sentences.binary is None:
        raise UserError("This encoder needs binary trees, and not every sentence has one.")
    return binary(sentences, sentences.binary)


def chain(sentences: Sentences, backward: bool = False) -> Forest:
    """Each word is the only child of the next one, or of the one before."""
    tokens = np.arange(len(sentences.words))
    parents = tokens - sentences.starts[:-1].repeat(sentences.lengths) + (-1 if backward else 1)
    parents[sentences.starts[:-1] if backward else sentences.starts[1:] - 1] = ROOT
    return Forest(sentences.starts, parents, tokens)


def binary(sentences: Sentences, parents: Ints) -> Forest:
    tokens = np.arange(len(sentences.words))
    at_nodes = np.full(len(parents), NO_WORD)
    at_nodes[2 * tokens - np.arange(len(sentences)).repeat(sentences.lengths)] = tokens
    return Forest(sentences.binary_starts, parents, at_nodes)


def _by_length(ranks: Callable[[int], list[int]], sentences: Sentences) -> Forest:
    """Binary trees whose shape depends on nothing but the number of words."""
    return binary(sentences, np.concatenate([_shape(ranks, n) for n in sentences.lengths.tolist()]))


@lru_cache(maxsize=4096)
def _shape(ranks: Callable[[int], list[int]], words: int) -> Ints:
    return np.array(binary_tree(ranks(words)))


def _halves(words: int) -> list[int]:
    left = (words + 1) // 2
    return [*_halves(left), -words, *_halves(words - left)] if words > 1 else []


STRUCTURES: dict[str, Callable[[Sentences], Forest]] = {
    "dependency": dependency,
    "constituency": constituency,
    "chain": chain,
    "balanced": partial(_by_length, _halves),
    "left": partial(_by_length, lambda words: list(range(words - 1, 0, -1))),
    "right": partial(_by_length, lambda words: list(range(words - 1))),
}


@compiled
def _spans(starts: Ints, parents: Ints, tokens: Ints) -> tuple[Ints, Ints, Ints]:
    first, end, count = np.zeros_like(tokens), np.zeros_like(tokens), np.zeros_like(tokens)
    for tree in range(len(starts) - 1):
        for word in range(starts[tree], starts[tree + 1]):
            node = word - starts[tree] if tokens[word] != NO_WORD else ROOT
            while node != ROOT:
                node += starts[tree]
                if count[node] == 0:
                    first[node] = tokens[word]
                end[node] = tokens[word] + 1
                count[node] += 1
                node = parents[node]
    return first, end, count
