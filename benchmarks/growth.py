"""Each command at a size and at ten times that size, from the command line and from Python."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import inputs, trained
from .measuring import Cost, of_command, of_python

Make = Callable[[Path, int], None]  # adds the input of a size to a folder


@dataclass(frozen=True)
class Case:
    """It runs in a copy of the folder that `_set_up` fills. The command and the code may hold `{size}`."""

    work: str
    size: int
    unit: str
    command: str
    python: str
    make: Make | None = None


_OWN = "prepare own --task classification --train news.csv"
_OWN_CALL = "treelstm.prepare('own', task='classification', train='news.csv'"
_LINES = "open('news.txt', encoding='utf-8')"

CASES = [
    Case("`prepare` your own CSV, of AG News", 100, "texts", _OWN, f"{_OWN_CALL})", inputs.news_csv),
    Case(
        "`prepare dbpedia`",
        100,
        "texts",
        "prepare dbpedia --from dbpedia.csv",
        "treelstm.prepare('dbpedia', source='dbpedia.csv')",
        inputs.dbpedia_csv,
    ),
    Case(
        "`prepare snli`",
        300,
        "pairs",
        "prepare snli --from snli.jsonl",
        "treelstm.prepare('snli', source='snli.jsonl')",
        inputs.snli_lines,
    ),
    Case(
        f"`prepare --vectors`, {inputs.VECTOR_SIZE} numbers a line, no parser",
        200_000,
        "lines",
        f"{_OWN} --pipeline blank:en --vectors vectors.txt",
        f"{_OWN_CALL}, pipeline='blank:en', vectors='vectors.txt')",
        inputs.vector_file,
    ),
    Case(
        "`sweep` of one-epoch runs on those 100 news texts, one job",
        3,
        "runs",
        "sweep news --epochs 1 --seeds {size} --jobs 1 --set hidden=50",
        "treelstm.sweep('news', dict(epochs=1, hidden=50), seeds={size}, jobs=1)",
    ),
    Case("`report`", 300, "runs", "report --all", "treelstm.report(all=True)", inputs.copied_runs),
    Case(
        "`predict` on raw AG News, `dependency`",
        100,
        "texts",
        "predict best --file news.txt",
        f"list(treelstm.load('best').stream({_LINES}))",
        inputs.news_lines,
    ),
    Case(
        "`embed`, likewise",
        100,
        "texts",
        "embed best --file news.txt --output news.npy",
        f"treelstm.load('best').embed({_LINES})",
        inputs.news_lines,
    ),
    Case("`inspect`, in five folds", 3000, "pairs", "inspect", "str(treelstm.inspect())", trained.pairs),
    Case("`errors`, likewise", 3000, "pairs", "errors best", "treelstm.errors()", trained.pairs),
    Case(
        "`plot confusion`, likewise",
        3000,
        "pairs",
        "plot confusion --output matrix.png",
        "treelstm.plot('confusion', output='matrix.png')",
        trained.pairs,
    ),
    Case(
        "`prepare` JSON trees for regression, in five folds",
        1000,
        "trees",
        trained.PREPARE_PLANS,
        "treelstm.prepare('plans', task='regression', train='plans.jsonl', folds=5)",
        trained.plan_file,
    ),
    Case(
        "`evaluate --on` those trees, `child-sum`",
        1000,
        "trees",
        "evaluate best --on plans",
        "treelstm.load('best').evaluate(on='plans')",
        trained.plans,
    ),
    Case(
        "`evaluate --file` of Python functions, `child-sum`",
        300,
        "programs",
        "evaluate best --file functions.csv",
        "treelstm.load('best').evaluate(file='functions.csv')",
        trained.functions,
    ),
]


def growth() -> Iterator[str]:
    yield "| Work | Sizes | From | Seconds | Growth | Largest process, MB |"
    yield "|---|---|---|--:|--:|--:|"
    with tempfile.TemporaryDirectory() as name:
        base = Path(name) / "base"
        _set_up(base)
        for way, cost in [
            ("`--help`", of_command(base, "--help")),
            ("`import treelstm`", of_python(base, "")),
        ]:
            yield f"| Start-up | | {way} | {cost.seconds:.2f} | | {cost.megabytes:,.0f} |"
        for case in CASES:
            small, large = (_costs(case, size, base) for size in (case.size, 10 * case.size))
            for way in small:
                yield _row(case, way, small[way], large[way])


def _set_up(folder: Path) -> None:
    """A small dataset and a run on it. Making them also compiles the loops and warms the file cache."""
    folder.mkdir()
    inputs.news_csv(folder, 100)
    of_command(folder, f"{_OWN} --as news")
    of_command(folder, "train --model dependency --epochs 1")


@cache
def _with_input(base: Path, make: Make | None, size: int) -> Path:
    """A copy of the base with an input of this size. Several cases may share it."""
    if make is None:
        return base
    folder = shutil.copytree(base, base.with_name(f"{make.__name__}-{size}"))
    make(folder, size)
    return folder


def _costs(case: Case, size: int, base: Path) -> dict[str, Cost]:
    """Each way gets a new folder, so that it finds nothing done already."""
    costs = {}
    for way, measure, text in [("Command", of_command, case.command), ("Python", of_python, case.python)]:
        with tempfile.TemporaryDirectory() as name:
            folder = shutil.copytree(_with_input(base, case.make, size), Path(name), dirs_exist_ok=True)
            costs[way] = measure(folder, text.format(size=size))
    return costs


def _row(case: Case, way: str, small: Cost, large: Cost) -> str:
    return (
        f"| {case.work} | {case.size:,}, {10 * case.size:,} {case.unit} | {way} "
        f"| {small.seconds:.1f}, {large.seconds:.1f} | {large.seconds / small.seconds:.1f}× "
        f"| {small.megabytes:,.0f}, {large.megabytes:,.0f} |"
    )
