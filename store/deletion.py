"""Deleting datasets, sweeps, runs or weights. All that would go is checked before anything does."""

from collections.abc import Iterable, Sized
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rich.filesize import decimal

from ..core import atomic
from ..core.errors import UserError, unknown
from ..core.lists import distinct, first_few
from .archive import Archive
from .dataset import Manifest
from .ensembles import ENSEMBLE_FILES
from .inventory import InProgress, Inventory, StoredRun, disk_use, kind_of
from .plans import plan_path
from .prepared import Pointer, name_files, open_dataset, pointer_path
from .records import Damaged, Found, Newer, Unreadable
from .runs import KEPT
from .workspace import Workspace, completed, named_by_digest

# What the stores write into the folders of runs, datasets and features.
_OUR_FILES = {
    *("run.json", "predictions.json", "weights.safetensors", KEPT, ENSEMBLE_FILES),
    *("manifest.json", "targets.json", "arrays.safetensors"),
    *("vocabulary.json", "vocabulary.safetensors", "spare.json", "spare.safetensors"),
    "[0-9a-f]" * 16 + ".safetensors",  # a shard of features
}
_SHORTEST_FINGERPRINT = 6  # so that a mistyped name cannot pass for one


@dataclass
class Deletion:
    inventory: Inventory
    weights_only: bool
    runs: dict[str, list[Path]] = field(default_factory=dict)  # the files to delete, by run id
    sweeps: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    datasets: list[Path] = field(default_factory=list)
    features: list[Path] = field(default_factory=list)
    spared: int = 0  # runs that other sweeps use
    kept: int = 0  # runs that `train` made

    def __bool__(self) -> bool:
        return bool(self.runs or self.sweeps or self.names or self.datasets)

    def described(self) -> list[str]:
        """A line for each thing that would go."""
        lines = [f"the dataset name {name}" for name in self.names]
        lines += [f"the prepared data {data.name} ({decimal(disk_use([data]))})" for data in self.datasets]
        lines += [f"the features {own.name} ({decimal(disk_use([own]))})" for own in self.features]
        lines += [f"the sweep {name}" for name in self.sweeps]
        if self.runs:
            size = decimal(disk_use(path for paths in self.runs.values() for path in paths))
            what = "the weights of " * self.weights_only + _runs(self.runs)
            lines.append(f"{what} ({size}): {first_few(self.runs)}")
        return lines

    def carry_out(self) -> None:
        """Datasets are deleted last, so that stopping midway leaves no run without its data."""
        workspace = self.inventory.archive.workspace
        for run_id, paths in self.runs.items():
            with self.inventory.holding(run_id):
                for path in filter(Path.exists, paths):
                    atomic.delete(path)
        plans = [plan_path(workspace, name) for name in self.sweeps]
        pointers = [pointer_path(workspace, name) for name in self.names]
        for path in [*plans, *pointers, *self.datasets, *self.features]:
            atomic.delete(path)

    def add_runs(self, runs: Iterable[StoredRun]) -> None:
        for run in runs:
            if self.weights_only:
                weights = self.inventory.archive.store.weights_path(run.id)
                self.runs |= {run.id: [weights]} if weights.exists() else {}
            elif run.state == "running":
                raise InProgress(run.id)
            else:
                self.runs[run.id] = list(map(_wholly_ours, run.paths))


def plan_deletion(
    workspace: Workspace, kind: str, names: list[str], *, weights: bool = False, force: bool = False
) -> Deletion:
    """What deleting these would remove. `force` lets it reach runs and sweeps that were not named."""
    deletion = Deletion(Inventory(Archive(workspace)), weights)
    add = {"dataset": _add_datasets, "sweep": _add_sweeps, "run": _add_runs}[kind_of(kind)]
    add(deletion, distinct(names), force)
    return deletion


def _add_runs(deletion: Deletion, prefixes: list[str], force: bool) -> None:
    stored, archive = deletion.inventory.runs, deletion.inventory.archive
    runs = [stored[completed("run", prefix, stored, "treelstm list runs")] for prefix in prefixes]
    deletion.add_runs(runs)
    for run in runs:
        if run.state == "newer":
            _refuse_newer([archive.unreadable_runs[run.id]], force)
        sweeps = archive.sweeps_of.get(run.id)
        if sweeps and run.state == "finished" and not (force or deletion.weights_only):
            raise UserError(
                f"The run {run.id} is part of the sweep {first_few(sweeps)}. Add --force to delete it."
            )


