"""The Gumbel Tree-LSTM's rounds on the CPU. It gives what `encoders/gumbel.py` gives under autograd.

A *candidate* is the phrase that two neighbours would make. A merge changes only the two candidates beside
it, so each is composed once and then kept. One that is passed over matters through its score alone. So the
gradient that it sends to its halves is always the same vector, times that round's gradient of its score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....core.sentences import Ints
from ...compiling import compiled, summing
from ...kernels import Floats, add_rows
from ..rounds import Round
from ..schedule import Schedule
from ..trace import Trace
from .passes import TracedPass


class _Played(NamedTuple):
    starts: Ints  # (sentences + 1,) where each sentence's candidates begin
    candidates: Ints  # (candidates,) each one's pair
    after: Ints  # (candidates,) the phrase that stands in its place after the merge
    shares: Floats  # (candidates,) the softmax of the scores
    merges: slice  # the pairs that were merged


class GumbelPass:
    """The cell runs on *pairs*: first the merges, round by round, and then the candidates.

    Phrases are numbered as the result's rows are, the leaves and then the merges.
    """

    def __init__(
        self,
        trace: Trace,
        rounds: Sequence[Round],
        noise: list[Floats],
        arrays: list[Floats],
        for_gradients: bool,
    ) -> None:
        (self.leaves, self.query, *weights), self.rounds, self.noise = arrays, rounds, noise
        self.merges = self.pairs = sum(len(one.counts) for one in rounds)
        # For each merge there is a candidate at the start, and it makes at most two more.
        self.room = room = 4 * self.merges
        x, words = np.zeros((1, trace.tables[0].width), self.leaves.dtype), np.zeros(3 * room, np.int64)
        self.cell = TracedPass(trace, Schedule.of_pairs(room), x, words, weights, for_gradients)
        self.halves = np.empty((room, 2), np.int64)  # the phrases of each pair
        self.played: list[_Played] = []
        self.choices: list[int] = []  # each merge's place in its sentence

    def forward(self) -> tuple[Floats, Floats]:
        tokens, n = len(self.leaves), len(self.query)
        self.made = np.empty((2, tokens + self.merges, n), self.leaves.dtype)  # h and c of each phrase
        self.made[:, :tokens] = self.leaves.reshape(tokens, 2, n).transpose(1, 0, 2)
        self.states = self.cell.start()
        self.h, self.c = (states[2 * self.room :] for states in self.states)  # of each pair
        self.scores = np.empty(self.room, self.leaves.dtype)
        phrases, to_right = (
            np.arange(tokens),
            np.full(tokens, -1),
        )  # and each one's pair with the next, if known
        for number, current in enumerate(self.rounds):
            new = current.lefts[to_right[current.lefts] < 0]
            to_right[new] = self._new_candidates(phrases[new], phrases[new + 1])
            phrases, to_right = self._play(
                current, self.noise[number] if self.noise else 0, phrases, to_right
            )
        self._compose(slice(0, self.merges))
        return self.made[0], self.made[1]

    def _new_candidates(self, lefts: Ints, rights: Ints) -> Ints:
        new = slice(self.pairs, self.pairs + len(lefts))
        self.pairs = new.stop
        self.halves[new, 0], self.halves[new, 1] = lefts, rights
        self._compose(new)
        self.scores[new] = self.h[new] @ self.query
        return np.arange(new.start, new.stop)

    def _play(self, current: Round, noise: Floats | int, phrases: Ints, to_right: Ints) -> tuple[Ints, Ints]:
        """Merge the best candidate of each sentence. Returns both arrays for the next round."""
        counts, starts, lefts, places, shape = current
        candidates, table = to_right[lefts], np.full(shape, -np.inf, self.scores.dtype)
        table.flat[places] = self.scores[candidates]
        table += noise
        choice, shares = table.argmax(1), np.exp(table - table.max(1, keepdims=True))
        shares = (shares / shares.sum(1, keepdims=True)).flat[places]

        best, merges = starts[:-1] + choice, slice(len(self.choices), len(self.choices) + len(counts))
        merged, chosen = len(self.leaves) + np.arange(merges.start, merges.stop), candidates[best]
        self.halves[merges] = self.halves[chosen]
        self.made[:, merged] = self.h[chosen], self.c[chosen]
        self.choices += choice.tolist()

        phrases[lefts[best]] = merged
        to_right[lefts[best]] = to_right[lefts[best[choice > 0] - 1]] = -1  # the two candidates beside it
        staying = lefts + (np.arange(len(lefts)) > best.repeat(counts))
        self.played.append(_Played(starts, candidates, phrases[staying], shares, merges))
        return phrases[staying], to_right[staying]

    def _compose(self, pairs: slice) -> None:
        for states, made in zip(self.states, self.made, strict=True):
            states[2 * pairs.start : 2 * pairs.stop] = made[self.halves[pairs].ravel()]
        self.cell.forward_over(2 * self.room + pairs.start, 2 * self.room + pairs.stop)

    def backward(self, dh: Floats, dc: Floats) -> list[Floats | None]:
        tokens, candidates = len(self.leaves), slice(self.merges, self.pairs)
        given, d_made = np.stack([dh, dc]), np.zeros_like(self.made)  # from outside, and from later rounds
        d_scores, d_states = np.zeros(self.pairs, dh.dtype), self._start_back()
        if self.noise:  # Without it the choice is a plain argmax, which has no gradient.
            slopes = self._back(d_states, candidates, [self.query, 0])
            d_states = self._start_back()
        pairs = self.halves, self.h, self.c
        for starts, of_round, after, shares, merges in reversed(self.played):
            first = tokens + merges.start
            if self.noise:
                d_round = _d_scores(starts, of_round, after, shares, pairs, self.made, d_made, given, first)
                d_scores[of_round] += d_round
            merged, halves = slice(first, tokens + merges.stop), slice(2 * merges.start, 2 * merges.stop)
            d_halves = self._back(d_states, merges, d_made[:, merged] + given[:, merged])[:, halves]
            for part in range(2):  # h and c
                add_rows(d_made[part], self.halves[merges].ravel(), d_halves[part])
                if self.noise:
                    _add_scaled(d_made[part], self.halves, of_round, d_round, slopes[part])
        self._back(d_states, candidates, [np.outer(d_scores[candidates], self.query), 0])
        d_leaves = np.concatenate(d_made[:, :tokens] + given[:, :tokens], 1)
        _, *d_weights = self.cell.gradients(2 * self.room + self.pairs)
        return [d_leaves, d_scores[candidates] @ self.h[candidates], *d_weights]

    def _start_back(self) -> Floats:
        d_states = np.zeros((2, *self.states[0].shape), self.made.dtype)
        self.cell.start_back(*d_states)
        return d_states

    def _back(self, d_states: Floats, pairs: slice, gradients: Sequence[Floats | int] | Floats) -> Floats:
        """From the gradients of these pairs' h and c to those of their halves, in rows 2k and 2k + 1."""
        first, end = 2 * self.room + pairs.start, 2 * self.room + pairs.stop
        d_states[0, first:end], d_states[1, first:end] = gradients
        self.cell.back_over(first, end)
        return d_states

    def forget_gates(self) -> Floats | None:
        """(2 * merges, hidden)"""
        gates = self.cell.forget_gates()
        return None if gates is None else gates[: 2 * self.merges]


