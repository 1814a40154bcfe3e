"""A spaCy pipeline's word vectors, read from its file as they are needed.

Mapping the file would be shorter, but Linux may map 2 MB around each row that is read, so a thousand words
make nearly the whole table resident.
"""

from itertools import compress
from pathlib import Path

import numpy as np
import srsly
from numpy.typing import NDArray
from spacy.attrs import ORTH
from spacy.vectors import BaseVectors
from srsly.msgpack import Unpacker


class DiskVectors(BaseVectors):  # type: ignore[misc]
    """It stands in for spaCy's usual table, in which the hash of a word leads to a row."""

    attr, mode = ORTH, "default"

    def __init__(self, folder: Path, name: str | None) -> None:
        self.name, self._path = name, folder / "vectors"
        self._keys, self._rows = _sorted_pairs(folder / "key2row")
        table = np.load(self._path, mmap_mode="r")  # This reads the header, and refuses a file that is short.
        self._shape: tuple[int, int] = table.shape
        self._start: int = table.offset

    @staticmethod
    def can_read(folder: Path) -> bool:
        """Some languages build their vectors from pieces of words instead."""
        if srsly.read_json(folder / "vectors.cfg") != {"mode": "default"}:
            return False
        table = np.load(folder / "vectors", mmap_mode="r")
        return bool(table.size and table.dtype == np.float32 and table.flags.c_contiguous)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    @property
    def n_keys(self) -> int:
        return len(self._keys)

    def __len__(self) -> int:
        return self._shape[0]

    def __contains__(self, key: int) -> bool:
        return bool(self._keys.take(self._keys.searchsorted(np.uint64(key)), mode="clip") == key)

    def __getitem__(self, key: int) -> NDArray[np.float32]:
        return self.get_batch(np.array([key], np.uint64)).ravel()

    def get_batch(self, keys: NDArray[np.uint64]) -> NDArray[np.float32]:
        """(keys, size), with zeros for a word that has no vector."""
        distinct, order = np.unique(keys, return_inverse=True)
        places = self._keys.searchsorted(distinct).clip(max=len(self._keys) - 1)
        rows, are_known = self._rows[places].tolist(), self._keys[places] == distinct
        vectors = np.zeros((len(distinct), self._shape[1]), np.float32)
        # Each call opens the file for itself, as threads and forked processes would share its position.
        with self._path.open("rb", buffering=0) as file:
            for row, vector in compress(zip(rows, vectors, strict=True), are_known):
                file.seek(self._start + row * vector.nbytes)
                file.readinto(vector.data)
        return vectors[order]


def _sorted_pairs(path: Path) -> NDArray[np.uint64]:
    """The keys and the values of a msgpack map, (2, keys). A dict would take seven times the memory."""
    with path.open("rb") as file:
        numbers = Unpacker(file)
        pairs = np.fromiter(numbers, np.uint64, 2 * numbers.read_map_header()).reshape(-1, 2).T
    return np.asarray(pairs.take(pairs[0].argsort(), axis=1))
