"""Many sentences as flat arrays: the form in which they are stored, batched and encoded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .trees import Tree

Ints = NDArray[np.int64]

UNLABELLED = -1


@dataclass(frozen=True)
class Sentences:
    """The fields of `Tree`, end to end, with numbers for strings. Parents count within their sentence."""

    starts: Ints  # (sentences + 1,) where each sentence's words begin
    words: Ints  # (tokens,) rows of a table of vectors
    heads: Ints | None = None  # (tokens,)
    relations: Ints | None = None  # (tokens,) 0 for an unknown relation, else 1 + its index
    binary: Ints | None = None  # (2 * tokens - sentences,)
    labels: Ints | None = None  # (2 * tokens - sentences,) a class, or UNLABELLED

    @classmethod
    def of(
        cls,
        trees: Sequence[Tree],
        vocabulary: Mapping[str, int] | None = None,
        relations: Sequence[str] = (),
        classes: Sequence[str] = (),
    ) -> Self:
        """Flatten trees, keeping the fields that all of them have.

        Without a vocabulary every token gets a row of its own, in order.
        """

        def flat(field: str, numbers: Mapping[str, int] | None = None, other: int = 0) -> Ints | None:
            rows = [getattr(tree, field) for tree in trees]
            if None in rows:
                return None
            values = chain.from_iterable(rows)
            return _ints(values if numbers is None else (numbers.get(value, other) for value in values))

        starts = starts_of(_ints(len(tree.words) for tree in trees))
        tokens = chain.from_iterable(tree.words for tree in trees)
        return cls(
            starts,
            np.arange(starts[-1]) if vocabulary is None else _ints(map(vocabulary.__getitem__, tokens)),
            flat("heads"),
            flat("relations", {name: number for number, name in enumerate(relations, 1)}),
            flat("binary"),
            flat("labels", {name: number for number, name in enumerate(classes)}, UNLABELLED),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def binary_starts(self) -> Ints:
        """Where each sentence's binary tree begins."""
        return 2 * self.starts - np.arange(len(self.starts))

    def take(self, chosen: Ints) -> "Sentences":
        """The chosen sentences, in the order given."""
        first = self.starts[chosen]
        lengths = self.starts[chosen + 1] - first
        tokens = ranges(first, lengths)
        nodes = ranges(2 * first - chosen, 2 * lengths - 1)
        return Sentences(
            starts_of(lengths),
            self.words[tokens],
            None if self.heads is None else self.heads[tokens],
            None if self.relations is None else self.relations[tokens],
            None if self.binary is None else self.binary[nodes],
            None if self.labels is None else self.labels[nodes],
        )


def starts_of(lengths: Ints) -> Ints:
    """Where runs of these lengths begin when laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def ranges(first: Ints, lengths: Ints) -> Ints:
    """`arange(first[i], first[i] + lengths[i])` for every i, end to end."""
    shifts: Ints = (first + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)
