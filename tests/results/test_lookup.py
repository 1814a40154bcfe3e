import pytest

from treelstm.core.errors import UserError
from treelstm.results.archive import Archive
from treelstm.results.lookup import completed, find_row, find_run
from treelstm.results.report import report
from treelstm.training.plans import SEARCH_SEED


def test_runs_and_rows_are_found_by_the_start_of_their_ids(lab):
    configuration = lab.row(lab.dataset()).configuration
    assert find_run(lab.workspace, configuration.run_id(1)[:7]).seed == 1
    assert [run.seed for run in find_row(Archive(lab.workspace), configuration.id).runs] == [0, 1]


@pytest.mark.parametrize(("prefix", "message"), [("ab", "starts 2 run ids"), ("c", "no run"), ("", "no run")])
def test_a_prefix_must_fit_one_id(prefix, message):
    with pytest.raises(UserError, match=message):
        completed("run", prefix, ["ab1", "ab2"], "treelstm list runs")


def test_best_is_the_best_seed_of_the_best_whole_row_on_dev(lab):
    data = lab.dataset()
    winner = lab.row(data, [0.6, 0.1], dev=[0.7, 0.8], dropout=0.1)
    rivals = [
        lab.row(data, [0.99, 0.99], dev=[0.95, 0.1], dropout=0.2),
        lab.row(data, [0.99], seeds=2, dropout=0.3),
        lab.row(data, [0.99], dropout=0.4, state="trial"),
    ]
    lab.sweep("s", [*rivals, winner])
    assert find_run(lab.workspace, "best").id == winner.configuration.run_id(1)


def test_one_lucky_seed_does_not_beat_a_row_of_several(lab, cli):
    data = lab.dataset()
    lucky = lab.row(data, [0.9], dropout=0.1).configuration
    lab.row(data, [0.6, None], dropout=0.3)
    assert find_run(lab.workspace, "best").id == lucky.run_id(0)
    steady = lab.row(data, [0.6, 0.7], dropout=0.2).configuration
    assert find_run(lab.workspace, "best").id == steady.run_id(1)
    assert report().query("best")["row"].tolist() == [steady.id]
    assert "among rows with several seeds" in cli("report").out


def test_best_keeps_to_one_dataset_as_it_is_now_prepared(lab):
    lab.row(lab.dataset("first", seed=1), [0.9])
    lab.row(lab.dataset("first", seed=2), [0.5])
    lab.row(lab.dataset("second", seed=3), [0.2])
    assert find_run(lab.workspace, "best").dev["pearson"] == 0.2
    assert find_run(lab.workspace, "best", "first").dev["pearson"] == 0.5
    assert find_run(lab.workspace, "best:first").dev["pearson"] == 0.5
    lab.dataset("third", seed=4)
    with pytest.raises(UserError, match="treelstm sweep third"):
        find_run(lab.workspace, "best")


def test_a_failed_run_gives_its_error(lab):
    row = lab.row(lab.dataset(), [])
    lab.fail(row, 0, "Out of memory.")
    with pytest.raises(UserError, match="failed: Out of memory"):
        find_run(lab.workspace, row.configuration.run_id(0))


def test_a_trial_that_no_plan_lists_is_neither_best_nor_in_a_mean(lab):
    data = lab.dataset()
    finalist = lab.row(data, [0.5, 0.6]).configuration
    lucky = dict.fromkeys(("pearson", "spearman", "mse"), 0.99)
    for configuration in (finalist, lab.configuration(data, lr=0.01)):
        lab.run(configuration, SEARCH_SEED, lucky, lucky)
    assert find_run(lab.workspace, "best").id == finalist.run_id(1)
    assert report()["test_pearson"].tolist() == [pytest.approx(0.55)]
    assert len(report(runs=True)) == 4
