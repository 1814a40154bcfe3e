"""Settings become a network: word vectors, an encoder and a head."""

from dataclasses import replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from ..config.data import DataSpec
from ..config.models import unread_by_encoder
from ..config.settings import Settings
from ..core.sentences import Ints, Sentences, check_numbers
from ..models.cell import Cell
from ..models.encoders.encoder import Encoding
from ..models.kernels import distinct
from ..models.ops import dropout, indices, take
from .building import build_encoder

RANDOM_VECTOR_RANGE = 0.05
RANDOM_NAME_RANGE = 1.0  # of the vectors of nodes' names


class SentenceEncoder(nn.Module):
    """A table of word vectors under an encoder."""

    def __init__(
        self, settings: Settings, vectors: Tensor, data: DataSpec, cell: type[Cell] | None = None
    ) -> None:
        super().__init__()
        self.word_dropout = settings.word_dropout
        # A recipe may set weight_dropout for a model that ignores it.
        takes_it = "weight_dropout" not in unread_by_encoder(settings.model, settings.leaf_rnn)
        self.weight_dropout = settings.weight_dropout if takes_it else 0.0
        self.encoder = build_encoder(cell or settings.model, vectors.shape[1], data, settings)
        self.means = data.nodes.means if data.nodes else ()
        # Rows that this run never trains, with the rows whose mean they take.
        self.unmet: list[tuple[Ints, Ints]] = []
        self.size = self.encoder.size  # of a sentence vector
        self.vectors: Tensor
        if settings.vectors == "fixed":
            self.register_buffer("vectors", vectors, persistent=False)  # they stay with the dataset
        else:
            self.vectors = nn.Parameter(vectors.clone())
            if settings.vectors == "random":
                reach = RANDOM_NAME_RANGE if data.nodes else RANDOM_VECTOR_RANGE
                nn.init.uniform_(self.vectors, -reach, reach)

    def train(self, mode: bool = True) -> Self:
        """Before it is scored, a kind of node with no rare names in training gets the mean of its names."""
        if not mode and isinstance(self.vectors, nn.Parameter):
            for rows, sources in self.unmet:
                self.vectors.data[rows] = self.vectors.data[sources].mean(0)
            for row, end in self.means:
                self.vectors.data[row] = self.vectors.data[row + 1 : end].mean(0)
        return super().train(mode)

    def forward(self, sentences: Sentences) -> Encoding:
        vectors, words = self.look_up(sentences)
        if self.training and self.word_dropout:
            vectors, words = dropout(take(vectors, words), self.word_dropout, True), np.arange(len(words))
        return self.encode(vectors, replace(sentences, words=words))

    def look_up(self, sentences: Sentences) -> tuple[Tensor, Ints]:
        """The vectors that a batch needs, and each token's row among them."""
        rows, words = distinct(sentences.words)
        check_numbers("word", rows, len(self.vectors))
        # A sparse gradient lets the optimiser touch only the batch's rows.
        return nn.functional.embedding(indices(rows, self.vectors), self.vectors, sparse=True), words

    def encode(self, vectors: Tensor, sentences: Sentences) -> Encoding:
        """The sentences' words are rows of `vectors`."""
        if not (self.training and self.weight_dropout):
            return self.encoder.forward(vectors, sentences)
        dropped = {
            f"{path}.{name}": dropout(getattr(cell, name), self.weight_dropout, True)
            for path, cell in self.encoder.named_modules()
            if isinstance(cell, Cell)
            for name in cell.recurrent_matrices
        }
        encoding: Encoding = torch.func.functional_call(self.encoder, dropped, (vectors, sentences))
        return encoding

    @property
    def gives_a_state(self) -> bool:
        """Whether a sentence's vector is a node's state, with nothing pooled or joined to it."""
        return self.encoder.pooling is None and self.size == self.encoder.size


class Network(nn.Module):
    def __init__(self, body: SentenceEncoder, head: nn.Module) -> None:
        super().__init__()
        self.body, self.head = body, head

    def forward(self, sentences: Sentences, texts: int) -> torch.Tensor:
        """The sentence vectors of examples whose texts follow one another: (examples, texts, size)."""
        vectors = self.body.forward(sentences).sentences
        return vectors.view(-1, texts, vectors.shape[1])
