"""Keeping a model in float64 though its code says `.float()`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from lgpe_cli.residues.decompositions import implementation

_WIDER = {
    torch.float32: torch.float64,
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.complex64: torch.complex128,
}


def call_wide(function: Any, arguments: tuple, keywords: dict) -> Any:
    """Call an operator, with float64 wherever it is asked to make narrower floats, or to compute with them.

    A narrow operand is a constant that the model keeps where no conversion finds it, as in a closure.
    """
    if keywords.get("dtype") in _WIDER:
        keywords = keywords | {"dtype": _WIDER[keywords["dtype"]]}
    for position, argument in enumerate(arguments):
        if isinstance(argument, Tensor) and argument.dtype in _WIDER and not _is_aliased(function, position):
            arguments = (*arguments[:position], argument.to(_WIDER[argument.dtype]), *arguments[position + 1 :])
    result = function(*arguments, **keywords)
    if function is torch.ops.aten.lift_fresh.default and result.dtype in _WIDER:  # From a list or from NumPy.
        return result.to(_WIDER[result.dtype])
    return result


def _is_aliased(function: Any, position: int) -> bool:
    """Whether the operator writes to this argument or returns a view of it, so that a copy would not do."""
    return function._schema.arguments[position].alias_info is not None


class Float64(TorchDispatchMode):
    def __torch_dispatch__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if steps := implementation(function):
            with self:
                return steps(*args, **(kwargs or {}))
        return call_wide(function, args, kwargs or {})


@contextmanager
def default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


@contextmanager
def in_precision(dtype: torch.dtype) -> Iterator[None]:
    """New floats get this type. If it is float64, so do those that the code asks to be narrower."""
    with default_dtype(dtype), Float64() if dtype == torch.float64 else nullcontext():
        yield
