"""A sweep as it is stored: a named plan of rows and seeds. The runs themselves are in the run store."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ..core.records import Record
from ..core.workspace import VISIBLE, Workspace, check_name
from .runs import Configuration

# A search's trials share a seed that no table uses, so a winner's luck does not carry over into its scores.
# It also marks the trials that no plan lists, as when the search was stopped or replaced.
SEARCH_SEED = 1_000_000


class PlannedRow(BaseModel, frozen=True):
    configuration: Configuration
    seeds: list[int]
    label: str | None = None  # the row's name in the table, in place of its settings
    # A search's "trial" and "pruned" rows stay out of tables; its best few become "planned".
    state: Literal["planned", "trial", "pruned"] = "planned"
    ensemble: bool = False  # whether the ensemble of its seeds gets a line below it

    @property
    def run_ids(self) -> list[str]:
        return [self.configuration.run_id(seed) for seed in self.seeds]


class Layout(BaseModel, frozen=True, extra="forbid"):
    """How a table is shown unless `report` is told otherwise."""

    title: str | None = None
    note: str | None = None  # joins the caption
    show: Literal["scores", "sizes"] = "scores"  # sizes: hidden size and parameter count
    across: str | None = None  # a setting whose values become the columns
    best: bool = False  # only each model's configuration that is best on dev
    published: bool = False


class PlannedTable(BaseModel, frozen=True):
    """Rows in the order of the table. Rows on different datasets stand side by side."""

    rows: list[PlannedRow]
    layout: Layout = Layout()


class Plan(Record):
    name: str
    started_at: float  # when its command was last given
    tables: list[PlannedTable]

    @property
    def rows(self) -> list[PlannedRow]:
        return [row for table in self.tables for row in table.rows]


def plan_path(workspace: Workspace, name: str) -> Path:
    return workspace.sweeps / f"{check_name('sweep', name)}.sweep.json"


def plans(workspace: Workspace) -> list[Plan]:
    """Every sweep, the latest last."""
    return sorted(
        map(Plan.read, workspace.sweeps.glob(f"{VISIBLE}.sweep.json")), key=lambda plan: plan.started_at
    )
