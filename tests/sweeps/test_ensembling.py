import json
import subprocess
import sys

import pytest

import treelstm
from treelstm.sweeps.experiment import Experiment


def swept(model="dependency", **options):
    rows = [{"label": "Ours", "model": model, "ensemble": True}]
    config = Experiment(name="pair", seeds=2, set={"epochs": 1, "hidden": 4}, rows=rows)
    treelstm.sweep(config=config, jobs=1, **options)
    return treelstm.report().iloc[-1]


def test_an_ensemble_scores_as_evaluate_does_and_is_reported_without_torch(cli):
    line = swept()
    for split in ("dev", "test"):
        scores = json.loads(cli("evaluate", f"row:{line['row']}", "--split", split, "--json").out)
        assert scores == {name: line[f"{split}_{name}"] for name in ("pearson", "spearman", "mse")}
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "treelstm", "report"], capture_output=True, check=True
    )
    assert f"{line['test_mse']:.4f}".encode() in ran.stdout and b" torch\n" not in ran.stderr


def test_the_last_shard_scores_the_ensemble_of_a_users_cell(own_cell):
    lines = [swept(f"{own_cell}:Sum", shard=(number, 2)) for number in (1, 2)]
    assert [line.notna()["test_mse"] for line in lines] == [False, True]


def test_an_ensemble_outlives_the_weights_and_goes_with_the_runs(cli, workspace):
    score = swept()["test_mse"]
    cli("delete", "sweep", "pair", "--weights", "--yes")
    assert swept()["test_mse"] == score
    assert not swept(seeds=3).notna()["test_mse"]
    assert "Ensembles not yet scored" in cli("report").out
    cli("delete", "sweep", "pair", "--yes")
    assert not list(workspace.glob("runs/*"))


def test_a_damaged_ensemble_is_scored_again(workspace):
    score = swept()["test_mse"]
    next(workspace.glob("runs/*/ensemble-*")).write_text("{")
    assert not treelstm.report().iloc[-1].notna()["test_mse"]
    assert swept()["test_mse"] == pytest.approx(score)
