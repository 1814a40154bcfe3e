"""Trees as nested objects, the way JSON holds them: `{"name": "-", "children": [{"name": "a"}, "b"]}`."""

import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from itertools import accumulate
from numbers import Real
from typing import Any, NamedTuple

from .errors import UserError

MAX_NODES = 200_000
MAX_JSON_DEPTH = 400  # Python reads and writes JSON by recursion. A level of a tree is an object and a list.
TOO_DEEP = f"the JSON is over the limit of {MAX_JSON_DEPTH} levels of a tree"

Numbers = tuple[float | None, ...]  # those of one node, with None for one that is missing

_STEPS_SHOWN = 8
_LARGEST: Any = 1e150  # The squares of larger features would overflow.
# JSON's own types come first, because testing for an abstract class is slow.
_OBJECT = (dict, Mapping)
_NUMBER = (float, int, Real)
_NAME = (str, float, int, Real)
_LIST = (list, tuple)


class TooDeep(ValueError):
    pass


class NodeKeys(NamedTuple):
    name: str = "name"
    children: str = "children"
    features: tuple[str, ...] = ("features",)  # one key may hold a list, and each of several holds one number
    role: str = "role"


class Nodes(NamedTuple):
    """A tree's nodes, each before its children."""

    names: list[str]
    parents: list[int]
    roles: list[str]
    features: list[Numbers]  # empty if no node has any


def read_json(text: str) -> Any:
    """`json.loads`, with a limit on depth that does not depend on the Python or on the caller."""
    try:  # This comes first, as it gives up at once on a text that is not one JSON value.
        value = json.loads(text, strict=False)
    except RecursionError:
        raise TooDeep(TOO_DEEP) from None
    if text.count("{") + text.count("[") > 2 * MAX_JSON_DEPTH:
        signs = re.findall(r"[][{}]", re.sub(r'"[^"\\]*(?:\\.[^"\\]*)*"', "", text))
        if max(accumulate(1 if sign in "[{" else -1 for sign in signs), default=0) > 2 * MAX_JSON_DEPTH + 4:
            raise TooDeep(TOO_DEEP)
    return value


def read_nested(root: Any, keys: NodeKeys) -> Nodes:
    found, width = Nodes([], [], [], []), 0
    waiting = [(unwrapped(root, keys.name), -1)]
    while waiting:
        node, parent = waiting.pop()
        place = len(found.parents)
        check_size(place + 1)  # This also stops at an object that contains itself.
        found.parents.append(parent)
        try:
            name, role, numbers, children = _parts(node if parent < 0 else _as_object(node, keys), keys)
            if numbers and len(numbers) != (width := width or len(numbers)):
                raise UserError(f"It has {len(numbers)} features, and the nodes before it have {width}.")
        except UserError as error:
            raise UserError(f"The node {_path(found.parents, keys.children)}: {error}") from None
        found.names.append(name)
        found.roles.append(role)
        found.features.append(numbers)
        waiting += [(child, place) for child in reversed(children)]
    return found._replace(features=[own or (None,) * width for own in found.features] if width else [])


def stand_in(kind: str) -> str:
    """What a vocabulary has for the rare names of a kind of node."""
    return f"‹{kind}›"


def is_stand_in(word: str) -> bool:
    return word == stand_in(word[1:-1])


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise UserError(f"The tree is over the limit of {MAX_NODES:,} nodes.")


def unwrapped(root: Any, name: str) -> Any:
    """The tree within a list of one, or within one field of an object, as in `[{"Plan": {...}}]`."""
    if isinstance(root, list) and len(root) == 1:
        root = root[0]
    if isinstance(root, Mapping) and name not in root:
        inside = [value for value in root.values() if isinstance(value, Mapping) and name in value]
        return inside[0] if len(inside) == 1 else root
    return root


