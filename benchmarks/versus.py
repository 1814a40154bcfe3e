"""Our training loop and encoders against the peers, taking turns on one core."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch

from treelstm.models.cell import Cell
from treelstm.models.engine.forest import STRUCTURES
from treelstm.training.devices import computing
from treelstm.training.trainer import Trainer, batches

from .datasets import WORKSPACE, dataset, poj104, trainer, with_training_examples
from .measuring import ratios, seconds_of, start_peer
from .own_cell import OwnChildSum

ENCODING_BATCH = 256
VARIANTS = {
    "DyNet": ("split-depth", "split-agenda", "fused-depth", "fused-agenda"),
    "torch.nn.LSTM": ("padded", "packed"),
}


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: str
    model: str
    peers: tuple[str, ...]
    training: bool = True
    examples: int | None = None  # of the training split, if not all

    def trainer(self, device: str = "cpu", cell: type[Cell] | None = None) -> Trainer:
        data = with_training_examples(dataset(self.dataset), self.examples)
        settings = {} if data.manifest.nodes else {"recipe": "tai2015", "hidden": 150, "output_gate": True}
        return trainer(data, device, cell, model=self.model, **settings)


WORKLOADS = [
    Workload("W1", "sick", "dependency", ("DyNet",)),
    Workload("W2", "sst", "constituency", ("DyNet",)),
    Workload("W3", "sick", "lstm", ("torch.nn.LSTM",)),
    Workload("POJ-104", "poj", "child-sum", ("DyNet",), examples=1600),
    Workload("Encode SICK", "sick", "dependency", ("DyNet", "torch.nn.LSTM"), training=False),
    Workload("Encode SST", "sst", "dependency", ("DyNet", "torch.nn.LSTM"), training=False),
]


def versus(peer_python: str, rounds: int, only: str = "") -> Iterator[str]:
    yield "| Workload | treelstm | Compared with | Its time | Times as fast: median (range) |"
    yield "|---|--:|---|--:|--:|"
    for workload in WORKLOADS:
        if only not in workload.name or (workload.dataset == "poj" and not poj104().exists()):
            continue
        run, file = workload.trainer(), WORKSPACE.root / "workload.json"
        data = run.dataset
        file.write_text(json.dumps(_for_peers(workload, run)))
        with ExitStack() as stack, computing(threads=1):
            ours = _ours(workload, run)
            peers = dict(_fastest(stack, peer, peer_python, file) for peer in workload.peers)
            if workload.name == "W1":
                own_cell = _ours(workload, workload.trainer(cell=OwnChildSum))
                own_cell()
                peers["The same cell, written as a user's"] = lambda _, own_cell=own_cell: own_cell()
            ours()
            turns = [(ours(), *(peer(1.0) for peer in peers.values())) for _ in range(rounds)]
        our_times, *peer_times = zip(*turns, strict=True)
        sentences = None if workload.training else data.splits["train"].texts.size
        for name, times in zip(peers, peer_times, strict=True):
            yield (
                f"| {workload.name} | {_speed(our_times, sentences)} | {name} | {_speed(times, sentences)} "
                f"| {ratios(times, our_times)} |"
            )


def _speed(seconds: tuple[float, ...], sentences: int | None) -> str:
    return (
        f"{median(seconds):.2f} s"
        if sentences is None
        else f"{round(sentences / median(seconds), -2):,.0f}/s"
    )


def _ours(workload: Workload, run: Trainer) -> Callable[[], float]:
    sentences, random = run.dataset.splits["train"].texts.ravel(), np.random.default_rng(0)

    @torch.no_grad()
    def encode() -> None:
        run.network.eval()
        for chosen in batches(random.permutation(sentences), ENCODING_BATCH):
            run.network.body(run.dataset.sentences.take(chosen))

    return lambda: seconds_of(run.train_pass if workload.training else encode)


def _fastest(
    stack: ExitStack, peer: str, peer_python: str, file: Path
) -> tuple[str, Callable[[float], float]]:
    """Try each variant on a part of the data, once warm, and keep the fastest."""
    python, script = (peer_python, "dynet_peer.py") if peer == "DyNet" else (sys.executable, "torch_peer.py")

    def start(variant: str) -> Callable[[float], float]:
        run = start_peer(stack, [python, script, str(file), variant])
        run(0.02)
        return run

    variants = {f"{peer}, {variant}": start(variant) for variant in VARIANTS[peer]}
    return min(variants.items(), key=lambda variant: variant[1](0.2))


def _for_peers(workload: Workload, run: Trainer) -> dict[str, Any]:
    """The same sentences and trees, with all that a peer could work out ahead already worked out."""
    data, trees = run.dataset, "constituency" if workload.model == "constituency" else "dependency"

    def sentence(number: int) -> dict[str, Any]:
        one = data.sentences.take(np.array([number]))
        forest = STRUCTURES[trees](one)
        children = [np.flatnonzero(forest.parents == node).tolist() for node in range(len(forest.parents))]
        order = forest.roots.tolist()
        for node in order:
            order += children[node]
        order.reverse()
        return {
            "words": one.words.tolist(),
            "nodes": [(node, int(one.words[forest.tokens[node]]), children[node]) for node in order],
            "roles": one.relations[order].tolist() if data.manifest.nodes else None,
            "labels": one.labels[order].tolist() if trees == "constituency" else None,
        }

    train = data.splits["train"]
    if workload.training:
        pairs = zip(train.texts.tolist(), train.labels.tolist(), strict=True)
        examples = [[*map(sentence, texts), label] for texts, label in pairs]
    else:
        examples = [[sentence(text), None] for text in train.texts.ravel().tolist()]
    return {
        "trees": "programs" if data.manifest.nodes else trees,
        "hidden": run.settings.hidden,
        "inputs": data.manifest.vector_size,
        "roles": len(data.manifest.relations) + 1,
        "classes": len(data.manifest.classes),
        "training": workload.training,
        "batch": run.settings.batch_size if workload.training else ENCODING_BATCH,
        "vocabulary": len(data.vocabulary),
        "examples": examples,
    }
