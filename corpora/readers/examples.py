"""Labelled examples from a user's files.

One rule holds throughout: what has only one sensible reading is read, and what is ambiguous is refused, with
the place and the option that settles it. No labelled row is left out unless the user asks for that.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...config.tasks import Task
from ...core.errors import UserError
from ...core.progress import log
from ...store.dataset import HowRead
from ..corpus import Example, Text, at
from ..labels import marks_of_no_label, meaning
from ..scores import read_scores
from ..text import single_spaced
from .columns import ColumnFinder, Located
from .files import File
from .header_check import check_header
from .options import ReadOptions
from .row_checks import RowChecks
from .sources import Paths, read_sources
from .table import FileRow
from .text_format import in_format, text_format, tree_labels


@dataclass(frozen=True)
class Labelled:
    examples: list[Example]
    how: HowRead  # how the first file was read
    files: list[File]


def read_examples(paths: Paths, task: Task, options: ReadOptions) -> Labelled:
    """The examples of one or several files. The first settles how the others are read."""
    if options.text_b is not None and task.texts == 1:
        raise UserError("This task reads one text. Drop --text-b, or use --task pair-classification.")
    roles = [*task.usual_columns, *["group"] * (options.group is not None)]
    examples, files, first = [], [], None
    for tables, own_files in read_sources(paths, task, options):
        located = ColumnFinder(task, options, roles).locate(tables)
        located.announce()
        found, how = _examples_in(located, task, options)
        examples += found
        files += own_files
        first = first or how
        options = replace(options, like=options.like or how)
    if first is None:
        raise UserError("Name at least one file.")
    return Labelled(examples, first, files)


def texts_in(
    located: Located, rows: Sequence[FileRow], options: ReadOptions
) -> tuple[list[tuple[Text, ...]], list[str]]:
    """Each row's texts, as trees if their column holds trees, and the labels that those trees have."""
    table = located.table
    cells = [row.cell(column) for row in rows if not row.trees for column in located.texts]
    with at(table.name):
        format_name = text_format(cells, options)
    if cells and format_name != "plain":
        log.info(f"{table.name}: reading the texts as --text-format {format_name}.")

    def texts(row: FileRow) -> tuple[Text, ...]:
        read = (in_format(row.cell(column), format_name, table.place(row)) for column in located.texts)
        return tuple(text if isinstance(text, str) else options.keep(text) for text in read)

    labels = list(table.tree_labels) or tree_labels(cells, format_name)
    return [row.trees or texts(row) for row in rows], labels


def _examples_in(located: Located, task: Task, options: ReadOptions) -> tuple[list[Example], HowRead]:
    table, group = located.table, located.columns.get("group")
    checks = RowChecks(located, task, located.columns["label"])
    check_header(checks)
    rows, labels = _usable_rows(checks, options)
    checks.tell_of_remarks(rows)
    texts, labels_of_trees = texts_in(located, rows, options)
    examples = [
        Example(
            own, label, table.place(row), None if group is None else meaning(single_spaced(row.cell(group)))
        )
        for row, own, label in zip(rows, texts, labels, strict=True)
    ]
    how = HowRead(
        names=located.names,
        columns=located.columns,
        sheet=table.sheet,
        first_word=table.first_word,
        text_format=options.text_format,
        tree_labels=labels_of_trees,
        exact_labels=options.exact_labels,
    )
    return examples, how


def _usable_rows(checks: RowChecks, options: ReadOptions) -> tuple[list[FileRow], list[str | float]]:
    """The rows that have their texts and a label, and those labels."""
    located, table, column = checks.located, checks.table, checks.located.columns["label"]
    no_label = ("", "-") if located.names[column] == "gold_label" else ("",)  # SNLI's mark of no consensus
    rows, faults, unlabelled = [], [], 0
    for row in located.rows:
        if checks.is_header(row):
            continue
        if fault := checks.fault(row):
            faults.append((row, fault))
        elif row.cell(column) in no_label:
            unlabelled += 1
        elif not all(map(row.cell, located.texts)):
            faults.append((row, "no text"))
        else:
            rows.append(row)

    cells = [sys.intern(single_spaced(row.cell(column))) for row in rows]
    labels: list[str | float] = [*cells]
    doubts: dict[int, str] = {}
    if checks.task.is_numeric:
        small = options.score_range is not None and max(map(abs, options.score_range)) < 1000
        labels = read_scores(cells, comma_is_decimal=small or table.delimiter == ";")
        doubts = {place: why for place, why in enumerate(labels) if isinstance(why, str)}
    elif checks.task.label == "class" and not options.exact_labels:
        marks = marks_of_no_label(set(cells))
        why = "does {!r} mean no label? If it is a class, add --exact-labels"
        doubts = {place: why.format(cell) for place, cell in enumerate(cells) if cell in marks}
    faults += [(rows[place], why) for place, why in doubts.items()]
    checks.refuse(sorted(faults, key=lambda fault: fault[0].number), options.skip_bad_rows)

    kept = [place for place in range(len(rows)) if place not in doubts]
    if unlabelled == len(located.rows) and any(row.trees for row in located.rows):
        raise UserError(
            f"{table.name}: its trees have no labels. In brackets each phrase needs one, as in "
            "(1 (0 a) (1 gem)). Or give a table with two columns, for the tree, ((a gem) .), and its class."
        )
    if not kept:
        raise UserError(f"{table.name} has no rows with a text and a label.")
    if unlabelled:
        log.info(f"{table.name}: left out {unlabelled:,} of the {len(located.rows):,} rows, with no label.")
    return [rows[place] for place in kept], [labels[place] for place in kept]
