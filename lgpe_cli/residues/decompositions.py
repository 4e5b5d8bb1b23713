"""Operators that run as several others. PyTorch has no public interface for either kind."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.nn import functional

from lgpe_cli.residues.refusal import Unfollowed

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_TOLERANCE = 1e-6


@cache
def implementation(function: Any) -> Callable[..., Any] | None:
    """The code that PyTorch itself runs for the operator, if that only calls other operators.

    Such an operator reaches a dispatch mode only in inference mode. It may claim to be a view and yet copy, as
    `reshape` does.
    """
    if function.namespace == "prims":
        return getattr(function, "prim_impl", None)
    if function.namespace == "aten" and torch._C._dispatch_has_kernel_for_dispatch_key(function.name(), _COMPOSITE):
        return partial(_composite, function)
    return None


def _composite(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    with torch._C.DisableTorchFunction():  # A function mode would call the operator anew.
        return function._op_dk(_COMPOSITE, *arguments, **keywords)


def decomposition(function: Any) -> Callable[..., Any] | None:
    """Another way to compute the operator's results. It may differ from the operator at NaN and ∞."""
    return _OWN.get(function) or decomposition_table.get(function)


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
