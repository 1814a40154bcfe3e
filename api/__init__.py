"""An experiment runner for tree-structured LSTMs.

Each name is imported when it is first used, so `import treelstm` costs nothing and loads no torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.collecting import long_lived

if TYPE_CHECKING:
    from .core.errors import UserError as UserError
    from .core.trees import Tree as Tree
    from .corpora.overview import inspect as inspect
    from .corpora.prepare import prepare as prepare
    from .inference.model import Model as Model
    from .loading import load as load
    from .models.cell import Cell as Cell
    from .models.cell import CellConfig as CellConfig
    from .models.cell import Children as Children
    from .models.cell import State as State
    from .plotting import plot as plot
    from .results.analysis.compare import compare as compare
    from .results.errors import errors as errors
    from .results.report import report as report
    from .sweeps.sweep import sweep as sweep
    from .sweeps.train import train as train
    from .training.building import make_encoder as make_encoder

_HOMES = {
    "prepare": "corpora.prepare",
    "inspect": "corpora.overview",
    "train": "sweeps.train",
    "sweep": "sweeps.sweep",
    "report": "results.report",
    "compare": "results.analysis.compare",
    "errors": "results.errors",
    "plot": "plotting",
    "load": "loading",
    "Model": "inference.model",
    "Tree": "core.trees",
    "UserError": "core.errors",
    "make_encoder": "training.building",
    "Cell": "models.cell",
    "CellConfig": "models.cell",
    "Children": "models.cell",
    "State": "models.cell",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with long_lived():
            globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
