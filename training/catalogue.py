"""The models that `--model` knows by name."""

from dataclasses import dataclass
from typing import Literal

from ..core.errors import unknown

Family = Literal["tree", "binary", "chain", "gumbel", "mean", "user"]


@dataclass(frozen=True)
class Entry:
    title: str  # the paper's name for it
    family: Family
    cell: str = ""  # module and class under models/cells
    trees: str = "chain"  # the structure that it composes along
    layers: int = 1
    bidirectional: bool = False
    gated: bool = True  # whether it is an LSTM of some kind
    revision: int = 1  # raise it whenever a change alters this model's results


_CHILD_SUM, _BINARY = "child_sum:ChildSum", "binary:Binary"

MODELS = {
    "mean": Entry("Mean vectors", "mean", gated=False),
    "dt-rnn": Entry("DT-RNN", "tree", "dt_rnn:DTRNN", "dependency", gated=False),
    "sdt-rnn": Entry("SDT-RNN", "tree", "dt_rnn:SDTRNN", "dependency", gated=False),
    "lstm": Entry("LSTM", "chain", _CHILD_SUM),
    "bilstm": Entry("Bidirectional LSTM", "chain", _CHILD_SUM, bidirectional=True),
    "lstm-2": Entry("2-layer LSTM", "chain", _CHILD_SUM, layers=2),
    "bilstm-2": Entry("2-layer Bidirectional LSTM", "chain", _CHILD_SUM, layers=2, bidirectional=True),
    "peephole-lstm": Entry("Peephole LSTM", "chain", "peephole:Peephole"),
    "constituency": Entry("Constituency Tree-LSTM", "binary", _BINARY, "constituency"),
    "dependency": Entry("Dependency Tree-LSTM", "tree", _CHILD_SUM, "dependency"),
    "balanced": Entry("Balanced Tree-LSTM", "binary", _BINARY, "balanced"),
    "left": Entry("Left-branching Tree-LSTM", "binary", _BINARY, "left"),
    "right": Entry("Right-branching Tree-LSTM", "binary", _BINARY, "right"),
    "gumbel": Entry("Gumbel Tree-LSTM", "gumbel", _BINARY),
}


def is_user_cell(model: str) -> bool:
    return ":" in model


def entry(model: str) -> Entry:
    if is_user_cell(model):
        return Entry(model, "user")
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    return MODELS[model]
