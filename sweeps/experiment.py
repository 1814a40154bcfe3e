"""Sweep files: what to train, and how to lay the tables out. The papers' experiments are such files."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ..config.models import model_spec
from ..config.settings import Settings
from ..core.errors import UserError, unknown
from ..store.plans import TableStyle
from .space import Given, Space, space_of

_USUAL_SEEDS = 5

_FOLDER = files(__package__) / "experiments"
EXPERIMENTS = sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir())


@dataclass(frozen=True)
class RowSpace:
    """A row of a sweep file, with the values that it takes from its table, its file and the command line."""

    space: Space
    label: str | None
    named: frozenset[str]  # the settings that its label stands for
    ensemble: bool


class _Request(BaseModel, frozen=True, extra="forbid"):
    datasets: list[str] = []
    set: dict[str, Any] = {}  # settings for every row
    rows: list[dict[str, Any]] = []  # each is a grid of its own, perhaps with "label" and "ensemble"


class TableRequest(_Request, TableStyle, frozen=True, extra="forbid"):
    @property
    def layout(self) -> TableStyle:
        return TableStyle(**self.model_dump(include=set(TableStyle.model_fields)))


class Experiment(_Request, frozen=True, extra="forbid"):
    """What stands at the top holds for every table that does not say otherwise."""

    name: str | None = None
    seeds: int | None = Field(default=None, ge=1)
    first_seed: int = Field(default=0, ge=0)
    trials: int | None = Field(default=None, ge=1)
    prepare: dict[str, dict[str, Any]] = {}  # for a dataset that is missing, the arguments of `prepare`
    table: list[TableRequest] = Field(default=[TableRequest()], min_length=1)

    def seed_range(self, folds: int = 0) -> range:
        """Unless it is told how many seeds to take, a cross-validation takes one for each fold."""
        return range(self.first_seed, self.first_seed + (self.seeds or folds or _USUAL_SEEDS))

    def datasets_of(self, table: TableRequest) -> list[str]:
        return table.datasets or self.datasets

    def spaces(self, table: TableRequest, overrides: Given) -> list[RowSpace]:
        """The command line wins over a row, and a row over its table and file."""
        rows = table.rows or self.rows or [{}]
        return [_row_space(row, self.set | table.set | row | dict(overrides)) for row in rows]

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
                mistake = unknown("setting", str(table.across), Settings.model_fields)
                raise UserError(f"{origin}: across: {mistake}")
        return experiment

    @classmethod
    def read(cls, path: Path) -> "Experiment":
        return cls.parse(path.read_text("utf-8-sig", errors="replace"), str(path))


def _row_space(row: dict[str, Any], given: dict[str, Any]) -> RowSpace:
    label, ensemble = given.pop("label", None), given.pop("ensemble", False)
    if not isinstance(ensemble, bool):
        raise UserError("ensemble belongs in a row of a sweep file, and is true or false, with no quotes.")
    space = space_of(given)
    models = space.get("model", [])
    for model in models if isinstance(models, list) else []:
        model_spec(str(model))  # refuses a misspelt one
    own = frozenset(row.keys() & space.keys())
    # If its own values are overridden, its label would name what was not trained.
    if label is None or any(space_of({name: row[name]})[name] != space[name] for name in own):
        return RowSpace(space, None, frozenset(), ensemble)
    return RowSpace(space, str(label), own, ensemble)


def experiment_text(name: str) -> str:
    """The sweep file of an experiment that comes with treelstm."""
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    return (_FOLDER / f"{name}.toml").read_text("utf-8")
