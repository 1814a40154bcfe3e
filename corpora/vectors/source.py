"""Where word vectors come from: a file, the corpus itself, a spaCy pipeline, or nowhere."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...store.dataset import Manifest
from ...store.prepared import WordVectors
from ..parsing.pipelines import forgetting_rare_words, identify, load_pipeline

_NOISE = 0.05
_WORDS_AT_ONCE = 50_000  # a look-up holds a few copies of its result, so a large one is done in parts


@dataclass(frozen=True)
class VectorSource:
    """It gives every word a vector: the pretrained one if it has one, and else noise that the word seeds."""

    name: str | None  # None if all its vectors are random
    table: WordVectors  # the pretrained vectors; it has no rows if the pipeline holds them
    pipeline: str | None = None
    spare: WordVectors | None = None  # those to store with a dataset, for the words outside its vocabulary

    @classmethod
    def random(cls, size: int = 300) -> "VectorSource":
        return cls(None, _no_vectors(size))

    @classmethod
    def of_pipeline(cls, pipeline: str) -> "VectorSource":
        size = load_pipeline(pipeline).vocab.vectors_length
        return cls(str(identify(pipeline)), _no_vectors(size), pipeline)

    @classmethod
    def of_dataset(cls, folder: Path, manifest: Manifest, pipeline: str | None = None) -> "VectorSource":
        """The source for words outside a stored dataset's vocabulary. `pipeline` stands in for its own."""
        if manifest.vectors_from_pipeline and manifest.pipeline:
            return cls.of_pipeline(pipeline or manifest.pipeline.name)
        if manifest.spare_vectors:
            return cls(manifest.vectors, WordVectors.read(folder, "spare"))
        return cls.random(manifest.vector_size)

    @property
    def size(self) -> int:
        return int(self.table.vectors.shape[1])

    def look_up(self, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """A vector for each word, (words, size), and whether it is a pretrained one, (words,)."""
        vectors, found = np.empty((len(words), self.size), np.float32), np.zeros(len(words), np.bool_)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = [unicodedata.normalize("NFC", word) for word in words[start : start + _WORDS_AT_ONCE]]
            known = self._pretrained(some)
            row_of = {word: row for row, word in enumerate(known.words)}
            for place, word in enumerate(some, start):
                found[place] = word in row_of
                vectors[place] = known.vectors[row_of[word]] if word in row_of else _noise(word, self.size)
        return vectors, found

    def _pretrained(self, words: Sequence[str]) -> WordVectors:
        """A table that has all of these words for which there is a pretrained vector."""
        if self.pipeline is None:
            return self.table
        vocab = load_pipeline(self.pipeline).vocab
        from spacy.tokens import Doc

        with forgetting_rare_words(self.pipeline):
            known = [word for word in words if vocab.has_vector(word)]
            keys = Doc(vocab, words=known).to_array(vocab.vectors.attr)
            return WordVectors(known, np.asarray(vocab.vectors.get_batch(keys), np.float32))


def _no_vectors(size: int) -> WordVectors:
    return WordVectors([], np.zeros((0, size), np.float32))


def _noise(word: str, size: int) -> NDArray[np.float64]:
    # SHAKE stretches a word to any number of bytes, the same on every machine and with every NumPy.
    draws = np.frombuffer(hashlib.shake_128(word.encode()).digest(4 * size), "<u4")
    return np.asarray((draws / 2**31 - 1) * _NOISE)
