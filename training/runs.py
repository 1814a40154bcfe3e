"""Runs on disk. A finished run is a folder; a checkpoint or a failure is a file kept apart from those."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel

from ..core import atomic
from ..core.records import Record, digest
from ..core.workspace import Workspace, named_by_digest
from .metrics import Scores
from .settings import Settings

# A score or a class for each example, or a generated text.
Prediction = int | float | str


class Configuration(BaseModel, frozen=True):
    """What the runs of one table row share."""

    dataset: str  # the name it had; only the fingerprint counts
    fingerprint: str
    settings: Settings
    revision: str

    @cached_property
    def identity(self) -> str:
        return digest(self.fingerprint, self.settings.model_dump(exclude_defaults=True), self.revision)

    @property
    def id(self) -> str:
        """The row's short id."""
        return self.identity[:8]

    def run_id(self, seed: int) -> str:
        return digest(self.identity, seed)


class Epoch(BaseModel, frozen=True):
    loss: float
    seconds: float  # the training pass
    evaluation_seconds: float
    dev: Scores


class Attempt(Record):
    configuration: Configuration
    seed: int
    ended_at: float

    @property
    def id(self) -> str:
        return self.configuration.run_id(self.seed)


class Run(Attempt):
    """A finished run. Its scores are those of the epoch that was best on dev."""

    history: list[Epoch]
    best_epoch: int  # from 1
    dev: Scores
    test: Scores
    encoder_parameters: int
    device: str
    threads: int
    versions: dict[str, str]

    def flat(self) -> dict[str, Any]:
        """The run as one record of `report --runs`."""
        settings = self.configuration.settings
        return {
            "run": self.id,
            "row": self.configuration.id,
            "dataset": self.configuration.dataset,
            "fingerprint": self.configuration.fingerprint,
            "model": settings.model,
            "seed": self.seed,
            **settings.model_dump(),
            "revision": self.configuration.revision,
            "encoder_parameters": self.encoder_parameters,
            "best_epoch": self.best_epoch,
            "epoch_seconds": median(epoch.seconds for epoch in self.history),
            **{f"dev_{name}": value for name, value in self.dev.items()},
            **{f"test_{name}": value for name, value in self.test.items()},
        }


class Failure(Attempt):
    error: str
    traceback: str = ""


class Predictions(Record):
    """In the order of the splits' examples."""

    dev: list[Prediction]
    test: list[Prediction]


@dataclass(frozen=True)
class RunStore:
    workspace: Workspace

    def folder(self, run_id: str) -> Path:
        return self.workspace.runs / run_id

    def weights_path(self, run_id: str) -> Path:
        return self.folder(run_id) / "weights.safetensors"

    def checkpoint_path(self, run_id: str) -> Path:
        return self.workspace.checkpoints / f"{run_id}.safetensors"

    def failure_path(self, run_id: str) -> Path:
        return self.workspace.failures / f"{run_id}.json"

    def run(self, run_id: str) -> Run | None:
        return Run.read(self.folder(run_id) / "run.json") if self.folder(run_id).exists() else None

    def failure(self, run_id: str) -> Failure | None:
        path = self.failure_path(run_id)
        return Failure.read(path) if path.exists() and not self.folder(run_id).exists() else None

    def predictions(self, run_id: str) -> Predictions:
        return Predictions.read(self.folder(run_id) / "predictions.json")

    def runs(self) -> list[Run]:
        """Every finished run, oldest first."""
        found = (Run.read(folder / "run.json") for folder in named_by_digest(self.workspace.runs))
        return sorted(found, key=lambda run: run.ended_at)

    def failures(self) -> list[Failure]:
        found = (self.failure(path.stem) for path in named_by_digest(self.workspace.failures, ".json"))
        return [failure for failure in found if failure]

    def save(self, run: Run, predictions: Predictions, weights: bytes | None) -> None:
        with atomic.new_folder(self.folder(run.id)) as scratch:
            run.write(scratch / "run.json")
            predictions.write(scratch / "predictions.json")
            if weights is not None:
                (scratch / self.weights_path(run.id).name).write_bytes(weights)
        self.checkpoint_path(run.id).unlink(missing_ok=True)
        self.failure_path(run.id).unlink(missing_ok=True)

    def save_failure(self, failure: Failure) -> None:
        failure.write(self.failure_path(failure.id))
