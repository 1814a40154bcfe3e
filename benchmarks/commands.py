"""The three main commands on SICK, as a user types them, in a new workspace."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from treelstm.core.workspace import Workspace
from treelstm.training.runs import RunStore


def commands() -> Iterator[str]:
    yield "| Command | Seconds | Largest process | Outside training and evaluation |"
    yield "|---|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as folder:
        yield _row(Path(folder), "--help")
        scores = []
        for jobs in (1, 2):
            here = Path(folder) / str(jobs)
            here.mkdir()
            yield _row(here, "prepare sick")
            yield _row(here, f"sweep --dropout --jobs {jobs}", jobs)
            scores.append({run.id: (run.dev, run.test) for run in _store(here).runs()})
        yield _row(here, "sweep --dropout").replace("` |", "`, again |", 1)
        yield _row(here, "report")
        yield f"\nThe scores with 1 and 2 jobs are {'equal' if scores[0] == scores[1] else 'NOT equal'}."


def _store(folder: Path) -> RunStore:
    return RunStore(Workspace(folder / "workspace"))


def _row(folder: Path, command: str, jobs: int = 0) -> str:
    seconds, memory = _measure(folder, command)
    outside = ""
    if jobs:
        epochs = [epoch for run in _store(folder).runs() for epoch in run.history]
        outside = f"{1 - sum(e.seconds + e.evaluation_seconds for e in epochs) / (jobs * seconds):.1%}"
    return f"| `treelstm {command}` | {seconds:.1f} | {memory / 1e6:.0f} MB | {outside} |"


def _measure(folder: Path, command: str) -> tuple[float, int]:
    """The wall time, and the most resident memory seen in the command or any one of its workers."""
    words = [sys.executable, "-m", "treelstm", *command.split()]
    if command != "--help":
        words += ["--workspace", str(folder / "workspace")]
    started, memory = time.perf_counter(), 0
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
            own = psutil.Process(process.pid)
            memory = max(memory, *(one.memory_info().rss for one in [own, *own.children()]))
            process.wait(0.05 if time.perf_counter() - started < 2 else 0.5)
    if process.returncode:
        raise RuntimeError(f"treelstm {command} failed")
    return time.perf_counter() - started, memory
