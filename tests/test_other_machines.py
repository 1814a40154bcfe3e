"""The Makefile's installs, with a stand-in for Python, and the check that it makes of the real one."""

import os
import platform
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# It makes a .venv by copying itself, as `venv` leaves an interpreter that is already there.
PYTHON = """#!/bin/sh
echo "{name} $*" >> calls
case "$2" in
  venv) mkdir -p .venv/bin; test -e .venv/bin/python || cp "$0" .venv/bin/python;;
  pip) exit {pip_status};;
esac
"""


@pytest.fixture
def make(tmp_path):
    """Make a target with a Python of the given name. Gives the calls of pip, each after that name."""
    if os.name == "nt" or not shutil.which("make"):
        pytest.skip("needs make and a POSIX shell")
    for name in ("Makefile", "setup.cfg", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)

    def run(target, name):
        (python := tmp_path / name).write_text(PYTHON.format(name=name, pip_status=int(name == "failing")))
        python.chmod(0o755)
        (calls := tmp_path / "calls").write_text("")
        subprocess.run(["make", target, f"PYTHON=./{name}"], cwd=tmp_path, env={"PATH": os.environ["PATH"]})
        return [call for call in calls.read_text().splitlines() if " -m pip " in call]

    return run


@pytest.mark.parametrize(("target", "pinned"), [("demo", 0), ("sick", 0), ("test", 1), ("setup", 1)])
def test_users_install_by_ranges_and_developers_by_pins_and_only_once(make, target, pinned):
    [install] = make(target, "good")
    assert install.count("-c constraints.txt") == pinned
    assert make(target, "good") == make("demo", "good") == []


def test_a_failed_install_is_not_reused(make):
    make("demo", "failing")
    assert [call.split()[0] for call in make("demo", "good")] == ["good"]


def test_a_venv_of_the_users_own_is_never_removed(make, tmp_path):
    (own := tmp_path / ".venv/own").mkdir(parents=True)
    make("demo", "failing")
    make("demo", "failing")
    assert own.exists()


@pytest.mark.parametrize(
    ("minor", "machine", "message"),
    [
        ("10", "arm64", r"3\.11 to 3\.15.* is 3\.10"),
        ("16", "arm64", r"is 3\.16"),
        ("11", "x86_64", "Intel Mac"),
    ],
)
def test_a_python_that_cannot_install_the_packages_is_named(monkeypatch, minor, machine, message):
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", minor, "0"))
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match=message):
        runpy.run_path(str(ROOT / ".ci/check_python.py"))
