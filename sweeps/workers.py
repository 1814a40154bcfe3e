"""Workers on this machine: this process, or one process for each core."""

import os
import signal
import threading
import time
from concurrent.futures import Future
from functools import lru_cache
from pathlib import Path

import loky
import psutil

from ..store.prepared import load_dataset
from ..training.call import advance
from ..training.jobs import Job, OnEpoch, Outcome

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Workers:
    """One worker: this process. A job whose worker dies ends in an exception, and is then submitted again."""

    def __init__(self) -> None:
        # A dataset's files stay open only as long as this object lives.
        self._load = lru_cache(maxsize=1)(load_dataset)

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job, dataset: Path, on_epoch: OnEpoch) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(advance(job, self._load(dataset), on_epoch=on_epoch))
        return future

    def close(self) -> None:
        self._load.cache_clear()


class Processes(Workers):
    """Each has an executor of its own, so that one's death takes no other run with it."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.slots: dict[int, tuple[loky.ProcessPoolExecutor, Future[Outcome]]] = {}

    def capacity(self) -> int:
        return self.count

    def submit(self, job: Job, dataset: Path, on_epoch: OnEpoch) -> Future[Outcome]:
        slot = next(n for n in range(self.count) if n not in self.slots or self.slots[n][1].done())
        executor = self.slots[slot][0] if slot in self.slots else _new_process()
        try:
            future: Future[Outcome] = executor.submit(advance, job, dataset, slot)
        except loky.BrokenProcessPool:
            executor = _new_process()
            future = executor.submit(advance, job, dataset, slot)
        self.slots[slot] = executor, future
        return future

    def close(self) -> None:
        for executor, _ in self.slots.values():
            executor.shutdown(kill_workers=True)


def _new_process() -> loky.ProcessPoolExecutor:
    # loky starts a fresh interpreter, as `spawn` does, but never runs the user's script again.
    return loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD)


def _serve(coordinator: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle
    threading.Thread(target=_exit_with, args=(coordinator,), daemon=True).start()


def _exit_with(coordinator: int) -> None:
    try:
        process = psutil.Process(coordinator)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)
