"""The sentences nearest to a query: by the model, and by the cosine of mean word vectors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from ..core.errors import UserError
from ..corpora.corpus import Text
from ..training.trainer import batches
from .evaluation import own_examples
from .predictor import Predictor
from .reader import Batch
from .streaming import BATCH_SIZE, in_batches, read_one


class Neighbour(NamedTuple):
    text: str
    model: float  # the predicted relatedness or, in other tasks, the cosine of the sentence vectors
    mean_vectors: float


class Neighbours(NamedTuple):
    by_model: list[Neighbour]
    by_mean_vectors: list[Neighbour]


def neighbours(
    predictor: Predictor, query: Text, among: Iterable[Text] | None, split: str, count: int
) -> Neighbours:
    """Each distinct sentence counts once, and the query itself is left out."""
    asked = read_one(predictor.reader, query, 1)
    asked_vectors, asked_mean = predictor.encode(asked), _mean_vectors(predictor, asked)

    def measure(batch: Batch) -> Iterator[Neighbour]:
        texts = map(batch.text, range(len(batch.sentences)))
        related = _relatedness(predictor, asked_vectors, predictor.encode(batch))
        return map(
            Neighbour, texts, related, cosine_similarity(asked_mean, _mean_vectors(predictor, batch)).tolist()
        )

    found: Iterator[Neighbour | None]
    if among is None:
        dataset = own_examples(predictor)
        stored = batches(np.unique(dataset.split(split).texts), BATCH_SIZE)
        found = (each for rows in stored for each in measure(predictor.reader.stored(dataset, rows)))
    else:
        found = in_batches(predictor.reader, among, 1, measure)
    itself = {asked.text(0), replace(asked, given=()).text(0)}  # as it was given, and as it would be stored
    others = (each for each in found if each and each.text not in itself)

    nearest = Neighbours([], [])
    while some := list(islice(others, BATCH_SIZE)):
        distinct = {each.text: each for each in [*nearest.by_model, *nearest.by_mean_vectors, *some]}.values()
        nearest = Neighbours(
            nlargest(count, distinct, key=lambda each: each.model),
            nlargest(count, distinct, key=lambda each: each.mean_vectors),
        )
    if not nearest.by_model:
        raise UserError("There is no other sentence to compare the query with.")
    return nearest


def _relatedness(predictor: Predictor, query: list[Tensor], others: list[Tensor]) -> list[float]:
    """Each member brings its vector of the query, (1, size), and of the others, (sentences, size)."""
    sides = list(zip(query, others, strict=True))
    if not predictor.manifest.task_spec.scores_pairs:
        return torch.stack([cosine_similarity(one, many) for one, many in sides]).mean(0).tolist()
    pairs = [torch.stack([one.expand_as(many), many], 1).flatten(0, 1) for one, many in sides]
    return [*map(float, predictor.predictions(predictor.members, pairs))]


def _mean_vectors(predictor: Predictor, batch: Batch) -> Tensor:
    """Of the word vectors before training, or of a transformer's last layer: (sentences, size)."""
    features, sentences = batch.features, batch.sentences
    tokens = features["last"] if features else predictor.reader.vectors(batch.words)[sentences.words]
    sums = np.add.reduceat(tokens, sentences.starts[:-1], dtype=np.float32)
    return torch.from_numpy(sums / sentences.lengths[:, None])
