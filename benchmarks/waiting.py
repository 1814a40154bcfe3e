"""How long `predict` keeps a user waiting for one sentence, against the last release."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .measuring import Cost, of_command

_PREDICT = 'predict best "Stocks fell sharply in Tokyo on Monday."'


def waiting(installed: Path, rounds: int) -> Iterator[str]:
    releases = {"The last release": installed, "This code": None}
    costs: dict[str, list[Cost]] = {side: [] for side in releases}
    with tempfile.TemporaryDirectory() as name:
        for side, release in releases.items():
            _set_up(Path(name) / side, release)
        for _ in range(rounds):
            for side, release in releases.items():
                costs[side].append(of_command(Path(name) / side, _PREDICT, release))
    released, ours = (Cost(*map(statistics.median, zip(*own, strict=True))) for own in costs.values())
    yield "| `predict` on one sentence | Seconds, the median | Least and most | Peak memory |"
    yield "|---|--:|--:|--:|"
    for side, median in zip(releases, [released, ours], strict=True):
        spread = f"{min(costs[side]).seconds:.2f} to {max(costs[side]).seconds:.2f}"
        yield f"| {side} | {median.seconds:.2f} | {spread} | {median.megabytes:,.0f} MB |"
    yield f"| Ratio | {ours.seconds / released.seconds:.2f} | | {ours.megabytes / released.megabytes:.2f} |"


def _set_up(folder: Path, release: Path | None) -> None:
    """Each side trains its own model. The first prediction compiles loops and warms the file cache."""
    folder.mkdir()
    inputs.news_csv(folder, 100)
    of_command(folder, "prepare own --task classification --train news.csv", release)
    of_command(folder, "train --model dependency --epochs 1", release)
    of_command(folder, _PREDICT, release)
