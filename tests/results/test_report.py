import json
import shutil
import subprocess
import sys

import pytest

from treelstm.cli.swept import show_swept
from treelstm.results.report import report
from treelstm.store.archive import Archive
from treelstm.sweeps.sweep import Swept


def test_a_dropout_sweep_is_shaped_like_the_papers_table(lab, table):
    data = lab.dataset()
    rows = [lab.row(data, [0.86, 0.87, 0.88], dropout=0.0), lab.row(data, [0.80, 0.81, 0.85], dropout=0.1)]
    lab.sweep("drop", rows)
    assert table("report") == [
        ["dropout", "Pearson's r", "Spearman's ρ", "MSE", "Dev", "Seeds", "Row"],
        ["**0**", *["**0.8700 (0.0100)**"] * 3, "**0.8700**", "3", rows[0].configuration.id],
        ["0.1", *["0.8200 (0.0265)"] * 3, "0.8200", "3", rows[1].configuration.id],
    ]


def test_the_caption_tells_where_the_figures_come_from(lab, cli):
    lab.row(lab.dataset(synthetic=True), model="constituency", epochs=1)
    caption = cli("report").out.splitlines()[-1]
    for fact in [
        "Constituency Tree-LSTM",
        "toy (synthetic, 40 train / 40 dev / 40 test)",
        "a toy parser",
        "Constituency trees: derived",
        "toy vectors",
        "tai2015, with epochs=1",
        "treelstm 0.0.7",
    ]:
        assert fact in caption


def test_one_seed_has_no_deviation(lab, table):
    lab.row(lab.dataset(), [0.8])
    assert table("report")[1][:2] == ["Dependency Tree-LSTM", "0.8000"]
    assert report()["test_pearson_std"].isna().all()


def test_a_row_that_wins_on_test_and_loses_on_dev_is_not_best(lab, table):
    data = lab.dataset()
    lab.sweep(
        "s", [lab.row(data, [0.9], dev=[0.7], dropout=0.1), lab.row(data, [0.8], dev=[0.75], dropout=0.2)]
    )
    assert [line[0] for line in table("report")[1:]] == ["0.1", "**0.2**"]
    assert report(best=True)["dropout"].tolist() == [0.2]


def test_missing_and_failed_seeds_show_and_a_lone_survivor_is_not_best(lab, table, cli):
    data = lab.dataset()
    lucky = lab.row(data, [0.99], seeds=3, dropout=0.1)
    lab.fail(lucky, 1)
    lab.sweep("s", [lucky, lab.row(data, [0.5] * 3, dropout=0.2), lab.row(data, [], seeds=3, dropout=0.3)])
    lines = table("report")[1:]
    assert [(line[0], line[5]) for line in lines] == [
        ("0.1", "1 of 3, 1 failed"),
        ("**0.2**", "3"),
        ("0.3", "0 of 3"),
    ]
    assert "missing: 4. Failed runs: 1 (The loss became NaN)" in cli("report", "--best").out


def test_an_undefined_score_does_not_vanish_from_a_mean(lab, table):
    data = lab.dataset()
    lab.sweep("s", [lab.row(data, [0.9, None], dropout=0.1), lab.row(data, [0.5, 0.5], dropout=0.2)])
    _, undefined, defined = table("report")
    assert undefined[:2] == ["0.1", "undefined in 1"]
    assert defined[0] == "**0.2**"
    assert report()["test_pearson"].isna().tolist() == [True, False]


def test_a_size_that_follows_from_the_model_gets_no_column(lab, table):
    data = lab.dataset()
    lab.row(data, model="lstm-2")
    lab.row(data, model="constituency")
    assert table("report")[0][:2] == ["Method", "Pearson's r"]
    lab.row(data, model="lstm-2", hidden=20)
    assert [line[1].strip("*") for line in table("report")] == ["hidden", "20", "108", "142"]


