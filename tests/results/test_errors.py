import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import treelstm
from treelstm.store.plans import PlannedRow

CLASSES = ["=red|1", "$\\green$\x1b[2J", "blue"]


def answered(lab, data, *runs):
    """Store a run for each function from the gold dev labels to predictions. Returns the row's name."""
    configuration = lab.configuration(data)
    scores = dict.fromkeys(data.manifest.task_spec.metrics, 1.0)
    for seed, answer in enumerate(runs):
        on_dev = np.asarray(answer(np.array(lab.gold(data, seed, "dev")))).tolist()
        lab.run(configuration, seed, scores, scores, np.asarray(lab.gold(data, seed)).tolist(), on_dev)
    return f"row:{configuration.id}"


def wrong_at(*places):
    return lambda gold: (gold + np.isin(np.arange(len(gold)), places)) % 3


def test_classes_are_scored_as_scikit_learn_does_and_on_dev(lab, cli):
    data = lab.dataset(task="classification", classes=CLASSES)
    answered(lab, data, wrong_at(*range(9)))
    gold = lab.gold(data, split="dev")
    *scores, support = precision_recall_fscore_support(gold, wrong_at(*range(9))(gold))
    found = treelstm.errors()
    assert pytest.approx(100 * np.array(scores)) == found.classes[["precision", "recall", "f1"]].to_numpy().T
    assert found.classes["support"].tolist() == support.tolist()
    assert sorted(found.mistakes["example"]) == [*range(9)]
    assert len(set(found.mistakes["gold"][:3])) == len(set(gold[:9]))
    assert "There is no mistake" in cli("errors", "--split", "test").out


def test_seeds_are_pooled_and_what_they_all_get_wrong_comes_first(lab):
    data = lab.dataset(task="classification", classes=CLASSES)
    found = treelstm.errors(answered(lab, data, wrong_at(2, 7), wrong_at(7)))
    assert found.mistakes[["example", "wrong", "runs"]].to_numpy().tolist() == [[7, 2, 2], [2, 1, 2]]
    assert (found.confusion.to_numpy().sum(), found.confusion.to_numpy().trace()) == (40, 38.5)
    assert found.confusion.loc[tuple(found.mistakes.loc[0, ["gold", "predicted"]])] >= 1


def test_folds_are_joined_with_each_run_on_its_own_examples(lab):
    data = lab.dataset(task="classification", classes=CLASSES, folds=5)
    row = answered(lab, data, *[wrong_at()] * 4, wrong_at(3))
    assert treelstm.errors(row).mistakes[["fold", "example"]].to_numpy().tolist() == [[4, 3]]
    assert treelstm.errors(row, split="test").confusion.to_numpy().trace() == 120


def test_the_largest_errors_come_first_with_both_texts(lab, cli):
    data = lab.dataset()
    answered(lab, data, lambda gold: gold + np.r_[0.1, -2, 1, np.zeros(37)])
    records = json.loads(cli("errors", "--limit", 2, "--format", "json").out)
    assert [(one["example"], round(one["error"], 6)) for one in records] == [(1, -2), (2, 1)]
    assert {*records[0]["text"].split(), *records[0]["text_b"].split()} == {"word"}
    assert "has no classes to confuse" in cli("plot", "confusion", status=1).err


def test_a_sweep_that_also_has_scores_draws_the_matrices_that_there_are(lab):
    classes = lab.dataset("moods", task="classification", classes=CLASSES)
    answered(lab, classes, wrong_at(0))
    own = PlannedRow(configuration=lab.configuration(classes), seeds=[0])
    lab.sweep("mixed", [lab.row(lab.dataset("scores"))], [own])
    assert [each.get_suptitle() for each in treelstm.plot("confusion", "moods").subfigs] == ["moods"]


def test_generated_texts_are_ranked_by_bleu(lab):
    data = lab.dataset(task="generation")
    answered(lab, data, lambda gold: [f"{gold[0]} today", "nothing like it", *gold[2:]])
    mistakes = treelstm.errors().mistakes
    assert mistakes["example"].tolist() == [1, 0]
    assert mistakes.loc[0, ["predicted", "bleu"]].tolist() == ["nothing like it", 0]


def test_the_names_of_classes_stay_text(lab, cli, tmp_path):
    answered(lab, lab.dataset(task="classification", classes=CLASSES), wrong_at(*range(9)))
    assert next(csv.DictReader(io.StringIO(cli("errors", "--format", "csv").out)))["class"] == "'=red|1"
    assert not any("\x1b" in cli("errors", "--format", name).out for name in ("markdown", "latex", "csv"))
    cli("plot", "confusion", "--output", tmp_path / "matrix.svg")
    assert "$\\green$\\x1b[2J" in [*ElementTree.parse(tmp_path / "matrix.svg").getroot().itertext()]


def test_the_matrix_has_gold_down_and_keeps_the_most_confused_classes_that_fit(lab):
    data = lab.dataset(task="classification", classes=[f"c{n}" for n in range(40)])
    answered(lab, data, lambda gold: np.r_[39, 39, np.arange(1, 39)])
    full, narrow = (treelstm.plot("confusion", column=column).axes[0] for column in (False, True))
    assert full.images[0].get_array().sum(axis=1).tolist() == pytest.approx([100] * 3 + [0] * 37)
    assert [label.get_text() for label in narrow.get_yticklabels()][-2:] == ["c39", "(others)"]
