import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from treelstm.config import metrics
from treelstm.config.models import MODELS
from treelstm.config.recipes import Meaningless, departures, resolve
from treelstm.config.scripts import target_tokens
from treelstm.config.settings import typed
from treelstm.core.errors import UserError
from treelstm.core.sentences import UNLABELLED, Sentences
from treelstm.core.trees import Tree
from treelstm.models.cells.child_sum import ChildSum
from treelstm.store.dataset import SPLITS, Dataset, Manifest, Split
from treelstm.store.runs import Configuration, Epoch
from treelstm.training import stopping, trainer
from treelstm.training.call import advance
from treelstm.training.devices import computing
from treelstm.training.jobs import Finished, Job, Paused
from treelstm.training.objectives.phrases import labels_by_span
from treelstm.training.trainer import Trainer

TASKS = ["relatedness", "classification", "pair-classification", "generation", "node-labels"]
POOLINGS = ["none", "max", "mean", "attention", "root+max"]
WORDS = [f"w{n}" for n in range(300)]


@pytest.fixture(autouse=True)
def one_thread():
    with computing(1):
        yield


def tiny(kind, examples=20, vector_size=16):
    """Random sentences with random labels. The splits share none, and each has another size.

    The training sentences come first, and the very first has one word.
    """
    rng, trees, splits, nodes = random.Random(0), [], {}, kind == "node-labels"
    width = 2 if kind in ("relatedness", "pair-classification") else 1
    for name, size in zip(SPLITS, (examples, 7, 9), strict=True):
        labels, first = np.array([rng.randrange(3) for _ in range(size)]), len(trees)
        for label in labels.repeat(width):
            n = rng.randint(2, 4) if trees else 1
            tree = Tree.from_heads(rng.sample(WORDS, n), [-1, *map(rng.randrange, range(1, n))], "x" * n)
            trees.append(replace(tree, labels=("abc"[label],) * (2 * n - 1)) if nodes else tree)
        texts = np.arange(first, len(trees)).reshape(size, width)
        splits[name] = Split(texts, labels.astype(float) if kind == "relatedness" else labels)
    manifest = Manifest(
        task="classification" if nodes else kind,
        sizes={name: len(split) for name, split in splits.items()},
        classes=list("abc"),
        sentence_classes=[0, 1, 2],
        score_range=(0, 2),
        node_labels=nodes,
        relations=["x"],
        dependency_trees="made up",
        binary_trees="made up",
        vectors="made up",
        vector_size=vector_size,
        vocabulary_size=len(WORDS),
    )
    return Dataset(
        manifest,
        WORDS,
        np.random.default_rng(0).normal(size=(len(WORDS), vector_size)).astype("float32"),
        Sentences.of(trees, {word: n for n, word in enumerate(WORDS)}, ["x"], "abc"),
        splits,
        ["Ein Hund läuft schnell.", "Zwei Katzen, die schlafen!", "Das ist ein Haus."],
    )


def make(data, **chosen):
    return Trainer(data, resolve(data.manifest, chosen), seed=0)


