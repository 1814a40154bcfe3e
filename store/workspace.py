"""Where things are kept."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Self

from ..core.errors import UserError
from ..core.lists import first_few
from ..core.paths import VISIBLE, PathLike


class Workspace:
    """The folder that holds a user's datasets, runs and sweeps. Subfolders appear when first written to."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.datasets = root / "datasets"
        self.features = root / "features"
        self.names = root / "names"
        self.runs = root / "runs"
        self.checkpoints = root / "checkpoints"
        self.failures = root / "failures"
        self.sweeps = root / "sweeps"
        self.locks = root / "locks"
        self.studies = root / "optuna.db"

    @classmethod
    def at(cls, root: PathLike | None = None) -> Self:
        """The workspace at `root`, else at `$TREELSTM_WORKSPACE`, else at `./workspace`."""
        path = Path(root or os.environ.get("TREELSTM_WORKSPACE") or "workspace").expanduser()
        if path.is_file():
            raise UserError(f"The workspace {path} is a file. Give a folder with --workspace.")
        return cls(path)

    def run_lock(self, run_id: str) -> Path:
        return self.locks / f"{run_id}.lock"


def check_name(kind: str, name: str) -> str:
    """Refuse a dataset or sweep name that would not be a file name on every system."""
    if not re.fullmatch(r"\w[\w.+-]{0,79}", name):
        raise UserError(f"{name!r} cannot name a {kind}. Use up to 80 letters, digits and . _ + - signs.")
    if re.fullmatch(r"con|prn|aux|nul|(com|lpt)[\d¹²³]", name.partition(".")[0], re.IGNORECASE):
        raise UserError(f"{name!r} cannot name a {kind}, because Windows keeps that name for a device.")
    return name


def how_to_repair(path: Path) -> str:
    """What to do about a damaged file, by where it lies."""
    prepare = "Give the same `treelstm prepare` command again, which repairs it and keeps every run."
    train = "The `train` or `sweep` command that made the run trains it again."
    elsewhere = "Copy it or export the model again."
    if is_digest(path.parent.name):
        return {"datasets": prepare, "features": prepare, "runs": train}.get(
            path.parent.parent.name, elsewhere
        )
    return {
        "names": prepare,
        "sweeps": "The same `treelstm sweep` command writes it again, and reuses the runs.",
        "failures": train,
        "checkpoints": "The run starts again from its first epoch.",
    }.get(path.parent.name, elsewhere)


def is_digest(name: str) -> bool:
    return re.fullmatch("[0-9a-f]{16}", name) is not None


def named_files(folder: Path, suffix: str) -> dict[str, Path]:
    """The files of a folder that a user named, by those names."""
    return {path.name.removesuffix(suffix): path for path in sorted(folder.glob(VISIBLE + suffix))}


def named_by_digest(folder: Path, suffix: str = "") -> list[Path]:
    """The entries of a folder that we named by a digest. Whatever else lies there is not ours."""
    return sorted(folder.glob("[0-9a-f]" * 16 + suffix))


def completed(kind: str, prefix: str, ids: Collection[str], listing: str) -> str:
    """The one id that starts with `prefix`. `listing` is the command that shows them all."""
    matches = sorted(known for known in ids if prefix and known.startswith(prefix.lower()))
    if not matches:
        raise UserError(f"There is no {kind} {prefix!r}. See them with: {listing}")
    if len(matches) > 1:
        some = first_few(matches, 4)
        raise UserError(f"{prefix!r} starts {len(matches)} {kind} ids ({some}). Give more of it.")
    return matches[0]
