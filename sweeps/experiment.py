"""Sweep files: what to train, and how to lay the tables out. The papers' experiments are such files."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ..core.errors import UserError, unknown
from ..training.plans import Layout
from ..training.settings import Settings


class _Grid(BaseModel, frozen=True, extra="forbid"):
    datasets: list[str] = []
    set: dict[str, Any] = {}  # settings for every row
    rows: list[dict[str, Any]] = []  # each is a grid of its own, perhaps with a "label"


class Table(_Grid, Layout, frozen=True, extra="forbid"):
    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(include=set(Layout.model_fields)))


class Experiment(_Grid, frozen=True, extra="forbid"):
    """What stands at the top holds for every table that does not say otherwise."""

    name: str | None = None
    seeds: int = Field(default=5, ge=1)
    first_seed: int = Field(default=0, ge=0)
    trials: int | None = Field(default=None, ge=1)
    table: list[Table] = Field(default=[Table()], min_length=1)

    @property
    def seed_range(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)

    @classmethod
    def parse(cls, text: str, origin: str) -> "Experiment":
        try:
            experiment = cls.model_validate(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{origin} is not valid TOML: {error}") from None
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise UserError(f"{origin}: unknown key {key}. Settings go under [set] or in rows.") from None
            raise UserError(f"{origin}: {key}: {problem['msg']}.") from None
        for table in experiment.table:
            if table.across not in (None, "none", *Settings.model_fields):
                raise UserError(
                    f"{origin}: across: {unknown('setting', str(table.across), Settings.model_fields)}"
                )
        return experiment

    @classmethod
    def read(cls, path: Path) -> "Experiment":
        return cls.parse(path.read_text("utf-8-sig", errors="replace"), str(path))


def experiment_text(name: str) -> str:
    """The sweep file of one of the papers' experiments."""
    found = {file.name.removesuffix(".toml"): file for file in (files(__package__) / "experiments").iterdir()}
    if name not in found:
        raise unknown("experiment", name, sorted(found))
    return found[name].read_text("utf-8")
