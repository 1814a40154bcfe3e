"""Sweeps in real processes, disturbed in every way, must end with the numbers of an undisturbed one."""

import errno
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress

import psutil
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info

import treelstm
from treelstm.core import atomic
from treelstm.sweeps import cluster, workers
from treelstm.training import worker

SETTINGS = {"epochs": 5, "hidden": 8, "dropout": "0,0.3"}
SEEDS = 6  # enough that a sweep is still under way when it is disturbed

# The command, but with a checkpoint after every epoch, as a long run has.
EAGER = """
from dataclasses import replace
from treelstm.cli.app import main
from treelstm.sweeps.execution import Execution
job = Execution.job
Execution.job = lambda *arguments, **named: replace(job(*arguments, **named), seconds=0)
main()
"""


@pytest.fixture
def start():
    """Start a process that is killed, with its children, when the test ends."""
    with ExitStack() as stack:
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))

        def run(*words, **options):
            process = psutil.Popen(
                [sys.executable, *map(str, words)], encoding="utf-8", errors="replace", **options
            )
            stack.callback(stop, process)
            return process

        def stop(process):
            with suppress(psutil.NoSuchProcess):
                for one in [*process.children(recursive=True), process]:
                    one.kill()
            process.wait()

        yield run


@pytest.fixture
def start_sweep(start):
    def run(*options, settings=SETTINGS):
        assignments = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
        return start("-c", EAGER, "sweep", "--seeds", SEEDS, *assignments, *options, **pipes)

    return run


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def finished(workspace):
    return {path: path.stat().st_mtime_ns for path in workspace.glob("runs/[0-9a-f]*/run.json")}


def wait_for_a_random_moment(workspace, rng):
    wanted = len(finished(workspace)) + 1
    wait_until(lambda: len(finished(workspace)) >= wanted)
    time.sleep(rng.uniform(0, 0.05))


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def workers_of(coordinator):
    return [child for child in coordinator.children() if "LokyProcess" in " ".join(child.cmdline())]


finds_workers = pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups or named workers")


@finds_workers
@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_a_stopped_sweep_leaves_no_worker_and_resumes(how, start_sweep, workspace, scores, undisturbed):
    coordinator = start_sweep("--jobs", 2)
    wait_for_a_random_moment(workspace, random.Random(how))
    children = workers_of(coordinator)
    coordinator.kill() if how == "kill" else os.killpg(coordinator.pid, signal.SIGINT)
    _, errors = coordinator.communicate()
    wait_until(lambda: not any(map(alive, children)))
    before = finished(workspace)
    assert len(children) == 2 and 0 < len(before) < 2 * SEEDS
    assert coordinator.returncode != 0 and "Traceback" not in errors

    assert treelstm.sweep("demo", SETTINGS, seeds=SEEDS, jobs=1).trained == 2 * SEEDS - len(before)
    assert scores() == undisturbed(SETTINGS, seeds=SEEDS)
    assert before.items() <= finished(workspace).items()


@finds_workers
def test_a_killed_worker_is_replaced(start_sweep, workspace, scores, undisturbed):
    coordinator = start_sweep("--jobs", 2)
    wait_for_a_random_moment(workspace, random.Random(1))
    children = workers_of(coordinator)
    # An idle worker is replaced without a word, so they are held still until each has been given a job.
    for child in children:
        child.suspend()
    time.sleep(0.5)
    for child in children:
        child.kill()
    _, errors = coordinator.communicate()
    assert coordinator.returncode == 0 and "A worker died" in errors and "Traceback" not in errors
    assert scores() == undisturbed(SETTINGS, seeds=SEEDS)


def test_two_sweeps_share_a_workspace_and_make_no_run_twice(start, scores, undisturbed):
    script = (
        "import sys, treelstm; print(treelstm.sweep('demo', {}, seeds={}, jobs=1, name=sys.argv[1]).trained)"
    )
    sweeps = [start("-c", script.format(SETTINGS, SEEDS), name, stdout=subprocess.PIPE) for name in "ab"]
    assert sum(int(sweep.communicate()[0]) for sweep in sweeps) == 2 * SEEDS
    assert scores() == undisturbed(SETTINGS, seeds=SEEDS)


