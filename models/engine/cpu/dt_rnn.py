"""The dependency-tree RNNs' CPU pass. Each level's edges are sorted by kind, so a kind is one product.

A trace cannot choose among matrices, so this pass is written by hand.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....core.sentences import Ints
from ...compiling import compiled
from ...kernels import Floats, add_rows
from ..schedule import Schedule


@dataclass
class DTPass:
    schedule: Schedule
    x: Floats  # the projected words
    words: Ints  # (rows,) each one's row of x
    weights: list[Floats]
    kinds: Ints  # (edges,) which of the weights a child meets

    def forward(self) -> tuple[Floats, Floats]:
        self._sort_edges()
        self.h = h = np.empty((len(self.words), self.x.shape[1]), self.x.dtype)
        self.sizes = _sizes(self.schedule.parent_rows, self.schedule.children, h)[:, None]
        self.weighted = np.empty((len(self.children), h.shape[1]), h.dtype)  # n_k h_k
        totals, products = self.x.take(self.words, 0), np.empty_like(self.weighted)
        for (first, end), edges, groups in self.levels:
            below = self.children[edges]
            np.multiply(h.take(below, 0), self.sizes[below], self.weighted[edges])
            for kind, some in groups:
                np.dot(self.weighted[some], self.weights[kind], products[some])
            add_rows(totals, self.parents[edges], products[edges])
            np.tanh(totals[first:end] / self.sizes[first:end], h[first:end])
        return h, self.sizes.repeat(h.shape[1], 1)

    def backward(self, dh: Floats, dc: Floats) -> list[Floats | None]:
        d_totals, dx = (1 - self.h * self.h) / self.sizes, np.zeros_like(self.x)
        d_products, d_weighted = np.empty_like(self.weighted), np.empty_like(self.weighted)
        for (first, end), edges, groups in reversed(self.levels):
            below = self.children[edges]
            d_totals[first:end] *= dh[first:end]
            d_totals.take(self.parents[edges], 0, d_products[edges], "clip")
            for kind, some in groups:
                # Transposing the few rows costs far less than transposing the matrix.
                d_weighted[some] = np.dot(self.weights[kind], d_products[some].T.copy()).T
            add_rows(dh, below, d_weighted[edges] * self.sizes[below])
        add_rows(dx, self.words, d_totals)
        # A kind that the batch lacks has no gradient, so the optimiser leaves its matrix alone.
        by_kind = (np.flatnonzero(self.sorted_kinds == kind) for kind in range(len(self.weights)))
        return [dx, *(self.weighted[own].T @ d_products[own] if len(own) else None for own in by_kind)]

    def _sort_edges(self) -> None:
        schedule, count = self.schedule, len(self.weights)
        keys = (schedule.level_starts.searchsorted(schedule.parent_rows, "right") - 1) * count + self.kinds
        order = keys.argsort(kind="stable")
        self.children, self.parents = schedule.children[order], schedule.parent_rows[order]
        self.sorted_kinds = self.kinds[order]
        present, starts = np.unique(keys[order], return_index=True)
        groups: list[list[tuple[int, slice]]] = [[] for _ in schedule.bounds]
        for key, edges in zip(present.tolist(), pairwise([*starts.tolist(), len(keys)]), strict=True):
            groups[key // count].append((key % count, slice(*edges)))
        self.levels = [
            (rows, schedule.edges(*rows), own) for rows, own in zip(schedule.bounds, groups, strict=True)
        ]


@compiled
def _sizes(parents: Ints, children: Ints, like: Floats) -> Floats:
    """How many words are under each row."""
    sizes = np.ones(len(like), like.dtype)
    for edge in range(len(children)):
        sizes[parents[edge]] += sizes[children[edge]]
    return sizes
