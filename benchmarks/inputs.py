"""Inputs of a given size for the commands, written into a folder. No text of a corpus is used twice."""

import csv
import json
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from treelstm.corpora.builtin import BUILTINS
from treelstm.corpora.builtin.download import cache_folder, fetch
from treelstm.corpora.readers.files import File, Files
from treelstm.store.runs import Predictions, RunStore
from treelstm.store.workspace import Workspace

VECTOR_SIZE = 25

# A sample to use if it is in $TREELSTM_DATA/samples, and else the file to take from the usual download.
_SOURCES = {
    "ag-news": ("ag_news_test.csv", "test.csv"),
    "dbpedia": ("dbpedia_14000.csv.gz", "test.csv"),
    "snli": ("snli_1.0_dev.jsonl.gz", "snli_1.0_dev.jsonl"),
}


def news_csv(folder: Path, count: int) -> None:
    _write_csv(folder / "news.csv", [("label", "text"), *_labelled("ag-news")[:count]])


def news_lines(folder: Path, count: int) -> None:
    """From the other end than `news_csv`, so that a model trained on that has not seen them."""
    _write_lines(folder / "news.txt", (text for _, text in _labelled("ag-news")[-count:]))


def dbpedia_csv(folder: Path, count: int) -> None:
    _write_csv(folder / "dbpedia.csv", _dbpedia_rows()[:count])


def dbpedia_folder(folder: Path) -> None:
    _write_csv(folder / "train.csv", _dbpedia_rows()[:2000])
    _write_csv(folder / "test.csv", _dbpedia_rows()[-100:])


def _dbpedia_rows() -> list[tuple[int, str, str]]:
    """In the publisher's layout, whose classes count from 1. Those of the sample count from 0."""
    return [(int(label) or 14, "", text) for label, text in _labelled("dbpedia")]


def snli_lines(folder: Path, count: int) -> None:
    """In their own order, in which a premise comes several times, as it does in the whole corpus."""
    _write_lines(folder / "snli.jsonl", _lines("snli")[:count])


def snli_folder(folder: Path) -> None:
    for split, rows in {"train": slice(9000), "dev": slice(9000, 9100), "test": slice(9100, 9200)}.items():
        _write_lines(folder / f"{split}.jsonl", _lines("snli")[rows])


def synthetic_snli(folder: Path, count: int, held_out: int = 1000) -> None:
    """`count` training pairs in SNLI's layout, and `held_out` each for dev and test."""
    pairs = _synthetic_pairs()
    for split, size in {"train": count, "dev": held_out, "test": held_out}.items():
        _write_lines(folder / f"{split}.jsonl", map(json.dumps, islice(pairs, size)))


def synthetic_csv(folder: Path, count: int) -> None:
    rows = ((pair["gold_label"], pair["sentence1"], pair["sentence2"]) for pair in _synthetic_pairs())
    _write_csv(folder / "pairs.csv", chain([("label", "text_a", "text_b")], islice(rows, count)))


def _synthetic_pairs() -> Iterator[dict[str, str]]:
    """SNLI's dev pairs, round after round. In each round, two words of every sentence are drawn anew."""
    pairs = [pair for pair in map(json.loads, _lines("snli")) if pair["gold_label"] != "-"]
    keys, brackets = ("sentence1_binary_parse", "sentence2_binary_parse"), {"(", ")"}
    words = sorted({word for pair in pairs for key in keys for word in pair[key].split()} - brackets)
    for number, pair in enumerate(cycle(pairs)):
        changed = {}
        for key in keys:
            # The seed keeps a premise the same in all its pairs of one round.
            draw, tokens = random.Random(f"{number // len(pairs)} {pair[key]}"), pair[key].split()
            for place in draw.choices([n for n, token in enumerate(tokens) if token not in brackets], k=2):
                tokens[place] = draw.choice(words)
            changed[key] = " ".join(tokens)
            changed[key.partition("_")[0]] = " ".join(token for token in tokens if token not in brackets)
        yield pair | changed


def vector_file(folder: Path, count: int) -> None:
    """Made-up words, and then those of the news, so that the file must be read to its end."""
    news = dict.fromkeys(word for _, text in _labelled("ag-news")[:1000] for word in text.split())
    words = chain((f"word{number}" for number in range(count - len(news))), news)
    vectors = np.random.default_rng(0).normal(size=(1000, VECTOR_SIZE))
    numbers = [" ".join(f"{value:.5f}" for value in vector) for vector in vectors]
    _write_lines(
        folder / "vectors.txt", (f"{word} {numbers[line % len(numbers)]}" for line, word in enumerate(words))
    )


def copied_runs(folder: Path, count: int) -> None:
    """Fill the workspace up with copies of its one run, five seeds to a dropout value."""
    store = RunStore(Workspace(folder / "workspace"))
    [first] = store.runs()
    for number in range(1, count):
        settings = first.configuration.settings.model_copy(update={"dropout": (1 + number // 5) / 1000})
        configuration = first.configuration.model_dump() | {"settings": settings}
        run = first.model_validate(first.model_dump() | {"configuration": configuration, "seed": number % 5})
        store.save(run, Predictions(dev=[], test=[]), None)


@cache
def _lines(corpus: str) -> list[str]:
    (sample, published), builtin = _SOURCES[corpus], BUILTINS[corpus]
    file = File(cache_folder("samples") / sample)
    if not file.path.exists():
        file = Files([fetch(builtin.cache, builtin.downloads[-1])]).find(published)
    return [line for _, line in file.filled_lines()]


@cache
def _labelled(corpus: str) -> list[tuple[str, str]]:
    rows = [(label, " ".join(texts)) for label, *texts in csv.reader(_lines(corpus))]
    return random.Random(0).sample(rows, len(rows))


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
