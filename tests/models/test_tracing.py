"""A user's cell is traced and shares its subtrees, unless that could change what it gives."""

import logging
import random
from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from treelstm import Cell, State, Tree, make_encoder
from treelstm.core.errors import UserError
from treelstm.models import ops

from test_encoders import RELATIONS, chain_of, flat, trees

N = 3
TWICE = [Tree.from_heads("abca", [1, -1, 3, 1], "xyxy"), chain_of(3)] * 2 + [
    Tree.from_heads("ab", [1, -1], "yx")
]


def cell_of(equation, along="dependency", **methods):
    """A cell whose h is `tanh(equation(cell, x, s, children))`, where s sums the children's h."""

    class Own(Cell):
        trees = along

        def __init__(self, config):
            super().__init__(config)
            self.W, self.linear = nn.Linear(config.inputs, N), nn.Linear(N, N)
            self.U, self.wide = self.weight(N), self.weight(2 * N)
            self.v, self.scale = nn.Parameter(torch.randn(N)), nn.Parameter(torch.tensor(0.7))
            self.norm, self.batch_norm, self.drop = nn.LayerNorm(N), nn.BatchNorm1d(N), nn.Dropout(0.3)
            self.calls, self.seen, self.random = 0, [], np.random.default_rng(0)

        def project(self, vectors):
            self.function, self.derived = lambda x: x.tanh(), 2 * self.U
            return self.W(vectors)

        def step(self, x, children):
            c = equation(self, x, children.sum(children.h), children)
            return State(torch.tanh(c), c, torch.sigmoid(children.c))

    return type("Own", (Own,), methods)


def attention(cell, x, s, children):
    scores = ((children.h @ cell.U) * children.spread(x)).sum(1, keepdim=True).exp()
    return x + children.sum(scores / children.spread(children.sum(scores)) * children.h)


def used_twice(cell, x, s, children):
    raw = x + s @ cell.U
    return torch.sigmoid(raw) * torch.tanh(raw) + (raw + raw) + torch.sigmoid(raw + x).tanh()


def overlapping(cell, x, s, children):
    raw = torch.cat([x + s, s @ cell.U], dim=-1)
    return raw[:, :N].sigmoid() + raw[..., 1 : N + 1].tanh() + raw.chunk(2, 1)[1].relu()


def added_to(cell, x, s, children):
    total = same = s @ cell.U
    total += x
    total *= cell.v
    return same


def added_to_a_part(cell, x, s, children):
    both = torch.cat([x, s], 1)
    part = both[:, :N]
    part += s
    return both @ cell.wide


TRACED = {
    "layers": lambda cell, x, s, children: cell.norm(x + cell.linear(s)),
    "products": lambda cell, x, s, children: torch.addmm(cell.v, s, cell.U.T) + x.mm(cell.U) @ cell.U,
    "of children": lambda cell, x, s, children: x + children.sum(children.c @ cell.U @ cell.U * children.h),
    "numbers": lambda cell, x, s, children: (1 - x) * 2 - s / 3 + 1 / (2 + s**2) - cell.scale * -x,
    "vectors": lambda cell, x, s, children: cell.v - s + cell.v[None] * x + cell.v / (1 + x.square()),
    "functions": lambda cell, x, s, children: functional.silu(x + s) + (1 + s * s).sqrt() + x.exp().rsqrt(),
    "columns": lambda cell, x, s, children: x.mean(-1, keepdim=True) * s + torch.ones_like(s),
    "places": lambda cell, x, s, children: x + children.by_place(children.c, 2) @ cell.wide,
    "the word alone": lambda cell, x, s, children: x,
    "attention": attention,
    "used twice": used_twice,
    "overlapping": overlapping,
    "added to": added_to,
    "a root of zero": lambda cell, x, s, children: (x + s @ cell.U).relu().sqrt(),
    "a kept function": lambda cell, x, s, children: cell.function(x + s @ cell.derived),
}


def counting(cell, x, s, children):
    cell.calls += 1
    return x + s / cell.calls


def keeping(cell, x, s, children):
    cell.seen.append(s)
    return x + s


def relations(cell, x, s, children):
    return x + children.sum(children.h * torch.from_numpy(children.relations == 1)[:, None])


class Clipped(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x)
    backward = staticmethod(lambda ctx, gradient: gradient.clamp(-20, 20))


def catching(cell, x, s, children):
    try:
        return x + functional.normalize(s, dim=1)
    except Exception:
        return x + s


