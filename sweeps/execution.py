"""Where and how a plan's runs are made. None of it changes what they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..core.errors import UserError, unknown
from ..core.lists import distinct, grouped
from ..core.progress import log
from ..store.archive import Archive
from ..store.plans import PlannedRow
from ..store.prepared import load_dataset
from ..store.runs import Configuration, RunStore
from ..training.jobs import Job
from .planning import Planner
from .resources import check_disk, default_jobs, weight_bytes
from .workers import Processes, Workers

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Execution:
    planner: Planner
    jobs: int | None = None
    device: str = "auto"
    threads: int = 1
    cluster: str | None = None
    shard: tuple[int, int] | None = None  # (i, n), with i from 1
    storage: str | None = None

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise unknown("device", self.device, DEVICES)
        if self.threads < 1 or (self.jobs is not None and self.jobs < 1):
            raise UserError("jobs and threads must be at least 1.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise UserError(
                f"Shards count from 1: give 1/{self.shard[1]} to {self.shard[1]}/{self.shard[1]}."
            )
        if self.cluster and not find_spec("distributed"):
            raise UserError("--cluster needs Dask. Install it with: pip install 'dask[distributed]'")
        if self.device == "cuda" and not self.cluster:
            from ..training.devices import gpu_count

            gpu_count()

    @property
    def database(self) -> Path | str | None:
        """Where the study is kept. Shards keep none, as SQLite is unsafe on a network file system."""
        return None if self.shard else self.storage or self.planner.workspace.studies

    def job(self, configuration: Configuration, seed: int) -> Job:
        cell = self.planner.cell(configuration)
        return Job(configuration, seed, cell=cell, device=self.device, threads=self.threads)

    def jobs_of(self, rows: Sequence[PlannedRow]) -> list[Job]:
        """Each run once, or this shard's slice of them."""
        jobs = (self.job(row.configuration, seed) for row in rows for seed in row.seeds)
        number, shards = self.shard or (1, 1)
        return list({job.run_id: job for job in jobs}.values())[number - 1 :: shards]

    def check(self, jobs: Sequence[Job]) -> list[Job]:
        """Say what there is to do, and refuse what cannot fit. Returns the jobs whose runs are missing."""
        store = RunStore(self.planner.workspace)
        missing = [job for job in jobs if not store.whole_run(job.run_id, warn=True)]
        self.check_resources(missing)
        if missing:
            _explain_new_revisions(Archive(self.planner.workspace), missing)
        log.info(f"Runs: {len(jobs)} planned, {len(jobs) - len(missing)} done, {len(missing)} to train.")
        return missing

    def check_resources(self, jobs: Sequence[Job]) -> None:
        """Damaged data or a full disk would otherwise fail every run, one after the other."""
        for fingerprint in {job.configuration.fingerprint for job in jobs}:
            load_dataset(self.planner.workspace.datasets / fingerprint)
        check_disk(self.planner.workspace, len(jobs), sum(map(self._weight_bytes, jobs)))

    def workers(self, jobs: Sequence[Job]) -> Workers:
        if not jobs:
            return Workers()
        if self.cluster:
            from .cluster import Cluster

            return Cluster(self.cluster)
        count = min(self.jobs or default_jobs(max(map(self._weight_bytes, jobs)), self.device), len(jobs))
        return Processes(count) if count > 1 else Workers()

    def _weight_bytes(self, job: Job) -> int:
        data = self.planner.datasets[job.configuration.dataset]
        return weight_bytes(data.manifest, job.configuration.settings)


def _explain_new_revisions(archive: Archive, missing: Sequence[Job]) -> None:
    """Say why a run is trained when an earlier one had the same data and settings."""
    earlier = (run.configuration for run in archive.runs.values())
    alike = grouped(earlier, lambda one: (one.fingerprint, one.settings.model_dump_json()))
    changed = []
    for wanted in (job.configuration for job in missing):
        made = alike.get((wanted.fingerprint, wanted.settings.model_dump_json()))
        if made and all(one.revision != wanted.revision for one in made):
            changed.append(wanted.settings.model)
    for model in distinct(changed):
        log.info(f"The code of {model} has changed since its earlier runs, so it is trained again.")