def small(data, model, **chosen):
    sizes = {} if model == "mean" else {"hidden": 16}
    head = {} if data.manifest.task == "generation" else {"head_hidden": 32}
    return make(
        data, **{"model": model, "recipe": "shi2018", "lr": 0.03, "halve_after": 0} | sizes | head | chosen
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("model", MODELS)
def test_every_encoder_pooling_and_task(model, task, monkeypatch):
    data = tiny(task)
    poolings = POOLINGS[: -1 if model == "mean" else None]  # the mean has no root
    # The last is also trained. Taking turns, each pooling is so with every model and on every task.
    for pooling in np.roll(poolings, list(MODELS).index(model) + TASKS.index(task)).tolist():
        run = small(data, model, pooling=pooling, **({"spans": 0} if task == "node-labels" else {}))

        # The batch A, A, B has the gradient (2 gA + gB) / 3. Targets of one length make it so for generation.
        def gradient(*examples, run=run):
            loss = run.loss(run.loss.batch(np.array(examples), np.random.default_rng(0)))
            parts = torch.autograd.grad(loss, list(run.network.parameters()), materialize_grads=True)
            return torch.cat([part.to_dense().flatten() for part in parts])

        run.network.eval()
        other = int(np.flatnonzero(data.splits["train"].labels == data.splits["train"].labels[0])[1])
        assert_close(gradient(0, 0, other), (2 * gradient(0) + gradient(other)) / 3, atol=1e-5, rtol=1e-4)

    for _ in range(150):
        run.run_epoch()
        scores = run.evaluate("train")[1]
        if (next(iter(scores.values())) or 0) > (0.98 if task == "relatedness" else 99):
            break
    else:
        pytest.fail(f"{pooling} pooling did not overfit 20 examples: {scores}")

    # Scores are over examples, however they fall into batches.
    whole = run.evaluate("dev")[1]
    monkeypatch.setattr(trainer, "EVALUATION_BATCH", 3)
    assert run.evaluate("dev")[1] == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize(
    ("models", "on_sick", "on_sst"),
    [
        ("lstm bilstm dependency", (150, 203_400), (168, 315_840)),
        ("lstm-2 bilstm-2", (108, 203_472), (120, 318_720)),
        ("constituency", (142, 205_190), (150, 316_800)),
    ],
)
def test_the_papers_parameter_counts(models, on_sick, on_sst):
    for model in models.split():
        for task, expected in (("relatedness", on_sick), ("node-labels", on_sst)):
            run = make(tiny(task, vector_size=300), model=model, recipe="tai2015")
            count = sum(weight.numel() for weight in run.network.body.encoder.parameters())
            assert (run.settings.hidden, count) == expected


@pytest.mark.parametrize("task", TASKS)
def test_the_tuned_recipe_serves_every_model(task):
    data = tiny(task, examples=6)
    for model in MODELS:
        run = make(data, model=model, recipe="tuned", **({} if model == "mean" else {"hidden": 4}))
        assert (run.settings.averaging or task == "generation") and np.isfinite(run.train_pass())


def test_the_relatedness_loss_is_the_divergence_averaged_over_scores_too():
    data = tiny("relatedness")
    run = make(data)
    log_p = torch.tensor([[0.1, 0.2, 0.3, 0.3, 0.1]]).log()
    wanted = run.objective.wanted(np.array([1.3]), data)  # 3.6 on the scale 1 to 5
    loss = run.objective.compare(lambda vectors: log_p, log_p, wanted)
    assert loss.item() == pytest.approx((0.4 * np.log(0.4 / 0.3) + 0.6 * np.log(0.6 / 0.3)) / 5)
    assert run.objective.predict([lambda vectors: log_p], [log_p]) == pytest.approx([1.05])


def test_a_binary_sentence_is_never_neutral():
    data = tiny("node-labels")
    run = make(replace(data, manifest=data.manifest.model_copy(update={"sentence_classes": [0, 2]})))
    log_p = torch.tensor([[0.1, 0.7, 0.2], [0.3, 0.6, 0.1]]).log()
    assert run.objective.predict([lambda vectors: log_p], [log_p]) == [2, 0]


def test_nodes_take_the_label_of_their_phrase_from_any_training_sentence():
    first = replace(Tree.from_brackets("(x (y (x a) (y b)) (x c))", labelled=True), heads=(2, 2, -1))
    second = replace(Tree.from_brackets("(y (x a) (x (y b) (y d)))", labelled=True), heads=(1, 2, -1))
    crossing = replace(
        Tree.from_brackets("(x (x (y (x a) (y b)) (x c)) (y d))", labelled=True), heads=(2, 3, 3, -1)
    )
    sentences = Sentences.of(
        [first, second, crossing], dict(zip("abcd", range(4), strict=True)), classes="xy"
    )
    x, y = 0, 1
    found = labels_by_span(sentences, np.arange(3), "dependency")
    assert found.tolist() == [x, y, x, x, y, y, x, y, UNLABELLED, x]


def test_dev_and_test_phrases_never_label_training_nodes():
    data = tiny("node-labels")
    unseen = data.sentences.labels.copy()
    unseen[data.sentences.binary_starts[20] :] += 1  # the sentences outside the training split
    changed = replace(data, sentences=replace(data.sentences, labels=unseen % 3))
    assert make(data, model="dependency").train_pass() == make(changed, model="dependency").train_pass()


@pytest.mark.parametrize(("vectors", "moves"), [("fixed", False), ("tuned", True), ("random", True)])
def test_word_vectors_are_fixed_tuned_or_random(vectors, moves):
    data = tiny("node-labels")
    original, run = data.vectors.copy(), make(data, vectors=vectors)
    before = run.network.body.vectors.detach().clone()
    run.train_pass()
    assert np.array_equal(before, original) == (vectors != "random")
    assert torch.equal(before, run.network.body.vectors) != moves
    assert ("body.vectors" in run.network.state_dict()) == moves
    assert np.array_equal(data.vectors, original)


@pytest.mark.parametrize(("decay", "sampled"), [(0.5, [1, 2, 3, 4, 5]), (0.975, [2, 4, 5])])
def test_the_kept_weights_are_a_moving_average_that_leaves_training_alone(decay, sampled):
    data = tiny("node-labels")
    plain, averaged = make(data, batch_size=4), make(data, batch_size=4, averaging=decay)
    seen, step = [], plain.optimizers[-1].step
    plain.optimizers[-1].step = lambda factor: (
        step(factor) or seen.append(parameters_to_vector(plain.network.parameters()).detach())
    )
    for _ in range(2):
        plain.run_epoch()
        averaged.run_epoch()
    assert [e.loss for e in averaged.history] == [e.loss for e in plain.history]

    # A sample stands for the steps since the one before.
    stands_for = [
        min(s for s in sampled if s >= step) + 5 * epoch for epoch in (0, 1) for step in range(1, 6)
    ]
    shares = decay ** torch.arange(9.0, -1, -1)
    expected = shares @ torch.stack([seen[step - 1] for step in stands_for]) / shares.sum()
    assert_close(parameters_to_vector(averaged.scored.parameters()), expected)


def test_the_average_takes_over_a_cells_running_statistics():
    class Normed(ChildSum):
        def __init__(self, config):
            super().__init__(config)
            self.norm = torch.nn.BatchNorm1d(config.inputs)

        def project(self, vectors):
            return super().project(self.norm(vectors))

    data = tiny("relatedness")
    run = Trainer(data, resolve(data.manifest, {"hidden": 4, "averaging": 0.9}), seed=0, cell=Normed)
    run.run_epoch()
    kept = run.best_weights["body.encoder.cell.norm.running_mean"]
    assert kept.any() and torch.equal(kept, run.network.body.encoder.cell.norm.running_mean)


@pytest.mark.parametrize("model", [name for name, kind in MODELS.items() if ("output_gate" in kind.settings)])
def test_weight_dropout_drops_the_recurrent_weights_and_only_in_training(model):
    data = tiny("classification")
    binary = {"arity": 2} if model == "n-ary" else {}
    plain, dropping = small(data, model, **binary), small(data, model, weight_dropout=0.5, **binary)
    assert dropping.evaluate("dev") == plain.evaluate("dev")
    dropping.network.train()
    dropping.loss(dropping.loss.batch(np.arange(20), np.random.default_rng(0))).backward()
    for name, weight in dropping.network.body.encoder.named_parameters():
        if MODELS[model].trees == "given" and name in ("cell.W", "marks.roles"):
            continue  # These phrases have no word and no tag.
        expected = 0.5 if name.rpartition(".")[2] in ("U", "U_f") else 0
        assert (weight.grad == 0).float().mean() == pytest.approx(expected, abs=0.12), name


@pytest.mark.parametrize(("absolute", "third"), [(False, -1.0), (True, 1.0)])
def test_a_pair_is_classified_from_both_vectors_their_difference_and_their_product(absolute, third):
    head = make(
        tiny("pair-classification"), hidden=1, pooling="none", absolute_difference=absolute
    ).network.head
    seen = []
    head.eval().layer.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0].tolist()))
    head(torch.tensor([[[2.0], [3.0]]]))
    assert seen == [[2.0, 3.0, third, 6.0]]


