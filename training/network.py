"""Settings become a network: word vectors, an encoder and a head."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import numpy as np
import torch
from torch import Tensor, nn

from ..core.errors import unknown
from ..core.sentences import Sentences
from ..models.cell import Cell, CellConfig
from ..models.encoder import Encoder, Encoding
from ..models.encoders import ChainEncoder, LeafRNN, MeanEncoder, TreeEncoder
from ..models.forest import STRUCTURES
from ..models.gumbel import GumbelEncoder
from ..models.ops import dropout, indices, take
from .catalogue import entry
from .settings import Settings

RANDOM_VECTOR_RANGE = 0.05
RECURRENT_WEIGHTS = (".U", ".U_f")  # as the LSTM cells name them


def make_encoder(
    model: str | type[Cell],
    inputs: int,
    hidden: int = 150,
    *,
    pooling: str = "none",
    leaf_rnn: str = "none",
    output_gate: bool = True,
    leaves: str = "gated",
    shared_directions: bool = False,
    forget_bias: float = 0.0,
    init: str = "uniform",
    relations: Sequence[str] = (),
) -> Encoder:
    """An encoder as an ordinary `torch.nn.Module`, from a model's name or from your own cell class.

    `inputs` is the size of a word's features, and `relations` names the dependency relations that the
    cell should tell apart. The other options are the settings of the same names.
    """
    config = CellConfig(inputs, hidden, output_gate, forget_bias, init, leaves, len(relations))
    if not isinstance(model, str):
        if model.trees not in STRUCTURES:
            raise unknown("kind of trees", model.trees, STRUCTURES)
        return TreeEncoder(model(config), model.trees, pooling, relations=relations)
    kind = entry(model)
    if kind.family == "mean":
        return MeanEncoder(inputs, pooling)
    module, name = kind.cell.split(":")
    cell = getattr(import_module(f"..models.cells.{module}", __package__), name)
    if kind.family == "chain":
        return ChainEncoder(cell, config, kind.layers, kind.bidirectional, shared_directions, pooling)
    rnn = None if leaf_rnn == "none" else LeafRNN(config, leaf_rnn == "bilstm", shared_directions)
    if rnn is not None:
        config = replace(config, hidden=rnn.size, leaves="given")
    if kind.family == "gumbel":
        return GumbelEncoder(cell(config), pooling, rnn)
    return TreeEncoder(cell(config), kind.trees, pooling, rnn, relations)


class SentenceEncoder(nn.Module):
    """A table of word vectors under an encoder."""

    def __init__(
        self, settings: Settings, vectors: Tensor, relations: Sequence[str], cell: type[Cell] | None = None
    ) -> None:
        super().__init__()
        self.word_dropout, self.weight_dropout = settings.word_dropout, settings.weight_dropout
        options = {"pooling", "leaf_rnn", "output_gate", "leaves", "shared_directions", "forget_bias", "init"}
        self.encoder = make_encoder(
            cell or settings.model,
            vectors.shape[1],
            settings.hidden,
            relations=relations,
            **settings.model_dump(include=options),
        )
        self.vectors: Tensor
        if settings.vectors == "fixed":
            self.register_buffer("vectors", vectors, persistent=False)  # they stay with the dataset
        else:
            self.vectors = nn.Parameter(vectors.clone())
            if settings.vectors == "random":
                nn.init.uniform_(self.vectors, -RANDOM_VECTOR_RANGE, RANDOM_VECTOR_RANGE)

    def forward(self, sentences: Sentences) -> Encoding:
        distinct, words = np.unique(sentences.words, return_inverse=True)
        # A sparse gradient lets the optimiser touch only the batch's rows.
        vectors = nn.functional.embedding(indices(distinct, self.vectors), self.vectors, sparse=True)
        if self.training and self.word_dropout:
            vectors, words = dropout(take(vectors, words), self.word_dropout, True), np.arange(len(words))
        inputs = vectors, replace(sentences, words=words)
        if not (self.training and self.weight_dropout):
            return self.encoder.forward(*inputs)
        weights = self.encoder.named_parameters()
        dropped = {
            name: dropout(U, self.weight_dropout, True)
            for name, U in weights
            if name.endswith(RECURRENT_WEIGHTS)
        }
        encoding: Encoding = torch.func.functional_call(self.encoder, dropped, inputs)
        return encoding


class Network(nn.Module):
    def __init__(self, body: SentenceEncoder, head: nn.Module) -> None:
        super().__init__()
        self.body, self.head = body, head

    def forward(self, sentences: Sentences, texts: int) -> torch.Tensor:
        """The sentence vectors of examples whose texts follow one another: (examples, texts, size)."""
        vectors = self.body.forward(sentences).sentences
        return vectors.view(-1, texts, vectors.shape[1])
