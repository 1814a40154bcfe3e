"""A damaged file is named and never used, a newer one is left alone, and neither stops the rest."""

import errno
import json
import shutil
from functools import partial
from pathlib import Path

import psutil
import pytest
import safetensors.numpy

import treelstm
from treelstm.core import atomic
from treelstm.sweeps import execution
from treelstm.training import worker

SMALL = {"epochs": 1, "hidden": 4}
TRAIN = ("train", "--epochs", 1, "--set", "hidden=4")
SWEEP = ("sweep", *TRAIN[1:], "--seeds", 1, "--jobs", 1, "--name", "s")
RELEASED = Path(__file__).parent.parent / "fixtures" / "format-1" / "tiny-workspace"


def cut(path):
    path.write_bytes(path.read_bytes()[:-40])


def garble(path):
    """Damage that leaves the file well formed."""
    content = path.read_bytes()
    if path.suffix == ".safetensors":
        path.write_bytes(content[:-64] + bytes(reversed(content[-64:])))
    else:
        old, new = {
            "vocabulary.json": (b'"a"', b'"b"'),
            "manifest.json": (b'"dev": ', b'"dev": 1'),
            "run.json": (b'"mse": ', b'"mse": -'),
            "predictions.json": (b".", b".9"),
        }[path.name]
        path.write_bytes(content.replace(old, new, 1))
    assert path.read_bytes() != content


@pytest.mark.parametrize("damage", [cut, garble])
@pytest.mark.parametrize("name", ["weights.safetensors", "predictions.json", "run.json"])
def test_a_damaged_run_is_named_and_trained_again(cli, workspace, scores, name, damage):
    run = treelstm.train("demo", SMALL)
    before, path = scores(), workspace / "runs" / run.id / name
    damage(path)
    reader = ("plot", "length") if name == "predictions.json" else ("evaluate", run.id)
    assert f"{path} is damaged" in cli(*reader, status=1).err
    notes = cli(*(SWEEP if damage is cut else TRAIN)).err
    assert f"{path} is damaged" in notes and "1 to train" in notes
    assert scores() == before and treelstm.load(run.id).evaluate() == run.test
    assert "damaged" not in cli(*TRAIN).err


@pytest.mark.parametrize("damage", [cut, garble, Path.unlink])
@pytest.mark.parametrize(
    "name", ["arrays.safetensors", "vocabulary.safetensors", "vocabulary.json", "manifest.json"]
)
def test_prepare_repairs_a_dataset_and_keeps_its_runs(cli, workspace, name, damage):
    run = treelstm.train("demo", SMALL)
    path = workspace / "datasets" / run.configuration.fingerprint / name
    damage(path)
    for command in (("evaluate", run.id), (*TRAIN, "--seed", 1)):
        message = cli(*command, status=1).err
        assert str(path) in message and "`treelstm prepare` command again" in message
    assert not (workspace / "failures").exists()
    cli("prepare", "demo", "--limit", 100)
    assert treelstm.load(run.id).evaluate() == run.test


def test_a_dataset_from_before_checksums_is_checked_by_its_fingerprint(tmp_path):
    root = shutil.copytree(RELEASED, tmp_path / "released")
    garble(next(root.glob("datasets/*/vocabulary.safetensors")))
    with pytest.raises(treelstm.UserError, match="is damaged"):
        treelstm.load("best", workspace=root)


def test_a_run_from_before_checksums_is_checked_by_its_id(cli, tmp_path):
    root = shutil.copytree(RELEASED, tmp_path / "released")
    path = min(root.glob("runs/*/run.json"))
    path.write_text(path.read_text().replace('"dropout": 0.', '"dropout": 0.9'))
    assert f"{path} is damaged" in cli("report", "--workspace", root).err


def test_weights_from_before_checksums_must_not_end_in_zeros(cli, workspace):
    run = treelstm.train("demo", SMALL | {"hidden": 40})
    path = workspace / "runs" / run.id / "weights.safetensors"
    safetensors.numpy.save_file(safetensors.numpy.load(path.read_bytes()), path)
    cli("evaluate", run.id)
    path.write_bytes(path.read_bytes()[:-8192] + bytes(8192))
    assert f"{path} is damaged" in cli("evaluate", run.id, status=1).err
    assert "1 to train" in cli("train", "--epochs", 1, "--set", "hidden=40").err


