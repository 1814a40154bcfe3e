"""Trains with whichever treelstm is on the path: this code, or release 0.2.0.

Given a prepared dataset's folder, it reads the settings on each line of standard input as JSON, with the
number of `examples` to train on, and prints the seconds of one pass.
"""

import json
import sys
import time
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from treelstm.training.devices import computing
from treelstm.training.trainer import Trainer

if version("treelstm") == "0.2.0":
    from treelstm.corpora.store import load_dataset
    from treelstm.training.recipes import resolve
else:
    from treelstm.config.recipes import resolve
    from treelstm.store.prepared import load_dataset


@cache
def trainer(line: str) -> Trainer:
    settings, data = json.loads(line), load_dataset(Path(sys.argv[1]))
    train = data.splits["train"]
    chosen = np.random.default_rng(0).permutation(len(train))[: settings.pop("examples")]
    some = replace(train, texts=train.texts[chosen], labels=train.labels[chosen])
    return Trainer(replace(data, splits=data.splits | {"train": some}), resolve(data.manifest, settings), 0)


with computing(1):
    for line in sys.stdin:
        run, started = trainer(line), time.perf_counter()
        run.train_pass()
        print(time.perf_counter() - started, flush=True)
