"""The encoders whose structure is known before they run: trees, chains and the mean."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from ...core.errors import UserError
from ...core.sentences import Ints, Sentences
from ..cell import Cell, CellConfig
from ..cells.child_sum import ChildSum
from ..engine.compose import Composed, compose
from ..engine.forest import NO_WORD, STRUCTURES, Forest, chain
from ..ops import take
from .encoder import Encoder, Encoding, at_nodes, joined


class TreeEncoder(Encoder):
    """A cell along each sentence's tree."""

    def __init__(
        self,
        cell: Cell,
        trees: str,
        pooling: str = "none",
        leaf_rnn: "LeafRNN | None" = None,
        relations: Sequence[str] = (),
    ) -> None:
        super().__init__(cell.config.inputs, cell.hidden, pooling, relations)
        self.cell, self.trees, self.leaf_rnn = cell, trees, leaf_rnn
        self.is_chain = trees == "chain"

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        forest, words = STRUCTURES[self.trees](sentences), sentences.words
        if self.leaf_rnn is not None:
            vectors, words = self.leaf_rnn(vectors, sentences), np.arange(len(words))
        words = np.where(forest.tokens == NO_WORD, NO_WORD, words[forest.tokens])
        if self.marks is not None and self.marks_own_nodes:
            features = sentences.features if len(words) == len(sentences.words) else None
            vectors, words = self.marks(vectors, words, forest.roles, features)
        composed = compose(self.cell, vectors, words, forest)
        rows, gates = composed.schedule.rows, partial(_forget_gates, composed, forest)
        return Encoding(take(composed.h, rows[forest.roots]), forest, [(composed.h, rows)], gates)


class Pass(NamedTuple):
    """One layer in one direction."""

    composed: Composed
    rows: Ints  # (tokens,)
    last: Ints  # (sentences,) the row after the whole sentence is read


class ChainEncoder(Encoder):
    """An LSTM. Each direction is its own stack; a sentence joins the last state of every layer of each."""

    is_chain = True

    def __init__(
        self,
        cell: type[Cell],
        config: CellConfig,
        layers: int = 1,
        bidirectional: bool = False,
        shared_directions: bool = False,
        pooling: str = "none",
    ) -> None:
        directions = [False, True] if bidirectional else [False]
        super().__init__(config.inputs, config.hidden * layers * len(directions), pooling)
        # Directions that share weights run as one batch.
        self.directions = [directions] if shared_directions else [[backward] for backward in directions]
        configs = [config] + [replace(config, inputs=config.hidden)] * (layers - 1)
        self.stacks = nn.ModuleList(nn.ModuleList(map(cell, configs)) for _ in self.directions)

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        passes, forest = self.passes(vectors, sentences), chain(sentences)
        last = joined([take(one.composed.h, one.last) for one in passes])
        gates = partial(_forget_gates, passes[0].composed, forest)
        return Encoding(last, forest, [(one.composed.h, one.rows) for one in passes], gates)

    def passes(self, vectors: Tensor, sentences: Sentences) -> list[Pass]:
        passes = []
        for stack, directions in zip(self.stacks, self.directions, strict=True):
            cells = [cell for cell in stack.children() if isinstance(cell, Cell)]
            forests = [chain(sentences, backward) for backward in directions]
            x, words, both = vectors, np.concatenate([sentences.words] * len(forests)), _side_by_side(forests)
            for cell in cells:
                composed = compose(cell, x, words, both)
                x, words = composed.h, composed.schedule.rows
                for forest, rows in zip(forests, words.reshape(len(forests), -1), strict=True):
                    passes.append(Pass(composed, rows, rows[forest.roots]))
        return passes


class LeafRNN(ChainEncoder):
    """Gives each word the [h, c] of an LSTM over its sentence."""

    def __init__(self, config: CellConfig, bidirectional: bool, shared_directions: bool) -> None:
        super().__init__(ChildSum, config, 1, bidirectional, shared_directions)

    def __call__(self, vectors: Tensor, sentences: Sentences) -> Tensor:
        passes = self.passes(vectors, sentences)
        h = [take(one.composed.h, one.rows) for one in passes]
        return joined(h + [take(one.composed.c, one.rows) for one in passes])


class MeanEncoder(Encoder):
    """A word's state is its vector. With no other pooling, a sentence is their mean."""

    is_chain = True

    def __init__(self, inputs: int, pooling: str = "none") -> None:
        super().__init__(inputs, inputs, "mean" if pooling == "none" else pooling)
        if self.with_root:
            raise UserError(f"The mean has no root, so it cannot take the pooling {pooling}.")

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        to_be_pooled = vectors[:0]
        return Encoding(to_be_pooled, chain(sentences), [(vectors, sentences.words)])


def _side_by_side(forests: list[Forest]) -> Forest:
    if len(forests) == 1:
        return forests[0]
    one, other = forests
    return Forest(
        np.concatenate([one.starts, one.starts[-1] + other.starts[1:]]),
        np.concatenate([one.parents, other.parents]),
        np.concatenate([one.tokens, other.tokens]),
    )


def _forget_gates(composed: Composed, forest: Forest) -> Tensor | None:
    """The gates of the schedule's edges, moved to the nodes at their lower ends."""
    gates, schedule = composed.forget_gates(), composed.schedule
    if gates is None:
        return None
    nodes, parents = forest.edges()
    order = parents.argsort(kind="stable")
    nodes, parents = nodes[order], parents[order]
    among_siblings = np.arange(len(nodes)) - parents.searchsorted(parents)
    return at_nodes(take(gates, schedule.edge_starts[schedule.rows[parents]] + among_siblings), nodes, forest)
