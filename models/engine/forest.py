"""The structures that a batch of sentences can be composed along."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from ...core.errors import UserError
from ...core.sentences import Ints, Sentences, starts_of
from ...core.trees import ROOT, binary_tree
from ..compiling import compiled

NO_WORD = -1


@dataclass(frozen=True)
class Forest:
    """One tree for each sentence, end to end, with nodes numbered as in `core.trees`."""

    starts: Ints  # (trees + 1,)
    parents: Ints  # (nodes,) counted within the tree
    tokens: Ints  # (nodes,) the token at each node, counted over the batch, or NO_WORD
    roles: Ints | None = None  # (nodes,) each one's relation or tag, from 1, or 0 for none

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The tree of each node."""
        return np.arange(len(self.starts) - 1).repeat(self.sizes)

    @cached_property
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
    if (bad := _first_that_is_no_tree(sentences.starts, sentences.heads)) >= 0:
        raise UserError(
            f"The heads of sentence {bad + 1} need one root, no cycle and no head outside the sentence."
        )
    return Forest(sentences.starts, sentences.heads, np.arange(len(sentences.words)), sentences.relations)


def constituency(sentences: Sentences) -> Forest:
    if sentences.binary is None:
        raise UserError("This encoder needs binary trees, and not every sentence has one.")
    starts, parents = sentences.binary_starts, sentences.binary
    for first_bad in (_first_that_is_no_tree, _first_not_binary):
        if (bad := first_bad(starts, parents)) >= 0:
            raise UserError(f"The binary tree of sentence {bad + 1} does not join neighbours two by two.")
    return binary(sentences, parents)


def phrases(sentences: Sentences) -> Forest:
    """Bracketed trees as they were written, with any number of children. The leaves are the words."""
    starts, parents = sentences.phrase_starts, sentences.phrases
    if starts is None or parents is None:
        raise UserError("This encoder needs bracketed trees, and not every sentence has one.")
    if (bad := _first_that_is_no_tree(starts, parents)) >= 0:
        raise UserError(f"The phrases of sentence {bad + 1} are not a tree.")
    forest = Forest(starts, parents, np.zeros_like(parents), sentences.tags)
    forest.tokens[forest.edges()[1]] = NO_WORD
    is_leaf = forest.tokens != NO_WORD
    if not np.array_equal(starts_of(is_leaf.astype(np.int64))[starts], sentences.starts):
        raise UserError("The phrases of a sentence need one leaf for each of its words.")
    forest.tokens[is_leaf] = np.arange(len(sentences.words))
    return forest


def given(sentences: Sentences) -> Forest:
    """Whichever trees the sentences came with. On a dataset, its manifest says which those are."""
    if sentences.phrases is not None:
        return phrases(sentences)
    if sentences.heads is None:
        raise UserError("This encoder needs trees of one kind: from brackets, from heads or nested.")
    return dependency(sentences)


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
    "phrases": phrases,
    "given": given,
    "chain": chain,
    "balanced": partial(_by_length, _halves),
    "left": partial(_by_length, lambda words: list(range(words - 1, 0, -1))),
    "right": partial(_by_length, lambda words: list(range(words - 1))),
}


@compiled
def _first_that_is_no_tree(starts: Ints, parents: Ints) -> int:
    """The first sentence in which some node does not lead up to the one root, or -1."""
    reached_from = np.full(len(parents), -1)
    for tree in range(len(starts) - 1):
        first, end, roots = starts[tree], starts[tree + 1], 0
        for origin in range(first, end):
            node = origin
            while reached_from[node] < 0:
                reached_from[node] = origin
                if parents[node] == ROOT:
                    roots += 1
                    break
                if not 0 <= parents[node] < end - first:
                    return tree
                node = first + parents[node]
                if reached_from[node] == origin:
                    return tree
        if roots != 1:
            return tree
    return -1


@compiled
def _first_not_binary(starts: Ints, parents: Ints) -> int:
    """The first of these trees whose nodes are not those of a binary tree in reading order, or -1."""
    below = np.full((len(parents), 2), -1)  # the left and the right child
    for tree in range(len(starts) - 1):
        first, end = starts[tree], starts[tree + 1]
        for node in range(first, end):
            if parents[node] != ROOT:
                parent = first + parents[node]
                side = int(node > parent)
                if parents[node] % 2 == 0 or below[parent, side] >= 0:
                    return tree
                below[parent, side] = node
        # No phrase has more than two children, so by their number each has two.
        for phrase in range(first + 1, end, 2):
            for side in range(2):
                nearest = below[phrase, side]
                while below[nearest, 1 - side] >= 0:
                    nearest = below[nearest, 1 - side]
                if nearest != phrase - 1 + 2 * side:
                    return tree
    return -1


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