@compiled
def _d_scores(
    starts: Ints,
    candidates: Ints,
    after: Ints,
    shares: Floats,
    pairs: tuple[Ints, Floats, Floats],
    made: Floats,
    d_made: Floats,
    given: Floats,
    first_merged: int,
) -> Floats:
    """The straight-through gradient of a round's scores: what each other choice would have changed."""
    halves, d_chosen = pairs[0], np.zeros_like(shares)
    for sentence in range(len(starts) - 1):
        first, end, from_later = starts[sentence], starts[sentence + 1], 0.0
        for k in range(end - 1, first - 1, -1):
            pair, own, shifted = candidates[k], 0.0, 0.0
            for part in range(2):
                candidate, d_here = (pairs[2] if part else pairs[1])[pair], d_made[part, after[k]]
                left, right = made[part, halves[pair, 0]], made[part, halves[pair, 1]]
                own += _dot(d_here, candidate) + _dot(given[part, first_merged + sentence], candidate)
                own -= _dot(d_here, left)
                shifted += _dot(d_here, right) - _dot(d_here, left)
            d_chosen[k] = own + from_later
            from_later += shifted  # A merge further left would have put the right half in this place.
        d_chosen[first:end] -= _dot(shares[first:end], d_chosen[first:end])
    return shares * d_chosen


@summing
def _dot(one: Floats, other: Floats) -> float:
    total = one.dtype.type(0)
    for j in range(len(one)):
        total += one[j] * other[j]
    return total  # type: ignore[return-value]


@compiled
def _add_scaled(d_made: Floats, halves: Ints, candidates: Ints, d_scores: Floats, slopes: Floats) -> None:
    for k, pair in enumerate(candidates):
        for side in range(2):
            target, slope, scale = d_made[halves[pair, side]], slopes[2 * pair + side], d_scores[k]
            for j in range(len(slope)):
                target[j] += scale * slope[j]
