"""Code that asks for narrow floats, in float64 and in the exact run."""

import copy

import numpy as np
import pytest
import torch

from lgpe_cli.residues.precision import in_precision

VALUES = np.array([0.1, 1 / 3, -2.5, 7])

# Each of these gives back its argument, but for the type.
CASTS = {
    "float": lambda x: x.float(),
    "half": lambda x: x.half(),
    "FloatTensor of a tensor": lambda x: torch.FloatTensor(x),
    "HalfTensor of a tensor": lambda x: torch.HalfTensor(x.half()),
    "FloatTensor of a new tensor": lambda x: x * torch.FloatTensor(torch.ones(4)),
    "FloatTensor of a list": lambda x: x * torch.FloatTensor([1, 1, 1, 1]),
    "FloatTensor of an array": lambda x: x * torch.FloatTensor(np.ones(4, np.float32)),
    "FloatTensor of a size": lambda x: torch.FloatTensor(4).copy_(x),
    "Tensor of a tensor": lambda x: torch.Tensor(x.float()),
    "Tensor of a size": lambda x: torch.Tensor(1, 4).copy_(x)[0],
    "new": lambda x: x.new(4).copy_(x),
    "type": lambda x: x.type(torch.FloatTensor),
    "type by name": lambda x: x.type("torch.FloatTensor"),
    "type_as": lambda x: x.type_as(torch.FloatTensor([0])),
    "the dtype of a type": lambda x: x.to(torch.FloatTensor.dtype),
    "isinstance": lambda x: x if isinstance(x, torch.FloatTensor) and not isinstance(x, torch.HalfTensor) else -x,
}


@pytest.mark.parametrize("name", CASTS)
def test_a_cast_to_narrow_floats_rounds_nothing(name, on_residues):
    assert CASTS[name](torch.tensor(VALUES, dtype=torch.float32)).tolist() == pytest.approx(VALUES, rel=1e-3)
    with in_precision(torch.float64):
        assert CASTS[name](torch.tensor(VALUES)).tolist() == VALUES.tolist()
    exact = on_residues(CASTS[name], VALUES)
    assert not exact.fixed
    assert exact.equals(VALUES).all()


def test_a_narrow_constant_can_be_copied_and_is_widened_where_it_is_used():
    constant = torch.full((4,), 3, dtype=torch.float32)
    with in_precision(torch.float64):
        assert (1 / copy.deepcopy(constant)).tolist() == [1 / 3] * 4


def test_the_legacy_types_are_put_back_after_an_error():
    before = torch.FloatTensor
    with pytest.raises(TypeError), in_precision(torch.float64):
        torch.FloatTensor(torch.arange(3))
    assert torch.FloatTensor is before
    assert torch.get_default_dtype() == torch.float32