def test_recipes_and_revisions_are_told_apart(lab, table):
    data = lab.dataset()
    lab.row(data, [0.5])
    lab.row(data, [0.6], revision="2")
    lab.row(data, [0.7], recipe="shi2018")
    assert [line[:3] for line in table("report")] == [
        ["recipe", "revision", "Pearson's r"],
        ["**shi2018**", "**1**", "**0.7000**"],
        ["tai2015", "1", "0.5000"],
        ["tai2015", "2", "0.6000"],
    ]


def test_a_one_epoch_trial_by_mistake_stays_out_of_the_sweep(lab, cli):
    data = lab.dataset()
    lab.sweep("full", [lab.row(data, [0.8, 0.8])])
    lab.row(data, [0.1], epochs=1)
    shown = cli("report")
    assert "0.1000" not in shown.out
    assert "left out: 1" in shown.err
    assert report(all=True)[["epochs", "test_pearson"]].values.tolist() == [[1, 0.1], [10, 0.8]]


def test_the_latest_sweep_shows_and_the_others_are_named(lab, cli):
    data = lab.dataset()
    lab.sweep("early", [lab.row(data, dropout=0.2), lab.row(data, dropout=0.3)])
    lab.sweep("late", [lab.row(data, dropout=0.1), lab.row(data, dropout=0.2)])
    assert "Other sweeps: early" in cli("report").err
    assert report()["dropout"].tolist() == [0.1, 0.2]
    assert report(sweep="early,late")[["dropout", "seeds"]].values.tolist() == [[0.1, 2], [0.2, 2], [0.3, 2]]


def test_a_sweep_counts_only_the_seeds_that_it_planned(lab):
    lab.sweep("s", [lab.row(lab.dataset(), [0.2, 0.4, 0.9], seeds=2)])
    assert report()["test_pearson"].tolist() == pytest.approx([0.3])


def test_data_prepared_again_under_one_name_is_never_averaged(lab, table, cli):
    old = lab.dataset(seed=1)
    lab.row(old, [0.2])
    new = lab.dataset(seed=2)
    lab.row(new, [0.8])
    cells = dict(zip(*table("report"), strict=True))
    assert (cells[f"toy@{old.fingerprint[:6]}"], cells[f"toy@{new.fingerprint[:6]}"]) == ("0.2000", "0.8000")
    assert cli("report").out.count("an earlier preparation") == 1


def test_trials_and_pruned_rows_enter_no_table(lab):
    data = lab.dataset()
    tried = [lab.row(data, [0.99], lr=0.1, state="trial"), lab.row(data, [0.99], lr=0.2, state="pruned")]
    lab.sweep("search", [*tried, lab.row(data, lr=0.3)])
    assert report()["lr"].tolist() == report(all=True)["lr"].tolist() == [0.3]


def test_runs_are_flat_records_of_every_finished_run(lab, cli):
    data = lab.dataset()
    lab.row(lab.dataset("other", seed=5))
    lab.sweep("s", [lab.row(data, [0.5, 0.6], seeds=3)])
    lab.row(data, [0.7], model="lstm")
    records = json.loads(cli("report", "toy", "--runs", "--format", "json").out)
    assert [(r["model"], r["seed"], r["test_pearson"], r["epoch_seconds"]) for r in records] == [
        ("lstm", 0, 0.7, 2),
        ("dependency", 0, 0.5, 2),
        ("dependency", 1, 0.6, 2),
    ]
    assert all(record["run"] in cli("report", "toy", "--runs").out for record in records)
    assert len(report(sweep="s", runs=True)) == 2


def test_no_runs_are_an_empty_list(lab, cli):
    lab.dataset()
    assert json.loads(cli("report", "--runs", "--format", "json").out) == []


def test_filters_compare_typed_values(lab, table):
    data = lab.dataset()
    for model in ("lstm", "mean"):
        for dropout in (0.0, 0.1, 0.2):
            lab.row(data, model=model, dropout=dropout)
    lines = table("report", "--model", "lstm", "--where", "dropout=0.00,.2")
    assert [line[0] for line in lines] == ["dropout", "**0**", "0.2"]
    assert (
        table("report", "--model", "lstm", "--where", "dropout=[0, 0.2]", "--where", "head-hidden=50")
        == lines
    )
    assert len(report(model=["lstm", "mean"], where={"dropout": 0})) == 2


