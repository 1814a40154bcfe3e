"""The time and memory of a new Python process, start-up included."""

import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most resident memory seen in the process or any one of its workers


def of_command(folder: Path, command: str, python: str = sys.executable, *, mapped: bool = True) -> Cost:
    return _measure(folder, [python, "-m", "treelstm", *shlex.split(command)], mapped)


def of_python(folder: Path, code: str, *, mapped: bool = True) -> Cost:
    return _measure(folder, [sys.executable, "-c", f"import treelstm; {code}"], mapped)


def _measure(folder: Path, arguments: list[str], mapped: bool) -> Cost:
    """The process runs in `folder`, and so does its workspace. `mapped` is whether mapped files count."""
    environment = os.environ | {"TREELSTM_WORKSPACE": "workspace"}
    if data := os.environ.get("TREELSTM_DATA"):
        environment["TREELSTM_DATA"] = str(Path(data).expanduser().resolve())
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    started, memory = time.perf_counter(), 0
    process = psutil.Popen(arguments, cwd=folder, env=environment, **pipes)
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(process.communicate)
        # Looking takes time from the workers, so a long command is looked at less often.
        while wait([ended], min(0.2, 0.005 + (time.perf_counter() - started) / 200)).not_done:
            with suppress(psutil.NoSuchProcess):
                memory = max(memory, *(_resident(one, mapped) for one in [process, *process.children()]))
        seconds = time.perf_counter() - started
    if process.returncode:
        raise RuntimeError(f"{shlex.join(arguments)} failed:\n{ended.result()[1].decode()}")
    return Cost(seconds, memory / 1e6)


def _resident(process: psutil.Process, mapped: bool) -> int:
    """Only Linux says how much of it is mapped files, which the system takes back when memory is short."""
    memory = process.memory_info()
    return memory.rss - (0 if mapped else getattr(memory, "shared", 0))
