"""Inputs of a given size that come with a dataset and a run, for the commands that need those."""

import ast
import csv
import json
import random
import sysconfig
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from . import inputs
from .measuring import of_command

PREPARE_PLANS = "prepare plans --task regression --train plans.jsonl --folds 5"


def pairs(folder: Path, count: int) -> None:
    """A cross-validation of made-up pairs, and a run on a tenth of one fold's training rows."""
    inputs.synthetic_csv(folder, count)
    options = "--pipeline blank:en --vectors none --folds 5"
    of_command(folder, f"prepare pairs --task pair-classification --train pairs.csv {options}")
    of_command(folder, "train --model mean --epochs 1 --set train_share=0.1")


def plan_file(folder: Path, count: int, name: str = "plans") -> None:
    draw = random.Random(name)
    trees = (_plan(draw, depth=draw.randrange(2, 7)) for _ in range(count))
    records = (json.dumps({"tree": tree, "label": len(str(tree))}) + "\n" for tree in trees)
    (folder / f"{name}.jsonl").write_text("".join(records), "utf-8")


def plans(folder: Path, count: int) -> None:
    """Made-up query plans as a file and as a dataset, and a run on 200 others."""
    plan_file(folder, count)
    plan_file(folder, 200, "few")
    of_command(folder, PREPARE_PLANS)
    of_command(folder, "prepare few --task regression --train few.jsonl")
    of_command(folder, "train --model child-sum --epochs 1")


def functions(folder: Path, count: int) -> None:
    """Functions of Python's own library as a table, and a run on 200 others."""
    rows = ((code, "for " in code) for code in _functions())
    for name, size in {"few": 200, "functions": count}.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("code", "label"), *islice(rows, size)])
    of_command(folder, "prepare few --task classification --train few.csv --code python")
    of_command(folder, "train --model child-sum --epochs 1")


def _plan(draw: random.Random, depth: int) -> dict[str, Any]:
    depths = [depth - 1, *(draw.randrange(depth) for _ in range(draw.randrange(3)))] if depth else []
    return {
        "name": draw.choice(["Join", "Sort", "Hash"]) if depth else f"Scan {draw.randrange(50)}",
        "features": [draw.random(), draw.randrange(10_000)],
        "children": [_plan(draw, each) for each in depths],
    }


def _functions() -> Iterator[str]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        yield from (ast.unparse(node) for node in nodes if isinstance(node, ast.FunctionDef))