def test_a_run_starts_again_when_its_checkpoint_is_damaged(cli, workspace, monkeypatch, undisturbed, scores):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        write = atomic.write_file

        def write_and_stop(path, content):
            write(path, content)
            raise KeyboardInterrupt

        patch.setattr(execution, "Job", partial(execution.Job, seconds=0))
        patch.setattr(atomic, "write_file", write_and_stop)
        treelstm.train("demo", SMALL | {"epochs": 2})
    [path] = workspace.glob("checkpoints/*")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 64
    path.write_bytes(content)
    notes = cli("train", "--epochs", 2, "--set", "hidden=4").err
    assert f"{path} is damaged" in notes and "Epoch 1" in notes
    assert scores() == undisturbed(SMALL | {"epochs": 2}, seeds=1)


@pytest.mark.parametrize(
    ("name", "deletion"),
    [
        ("sweeps/other.sweep.json", ("sweep", "other")),
        ("names/other.dataset.json", ("dataset", "other")),
        ("failures/0123456789abcdef.json", ("run", "0123")),
    ],
)
def test_one_damaged_file_leaves_the_rest_working(cli, workspace, name, deletion):
    table, path = cli(*SWEEP).out, workspace / name
    path.parent.mkdir(exist_ok=True)
    path.write_text('{"format": 1, "na')
    shown = cli("report")
    assert shown.out == table and shown.err.count(f"{path} is damaged") == 1
    assert f"{path} is damaged" in cli("list").err
    cli("evaluate", "best")
    cli("delete", *deletion, "--yes")
    assert "damaged" not in cli("list").err


@pytest.mark.parametrize("later", [{"zoneout": 0.1}, {"pooling": "last"}, {"model": "transformer"}, {}])
def test_a_run_of_a_later_release_says_so_and_is_left_alone(cli, workspace, later):
    cli(*SWEEP)
    [path] = workspace.glob("runs/*/run.json")
    fields = json.loads(path.read_text()) | ({} if later else {"fold": 3})
    fields["configuration"]["settings"] |= later
    fields.pop("checksum", None)
    path.write_text(json.dumps(fields))
    run = path.parent.name
    for command in (
        SWEEP,
        TRAIN,
        ("evaluate", run),
        ("delete", "run", run, "-y"),
        ("delete", "sweep", "s", "-y"),
    ):
        message = cli(*command, status=1).err
        assert f"{path} was written by a newer treelstm" in message and "damaged" not in message
    assert "| newer " in cli("list", "runs").out
    assert json.loads(path.read_text()) == fields


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("sweeps/s.sweep.json", (*SWEEP, "--replace")),
        ("names/demo.dataset.json", ("prepare", "demo", "--limit", 100)),
    ],
)
def test_a_later_releases_sweep_or_name_is_not_overwritten(cli, workspace, name, command):
    (workspace / "sweeps").mkdir()
    (workspace / name).write_text('{"format": 2}')
    assert "written by a newer treelstm" in cli(*command, status=1).err
    assert (workspace / name).read_text() == '{"format": 2}'


def test_a_failed_write_names_its_path_and_cause(cli, workspace, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(atomic, "_sync", full)
    line = cli(*TRAIN, status=1).err.splitlines()[-1]
    assert (
        line.startswith(f"Error: Could not write {workspace / 'runs'}") and atomic.SCRATCH_PREFIX not in line
    )
    assert line.endswith(": No space left on device.")


@pytest.mark.parametrize("step", ["replace", "unlink"])
def test_a_step_is_tried_again_while_another_program_holds_the_file(step, tmp_path, monkeypatch):
    original, refusals = getattr(Path, step), [PermissionError(13, "Access is denied")] * 2

    def held(path, *arguments, **named):
        if refusals and path.exists():
            raise refusals.pop()
        return original(path, *arguments, **named)

    monkeypatch.setattr(Path, step, held)
    atomic.write_file(file := tmp_path / "new/file", b"whole")
    assert file.read_bytes() == b"whole"
    atomic.delete(file)
    assert not any(file.parent.iterdir()) and not refusals


def test_a_damaged_database_is_named_and_can_be_deleted(cli, workspace):
    (workspace / "optuna.db").write_text("not a database" * 100)
    assert f"{workspace / 'optuna.db'}: file is not a database" in cli(*SWEEP, status=1).err
    still_open = [file.path for file in psutil.Process().open_files() if file.path.endswith("optuna.db")]
    assert not [path for path in still_open if workspace in Path(path).parents]  # Windows could not delete it
    (workspace / "optuna.db").unlink()
    cli(*SWEEP)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_running_out_of_memory_is_one_line(cli, monkeypatch, error):
    def exhaust(*arguments, **named):
        raise error

    monkeypatch.setattr(worker, "work", exhaust)
    assert "Error: Memory ran out." in cli(*TRAIN, status=1).err
    monkeypatch.setattr("treelstm.corpora.prepare.prepare", exhaust)
    [line] = cli("prepare", "demo", status=1).err.splitlines()
    assert line.startswith("Error: Memory ran out.")
