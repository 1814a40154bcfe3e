"""The Gumbel Tree-LSTM of Choi et al. (2018), which learns which adjacent pair to merge next."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

from ...core.sentences import Ints, Sentences
from ...core.trees import binary_tree
from ..cell import BuiltinCell, Cell, Children
from ..engine.cpu.autograd import as_tensor, on_cpu
from ..engine.cpu.gumbel import GumbelPass
from ..engine.forest import NO_WORD, Forest, binary
from ..engine.rounds import Round, rounds_of
from ..engine.tracing import built_in_trace
from ..ops import as_numpy, indices, numpy_can_take, sum_into, take
from .encoder import Encoder, Encoding, at_nodes
from .fixed import LeafRNN


class _Built(NamedTuple):
    h: Tensor  # (leaves + merges, hidden), the merges round by round
    c: Tensor
    choices: list[int]  # each merge's place in its sentence
    forget_gates: Callable[[], Tensor | None]  # (2 * merges, hidden)


class GumbelEncoder(Encoder):
    """Every round weighs all adjacent pairs, so time and memory grow with the square of the length."""

    def __init__(self, cell: BuiltinCell, pooling: str = "none", leaf_rnn: LeafRNN | None = None) -> None:
        super().__init__(cell.config.inputs, cell.hidden, pooling)
        self.cell, self.leaf_rnn = cell, leaf_rnn
        self.query = nn.Parameter(torch.randn(cell.hidden) * 0.01)

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        if self.leaf_rnn is None:
            x = self.cell.project(vectors)
            leaves = take(torch.cat(self.cell.leaf(x)[:2], 1), sentences.words)  # (tokens, 2 * hidden)
        else:
            x = leaves = self.leaf_rnn(vectors, sentences)
        rounds = list(rounds_of(sentences.lengths))
        noise = [-leaves.new_empty(one.shape).exponential_().log() for one in rounds if self.training]
        if rounds and numpy_can_take(leaves):
            built = self._on_cpu(x, leaves, rounds, noise)
        else:
            built = _under_autograd(self.cell, self.query, leaves, rounds, noise)
        forest, rows = _replay(sentences, built.choices)
        forget_gates = partial(_forget_gates, built, forest, rows)
        return Encoding(take(built.h, rows[forest.roots]), forest, [(built.h, rows)], forget_gates)

    def _on_cpu(self, x: Tensor, leaves: Tensor, rounds: list[Round], noise: list[Tensor]) -> _Built:
        def again(leaves: Tensor, query: Tensor, *weights: Tensor) -> Any:
            return _under_autograd(self.cell.with_step_weights(weights), query, leaves, rounds, noise)[:2]

        trace, weights = built_in_trace(self.cell, x)
        inputs = [leaves, self.query, *weights]
        arrays = [*map(as_numpy, inputs)]
        walk = GumbelPass(trace, rounds, [*map(as_numpy, noise)], arrays, torch.is_grad_enabled())
        return _Built(*on_cpu(walk, again, *inputs), walk.choices, lambda: as_tensor(walk.forget_gates()))


def _under_autograd(
    cell: Cell, query: Tensor, leaves: Tensor, rounds: list[Round], noise: list[Tensor]
) -> _Built:
    phrases, made, choices, gates = leaves, [leaves], [], []
    for number, (counts, starts, lefts, places, shape) in enumerate(rounds):
        both = take(phrases, np.stack([lefts, lefts + 1], 1).ravel())  # (2 * pairs, 2 * hidden)
        h, c = both.chunk(2, 1)
        state = cell.step(h[:0], Children(h, c, np.arange(len(lefts)).repeat(2), len(lefts)))

        at = indices(places, phrases)
        scores = phrases.new_full(shape, -torch.inf).put(at, state.h @ query)
        scores = scores + noise[number] if noise else scores
        choice = scores.argmax(1)
        chosen = one_hot(choice, shape[1]).to(scores.dtype)
        if noise:  # The choice is hard, but it passes on the gradient of a softmax.
            shares = scores.softmax(1)
            chosen = chosen + (shares - shares.detach())
        here, reached = (mask.flatten()[at, None] for mask in (chosen, chosen.cumsum(1)))

        merged = here * torch.cat([state.h, state.c], 1)
        left, right = both.view(len(lefts), 2, -1).unbind(1)
        phrases = merged + (1 - reached) * left + (reached - here) * right
        made.append(sum_into(merged, np.arange(len(counts)).repeat(counts), len(counts)))
        choices.append(choice)
        forget = torch.as_tensor(state.forget).detach().view(len(lefts), 2, -1)
        gates.append(forget[choice + indices(starts[:-1], choice)].flatten(0, 1))
    h, c = torch.cat(made).chunk(2, 1)
    return _Built(
        h, c, torch.cat(choices).tolist() if rounds else [], lambda: torch.cat(gates) if rounds else None
    )


def _replay(sentences: Sentences, choices: list[int]) -> tuple[Forest, Ints]:
    """The trees that the choices built, and each node's row among the leaves and merges in their order."""
    gaps = [list(range(length - 1)) for length in sentences.lengths.tolist()]
    gap_rows = [[0] * len(open_gaps) for open_gaps in gaps]
    made = enumerate(choices, len(sentences.words))
    for round_ in range(max(map(len, gaps))):
        for open_gaps, rows_of_gaps in zip(gaps, gap_rows, strict=True):
            if round_ < len(rows_of_gaps):
                row, choice = next(made)
                rows_of_gaps[open_gaps.pop(choice)] = row
    # The last merge is the top split.
    forest = binary(sentences, np.concatenate([binary_tree([-row for row in rows]) for rows in gap_rows]))
    rows = forest.tokens.copy()
    rows[rows == NO_WORD] = [row for rows_of_gaps in gap_rows for row in rows_of_gaps]
    return forest, rows


def _forget_gates(built: _Built, forest: Forest, rows: Ints) -> Tensor | None:
    if (gates := built.forget_gates()) is None:
        return None
    nodes, parents = forest.edges()
    merges = rows[parents] - (len(rows) - len(built.choices))
    return at_nodes(take(gates, 2 * merges + (nodes > parents)), nodes, forest)
