"""What training does for a user's own data: learning curves, rare classes, regression and the defaults."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from treelstm.config.data import DERIVED, DataSpec
from treelstm.config.metrics import shown_label
from treelstm.config.models import MODELS
from treelstm.config.recipes import Meaningless, resolve
from treelstm.config.tasks import TASKS
from treelstm.store.dataset import Split
from treelstm.store.runs import Epoch
from treelstm.training.stopping import best_epoch
from treelstm.training.trainer import Trainer

from test_training import make, one_thread, tiny  # noqa: F401


def spec(task="classification", counts=(500, 500), **others):
    trees = {"dependency_trees": "a parser", "binary_trees": DERIVED, "relations": ["x"], "vectors": "some"}
    counted = {"train": list(counts)} if TASKS[task].label == "class" else {}
    return DataSpec(task=task, sizes={"train": sum(counts)}, class_counts=counted, **trees | others)


def relabelled(data, task, label_of):
    splits = {name: Split(split.texts, label_of(split)) for name, split in data.splits.items()}
    return replace(data, splits=splits, manifest=data.manifest.model_copy(update={"task": task}))


@pytest.mark.parametrize(
    ("corpus", "recipe"),
    [("sick", "tai2015"), ("sst", "tai2015"), ("wsr", "shi2018"), ("trec", "tuned"), (None, "tuned")],
)
def test_only_the_papers_corpora_default_to_their_recipes(corpus, recipe):
    assert resolve(spec(corpus=corpus), {}).recipe == recipe


@given(st.sampled_from([*TASKS]), st.sampled_from([*MODELS]), st.integers(1, 10**6), st.integers(1, 10**6))
def test_the_default_rule_suits_every_task_model_and_size(task, model, common, rare):
    data = spec(task, (common, rare))
    settings = resolve(data, {"model": model})
    assert settings == resolve(spec(task, (common, rare), corpus="trec"), {"model": model})
    updates = settings.epochs * -(-(common + rare) // settings.batch_size)
    assert updates >= min(1000, 40 * -(-(common + rare) // settings.batch_size)) or task == "generation"


@pytest.mark.parametrize(
    ("counts", "lopsided"),
    [((940, 60), True), ((470, 470, 60), True), ((600, 400), False), ((230, 230, 230, 150, 150, 10), False)],
)
@pytest.mark.parametrize("node_labels", [False, True])
def test_the_default_looks_after_rare_classes(counts, lopsided, node_labels):
    settings = resolve(spec(counts=counts).model_copy(update={"node_labels": node_labels}), {})
    assert (settings.select, settings.class_weights) == (
        ("macro_f1", "balanced") if lopsided else ("main", "none")
    )


def test_select_chooses_the_epoch():
    scores = [{"accuracy": 95.0, "macro_f1": 49.0}, {"accuracy": 93.0, "macro_f1": 70.0}]
    history = [Epoch(loss=0, seconds=0, evaluation_seconds=0, dev=dev) for dev in scores]
    chosen = [best_epoch(history, resolve(spec(), {"select": name})) for name in ("accuracy", "macro_f1")]
    assert chosen == [1, 2]
    assert resolve(spec(), {"select": "accuracy"}) == resolve(spec(), {})
    with pytest.raises(Meaningless, match="select=mse means nothing for classification"):
        resolve(spec(), {"select": "mse"})


def test_among_epochs_of_equal_macro_f1_the_lowest_loss_wins():
    dev = {"accuracy": 100.0, "macro_f1": 100.0}
    history = [Epoch(loss=loss, seconds=0, evaluation_seconds=0, dev=dev) for loss in (0.7, 0.1, 0.2)]
    assert [best_epoch(history, resolve(spec(), {"select": name})) for name in dev] == [1, 2]


@pytest.mark.parametrize(
    ("value", "step", "text"),
    [(1.7e9 + 0.68, None, "1700000000.68"), (3.21e-5, None, "0.000032"), (2000.0113, 0.002, "2000.0113")],
)
def test_a_number_is_shown_with_the_digits_that_matter(value, step, text):
    assert shown_label(value, 2, step) == text


def test_the_lowest_error_chooses_the_epoch_of_a_regression():
    history = [Epoch(loss=0, seconds=0, evaluation_seconds=0, dev={"mse": mse}) for mse in (3.0, 1.0, 2.0)]
    assert best_epoch(history, resolve(spec("regression"), {})) == 2


def test_balanced_classes_weigh_the_same():
    data = relabelled(tiny("classification"), "classification", lambda split: np.arange(len(split)) // 18)
    weighted, plain = (make(data, hidden=4, class_weights=kind) for kind in ("balanced", "none"))

    def loss(run, examples):
        run.network.eval()
        return run.loss(run.loss.batch(np.array(examples), np.random.default_rng(0))).item()

    by_class = loss(plain, range(18)), loss(plain, [18, 19])
    assert loss(weighted, range(20)) == pytest.approx(np.mean(by_class), rel=1e-5)


def test_shares_are_nested_and_stratified():
    data = tiny("classification", 200)
    counts = np.bincount(data.splits["train"].labels)

    def seen(share, seed=0):
        return Trainer(data, resolve(data.manifest, {"train_share": share, "hidden": 2}), seed).dataset.splits

    least, some, everything = (seen(share) for share in (0.001, 0.3, 1))
    assert np.bincount(least["train"].labels).tolist() == [1, 1, 1]
    assert np.bincount(some["train"].labels).tolist() == np.ceil(0.3 * counts).tolist()
    first, second, third = (set(splits["train"].texts.ravel()) for splits in (least, some, everything))
    assert first < second < third
    assert set(seen(0.3, seed=1)["train"].texts.ravel()) != second
    assert (some["dev"], some["test"]) == (data.splits["dev"], data.splits["test"])


@pytest.mark.parametrize(("centre", "scale"), [(0, 1e-6), (-3e9, 1e7)])
def test_a_regression_learns_alike_on_any_scale(centre, scale):
    def trained(centre, scale):
        data = relabelled(tiny("classification"), "regression", lambda split: centre + scale * split.labels)
        run = make(data, hidden=16, word_dropout=0, dropout=0, averaging=0, lr=0.1)
        for _ in range(25):
            run.train_pass()
        predictions, scores = run.evaluate("train")
        return (torch.tensor(predictions, dtype=torch.float64) - centre) / scale, scores["pearson"]

    (plain, pearson), (scaled, _) = trained(0, 1.0), trained(centre, scale)
    assert pearson > 0.95
    torch.testing.assert_close(scaled, plain, atol=1e-2, rtol=0)
