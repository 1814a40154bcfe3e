"""The contract that every task meets: a head, a loss, and how outputs become predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor, nn

from ...config.settings import Settings
from ...core.sentences import Ints, Sentences
from ...store.dataset import Dataset, Manifest
from ...store.runs import Prediction, Run
from ...store.saved import OutputVocabulary, Saved
from ..network import Network


class Batch(NamedTuple):
    sentences: Sentences
    wanted: Any  # what the network should give for them, in the form that the loss takes


class Loss(Protocol):
    def batch(self, examples: Ints, random: np.random.Generator) -> Batch:
        """All that can be made ready without the network. Any random choice is drawn from the generator."""

    def __call__(self, batch: Batch) -> Tensor: ...


class Trained(NamedTuple):
    """One run of a saved model."""

    saved: Saved
    run: Run

    @property
    def manifest(self) -> Manifest:
        return self.saved.manifest


class Objective:
    output_vocabulary: OutputVocabulary | None = None  # what it can write, if it generates text

    def __init__(self, manifest: Manifest, settings: Settings) -> None:
        self.manifest, self.settings = manifest, settings
        self.texts = manifest.task_spec.texts  # in one example

    @classmethod
    def of(cls, data: Dataset | Trained, settings: Settings) -> Self:
        """For training on a dataset, or for a trained model."""
        return cls(data.manifest, settings)

    def head(self, size: int) -> nn.Module:
        raise NotImplementedError

    def loss(self, network: Network, dataset: Dataset) -> Loss:
        return _ExampleLoss(self, network, dataset)

    def wanted(self, labels: Any, dataset: Dataset) -> Any:
        """Some examples' stored labels, as `compare` takes them."""
        return labels

    def compare(self, head: nn.Module, vectors: Tensor, wanted: Any) -> Tensor:
        """The loss of sentence vectors, (examples, texts, size)."""
        raise NotImplementedError

    def predict(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[Prediction]:
        """What one head predicts from its sentence vectors, or several heads together, each from its own."""
        raise NotImplementedError

    def probabilities(self, heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> list[dict[str, float]]:
        """For each example, those of its classes, if the task has any."""
        return [{} for _ in range(len(vectors[0]))]

    def support(self, head: nn.Module, vectors: Tensor, prediction: Prediction) -> Tensor:
        """How strongly the head gives this prediction for one example. Saliency is its gradient."""
        raise NotImplementedError


@dataclass(frozen=True)
class _ExampleLoss:
    objective: Objective
    network: Network
    dataset: Dataset

    def batch(self, examples: Ints, random: np.random.Generator) -> Batch:
        train = self.dataset.splits["train"]
        sentences = self.dataset.sentences.take(train.texts[examples].ravel())
        return Batch(sentences, self.objective.wanted(train.labels[examples], self.dataset))

    def __call__(self, batch: Batch) -> Tensor:
        vectors = self.network(batch.sentences, self.objective.texts)
        return self.objective.compare(self.network.head, vectors, batch.wanted)


def objective_of(data: Dataset | Trained, settings: Settings) -> Objective:
    module, name = data.manifest.task_spec.objective.split(":")
    kind: type[Objective] = getattr(import_module(f".{module}", __package__), name)
    return kind.of(data, settings)


def mean_distribution(heads: Sequence[nn.Module], vectors: Sequence[Tensor]) -> Tensor:
    return torch.stack([head(own).exp() for head, own in zip(heads, vectors, strict=True)]).mean(0)