def job(data, **chosen):
    settings = resolve(data.manifest, chosen)
    return Job(Configuration(dataset="tiny", fingerprint="0" * 16, settings=settings, revision="1"), seed=3)


@pytest.mark.parametrize(
    ("task", "chosen"),
    [
        ("node-labels", {"model": "bilstm"}),
        ("relatedness", {"model": "dt-rnn", "dropout": 0.2}),
        ("classification", {"model": "gumbel", "dropout": 0.2, "halve_after": 1, "grace": 0}),
        ("generation", {"model": "balanced"}),
        ("node-labels", {"averaging": 0.98, "weight_dropout": 0.3}),
    ],
)
def test_a_run_resumed_at_every_epoch_equals_an_unbroken_one(task, chosen):
    data = tiny(task)
    asked = job(data, hidden=8, epochs=4, batch_size=6, **chosen)
    unbroken, outcome, pauses = advance(asked, data), advance(replace(asked, seconds=0), data), 0
    while isinstance(outcome, Paused):
        outcome, pauses = advance(replace(asked, seconds=0, checkpoint=outcome.checkpoint), data), pauses + 1
    assert isinstance(outcome, Finished) and pauses == 3
    assert (outcome.weights, outcome.predictions) == (unbroken.weights, unbroken.predictions)
    assert [e.loss for e in outcome.run.history] == [e.loss for e in unbroken.run.history]
    assert outcome.run.dev == outcome.run.history[outcome.run.best_epoch - 1].dev


