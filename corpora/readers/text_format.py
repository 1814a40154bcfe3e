"""Whether texts are plain or are bracketed trees. It is decided for a whole column at once."""

from collections.abc import Sequence

from ...core.bracket_labels import have_labels, labels_in
from ...core.errors import UserError
from ...core.trees import Tree
from ..corpus import Text, at
from .options import ReadOptions


def text_format(texts: Sequence[str], options: ReadOptions, are_trees: bool = False) -> str:
    """The stated format, or else the one that the texts prove."""
    if options.text_format:
        return options.text_format
    like = options.like
    if options.nodes or (not are_trees and like and like.text_format == "plain"):
        return "plain"
    if not are_trees and not _look_like_trees(texts):
        nested = [text for text in texts if _is_bracketed(text) and text.count("(") > 1]
        if len(nested) > max(1, len(texts) / 10) or (nested and have_labels(nested)):
            raise UserError(
                f"Some texts are trees, such as {nested[0][:60]!r}, and others are not. "
                "Make them all alike, or give --text-format plain."
            )
        return "plain"
    if like and like.text_format == "brackets":
        return "brackets"
    labelled = have_labels(texts, like.tree_labels if like else ())
    if labelled is None:
        example = next(text for text in texts if "(" in text)
        raise UserError(
            f"In {example[:60]!r}, the first token in each bracket could be a word or a label. "
            "Say which with --text-format brackets or labelled-brackets, or give --text-format plain."
        )
    return "labelled-brackets" if labelled else "brackets"


def _look_like_trees(texts: Sequence[str]) -> bool:
    """Whether most are in brackets. A bare word may be a tree of one leaf, and so counts for little."""
    bracketed = sum(map(_is_bracketed, texts))
    others = sum(not _is_bracketed(text) and " " in text for text in texts)
    return bracketed > max(others, len(texts) / 5)


def _is_bracketed(text: str) -> bool:
    return text.startswith("(") and text.endswith(")")


def in_format(text: str, format_name: str, place: str) -> Text:
    if format_name == "plain" or not text.strip():
        return text
    with at(place):
        return Tree.from_brackets(text, format_name == "labelled-brackets")


def tree_labels(texts: Sequence[str], format_name: str) -> list[str]:
    return sorted(labels_in(texts)) if format_name == "labelled-brackets" else []