def test_a_damaged_run_is_named_and_counts_as_missing(lab, cli):
    row = lab.row(lab.dataset())
    lab.sweep("s", [row])
    (lab.store.folder(row.configuration.run_id(1)) / "run.json").write_text("{")
    shown = cli("report")
    assert "1 of 2" in shown.out
    assert "run.json is damaged" in shown.err


def test_a_moved_workspace_reports_the_same(lab, cli, tmp_path):
    lab.row(lab.dataset())
    before = cli("report").out
    shutil.move(lab.workspace.root, tmp_path / "moved")
    assert cli("report", "--workspace", tmp_path / "moved").out == before


def test_a_sweep_ends_with_its_own_tables(lab, cli, capsys):
    lab.sweep("first", [lab.row(lab.dataset())])
    lab.sweep("second", [lab.row(lab.dataset("other", seed=1))])
    show_swept(lab.workspace, Swept(Archive(lab.workspace).sweep("first")), dry_run=False)
    assert capsys.readouterr().out == cli("report", "toy").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sick"], "treelstm prepare sick"),
        (["empty"], "treelstm sweep empty"),
        (["--sweep", "dorp"], "Did you mean 'drop'"),
        (["--sweep", "drop", "--all"], "not both"),
        (["empty", "--sweep", "drop"], "no rows to show on empty"),
        (["--format", "latx"], "Did you mean 'latex'"),
        (["--across", "poolng"], "Did you mean 'pooling'"),
        (["--where", "dropot=0"], "Did you mean 'dropout'"),
        (["--where", "dropout"], "KEY=A,B"),
        (["--where", "dropout=0.4"], "The rows have dropout=0"),
        (["--model", "lsmt"], "Did you mean 'lstm'"),
        (["--runs", "--published"], "takes no"),
        (["--output", "table.xlsx"], "cannot be written as .xlsx"),
        (["--output", "."], "is a folder"),
    ],
)
def test_a_mistake_gets_a_short_message(lab, cli, arguments, message):
    lab.dataset("empty", seed=1)
    lab.sweep("drop", [lab.row(lab.dataset())])
    refused = cli("report", *arguments, status=1)
    assert message in refused.err
    assert not refused.out


def test_a_report_loads_no_heavy_library(lab):
    lab.row(lab.dataset())
    command = [sys.executable, "-X", "importtime", "-m", "treelstm", "report"]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "treelstm.results.report" in loaded
    assert not loaded & {"torch", "spacy", "pandas", "scipy", "matplotlib"}


@pytest.mark.parametrize("format_name", ["markdown", "latex", "csv", "json"])
@pytest.mark.parametrize("options", [[], ["--runs"], ["--best"], ["--across", "dropout"]])
def test_dev_only_shows_no_test_score(lab, cli, format_name, options):
    data = lab.dataset(corpus="sick", official_splits=True)
    lab.sweep(
        "s", [lab.row(data, [0.625] * 2, [0.375] * 2, dropout=rate) for rate in (0, 0.1)], published=True
    )
    command = ("report", "--format", format_name, *options)
    assert "0.625" in cli(*command).out
    shown = cli(*command, "--dev-only").out
    assert "0.375" in shown and not any(leak in shown for leak in ("0.625", "test_", "Test", "0.8676"))


def test_dev_only_gives_every_metric_its_deviation(lab, cli, table):
    lab.row(lab.dataset(), [0.1, 0.2], dev=[0.5, 0.7])
    headings, line = table("report", "--dev-only")
    assert headings[1:5] == ["Dev Pearson's r", "Dev Spearman's ρ", "Dev MSE", "Seeds"]
    assert line[1] == "0.6000 (0.1414)" and "test_mse" not in report(dev_only=True)
    assert "--published" in cli("report", "--dev-only", "--published", status=1).err
