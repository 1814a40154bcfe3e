"""Workers on a Dask cluster. They need the same release of treelstm, and no shared file system."""

import time
import uuid
from concurrent.futures import Future
from importlib.metadata import version
from pathlib import Path

from distributed import Client, WorkerPlugin, get_worker
from distributed.comm.addressing import get_address_host

from ..core.errors import UserError
from ..core.progress import log
from ..store.dataset import Dataset
from ..store.prepared import load_dataset
from ..training.call import advance
from ..training.jobs import Job, OnEpoch, Outcome
from .workers import Workers

RELEASE = version("treelstm")


class _Holder(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, also to those that join later."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset


def _advance_there(job: Job, holder: str, release: str, addresses: list[str]) -> Outcome:
    worker = get_worker()
    if release != RELEASE:  # this worker joined after the releases were last checked
        return job.failure(f"The worker {worker.address} has treelstm {RELEASE}, not {release}.")
    plugin = worker.plugins[holder]
    assert isinstance(plugin, _Holder)
    # A worker's place among those of its machine chooses its GPU.
    host = get_address_host(worker.address)
    place = sum(other < worker.address and get_address_host(other) == host for other in addresses)
    return advance(job, plugin.dataset, place)


class Cluster(Workers):
    def __init__(self, address: str) -> None:
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise UserError(
                f"No Dask scheduler answers at {address}. Start one with: dask scheduler"
            ) from None
        self.executor = self.client.get_executor(pure=False)
        self.holders: dict[Path, str] = {}
        self.checked: set[str] = set()

    def capacity(self) -> int:
        """The workers there are now: a batch system adds and removes them as it likes."""
        if not self.client.nthreads():
            log.info("Waiting for a worker to join the cluster.")
            while not self.client.nthreads():
                time.sleep(0.5)
        present = set(self.client.nthreads())
        if joined := sorted(present - self.checked):
            self._check_releases(joined)
        return len(present)

    def _check_releases(self, workers: list[str]) -> None:
        releases = self.client.run(version, "treelstm", workers=workers, on_error="return")
        for address, theirs in releases.items():
            if isinstance(theirs, OSError):
                continue  # it has just left
            if theirs != RELEASE:
                has = f"treelstm {theirs}" if isinstance(theirs, str) else "no treelstm"
                raise UserError(
                    f"The worker {address} has {has}. Install treelstm {RELEASE} on every worker."
                )
            self.checked.add(address)

    def submit(self, job: Job, dataset: Path, on_epoch: OnEpoch) -> Future[Outcome]:
        if dataset not in self.holders:
            self.holders[dataset] = f"treelstm-{uuid.uuid4().hex}"
            self.client.register_plugin(_Holder(load_dataset(dataset)), self.holders[dataset])
        future: Future[Outcome] = self.executor.submit(
            _advance_there, job, self.holders[dataset], RELEASE, list(self.client.nthreads())
        )
        return future

    def close(self) -> None:
        with self.client:
            self.executor.shutdown(wait=False)
            if self.client.status == "running":
                for holder in self.holders.values():
                    self.client.unregister_worker_plugin(holder)
