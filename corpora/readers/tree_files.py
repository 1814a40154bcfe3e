"""Files of trees, read as tables: CoNLL-U, whose comments are the columns, and brackets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ...core.brackets import unescape, without_escaped_brackets
from ...core.errors import UserError
from ...core.trees import ROOT, Tree, depths
from ..corpus import at
from .files import numbered_lines
from .options import ReadOptions
from .table import FileRow, FileTable
from .text_format import text_format, tree_labels

_Sentence = tuple[int, Tree, dict[str, Any]]  # its first line, its tree, and what the file says of it

STATED_COLUMNS = r"\s*#\s*global\.columns\s*=(.*)"  # as CoNLL-U Plus begins
_CONLLU_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"


def read_conllu(name: str, text: str, texts_in_example: int, options: ReadOptions) -> FileTable:
    stated = re.match(STATED_COLUMNS, text)
    columns = (stated[1] if stated else _CONLLU_COLUMNS).upper().split()
    sentences = []
    for is_blank, block in groupby(enumerate(text.split("\n"), 1), lambda entry: not entry[1].strip()):
        numbers, lines = zip(*block, strict=True)
        rows = [line for line in lines if not line.startswith("#")]
        if rows and not is_blank:
            comments = (line[1:].partition("=") for line in lines if line.startswith("#"))
            with at(f"{name}, line {numbers[0]}"):
                tree = options.keep(_conllu_tree(rows, columns))
            sentences.append((numbers[0], tree, {key.strip(): value.strip() for key, _, value in comments}))
    return _table(name, sentences, texts_in_example)


def read_bracket_file(name: str, text: str, texts_in_example: int, options: ReadOptions) -> FileTable:
    """Trees on one line or several. The label of the root is the label of the text."""
    found = dict(_bracketed(text))
    roots = [re.fullmatch(r"\(\s*([^()\s]+) [^()]+\)", tree) for tree in found.values()]
    # Training needs a label, and in `(0 a fine gem)` only the first token can be one.
    if all(roots) and 2 * len({root[1] for root in roots if root}) <= len(roots) and not options.like:
        options = replace(options, text_format=options.text_format or "labelled-brackets")
    with at(name):
        format_name = text_format([*found.values()], options, are_trees=True)
    sentences = []
    for number, brackets in found.items():
        with at(f"{name}, line {number}"):
            tree = Tree.from_brackets(brackets, format_name == "labelled-brackets")
        label = tree.labels[tree.binary.index(ROOT)] if tree.labels and tree.binary else None
        sentences.append((number, options.keep(tree), {"label": label}))
    labels = tree_labels([*found.values()], format_name)
    return replace(_table(name, sentences, texts_in_example), tree_labels=labels)


def _conllu_tree(lines: Sequence[str], columns: Sequence[str]) -> Tree:
    rows = [dict(zip(columns, line.split("\t" if "\t" in line else None), strict=False)) for line in lines]
    rows = [row for row in rows if not re.fullmatch(r"\d+[-.]\d+", row.get("ID", ""))]  # not 1-2 or 8.1
    if any(row.get("ID", str(number)).strip() != str(number) for number, row in enumerate(rows, 1)):
        raise UserError("The words are not numbered 1, 2, 3 and so on. Is a blank line missing?")
    words = {place: unescape(row["FORM"]) for place, row in enumerate(rows) if row.get("FORM", "").strip()}
    if not words or any("FORM" not in row for row in rows):
        raise UserError("A line of CoNLL-U has a word's number, a tab, and then its form.")
    given = [row.get("HEAD", "_").strip() for row in rows]
    if set(given) == {"_"}:
        return Tree(tuple(words.values()))  # the pipeline will parse it
    if not all(re.fullmatch("[0-9]{1,9}", head) for head in given):
        raise UserError("Every word needs the number of its head, or else all need a _ there.")
    heads = [int(head) - 1 for head in given]
    depths(heads)

    # A token that is a space is no word, so its dependents hang from the word above it.
    places = {place: number for number, place in enumerate(words)} | {ROOT: ROOT}
    for place in words:
        while heads[place] not in places:
            heads[place] = heads[heads[place]]
    relations = [rows[place].get("DEPREL", "").strip() or "_" for place in words]
    return Tree.from_heads([*words.values()], [places[heads[place]] for place in words], relations)


def _bracketed(text: str) -> Iterator[tuple[int, str]]:
    """Each tree and its first line. A tree goes on while it has brackets open and its lines are indented."""
    first, unclosed = 0, 0
    lines: list[str] = []
    for number, line in numbered_lines(text):
        if lines and (unclosed <= 0 or line.startswith("(")):
            yield first, " ".join(lines)
            lines = []
        if not lines:
            first, unclosed = number, 0
        lines.append(line.strip())
        plain = without_escaped_brackets(line)
        unclosed += plain.count("(") - plain.count(")")
    if lines:
        yield first, " ".join(lines)


def _table(name: str, sentences: Sequence[_Sentence], texts_in_example: int) -> FileTable:
    """Where an example is a pair, the sentences are taken two at a time."""
    if len(sentences) % texts_in_example:
        raise UserError(f"{name} has {len(sentences):,} trees, so they cannot be taken in pairs.")
    records = []
    for start in range(0, len(sentences), texts_in_example):
        numbers, trees, said = zip(*sentences[start : start + texts_in_example], strict=True)
        texts = {
            column: " ".join(tree.words) for column, tree in zip(("text", "text_b"), trees, strict=False)
        }
        records.append((FileRow(numbers[0], [], trees), texts | said[-1] | said[0] | texts))
    return replace(FileTable.of_records(name, records, "line"), fixed=["text", "text-b"][:texts_in_example])
