"""Prepared datasets on disk. A dataset lives under its fingerprint, and a name only points at one."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import atomic
from ..core.errors import UserError
from ..core.sentences import Sentences
from .dataset import SPLITS, Dataset, Manifest, Split
from .features import FeatureCache, Features
from .records import (
    Damaged,
    Found,
    Record,
    damaged,
    has_checksum,
    map_arrays,
    read_arrays,
    reading,
    write_arrays,
)
from .workspace import Workspace, check_name, is_digest, named_files

_POINTER = ".dataset.json"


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
    def read(cls, folder: Path, stem: str, mapped: bool = False) -> "WordVectors":
        words, path = Strings.read(folder / f"{stem}.json").items, folder / f"{stem}.safetensors"
        with reading(path):
            # torch takes only writable arrays.
            vectors = (map_arrays(path, writable=True) if mapped else read_arrays(path))["vectors"]
        if len(words) != len(vectors):
            raise damaged(folder / f"{stem}.json")
        return cls(words, vectors)

    def write(self, folder: Path, stem: str) -> None:
        Strings(items=self.words).write(folder / f"{stem}.json")
        write_arrays(folder / f"{stem}.safetensors", {"vectors": self.vectors})


@dataclass(frozen=True)
class Prepared:
    """A stored dataset under one of its names. `load_dataset` gives its content."""

    name: str
    folder: Path
    manifest: Manifest

    @property
    def fingerprint(self) -> str:
        return self.folder.name


def save_dataset(
    workspace: Workspace, name: str, dataset: Dataset, spare: WordVectors | None = None
) -> Prepared:
    """Store a dataset, or repair its stored copy, and point `name` at it.

    `spare` holds vectors for words outside its vocabulary.
    """
    pointer = pointer_path(workspace, check_name("dataset", name))
    folder = workspace.datasets / dataset.fingerprint
    atomic.clear_abandoned(workspace.datasets)
    dataset = _with_readings(dataset, name, folder)
    if not folder.exists():
        with atomic.new_folder(folder) as scratch:
            _write_dataset(scratch, dataset, spare)
    elif not _is_whole(folder, has_spare=spare is not None):
        _write_dataset(folder, dataset, spare)
    elif Manifest.read(folder / "manifest.json") != dataset.manifest:  # in what the fingerprint leaves out
        dataset.manifest.write(folder / "manifest.json")
    Pointer(fingerprint=folder.name, prepared_at=time.time()).write(pointer)
    return open_dataset(workspace, name, folder.name)


def load_dataset(folder: Path, fingerprint: str | None = None) -> Dataset:
    """Map a dataset and check its fingerprint, which in a workspace is the name of its folder."""
    manifest = Manifest.read(folder / "manifest.json")
    arrays = map_arrays(folder / "arrays.safetensors")

    def part(name: str) -> dict[str, Any]:
        return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")}

    vocabulary = WordVectors.read(folder, "vocabulary", mapped=True)
    with reading(folder / "arrays.safetensors"):
        sentences, splits = Sentences(**part("sentences")), {name: Split(**part(name)) for name in SPLITS}
    targets = Strings.read(folder / "targets.json").items
    features = None
    if manifest.transformer and is_digest(folder.name):
        cache = FeatureCache.of(Workspace(folder.parent.parent), manifest.transformer)
        features = Features(cache, vocabulary.words, sentences)
    dataset = Dataset(manifest, vocabulary.words, vocabulary.vectors, sentences, splits, targets, features)
    if (fingerprint or is_digest(folder.name)) and dataset.fingerprint != (fingerprint or folder.name):
        raise damaged(folder / "arrays.safetensors", "damaged, or a file beside it is")
    return dataset


def open_dataset(workspace: Workspace, name: str, fingerprint: str) -> Prepared:
    """The dataset with this fingerprint, wherever `name` points now."""
    folder = workspace.datasets / fingerprint
    return Prepared(name, folder, read_manifest(folder / "manifest.json"))


def read_manifest(path: Path) -> Manifest:
    manifest = Manifest.read(path)
    if manifest.classes and not manifest.class_counts:  # 0.2.0 did not store them
        with suppress(Damaged):
            return manifest.model_copy(update={"class_counts": load_dataset(path.parent).class_counts})
    return manifest


def dataset_names(workspace: Workspace) -> dict[str, str]:
    """Each name and the fingerprint that it points at, in the order they were prepared."""
    pointers = sorted(Found(name_files(workspace), Pointer.read).items(), key=lambda one: one[1].prepared_at)
    return {name: pointer.fingerprint for name, pointer in pointers}


def name_files(workspace: Workspace) -> dict[str, Path]:
    return named_files(workspace.names, _POINTER)


def find_dataset(workspace: Workspace, name: str | None = None) -> Prepared:
    """The dataset of this name, or the one prepared last."""
    if name is not None and (path := name_files(workspace).get(name)):
        return open_dataset(workspace, name, Pointer.read(path).fingerprint)
    if name and "," in name:
        raise UserError(f"This takes one dataset, and {name!r} names several.")
    names = dataset_names(workspace)
    if name is not None:
        others = f" (it has {', '.join(names)})" if names else ""
        raise UserError(f"{name!r} is not prepared in {workspace.root}{others}. Run: treelstm prepare {name}")
    if not names:
        raise UserError(
            f"There is no dataset in the folder {workspace.root} yet. Run: treelstm prepare sick (or demo)"
        )
    return open_dataset(workspace, *names.popitem())


def _with_readings(dataset: Dataset, name: str, folder: Path) -> Dataset:
    """Other files may have given the same content under another name, which keeps its way of reading."""
    manifest, readings = dataset.manifest, {}
    with suppress(Damaged):
        readings = Manifest.read(folder / "manifest.json").readings if folder.exists() else {}
    if manifest.reading:
        readings = readings | {name: manifest.reading}
    return replace(dataset, manifest=manifest.model_copy(update={"readings": readings}))


def _write_dataset(folder: Path, dataset: Dataset, spare: WordVectors | None) -> None:
    WordVectors(dataset.vocabulary, dataset.vectors).write(folder, "vocabulary")
    Strings(items=dataset.targets).write(folder / "targets.json")
    write_arrays(folder / "arrays.safetensors", dataset.arrays)
    if spare is not None:
        spare.write(folder, "spare")
    # It comes last, so that a manifest with a checksum means that the other files have theirs.
    dataset.manifest.write(folder / "manifest.json")


def _is_whole(folder: Path, has_spare: bool) -> bool:
    """Whether no file needs writing again. A copy without checksums does, as it cannot be checked."""
    try:
        load_dataset(folder)
        if has_spare:
            WordVectors.read(folder, "spare", mapped=True)
    except Damaged:
        return False
    return has_checksum(folder / "manifest.json")


def pointer_path(workspace: Workspace, name: str) -> Path:
    return workspace.names / f"{name}{_POINTER}"