@pytest.mark.parametrize("writes", random.Random(0).sample(range(12), 3))
def test_a_full_disk_loses_nothing(writes, cli, workspace, monkeypatch, scores, undisturbed):
    command, left = (
        ("sweep", "--epochs", 2, "--set", "hidden=4", "--seeds", 3, "--jobs", 1),
        iter(range(writes)),
    )

    def fill_up(path):
        if next(left, None) is None:
            path.write_bytes(b"")
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "_sync", fill_up)
        assert "No space left" in cli(*command, status=1).err
    assert not list(workspace.rglob(atomic.SCRATCH_PREFIX + "*"))
    cli(*command)
    assert scores() == undisturbed({"epochs": 2, "hidden": 4}, seeds=3)


def test_a_long_run_resumes_from_its_last_epoch(monkeypatch):
    run_epoch, epochs = worker.Trainer.run_epoch, []

    def interrupted_once(self):
        epochs.append(len(self.history) + 1)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        run_epoch(self)

    clock = iter(range(0, 10**6, 60))  # every epoch seems to take a minute
    monkeypatch.setattr(worker, "time", type("Clock", (), {"monotonic": clock.__next__, "time": time.time}))
    monkeypatch.setattr(worker.Trainer, "run_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        treelstm.train("demo", {"epochs": 4, "hidden": 4})
    treelstm.train("demo", {"epochs": 4, "hidden": 4})
    assert epochs == [1, 2, 3, 3, 4]


def test_a_worker_computes_on_one_thread():
    def threads():
        import torch

        accelerate = int(os.environ["VECLIB_MAXIMUM_THREADS"])  # macOS's BLAS, which threadpoolctl cannot see
        return {torch.get_num_threads(), accelerate, *(pool["num_threads"] for pool in threadpool_info())}

    with workers._new_process() as process:
        assert process.submit(threads).result() == {1}


def test_the_workers_of_one_machine_get_different_numbers_and_so_different_gpus(workspace, monkeypatch):
    all_busy = threading.Barrier(3, timeout=120)

    def number(job, dataset, worker):
        all_busy.wait()
        return worker

    monkeypatch.setattr(cluster, "advance", number)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as nodes:
        nodes.worker_spec |= dict.fromkeys("abc", nodes.new_spec)  # names that hold no number
        nodes.scale(3)
        nodes.wait_for_workers(3)
        with closing(cluster.Cluster(nodes.scheduler_address)) as three:
            futures = [three.submit(None, next(workspace.glob("datasets/*")), None) for _ in range(3)]
            assert sorted(future.result() for future in futures) == [0, 1, 2]


def test_a_cluster_survives_a_killed_worker_and_refuses_another_release(
    start, start_sweep, tmp_path, workspace, own_cell, scores, undisturbed, cli, monkeypatch
):
    file, elsewhere = tmp_path / "scheduler.json", tmp_path / "elsewhere"
    elsewhere.mkdir()
    quiet = {"stderr": subprocess.DEVNULL, "cwd": elsewhere}
    local = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    )
    start("-m", "dask", "scheduler", "--port", 0, *local, **quiet)
    nodes = [start("-m", "dask", "worker", "--nthreads", 1, "--no-nanny", *local, **quiet) for _ in range(2)]
    with Client(scheduler_file=str(file), timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
        address = client.scheduler.address

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "RELEASE", "0.0.1")
        assert "Install treelstm 0.0.1" in cli("sweep", "--cluster", address, status=1).err

    settings = SETTINGS | {"model": f"{own_cell}:Sum", "epochs": 3}
    expected = undisturbed(settings, seeds=SEEDS)
    coordinator = start_sweep("--cluster", address, settings=settings)
    wait_for_a_random_moment(workspace, random.Random(2))
    nodes[0].kill()
    assert len(finished(workspace)) < 2 * SEEDS
    _, errors = coordinator.communicate()
    assert coordinator.returncode == 0, errors
    assert scores() == expected
