"""Trained networks in memory, and what they answer. Several answer as an ensemble."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..config.models import is_user_cell
from ..config.revisions import can_load, model_revision
from ..config.tasks import Task
from ..core.errors import UserError
from ..core.sentences import Sentences
from ..models.cell import Cell
from ..models.encoders.fixed import TreeEncoder
from ..store.records import read_arrays
from ..store.runs import Prediction, Run
from ..store.saved import Saved
from ..training.devices import computing
from ..training.features import FeatureEncoder
from ..training.network import Network, SentenceEncoder
from ..training.objectives.objective import Objective, Trained, objective_of
from ..training.user_cells import UserCell
from .reader import Batch, Reader, Vectors


class Answer(NamedTuple):
    prediction: Prediction  # a score, a class's name or a generated text
    probabilities: dict[str, float]  # of each class, if the task has classes


@dataclass(frozen=True)
class Member:
    run: Run
    body: SentenceEncoder
    head: nn.Module
    trained_vectors: Vectors | None


class Predictor:
    def __init__(
        self,
        saved: Saved,
        cells: str | Sequence[str] = (),
        pipeline: str | None = None,
        transformer: str | None = None,
    ) -> None:
        self.saved, self.manifest = saved, saved.manifest
        objectives = [objective_of(Trained(saved, run), run.configuration.settings) for run in saved.runs]
        self.objective = objectives[0]
        # Decoders can write together only if a token's number means the same to each.
        if any(each.output_vocabulary != self.objective.output_vocabulary for each in objectives):
            raise UserError(
                "These runs write different tokens, as their target_tokens or their training examples "
                "differ, so they cannot be used together."
            )
        named = [UserCell.read(cell) for cell in ([cells] if isinstance(cells, str) else cells)]
        self.members = [
            _member(objective, run, weights, named)
            for objective, run, weights in zip(objectives, saved.runs, saved.weights, strict=True)
        ]
        encoders = (member.body.encoder for member in self.members)
        trees = {encoder.trees for encoder in encoders if isinstance(encoder, TreeEncoder)}
        self.reader = Reader(saved, trees, pipeline, transformer)

    def inputs(self, member: Member, batch: Batch) -> tuple[Tensor, Sentences]:
        """The vectors that a member reads, and the sentences with their rows for words."""
        if isinstance(member.body, FeatureEncoder) and batch.features:
            vectors = member.body.standardised([batch.features[group] for group in member.body.groups])
            return vectors, replace(batch.sentences, words=np.arange(len(vectors)))
        pretrained = member.run.configuration.settings.vectors != "random"
        table = self.reader.vectors(batch.words, member.trained_vectors, pretrained)
        return torch.from_numpy(table), batch.sentences

    def encode(self, batch: Batch) -> list[Tensor]:
        """Each member's sentence vectors: (sentences, size)."""
        with inference():
            return [member.body.encode(*self.inputs(member, batch)).sentences for member in self.members]

    def answers(self, batch: Batch) -> list[Answer]:
        return self.decide(self.members, self.encode(batch))

    def decide(self, members: Sequence[Member], sentences: Sequence[Tensor]) -> list[Answer]:
        """From each member's sentence vectors, in which the texts of an example follow one another."""
        with inference():
            probabilities = self.objective.probabilities(*self._heads_and_examples(members, sentences))
        return [*map(Answer, self.predictions(members, sentences), probabilities)]

    def predictions(self, members: Sequence[Member], sentences: Sequence[Tensor]) -> list[Prediction]:
        """Like `decide` without the probabilities, which take most of the time if the classes are many."""
        with inference():
            predictions = self.objective.predict(*self._heads_and_examples(members, sentences))
        if self.manifest.task_spec.label == "class":
            return [self.manifest.classes[int(number)] for number in predictions]
        return predictions

    def _heads_and_examples(
        self, members: Sequence[Member], sentences: Sequence[Tensor]
    ) -> tuple[list[nn.Module], list[Tensor]]:
        examples = [own.reshape(-1, self.objective.texts, own.shape[1]) for own in sentences]
        return [member.head for member in members], examples


@contextmanager
def inference() -> Iterator[None]:
    """One thread, as in training, so that the rounding is the same too."""
    with computing(threads=1), torch.no_grad():
        yield


def _cell(run: Run, task: Task, named: Sequence[UserCell]) -> type[Cell] | None:
    """The user's own cell, if the run has one. What a run stores never decides which code is run."""
    model, revision = run.configuration.settings.model, run.configuration.revision
    if not can_load(revision, model, task):
        raise UserError(
            f"The run {run.id} has revision {revision} of {model}, whose equations this release lacks. "
            "Use the release that trained it, or train it again."
        )
    if not is_user_cell(model):
        return None
    alike = [cell for cell in named if cell.model.rpartition(":")[2] == model.rpartition(":")[2]]
    if not alike:
        raise UserError(
            f"The run {run.id} has a user's own cell, whose code runs only if you name it: --cell {model}"
        )
    if cell := next((cell for cell in alike if cell.revision == model_revision(revision)), None):
        return cell.load()
    raise UserError(
        f"The source of {alike[0].model} is not what the run {run.id} was trained with. "
        "Give --cell the file as it was then, or train again."
    )


def _member(objective: Objective, run: Run, weights: Path, cells: Sequence[UserCell]) -> Member:
    manifest, settings = objective.manifest, run.configuration.settings
    cell, trained = _cell(run, manifest.task_spec, cells), settings.vectors != "fixed"
    with inference():  # Starting weights are drawn here, which must not use up the caller's random numbers.
        if manifest.transformer:
            body: SentenceEncoder = FeatureEncoder(settings, manifest.vector_size, manifest, cell)
        else:
            table = torch.empty(manifest.vocabulary_size * trained, manifest.vector_size)
            body = SentenceEncoder(settings, table, manifest, cell)
        network = Network(body, objective.head(body.size))
    network.eval().requires_grad_(False)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in read_arrays(weights).items()})
    except RuntimeError:
        raise UserError(f"{weights} does not fit the settings of the run {run.id}: one is damaged.") from None
    return Member(run, body, network.head, body.vectors.numpy(force=True) if trained else None)
