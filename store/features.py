"""A transformer's vector for each token, kept on disk once for all the datasets that share the texts.

Each transformer has a folder of shards. A shard holds some texts' tokens, and a text is found by its key.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..config.data import TransformerId
from ..core import atomic
from ..core.digests import digest
from ..core.sentences import Ints, Sentences, ranges, starts_of
from .records import Arrays, Damaged, damaged, map_arrays, read_arrays, write_arrays
from .workspace import Workspace, named_by_digest

# A token has one vector for each group of layers: the middle third, the upper third, and the last alone.
GROUPS = ("middle", "upper", "last")

Halves = NDArray[np.float16]


def text_key(words: Sequence[str]) -> int:
    return int(digest(list(words)), 16) >> 1


def bytes_for(tokens: int, size: int) -> int:
    return tokens * size * len(GROUPS) * np.dtype(np.float16).itemsize


@dataclass(frozen=True)
class FeatureCache:
    folder: Path

    @classmethod
    def of(cls, workspace: Workspace, transformer: TransformerId) -> Self:
        return cls(workspace.features / transformer.digest)

    @property
    def shards(self) -> list[Path]:
        return named_by_digest(self.folder, ".safetensors")

    def whole_keys(self) -> set[int]:
        """The texts that it has. A damaged shard is removed, so that its texts are read again."""
        atomic.clear_abandoned(self.folder)
        keys: set[int] = set()
        for path in self.shards:
            try:  # A mapped shard could not be deleted on Windows.
                keys.update(read_arrays(path)["keys"].tolist())
            except Damaged:
                atomic.delete(path)
        return keys

    def add(self, texts: Sequence[Sequence[str]], vectors: Halves) -> None:
        """`vectors` is (groups, tokens, size), text after text."""
        keys, lengths = (np.array([*map(of, texts)], np.int64) for of in (text_key, len))
        arrays = {"keys": keys, "lengths": lengths} | dict(zip(GROUPS, vectors, strict=True))
        write_arrays(self.folder / f"{digest(keys)}.safetensors", arrays)


class Features:
    """Those of one dataset's tokens. They are mapped into memory, so that processes share them."""

    def __init__(self, cache: FeatureCache, vocabulary: Sequence[str], sentences: Sentences) -> None:
        self.cache, self.vocabulary, self.sentences = cache, vocabulary, sentences

    def take(self, groups: Sequence[str], places: Ints) -> list[Halves]:
        """For each group (tokens, size), for the tokens at these places among the dataset's."""
        shards, shard_of, row_of = self._index
        owners, rows = shard_of[places], row_of[places]
        taken = {group: np.empty((len(places), shards[0][group].shape[1]), np.float16) for group in groups}
        for shard in np.unique(owners).tolist():
            own = np.flatnonzero(owners == shard)
            for group, vectors in taken.items():
                vectors[own] = shards[shard][group][rows[own]]
        return [taken[group] for group in groups]

    def __deepcopy__(self, memo: object) -> Self:
        """A copy of a network shares them, as they never change."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Another machine gets the vectors themselves."""
        return {"_index": self._index}

    @cached_property
    def _index(self) -> tuple[list[Arrays], NDArray[np.int32], NDArray[np.int32]]:
        """The shards that it needs, and for each token its shard and its row there."""
        starts, words = self.sentences.starts.tolist(), self.sentences.words
        texts = ([self.vocabulary[word] for word in words[a:b].tolist()] for a, b in pairwise(starts))
        keys = np.array([*map(text_key, texts)], np.int64)
        owners, firsts = np.full((2, len(keys)), -1)
        shards: list[Arrays] = []
        for path in self.cache.shards:
            shard = map_arrays(path, check=False)
            if len(found := np.flatnonzero(np.isin(keys, shard["keys"]) & (owners < 0))):
                map_arrays(path)  # This tests its checksum.
                order = shard["keys"].argsort()
                places = order[shard["keys"].searchsorted(keys[found], sorter=order)]
                owners[found], firsts[found] = len(shards), starts_of(shard["lengths"])[places]
                shards.append(shard)
        if (owners < 0).any():
            raise damaged(self.cache.folder / "*.safetensors", "missing")
        lengths = self.sentences.lengths
        return shards, owners.repeat(lengths).astype(np.int32), ranges(firsts, lengths).astype(np.int32)
