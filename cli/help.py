"""What all commands share: the layout of `--help`, and that no option is silently dropped.

Typer's own help shows Python types such as `<bool>`, and its boxes leave a third of the width for the words.
"""

import re
from collections import Counter
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from ..core.errors import UserError

HelpLine = tuple[str, str, str]  # its section, what to type, and what that does

# A help string may hold `{corpora}` and the like, which stand for the names in a table. The table is imported
# only when that help is shown, so that the command line starts at once.
_TABLES = {
    "corpora": "treelstm.corpora.builtin:BUILTINS",
    "tasks": "treelstm.config.tasks:TASKS",
    "text_formats": "treelstm.corpora.readers.options:TEXT_FORMATS",
    "formats": "treelstm.results.formats:FORMATS",
    "experiments": "treelstm.sweeps.experiment:EXPERIMENTS",
}
_PLACEHOLDER = re.compile(r"\{(" + "|".join(_TABLES) + r")\}")


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                as_list = ", with commas between its values" * (option.metavar in ("A,B", "[LIST]"))
                raise UserError(f"{option.opts[0]} is given more than once. Give it once{as_list}.")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(_typed(each) for each in self.params if isinstance(each, TyperArgument)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, map(_line, self.get_params(ctx)))


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        lines = [
            (getattr(command, "rich_help_panel", ""), name, (command.help or "").partition("\n")[0])
            for name, command in self.commands.items()
        ]
        _write(formatter, [*lines, *map(_line, self.get_params(ctx))])


def _line(parameter: Any) -> HelpLine:
    meaning = _PLACEHOLDER.sub(lambda match: _choices(match[1]), parameter.help or "")
    if isinstance(parameter, TyperArgument):
        return "Arguments", _typed(parameter), meaning
    if not parameter.is_flag and parameter.default is not None:
        meaning += f" Default: {parameter.default}."
    return parameter.rich_help_panel or "Options", _typed(parameter), meaning


def _choices(table: str) -> str:
    """The names in a table, as "a, b or c"."""
    names = list(resolve_name(_TABLES[table]))
    return f"{', '.join(names[:-1])} or {names[-1]}"


def _typed(parameter: Any) -> str:
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or ""
    flags = ", ".join(parameter.opts)
    if parameter.secondary_opts:
        return flags.replace("--", "--[no-]")
    return flags if parameter.is_flag else f"{flags} {parameter.metavar}"


def _write(formatter: Any, lines: Iterable[HelpLine]) -> None:
    sections: dict[str, list[tuple[str, str]]] = {}
    for section, typed, meaning in lines:
        sections.setdefault(section, []).append((typed, meaning))
    width = max(len(typed) for rows in sections.values() for typed, _ in rows)
    for section, rows in sections.items():
        with formatter.section(typer.style(section, bold=True)):
            formatter.write_dl([(typer.style(typed.ljust(width), fg="cyan"), text) for typed, text in rows])
