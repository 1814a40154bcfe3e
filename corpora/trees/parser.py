"""From programs and JSON to trees. Preparing and predicting both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...config.nodes import NodeSpec
from ...core.errors import UserError
from ...core.nested import NodeKeys, check_size, read_json
from ...core.trees import Tree
from ..corpus import Text
from .code import grammar_of, language_named


def asked_for(
    code: str | None, name: str | None, children: str | None, features: str | Sequence[str] | None
) -> NodeSpec | None:
    """What --code and the options for JSON trees say, if any is given."""
    if isinstance(features, str):
        features = [key.strip() for key in features.split(",")]
    given: dict[str, Any] = {"name": name, "children": children, "features": features and tuple(features)}
    keys = {key: value for key, value in given.items() if value}
    if code is None:
        return NodeSpec(keys=NodeKeys(**keys)) if keys else None
    if keys:
        raise UserError(f"--code is for programs, and --node-{next(iter(keys))} for JSON trees. Give one.")
    grammar_of(language := language_named(code))  # refuses a missing grammar before any file is read
    return NodeSpec(language=language)


@dataclass(frozen=True)
class NodeParser:
    spec: NodeSpec

    @property
    def name(self) -> str:
        """Where its trees come from, as a caption says it."""
        return grammar_of(self.spec.language).name if self.spec.language else "given"

    def parse(self, text: str) -> tuple[Tree, bool]:
        """The tree, and whether the text has a syntax error."""
        if not text.strip():
            raise UserError(f"The {self.spec.noun} is empty.")
        if self.spec.language:
            return grammar_of(self.spec.language).parse(text)
        try:
            nested = read_json(text)
        except ValueError as error:
            raise UserError(f"The tree cannot be read as JSON: {error}.") from None
        return Tree.from_nested(nested, *self.spec.keys), False

    def tree(self, text: Text) -> Tree:
        """A tree with just what the dataset's have, so that any such trees make a batch."""
        tree, wanted = self.checked(text), self.spec.features
        roles, missing = tree.relations or ("",) * len(tree.words), ((None,) * wanted,) * len(tree.words)
        return Tree(
            tree.words,
            tree.heads,
            roles,
            features=tree.features or missing if wanted else None,
            kinds=tree.kinds,
        )

    def checked(self, text: Text) -> Tree:
        """The text's tree, unless it is of another kind or size than the dataset's may be."""
        tree, wanted = self.parse(text)[0] if isinstance(text, str) else text, self.spec.features
        if tree.is_sentence:
            raise UserError(f"This model reads a {self.spec.noun}, and not a sentence. See Tree.from_nested.")
        check_size(len(tree.words))
        if tree.features and wanted and len(tree.features[0]) != wanted:
            raise UserError(f"Its nodes have {len(tree.features[0])} features, and training's have {wanted}.")
        return tree
