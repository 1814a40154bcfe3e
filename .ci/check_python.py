"""Says in one line why this Python cannot install treelstm, where pip would take a page."""

import platform
import re
import sys
from pathlib import Path

listed = re.findall(r"Python :: (3\.\d+)", (Path(__file__).parent.parent / "setup.cfg").read_text("utf-8"))
version = ".".join(platform.python_version_tuple()[:2])
if version not in listed:
    sys.exit(
        f"treelstm needs Python {listed[0]} to {listed[-1]}, and {sys.executable} is {version}. "
        f"Name another, as in: make demo PYTHON=python{listed[0]}"
    )
if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
    sys.exit(
        f"{sys.executable} is for an Intel Mac, for which torch has no wheel. Macs need an arm64 Python."
    )
