"""The one training loop, for every model and task."""

import math
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..config.metrics import Scores, score
from ..config.settings import Settings
from ..core.errors import UserError
from ..core.nested import is_stand_in
from ..core.sentences import UNLABELLED, Ints, check_numbers
from ..models.cell import Cell
from ..store.dataset import Dataset
from ..store.runs import Epoch, Prediction
from ..store.selection import seen_by
from .averaging import Average
from .features import FeatureEncoder
from .network import Network, SentenceEncoder
from .objectives.objective import Batch, objective_of
from .optimizers import clip, optimizers_of
from .stopping import best_epoch, rate_factor

EVALUATION_BATCH = 128
_BATCHES_AHEAD = 16


class Trainer:
    """One run in memory. All its randomness comes from the seed and the epoch's number, so a run that is
    restored from a checkpoint goes on exactly as it would have."""

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        seed: int,
        device: str = "cpu",
        cell: type[Cell] | None = None,
    ) -> None:
        _check_examples(dataset)
        dataset = seen_by(dataset, seed, settings.train_share)
        self.dataset, self.settings, self.seed = dataset, settings, seed
        self.objective = objective_of(dataset, settings)
        self._reseed(epoch=0)
        body = _body(dataset, settings, cell)
        self.network = Network(body, self.objective.head(body.size)).to(device)
        self.average = Average(self.network, settings.averaging) if settings.averaging else None
        self.scored = self.average.network if self.average else self.network  # Its weights are kept.
        self.loss = self.objective.loss(self.network, dataset)
        self.optimizers = optimizers_of(self.network, settings)
        self.history: list[Epoch] = []
        self.best_weights: dict[str, Tensor] = {}

    def run_epoch(self) -> None:
        """Train once over the data, score on dev, and keep the weights if they are the best so far."""
        started = time.perf_counter()
        loss = self.train_pass()
        trained = time.perf_counter()
        _, dev = self.evaluate("dev")
        seconds = {"seconds": trained - started, "evaluation_seconds": time.perf_counter() - trained}
        self.history.append(Epoch(loss=loss, dev=dev, **seconds))
        if best_epoch(self.history, self.settings) == len(self.history):
            self.best_weights = {name: value.clone() for name, value in self.scored.state_dict().items()}

    def train_pass(self) -> float:
        """One pass over the training split in random order. Returns the mean loss of an example."""
        settings, size = self.settings, len(self.dataset.splits["train"])
        random = self._reseed(epoch=len(self.history) + 1)
        factor = rate_factor(self.history, settings)
        self.network.train()
        parameters = list(self.network.parameters())
        order = random.permutation(size)
        steps = list(batches(order, settings.batch_size))
        # A tensor for each step would pin scraps of freed memory, more with every step.
        losses = torch.empty(len(steps), device=parameters[0].device)
        for step, batch in enumerate(self._ready(order, random), 1):
            loss = self.loss(batch)
            loss.backward()
            if settings.clip:
                clip(parameters, settings.clip)
            for optimizer in self.optimizers:
                optimizer.step(factor)
            if self.average:
                self.average.follow(step, len(steps), len(self.history))
            losses[step - 1] = loss.detach()
        mean = float(np.average(losses.tolist(), weights=[*map(len, steps)]))
        if not math.isfinite(mean):
            raise UserError(f"The loss became {mean} in epoch {len(self.history) + 1}. Try a lower lr.")
        return mean

    def _ready(self, order: Ints, random: np.random.Generator) -> Iterator[Batch]:
        """Several at a time. A step empties the cache, and making a batch on a cold cache is far slower."""
        size = self.settings.batch_size
        for ahead in batches(order, _BATCHES_AHEAD * size):
            yield from [self.loss.batch(examples, random) for examples in batches(ahead, size)]

    @torch.no_grad()
    def evaluate(self, split: str) -> tuple[list[Prediction], Scores]:
        self.scored.eval()
        predictions = []
        for texts in batches(self.dataset.splits[split].texts, EVALUATION_BATCH):
            vectors = self.scored(self.dataset.sentences.take(texts.ravel()), self.objective.texts)
            predictions += self.objective.predict([self.scored.head], [vectors])
        return predictions, score(self.dataset.manifest.task, predictions, self.dataset.gold(split))

    def _reseed(self, epoch: int) -> np.random.Generator:
        random = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(random.integers(2**32)))
        return random


def batches(items: Ints, size: int) -> Iterator[Ints]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _check_examples(dataset: Dataset) -> None:
    """Refuse numbers that point outside their tables. NumPy would count a negative one from the end."""
    classes = len(dataset.targets if dataset.manifest.task_spec.label == "text" else dataset.manifest.classes)
    for split in dataset.splits.values():
        check_numbers("sentence", split.texts, len(dataset.sentences))
        if not dataset.manifest.task_spec.is_numeric:
            check_numbers("label", split.labels, classes)
    if (labels := dataset.sentences.labels) is not None and dataset.manifest.node_labels:
        ends = np.array([labels.min(), labels.max()])
        check_numbers("label", ends[ends != UNLABELLED], classes)


def _body(dataset: Dataset, settings: Settings, cell: type[Cell] | None) -> SentenceEncoder:
    manifest = dataset.manifest
    if manifest.transformer:
        features = FeatureEncoder(settings, manifest.vector_size, manifest, cell)
        features.learn_from(dataset)
        return features
    body = SentenceEncoder(settings, torch.from_numpy(dataset.vectors), manifest, cell)
    if body.encoder.marks is not None and dataset.sentences.features is not None:
        body.encoder.marks.fit(dataset.trained("features"))
    if manifest.nodes and settings.train_share < 1 and settings.vectors == "random":
        body.unmet = list(_unmet_names(dataset))
    return body


def _unmet_names(dataset: Dataset) -> Iterator[tuple[Ints, Ints]]:
    """Each kind's rows that training lacks, with its stand-in's, or else those of the names that it has."""
    met = dataset.trained_words()
    starts = np.flatnonzero([*map(is_stand_in, dataset.vocabulary)])
    for rows in np.split(np.arange(len(met)), starts[1:]):
        sources = rows[:1] if met[rows[0]] else rows[met[rows]]
        yield rows[~met[rows]], sources if len(sources) else np.flatnonzero(met)
