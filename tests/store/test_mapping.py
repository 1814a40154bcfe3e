import pickle
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from treelstm.core import sentences
from treelstm.core.sentences import Sentences
from treelstm.store.dataset import SPLITS, Dataset, Manifest, Split
from treelstm.store.prepared import load_dataset, save_dataset
from treelstm.store.records import Damaged
from treelstm.store.workspace import Workspace

FILES = ["arrays.safetensors", "vocabulary.safetensors"]


@pytest.fixture
def dataset():
    """Five texts of 50,000 tokens, each of one word. The words take 2 MB, and so do the vectors."""
    manifest = Manifest(
        task="regression", sizes=dict.fromkeys(SPLITS, 3), vector_size=100_000, vocabulary_size=5
    )
    texts = Sentences(np.arange(6) * 50_000, np.arange(5).repeat(50_000))
    rows = {"train": [0, 3, 4], "dev": [1, 1, 1], "test": [2, 2, 2]}
    splits = {name: Split(np.array(own)[:, None], np.arange(3.0)) for name, own in rows.items()}
    vectors = np.arange(500_000, dtype=np.float32).reshape(5, -1)
    return Dataset(manifest, list("abcde"), vectors, texts, splits, [])


@pytest.fixture
def folder(dataset, tmp_path):
    return save_dataset(Workspace(tmp_path), "five", dataset).folder


def test_loading_copies_neither_the_texts_nor_the_vectors(dataset, folder):
    tracemalloc.start()
    loaded = load_dataset(folder)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 500_000
    assert loaded.fingerprint == dataset.fingerprint


def test_a_change_to_loaded_vectors_does_not_reach_the_file(folder):
    load_dataset(folder).vectors[0, 1] = -1
    assert load_dataset(folder).vectors[0, 1] == 1


def test_another_machine_gets_the_content_and_needs_no_file(folder, tmp_path):
    sent = pickle.dumps(load_dataset(folder), pickle.HIGHEST_PROTOCOL)
    folder.rename(tmp_path / "elsewhere")
    received = pickle.loads(sent)
    assert replace(received).fingerprint == folder.name
    assert received.vectors.flags.writeable


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="macOS does not list them")
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", [lambda content: content[:-8], lambda content: content[:-1] + b"\xff"])
def test_a_damaged_file_is_named_and_is_not_mapped_when_repaired(dataset, folder, name, damage, monkeypatch):
    def as_on_windows(source, target):
        assert str(target.resolve()) not in {each.path for each in psutil.Process().memory_maps()}
        return rename(source, target)

    rename = Path.replace
    monkeypatch.setattr(Path, "replace", as_on_windows)
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(Damaged, match=f"{name} is damaged"):
        load_dataset(folder)
    save_dataset(Workspace(folder.parent.parent), "five", dataset)
    assert load_dataset(folder).fingerprint == folder.name


@pytest.mark.parametrize("tokens", [1, 70_000, 10**9])
def test_the_words_of_training_are_found_in_portions_of_any_size(dataset, tokens, monkeypatch):
    monkeypatch.setattr(sentences, "_TOKENS_IN_PORTION", tokens)
    assert dataset.trained_words().tolist() == [True, False, False, True, True]
