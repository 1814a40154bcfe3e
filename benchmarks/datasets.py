"""The prepared datasets that benchmarks run on. They are kept between runs, under build/."""

import os
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import treelstm
from treelstm.config.recipes import resolve
from treelstm.core.sentences import Sentences
from treelstm.models.cell import Cell
from treelstm.store.dataset import Dataset, Split
from treelstm.store.prepared import dataset_names, find_dataset, load_dataset
from treelstm.store.workspace import Workspace
from treelstm.training.trainer import Trainer

from .inputs import dbpedia_folder, snli_folder

WORKSPACE = Workspace.at("build/bench")
SAMPLES = {"dbpedia": dbpedia_folder, "snli": snli_folder}  # they would take hours to parse whole


@cache
def dataset(name: str) -> Dataset:
    if name == "1,000 words":
        return _cut_into(dataset("dbpedia"), 1000)
    if name == "poj" and name not in dataset_names(WORKSPACE):
        treelstm.prepare(name, task="classification", train=poj104(), code="cpp", workspace=WORKSPACE.root)
    if name not in dataset_names(WORKSPACE):
        with tempfile.TemporaryDirectory() as folder:
            if name in SAMPLES:
                SAMPLES[name](Path(folder))
            treelstm.prepare(name, source=folder if name in SAMPLES else None, workspace=WORKSPACE.root)
    return load_dataset(find_dataset(WORKSPACE, name).folder)


def poj104() -> Path:
    """It is no built-in corpus, so it must be in $TREELSTM_DATA."""
    return Path(os.environ.get("TREELSTM_DATA", "")).expanduser().resolve() / "poj104" / "poj104.tar.gz"


def _cut_into(data: Dataset, length: int) -> Dataset:
    """The same words as texts of one length, with no trees."""
    count = len(data.sentences.words) // length
    sentences = Sentences(np.arange(count + 1) * length, data.sentences.words[: count * length])
    train = Split(np.arange(count)[:, None], data.splits["train"].labels[:count])
    return replace(data, sentences=sentences, splits={"train": train})


def with_training_examples(data: Dataset, count: int | None) -> Dataset:
    """So many of them, drawn at random."""
    train = data.splits["train"]
    chosen = np.random.default_rng(0).permutation(len(train))[:count]
    return replace(data, splits=data.splits | {"train": train.take(chosen)})


def trainer(data: Dataset, device: str = "cpu", cell: type[Cell] | None = None, **settings: Any) -> Trainer:
    return Trainer(data, resolve(data.manifest, settings), 0, device, cell)
