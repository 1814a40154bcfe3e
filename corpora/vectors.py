"""A vector for every word: the pretrained one if there is one, and otherwise noise that the word seeds."""

import hashlib
import re
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .dataset import Manifest
from .pipelines import load_pipeline
from .store import WordVectors

if TYPE_CHECKING:
    from spacy.language import Language

RANDOM_VECTOR_SIZE = 300

_NOISE = 0.05

NO_VECTORS = WordVectors([], np.zeros((0, RANDOM_VECTOR_SIZE), np.float32))


def look_up(
    words: Sequence[str], source: "WordVectors | Language"
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """A vector for each word, (words, size), and whether it is a pretrained one, (words,)."""
    if not isinstance(source, WordVectors):
        source = _from_pipeline(words, source)
    row_of = {word: row for row, word in enumerate(source.words)}
    rows = np.array([row_of.get(word, -1) for word in words], np.int64)
    found = rows >= 0
    size = source.vectors.shape[1]
    vectors = np.empty((len(words), size), np.float32)
    vectors[found] = source.vectors[rows[found]]
    for missing in np.flatnonzero(~found).tolist():
        vectors[missing] = _noise(words[missing], size)
    return vectors, found


def backed_off(
    words: Sequence[str],
    vectors: NDArray[np.float32],
    vocabulary: Container[str],
    vectors_of: Callable[[list[str]], NDArray[np.float32]],
) -> NDArray[np.float32]:
    """A copy of the words' vectors, in which one that is only noise gives way to those of simpler words.

    They are its lower case, or else the mean of its parts between hyphens and slashes. They must be in the
    vocabulary, since training has no other vectors at hand.
    """

    def pretrained(word: str) -> NDArray[np.float32] | None:
        for form in (word, word.lower()):
            if form in vocabulary and not _is_noise(form, vector := vectors_of([form])[0]):
                return np.asarray(vector)
        return None

    vectors = vectors.copy()
    for row in np.flatnonzero(abs(vectors).max(1) <= np.float32(_NOISE)).tolist():
        if _is_noise(word := words[row], vectors[row]):
            parts = [word] if pretrained(word) is not None else re.split("[-/]", word)
            if found := [vector for vector in map(pretrained, parts) if vector is not None]:
                vectors[row] = np.mean(found, 0)
    return vectors


def unseen_word_source(
    folder: Path, manifest: Manifest, pipeline: str | None = None
) -> "WordVectors | Language":
    """Where `look_up` finds the words outside a stored dataset's vocabulary, as `prepare` would have."""
    if manifest.vectors_from_pipeline and manifest.pipeline:
        return load_pipeline(pipeline or manifest.pipeline.name)
    if manifest.spare_vectors:
        return WordVectors.read(folder, "spare")
    return WordVectors([], np.zeros((0, manifest.vector_size), np.float32))


def _from_pipeline(words: Sequence[str], nlp: "Language") -> WordVectors:
    known = [word for word in words if nlp.vocab.has_vector(word)]
    vectors = np.array([nlp.vocab.get_vector(word) for word in known], np.float32)
    return WordVectors(known, vectors.reshape(len(known), nlp.vocab.vectors_length))


def _is_noise(word: str, vector: NDArray[np.float32]) -> bool:
    return np.array_equal(vector, _noise(word, len(vector)).astype(np.float32))


def _noise(word: str, size: int) -> NDArray[np.float64]:
    # SHAKE stretches a word to any number of bytes, the same on every machine and with every NumPy.
    draws = np.frombuffer(hashlib.shake_128(word.encode()).digest(4 * size), "<u4")
    return np.asarray((draws / 2**31 - 1) * _NOISE)
