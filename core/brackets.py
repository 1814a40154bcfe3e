"""Bracketed trees, with labels, `(3 (2 A) (4 gem))`, or without, `((A gem) .)`."""

import re
import sys
from dataclasses import dataclass
from typing import NamedTuple

from .errors import UserError

# Only ASCII spaces part tokens: some treebanks have a no-break space inside a word.
_TOKEN = re.compile(r"[()]|[^()\s]+", re.ASCII)
_BRACKETS = ("(", ")")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_TRACE = "-NONE-"


class Bracketing(NamedTuple):
    words: list[str]
    gap_depths: list[int]  # (n - 1,) how many brackets enclose both neighbours
    labels: dict[int, str]  # by node of the binary tree


@dataclass(slots=True)
class _Phrase:
    label: str | None = None
    node: int | None = None  # the binary node that covers its words so far
    branches: bool = False


def unescape(word: str) -> str:
    """A Penn Treebank token as it is ordinarily written."""
    return sys.intern(_ESCAPE.sub(lambda match: _ESCAPES[match[0]], word))


def looks_labelled(text: str) -> bool:
    """Whether brackets open with a label: each has a tag in front, or each word has a bracket to itself."""
    tokens = _tokens(text)
    if tokens[:2] == ["(", "("]:  # the Penn Treebank wraps each tree in a bare bracket
        tokens = tokens[1:-1]
    shape = "".join(token if token in _BRACKETS else "w" for token in tokens)
    if not shape.startswith("(") or re.search(r"\([()]|\(w\)", shape) or not _is_one_bracket(shape):
        return False
    openers = [tokens[place + 1] for place, token in enumerate(tokens[:-1]) if token == "("]
    if not any(character.islower() for character in "".join(openers)):
        return True
    return shape.count("(ww)") == shape.count("w") - len(openers) > 1


def read_brackets(text: str, labelled: bool) -> Bracketing:
    """One tree, or one bare word. A chain of brackets around the same words keeps its outermost label."""
    tokens = _tokens(text)
    if tokens.count("(") != tokens.count(")"):
        raise UserError(f"The brackets do not balance: {tokens.count('(')} open, {tokens.count(')')} close.")
    if len(tokens) > 1 and not _is_one_bracket(tokens):
        raise UserError("A tree needs one pair of brackets around all of it.")
    found = Bracketing([], [], {})
    stack = [_Phrase()]
    shared = 0  # the innermost phrase that has stayed open since the last word
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if token == "(":
            stack.append(_Phrase())
        elif token == ")":
            closed = stack.pop()
            shared = min(shared, len(stack) - 1)
            if closed.label is not None and closed.node is not None:
                found.labels[closed.node] = closed.label
            if stack[-1].node is None:
                stack[-1].node = closed.node
        elif labelled and previous == "(":
            stack[-1].label = token
        elif stack[-1].label != _TRACE:
            if found.words:
                found.gap_depths.append(shared)
                if not stack[shared].branches:
                    stack[shared].node, stack[shared].branches = 2 * len(found.words) - 1, True
            if stack[-1].node is None:
                stack[-1].node = 2 * len(found.words)
            found.words.append(unescape(token))
            shared = len(stack) - 1
    if not found.words:
        raise UserError("The tree has no words.")
    return found


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.isspace()]


def _is_one_bracket(tokens: str | list[str]) -> bool:
    depth = 0
    for token in tokens[:-1]:
        depth += (token == "(") - (token == ")")
        if depth < 1:
            return False
    return True
