import os

import pytest

from treelstm.core.atomic import SCRATCH_PREFIX
from treelstm.core.errors import UserError
from treelstm.corpora import flattening
from treelstm.corpora.corpus import Example
from treelstm.corpora.overlap import content_of
from treelstm.corpora.splitting import sample, with_hashed_splits, with_stratified_dev
from treelstm.corpora.text import MAX_TOKENS
from treelstm.corpora.vectors import source as vector_source
from treelstm.store.prepared import dataset_names
from treelstm.store.workspace import Workspace

QUICK = ("--pipeline", "blank:en", "--vectors", "none")


def table(labels, header="text,label", start=0):
    return "\n".join([header, *(f"text {row},{label}" for row, label in enumerate(labels, start))])


def pairs(scores):
    return "\n".join(
        ["text_a,text_b,score", *(f"a {row},b {row},{score}" for row, score in enumerate(scores))]
    )


def sides(examples):
    splits = with_hashed_splits(
        {"train": examples}, lambda each: content_of(map(str.split, each.texts)), False
    )
    return {example.place: split for split, members in splits.items() for example in members}


def test_a_spreadsheet_becomes_a_dataset_in_one_command(cli, write):
    path = write("reviews.csv", table([1, 2, 10] * 20, "Review,Stars"))
    command = ("prepare", "reviews", "--task", "classification", "--train", path)
    shown = cli(*command, "--text", "review", "--label", "stars", *QUICK).out
    assert "Prepared reviews (classification" in shown
    assert "1 (20), 2 (20), 10 (20)" in shown
    assert "random, for 61 words" in shown


def test_labels_stay_text_in_the_terminal(cli, write):
    path = write("a.csv", table(["[red]", ":smile:", "\x1b[2J"] * 9))
    shown = cli("prepare", "a", "--task", "classification", "--train", path, *QUICK).out
    assert r"\x1b[2J (9), :smile: (9), [red] (9)" in shown


def test_how_a_file_was_saved_does_not_enter_the_fingerprint(quick, write):
    clean = table(["é", "b"] * 15)
    messy = clean.replace(",", " ;").replace("text ", "text \xa0").replace("é", "e\u0301").encode("utf-16")
    first, second = (
        quick(task="classification", train=write(name, content))
        for name, content in (("a.csv", clean), ("b.csv", messy))
    )
    assert first.fingerprint == second.fingerprint
    assert list(first.manifest.sources) == ["a.csv"]


def test_test_labels_that_training_lacks_are_refused_showing_both_sets(quick, write):
    train, test = write("a.csv", table([0, 1, 2, 3] * 5)), write("b.csv", table([1, 2, 3, 4], start=50))
    with pytest.raises(UserError, match=r"'0', '1', '2', '3', and the test labels are '1', '2', '3', '4'"):
        quick(task="classification", train=train, test=test)


@pytest.mark.parametrize(
    ("scores", "stated", "expected"),
    [
        ([0.1, 0.9], None, (0, 1)),
        ([0, 4.8], None, (0, 5)),
        ([-1, 1], None, (-1, 1)),
        ([2, 3], (1, 5), (1, 5)),
    ],
)
def test_scores_keep_their_own_range(quick, write, scores, stated, expected):
    dataset = quick(task="relatedness", train=write("a.csv", pairs(scores * 10)), score_range=stated)
    assert dataset.manifest.score_range == expected
    assert set(dataset.splits["train"].labels) == set(scores)


def test_generation_keeps_its_targets_as_written(quick, write, words_of):
    rows = [f"word {number}\tDas Wort, {number}!" for number in range(20)]
    dataset = quick(task="generation", train=write("a.tsv", "\n".join(["source\ttarget", *rows])))
    number = words_of(dataset, "test")[1]
    assert dataset.targets[dataset.splits["test"].labels[0]] == f"Das Wort, {number}!"


def test_given_tokens_are_kept(quick, write):
    path = write("a.csv", table("ab" * 10).replace("text ", "don't -LRB- "))
    assert quick(task="classification", train=path).vocabulary[:2] == ["do", "n't"]
    assert quick(task="classification", train=path, pretokenized=True).vocabulary[:2] == ["don't", "("]


def test_a_sentiment_treebank_trains_its_phrases_and_a_syntactic_one_does_not(quick, write):
    def treebank(plain, marked):
        trees = (f"({row % 2 * 2} ({plain} w{row}) ({plain} ({plain} a) ({marked} b)))" for row in range(20))
        return write("a.txt", "\n".join(trees))

    manifest = quick(task="classification", train=treebank(1, 2)).manifest
    assert (manifest.classes, manifest.sentence_classes, manifest.node_labels) == (
        ["0", "1", "2"],
        [0, 2],
        True,
    )
    syntactic = quick(task="classification", train=treebank("NP", "VP"))
    assert (syntactic.manifest.classes, syntactic.sentences.labels) == (["0", "2"], None)
    assert (syntactic.manifest.binary_trees, syntactic.manifest.dependency_trees) == ("given", None)


def test_conllu_trees_need_no_pipeline(quick, write):
    sentence = "# label = {}\n1\tw{}\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tran\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
    path = write("a.conllu", "".join(sentence.format(row % 2, row) for row in range(20)))
    dataset = quick(task="classification", train=path, pipeline="not-there")
    assert (dataset.manifest.pipeline, dataset.manifest.relations) == (None, ["nsubj", "root"])
    assert dataset.sentences.heads.tolist() == [1, -1] * 20


