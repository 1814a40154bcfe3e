"""The time of some work, here or in a peer, and the time and memory of a new process."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most resident memory seen in the process or any one of its workers


def of_command(folder: Path, command: str, installed: Path | None = None, *, mapped: bool = True) -> Cost:
    return _measure(folder, [sys.executable, "-m", "treelstm", *shlex.split(command)], mapped, installed)


def of_python(folder: Path, code: str, *, mapped: bool = True) -> Cost:
    return _measure(folder, [sys.executable, "-c", f"import treelstm; {code}"], mapped)


def _measure(folder: Path, arguments: list[str], mapped: bool, installed: Path | None = None) -> Cost:
    """The process runs in `folder`, and so does its workspace. `mapped` is whether mapped files count."""
    environment = _environment(installed) | {"TREELSTM_WORKSPACE": "workspace"}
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


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ratios(these: Sequence[float], those: Sequence[float]) -> str:
    """Of times that were taken in turns: the median and the range."""
    each = [one / other for one, other in zip(these, those, strict=True)]
    return f"{median(each):.2f} ({min(each):.2f} to {max(each):.2f})"


def start_peer(
    stack: ExitStack, command: list[str], installed: Path | None = None
) -> Callable[[object], float]:
    """Start a script of peers/ on one thread. It answers each line with the seconds that the work took."""
    python, script, *arguments = command
    command = [python, str(Path(__file__).parent / "peers" / script), *arguments]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = stack.enter_context(
        subprocess.Popen(command, text=True, env=_environment(installed) | threads, **pipes)
    )

    def run(request: object) -> float:
        print(request, file=process.stdin, flush=True)
        for line in process.stdout:
            if line[0].isdigit():
                return float(line)
        raise RuntimeError(f"The peer stopped. To see why, run: {' '.join(command)}")

    return run


def _environment(installed: Path | None) -> dict[str, str]:
    """`installed` is the folder of another release of treelstm, which then comes first on the path."""
    return dict(os.environ) | ({"PYTHONPATH": str(installed)} if installed else {})
