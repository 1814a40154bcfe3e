"""Loops over rows that NumPy has no fast call for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.sentences import Ints
from .compiling import compiled

Floats = NDArray[np.floating[Any]]


@compiled
def add_rows(total: Floats, rows: Ints, values: Floats) -> None:
    """`total[rows] += values`, where a row may be named twice."""
    for n in range(len(rows)):
        target, source = total[rows[n]], values[n]
        for j in range(len(source)):
            target[j] += source[j]


@compiled
def distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """Each number once, in the order of their first coming, and each one's place among those."""
    slots = 4
    while slots < 2 * len(numbers):
        slots *= 2
    table, found, places, count = np.full(slots, -1), np.empty_like(numbers), np.empty_like(numbers), 0
    for k, number in enumerate(numbers):
        slot = (number * 0x9E3779B1 >> 16) & (slots - 1)
        while table[slot] >= 0 and found[table[slot]] != number:
            slot = (slot + 1) & (slots - 1)
        if table[slot] < 0:
            table[slot], found[count] = count, number
            count += 1
        places[k] = table[slot]
    return found[:count], places


@compiled
def keep_drawn(
    values: Floats, draws: NDArray[np.uint16], least: np.uint16, scale: np.floating[Any]
) -> Floats:
    """`values * scale` where the draw is at least `least`, and 0 elsewhere."""
    kept, zero = np.empty_like(values), scale - scale
    for j in range(len(values)):
        kept[j] = values[j] * (scale if draws[j] >= least else zero)
    return kept


@compiled
def argmax_rows(values: Floats, starts: Ints) -> Ints:
    """For each run of rows and each column, the row of the largest value."""
    winners = np.empty((len(starts) - 1, values.shape[1]), np.int64)
    for run in range(len(starts) - 1):
        winner, largest = winners[run], values[starts[run]].copy()
        winner[:] = starts[run]
        for row in range(starts[run] + 1, starts[run + 1]):
            for j in range(len(largest)):
                wins = values[row, j] > largest[j]
                winner[j] = row if wins else winner[j]
                largest[j] = values[row, j] if wins else largest[j]
    return winners
