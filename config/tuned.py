"""Our own recipe, `tuned`. It goes by the task and the size of the data, and was chosen on dev splits."""

from collections.abc import Mapping
from math import ceil
from typing import Any

from .data import DataSpec
from .models import ModelSpec
from .papers import shi2018, tai2015
from .settings import Values

_FEW_ROWS, _MANY_ROWS = 1_500, 50_000
_LEAST_UPDATES, _MOST_EPOCHS = 1_000, 40
# The average of the weights remembers about one epoch: up to so many batches, it has this decay.
_DECAYS = {75: 0.98, 150: 0.99, 400: 0.995, 1_000: 0.998}
_FOR_RARE_CLASSES: Values = {"class_weights": "balanced", "select": "macro_f1"}


def tuned_model(data: DataSpec) -> str:
    if data.nodes:
        return "child-sum" if data.nodes.language else "n-ary"
    classifies_pairs = data.task_spec.texts == 2 and data.task_spec.label == "class"
    follows_phrases = data.has_own_binary_trees or classifies_pairs or data.task_spec.label == "text"
    if data.binary_trees and follows_phrases and not (data.task_spec.scores_pairs and data.dependency_trees):
        return "constituency"
    return "dependency" if data.dependency_trees else "bilstm"


def tuned(data: DataSpec, model: ModelSpec, chosen: Mapping[str, Any]) -> Values:
    if data.task_spec.label == "text":
        return shi2018(data, model, chosen)
    values = tai2015(data, model, chosen)
    rows = data.sizes["train"] * chosen.get("train_share", 1)
    if data.nodes:
        return values | _for_nodes(data, model, rows, chosen)
    if data.node_labels:
        values |= {"vector_lr": 0.2, "word_dropout": 0.3, "lr": 0.025, "averaging": 0.998, "epochs": 16}
    else:
        values |= {"output_gate": True, "pooling": "root+max" if model.has_root else "none"}
        values |= _for_pairs(data, model) if data.task_spec.texts == 2 else _for_one_text(model, rows)
    values |= _for_features(data, model)
    if data.vectors is None or chosen.get("vectors") == "random":
        values |= {"vector_optimizer": "adam", "vector_lr": 0.005}
    if _is_lopsided(data):
        values |= _FOR_RARE_CLASSES | {"epochs": 16}
    return _for_size(values, rows, data.node_labels, chosen)


def _for_one_text(model: ModelSpec, rows: float) -> Values:
    values: Values = {"hidden": 150, "vector_lr": 1.0, "l2": 1e-5, "epochs": 12}
    if not model.has_root:
        return values | {"head_hidden": 150, "word_dropout": 0.3, "dropout": 0.2, "lr": 0.1}
    return values | {"word_dropout": 0.5, "dropout": 0.5, "lr": 0.02 if rows < _FEW_ROWS else 0.04}


def _for_pairs(data: DataSpec, model: ModelSpec) -> Values:
    values: Values = {"vectors": "fixed", "head_hidden": 200, "dropout": 0.25, "weight_dropout": 0.7}
    if data.task_spec.scores_pairs:
        values |= {"l2": 5e-5, "lr": 0.04, "epochs": 14}
        if model.trees == "dependency" and model.cell:  # A user's own cell keeps the usual values.
            values |= {"forget_bias": -1.0, "l2": 2e-5}
    else:
        values |= {"absolute_difference": True, "l2": 5e-5, "lr": 0.025, "epochs": 12}
    return values if model.has_root else values | {"dropout": 0.1, "l2": 1e-5, "lr": 0.05}


def _for_features(data: DataSpec, model: ModelSpec) -> Values:
    """A transformer has done much of the work, so the rates are lower and the epochs fewer."""
    if not data.transformer:
        return {}
    if data.task_spec.texts == 2:
        if not model.has_root:
            return {"layers": "last", "epochs": 10}
        return {"text_mean": True, "word_dropout": 0.1, "lr": 0.02, "epochs": 6}
    if not model.has_root:
        return {
            "layers": "both",
            "head_hidden": 150,
            "word_dropout": 0.1,
            "dropout": 0.2,
            "lr": 0.02,
            "epochs": 8,
        }
    if data.node_labels:
        epochs = 6 if model.has_fixed_tree else 3
        return {"layers": "both", "optimizer": "adam", "lr": 0.001, "batch_size": 25, "epochs": epochs}
    return {"text_mean": True, "word_dropout": 0.3, "dropout": 0.3, "lr": 0.025, "epochs": 8}


def _for_nodes(data: DataSpec, model: ModelSpec, rows: float, chosen: Mapping[str, Any]) -> Values:
    """For programs and JSON trees, whose names have no pretrained vectors."""
    batches = ceil(rows / chosen.get("batch_size", 32))
    pooling = "max" if data.nodes and data.nodes.language else "root+max"
    values: Values = {"hidden": 200, "output_gate": True, "pooling": pooling if model.has_root else "none"}
    if data.task_spec.texts == 2:
        values |= {"head_hidden": 200, "absolute_difference": data.task_spec.label == "class"}
    values |= {"vectors": "tuned", "vector_optimizer": "adam", "vector_lr": 0.002, "dropout": 0.2, "l2": 0.0}
    values |= {"optimizer": "adam", "lr": 0.003, "batch_size": 32, "averaging": _decay(batches)}
    if _is_lopsided(data):
        values |= _FOR_RARE_CLASSES
    return values | {"epochs": max(6, min(_MOST_EPOCHS, ceil(7_500 / batches)))}


def _decay(batches: int) -> float:
    return next((decay for most, decay in _DECAYS.items() if batches < most), 0.999)


def _for_size(values: Values, rows: float, by_phrase: bool, chosen: Mapping[str, Any]) -> Values:
    """Much data needs less regularising and fewer passes, and little data more passes."""
    if rows > _MANY_ROWS:
        lighter = {name: min(float(values.get(name, 0)), 0.3) for name in values if name.endswith("dropout")}
        values = values | lighter | {"batch_size": 50, "l2": 1e-6, "epochs": 10, "patience": 2}
    batches = ceil(rows / chosen.get("batch_size", values["batch_size"]))
    if by_phrase:  # Such a batch has far more labels. The factor is the one that suits SST.
        batches *= 2
    return values | {
        "epochs": max(int(values["epochs"]), min(_MOST_EPOCHS, ceil(_LEAST_UPDATES / batches))),
        "averaging": min(_decay(batches), float(values.get("averaging", 1))),
    }


def _is_lopsided(data: DataSpec) -> bool:
    """Whether a large class dwarfs another, so that a model could score well and never learn the rare one."""
    counts = [count for count in data.class_counts.get("train", []) if count]
    return bool(counts) and 3 * max(counts) > sum(counts) and max(counts) >= 4 * min(counts)
