"""An encoder over a frozen transformer's features, in place of a table of word vectors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from ..config.data import DataSpec
from ..config.settings import Settings
from ..core.sentences import Ints, Sentences
from ..models.cell import Cell
from ..models.encoders.encoder import Encoding
from ..models.ops import indices
from ..store.dataset import Dataset
from ..store.features import Features, Halves
from .network import SentenceEncoder

_SPREAD = 0.4  # about that of the static word vectors, which the starting weights and the rates suit
_TOKENS_MEASURED = 20_000


class FeatureEncoder(SentenceEncoder):
    features: Features  # only in training; a trained model is handed the features of each text

    def __init__(self, settings: Settings, size: int, data: DataSpec, cell: type[Cell] | None = None) -> None:
        read = ["middle", "upper"] if settings.layers == "both" else [settings.layers]
        super().__init__(settings, torch.empty(0, size * len(read)), data, cell)
        self.groups: list[str] = [*read, "last"] if settings.text_mean else [*read]
        self.size += size * settings.text_mean
        self.centre: Tensor
        self.scale: Tensor
        self.register_buffer("centre", torch.zeros(size * len(self.groups)))
        self.register_buffer("scale", torch.ones(size * len(self.groups)))

    def learn_from(self, dataset: Dataset) -> None:
        """Each dimension is standardised by its mean and its spread in the training split."""
        assert dataset.features is not None
        self.features = dataset.features
        places = dataset.trained("places")
        sample = np.sort(np.random.default_rng(0).permutation(places)[:_TOKENS_MEASURED])
        spread, centre = torch.std_mean(self.standardised(self.features.take(self.groups, sample)), 0)
        self.centre, self.scale = centre, _SPREAD / torch.where(spread > 1e-3, spread, 1)

    def standardised(self, features: Sequence[Halves]) -> Tensor:
        """From (tokens, size) for each of its groups to (tokens, groups * size)."""
        joined = torch.from_numpy(features[0] if len(features) == 1 else np.concatenate(features, 1))
        return joined.to(self.centre.device).float().sub_(self.centre).mul_(self.scale)

    def look_up(self, sentences: Sentences) -> tuple[Tensor, Ints]:
        assert sentences.places is not None
        vectors = self.standardised(self.features.take(self.groups, sentences.places))
        return vectors, np.arange(len(vectors))

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        """With `text_mean`, the last group goes past the encoder, as its mean over each text."""
        if self.size == self.encoder.size:
            return super().encode(vectors, sentences)
        read, last = vectors.tensor_split([self.encoder.inputs], 1)
        encoding = super().encode(read.contiguous(), sentences)
        means = embedding_bag(indices(sentences.words, last), last, indices(sentences.starts[:-1], last))
        return replace(encoding, sentences=torch.cat([encoding.sentences, means], 1))