def test_a_long_text_is_refused_unless_truncated(quick, write):
    path = write("a.csv", table("ab" * 10) + "\n" + "long. " * (MAX_TOKENS // 2 + 1) + ",a")
    with pytest.raises(UserError, match=r"line 22: .* 5,000 tokens.*--truncate"):
        quick(task="classification", train=path)
    assert quick(task="classification", train=path, truncate=7).sentences.lengths.max() == 7


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table("ab" * 9), (), "with --task"),
        (table("ab" * 9), ("--task", "clasification"), "Did you mean 'classification'"),
        (table("ab" * 9), ("--task", "classification", "--text-b", "1"), "reads one text"),
        (table("ab" * 9), ("--task", "classification", "--limit", "0"), "at least 1"),
        (table("ab" * 9), ("--task", "classification", "--dev", "nowhere.csv"), "does not exist"),
        (table("ab" * 9), ("--task", "classification", "--as", "../up"), "cannot name a dataset"),
        (table("a" * 9), ("--task", "classification"), "nothing to learn"),
        (table(range(60)), ("--task", "classification"), "60 different labels"),
        (table("ab"), ("--task", "classification"), "too few"),
        (pairs([1, 7, 3]), ("--task", "relatedness", "--score-range", "1", "5"), "line 3: the score 7"),
        (pairs([1, 2, 3]), ("--task", "relatedness", "--score-range", "5", "1"), "lowest score"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_mistake_gets_a_message_and_stores_nothing(cli, write, workspace, content, options, message):
    assert message in cli("prepare", "a", "--train", write("a.csv", content), *options, *QUICK, status=1).err
    assert not workspace.exists()


def test_equal_pairs_share_a_side_and_editing_a_row_moves_no_other():
    examples = [Example((f"a{row}", f"b{row}"), 1.0, f"{row}") for row in range(1000)]
    mirrored = [Example((f"B{row} ", f"a{row}"), 2.0, f"mirror {row}") for row in range(1000)]
    before = sides(examples + mirrored)
    assert all(before[f"{row}"] == before[f"mirror {row}"] for row in range(1000))
    assert all(150 < list(before.values()).count(split) < 250 for split in ("dev", "test"))
    after = sides([Example(("edited", "row"), 1.0, "new"), *examples[1:]])
    assert all(after[f"{row}"] == before[f"{row}"] for row in range(1, 1000))


def test_a_group_stays_in_one_split(quick, write, words_of):
    rows = [f"author{row % 25} said {row},{row % 2},{row % 25}" for row in range(100)]
    path = write("a.csv", "\n".join(["text,label,author", *rows]))
    dataset = quick(task="classification", train=path, group="Author")
    authors = [
        {words_of(dataset, name, row)[0] for row in range(len(split))}
        for name, split in dataset.splits.items()
    ]
    assert sum(map(len, authors)) == 25


@pytest.mark.parametrize("start", range(0, 60, 3))
def test_even_three_rows_fill_every_split(start):
    examples = [Example((f"w{row}",), "a", f"{row}") for row in range(start, start + 3)]
    assert sorted(sides(examples).values()) == ["dev", "test", "train"]


def test_a_held_out_dev_split_keeps_the_proportions_of_a_sorted_file():
    train = [Example((f"w{row}",), "a" if row < 800 else "b", "") for row in range(1000)]
    splits = with_stratified_dev(train, [], 100)
    assert [example.label for example in splits["dev"]] == ["a"] * 80 + ["b"] * 20
    assert set(splits["train"]) == set(train) - set(splits["dev"])


def test_a_sample_spans_the_file_and_lies_inside_a_larger_one():
    small, large = sample(range(1000), 50), sample(range(1000), 200)
    assert len(small) == 50
    assert small[0] < 100 < 900 < small[-1]
    assert set(small) < set(large)


def test_the_hidden_files_of_macos_are_neither_data_nor_names(quick, write, workspace):
    rows = write("data/a.csv", "text,label\n" + "".join(f"text {n},{n % 2}\n" for n in range(20)))
    for hidden in ("data/._a.csv", "data/.DS_Store", "workspace/names/._own.dataset.json"):
        write(hidden, b"\0\5\26\7")
    assert sum(quick(task="classification", train=rows.parent).manifest.sizes.values()) == 20
    assert list(dataset_names(Workspace(workspace))) == ["own"]


def test_prepare_clears_what_a_killed_one_left(quick, write):
    left = write(f"workspace/datasets/{SCRATCH_PREFIX}{'0' * 32}/vocabulary.json", "{").parent
    os.utime(left, (0, 0))
    quick("demo", limit=5)
    assert not left.exists()


def test_a_dataset_made_in_pieces_is_the_same(quick, write, monkeypatch):
    options = {"task": "classification", "train": write("a.csv", table("ab" * 20))}
    whole = quick(**options)
    monkeypatch.setattr(flattening, "_TOKENS_AT_ONCE", 5)
    monkeypatch.setattr(vector_source, "_WORDS_AT_ONCE", 7)
    assert quick(**options).fingerprint == whole.fingerprint


def test_whoever_can_read_a_datasets_manifest_can_read_its_arrays(quick, workspace):
    folder = Workspace(workspace).datasets / quick("demo").fingerprint
    assert len({path.stat().st_mode for path in folder.iterdir()}) == 1
