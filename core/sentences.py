"""Many sentences as flat arrays: the form in which they are stored, batched and encoded."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .errors import UserError
from .trees import Tree

Ints = NDArray[np.int64]
NodeNumbers = NDArray[np.float64]

UNLABELLED = -1

_TOKENS_IN_PORTION = 100_000


@dataclass(frozen=True)
class Sentences:
    """The fields of `Tree`, end to end, with numbers for strings. Parents count within their sentence."""

    starts: Ints  # (sentences + 1,) where each sentence's words begin
    words: Ints  # (tokens,) rows of a table of vectors
    heads: Ints | None = None  # (tokens,)
    relations: Ints | None = None  # (tokens,) 0 for an unknown relation, else 1 + its index
    binary: Ints | None = None  # (2 * tokens - sentences,)
    labels: Ints | None = None  # (2 * tokens - sentences,) a class, or UNLABELLED
    features: NodeNumbers | None = None  # (tokens, features) NaN where one is missing
    phrase_starts: Ints | None = None  # (sentences + 1,) where each sentence's phrases begin
    phrases: Ints | None = None  # (phrases,)
    tags: Ints | None = None  # (phrases,) numbered as the relations are
    places: Ints | None = None  # (tokens,) after `take`, where each token lay among all the sentences'

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            if name == "features" and values is not None:
                object.__setattr__(self, name, np.asarray(values, np.float64))
            elif values is not None and not (isinstance(values, np.ndarray) and values.dtype == np.int64):
                numbers = np.asarray(values)
                if numbers.size and numbers.dtype.kind not in "iu":
                    raise UserError(f"The sentences' {name} must be whole numbers, not {numbers.dtype}.")
                object.__setattr__(self, name, numbers.astype(np.int64))
        self.check()

    def check(self) -> None:
        """Refuse arrays that do not fit together. The trees are checked where a forest is made of them."""
        starts, tokens = self.starts, self.words.size
        if not _rise_to(starts, tokens):
            raise UserError(
                f"The sentences' starts must rise from 0 to {tokens:,}, the number of words, "
                "with at least one word in each sentence."
            )
        nodes = 2 * tokens - len(self)
        sizes = {"words": tokens, "heads": tokens, "relations": tokens, "binary": nodes, "labels": nodes}
        if self.features is not None and self.features.shape[:-1] != (tokens,):
            raise UserError(
                f"The sentences' features have the shape {self.features.shape}, for {tokens} words."
            )
        if self.phrases is not None:
            if self.phrase_starts is None or not _rise_to(self.phrase_starts, self.phrases.size):
                raise UserError("The sentences' phrase_starts must rise from 0 to the number of phrases.")
            sizes |= {"phrase_starts": len(starts), "phrases": self.phrases.size, "tags": self.phrases.size}
        for name, size in sizes.items():
            if (values := getattr(self, name)) is not None and values.shape != (size,):
                raise UserError(f"The sentences' {name} have the shape {values.shape}, and need ({size},).")

    @classmethod
    def of(
        cls,
        trees: Sequence[Tree],
        vocabulary: Mapping[str, int] | None = None,
        relations: Sequence[str] = (),
        classes: Sequence[str] = (),
        tags: Sequence[str] | None = None,
    ) -> Self:
        """Flatten trees, keeping the fields that all of them have.

        Without a vocabulary every token gets a row of its own, in order. Without `tags` phrases are left out.
        """

        def flat(field: str, numbers: Mapping[str, int] | None = None, other: int = 0) -> Ints | None:
            rows = [getattr(tree, field) for tree in trees]
            if None in rows:
                return None
            values = chain.from_iterable(rows)
            return np.fromiter(
                values if numbers is None else map(numbers.get, values, repeat(other)), np.int64
            )

        starts = starts_of(_ints(len(tree.words) for tree in trees))
        tokens = chain.from_iterable(tree.words for tree in trees)
        phrases = None if tags is None else flat("phrases")
        return cls(
            starts,
            np.arange(starts[-1]) if vocabulary is None else _ints(map(vocabulary.__getitem__, tokens)),
            flat("heads"),
            flat("relations", {name: number for number, name in enumerate(relations, 1)}),
            flat("binary"),
            flat("labels", {name: number for number, name in enumerate(classes)}, UNLABELLED),
            _features(trees),
            None if phrases is None else starts_of(_ints(len(tree.phrases or ()) for tree in trees)),
            phrases,
            None if phrases is None else flat("tags", {name: n for n, name in enumerate(tags or (), 1)}),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def phrase_lengths(self) -> Ints | None:
        return None if self.phrase_starts is None else np.diff(self.phrase_starts)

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
        at = dict.fromkeys(["words", "heads", "relations", "features"], tokens) | {
            "binary": nodes,
            "labels": nodes,
        }
        phrase_starts = None
        if self.phrase_starts is not None:
            sizes = self.phrase_starts[chosen + 1] - self.phrase_starts[chosen]
            at |= dict.fromkeys(["phrases", "tags"], ranges(self.phrase_starts[chosen], sizes))
            phrase_starts = starts_of(sizes)
        known = {name: values[at[name]] for name in at if (values := getattr(self, name)) is not None}
        places = tokens if self.places is None else self.places[tokens]
        return Sentences(starts_of(lengths), **known, phrase_starts=phrase_starts, places=places)

    def portions(self, chosen: Ints) -> Iterator["Sentences"]:
        """The chosen sentences, some at a time, since `take` makes a copy."""
        filled = (self.starts[chosen + 1] - self.starts[chosen]).cumsum() // _TOKENS_IN_PORTION
        return map(self.take, np.split(chosen, np.flatnonzero(np.diff(filled)) + 1))

    def tree(
        self, sentence: int, words: Sequence[str], relations: Sequence[str] = (), tags: Sequence[str] = ()
    ) -> Tree:
        """The inverse of `of` for one sentence, without the labels of its phrases."""
        one = self.take(np.array([sentence]))
        fields = {name: tuple(values.tolist()) for name, values in vars(one).items() if values is not None}
        for name, names in {"words": words, "relations": ["", *relations], "tags": ["", *tags]}.items():
            if name in fields:
                fields[name] = tuple(names[number] if number < len(names) else "" for number in fields[name])
        return Tree(
            **{name: fields[name] for name in fields.keys() - {"starts", "labels", "phrase_starts", "places"}}
        )


def check_numbers(kind: str, numbers: Ints, count: int) -> None:
    """Refuse numbers outside `range(count)`."""
    # Read as unsigned, a negative number is huge, so one pass looks at both ends.
    unsigned = numbers.astype(np.int64, copy=False).view(np.uint64)
    if numbers.size and unsigned.max() >= count:
        stray = numbers.flat[unsigned.argmax()]
        raise UserError(f"There is no {kind} number {stray}: they run from 0 to {count - 1}.")


def starts_of(lengths: Ints) -> Ints:
    """Where runs of these lengths begin when laid end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def ranges(first: Ints, lengths: Ints) -> Ints:
    """`arange(first[i], first[i] + lengths[i])` for every i, end to end."""
    shifts: Ints = (first + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def _rise_to(starts: Ints, end: int) -> bool:
    spanned = starts.ndim == 1 and len(starts) and starts[0] == 0 and starts[-1] == end
    return bool(spanned and (starts[:-1] < starts[1:]).all())


def _features(trees: Sequence[Tree]) -> NodeNumbers | None:
    """In a tree that has none, all are missing."""
    widths = {len(tree.features[0]) for tree in trees if tree.features}
    if len(widths) > 1:
        raise UserError(f"The trees differ in how many features a node has: {sorted(widths)}.")
    if not any(widths):
        return None
    missing = np.full((1, widths.pop()), np.nan)
    rows = (tree.features or missing.repeat(len(tree.words), 0) for tree in trees)
    return np.concatenate([np.array(own, np.float64) for own in rows])


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)
