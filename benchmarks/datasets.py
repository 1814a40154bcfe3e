"""The prepared datasets that benchmarks run on. They are kept between runs, under build/."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import treelstm
from treelstm.core.sentences import Sentences
from treelstm.core.workspace import Workspace
from treelstm.corpora.dataset import Dataset, Split
from treelstm.corpora.store import dataset_names, find_dataset, load_dataset
from treelstm.training.recipes import resolve
from treelstm.training.trainer import Trainer

from .inputs import dbpedia_csv, snli_lines

WORKSPACE = Workspace.at("build/bench")
SAMPLES = {
    "dbpedia": (dbpedia_csv, {"train.csv": 2000, "test.csv": 100}),
    "snli": (snli_lines, {"train.jsonl": 9000, "dev.jsonl": 100, "test.jsonl": 100}),
}


@cache
def dataset(name: str) -> Dataset:
    if name == "1,000 words":
        return _cut_into(dataset("dbpedia"), 1000)
    if name not in dataset_names(WORKSPACE):
        with tempfile.TemporaryDirectory() as folder:
            treelstm.prepare(name, source=_sample(name, Path(folder)), workspace=WORKSPACE.root)
    return load_dataset(find_dataset(WORKSPACE, name).folder)


def _sample(name: str, folder: Path) -> Path | None:
    """A part of a corpus that would take hours to parse whole."""
    if name not in SAMPLES:
        return None
    write, files = SAMPLES[name]
    for file, count in files.items():
        write(folder / file, count)
    return folder


def _cut_into(data: Dataset, length: int) -> Dataset:
    """The same words as texts of one length, with no trees."""
    count = len(data.sentences.words) // length
    sentences = Sentences(np.arange(count + 1) * length, data.sentences.words[: count * length])
    train = Split(np.arange(count)[:, None], data.splits["train"].labels[:count])
    return replace(data, sentences=sentences, splits={"train": train})


def trainer(data: Dataset, device: str = "cpu", **settings: Any) -> Trainer:
    return Trainer(data, resolve(data.manifest, settings), seed=0, device=device)
