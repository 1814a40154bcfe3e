"""The prepared datasets that benchmarks run on. They are kept between runs, under build/."""

from functools import cache
from typing import Any

import treelstm
from treelstm.core.workspace import Workspace
from treelstm.corpora.dataset import Dataset
from treelstm.corpora.store import dataset_names, find_dataset, load_dataset
from treelstm.training.recipes import resolve
from treelstm.training.trainer import Trainer

WORKSPACE = Workspace.at("build/bench")


@cache
def dataset(name: str) -> Dataset:
    if name not in dataset_names(WORKSPACE):
        treelstm.prepare(name, workspace=WORKSPACE.root)
    return load_dataset(find_dataset(WORKSPACE, name).folder)


def trainer(data: Dataset, device: str = "cpu", **settings: Any) -> Trainer:
    return Trainer(data, resolve(data.manifest, settings), seed=0, device=device)
