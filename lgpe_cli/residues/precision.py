"""Keeping a model in float64 though its code says `.float()`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lgpe_cli.residues.decompositions import implementation

_NARROW = (torch.float32, torch.float16, torch.bfloat16)


def call_wide(function: Any, arguments: tuple, keywords: dict) -> Any:
    """Call an operator, with float64 wherever it is asked to make narrower floats."""
    if keywords.get("dtype") in _NARROW:
        keywords = keywords | {"dtype": torch.float64}
    result = function(*arguments, **keywords)
    if function is torch.ops.aten.lift_fresh.default and result.dtype in _NARROW:  # From a list or from NumPy.
        return result.double()
    return result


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
