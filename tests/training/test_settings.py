"""Each setting does what it says, in every place where it acts. `make mutation` shows that these can fail."""

from copy import deepcopy
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close

from treelstm.config.recipes import resolve
from treelstm.models.cells.child_sum import ChildSum
from treelstm.store.runs import Epoch
from treelstm.training.call import advance
from treelstm.training.trainer import Trainer

from test_training import job, one_thread, tiny  # noqa: F401

EVERYONE = np.arange(20)


def trainer(task, model="dependency", **changes):
    """A run that differs from a plain one in exactly these settings, as no other follows from them."""
    data = tiny(task)
    usual = resolve(data.manifest, {"recipe": "tai2015", "model": model})
    plain = {"hidden": 12, "dropout": 0.0, "l2": 0.0, "batch_size": 20}
    return Trainer(data, usual.model_copy(update=plain | changes), seed=0)


def loss_of(run):
    return run.loss(run.loss.batch(EVERYONE, np.random.default_rng(0)))


def zeros(values):
    return (values == 0).float().mean().item()


def moves(run):
    """How far one pass moves each weight, and each number of the word vectors."""
    groups = [optimizer.weights for optimizer in run.optimizers]
    before = [parameters_to_vector(group).detach() for group in groups]
    run.train_pass()
    return [parameters_to_vector(group).detach() - old for group, old in zip(groups, before, strict=True)]


def epochs(*accuracies):
    return [Epoch(loss=0, seconds=0, evaluation_seconds=0, dev={"accuracy": each}) for each in accuracies]