UNTRACED = {
    "its own backward": lambda cell, x, s, children: x + Clipped.apply(s) @ cell.U,
    "catching": catching,
    "an empty weight": lambda cell, x, s, children: x + (s @ cell.U[:, :0]).sum(1, keepdim=True),
    "python's random numbers": lambda cell, x, s, children: x + s * random.random(),
    "checkpoint": lambda cell, x, s, children: x + checkpoint(cell.linear, s.sin(), use_reentrant=False),
    "vmap": lambda cell, x, s, children: x + torch.vmap(lambda U: s @ U)(cell.wide.view(2, N, N)).sum(0),
    "dropout": lambda cell, x, s, children: cell.drop(x + s),
    "dropped weights": lambda cell, x, s, children: x + s @ cell.drop(cell.U),
    "one mask a level": lambda cell, x, s, children: x + s * torch.rand(N).double(),
    "python's random": lambda cell, x, s, children: x + s * (random.random() < 0.9),
    "numpy's random": lambda cell, x, s, children: x + s * (np.random.rand() < 0.9),
    "its own generator": lambda cell, x, s, children: x + s * float(cell.random.random() < 0.9),
    "batch norm": lambda cell, x, s, children: cell.batch_norm(x + s) if len(x) > 1 else x,
    "a level's mean": lambda cell, x, s, children: x + s - s.mean(0, keepdim=True),
    "a level's size": lambda cell, x, s, children: x + s / children.nodes,
    "a branch on it": lambda cell, x, s, children: x if x.shape[0] == 2 else x + s,
    "a branch on numbers": lambda cell, x, s, children: x if (s > 0).all() else x + s,
    "the kind of its input": lambda cell, x, s, children: x + s if isinstance(s, torch.Tensor) else x,
    "what its input has": lambda cell, x, s, children: x + s if hasattr(s, "grad_fn") else x,
    "a part without gradient": lambda cell, x, s, children: x + torch.no_grad()(lambda: s @ cell.U)(),
    "added to a part": added_to_a_part,
    "counting": counting,
    "keeping": keeping,
    "relations": relations,
}


def outcomes(cell, batch, **options):
    """Of the cell as the engine chooses to run it, and on real tensors with nothing shared."""
    torch.manual_seed(0)
    encoder = make_encoder(cell, 4, N, relations=RELATIONS, **options).double()
    vectors, plain = torch.randn(3, 4).double().requires_grad_(), deepcopy(encoder)
    plain.cell.traceable = False
    for one in (encoder, plain):
        for seed in (torch.manual_seed, random.seed, np.random.seed):
            seed(1)
        encoding = one(vectors, flat(batch))
        loss = (encoding.states() * torch.arange(len(encoding.states()))[:, None]).sin().sum()
        inputs = [vectors, *one.parameters()]
        gradients = torch.autograd.grad(loss, inputs, materialize_grads=True, retain_graph=True)
        again = torch.autograd.grad(loss, inputs, materialize_grads=True, create_graph=True)
        results = encoding.states(), encoding.forget_gates(), gradients, again, len(one.cell.seen)
        yield len(encoding.parts[0][0]), results


@pytest.mark.parametrize("name", TRACED)
@settings(max_examples=6)
@given(batch=st.lists(trees(), max_size=3), along=st.sampled_from(["dependency", "constituency", "chain"]))
def test_a_traced_cell_shares_subtrees_and_gives_the_same(name, batch, along):
    (rows, fast), (nodes, slow) = outcomes(cell_of(TRACED[name], along), batch + TWICE)
    assert_close(fast, slow, equal_nan=True)
    assert rows < nodes


@pytest.mark.parametrize("name", UNTRACED)
def test_a_cell_that_sharing_could_change_runs_as_it_is_written(name, monkeypatch):
    monkeypatch.setattr(ops, "_SMALL_PRODUCT", 0)
    (rows, fast), (nodes, slow) = outcomes(cell_of(UNTRACED[name]), TWICE * 3)
    assert_close(fast, slow, equal_nan=True)
    assert rows == nodes


@pytest.mark.parametrize(
    "pairs",
    [lambda h: h.reshape(-1, 2 * N), lambda h: torch.cat([h[0::2], h[1::2]], 1)],
    ids=["reshape", "slices"],
)
def test_a_binary_cell_may_pair_its_children(pairs):
    def equation(cell, x, s, children):
        return pairs(children.h) @ cell.wide

    def leaf(self, x):
        return State(x.tanh(), x)

    (rows, fast), (nodes, slow) = outcomes(cell_of(equation, "constituency", leaf=leaf), TWICE)
    assert_close(fast, slow, equal_nan=True)
    assert rows < nodes
    with pytest.raises(RuntimeError):
        list(outcomes(cell_of(equation, leaf=leaf), TWICE))


