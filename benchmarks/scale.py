"""`prepare` and one epoch at a size and at ten times that size, with the memory that is not mapped files.

The corpora are synthetic: SNLI's dev pairs with some of their words replaced.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .measuring import Cost, of_command

PAIRS = 10_000

_NO_PARSER = "--pipeline blank:en --vectors none"
COMMANDS = {
    "`prepare` your own CSV": f"prepare own --task pair-classification --train pairs.csv {_NO_PARSER}",
    "`prepare snli`": f"prepare snli --from . {_NO_PARSER}",
    "An epoch on that": "train snli --model constituency --epochs 1 --set hidden=32 --set batch_size=128",
}


def scale() -> Iterator[str]:
    _costs(100)  # This compiles the loops, which takes memory too.
    small, large = _costs(PAIRS), _costs(10 * PAIRS)
    yield f"At {PAIRS:,} and {10 * PAIRS:,} synthetic pairs, with no parser.\n"
    yield "| Work | Seconds | Memory, mapped files aside, MB | Growth | Bytes for each further pair |"
    yield "|---|--:|--:|--:|--:|"
    for work, few, many in zip(COMMANDS, small, large, strict=True):
        each = 1e6 * (many.megabytes - few.megabytes) / (9 * PAIRS)
        yield (
            f"| {work} | {few.seconds:.1f}, {many.seconds:.1f} | {few.megabytes:,.0f}, {many.megabytes:,.0f} "
            f"| {many.megabytes / few.megabytes:.2f}× | {each:,.0f} |"
        )


def _costs(pairs: int) -> list[Cost]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs.synthetic_csv(folder, pairs)
        inputs.synthetic_snli(folder, pairs)
        return [of_command(folder, command, mapped=False) for command in COMMANDS.values()]
