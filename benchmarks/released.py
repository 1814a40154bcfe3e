"""The models that are slowest for their size, against the last release, taking turns on one core."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from treelstm.config.settings import described

from .datasets import WORKSPACE
from .measuring import of_command, ratios, start_peer

CASES = [  # with how many of SST's sentences make a turn
    ({"model": "gumbel", "hidden": 300}, 100),
    ({"model": "lstm", "hidden": 300}, 600),
    ({"model": "lstm", "hidden": 168}, 1000),
    ({"model": "sdt-rnn", "hidden": 300}, 2000),
    ({"model": "constituency", "hidden": 150, "word_dropout": 0.3}, 2000),
]


def released(installed: Path, rounds: int) -> Iterator[str]:
    yield "| On SST | Examples a second | The last release | Times as fast: median (range) |"
    yield "|---|--:|--:|--:|"
    folder = WORKSPACE.root / "released"
    if not (folder / "workspace" / "names" / "sst.dataset.json").exists():  # Both sides can read its dataset.
        folder.mkdir(parents=True, exist_ok=True)
        of_command(folder, "prepare sst", installed)
    command = [sys.executable, "release_peer.py", str(next((folder / "workspace" / "datasets").iterdir()))]
    with ExitStack() as stack:
        sides = start_peer(stack, command), start_peer(stack, command, installed)
        for settings, examples in CASES:
            request = json.dumps(settings | {"recipe": "tai2015", "examples": examples})
            _warming, *turns = ([side(request) for side in sides] for _ in range(rounds + 1))
            ours, theirs = zip(*turns, strict=True)
            speeds = " | ".join(f"{examples / median(times):,.0f}" for times in (ours, theirs))
            yield f"| {described(settings)} | {speeds} | {ratios(theirs, ours)} |"
