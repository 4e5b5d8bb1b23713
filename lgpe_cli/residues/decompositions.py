"""Operators that run as several others."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from lgpe_cli.residues.refusal import Unfollowed
from lgpe_cli.residues.torch_internals import registered_decomposition

_TOLERANCE = 1e-6


def decomposition(function: Any) -> Callable[..., Any] | None:
    """Another way to compute the operator's results. It may differ from the operator at NaN and ∞."""
    return _OWN.get(function) or registered_decomposition(function)


def require_agreement(own: Tensor, decomposed: Tensor, by_floats: bool) -> None:
    """A decomposition is not trusted where its floats show that it computes something else."""
    alike = (own.shape, own.dtype, own.layout) == (decomposed.shape, decomposed.dtype, decomposed.layout)
    if not alike or (by_floats and not torch.allclose(own, decomposed, _TOLERANCE, _TOLERANCE, equal_nan=True)):
        raise Unfollowed("is not covered in this form, in which its decomposition gives another result")


def _mean_slope(
    x: Tensor, noise: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, *training: Any, inplace: bool = False
) -> Tensor:
    """`rrelu` in evaluation mode."""
    return functional.leaky_relu(x, (lower + upper) / 2, inplace)


_OWN: dict[Any, Callable[..., Any]] = {
    torch.ops.aten.rrelu_with_noise.default: _mean_slope,
    torch.ops.aten.rrelu_with_noise_.default: partial(_mean_slope, inplace=True),
}
