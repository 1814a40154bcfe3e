import errno
import io
import itertools
import json
import pickle
import re
import tempfile
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import loky
import numpy as np
import psutil
import pytest

from treelstm.core import memory, spill
from treelstm.core.errors import UserError
from treelstm.core.trees import Tree
from treelstm.corpora import flattening
from treelstm.corpora.builtin import BUILTINS
from treelstm.corpora.own import read_own
from treelstm.corpora.parsing import parser
from treelstm.corpora.readers.files import File
from treelstm.corpora.readers.options import ReadOptions
from treelstm.corpora.spool import Spool, in_memory

GB = 10**9


def peak_of(work):
    """The most bytes that Python and NumPy held for it."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_spooled_tree_serves_as_the_tree():
    first, second = Tree.from_brackets("(S (NP a b) (VP c))", True), Tree.from_heads("xy", [1, -1], "rs")
    keep = Spool().keep
    kept = [keep(first), keep(second)]
    assert kept[0].words == ("a", "b", "c")
    kept.append(keep(first))  # after a read
    assert kept == [first, second, first]
    assert {first, second} == set(kept)
    assert (kept[1].text, kept[1].labels) == ("x y", None)
    assert replace(kept[1], words=("p", "q")) == replace(second, words=("p", "q"))
    assert pickle.loads(pickle.dumps(kept)) == [first, second, first]


@pytest.mark.parametrize("files_that_fit", [0, 1], ids=["trees", "arrays"])
def test_a_full_temporary_folder_is_named(quick, write, monkeypatch, files_that_fit):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, "No space left on device")

    # As with a real file, a small write fails only when the buffer is flushed, and again on closing.
    files = (io.BufferedRandom(io.BytesIO() if n < files_that_fit else Full()) for n in itertools.count())
    pairs = (
        {"gold_label": "neutral", "sentence1_binary_parse": f"( a {n} )", "sentence2_binary_parse": "b"}
        for n in range(9)
    )
    monkeypatch.setattr(spill, "TemporaryFile", files.__next__)
    with pytest.raises(OSError, match=re.escape(f"Could not write {tempfile.gettempdir()}: No space")):
        quick("snli", source=write("snli.jsonl", "\n".join(map(json.dumps, pairs))))


def test_reading_snli_holds_neither_its_file_nor_its_trees(write):
    def line(number):
        parse = f"( {number} {'word ' * 150})"
        keys = {"sentence1_binary_parse": parse, "sentence2_binary_parse": parse, "other": "x" * 2000}
        return json.dumps({"gold_label": "neutral", **keys}) + "\n"

    few, many = (write(f"{count}.jsonl", "".join(map(line, range(count)))) for count in (100, 200))
    large, small = (peak_of(lambda path=path: BUILTINS["snli"].load("snli", path)) for path in (many, few))
    assert (large - small) / 100 < 1500  # A line has 3,600 bytes, and so has its tree.


@pytest.mark.parametrize("name", ["a.csv", "a.trees", "a.conllu"])
def test_your_own_trees_wait_on_disk(write, name):
    def content(number):
        words = [str(number), *["w"] * 3]
        tree = f"({number % 2} {' '.join(f'(NN {word})' for word in words)})"
        rows = "".join(f"{n}\t{word}\t_\t_\t_\t_\t{n - 1}\tdep\t_\t_\n" for n, word in enumerate(words, 1))
        label = number % 2
        return {"csv": f"{tree},{label}", "trees": tree, "conllu": f"# label = {label}\n{rows}"}[name[2:]]

    path = write(name, "text,label\n" * (name == "a.csv") + "\n".join(map(content, range(20))))
    corpus = read_own({"train": path}, "classification", ReadOptions(text_format="labelled-brackets"))
    trees = [example.texts[0] for example in corpus.splits["train"]]
    assert [tree.words[0] for tree in trees] == [*map(str, range(20))]
    assert not any(in_memory(tree) is tree for tree in trees)


def test_preparing_programs_holds_none_of_their_nodes(quick, write, monkeypatch):
    pytest.importorskip("tree_sitter_python", reason="the extra `code` is not installed")

    def prepare(count):
        rows = (f"{'a+' * 250}{number},{number % 2}\n" for number in range(count))
        train = write("code.csv", "text,label\n" + "".join(rows))
        return peak_of(lambda: quick(task="classification", train=train, code="python"))

    monkeypatch.setattr(flattening, "_TOKENS_AT_ONCE", 1000)
    prepare(20)  # for the imports
    assert (prepare(100) - prepare(50)) / (50 * 500) < 8  # bytes for a node, of which its text has 1


def test_trees_without_features_have_them_missing_however_the_corpus_is_cut(quick, write, monkeypatch):
    def line(number):
        tree = {"name": "root", "children": [f"leaf{number}"]} | (
            {"features": [number]} if number % 2 else {}
        )
        return json.dumps({"text": tree, "label": "ab"[number % 2]}) + "\n"

    options = {"task": "classification", "train": write("trees.jsonl", "".join(map(line, range(20))))}
    whole = quick(**options)
    monkeypatch.setattr(flattening, "_TOKENS_AT_ONCE", 1)
    cut = quick(**options)
    assert cut.fingerprint == whole.fingerprint
    assert (cut.sentences.features.shape, np.nansum(cut.sentences.features)) == ((40, 1), 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_lines_are_the_same_whether_or_not_the_file_is_streamed(write, encoding):
    file = File(write("lines.txt", "The first\r\nThe café\fis near\r\rThe last one\n".encode(encoding)))
    lines = {1: "The first", 2: "The café\fis near", 4: "The last one"}
    assert [*file.streamed_lines()] == [*file.filled_lines()] == [(file.place(n), lines[n]) for n in lines]


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_a_streamed_corpus_must_be_utf8(quick, write, encoding):
    with pytest.raises(UserError, match=r"news\.csv is not UTF-8"):
        quick("ag-news", source=write("news.csv", '1,"A café","opens"\n'.encode(encoding)))


@pytest.fixture
def parsers_started(quick, write, monkeypatch, tmp_path):
    """How many parsers `prepare` starts, with 16 cores and 64 GB, in a container with this limit."""

    def prepare(limit, file="job/memory.max", **options):
        def noting(self, batches, jobs):
            started.append(jobs)
            return ([Tree(tuple(text.split())) for text in batch] for batch in batches)

        started = []
        write(f"groups/{file}", f"{limit}\n")
        monkeypatch.setattr(parser.Parser, "_map", noting)
        quick(task="classification", train=train, **options)
        return started[0]

    train = write("a.csv", "text,label\n" + "".join(f"text {row},{row % 2}\n" for row in range(40)))
    monkeypatch.setattr(memory, "_OWN_GROUPS", write("cgroup", "0::/job/step\n"))
    monkeypatch.setattr(memory, "_GROUPS", tmp_path / "groups")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=GB))
    monkeypatch.setattr(loky, "cpu_count", lambda: 16)
    monkeypatch.setattr(type(parser.load_pipeline("blank:en")), "pipe_names", ["parser"])
    for name, value in {
        "_WORDS_IN_BATCH": 1,
        "_BATCHES_WORTH_A_PROCESS": 1,
        "_BYTES_FOR_A_PROCESS": GB,
    }.items():
        monkeypatch.setattr(parser, name, value)
    return prepare


@pytest.mark.parametrize("file", ["job/memory.max", "memory/job/step/memory.limit_in_bytes"])
def test_parsers_fit_into_what_a_containers_limit_leaves(parsers_started, file):
    assert [parsers_started(limit, file) for limit in ("max", 4 * GB, GB // 2)] == [16, 3, 1]


def test_jobs_says_how_many_parsers_start(parsers_started):
    assert parsers_started(4 * GB, jobs=5) == 5
    with pytest.raises(UserError, match="--jobs must be at least 1"):
        parsers_started("max", jobs=0)
