"""Every encoder, pooling, leaf RNN and task through the training loop, as a share of the matrix peak."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from treelstm.corpora.dataset import Dataset, Split
from treelstm.models import engine, ops
from treelstm.training.catalogue import MODELS
from treelstm.training.devices import computing
from treelstm.training.trainer import Trainer

from .datasets import dataset, trainer

Case = tuple[str, dict[str, Any]]

WIDE = {"hidden": 300}
CASES: list[Case] = [
    *[("sst", {"model": model, "recipe": "shi2018"}) for model in MODELS],
    *[("sick", {"model": model} | WIDE) for model in ("dependency", "constituency", "lstm", "dt-rnn")],
    *[("sst", {"model": "balanced", "pooling": kind} | WIDE) for kind in ("max", "mean", "attention")],
    *[("sst", {"model": "balanced", "leaf_rnn": kind} | WIDE) for kind in ("lstm", "bilstm")],
    *[("sick", {"batch_size": size}) for size in (1, 25, 512)],
    *[("sst", {"hidden": size}) for size in (50, 150, 600)],
    ("sst", {"hidden": 600, "batch_size": 512}),
    ("sick-entailment", {"model": "constituency"}),
    ("multi30k", {"model": "bilstm"}),
]


def models(gpu: bool) -> Iterator[str]:
    with computing(threads=1):
        peak = _peak()
        yield f"Matrix peak of one core: {peak / 1e9:.0f} GFLOP/s.\n"
        yield "| Data | Settings | Seconds an epoch | Share of the peak |" + " On the GPU |" * gpu
        yield "|---|---|--:|--:|" + "--:|" * gpu
        for name, settings in CASES:
            whole = dataset(name)
            part = _part(whole, settings)
            scale = len(whole.splits["train"]) / len(part.splits["train"])
            run = trainer(part, **settings)
            operations, seconds = _operations(run), _seconds(run)
            described = " ".join(f"{key}={value}" for key, value in settings.items())
            line = f"| {name} | {described} | {seconds * scale:.2f} | {operations / seconds / peak:.0%} |"
            if gpu:
                run = trainer(part, "cuda", **settings)
                run.train_pass()
                line += f" {_seconds(run) * scale:.2f} |"
            yield line


def _part(data: Dataset, settings: dict[str, Any]) -> Dataset:
    """A few batches of the training split, from which the epoch is extrapolated."""
    if data.manifest.task == "generation":
        size = 6000  # fewer would shrink the output vocabulary too far
    else:
        size = 64 if settings.get("model") == "gumbel" else max(256, 2 * settings.get("batch_size", 0))
    train = data.splits["train"]
    chosen = np.random.default_rng(0).permutation(len(train))[:size]
    return replace(data, splits=data.splits | {"train": Split(train.texts[chosen], train.labels[chosen])})


def _seconds(run: Trainer) -> float:
    started = time.perf_counter()
    run.train_pass()
    return time.perf_counter() - started


def _peak() -> float:
    a, times = np.ones((1500, 1500), np.float32), []
    for _ in range(5):
        started = time.perf_counter()
        a @ a
        times.append(time.perf_counter() - started)
    return 2 * len(a) ** 3 / min(times)


def _operations(run: Trainer) -> int:
    """The floating-point operations of a pass's products, after equal subtrees and words are shared."""
    counts = []
    affine, tuned_path = ops._Affine.apply, engine._TunedPath.apply

    def counted_affine(x: Any, weight: Any, bias: Any) -> Any:
        counts.append(2 * len(x) * weight.numel() * (2 + x.requires_grad))
        return affine(x, weight, bias)

    def counted_path(tuned: Any, x: Any, U: Any, other: Any) -> Any:
        schedule = tuned.schedule
        counts.append(6 * (len(schedule.nodes) - schedule.bounds[0][1]) * U.numel())
        if len(other) == len(U):  # the Child-Sum cell's U_f, once for each distinct child
            counts.append(6 * len(np.unique(schedule.children)) * other.numel())
        return tuned_path(tuned, x, U, other)

    with (
        mock.patch.object(ops._Affine, "apply", counted_affine),
        mock.patch.object(engine._TunedPath, "apply", counted_path),
        FlopCounterMode(display=False) as in_torch,
    ):
        run.train_pass()
    return sum(counts) + in_torch.get_total_flops()
