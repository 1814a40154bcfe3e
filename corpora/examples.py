"""Labelled examples from a user's file. No row is left out without a word."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..core.errors import UserError
from ..core.progress import log
from ..core.trees import Tree
from ..core.workspace import PathLike
from .columns import USUAL_NAMES, Columns, Layout, describe, find_layout
from .corpus import Example, Text, at
from .dataset import Task
from .files import one_file
from .formats import read_tables
from .labels import score_in
from .table import Row, Table
from .text import single_spaced
from .tree_files import mostly_labelled

_FAULTS_SHOWN = 5


def read_examples(path: PathLike, task: Task, columns: Columns | None = None) -> list[Example]:
    """The examples of a table or a file of trees. Rows that cannot be used are counted in a warning."""
    columns = columns or Columns()
    tables = read_tables(one_file(path), 2 if "text-b" in USUAL_NAMES[task] else 1, columns.sheet)
    layout = _choose_layout(tables, task, columns)
    table = layout.table
    chosen = (f"--{option} {describe(layout.names, column)}" for option, column in layout.columns.items())
    log.info(f"{table.name}: reading the columns {', '.join(chosen)}.")
    if layout.above:
        log.info(
            f"{table.name}: left out what is above the header, to {table.unit} {layout.above[-1].number}."
        )
    is_label = _label_test(layout, task)
    _check_header(layout, task, is_label)

    examples, faults, wide = [], [], []
    for row in layout.rows:
        if fault := _fault(row, layout, task, is_label):
            faults.append(f"{table.unit} {row.number}: {fault}")
            continue
        examples.append(_example(row, layout, task))
        if _is_wide(row, layout):
            wide.append(row.number)
    _report_unusable(table.name, faults, len(layout.rows))
    if wide:
        log.warning(f"{table.name}: ignored extra cells in {len(wide):,} rows, the first at line {wide[0]}.")
    return _with_bracketed_trees(examples, table.name)


def _report_unusable(name: str, faults: Sequence[str], rows: int) -> None:
    """Warn of the rows left out. When that is most of them, the file is being misread."""
    shown = "; ".join(faults[:_FAULTS_SHOWN]) + ("; …" if len(faults) > _FAULTS_SHOWN else "")
    if not rows:
        raise UserError(f"{name} has no rows of data.")
    if 2 * len(faults) > rows:
        raise UserError(f"{name}: {len(faults):,} of the {rows:,} rows cannot be used. {shown}")
    if faults:
        log.warning(f"{name}: skipped {len(faults):,} of the {rows:,} rows. {shown}")


def _choose_layout(tables: Sequence[Table], task: Task, columns: Columns) -> Layout:
    layouts, errors = [], []
    for table in tables:
        try:
            layouts.append(find_layout(table, task, columns))
        except UserError as error:
            errors.append(error)
    if not layouts:
        raise errors[0]
    if len(layouts) > 1:
        first, second, *_ = (layout.table.name for layout in layouts)
        raise UserError(f"Both {first} and {second} have these columns. Choose one with --sheet.")
    return layouts[0]


def _label_test(layout: Layout, task: Task) -> Callable[[str], bool]:
    """A test of whether a cell could be a label, to judge the rows whose cells may be out of place."""
    if task == "relatedness":
        return lambda cell: score_in(cell) is not None
    labels = {row.cell(layout.columns["label"]) for row in layout.rows if not _is_wide(row, layout)}
    return labels.__contains__


def _check_header(layout: Layout, task: Task, is_label: Callable[[str], bool]) -> None:
    """Refuse to lose a first row of data as a header, or to train on a header."""
    table, column = layout.table, layout.columns["label"]
    if table.names is not None or not layout.rows:
        return
    usual = USUAL_NAMES[task]["label"].split()
    name, first = layout.names[column], layout.rows[0]
    counts_columns = [cell for cell in layout.names if cell] == list(map(str, range(first.filled)))  # pandas
    repeated = any(_is_header(row, layout) for row in layout.rows)
    if name and is_label(name) and not (counts_columns or repeated or name.lower() in usual):
        raise UserError(
            f"{table.name}: the first row has the label {name!r}, so it is data. Add --no-header."
        )
    lone = sum(row.cell(column) == first.cell(column) for row in layout.rows) == 1
    if not any(layout.names) and lone and first.cell(column).lower() in usual:
        raise UserError(f"{table.place(first)} looks like a header. Drop --no-header.")
    # Any text can be one to generate, so nothing tells a row of data from a header with unusual names.
    if task == "generation" and layout.by_number and any(layout.names) and name.lower() not in usual:
        log.warning(f"{table.name}: the first row is left out as the header. If it is data, add --no-header.")


def _fault(row: Row, layout: Layout, task: Task, is_label: Callable[[str], bool]) -> str | None:
    column = layout.columns["label"]
    label = row.cell(column)
    if row.fault:
        return row.fault
    if not all(map(row.cell, layout.texts)):
        return "no text"
    if not label or (label == "-" and layout.names[column] == "gold_label"):  # SNLI's mark of no consensus
        return "no label"
    if _is_header(row, layout):
        return "the header again"
    if _is_wide(row, layout) and not _is_in_place(row, layout, task, is_label):
        mend = f"quote a cell that holds {layout.table.delimiter!r}"
        return f"{len(row.cells)} cells, not {len(layout.names)} ({mend})"
    if task == "relatedness" and not is_label(label):
        return f"the score {label[:30]!r} is not a number"
    return None


def _is_header(row: Row, layout: Layout) -> bool:
    return all(
        row.cell(column).lstrip("\ufeff") == layout.names[column] for column in layout.columns.values()
    )


def _is_wide(row: Row, layout: Layout) -> bool:
    return layout.table.delimiter is not None and any(map(str.strip, row.cells[len(layout.names) :]))


def _is_in_place(row: Row, layout: Layout, task: Task, is_label: Callable[[str], bool]) -> bool:
    """Whether a row's extra cells are only extra, and not the rest of a text or a score that was split."""
    column = layout.columns["label"]
    if layout.table.delimiter == "\t":
        return task == "generation" or is_label(row.cell(column))
    split_score = task == "relatedness" and row.cell(column + 1).isdigit()
    return column > max(layout.texts) and is_label(row.cell(column)) and not split_score


def _example(row: Row, layout: Layout, task: Task) -> Example:
    cell = row.cell(layout.columns["label"])
    score = score_in(cell) if task == "relatedness" else None
    group = single_spaced(row.cell(layout.columns["group"])) if "group" in layout.columns else None
    texts: tuple[Text, ...] = row.trees or tuple(row.cell(column) for column in layout.texts)
    return Example(texts, single_spaced(cell) if score is None else score, layout.table.place(row), group)


def _with_bracketed_trees(examples: list[Example], name: str) -> list[Example]:
    """Where the texts are bracketed trees, read them as such. A bare word may be a tree of one leaf."""
    texts = [text for example in examples for text in example.texts if isinstance(text, str)]
    if sum(text[0] + text[-1] == "()" for text in texts) <= 0.8 * len(texts):
        return examples
    log.info(f"{name}: the texts are bracketed trees.")
    labelled = mostly_labelled(texts)
    parsed = []
    for example in examples:
        with at(example.place):
            trees = tuple(Tree.from_brackets(str(text), labelled) for text in example.texts)
        parsed.append(replace(example, texts=trees))
    return parsed
