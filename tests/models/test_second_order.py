"""A gradient penalty differentiates a gradient. Finite differences say what it should get."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from treelstm import Tree, make_encoder
from treelstm.config.models import MODELS
from treelstm.models import ops
from treelstm.models.cells.child_sum import ChildSum

TREES = [Tree.from_heads("abcd", [1, -1, 3, 1], "xyxy"), Tree.from_heads("e", [-1], "x")]


class Own(ChildSum):
    """A subclass is traced for every batch, as a user's cell does."""


def check_second_order(function, inputs):
    def gradients(inputs, create_graph):
        torch.manual_seed(0)
        loss = function(*inputs).sin().sum()
        return torch.autograd.grad(loss, inputs, create_graph=create_graph, materialize_grads=True)

    directions = [torch.randn_like(each) for each in inputs]
    first = gradients(inputs, True)
    assert_close(first, gradients(inputs, False))
    along = sum((part * direction).sum() for part, direction in zip(first, directions, strict=True))
    ahead, behind = (
        gradients(
            [each + step * direction for each, direction in zip(inputs, directions, strict=True)], False
        )
        for step in (1e-6, -1e-6)
    )
    expected = tuple((one - other) / 2e-6 for one, other in zip(ahead, behind, strict=True))
    assert_close(torch.autograd.grad(along, inputs, materialize_grads=True), expected, rtol=1e-4, atol=1e-6)


def random(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {}) for model in [*MODELS, Own] if model != "gumbel"),
        ("dt-rnn", {"child_matrices": "position"}),
        ("balanced", {"leaf_rnn": "bilstm"}),
        *(("dependency", {"pooling": pooling}) for pooling in ("max", "mean", "attention")),
    ],
    ids=str,
)
def test_every_encoder(model, options):
    torch.manual_seed(0)
    encoder = make_encoder(model, 3, 3, relations=["x", "y"], **options).double()
    names, weights = [name for name, _ in encoder.named_parameters()], list(encoder.parameters())

    def encode(features, *weights):
        named = dict(zip(names, weights, strict=True))
        return torch.func.functional_call(encoder, named, (features, TREES)).sentences

    check_second_order(encode, [random(5, 3), *weights])


def test_gumbel_along_the_tree_that_it_chose():
    torch.manual_seed(0)
    encoder = make_encoder("gumbel", 3, 3).double().eval()
    check_second_order(lambda features: encoder(features, TREES).sentences, [random(5, 3)])


def test_gumbel_in_training_gives_the_same_gradient_where_a_second_may_follow():
    encoder, features = make_encoder("gumbel", 3, 3).double(), random(5, 3)
    loss, inputs = encoder(features, TREES).sentences.sin().sum(), [features, *encoder.parameters()]
    assert_close(torch.autograd.grad(loss, inputs, create_graph=True), torch.autograd.grad(loss, inputs))


def test_an_encoder_that_reads_its_own_output():
    encoder = make_encoder("dependency", 3, 3).double()

    def twice(features, U):
        for _ in range(2):
            features = torch.func.functional_call(encoder, {"cell.U": U}, (features, TREES)).states()
        return features

    check_second_order(twice, [random(5, 3), encoder.cell.U])


OPERATIONS = {
    "affine": lambda x: ops.affine(x, x.T, x[:, 0]),
    "tanh": ops.tanh,
    "take": lambda x: ops.take(x, np.array([2, 0, 2])),
    "sum_into": lambda x: ops.sum_into(x, np.array([1, 0, 1]), 2),
    "dropout": lambda x: ops.dropout(x, 0.3, training=True),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation(name, monkeypatch):
    monkeypatch.setattr(ops, "_SMALL_PRODUCT", 0)
    check_second_order(OPERATIONS[name], [random(3, 4)])
