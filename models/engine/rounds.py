"""The rounds in which a learned tree is built. Each merges one pair of neighbours in every sentence.

A sentence drops out once it is one phrase. So the layout of a round depends on the lengths alone.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core.sentences import Ints, ranges, starts_of


class Round(NamedTuple):
    counts: Ints  # (sentences,) how many pairs of neighbours each has
    starts: Ints  # (sentences + 1,) where they begin among all the pairs
    lefts: Ints  # (pairs,) each one's left half, among the phrases that the round starts with
    places: Ints  # (pairs,) its place in a table that has a row for each sentence
    shape: tuple[int, int]  # of that table


def rounds_of(lengths: Ints) -> Iterator[Round]:
    while len(counts := lengths[lengths > 1] - 1):
        lefts, width = ranges(starts_of(lengths)[:-1][lengths > 1], counts), int(counts.max())
        places = ranges(np.arange(len(counts)) * width, counts)
        yield Round(counts, starts_of(counts), lefts, places, (len(counts), width))
        lengths = counts
