"""The option `--dropout [LIST]` of `sweep`, whose value may be left out."""

import re
from typing import Any

from .help import Command

DROPOUT_SET = "0,0.1,0.15,0.2,0.3,0.5"  # of Shi et al. (2018)

_NUMBERS = re.compile(r"(log:)?[-+\s,.:<>{}\[\]()]*\d[-+\d\s,.:eE<>{}\[\]()]*")
_MORE_RATES = re.compile(r"(0|0?\.\d+)(,[\d.]*)*[>}\]]?")


class SweepCommand(Command):
    """Lets `--dropout` stand without a value, which Typer cannot express."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled, rest = [], list(args)
        while rest:
            filled.append(rest.pop(0))
            if filled[-1] == "--dropout":
                rates = [rest.pop(0)] if rest and _NUMBERS.fullmatch(rest[0]) else []
                # A shell splits an unquoted `0, 0.1` or `{0,0.1}` into several words.
                while rates and rest and _MORE_RATES.fullmatch(rest[0]):
                    rates.append(rest.pop(0))
                filled.append(",".join(rates) or DROPOUT_SET)
        return super().parse_args(ctx, filled)
