"""Prints the tables of docs/performance.md."""

import argparse
from pathlib import Path

from .commands import commands
from .features import MODEL, features
from .gpu import gpu
from .growth import growth
from .models import models, threads
from .programs import programs
from .released import released
from .scale import scale
from .versus import versus
from .waiting import waiting

parts = {
    "peers": lambda: versus(options.peer_python, options.rounds, options.only),
    "released": lambda: released(options.released, options.rounds),
    "waiting": lambda: waiting(options.released, options.rounds),
    "scale": scale,
    "commands": commands,
    "growth": growth,
    "models": lambda: models(options.only),
    "threads": threads,
    "programs": programs,
    "features": lambda: features(options.rounds),
    "gpu": lambda: gpu(options.transformer, options.rounds),
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; by default the first four"
)
parser.add_argument("--peer-python", help="the Python of an environment that has DyNet")
parser.add_argument(
    "--released", type=lambda path: Path(path).resolve(), help="where the last release is installed"
)
parser.add_argument("--rounds", type=int, default=5, help="turns that each side takes")
parser.add_argument("--only", default="", help="time only the workloads or models that hold this text")
parser.add_argument(
    "--transformer", default=MODEL, help="the model or folder that extracts features on a GPU"
)
options = parser.parse_args()
if strays := set(options.parts) - set(parts):
    parser.error(f"there is no part {strays.pop()}")
for part in options.parts or [*parts][:4]:
    for line in parts[part]():
        print(line, flush=True)
    print()
