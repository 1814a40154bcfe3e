"""Reading and writing what is stored: versioned JSON records and safetensors arrays.

Each file holds a checksum of its own content, which is checked whenever it is read. The files of releases up
to 0.2.0 have none.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open

from ..core import atomic
from ..core.digests import digest
from ..core.errors import UserError
from ..core.progress import log
from .workspace import how_to_repair

FORMAT = 1
CHECKSUM = "checksum"

_MAPPED_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I64": "<i8"}

Arrays = dict[str, NDArray[Any]]
Content = TypeVar("Content")


class Unreadable(UserError):
    """A stored file that must not be used."""


class Damaged(Unreadable):
    """The file is broken or missing, so it may be written again."""


class Newer(Unreadable):
    """A later release wrote the file, so it must be left as it is."""


def damaged(path: Path, state: str = "damaged") -> Damaged:
    return Damaged(f"{path} is {state}. {how_to_repair(path)}")


class Record(BaseModel):
    """A JSON file that carries the format version."""

    # A field that this release does not know may change what the others mean.
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self:
        with reading(path):
            return cls.parse(path.read_bytes(), path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> Self:
        fields = {**json.loads(content)}
        checksum = fields.pop(CHECKSUM, None)
        intact = checksum is None or checksum == digest(fields)
        if fields["format"] > FORMAT:
            raise _newer(path, f"format {fields['format']}", intact)
        try:
            record = cls.model_validate(fields)
        except ValidationError as error:
            problems = error.errors()
            if any(problem["type"] not in ("extra_forbidden", "literal_error") for problem in problems):
                raise
            raise _newer(path, f"{problems[0]['loc'][-1]}={problems[0]['input']!r:.40}", intact) from None
        if not intact:
            raise damaged(path)
        return record

    def write(self, path: Path) -> None:
        """Create or replace the file, unless a newer release wrote it."""
        if path.exists():
            with suppress(Damaged):
                self.read(path)
        fields = json.loads(self.model_dump_json())
        text = json.dumps(fields | {CHECKSUM: digest(fields)}, indent=1, ensure_ascii=False)
        atomic.write_file(path, text.encode())


def has_checksum(record: Path) -> bool:
    with reading(record):
        return CHECKSUM in json.loads(record.read_bytes())


class Found(dict[str, Content]):
    """The content of each file that can be read. A bad file is logged, and does not stop the others."""

    def __init__(self, paths: Mapping[str, Path], read: Callable[[Path], Content]) -> None:
        self.unreadable: dict[str, Unreadable] = {}
        for key, path in paths.items():
            try:
                self[key] = read(path)
            except Unreadable as error:
                log.warning(f"Left out: {error}", extra={"unreadable": str(error)})
                self.unreadable[key] = error


def read_arrays(path: Path) -> Arrays:
    with reading(path), safe_open(path, "numpy") as file:
        names, checksum = file.keys(), (file.metadata() or {}).get(CHECKSUM)
        arrays: Arrays = {name: file.get_tensor(name) for name in names}
    return _checked(arrays, checksum, path)


def map_arrays(path: Path, *, writable: bool = False, check: bool = True) -> Arrays:
    """The arrays as views of the file, whose pages processes share and the system takes back at need.

    Windows neither replaces nor deletes the file while one of them lives. Writable ones never change it, but
    the system may refuse them if they exceed its memory.
    """
    # safetensors vouches for the header, but its own arrays would be copies.
    with reading(path), safe_open(path, "numpy") as file:
        checksum = (file.metadata() or {}).get(CHECKSUM)
        content = np.asarray(np.memmap(path, np.uint8, "c" if writable else "r"))
        body = 8 + int(content[:8].view("<u8")[0])
        entries = json.loads(content[8:body].tobytes())
        arrays = {
            name: content[body:][slice(*entry["data_offsets"])]
            .view(_MAPPED_TYPES[entry["dtype"]])
            .reshape(entry["shape"])
            for name, entry in entries.items()
            if name != "__metadata__"
        }
    return _checked(arrays, checksum, path) if check else arrays


def check_ending(weights: Path) -> None:
    """Refuse weights that have no checksum and end in a page of zeros, as a broken copy often does."""
    with reading(weights), safe_open(weights, "numpy") as file, weights.open("rb") as stream:
        stream.seek(max(0, weights.stat().st_size - 4096))
        if CHECKSUM not in (file.metadata() or {}) and not any(stream.read()):
            raise damaged(weights)


def pack_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """The bytes of a safetensors file."""
    return safetensors.numpy.save(*_with_checksum(arrays))


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write a safetensors file directly. `pack_arrays` would hold two more copies in memory."""
    tensors, metadata = _with_checksum(arrays)
    with atomic.new_file(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode  # safetensors leaves a file that only its owner can read
        try:
            safetensors.numpy.save_file(tensors, scratch, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error
        scratch.chmod(mode)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the file as damaged if the block fails to find or parse it."""
    try:
        yield
    except FileNotFoundError:
        raise damaged(path, "missing") from None
    except (ValueError, KeyError, TypeError, SafetensorError) as error:
        raise damaged(path) from error


def _with_checksum(arrays: Mapping[str, NDArray[Any]]) -> tuple[Arrays, dict[str, str]]:
    ordered = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return ordered, {CHECKSUM: _checksum(ordered)}


def _checked(arrays: Arrays, checksum: str | None, path: Path) -> Arrays:
    if checksum is not None and checksum != _checksum(arrays):
        raise damaged(path)
    return arrays


def _checksum(arrays: Arrays) -> str:
    return digest(*(part for name in sorted(arrays) for part in (name, arrays[name])))


def _newer(path: Path, unknown: str, intact: bool) -> Newer:
    edited = "" if intact else ", or changed since"
    return Newer(f"{path} was written by a newer treelstm{edited}: it has {unknown}. Upgrade treelstm.")
