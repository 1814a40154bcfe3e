"""A GPU against the same machine's processor: single runs, feature extraction and a sweep."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest import mock

import numpy as np
import torch

from treelstm.corpora.vectors.extraction import extract
from treelstm.corpora.vectors.transformer import Transformer
from treelstm.store.workspace import Workspace
from treelstm.training.devices import computing

from .datasets import WORKSPACE, dataset, trainer, with_training_examples
from .measuring import of_command, ratios, seconds_of
from .versus import WORKLOADS

DEVICES = ("cpu", "cuda")
TEXTS = 2000
LARGE = {"recipe": "tai2015", "model": "constituency", "hidden": 600, "batch_size": 256}


def gpu(transformer: str, rounds: int) -> Iterator[str]:
    yield f"| Work | CPU | {torch.cuda.get_device_name()} | The GPU is so many times as fast |"
    yield "|---|--:|--:|--:|"
    some = with_training_examples(dataset("sst"), TEXTS)
    runs = {f"{one.name}, against one core": [*map(one.trainer, DEVICES)] for one in WORKLOADS[:2]}
    runs[f"W2 on {TEXTS:,} sentences, hidden size 600, batches of 256"] = [
        trainer(some, device, **LARGE) for device in DEVICES
    ]
    with computing(threads=1):
        for work, pair in runs.items():
            yield _row(work, [run.train_pass for run in pair], rounds)
    work = f"Extracting and storing {TEXTS:,} texts, against {torch.get_num_threads()} threads"
    yield _row(work, [_extraction(transformer, device) for device in DEVICES], rounds)
    on_cpu, on_gpu = map(_sweep, DEVICES)
    yield f"| `sweep sick --dropout`, once | {on_cpu:.0f} s | {on_gpu:.0f} s | {on_cpu / on_gpu:.2f} |"


def _row(work: str, sides: list[Callable[[], object]], rounds: int) -> str:
    _warming, *turns = ([*map(seconds_of, sides)] for _ in range(rounds + 1))
    on_cpu, on_gpu = zip(*turns, strict=True)
    return f"| {work} | {median(on_cpu):.2f} s | {median(on_gpu):.2f} s | {ratios(on_cpu, on_gpu)} |"


def _extraction(name: str, device: str) -> Callable[[], None]:
    data, transformer = dataset("sst"), Transformer(name)
    data = replace(data, sentences=data.sentences.take(np.arange(TEXTS)))
    with mock.patch.object(torch.cuda, "is_available", lambda: device == "cuda"):
        assert transformer.model.device.type == device

    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            extract(transformer, data, Workspace(Path(folder)))

    return work


def _sweep(device: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for part in (WORKSPACE.datasets, WORKSPACE.names):
            shutil.copytree(part, Path(folder) / "workspace" / part.name)
        return of_command(Path(folder), f"sweep sick --dropout --device {device}").seconds
