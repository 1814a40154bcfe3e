import contextlib
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits
from torch.testing import assert_close

from treelstm.config.models import MODELS, unread_by_encoder
from treelstm.core.errors import UserError
from treelstm.core.sentences import Sentences
from treelstm.core.trees import Tree
from treelstm.models import blas, ops
from treelstm.models.cells.child_sum import ChildSum
from treelstm.models.cells.peephole import Peephole
from treelstm.models.cells.summed_rnn import SummedRNN
from treelstm.models.encoders import gumbel, pooling
from treelstm.models.engine import compose as engine
from treelstm.models.engine.cpu import passes
from treelstm.models.engine.forest import STRUCTURES
from treelstm.training.building import make_encoder

import recursive

VOCABULARY = {word: number for number, word in enumerate("abc")}  # so small that subtrees recur
RELATIONS = ["x", "y"]
POOLINGS = ["none", "max", "mean", "attention"]


@st.composite
def trees(draw):
    n = draw(st.integers(1, 9))
    order, heads = draw(st.permutations(range(n))), [-1] * n
    for k in range(1, n):
        heads[order[k]] = order[draw(st.integers(0, k - 1))]
    words, relations = (draw(st.lists(st.sampled_from(s), min_size=n, max_size=n)) for s in ("abc", "xyz"))
    return Tree.from_heads(words, heads, relations)


def flat(batch):
    return Sentences.of(batch, VOCABULARY, RELATIONS)


def build(model, **options):
    torch.manual_seed(0)
    encoder = make_encoder(model, 4, 3, relations=RELATIONS, **options).double().eval()
    return encoder, torch.randn(len(VOCABULARY), 4, dtype=torch.float64, requires_grad=True)


@contextlib.contextmanager
def torch_only():
    """The code that a GPU runs."""
    with contextlib.ExitStack() as stack:
        for module in (ops, engine, gumbel, pooling):
            stack.enter_context(mock.patch.object(module, "numpy_can_take", lambda x: False))
        yield


def slowly(model, encoder, vectors, tree, learned_tree):
    """(node states, sentence vector, forget gates by node) from the recursive versions."""
    inputs, kind, gates = vectors[[VOCABULARY[word] for word in tree.words]], MODELS[model], None
    if kind.encoder == "mean":
        states, root = inputs, None
    elif kind.encoder == "chain":
        passes = recursive.chains(
            encoder, inputs, recursive.peephole if "peep" in model else recursive.child_sum
        )
        states = torch.cat([torch.stack([h for h, _ in one]) for one, _ in passes], 1)
        root = torch.cat([one[last][0] for one, last in passes])
    else:
        parents = learned_tree if model == "gumbel" else STRUCTURES[kind.trees](flat([tree])).parents.tolist()
        if isinstance(encoder.cell, SummedRNN):
            pairs, _ = recursive.along(recursive.summed_rnn, encoder.cell, inputs, parents)
            states = torch.stack([h for h, _ in pairs])
        elif "output_gate" not in kind.settings:
            relations = flat([tree]).relations.tolist() if model == "sdt-rnn" else None
            states = torch.stack(recursive.dt_rnn(encoder.cell, inputs, parents, relations))
        else:
            equations = recursive.n_ary if model == "n-ary" else recursive.child_sum
            if kind.trees == "given":
                inputs = recursive.with_roles(encoder.marks, inputs, flat([tree]).relations)
            elif model != "dependency":
                equations = recursive.binary
                inputs = [x for leaf in recursive.leaf_inputs(encoder, inputs) for x in (leaf, None)]
            pairs, gates = recursive.along(equations, encoder.cell, inputs, parents)
            states = torch.stack([h for h, _ in pairs])
        root = states[parents.index(-1)]
    sentence = root if encoder.pooling is None else recursive.pool(encoder.pooling, states)
    return states, torch.cat([root, sentence]) if encoder.with_root else sentence, gates


@pytest.mark.parametrize("path", [contextlib.nullcontext, torch_only])
@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=20)
@given(batch=st.lists(trees(), min_size=1, max_size=4), data=st.data())
def test_states_gates_and_gradients_equal_the_recursive_version(model, path, batch, data):
    choices = {
        "pooling": POOLINGS + ["root+max"] * (model != "mean"),
        "output_gate": [True, False],
        "shared_directions": [True, False],
        "leaves": ["gated", "linear"],
        "leaf_rnn": ["none", "lstm", "bilstm"],
        "child_matrices": ["shared", "position"],
        "arity": [1, 2, 3],
    }
    drawn = {name: data.draw(st.sampled_from(values)) for name, values in choices.items()}
    ignored = unread_by_encoder(model, drawn["leaf_rnn"])
    encoder, vectors = build(model, **{name: drawn[name] for name in drawn if name not in ignored})

    def gradients(states, sentences):
        loss = (states * torch.arange(1, len(states) + 1)[:, None]).sin().sum() + sentences.cos().sum()
        return torch.autograd.grad(loss, [vectors, *encoder.parameters()], materialize_grads=True)

    with path():
        encoding = encoder(vectors, flat(batch))
        fast = gradients(encoding.states(), encoding.sentences)
        fast_states, fast_gates = encoding.states(), encoding.forget_gates()
    starts = encoding.forest.starts
    shapes = [shape.tolist() for shape in np.split(encoding.forest.parents, starts[1:-1])]
    slow = [slowly(model, encoder, vectors, tree, shape) for tree, shape in zip(batch, shapes, strict=True)]
    states, sentences = torch.cat([one[0] for one in slow]), torch.stack([one[1] for one in slow])

    assert_close(fast_states, states)
    assert_close(encoding.sentences, sentences)
    assert_close(fast, gradients(states, sentences))
    for start, (_, _, gates) in zip(starts, slow, strict=False):
        for node, gate in (gates or {}).items():
            assert_close(fast_gates[start + node], gate)