def relabelled(data, split):
    texts, labels = data.splits[split].texts, data.splits[split].labels
    return replace(data, splits=data.splits | {split: Split(texts, (labels + 1) % 3)})


@pytest.mark.parametrize("task", TASKS)
def test_training_learns_from_train_chooses_on_dev_and_only_reports_test(task):
    data = tiny(task)
    asked = job(data, hidden=8, epochs=4, batch_size=5, lr=0.05, recipe="tai2015")
    plain = advance(asked, data)
    train, dev, test = (advance(asked, relabelled(data, split)) for split in SPLITS)

    def losses(outcome):
        return [epoch.loss for epoch in outcome.run.history]

    def dev_scores(outcome):
        return [epoch.dev for epoch in outcome.run.history]

    assert losses(train) != losses(plain) == losses(dev) == losses(test)
    assert dev_scores(dev) != dev_scores(plain) == dev_scores(test)
    assert (test.weights, test.predictions) == (plain.weights, plain.predictions)
    for split in ("dev", "test"):
        gold, predicted = data.gold(split), getattr(plain.predictions, split)
        assert len(predicted) == len(data.splits[split])
        assert getattr(plain.run, split) == metrics.score(data.manifest.task, predicted, gold)


@pytest.mark.parametrize(
    ("array", "value"),
    [
        ("sentences.words", 300),
        ("sentences.words", -1),
        ("sentences.heads", 10**9),
        ("sentences.binary", 10**9),
        ("sentences.labels", 3),
        ("dev.texts", -1),
        ("train.labels", 3),
    ],
)
def test_a_dataset_whose_numbers_point_nowhere_is_refused(array, value):
    data = tiny("node-labels")
    data.arrays[array].flat[2] = value
    with pytest.raises(UserError):
        make(data, model="dependency").run_epoch()


def test_a_loss_that_is_not_a_number_fails_the_run():
    data = tiny("relatedness")
    data.vectors[:] = np.nan
    assert "loss became nan" in advance(job(data), data).error


