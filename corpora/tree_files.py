"""Files of trees, read as tables: CoNLL-U, whose comments are the columns, and brackets."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ..core.brackets import looks_labelled, unescape
from ..core.errors import UserError
from ..core.trees import ROOT, Tree
from .corpus import at
from .table import Row, Table

_Sentence = tuple[int, Tree, dict[str, Any]]  # its first line, its tree, and what the file says of it

_TREES_TO_JUDGE_BY = 200


def read_conllu(name: str, text: str, texts_in_example: int = 1) -> Table:
    sentences = []
    for is_blank, block in groupby(enumerate(text.split("\n"), 1), lambda entry: not entry[1].strip()):
        numbers, lines = zip(*block, strict=True)
        if not is_blank and not all(line.startswith("#") for line in lines):
            with at(f"{name}, line {numbers[0]}"):
                sentences.append((numbers[0], *_conllu_sentence("\n".join(lines))))
    return _table(name, sentences, texts_in_example)


def read_bracket_file(name: str, text: str, texts_in_example: int = 1) -> Table:
    """Trees on one line or several. The label of the root is the label of the text."""
    found = list(_bracketed(text))
    labelled = mostly_labelled([brackets for _, brackets in found])
    sentences = []
    for number, brackets in found:
        with at(f"{name}, line {number}"):
            tree = Tree.from_brackets(brackets, labelled)
        said = {"label": tree.labels[tree.binary.index(ROOT)]} if tree.labels and tree.binary else {}
        sentences.append((number, tree, said))
    return _table(name, sentences, texts_in_example)


def mostly_labelled(trees: Sequence[str]) -> bool:
    """`(A dog)` could be a labelled word or two words, so the trees of one file are judged together."""
    some = trees[:_TREES_TO_JUDGE_BY]
    return 2 * sum(map(looks_labelled, some)) > len(some)


def _conllu_sentence(block: str) -> tuple[Tree, dict[str, Any]]:
    try:
        sentence = conllu.parse_token_and_metadata(block)
    except (ParseException, ValueError) as error:
        raise UserError(f"This sentence is not valid CoNLL-U. {error}") from error
    tokens = [token for token in sentence if not isinstance(token["id"], tuple)]  # not 1-2 or 8.1
    if [token["id"] for token in tokens] != list(range(1, len(tokens) + 1)):
        raise UserError("The words are not numbered 1, 2, 3 and so on. Is a blank line missing?")
    if any(token.get("head") is None or not token["form"].strip() for token in tokens):
        raise UserError("Every word needs its form in column 2 and its head in column 7.")
    words = [unescape(token["form"]) for token in tokens]
    relations = [token.get("deprel") or "_" for token in tokens]
    return Tree.from_heads(words, [token["head"] - 1 for token in tokens], relations), dict(sentence.metadata)


def _bracketed(text: str) -> Iterator[tuple[int, str]]:
    """Each tree and its first line. A tree goes on while it has brackets open and its lines are indented."""
    first, unclosed = 0, 0
    lines: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if lines and (unclosed <= 0 or line.startswith("(")):
            yield first, " ".join(lines)
            lines = []
        if not lines:
            first, unclosed = number, 0
        lines.append(line)
        unclosed += line.count("(") - line.count(")")
    if lines:
        yield first, " ".join(lines)


def _table(name: str, sentences: Sequence[_Sentence], texts_in_example: int) -> Table:
    """Where an example is a pair, the sentences are taken two at a time."""
    if len(sentences) % texts_in_example:
        raise UserError(f"{name} has {len(sentences):,} trees, so they cannot be taken in pairs.")
    records = []
    for start in range(0, len(sentences), texts_in_example):
        numbers, trees, said = zip(*sentences[start : start + texts_in_example], strict=True)
        texts = {
            column: " ".join(tree.words) for column, tree in zip(("text", "text_b"), trees, strict=False)
        }
        records.append((Row(numbers[0], [], trees), texts | said[-1] | said[0] | texts))
    return Table.of_records(name, records, "line")