@pytest.mark.parametrize(("weigh", "shift"), [(torch.exp, 55), (torch.exp, -46), (torch.sigmoid, -18)])
def test_shares_of_very_large_or_small_numbers_are_right_in_float32(weigh, shift):
    def equation(cell, x, s, children):
        scores = weigh(children.h @ cell.U + shift)
        return x + children.sum(scores / children.spread(children.sum(scores)) * children.h)

    torch.manual_seed(0)
    encoder, vectors = make_encoder(cell_of(equation), 4, N), torch.randn(3, 4)

    def outcome():
        encoding = encoder(vectors, flat(TWICE))
        return len(encoding.parts[0][0]), torch.autograd.grad(encoding.states().sum(), encoder.cell.U)

    rows, fast = outcome()
    encoder.cell.traceable = False
    assert_close(fast, outcome()[1], rtol=1e-3, atol=1e-5)
    assert rows == 6


def test_no_gradient_passes_through_the_forget_gates_alone():
    def step(self, x, children):
        h = x + children.sum(children.h)
        return State(h, h, (0 * children.h @ self.U).sqrt())

    encoder = make_encoder(cell_of(None, step=step), 4, N)
    encoding = encoder(torch.ones(3, 4), flat(TWICE))
    encoding.sentences.sum().backward()
    assert len(encoding.parts[0][0]) == 6
    assert encoder.cell.U.grad is None and encoder.cell.W.weight.grad.isfinite().all()


def test_a_first_batch_of_lone_words_lets_no_cell_through():
    encoder = make_encoder(cell_of(UNTRACED["the kind of its input"]), 4, N)
    for _ in range(2):
        encoder(torch.ones(3, 4), flat([chain_of(1)]))
    assert rows_of(encoder) == 16


@pytest.mark.parametrize("model", ["dependency", "gumbel"])
def test_weights_of_another_type_or_shape_never_reach_the_machine(model):
    encoder, features = make_encoder(model, 300, 150), torch.ones(20, 300)
    encoder(features, [chain_of(20)])
    with pytest.raises(RuntimeError, match="dtype"):
        encoder(features.double(), [chain_of(20)])
    for other in (encoder.cell.U.double(), encoder.cell.U[1:]):
        with pytest.raises(UserError, match="do not fit"):
            torch.func.functional_call(encoder, {"cell.U": other}, (features, [chain_of(20)]))


def rows_of(encoder):
    return len(encoder(torch.ones(3, 4), flat(TWICE)).parts[0][0])


def test_dropout_ends_the_sharing_only_while_it_acts(caplog):
    encoder = make_encoder(cell_of(UNTRACED["dropout"]), 4, N)
    with caplog.at_level(logging.INFO, "treelstm"):
        assert [rows_of(encoder.train(mode)) for mode in (True, False, True)] == [16, 6, 16]
    assert caplog.messages == ["Own runs under autograd, which is slower, as it draws random numbers."]


def test_randomness_that_begins_later_is_noticed():
    encoder = make_encoder(cell_of(UNTRACED["dropped weights"]), 4, N)
    encoder.cell.drop.p = 0
    assert rows_of(encoder) == 6
    encoder.cell.drop.p = 0.5
    assert rows_of(encoder) == 16


def test_a_cell_follows_an_attribute_that_changes_between_batches():
    encoder = make_encoder(cell_of(lambda cell, x, s, children: x * cell.calls), 4, N)
    assert not encoder(torch.ones(3, 4), flat(TWICE)).sentences.any()
    encoder.cell.calls = 1
    assert encoder(torch.ones(3, 4), flat(TWICE)).sentences.all()


def test_a_hook_sees_real_tensors_at_every_level():
    encoder, seen = make_encoder(cell_of(TRACED["layers"]), 4, N), []
    encoder.cell.norm.register_forward_hook(lambda module, inputs, output: seen.append(type(output)))
    encoder(torch.ones(3, 4), flat([chain_of(3)] * 2))
    assert seen == [torch.Tensor] * 3


def test_a_users_products_are_the_fast_ones_even_under_autograd(monkeypatch):
    shapes, apply = [], ops._Affine.apply
    monkeypatch.setattr(ops, "_SMALL_PRODUCT", 0)
    monkeypatch.setattr(ops._Affine, "apply", lambda *given: shapes.append(given[1].shape) or apply(*given))
    make_encoder(cell_of(UNTRACED["dropped weights"]), 4, N)(torch.ones(3, 4), flat([chain_of(2)]))
    assert shapes[0] == (4, N) and set(shapes[1:]) == {(N, N)}


def test_another_threads_random_numbers_are_not_taken_for_the_cells():
    """A Dask worker has such threads. Here one draws during the first call alone."""
    calls = []

    def equation(cell, x, s, children):
        calls.append(None if calls else random.random())
        return x + s

    assert rows_of(make_encoder(cell_of(equation), 4, N)) == 6
