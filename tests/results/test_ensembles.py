import pytest

from treelstm.results.report import report
from treelstm.store.ensembles import Ensemble, ensemble_path


def with_ensemble(lab, row, score):
    members = [lab.store.run(run_id) for run_id in row.run_ids]
    scores = dict.fromkeys(members[0].test, score)
    Ensemble(members=row.run_ids, dev=scores, test=scores).write(ensemble_path(lab.store, members))
    return row.model_copy(update={"ensemble": True})


@pytest.fixture
def rows(lab):
    data = lab.dataset(corpus="sick", official_splits=True)
    planned = [
        with_ensemble(lab, lab.row(data, [0.5, 0.7], label="Paper"), 0.9375),
        lab.row(data, [0.7, 0.8], label="Other", recipe="shi2018"),
    ]
    lab.sweep("s", planned, published=True)
    return planned


def test_an_ensemble_has_a_line_with_no_deviation_twin_or_id_and_is_never_best(rows, table, cli):
    *_, single, ensemble, other = table("report", "--metric", "pearson")
    assert single[:3] == ["Paper", "0.6000 (0.1414)", "0.8676 (0.0030)"]
    assert ensemble == ["Paper, ensemble", "0.9375", "–", "–", "0.9375", "2", "–"]
    assert other[0] == "**Other**"
    assert "Recipe: tai2015 for “Paper”; shi2018 for “Other”." in cli("report").out
    records = report(published=False)[["method", "ensemble", "best"]].values.tolist()
    assert records == [["Paper", False, False], ["Paper, ensemble", True, False], ["Other", False, True]]


@pytest.mark.parametrize("format_name", ["latex", "csv", "json"])
def test_every_format_has_the_ensemble_and_a_list_of_runs_does_not(rows, cli, format_name):
    shown = cli("report", "--format", format_name).out
    assert "Paper, ensemble" in shown and "0.9375" in shown
    assert "0.9375" not in cli("report", "--sweep", "s", "--runs", "--format", format_name).out


def test_best_shows_the_ensemble_of_the_row_whose_seeds_are_best(lab):
    data = lab.dataset()
    winner = with_ensemble(lab, lab.row(data, [0.7, 0.7], dropout=0.1), 0.75)
    lab.sweep("s", [with_ensemble(lab, lab.row(data, [0.6, 0.6]), 0.99), winner])
    assert report(best=True)["test_pearson"].tolist() == [0.7, 0.75]


def test_a_member_that_is_trained_again_voids_the_scores(lab, rows, cli):
    cli("delete", "run", rows[0].run_ids[1], "--force", "--yes")
    scores = dict.fromkeys(("pearson", "spearman", "mse"), 0.1)
    lab.run(rows[0].configuration, 1, scores, scores)
    shown = cli("report").out
    assert "0.9375" not in shown and "Ensembles not yet scored" in shown


def test_a_label_is_not_taken_for_the_model(lab, cli):
    lab.sweep("s", [lab.row(lab.dataset(), label="Ours", model="lstm")])
    assert "Model: LSTM." in cli("report").out
