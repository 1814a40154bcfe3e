"""What a user says of a file. Every command that reads files takes the same options."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...config.nodes import NodeSpec
from ...core.errors import UserError, unknown
from ...core.trees import Tree
from ...store.dataset import HowRead

ColumnName = str | int  # a name, or a number from 1

TEXT_FORMATS = ("plain", "brackets", "labelled-brackets")


def _unchanged(tree: Tree) -> Tree:
    return tree


@dataclass(frozen=True)
class ReadOptions:
    text: ColumnName | None = None
    text_b: ColumnName | None = None
    label: ColumnName | None = None
    group: ColumnName | None = None
    header: bool = True
    sheet: str | None = None
    text_format: str | None = None
    skip_bad_rows: bool = False
    exact_labels: bool = False
    score_range: tuple[float, float] | None = None
    nodes: NodeSpec | None = None  # if the texts are known to be programs or JSON trees
    like: HowRead | None = None  # how an earlier file was read, which settles what the options leave open
    keep: Callable[[Tree], Tree] = _unchanged  # what becomes of each tree, as `Spool.keep` puts it on disk

    def __post_init__(self) -> None:
        if self.text_format not in (None, *TEXT_FORMATS):
            raise unknown("text format", str(self.text_format), TEXT_FORMATS)
        if self.nodes and self.text_format:
            raise UserError(f"--text-format is for sentences, and each text here is a {self.nodes.noun}.")
        if self.score_range and not -math.inf < self.score_range[0] < self.score_range[1] < math.inf:
            raise UserError(
                "--score-range takes the lowest score and then the highest, as in: --score-range 0 5"
            )

    @property
    def columns(self) -> dict[str, ColumnName]:
        """The columns that were given, by their role."""
        roles = {"text": self.text, "text-b": self.text_b, "label": self.label, "group": self.group}
        return {role: column for role, column in roles.items() if column is not None}
