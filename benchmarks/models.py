"""Every encoder, pooling, leaf RNN and task through the training loop, as a share of the matrix peak."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from treelstm.config.models import MODELS
from treelstm.config.recipes import PAPERS_RECIPES
from treelstm.config.settings import described
from treelstm.training.devices import computing
from treelstm.training.trainer import Trainer

from .datasets import dataset, trainer, with_training_examples
from .measuring import seconds_of
from .operations import operations, peak

Case = tuple[str, dict[str, Any]]

BATCHES = 6  # that are timed
ROUNDS = 3
WIDE = {"hidden": 300}
CASES: list[Case] = [
    *[("sst", {"model": model} | WIDE) for model in MODELS if model != "mean"],
    *[("wsr", {"model": model}) for model in MODELS],
    *[("sick", {"model": model} | WIDE) for model in MODELS if model != "mean"],
    *[("wsr", {"model": "balanced", "pooling": kind}) for kind in ("max", "mean", "attention", "root+max")],
    *[("wsr", {"model": "balanced", "leaf_rnn": kind}) for kind in ("lstm", "bilstm")],
    ("wsr", {"model": "balanced", "dropout": 0.3}),
    *[("dbpedia", {"model": model}) for model in ("dependency", "constituency", "bilstm")],
    *[("snli", {"model": model}) for model in ("constituency", "bilstm")],
    *[("1,000 words", {"model": model, "batch_size": 16}) for model in ("lstm", "left")],
    ("multi30k", {"model": "bilstm"}),
    *[("snli", {"model": "constituency", "batch_size": size}) for size in (1, 512)],
    *[("dbpedia", {"model": "dependency", "hidden": size}) for size in (50, 600)],
]
WITH_THREADS: list[Case] = [
    ("sick", {"model": "dependency"}),
    ("wsr", {"model": "bilstm"}),
    ("dbpedia", {"model": "constituency", "hidden": 600}),
]


def models(only: str = "") -> Iterator[str]:
    """`only` keeps the cases whose data and settings hold that text."""
    yield "| Data | Settings | Examples a second | Share of the peak |"
    yield "|---|---|--:|--:|"
    peaks = []
    for name, settings in CASES:
        if only not in f"{name} {described(settings)}":
            continue
        with computing(threads=1):
            run = _trainer(name, settings)
            needed, examples = operations(run), len(run.dataset.splits["train"])
            turns = [
                (seconds_of(run.train_pass), peak()) for _ in range(ROUNDS)
            ]  # the machine's speed drifts
            peaks += [rate for _, rate in turns]
            speed = examples / median(seconds for seconds, _ in turns)
            share = median(needed / seconds / rate for seconds, rate in turns)
        yield f"| {name} | {described(settings)} | {speed:,.0f} | {share:.0%} |"
    if peaks:
        yield f"\nMatrix peak of one core: {median(peaks) / 1e9:.0f} GFLOP/s."


def threads() -> Iterator[str]:
    yield "| Data | Settings | Times as fast with 2 threads |"
    yield "|---|---|--:|"
    for name, settings in WITH_THREADS:
        run = _trainer(name, settings)

        def seconds(count: int, run: Trainer = run) -> float:
            with computing(count):
                return seconds_of(run.train_pass)

        ratio = median(seconds(1) / seconds(2) for _ in range(ROUNDS + 2))
        yield f"| {name} | {described(settings)} | {ratio:.2f} |"


def _trainer(name: str, settings: dict[str, Any]) -> Trainer:
    """One whose epoch is a few random batches. Its vocabularies are those of the whole dataset."""
    data = dataset(name)
    run = trainer(with_training_examples(data, None), recipe=PAPERS_RECIPES.get(name, "shi2018"), **settings)
    batches = 2 if run.settings.model == "gumbel" or run.settings.batch_size > 100 else BATCHES
    run.dataset = with_training_examples(data, max(batches * run.settings.batch_size, 50))
    return run
