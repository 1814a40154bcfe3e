"""Learning from a label at every phrase, as SST has, whatever tree the model composes along."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...config.settings import Settings
from ...core.sentences import UNLABELLED, Ints, Sentences, ranges, starts_of
from ...models.encoders.fixed import TreeEncoder
from ...models.engine.forest import STRUCTURES, Forest, constituency
from ...store.dataset import Dataset
from ..network import Network
from .label_loss import LabelLoss
from .objective import Batch, Loss

LossFor = Callable[[Ints], LabelLoss]

_SENTENCES_AT_ONCE = 10_000


def phrase_loss(network: Network, dataset: Dataset, settings: Settings) -> Loss:
    loss_for = partial(LabelLoss, manifest=dataset.manifest, settings=settings)
    split = dataset.splits["train"]
    sentences, rows, encoder = dataset.sentences, split.texts[:, 0], network.body.encoder
    if isinstance(encoder, TreeEncoder) and not encoder.is_chain:
        return _NodeLoss(network, sentences, rows, split.labels, encoder.trees, loss_for)
    return _SpanLoss(network, sentences, rows, split.labels, settings.spans, loss_for)


def labels_by_span(sentences: Sentences, rows: Ints, trees: str) -> Ints:
    """Each node of these rows gets the label that its phrase has anywhere in their own trees, if any."""
    portions, structure = partial(sentences.portions, rows), STRUCTURES[trees]
    if trees == "constituency":
        return np.concatenate([np.asarray(some.labels) for some in portions()])
    known = {phrase: UNLABELLED for some in portions() for phrase in _phrases(some, structure(some))}
    for some in portions():
        own = zip(_phrases(some, constituency(some)), np.asarray(some.labels).tolist(), strict=True)
        known.update((phrase, label) for phrase, label in own if label != UNLABELLED and phrase in known)
    return np.fromiter((known[each] for some in portions() for each in _phrases(some, structure(some))), int)


def _phrases(sentences: Sentences, forest: Forest) -> list[bytes]:
    """The words under each node. Where crossing arcs leave gaps there is no phrase, and so there are none."""
    words, (first, end, count) = sentences.words.astype(np.int32).tobytes(), forest.spans()
    end = np.where(count == end - first, end, first)
    return [words[a:b] for a, b in zip((4 * first).tolist(), (4 * end).tolist(), strict=True)]


class _NodeLoss:
    """Summed over a tree's labelled nodes, and averaged over sentences."""

    def __init__(
        self, network: Network, sentences: Sentences, rows: Ints, labels: Ints, trees: str, loss_for: LossFor
    ) -> None:
        self.network, self.sentences, self.rows = network, sentences, rows
        forests = map(STRUCTURES[trees], sentences.portions(rows))
        self.sizes, roots = np.hstack([(each.sizes, each.roots - each.starts[:-1]) for each in forests])
        self.starts = starts_of(self.sizes)
        self.labels = labels_by_span(sentences, rows, trees)
        self.labels[self.starts[:-1] + roots] = labels
        self.loss = loss_for(self.labels)

    def batch(self, examples: Ints, random: np.random.Generator) -> Batch:
        labels = self.labels[ranges(self.starts[examples], self.sizes[examples])]
        return Batch(self.sentences.take(self.rows[examples]), (labels, np.flatnonzero(labels != UNLABELLED)))

    def __call__(self, batch: Batch) -> Tensor:
        encoding, (labels, nodes) = self.network.body.forward(batch.sentences), batch.wanted
        encoder = self.network.body.encoder
        if encoder.pooling is None:
            states = encoding.states(nodes)
        else:  # the root is predicted from the pooled vector
            roots = encoding.forest.roots
            nodes = np.setdiff1d(nodes, roots)
            states = torch.cat([encoder.as_sentences(encoding.states(nodes)), encoding.sentences])
            nodes = np.concatenate([nodes, roots])
        predicted = self.network.head(states[:, None])
        return self.loss(predicted, labels[nodes], len(batch.sentences))


class _SpanLoss:
    """For models with no fixed tree: the mean over whole sentences and some random phrases of each."""

    def __init__(
        self, network: Network, sentences: Sentences, rows: Ints, labels: Ints, spans: int, loss_for: LossFor
    ) -> None:
        self.network, self.spans = network, spans
        self.sentences, self.rows, self.labels = sentences, rows, labels
        random = np.random.default_rng(0)
        parts = np.array_split(np.arange(len(rows)), 1 + len(rows) // _SENTENCES_AT_ONCE)
        self.loss = loss_for(np.concatenate([self.batch(examples, random).wanted for examples in parts]))

    def __call__(self, batch: Batch) -> Tensor:
        return self.loss(self.network.head(self.network(batch.sentences, 1)), batch.wanted)

    def batch(self, examples: Ints, random: np.random.Generator) -> Batch:
        """The whole sentences and then so many of their labelled phrases, with the labels of both."""
        some = self.sentences.take(self.rows[examples])
        forest, labels = constituency(some), np.asarray(some.labels)
        labels[forest.roots] = self.labels[examples]
        labelled = np.flatnonzero(labels != UNLABELLED)
        starts = labelled.searchsorted(forest.starts)
        drawn = random.integers(starts[:-1], starts[1:], (self.spans, len(examples)))
        nodes = np.concatenate([forest.roots, labelled[drawn.ravel()]])
        first, _, lengths = (each[nodes] for each in forest.spans())
        tokens = ranges(first, lengths)
        words, places = some.words[tokens], np.asarray(some.places)[tokens]
        return Batch(Sentences(starts_of(lengths), words, places=places), labels[nodes])
