import pytest

from treelstm.results.report import report
from treelstm.store.plans import PlannedTable, TableStyle


@pytest.fixture
def treebanks(lab):
    return [
        lab.dataset(name, "classification", corpus=name, official_splits=True, node_labels=True)
        for name in ("sst", "sst-binary")
    ]


def columns(lines, *titles):
    """The lines below the headings, with every column that has one of these titles."""
    return [
        [cell for title, cell in zip(lines[0], line, strict=True) if title in titles] for line in lines[1:]
    ]


def test_labelled_rows_keep_their_order_and_datasets_stand_side_by_side(lab, table, cli, treebanks):
    fine, binary = treebanks
    rows = [
        lab.row(fine, [50.0], label="Tree, fixed", vectors="fixed"),
        lab.row(fine, [46.0], model="lstm"),
        lab.row(binary, [88.0], model="lstm"),
        lab.row(binary, [87.0], seeds=2, label="Tree, fixed", vectors="fixed"),
    ]
    lab.sweep("sentiment", rows, title="Sentiment", note="A note")
    assert columns(table("report"), "Method", "vectors", "Fine-grained", "Binary", "Seeds") == [
        ["Tree, fixed", "**50.0**", "87.0", "1 / 1 of 2"],
        ["LSTM", "46.0", "**88.0**", "1"],
    ]
    text = cli("report").out
    assert text.startswith("### Sentiment\n")
    assert "A note. " in text
    assert "“Tree, fixed” has vectors=fixed" in text


def test_rows_that_share_a_label_are_still_told_apart(lab, table):
    data = lab.dataset()
    lab.sweep(
        "s",
        [lab.row(data, label="Ours", model=model, lr=lr) for model in ("lstm", "mean") for lr in (0.1, 0.2)],
    )
    lines = table("report")
    assert lines[0][:3] == ["Method", "model", "lr"]
    assert len(lines) == 5


def test_datasets_with_their_own_tasks_and_recipes_share_a_line(lab, table, cli):
    lab.row(lab.dataset("pairs"), [0.8], model="lstm")
    lab.sweep("s", [lab.row(lab.dataset("topics", "classification"), [70.0], model="lstm")])
    assert columns(table("report", "pairs,topics"), "Method", "pairs", "topics") == [
        ["LSTM", "70.0", "0.8000"]
    ]
    assert "shi2018 on topics, tai2015 on pairs" in cli("report", "pairs,topics").out


def test_one_metric_narrows_a_table(lab, table, cli):
    lab.row(lab.dataset(), pooling="max")
    assert table("report", "--metric", "mse")[0] == ["Method", "MSE", "Dev", "Seeds", "Row"]
    caption = cli("report", "--metric", "mse", "--across", "pooling").out
    assert "Test MSE at" in caption


def test_sizes(lab, table):
    data = lab.dataset()
    rows = [lab.row(data, model="lstm-2"), lab.row(data, [], seeds=1, model="constituency")]
    lab.sweep("s", PlannedTable(rows=rows, layout=TableStyle(show="sizes")), rows)
    assert table("report", "--published") == [
        ["Method", "Hidden size", "Parameters"],
        ["2-layer LSTM", "108", "108,000"],
        ["Constituency Tree-LSTM", "142", "–"],
    ]


def test_a_two_way_table_and_its_undoing(lab, table):
    data = lab.dataset(task="classification")
    scores = {("lstm", "max"): 70.0, ("lstm", "mean"): 72.0, ("balanced", "max"): 71.0}
    lab.sweep("s", [lab.row(data, [s], model=m, pooling=p) for (m, p), s in scores.items()], across="pooling")
    assert table("report") == [
        ["Method", "pooling=max", "pooling=mean", "Seeds"],
        ["**LSTM**", "70.0", "**72.0**", "1"],
        ["Balanced Tree-LSTM", "71.0", "–", "1"],
    ]
    assert len(table("report", "--across", "none")) == 4
    assert table("report", "--across", "model") == [
        ["pooling", "model=lstm", "model=balanced", "Seeds"],
        ["max", "70.0", "71.0", "1"],
        ["**mean**", "**72.0**", "–", "1"],
    ]


def test_best_keeps_each_models_choice_on_dev_and_names_a_model_with_none(lab, table, cli):
    data = lab.dataset()
    rows = [
        lab.row(data, [0.9], dev=[0.1], model="lstm", dropout=0.1),
        lab.row(data, [0.5], dev=[0.2], model="lstm", dropout=0.2),
        lab.row(data, [0.6], dev=[0.3], model="mean", dropout=0.1),
        lab.row(data, [], seeds=2, model="bilstm"),
    ]
    lab.sweep("s", rows, best=True)
    assert columns(table("report"), "Method", "dropout") == [["LSTM", "0.2"], ["**Mean vectors**", "**0.1**"]]
    assert "has a dev score in: Bidirectional LSTM" in cli("report").out
    assert len(table("report", "--no-best")) == 5


def test_published_figures_stand_beside_rows_that_follow_the_recipe(lab, table):
    sick = lab.dataset("mine", corpus="sick", official_splits=True)
    lab.sweep(
        "s",
        [lab.row(sick, [0.87]), lab.row(sick, [0.5], dropout=0.3), lab.row(sick, [0.5], recipe="shi2018")],
    )
    lines = table("report", "--published")
    assert lines[4][0] == "ECNU (Zhao et al., 2014) †"
    assert columns(lines, "Published", "Δ")[3:] == [
        ["0.8414", "", "–", "", "–", ""],
        ["0.8676 (0.0030)", "+0.0024", "0.8083 (0.0042)", "+0.0617", "0.2532 (0.0052)", "+0.6168"],
        ["–"] * 6,
        ["–"] * 6,
    ]
    frame = report(published=True)
    assert frame["difference_pearson"][0] == pytest.approx(0.0024)
    assert frame["quoted"].tolist() == [False] * 3 + [True] * 4


def test_the_three_treebank_rows_differ_by_their_vectors(lab, treebanks):
    rows = [
        lab.row(data, [50.0], vectors=vectors)
        for data in treebanks
        for vectors in ("random", "fixed", "tuned")
    ]
    lab.sweep("s", [*rows, lab.row(treebanks[0], [50.0], model="lstm", vectors="fixed")], published=True)
    ours = report().query("not quoted")["published_accuracy"].fillna(0)
    assert ours.tolist() == [43.9, 49.7, 51.0, 82.0, 87.5, 88.0, 0]


@pytest.mark.parametrize("manifest", [{"corpus": "sick"}, {"corpus": "wsr", "official_splits": True}, {}])
def test_nothing_is_published_for_other_data(lab, cli, manifest):
    lab.row(lab.dataset("sick", **manifest))
    text = cli("report", "--published").out
    assert "No published figures for sick" in text
    assert "0.8676" not in text
    assert "ECNU" not in text


def test_a_tiny_gap_to_the_paper_has_the_decimals_of_its_column(lab, table):
    lab.sweep("s", [lab.row(lab.dataset("mine", corpus="sick", official_splits=True), [0.25284])])
    assert columns(table("report", "--published"), "Δ")[-1][-1] == "-0.0004"
