"""A dataset as the model will see it, for a person to check before training on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..config.nodes import NodeSpec
from ..core.folding import folded
from ..core.nested import is_stand_in, stand_in
from ..core.paths import PathLike
from ..core.plain_text import one_line
from ..core.trees import depths, outline
from ..store.dataset import SPLITS, Dataset, Manifest, Overlap, Split
from ..store.prepared import Prepared, find_dataset, load_dataset
from ..store.workspace import Workspace
from .overlap import overlap_in

_CLASSES_SHOWN = 15
_TEXTS_MEASURED = 20_000
_NODES_DRAWN = 60


def inspect(dataset: str | None = None, *, workspace: PathLike | None = None) -> "Overview":
    """What a prepared dataset holds. Print the result, or go through its `examples`."""
    return Overview(find_dataset(Workspace.at(workspace), dataset))


@dataclass(frozen=True)
class Overview:
    prepared: Prepared

    @cached_property
    def _dataset(self) -> Dataset:
        return load_dataset(self.prepared.folder)

    def examples(self, split: str = "train", limit: int | None = None) -> Iterator[dict[str, Any]]:
        """Each one's `words`, with a list for each text, and its `label`."""
        dataset, part = self._dataset, self._dataset.split(split)
        names = dataset.targets or dataset.manifest.classes
        return (
            {"words": [*map(dataset.words, rows)], "label": names[label] if names else label}
            for rows, label in zip(part.texts[:limit].tolist(), part.labels.tolist(), strict=False)
        )

    def facts(self) -> dict[str, Any]:
        """The figures of the overview, as JSON can hold them."""
        dataset, manifest = self._dataset, self.prepared.manifest
        is_unseen = (
            np.array([*map(is_stand_in, dataset.vocabulary)]) if manifest.nodes else ~dataset.trained_words()
        )
        test = dataset.splits["test"].texts.ravel()
        unseen = sum(is_unseen[some.words].sum() for some in dataset.sentences.portions(test))
        return {
            "dataset": self.prepared.name,
            "fingerprint": self.prepared.fingerprint,
            **manifest.model_dump(
                include={"task", "sizes", "folds", "score_range", "vocabulary_size", "coverage"}
            ),
            **({"syntax_errors": manifest.nodes.syntax_errors} if manifest.nodes else {}),
            "classes": self.class_counts(),
            "lengths": _spread(dataset.sentences.lengths.tolist()),
            "depths": {field: _spread(self._depths(field)) for field in self._tree_fields},
            "unseen_test_tokens": float(unseen / dataset.sentences.lengths[test].sum()),
            "overlap": overlap_in(dataset).model_dump(),
        }

    def class_counts(self) -> dict[str, dict[str, int]]:
        """For each class, its examples in each split."""
        manifest = self.prepared.manifest
        return {
            manifest.classes[number]: {name: manifest.class_counts[name][number] for name in SPLITS}
            for number in manifest.sentence_classes
        }

    def summary(self) -> dict[str, str]:
        """The facts that `prepare` prints, by their headings."""
        manifest, counts = self.prepared.manifest, self.class_counts()
        classes = [f"{name} ({sum(own.values()):,})" for name, own in counts.items()]
        more = f" and {len(classes) - _CLASSES_SHOWN:,} more" if classes[_CLASSES_SHOWN:] else ""
        facts = {
            "examples": " / ".join(f"{size:,} {split}" for split, size in manifest.sizes.items()),
            "folds": f"{manifest.folds}, of which the first has those sizes" if manifest.folds else "",
            "classes": ", ".join(classes[:_CLASSES_SHOWN]) + more + "; phrases too" * manifest.node_labels,
            "scores": "{:.12g} to {:.12g}".format(*self._scale) if manifest.task_spec.is_numeric else "",
            "dependency trees": manifest.dependency_trees or "none",
            "binary trees": manifest.binary_trees or "none",
            "phrase tags": f"{len(manifest.phrase_tags):,}" if manifest.phrase_tags else "",
            "vectors": _vectors_of(manifest),
            "overlap": str(manifest.overlap),
        }
        return facts | self._of_nodes(manifest.nodes) if manifest.nodes else facts

    def _of_nodes(self, nodes: NodeSpec) -> dict[str, str]:
        """What stands in place of the facts about sentences."""
        manifest = self.prepared.manifest
        errors = f"in {nodes.syntax_errors:,} programs, which are kept" if nodes.syntax_errors else "none"
        keys = f", from {', '.join(nodes.keys.features)}"
        return dict.fromkeys(["dependency trees", "binary trees"], "") | {
            "trees": str(manifest.dependency_trees) if nodes.language else "JSON",
            "syntax errors": errors * bool(nodes.language),
            "roles": f"{len(manifest.relations):,}" * bool(manifest.relations),
            "features": f"{nodes.features} at a node{keys}" * bool(nodes.features),
        }

    def text(self, split: str = "train", limit: int = 3) -> str:
        """The overview, with the first examples of a split drawn as trees."""
        examples, facts = list(self.examples(split, limit)), self.facts()
        spread = "{least:,} to {most:,}, median {median:,}".format
        has_nodes = self.prepared.manifest.nodes is not None
        trees = {"heads": "tree" if has_nodes else "dependency", "binary": "binary"}
        unseen = f"{facts['unseen_test_tokens']:.1%} of the test "
        shown = self.summary() | {
            "classes": "",
            "overlap": str(Overlap(**facts["overlap"])) or "none",
            "nodes in a tree" if has_nodes else "tokens in a text": spread(**facts["lengths"]),
            **{f"{trees[field]} depth": spread(**own) for field, own in facts["depths"].items()},
        }
        if nodes := self.prepared.manifest.nodes:
            kind = stand_in("identifier" if nodes.language else "leaf")
            shown["rare names"] = unseen + f"nodes are read as their kind, such as {kind}"
        else:
            shown["unseen words"] = unseen + "tokens never occur in training"
        blocks = [described(self.prepared, shown)]
        if facts["classes"]:
            rows = [(*SPLITS, "class"), *((*own.values(), name) for name, own in facts["classes"].items())]
            blocks.append("\n".join("{:>9} {:>7} {:>7}  {}".format(*row) for row in rows))
        for number, example in enumerate(examples, 1):
            rows = self._dataset.splits[split].texts[number - 1]
            drawn = (line for row in rows for line in self._drawn(row))
            blocks.append("\n".join([f"{split} example {number}: {example['label']}", *drawn]))
        return "\n\n".join(blocks)

    def __str__(self) -> str:
        return self.text()

    @property
    def _scale(self) -> tuple[float, float]:
        labels = Split.joined(list(self._dataset.splits.values())).labels
        return self.prepared.manifest.score_range or (labels.min(), labels.max())

    @property
    def _tree_fields(self) -> list[str]:
        return [field for field in ("heads", "binary") if getattr(self._dataset.sentences, field) is not None]

    def _parents(self, sentence: int, field: str) -> list[int]:
        parents: list[int] = getattr(self._dataset.sentences.take(np.array([sentence])), field).tolist()
        return parents

    def _depths(self, field: str) -> list[int]:
        """The depth of each tree or, in a large dataset, of each tree in an evenly spaced sample."""
        count = len(self._dataset.sentences)
        return [
            max(depths(self._parents(n, field))) + 1 for n in range(0, count, 1 + count // _TEXTS_MEASURED)
        ]

    def _drawn(self, sentence: int) -> list[str]:
        """A text's words and its tree: the one that came with it, or else the parser's."""
        tree, manifest = self._dataset.tree(sentence), self.prepared.manifest
        if manifest.nodes:
            shown = folded(tree.heads or (), [0] * len(tree.words), _NODES_DRAWN)
            names = (line.gap if line.node is None else one_line(tree.described(line.node)) for line in shown)
            return [f"  {line.branches}{name}" for line, name in zip(shown, names, strict=True)]
        lines, words = [tree.text], iter(tree.words)
        if tree.phrases and tree.tags:
            inner = set(tree.phrases)
            for branches, node in outline(tree.phrases):
                tag = tree.tags[node]
                lines.append(branches + ((tag or "•") if node in inner else f"{tag} {next(words)}".strip()))
        elif self._tree_fields:
            field = "binary" if manifest.has_own_binary_trees else "heads"
            for branches, node in outline(getattr(tree, field)):
                word = tree.words[node] if field == "heads" else "•" if node % 2 else tree.words[node // 2]
                lines.append(branches + word)
        more = [f"… and {len(lines) - 1 - _NODES_DRAWN:,} more nodes"] if lines[_NODES_DRAWN + 1 :] else []
        return [f"  {line}" for line in lines[: _NODES_DRAWN + 1] + more]


def described(prepared: Prepared, facts: dict[str, str]) -> str:
    kind = "synthetic " * prepared.manifest.synthetic + prepared.manifest.task
    lines = (f"  {name:<17} {fact}" for name, fact in facts.items() if fact)
    return "\n".join([f"{prepared.name} ({kind}, {prepared.fingerprint})", *lines])


def _vectors_of(manifest: Manifest) -> str:
    if manifest.transformer:
        return f"features of {manifest.transformer.name}, {manifest.vector_size:,} wide"
    words = f"{manifest.vocabulary_size:,} {'names' if manifest.nodes else 'words'}"
    if manifest.vectors is None:
        return f"random, for {words}"
    return f"{manifest.vectors}, covering {manifest.coverage:.1%} of {words}"


def _spread(values: Sequence[int]) -> dict[str, int]:
    return {"least": min(values), "median": int(np.median(values)), "most": max(values)}
