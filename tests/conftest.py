import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from treelstm.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Every test gets a workspace of its own."""
    path = tmp_path / "workspace"
    monkeypatch.setenv("TREELSTM_WORKSPACE", str(path))
    return path


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, as `cli("report", "--all")`, and check its exit status."""

    def run(*arguments, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["treelstm", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def real_data():
    """The path of a real file under TREELSTM_DATA, as `real_data("sick")`. Skips the test if it is absent."""
    folder = os.environ.get("TREELSTM_DATA")
    root = Path(folder).resolve() if folder else None

    def find(relative):
        if root is None or not (root / relative).exists():
            pytest.skip(f"TREELSTM_DATA does not hold {relative}")
        return root / relative

    return find


@pytest.fixture(scope="session")
def english():
    """The name of the default spaCy pipeline. Skips the test if it is not installed."""
    return pytest.importorskip("en_core_web_lg", reason="en_core_web_lg is not installed").__name__