@given(st.lists(trees(), min_size=1, max_size=4))
def test_gumbel_merges_the_best_pair_when_not_training(batch):
    encoder, vectors = build("gumbel", leaf_rnn="lstm")
    slow = [recursive.gumbel_root(encoder, vectors[flat([tree]).words]) for tree in batch]
    assert_close(encoder(vectors, flat(batch)).sentences, torch.stack(slow))


def test_gumbel_learns_its_query_through_hard_choices():
    encoder, vectors = build("gumbel")
    encoding = encoder.train()(vectors, flat([Tree(tuple("abcab"))]))
    encoding.sentences.sum().backward()
    assert encoder.query.grad.abs().min() > 0
    states, _ = recursive.along(
        recursive.binary, encoder.cell, vectors[[0, 0, 1, 1, 2, 2, 0, 0, 1]], encoding.forest.parents.tolist()
    )
    assert_close(encoding.states(), torch.stack([h for h, _ in states]))


@pytest.mark.parametrize("training", [True, False])
@settings(max_examples=25)
@given(batch=st.lists(trees(), min_size=1, max_size=4), gated=st.booleans())
def test_gumbel_on_the_cpu_has_the_straight_through_gradient_of_autograd(training, batch, gated):
    encoder, _ = build("gumbel", output_gate=gated)
    encoder.train(training).query.data *= 300
    features = torch.randn(sum(len(tree.words) for tree in batch), 4).double().requires_grad_()

    def outcome():
        torch.manual_seed(1)
        encoding = encoder(features, batch)
        loss = encoding.states().sin().sum() + encoding.sentences.cos().sum()
        gradients = torch.autograd.grad(loss, [features, *encoder.parameters()], materialize_grads=True)
        return encoding.forest.parents, encoding.states(), encoding.forget_gates(), gradients

    fast = outcome()
    with torch_only():
        assert_close(fast, outcome(), equal_nan=True)


def test_the_lstm_is_torchs():
    encoder, vectors = build("lstm")
    cell, lstm = encoder.stacks[0][0], torch.nn.LSTM(4, 3).double()

    def in_torchs_order(columns):
        u, i, o, f = columns.detach().chunk(4, -1)
        return torch.cat([i, f, u, o], -1)

    lstm.weight_ih_l0.data = in_torchs_order(cell.W).T
    lstm.weight_hh_l0.data = in_torchs_order(torch.cat([cell.U, cell.U_f], 1)).T
    lstm.bias_ih_l0.data, lstm.bias_hh_l0.data = in_torchs_order(cell.b)
    assert_close(encoder(vectors, flat([Tree(tuple("abcca"))])).states(), lstm(vectors[[0, 1, 2, 2, 0]])[0])


def random_tree(seed):
    random = np.random.default_rng(seed)
    heads = [-1, *(int(random.integers(node)) for node in range(1, 14))]
    return Tree.from_heads(random.choice([*"abc"], 14).tolist(), heads, "x" * 14)


RANDOM_TREES = [*map(random_tree, range(60))]


def chain_of(n):
    return Tree.from_heads(["abc"[k % 3] for k in range(n)], [*range(1, n), -1], ["x"] * n)


@pytest.mark.parametrize("model", MODELS)
def test_a_sentence_gets_the_same_vector_alone_and_among_odd_ones(model):
    word, wide = chain_of(1), Tree.from_heads("a" * 201, [-1] + [0] * 200, "x" * 201)
    batch = [word, chain_of(5), wide, word]
    for kind in POOLINGS:
        encoder, vectors = build(model, pooling=kind)
        together = encoder(vectors, flat(batch)).sentences
        assert_close(together[1], encoder(vectors, flat(batch[1:2])).sentences[0])
        assert_close(together[[0, 3]], encoder(vectors, flat([word, word])).sentences)
    for odd in ([word, word], [wide], [chain_of(1000)]):
        (gradient,) = torch.autograd.grad(encoder(vectors, flat(odd)).sentences.sum(), vectors)
        assert gradient.isfinite().all() and gradient.any()


def test_the_head_word_changes_the_state_and_the_forget_gate():
    encoder, vectors = build("dependency")
    encoding = encoder(vectors, flat([Tree.from_heads("ab", [1, -1]), Tree.from_heads("ac", [1, -1])]))
    assert not torch.allclose(*encoding.sentences)
    assert not torch.allclose(*encoding.forget_gates()[[0, 2]])