@pytest.mark.parametrize(
    ("task", "model", "change"),
    [
        ("classification", "dependency", {"hidden": 5}),
        ("classification", "dependency", {"output_gate": False}),
        ("classification", "balanced", {"output_gate": False}),
        ("classification", "peephole-lstm", {"output_gate": False}),
        *(
            ("classification", model, {"pooling": "max"})
            for model in ("dependency", "lstm", "gumbel", "mean")
        ),
        *(("classification", model, {"leaf_rnn": "lstm"}) for model in ("balanced", "gumbel")),
        ("classification", "balanced", {"leaves": "linear"}),
        ("classification", "bilstm", {"shared_directions": False}),
        ("classification", "n-ary", {"arity": 2}),
        ("classification", "dt-rnn", {"child_matrices": "position"}),
        ("classification", "dependency", {"head_hidden": 7}),
        ("relatedness", "dependency", {"head_hidden": 7}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else value,
)
def test_the_network_follows_the_setting(task, model, change):
    plain, same, changed = trainer(task, model), trainer(task, model), trainer(task, model, **change)
    assert plain.train_pass() == same.train_pass() != changed.train_pass()


def test_each_model_is_another_network():
    models = ["dependency", "constituency", "left", "right", "lstm", "lstm-2", "bilstm"]
    assert len({trainer("classification", model).train_pass() for model in models}) == len(models)


def test_a_users_cell_is_pooled():
    data = tiny("classification")
    settings = resolve(data.manifest, {"model": "cells.py:Mine", "hidden": 4, "pooling": "max"})
    encoding = Trainer(data, settings, seed=0, cell=ChildSum).network.body(data.sentences.take(np.array([1])))
    assert torch.equal(encoding.sentences[0], encoding.states().amax(0))


def test_each_recipe_gives_its_own_values():
    manifest = tiny("node-labels").manifest
    rates = [resolve(manifest, {"recipe": recipe}).lr for recipe in ("tai2015", "shi2018", "tuned")]
    assert rates == [0.05, 2e-4, 0.025]


def test_a_leaf_bilstm_shares_its_directions_if_asked():
    runs = (
        trainer("classification", "balanced", leaf_rnn="bilstm", shared_directions=shared)
        for shared in (True, False)
    )
    shared, apart = (
        len(parameters_to_vector(run.network.body.encoder.leaf_rnn.parameters())) for run in runs
    )
    assert apart == 2 * shared


@pytest.mark.parametrize(("model", "gates"), [("dependency", 1), ("peephole-lstm", 1), ("balanced", 2)])
def test_the_forget_bias_opens_the_forget_gates_alone(model, gates):
    plain, biased = (trainer("classification", model, forget_bias=bias) for bias in (0.0, 9.0))
    raised = parameters_to_vector(biased.network.parameters()) - parameters_to_vector(
        plain.network.parameters()
    )
    assert_close(raised[raised != 0], torch.full((gates * 12,), 9.0))
    assert biased.network.body(biased.dataset.sentences).forget_gates().nan_to_num(1).min() > 0.99


@pytest.mark.parametrize("task", ["relatedness", "pair-classification"])
@pytest.mark.parametrize("init", ["uniform", "orthogonal"])
def test_the_starting_weights(task, init):
    network = trainer(task, init=init).network
    cell, layer = network.body.encoder.cell, next(network.head.children())
    assert torch.allclose(cell.U_f.T @ cell.U_f, torch.eye(12), atol=1e-5) == (init == "orthogonal")
    for weight in (cell.W, layer.weight):
        assert weight.var().item() * len(weight) == pytest.approx(1 / 3 if init == "uniform" else 2, rel=0.2)


@pytest.mark.parametrize(("features", "seen"), [("both", [6, 1]), ("product", [6]), ("distance", [1])])
def test_the_relatedness_head_sees_the_chosen_features(features, seen):
    head, inputs = trainer("relatedness", hidden=1, pair_features=features).network.head, []
    head.compare.register_forward_pre_hook(lambda _, given: inputs.extend(given[0].tolist()))
    head(torch.tensor([[[2.0], [3.0]]]))
    assert inputs == [seen]


@pytest.mark.parametrize(
    ("task", "layer"),
    [
        ("relatedness", "compare"),
        ("classification", "layer"),
        ("classification", "output"),
        ("pair-classification", "layer"),
        ("node-labels", "output"),
        ("generation", "output"),
    ],
)
def test_dropout_acts_before_each_layer_of_a_head_and_only_in_training(task, layer):
    run, shares = trainer(task, dropout=0.3, hidden=60, head_hidden=60), []
    head = run.network.head
    if getattr(head, "layer", None):
        head.layer.bias.data += 100  # so that the ReLU makes no zeros of its own
    getattr(head, layer).register_forward_pre_hook(lambda _, given: shares.append(zeros(given[0])))
    for training in (True, False):
        run.network.train(training)
        loss_of(run)
    assert shares == pytest.approx([0.3, 0], abs=0.04)


def test_word_dropout_drops_numbers_of_the_vectors_and_only_in_training():
    run = trainer("classification", "mean", word_dropout=0.3)
    shares = [zeros(run.network.body.train(mode)(run.dataset.sentences).states()) for mode in (True, False)]
    assert shares == pytest.approx([0.3, 0], abs=0.04)


@pytest.mark.parametrize("optimizer", ["adagrad", "adam"])
def test_l2_draws_the_weights_to_zero_and_leaves_the_word_vectors(optimizer):
    for l2 in (0.0, 0.1):
        run = trainer("classification", optimizer=optimizer, l2=l2)
        signs = parameters_to_vector(run.optimizers[0].weights).sign()
        run.loss = Mock(batch=run.loss.batch, side_effect=lambda batch, loss=run.loss: 0 * loss(batch))
        weights, vectors = moves(run)
        assert torch.equal(weights.sign(), -signs * bool(l2)) and not vectors.any()


@pytest.mark.parametrize(("optimizer", "second_step"), [("adagrad", 0.5**0.5), ("adam", 1)])
def test_the_optimizer_takes_its_own_steps_at_its_rate(optimizer, second_step):
    run = trainer("classification", optimizer=optimizer, lr=0.003)
    weight = run.network.head.output.bias
    run.loss = Mock(side_effect=lambda _: weight.sum())  # the gradient is always 1
    steps = [moves(run)[0].min().item() for _ in range(2)]
    assert steps == pytest.approx([-0.003, -0.003 * second_step], rel=1e-3)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
def test_the_word_vectors_have_their_own_optimizer_and_rate(optimizer):
    run = trainer("classification", vector_optimizer=optimizer, vector_lr=0.3)
    gradient = torch.autograd.grad(loss_of(run), run.network.body.vectors)[0].to_dense().flatten()
    large = gradient.abs() > 1e-4  # Adam's epsilon shortens the step of a smaller one
    expected = -0.3 * (gradient if optimizer == "sgd" else gradient.sign())
    assert large.sum() > 100
    assert_close(moves(run)[1][large], expected[large], rtol=0.01, atol=1e-6)


@pytest.mark.parametrize(("main", "of_vectors"), [("adagrad", "sgd"), ("adam", "adam")])
def test_the_optimizers_take_the_steps_of_torchs_classes(main, of_vectors):
    run = trainer("classification", optimizer=main, vector_optimizer=of_vectors, l2=0.01, vector_lr=0.02)
    weights, vectors = (deepcopy(optimizer.weights) for optimizer in run.optimizers)
    theirs = [
        (torch.optim.Adam if main == "adam" else torch.optim.Adagrad)(weights, 0.05, weight_decay=0.01),
        (torch.optim.SparseAdam if of_vectors == "adam" else torch.optim.SGD)(vectors, 0.02),
    ]
    ours = [weight for optimizer in run.optimizers for weight in optimizer.weights]
    for examples in np.split(EVERYONE, 10):
        run.loss(run.loss.batch(examples, None)).backward()
        for weight, copy in zip(ours, weights + vectors, strict=True):
            copy.grad = weight.grad.clone()
        for optimizer in (*run.optimizers, *theirs):
            optimizer.step()
    assert_close(ours, weights + vectors)


@pytest.mark.parametrize("clip", [0.0, 0.01, 100.0])
def test_clipping_shortens_the_whole_gradient_and_never_lengthens_it(clip):
    run, seen = trainer("classification", clip=clip), []
    weights = list(run.network.parameters())
    whole = torch.cat([part.to_dense().flatten() for part in torch.autograd.grad(loss_of(run), weights)])
    run.optimizers[0].step = lambda _: seen.extend(w.grad.to_dense().flatten() for w in weights)
    run.train_pass()
    assert 0.01 < whole.norm() < 100
    assert_close(torch.cat(seen), whole * (0.01 / whole.norm() if clip == 0.01 else 1), rtol=1e-3, atol=1e-7)


def test_an_epoch_has_each_example_once_in_batches_of_the_size():
    run = trainer("classification", batch_size=8)
    run.loss = Mock(wraps=run.loss)
    run.train_pass()
    seen = [call.args[0] for call in run.loss.batch.call_args_list]
    assert [*map(len, seen)] == [8, 8, 4] and sorted(np.concatenate(seen)) == [*EVERYONE]


@pytest.mark.parametrize("spans", [0, 3])
def test_each_sentence_brings_its_spans(spans):
    run, sizes = trainer("node-labels", "lstm", spans=spans), []
    run.network.head.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    loss_of(run)
    assert sizes == [20 * (1 + spans)]


@pytest.mark.parametrize(
    ("halve_after", "grace", "factor"), [(2, 0, 0.25), (2, 2, 0.5), (3, 0, 0.5), (0, 0, 1)]
)
def test_stalled_epochs_halve_both_rates(halve_after, grace, factor):
    runs = [trainer("classification", halve_after=halve_after, grace=grace) for _ in range(2)]
    runs[0].history, runs[1].history = epochs(1, 2, 3, 4, 5), epochs(5, 4, 3, 2, 1)
    for full, halved in zip(*map(moves, runs), strict=True):
        assert_close(halved, factor * full, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(("patience", "grace", "trained"), [(0, 0, 6), (2, 0, 3), (2, 3, 5)])
def test_a_run_ends_after_its_epochs_or_its_patience(patience, grace, trained):
    data = tiny("classification")
    asked = job(data, hidden=4, lr=1e-12, epochs=6, patience=patience, grace=grace)  # dev never improves
    assert len(advance(replace(asked, until_epoch=8), data).run.history) == trained