def test_the_dev_score_picks_the_epoch_halves_the_rate_and_stops():
    settings = resolve(tiny("classification").manifest, {"halve_after": 2, "patience": 3, "grace": 0})
    scores = [None, 50, 60, 60, 55, 61, 40, 40, 40]
    history = [Epoch(loss=0, seconds=0, evaluation_seconds=0, dev={"accuracy": s}) for s in scores]
    prefixes = [history[:n] for n in range(1, 10)]
    assert [stopping.best_epoch(h, settings) for h in prefixes] == [1, 2, 3, 3, 3, 6, 6, 6, 6]
    assert [stopping.rate_factor(h, settings) for h in prefixes] == [1, 1, 1, 1, 0.5, 0.5, 0.5, 0.25, 0.25]
    assert [stopping.is_over(h, settings) for h in prefixes] == [False] * 8 + [True]


def test_a_small_corpus_is_not_given_up_after_a_few_updates():
    settings = resolve(
        tiny("classification", examples=400).manifest, {"recipe": "shi2018"}
    )  # 7 batches an epoch
    flat = [Epoch(loss=0, seconds=0, evaluation_seconds=0, dev={"accuracy": 72.5})] * 48
    assert stopping.rate_factor(flat[:43], settings) == 1
    assert not stopping.is_over(flat[:47], settings) and stopping.is_over(flat, settings)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=12))
def test_metrics_equal_the_libraries(pairs):
    predicted, gold = map(list, zip(*pairs, strict=True))
    assert metrics.macro_f1(predicted, gold) == pytest.approx(
        100 * f1_score(gold, predicted, average="macro")
    )
    scores = metrics.score("relatedness", predicted, gold)
    if len(set(predicted)) == 1 or len(set(gold)) == 1:
        assert scores["pearson"] is None and scores["spearman"] is None
    else:
        assert scores["pearson"] == pytest.approx(stats.pearsonr(predicted, gold).statistic)
        assert scores["spearman"] == pytest.approx(stats.spearmanr(predicted, gold).statistic)


@given(st.text(), st.sampled_from(["words", "script"]))
def test_target_tokens_join_into_the_text_again(text, kind):
    assert "".join(target_tokens(text, kind)).strip() == " ".join(text.split())


def test_a_runs_id_follows_its_values_and_not_their_spelling():
    data = tiny("relatedness")
    on_sick = partial(job, data, recipe="tai2015")
    ids = {on_sick(dropout=typed("dropout", zero)).run_id for zero in ("0", "0.0", "0.00", 0, -0.0)}
    assert ids == {on_sick().run_id} == {"685c4eb483ad57b2"}  # stored runs are found by this id
    assert on_sick(dropout=0.1).run_id not in ids


def test_only_real_departures_from_the_recipe_count():
    manifest = tiny("classification").manifest
    settings = resolve(
        manifest, {"recipe": "shi2018", "model": "lstm", "dropout": 0.3, "lr": 0.001, "hidden": 300}
    )
    assert (settings.word_dropout, settings.vector_lr) == (0.3, 0.001)
    assert departures(manifest, settings) == {"dropout": 0.3, "lr": 0.001}


@pytest.mark.parametrize(
    "chosen",
    [
        {"model": "lstm", "leaf_rnn": "lstm"},
        {"model": "mean", "hidden": 7},
        {"model": "dt-rnn", "output_gate": False},
        {"pair_features": "product"},
        {"spans": 2},
        {"absolute_difference": True},
        {"model": "dt-rnn", "weight_dropout": 0.5},
        {"model": "cells.py:Mine", "weight_dropout": 0.5},
        {"model": "mean", "pooling": "root+max"},
        {"model": "sdt-rnn", "child_matrices": "shared"},
        {"target_tokens": "script"},
        {"halve_after": 0, "patience": 0, "grace": 3},
        {"model": "mean", "head_hidden": 0, "init": "orthogonal"},
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(chosen):
    with pytest.raises(Meaningless, match=list(chosen)[-1]):
        resolve(tiny("classification").manifest, chosen)


@pytest.mark.parametrize(
    ("name", "value"), [("dropout", "1.5"), ("lr", "nan"), ("hidden", "1.5"), ("pooling", "x")]
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(UserError, match=f"{name} cannot be {value}"):
        typed(name, value)
