"""Operators of other packages, whose compiled code reads the floats directly."""

import ctypes
from importlib.util import find_spec

import numpy as np
import pytest
import torch

from lgpe_cli.residues.stops import ExactRunStopped

SOURCE = np.arange(1.0, 13).reshape(4, 3) ** 2 % 7
INDEX = torch.tensor([2, 0, 2, 2])
POINTERS = torch.tensor([0, 3, 3, 4])
REDUCTIONS = {"sum": "sum", "mean": "mean", "max": "amax", "min": "amin"}


def by_rows(source, index, reduce):
    return source.new_zeros(3, 3).scatter_reduce(0, index[:, None].expand(4, 3), source, reduce, include_self=False)


def unseen(tensor):
    """The floats, as compiled code would find them."""
    memory = (ctypes.c_double * tensor.numel()).from_address(tensor.data_ptr())
    return torch.tensor(list(memory), dtype=torch.float64).view(tensor.shape)


@pytest.fixture(scope="module")
def operators():
    """`torch_scatter`'s operators. It needs a compiler, so where it is missing, stand-ins have its signatures."""
    if find_spec("torch_scatter"):
        __import__("torch_scatter")
        yield torch.ops.torch_scatter
        return
    library = torch.library.Library("torch_scatter", "DEF")

    def define(name, arguments, reduce, rows):
        def kernel(source, index, *rest):
            result = by_rows(unseen(source) + 0 * source, rows(index), reduce)
            return (result, result.long()) if reduce.startswith("a") else result

        results = "(Tensor, Tensor)" if reduce.startswith("a") else "Tensor"
        library.define(f"{name}(Tensor _0, Tensor _1, {arguments}) -> {results}")
        library.impl(name, kernel, "CompositeImplicitAutograd")

    for name, reduce in REDUCTIONS.items():
        define(f"segment_{name}_csr", "Tensor? _2", reduce, lambda pointers: torch.repeat_interleave(pointers.diff()))
        define(f"scatter_{name}", "int _2, Tensor? _3, int? _4", reduce, lambda index: index)
    yield torch.ops.torch_scatter
    library._destroy()


def values(result):
    return result[0] if isinstance(result, tuple) else result


@pytest.mark.parametrize("name", ["max", "min"])
def test_an_extensions_scatter_equals_pytorchs(name, operators, on_residues):
    theirs = on_residues(lambda x: getattr(operators, f"scatter_{name}")(x, INDEX, 0, None, None)[0], SOURCE)
    assert np.array_equal(theirs.residues, on_residues(lambda x: by_rows(x, INDEX, REDUCTIONS[name]), SOURCE).residues)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_an_extensions_segments_equal_pytorchs_scatter(name, operators, on_residues):
    theirs = on_residues(lambda x: values(getattr(operators, f"segment_{name}_csr")(x, POINTERS, None)), SOURCE)
    ours = on_residues(lambda x: by_rows(x, torch.tensor([0, 0, 0, 2]), REDUCTIONS[name]), SOURCE)
    assert np.array_equal(theirs.residues, ours.residues)


def test_any_other_operator_of_an_extension_is_refused_by_name(operators, on_residues):
    with pytest.raises(ExactRunStopped) as stop:
        on_residues(lambda x: operators.scatter_mean(x, INDEX, 0, None, None), SOURCE)
    assert stop.value.operator == "torch_scatter.scatter_mean"


def test_the_gradient_of_an_extensions_operator_is_refused_by_name(operators, on_residues):
    def gradient(x):
        with torch.enable_grad():
            sums = operators.segment_sum_csr(x.requires_grad_(), POINTERS, None)
            return torch.autograd.grad(sums.sum(), x)[0]

    with pytest.raises(ExactRunStopped, match=r"segment_sum_csr.*has a gradient"):
        on_residues(gradient, SOURCE)


@pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore:The TorchScript type system")
def test_e3nns_scripted_layers_are_followed_with_their_gradients(on_residues):
    from e3nn import o3

    linear = o3.Linear("2x0e + 1x1o", "1x0e + 1x1o", internal_weights=False, shared_weights=True).double()
    square = o3.ElementwiseTensorProduct("1x0e + 1x1o", "1x0e + 1x1o", ["0e"]).double()

    def forces(features, weights):
        with torch.enable_grad():
            hidden = linear(features.requires_grad_(), weights)
            return torch.autograd.grad(square(hidden, hidden).sum(), features)[0]

    features, weights = np.arange(10.0).reshape(2, 5), np.array([0.1, 0.7, 1.3])
    for _ in range(4):  # TorchScript optimises a function after it has run.
        forces(torch.tensor(features), torch.tensor(weights))
    once, thrice = (on_residues(forces, factor * features, weights) for factor in (1, 3))
    assert not once.fixed
    assert thrice.equals(once * 3).all()
