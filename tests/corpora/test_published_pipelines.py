"""spaCy's own pipelines are loaded in part, and must behave as if they were whole."""

import numpy as np
import pytest
import spacy
from spacy.vectors import Vectors

from treelstm.core.trees import Tree
from treelstm.corpora.parsing import pipelines
from treelstm.corpora.parsing.pipelines import forgetting_rare_words, load_pipeline
from treelstm.corpora.vectors.source import VectorSource

TEXTS = [
    "A hearing is scheduled on the issue today.",  # Its arcs cross, so the parser makes up labels.
    "What did Dr. O'Neill say that the zorblax wouldn't quibblify in the U.S.?",
    "ROOT, dep and NORM are names of spaCy's; café, 東京 and 3.14 aren't :-)",
]


def test_parses_and_vectors_are_those_of_the_whole_pipeline(english, monkeypatch):
    monkeypatch.setattr(pipelines, "_WORDS_REMEMBERED", 0)
    whole, light = spacy.load(english, exclude=pipelines._UNUSED), load_pipeline(english)
    assert len(light.vocab.strings) < len(whole.vocab.strings) / 10
    for _ in range(2):  # The second time, what the first has learned is forgotten.
        with forgetting_rare_words(english):
            for ours, theirs in zip(light.pipe(TEXTS), whole.pipe(TEXTS), strict=True):
                assert Tree.from_doc(ours) == Tree.from_doc(theirs)
                assert np.array_equal(ours.tensor, theirs.tensor)

    keys = sorted(whole.vocab.vectors.keys())
    words = [token.text for text in TEXTS for token in whole.tokenizer(text)]
    words += [whole.vocab.strings[key] for key in [*keys[::1000], keys[-1]]]
    vectors, found = VectorSource.of_pipeline(english).look_up(words)
    assert found.tolist() == [*map(whole.vocab.has_vector, words)]
    assert np.array_equal(
        vectors[found], [whole.vocab.get_vector(word) for word in np.array(words)[found].tolist()]
    )
    assert light.meta["vectors"] == whole.meta["vectors"]


TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)
KINDS = {
    "usual": {"data": TABLE, "keys": ["Haus", "Baum", "See", "Weg"]},
    "by columns": {"data": np.asfortranarray(TABLE), "keys": ["Haus", "Baum", "See", "Weg"]},
    "pieces of words": {"data": TABLE, "mode": "floret", "minn": 2, "maxn": 3},
    "none": {},
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_table_gives_its_vectors(kind, tmp_path, monkeypatch):
    whole = spacy.blank("de")
    whole.vocab.vectors = Vectors(strings=whole.vocab.strings, **KINDS[kind])
    whole.to_disk(tmp_path)
    light = pipelines._load_lightly(str(tmp_path))
    monkeypatch.setattr("treelstm.corpora.vectors.source.load_pipeline", lambda name: light)
    source = VectorSource.of_pipeline(str(tmp_path))
    for word in ["Weg", "Haus", "Zorblax"]:
        (vector,), (is_found,) = source.look_up([word])
        assert is_found == whole.vocab.has_vector(word)
        assert not is_found or vector.tolist() == whole.vocab.get_vector(word).tolist()