def test_only_the_binary_cell_minds_the_order_of_children():
    swapped = flat([Tree.from_heads("abc", [2, 2, -1]), Tree.from_heads("bac", [2, 2, -1])])
    for model, same in (("dependency", True), ("constituency", False)):
        encoder, vectors = build(model)
        assert torch.allclose(*encoder(vectors, swapped).sentences) == same


def test_trees_without_syntax():
    five = flat([Tree(tuple("abcab"))])
    shapes = {name: STRUCTURES[name](five) for name in ("balanced", "left", "right")}
    spans = {
        name: {*zip(*[s[1::2].tolist() for s in f.spans()[:2]], strict=True)} for name, f in shapes.items()
    }
    assert spans == {
        "balanced": {(0, 2), (0, 3), (3, 5), (0, 5)},
        "left": {(0, 2), (0, 3), (0, 4), (0, 5)},
        "right": {(3, 5), (2, 5), (1, 5), (0, 5)},
    }


def test_own_features_are_never_shared_between_equal_words():
    encoder, _ = build("dependency")
    tree, features = chain_of(2), torch.randn(4, 4, dtype=torch.float64)
    both = encoder(features, [tree, tree]).sentences
    assert_close(both[1], encoder(features[2:], [tree]).sentences[0])
    with pytest.raises(UserError, match="2 words"):
        encoder(features, [tree])


def test_dropout_keeps_the_mean_and_follows_the_seed():
    masks = []
    for _ in range(2):
        torch.manual_seed(1)
        masks.append(ops.dropout(torch.ones(400, 250), 0.15, training=True))
    assert torch.equal(*masks)
    assert (masks[0] == 0).float().mean() == pytest.approx(0.15, abs=0.005)
    assert masks[0].mean() == pytest.approx(1, abs=0.005)
    x = torch.ones(30, 7, requires_grad=True)
    dropped = ops.dropout(x, 0.5, training=True)
    assert torch.equal(*torch.autograd.grad(dropped.sum(), x), dropped)


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("model", ["dependency", "constituency", "peephole-lstm", "dt-rnn", "n-ary"])
def test_float32_on_the_cpu_path_is_as_exact_as_torchs(model, cut, monkeypatch):
    """This reaches the rational tanh, far into saturation, and products that are cut in every way."""
    monkeypatch.setattr(blas, "small_products_are_fast", lambda: cut)
    torch.manual_seed(0)
    encoder, batch = (
        make_encoder(model, 4, 150, relations=RELATIONS),
        flat([chain_of(n) for n in range(1, 30)] + RANDOM_TREES),
    )
    vectors = torch.tensor([[0.01], [1.0], [60.0]]) * torch.randn(3, 4)

    def outcome(dtype):
        states = encoder.to(dtype)(vectors.to(dtype), batch).states()
        gradients = torch.autograd.grad(states.square().mean(), list(encoder.parameters()))
        return [part.double() for part in (states, *gradients)]

    fast = outcome(torch.float32)
    with torch_only():
        assert_close(fast, outcome(torch.float64), rtol=1e-4, atol=2e-5)


@pytest.mark.parametrize(("torchs", "expected"), [(2, {False}), (1, {True})])
def test_only_one_pool_of_threads_works(torchs, expected, monkeypatch):
    encoder, vectors = build("dependency")
    seen = {"run": set(), "gradients": set()}
    for owner, name in ((passes, "run"), (passes.TracedPass, "gradients")):
        work, note = getattr(owner, name), seen[name].add
        monkeypatch.setattr(
            owner, name, lambda *given, work=work, note=note: note(blas.is_threaded()) or work(*given)
        )
    monkeypatch.setattr(torch, "get_num_threads", lambda: torchs)
    with threadpool_limits(2, "blas"):
        if not blas.is_threaded():
            pytest.skip("this BLAS has no threads to set")
        encoder(vectors, flat([chain_of(3)])).sentences.sum().backward()
        assert seen == {"run": {False}, "gradients": expected} and blas.is_threaded()


def test_the_peephole_cell_runs_on_trees_too():
    encoder, vectors = build(Peephole)
    batch = flat([Tree.from_heads("abca", [3, 3, 3, -1]), chain_of(3)])
    with torch_only():
        plain = encoder(vectors, batch).states()
    assert_close(encoder(vectors, batch).states(), plain)


def test_what_an_encoder_cannot_do_is_named():
    encoder, vectors = build("sdt-rnn")
    with pytest.raises(UserError, match="needs dependency relations"):
        encoder(vectors[:2], [Tree.from_heads("ab", [1, -1])])
    with pytest.raises(UserError, match="no root"):
        build("mean", pooling="root+max")


def test_a_subclass_of_a_built_in_cell_runs_its_own_equations():
    class Forgetful(ChildSum):
        def step(self, x, children):
            return super().step(x, replace(children, h=0 * children.h, c=0 * children.c))

    encoder, vectors = build(Forgetful)
    assert_close(*encoder(vectors, flat([chain_of(1), chain_of(4)])).sentences)
