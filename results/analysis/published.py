"""Published figures: those in the tables of Tai et al. (2015), and some on the usual benchmarks."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ...core.lists import grouped
from ...store.dataset import Manifest
from .rows import EnsembleRow, Row, Summary

SOURCE = "Tai et al. (2015)"


@dataclass(frozen=True)
class Published:
    corpus: str
    method: str
    model: str  # empty for a system that treelstm does not have
    vectors: str  # the setting, for a model that treelstm has; "transformer" for a system built on one
    scores: dict[str, Summary]


def published_on(data: Manifest) -> list[Published]:
    """Nothing unless the data is a built-in corpus, with its whole splits."""
    # A system on word vectors is no fair rival for one that reads a transformer's features.
    alike = (one for one in _results() if (one.vectors == "transformer") == bool(data.transformer))
    return [result for result in alike if data.official_splits and result.corpus == data.corpus]


def in_tai2015(data: Manifest) -> bool:
    """Whether that paper reports on this data. Its models are the only ones that a row can repeat."""
    return any(result.model for result in published_on(data))


def quoted_on(data: Manifest) -> list[Published]:
    return [result for result in published_on(data) if not result.model]


def published_twin(row: Row) -> Published | None:
    """The paper's result for exactly this configuration."""
    settings = row.configuration.settings
    if isinstance(row, EnsembleRow) or settings.recipe != "tai2015" or row.departures.keys() - {"vectors"}:
        return None
    results = {(result.model, result.vectors): result for result in published_on(row.data.manifest)}
    return results.get((settings.model, settings.vectors))


def difference(row: Row, metric: str) -> float | None:
    """Our mean test score less the paper's."""
    twin = published_twin(row)
    ours, theirs = row.summary("test", metric).mean, twin.scores.get(metric, Summary()).mean if twin else None
    return None if ours is None or theirs is None else ours - theirs


@cache
def _results() -> list[Published]:
    lines = csv.DictReader((files(__package__) / "published.csv").read_text(encoding="utf-8").splitlines())
    results = grouped(lines, lambda line: (line["corpus"], line["method"], line["model"], line["vectors"]))
    return [Published(*key, dict(map(_score, scores))) for key, scores in results.items()]


def _score(line: dict[str, str]) -> tuple[str, Summary]:
    return line["metric"], Summary(float(line["mean"]), float(line["std"]) if line["std"] else None)