def on_one_line(names: Sequence[str], parents: Sequence[int], features: Sequence[Numbers] | None) -> str:
    """A tree whose nodes come before their children, as in `-(a, Scan[120, 0.5](b))`."""
    pieces, unclosed = [], [-1]
    for node, (name, parent) in enumerate(zip(names, parents, strict=True)):
        if node and parent == node - 1:
            unclosed.append(parent)
            pieces.append("(")
        elif node:
            while unclosed[-1] not in (parent, -1):
                unclosed.pop()
                pieces.append(")")
            pieces.append(", ")
        pieces.append(name + (shown_features(features[node]) if features else ""))
    return "".join(pieces) + ")" * (len(unclosed) - 1)


def shown_features(numbers: Numbers) -> str:
    """Nothing if all are missing."""
    shown = ["?" if number is None or math.isnan(number) else f"{number:g}" for number in numbers]
    return f"[{', '.join(shown)}]" if set(shown) - {"?"} else ""


def _as_object(child: Any, keys: NodeKeys) -> Any:
    """A leaf may be written as its bare name."""
    return child if isinstance(child, dict) or not isinstance(child, _NAME) else {keys.name: child}


def _parts(node: Any, keys: NodeKeys) -> tuple[str, str, Numbers, Sequence[Any]]:
    if not isinstance(node, _OBJECT):
        raise UserError(f"It should be an object with a {keys.name!r}, and is {_shown(node)}.")
    if keys.name not in node:
        raise UserError(f"It has no {keys.name!r}. Its keys are {_shown([*node], 200)}.")
    role, children = node.get(keys.role), node.get(keys.children)
    if not (children is None or isinstance(children, _LIST)):
        raise UserError(f"Its {keys.children!r} should be a list, and is {_shown(children)}.")
    name, role = _name(node[keys.name], keys.name), "" if role in (None, "") else _name(role, keys.role)
    return name, role, _numbers(node, keys.features), children or ()


def _name(value: Any, key: str) -> str:
    if not isinstance(value, _NAME) or not str(value).strip():
        raise UserError(f"Its {key!r} should be a word or a number, and is {_shown(value)}.")
    return sys.intern(str(value).strip().encode(errors="replace").decode())  # JSON can hold half of an emoji


def _numbers(node: Mapping[str, Any], keys: Sequence[str]) -> Numbers:
    if len(keys) != 1:
        return tuple(_number(node.get(key), key) for key in keys)
    values: Any = node.get(keys[0])
    values = values.tolist() if hasattr(values, "tolist") else values  # a NumPy array or a tensor
    listed = values if isinstance(values, _LIST) else [] if values is None else [values]
    return tuple([_number(value, keys[0]) for value in listed])


def _number(value: Any, key: str) -> float | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not isinstance(value, _NUMBER) or not -_LARGEST <= value <= _LARGEST:
        raise UserError(
            f"Its {key!r} holds {_shown(value)} in place of a finite number, of a size up to 1e150."
        )
    return float(value)


def _path(parents: Sequence[int], key: str) -> str:
    """The way from the root to the last of these nodes, as in `root.children[1].children[0]`."""
    ancestors = [len(parents) - 1]
    while parents[ancestors[-1]] >= 0:
        ancestors.append(parents[ancestors[-1]])
    nearest = ancestors[:-1][:_STEPS_SHOWN]
    steps = "".join(f".{key}[{parents[:node].count(parents[node])}]" for node in reversed(nearest))
    hidden = len(ancestors) - 1 - len(nearest)
    return f"root{f'.({hidden:,} more steps)' if hidden else ''}{steps}"


def _shown(value: Any, longest: int = 40) -> str:
    """Never the whole of an object or a list of objects, which may be deep."""
    is_flat = not isinstance(value, Mapping | list | tuple) or (
        isinstance(value, list) and all(isinstance(item, str | Real) for item in value)
    )
    text = repr(value) if is_flat else "an object" if isinstance(value, Mapping) else "a list"
    return "null" if value is None else text if len(text) <= longest else text[:longest] + "…"