def _add_sweeps(deletion: Deletion, names: list[str], force: bool) -> None:
    archive = deletion.inventory.archive
    _refuse_newer([*archive.unreadable_runs.values(), *archive.plans.unreadable.values()], force)
    readable = [archive.sweep(name).name for name in names if name not in archive.plans.unreadable]
    runs = {run.id: run for name in readable for run in deletion.inventory.runs_of(name)}
    unshared = [run for run in runs.values() if force or set(archive.sweeps_of[run.id]) <= set(names)]
    going = [run for run in unshared if force or not _is_kept(archive, run.id)]
    deletion.add_runs(going)
    deletion.spared, deletion.kept = len(runs) - len(unshared), len(unshared) - len(going)
    deletion.sweeps = [] if deletion.weights_only else names


def _is_kept(archive: Archive, run_id: str) -> bool:
    first_sweep_at = min(archive.sweeps[name].created_at for name in archive.sweeps_of[run_id])
    return run_id in archive.runs and archive.store.is_kept(archive.runs[run_id], first_sweep_at)


def _refuse_newer(errors: Iterable[Unreadable], force: bool) -> None:
    """The files of a later release cannot be read, so they may need whatever is about to be deleted."""
    for error in errors:
        if isinstance(error, Newer) and not force:
            raise UserError(f"Nothing was deleted. {error} Or add --force.")


def _add_datasets(deletion: Deletion, words: list[str], force: bool) -> None:
    inventory, archive = deletion.inventory, deletion.inventory.archive
    unreadable = Found(name_files(archive.workspace), Pointer.read).unreadable
    for errors in (archive.unreadable_runs, archive.plans.unreadable, unreadable):
        _refuse_newer(errors.values(), force)
    if not deletion.weights_only:
        deletion.names += [word for word in words if word in unreadable]
    for fingerprint in distinct(_fingerprint(inventory, word) for word in words if word not in unreadable):
        names = inventory.datasets[fingerprint]
        named = [name for name in names if name in words] or names
        if deletion.weights_only:
            deletion.add_runs(inventory.runs_on(fingerprint))
            continue
        deletion.names += named
        if named == names:  # otherwise the data lives on under its other name
            _add_data(deletion, fingerprint, first_few(names or [fingerprint]), force)
    deletion.features = _unused_features(archive.workspace, deletion.datasets)


def _unused_features(workspace: Workspace, going: list[Path]) -> list[Path]:
    """A transformer's features are shared, so they go with the last dataset that has them."""
    cached = named_by_digest(workspace.features)
    paths = {each.name: each / "manifest.json" for each in named_by_digest(workspace.datasets)}
    manifests = Found(paths if going and cached else {}, Manifest.read)
    gone = {folder.name for folder in going}
    if manifests.unreadable.keys() - gone:
        return []
    digests = {
        name: manifest.transformer.digest for name, manifest in manifests.items() if manifest.transformer
    }
    unused = set(digests.values()) - {digest for name, digest in digests.items() if name not in gone}
    return [_wholly_ours(folder) for folder in cached if folder.name in unused]


def _add_data(deletion: Deletion, fingerprint: str, name: str, force: bool) -> None:
    inventory, archive = deletion.inventory, deletion.inventory.archive
    runs = inventory.runs_on(fingerprint)
    # A single run does not say which data it reads until it ends.
    unplaced = [run for run in inventory.runs.values() if run.state == "running" and not run.configuration]
    deletion.add_runs(runs + unplaced)
    sweeps = [
        plan.name
        for plan in archive.sweeps.values()
        if any(row.configuration.fingerprint == fingerprint for row in plan.rows)
    ]
    if (runs or sweeps) and not force:
        users = _runs(runs) + (f" and the sweep {first_few(sweeps)}" if sweeps else "")
        raise UserError(f"The dataset {name} is needed by {users}. Add --force to delete these with it.")
    deletion.sweeps = distinct([*deletion.sweeps, *sweeps])
    if (folder := archive.workspace.datasets / fingerprint).exists():
        if not force:
            with suppress(Damaged):  # but the data of a newer release is refused
                open_dataset(archive.workspace, name, fingerprint)
        deletion.datasets.append(_wholly_ours(folder))


def _fingerprint(inventory: Inventory, word: str) -> str:
    names = inventory.archive.names
    if word in names:
        return names[word]
    if len(word) < _SHORTEST_FINGERPRINT or not any(known.startswith(word) for known in inventory.datasets):
        raise unknown("dataset", word, names)
    return completed("dataset", word, inventory.datasets, "treelstm list datasets")


def _wholly_ours(path: Path) -> Path:
    """Refuse a link, or a folder that holds a file which treelstm did not write."""
    known = {*_OUR_FILES, f"{atomic.SCRATCH_PREFIX}*"}
    inside = path.iterdir() if path.is_dir() else []
    foreign = [path] if path.is_symlink() else [file for file in inside if not any(map(file.match, known))]
    if foreign:
        raise UserError(f"treelstm did not write {foreign[0]}, so nothing was deleted. Move it away first.")
    return path


def _runs(runs: Sized) -> str:
    return f"{len(runs):,} run{'s' * (len(runs) != 1)}"
