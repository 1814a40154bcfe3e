"""The worker's side of a job: restore, train some epochs, and pack up."""

import platform
import time
from collections.abc import Mapping
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import safetensors.numpy
import torch
from torch import Tensor

from ..store.checkpoints import history_in, pack_checkpoint
from ..store.dataset import Dataset
from ..store.prepared import load_dataset
from ..store.records import Arrays, pack_arrays
from ..store.runs import Predictions, Run
from .devices import choose_device, computing
from .jobs import Finished, Job, OnEpoch, Paused
from .stopping import best_epoch, is_over
from .trainer import Trainer

_load_once = lru_cache(maxsize=1)(load_dataset)


def work(job: Job, data: Path | Dataset, worker: int, on_epoch: OnEpoch | None) -> Paused | Finished:
    dataset = _load_once(data.resolve()) if isinstance(data, Path) else data
    settings = job.configuration.settings
    device = choose_device(job.device, worker)
    with computing(job.threads, in_torch=job.cell is not None):
        trainer = Trainer(dataset, settings, job.seed, device, job.cell.load() if job.cell else None)
        if job.checkpoint is not None:
            _restore(trainer, safetensors.numpy.load(job.checkpoint))
        deadline = time.monotonic() + job.seconds
        while True:
            trainer.run_epoch()
            if on_epoch is not None:
                on_epoch(trainer.history)
            if is_over(trainer.history, settings):
                return _finish(trainer, job, device)
            if len(trainer.history) == job.until_epoch or time.monotonic() >= deadline:
                return Paused(trainer.history, _checkpoint(trainer))


def _finish(trainer: Trainer, job: Job, device: str) -> Finished:
    trainer.scored.load_state_dict(trainer.best_weights)
    (dev, dev_scores), (test, test_scores) = trainer.evaluate("dev"), trainer.evaluate("test")
    run = Run(
        configuration=job.configuration,
        seed=job.seed,
        ended_at=time.time(),
        history=trainer.history,
        best_epoch=best_epoch(trainer.history, trainer.settings),
        dev=dev_scores,
        test=test_scores,
        encoder_parameters=sum(weight.numel() for weight in trainer.network.body.encoder.parameters()),
        device="cpu" if device == "cpu" else torch.cuda.get_device_name(device),
        threads=job.threads,
        versions={"python": platform.python_version()}
        | {name: version(name) for name in ("treelstm", "torch", "numpy")},
    )
    weights = pack_arrays(_arrays("", trainer.best_weights)) if job.keep_weights else None
    return Finished(run, Predictions(dev=dev, test=test), weights)


def _checkpoint(trainer: Trainer) -> bytes:
    arrays = _arrays("weights/", trainer.network.state_dict())
    if trainer.average:
        arrays |= _arrays("average/", trainer.scored.state_dict())
    if best_epoch(trainer.history, trainer.settings) != len(trainer.history):
        arrays |= _arrays("best/", trainer.best_weights)
    for number, optimizer in enumerate(trainer.optimizers):
        for parameter, state in enumerate(optimizer.states):
            arrays |= _arrays(f"optimizer{number}/{parameter}/", state)
    return pack_checkpoint(trainer.history, arrays)


def _restore(trainer: Trainer, arrays: Arrays) -> None:
    def under(prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): torch.tensor(v) for k, v in arrays.items() if k.startswith(prefix)}

    weights = under("weights/")
    scored = under("average/") or weights
    trainer.history, trainer.best_weights = history_in(arrays), under("best/") or scored
    trainer.network.load_state_dict(weights)
    trainer.scored.load_state_dict(scored)
    for number, optimizer in enumerate(trainer.optimizers):
        for key, value in under(f"optimizer{number}/").items():
            parameter, name = key.split("/")
            optimizer.states[int(parameter)][name].copy_(value)


def _arrays(prefix: str, tensors: Mapping[str, Tensor]) -> Arrays:
    return {prefix + name: torch.as_tensor(tensor).numpy(force=True) for name, tensor in tensors.items()}
