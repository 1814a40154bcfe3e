"""Prepared datasets on disk. A dataset lives under its fingerprint, and a name only points at one."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import save_file

from ..core import atomic
from ..core.errors import UserError
from ..core.records import Arrays, Record, read_arrays
from ..core.sentences import Sentences
from ..core.workspace import VISIBLE, Workspace, check_name
from .dataset import SPLITS, Dataset, Manifest, Split


class Strings(Record):
    items: list[str]


class Pointer(Record):
    fingerprint: str
    prepared_at: float


@dataclass(frozen=True)
class WordVectors:
    words: list[str]
    vectors: NDArray[np.float32]  # (words, vector size)

    @classmethod
    def read(cls, folder: Path, stem: str) -> "WordVectors":
        words = Strings.read(folder / f"{stem}.json").items
        return cls(words, read_arrays(folder / f"{stem}.safetensors")["vectors"])

    def write(self, folder: Path, stem: str) -> None:
        Strings(items=self.words).write(folder / f"{stem}.json")
        _write_arrays(folder / f"{stem}.safetensors", {"vectors": self.vectors})


@dataclass(frozen=True)
class Prepared:
    """A stored dataset under one of its names. Its arrays stay on disk until `load_dataset` reads them."""

    name: str
    folder: Path
    manifest: Manifest

    @property
    def fingerprint(self) -> str:
        return self.folder.name


def save_dataset(
    workspace: Workspace, name: str, dataset: Dataset, spare: WordVectors | None = None
) -> Prepared:
    """Store a dataset and point `name` at it. `spare` holds vectors for words outside its vocabulary."""
    pointer = _pointer_path(workspace, name)
    folder = workspace.datasets / dataset.fingerprint
    atomic.clear_abandoned(workspace.datasets)
    if not folder.exists():
        with atomic.new_folder(folder) as scratch:
            dataset.manifest.write(scratch / "manifest.json")
            WordVectors(dataset.vocabulary, dataset.vectors).write(scratch, "vocabulary")
            Strings(items=dataset.targets).write(scratch / "targets.json")
            _write_arrays(scratch / "arrays.safetensors", dataset.arrays)
            if spare is not None:
                spare.write(scratch, "spare")
    Pointer(fingerprint=dataset.fingerprint, prepared_at=time.time()).write(pointer)
    return open_dataset(workspace, name, dataset.fingerprint)


def load_dataset(folder: Path) -> Dataset:
    arrays = read_arrays(folder / "arrays.safetensors")

    def part(name: str) -> Arrays:
        return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")}

    vocabulary = WordVectors.read(folder, "vocabulary")
    return Dataset(
        Manifest.read(folder / "manifest.json"),
        vocabulary.words,
        vocabulary.vectors,
        Sentences(**part("sentences")),
        {split: Split(**part(split)) for split in SPLITS},
        Strings.read(folder / "targets.json").items,
    )


def open_dataset(workspace: Workspace, name: str, fingerprint: str) -> Prepared:
    """The dataset with this fingerprint, wherever `name` points now."""
    folder = workspace.datasets / fingerprint
    return Prepared(name, folder, Manifest.read(folder / "manifest.json"))


def dataset_names(workspace: Workspace) -> dict[str, str]:
    """Each name and the fingerprint that it points at, in the order they were prepared."""
    pointers = {
        path.name.removesuffix(".dataset.json"): Pointer.read(path)
        for path in workspace.names.glob(f"{VISIBLE}.dataset.json")
    }
    return {
        name: pointers[name].fingerprint for name in sorted(pointers, key=lambda n: pointers[n].prepared_at)
    }


def find_dataset(workspace: Workspace, name: str | None = None) -> Prepared:
    """The dataset of this name, or the one prepared last."""
    names = dataset_names(workspace)
    if name is None and names:
        name = list(names)[-1]
    if name is None:
        raise UserError(
            f"There is no dataset in the folder {workspace.root} yet. Run: treelstm prepare sick (or demo)"
        )
    if name not in names:
        others = f" (it has {', '.join(names)})" if names else ""
        raise UserError(f"{name!r} is not prepared in {workspace.root}{others}. Run: treelstm prepare {name}")
    return open_dataset(workspace, name, names[name])


def forget_name(workspace: Workspace, name: str) -> None:
    atomic.delete(_pointer_path(workspace, name))


def _write_arrays(path: Path, arrays: Arrays) -> None:
    """Straight from the arrays, since `pack_arrays` would hold two more copies of them."""
    path.touch()
    mode = path.stat().st_mode  # safetensors leaves a file that only its owner can read
    try:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
    except SafetensorError as error:
        raise OSError(f"Could not write {path}: {error}") from error
    path.chmod(mode)


def _pointer_path(workspace: Workspace, name: str) -> Path:
    return workspace.names / f"{check_name('dataset', name)}.dataset.json"
