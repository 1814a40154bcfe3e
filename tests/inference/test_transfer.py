"""`evaluate --on`: a model scored on another prepared dataset."""

import json
import statistics

import pytest

import treelstm
from treelstm.core.errors import UserError

ROWS = [(f"the {thing} was {word}", mood) for thing in ("film", "plot", "cast") for word, mood in
        [("good", "Good"), ("warm", "Good"), ("dull", "Bad"), ("superb", "Bad")]]  # fmt: skip


@pytest.fixture
def other(lab, tmp_path):
    def prepare(name, rows, **others):
        (path := tmp_path / f"{name}.csv").write_text("text,label\n" + "".join(f"{a},{b}\n" for a, b in rows))
        files = dict.fromkeys(["train", "dev", "test"], path)
        options = {"pipeline": "blank:en", "vectors": "none", "keep_overlap": True}
        return treelstm.prepare(name, task="classification", **files, **options, **others)

    yield prepare
    for name in (lab.workspace / "names").glob("other*"):
        name.unlink()


def accuracy(model):
    return 100 * statistics.fmean(model.predict(text) == label.lower() for text, label in ROWS)


def test_classes_are_matched_by_name_and_words_get_the_models_own_vectors(lab, other):
    other("other", ROWS)
    model = lab.model("moods", model="mean", epochs=20)
    assert model.evaluate(on="other")["accuracy"] == pytest.approx(accuracy(model)) == 75


def test_the_model_chooses_among_the_classes_that_the_other_dataset_has(lab, other):
    other("other-three", [*ROWS, *(("so " * count, "Fair") for count in range(1, 9))])
    model = lab.model("other-three", model="mean", epochs=30)
    texts = ["so " * 10, "so " * 11]
    first, second = (answer.probabilities for answer in model.stream(texts))
    assert first == pytest.approx(second) and first["Fair"] > 0.5
    other("other", zip(texts, ["Good", "Bad"], strict=True))
    assert model.evaluate(on="other")["accuracy"] == 50


def test_a_row_also_gives_the_mean_of_its_seeds(lab, other, cli):
    other("other", ROWS)
    runs = [lab.run("moods", seed, model="mean", lr=0.001) for seed in range(3)]
    alone = [accuracy(treelstm.load(run)) for run in runs]
    scores = json.loads(cli("evaluate", f"row:{runs[0].configuration.id}", "--on", "other", "--json").out)
    assert statistics.stdev(alone) > 0
    assert scores["accuracy_mean"] == pytest.approx(statistics.fmean(alone))
    assert scores["accuracy_std"] == pytest.approx(statistics.stdev(alone))


def test_rows_that_the_model_was_trained_on_are_left_out(lab, other):
    other("other", [*ROWS, ("The film is `` good '' !", "Bad"), ("the plot is du ll", "Good")])
    assert lab.model("moods", model="mean", epochs=20).evaluate(on="other")["accuracy"] == 75


def test_a_model_that_cuts_its_texts_cuts_the_others_too(lab, other):
    other("other-short", [(f"so {text}", mood) for text, mood in ROWS], truncate=3)
    other("other", ROWS)
    model = lab.model("other-short", model="mean")
    answers = [model.predict(text) == mood for text, mood in ROWS]
    assert model.evaluate(on="other")["accuracy"] == pytest.approx(100 * statistics.fmean(answers))


def test_another_task_or_an_unknown_class_is_refused(lab, other):
    other("other", [*ROWS, ("so so", "neutral")])
    model = lab.model("moods", model="mean")
    with pytest.raises(UserError, match="for classification, and demo is for relatedness"):
        model.evaluate(on="demo")
    with pytest.raises(UserError, match=r"test example 13: .*'neutral'"):
        model.evaluate(on="other")


def test_a_prepared_dataset_may_be_given_itself_from_any_workspace(lab, other, tmp_path):
    elsewhere = other("other", ROWS, workspace=tmp_path / "elsewhere")
    assert lab.model("moods", model="mean", epochs=20).evaluate(on=elsewhere)["accuracy"] == 75
