"""Gradients that a model takes in `forward`, as a potential does for its forces."""

import numpy as np
import pytest
import torch
from residues.test_operators import DEFINITIONS, RANDOM, RATIONAL, ROWS, A, B, as_fractions, in_floats, residues_of
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from lgpe_cli.residues.stops import ExactRunStopped

pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:index_reduce")


def gradient_of(function, **options):
    """The gradient by the first argument, of a sum of the results in which each has another factor."""

    def gradient(a, b):
        with torch.enable_grad():
            result = function(a.requires_grad_() * 1, b).flatten()
            return torch.autograd.grad(result, a, torch.arange(len(result)) % 5 + 1.0, **options)[0]

    return gradient


def by_backward(a, b):
    with torch.enable_grad():
        (a.requires_grad_()[ROWS].square() @ b + a).sum().backward()
    return a.grad


def second_derivative(a, b):
    return gradient_of(lambda x, y: torch.autograd.grad((x**3 * y).sum(), x, create_graph=True)[0])(a, b)


def cube(backward):
    class Cube(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return x**3

        @staticmethod
        def backward(context, gradient):
            return backward(*context.saved_tensors, gradient)

    return lambda a, b: Cube.apply(a * b)


def hooked(a, b):
    a.register_hook(lambda gradient: torch.tensor(gradient.tolist()))
    return a * b


POLYNOMIALS = {
    "messages": gradient_of(lambda a, b: torch.zeros(4, 4).index_add(0, ROWS, (a[ROWS] - a).square() @ b)[1:, :3]),
    "backward": by_backward,
    "second derivative": second_derivative,
    "a function with its own backward": gradient_of(cube(lambda x, gradient: 3 * x * x * gradient)),
    "checkpoint": gradient_of(lambda a, b: checkpoint(lambda x: x * x * b, a, use_reentrant=False)),
}


@pytest.mark.parametrize("name", POLYNOMIALS)
def test_the_gradient_of_a_polynomial_is_exact(name, on_residues):
    gradient = on_residues(POLYNOMIALS[name], A, B)
    assert not gradient.fixed
    assert gradient.equals(in_floats(POLYNOMIALS[name], A, B)).all()


def followed_gradients(functions, on_residues):
    """The finite ones that PyTorch has, and that the exact run does not stop at."""
    for name, function in functions.items():
        gradient = gradient_of(function)
        try:
            floats = in_floats(gradient, A, B)
        except RuntimeError:
            continue
        try:
            exact = on_residues(gradient, A, B)
        except ExactRunStopped:
            continue
        assert np.array_equal(exact.specials() == 0, np.isfinite(floats)), name
        if exact.special is None:
            yield name, gradient


def test_the_gradient_of_a_rational_operator_is_exact_or_stops_the_run(on_residues, draws):
    gradients = dict(followed_gradients(RATIONAL, on_residues))
    del gradients["variances"]  # PyTorch hands over its factor 2/(n − 1) as a rounded constant.
    for name, gradient in gradients.items():
        expected = residues_of(as_fractions(in_floats(gradient, A, B)), draws)
        assert on_residues(gradient, A, B).residues.reshape(draws.count, -1).tolist() == expected, name
    assert {"matrices", "einsum", "sums", "gather", "scatter", "powers", "joins"} <= gradients.keys()


def test_the_gradient_of_any_other_operator_has_equal_residues_only_where_its_floats_are_equal(on_residues):
    layers = {name: layer for name, (layer, _) in DEFINITIONS.items()}
    gradients = dict(followed_gradients(RANDOM | layers, on_residues))
    for name, gradient in gradients.items():
        seen = {}
        for a, b in ((A, B), (A.T.copy(), B), (A, B.T.copy())):
            residues = on_residues(gradient, a, b).comparable().reshape(2, -1)
            for residue, value in zip(map(tuple, residues.T), in_floats(gradient, a, b).ravel(), strict=True):
                assert seen.setdefault(residue, value) == pytest.approx(value, abs=1e-6), name
    assert {"relu", "silu", "tanh", "sigmoid", "softplus", "exp", "cos", "sqrt"} <= gradients.keys()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (cube(lambda x, gradient: torch.from_numpy(3 * x.detach().numpy() ** 2)), "reads out"),
        (hooked, "reads out"),
        (lambda a, b: a.max(1).values, "takes an index"),
        (lambda a, b: F.layer_norm(a, (4,)), "by-product"),
    ],
)
def test_a_backward_pass_that_cannot_be_followed_stops_the_run(function, reason, on_residues):
    with pytest.raises(ExactRunStopped, match=reason):
        on_residues(gradient_of(function), A, B)


def test_forces_turn_with_the_positions(on_residues):
    def forces(positions, weights):
        arrows = positions[ROWS] - positions.roll(1, 0) + positions[0] - positions[3]
        with torch.enable_grad():
            energy = F.silu(arrows.requires_grad_().square().sum(1, keepdim=True) * weights).tanh().sum()
            return torch.autograd.grad(energy, arrows)[0]

    turn = torch.tensor([[3.0, 4, 0], [-4, 3, 0], [0, 0, 5]], dtype=torch.float64)
    before = on_residues(lambda positions, weights: forces(positions @ turn / 5, weights), A[:, :3], B)
    after = on_residues(lambda positions, weights: forces(positions, weights) @ turn / 5, A[:, :3], B)
    assert np.array_equal(before.residues, after.residues)
    assert len(np.unique(after.residues[0])) > 6
