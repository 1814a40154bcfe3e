"""Transformer features on SST: extraction against the bare model, and training against word vectors."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import torch

from treelstm.corpora.vectors.extraction import extract
from treelstm.corpora.vectors.joining import joined
from treelstm.corpora.vectors.transformer import Transformer
from treelstm.store.prepared import find_dataset, load_dataset
from treelstm.store.workspace import Workspace
from treelstm.training.devices import computing

from .datasets import WORKSPACE, dataset, trainer
from .measuring import of_command, ratios, seconds_of

MODEL = "FacebookAI/roberta-base"
TEXTS = 400  # that are extracted in one turn
BARE_BATCH = 32
EXAMPLES = 2000  # that are trained on in one turn


def features(rounds: int) -> Iterator[str]:
    yield "| Work, on one thread | Ours | Compared with | Its time | Ratio: median (range) |"
    yield "|---|--:|---|--:|--:|"
    commands = [f"prepare sst --transformer {MODEL} --as sst-features", "train sst-features --epochs 1"]
    WORKSPACE.root.mkdir(parents=True, exist_ok=True)
    costs = [of_command(Path(), f"{command} --workspace {WORKSPACE.root}") for command in commands]
    with computing(threads=1, in_torch=True):
        yield _extraction(rounds)
    with computing(threads=1):
        yield _training(rounds)
    yield "\n| Command | Seconds | Largest process |\n|---|--:|--:|"
    for command, (seconds, megabytes) in zip(commands, costs, strict=True):
        yield f"| `treelstm {command}` | {seconds:.0f} | {megabytes:,.0f} MB |"


def _extraction(rounds: int) -> str:
    """The bare model has the same precision, and gets its batches tokenized and sorted by length."""
    transformer, data = Transformer(MODEL), dataset("sst")
    data = replace(data, sentences=data.sentences.take(np.arange(TEXTS)))
    texts = [joined(data.words(sentence))[0] for sentence in range(len(data.sentences))]
    texts.sort(key=lambda text: len(transformer.tokenizer(text)["input_ids"]))
    batches = [
        transformer.tokenizer(texts[start : start + BARE_BATCH], padding=True, return_tensors="pt")
        for start in range(0, len(texts), BARE_BATCH)
    ]
    assert transformer.identity and transformer.size  # loading the model is not timed

    def ours() -> None:
        with tempfile.TemporaryDirectory() as folder:
            extract(transformer, data, Workspace(Path(folder)))

    @torch.inference_mode()
    def bare() -> None:
        for batch in batches:
            transformer.model(**batch.to(transformer.model.device))

    return _row(f"Extracting and storing {TEXTS} texts", ours, "the bare forward pass", bare, rounds)


def _training(rounds: int) -> str:
    with_features = load_dataset(find_dataset(WORKSPACE, "sst-features").folder)
    ours, static = (trainer(data, train_share=EXAMPLES / 8544) for data in (with_features, dataset("sst")))
    ours.train_pass(), static.train_pass()  # the first pass compiles the loops and maps the features
    work = f"Training on {EXAMPLES:,} sentences"
    return _row(work, ours.train_pass, "word vectors, with SST's defaults", static.train_pass, rounds)


def _row(work: str, ours: Callable[[], object], other: str, theirs: Callable[[], object], rounds: int) -> str:
    turns = [(seconds_of(ours), seconds_of(theirs)) for _ in range(rounds)]
    own, their = zip(*turns, strict=True)
    return f"| {work} | {median(own):.2f} s | {other} | {median(their):.2f} s | {ratios(own, their)} |"
