import pytest

from treelstm.core.errors import UserError
from treelstm.results.analysis.gathering import RowArchive
from treelstm.results.analysis.lookup import find_row, find_run
from treelstm.results.report import report
from treelstm.store.plans import SEARCH_SEED
from treelstm.store.workspace import completed


def test_runs_and_rows_are_found_by_the_start_of_their_ids(lab):
    configuration = lab.row(lab.dataset()).configuration
    assert find_run(lab.workspace, configuration.run_id(1)[:7]).seed == 1
    assert [run.seed for run in find_row(RowArchive(lab.workspace), configuration.id).runs] == [0, 1]


@pytest.mark.parametrize(("prefix", "message"), [("ab", "starts 2 run ids"), ("c", "no run"), ("", "no run")])
def test_a_prefix_must_fit_one_id(prefix, message):
    with pytest.raises(UserError, match=message):
        completed("run", prefix, ["ab1", "ab2"], "treelstm list runs")


def test_best_is_the_best_seed_of_the_best_row_on_dev(lab):
    data = lab.dataset()
    winner = lab.row(data, [0.6, 0.1], dev=[0.7, 0.8], dropout=0.1)
    rivals = [
        lab.row(data, [0.99, 0.99], dev=[0.95, 0.1], dropout=0.2),
        lab.row(data, [0.99], dropout=0.4, state="trial"),
    ]
    lab.sweep("s", [*rivals, winner])
    assert find_run(lab.workspace, "best").id == winner.configuration.run_id(1)


@pytest.mark.parametrize(
    ("single", "several", "winner"),
    [
        (0.87, [0.51, 0.53], "single"),
        (0.87, [0.2, 0.86], "single"),  # a wide spread makes no tie
        (0.87, [0.8650, 0.8652], "single"),  # nor does a small gap between steady scores
        (0.87, [0.864, 0.872], "several"),
        (0.87, [0.9, None], "single"),
        (0.5, [0.6, 0.7], "several"),
    ],
)
def test_a_count_of_seeds_settles_only_a_near_tie(lab, cli, single, several, winner):
    data = lab.dataset()
    rows = {"single": lab.row(data, [single], dropout=0.1), "several": lab.row(data, several, dropout=0.2)}
    best = rows[winner].configuration
    assert find_run(lab.workspace, "best").configuration == best
    assert report().query("best")["row"].tolist() == report(best=True)["row"].tolist() == [best.id]
    assert ("passing over a single seed" in cli("report").out) == (several[1] == 0.872)


def test_the_winner_stays_best_when_its_sweep_is_extended_and_stopped(lab):
    data = lab.dataset()
    winner = lab.row(data, [0.8, 0.9], seeds=10, dropout=0.2)
    lab.sweep("s", [lab.row(data, [0.5] * 10, dropout=0.1), winner])
    assert find_run(lab.workspace, "best").id == winner.configuration.run_id(1)
    assert report().query("best")["dropout"].tolist() == report(best=True)["dropout"].tolist() == [0.2]


def test_best_keeps_to_one_dataset_as_it_is_now_prepared(lab):
    lab.row(lab.dataset("first", seed=1), [0.9])
    lab.row(lab.dataset("first", seed=2), [0.5])
    lab.row(lab.dataset("second", seed=3), [0.2])
    assert find_run(lab.workspace, "best").dev["pearson"] == 0.2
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
