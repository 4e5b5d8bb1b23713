"""Keeping a model in float64 though its code says `.float()`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from lgpe_cli.residues.torch_internals import DispatchMode, composite_implementation, schema_of

_WIDER = {
    torch.float32: torch.float64,
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.complex64: torch.complex128,
}
_FROM_LIST_OR_ARRAY = torch.ops.aten.lift_fresh.default
_NEW_EMPTY = torch.ops.aten.new_empty.default


def call_in_float64(overload: Any, arguments: tuple, keywords: dict) -> Any:
    """Call an operator, with float64 wherever it is asked to make narrower floats, or to compute with them.

    A narrow operand is a constant that the model keeps where no conversion finds it, as in a closure.
    """
    if overload is _NEW_EMPTY and not arguments[1]:  # `copy.deepcopy` goes on to give this a storage of the old type.
        return overload(*arguments, **keywords)
    if keywords and keywords.get("dtype") in _WIDER:
        keywords = keywords | {"dtype": _WIDER[keywords["dtype"]]}
    for position, argument in enumerate(arguments):
        if isinstance(argument, Tensor) and argument.dtype in _WIDER and not _is_aliased(overload, position):
            arguments = (*arguments[:position], argument.to(_WIDER[argument.dtype]), *arguments[position + 1 :])
    result = overload(*arguments, **keywords)
    if overload is _FROM_LIST_OR_ARRAY and result.dtype in _WIDER:
        return result.to(_WIDER[result.dtype])
    return result


def _is_aliased(overload: Any, position: int) -> bool:
    """Whether the operator writes to this argument or returns a view of it, so that a copy would not do."""
    return schema_of(overload).arguments[position].alias_info is not None


class Float64Mode(DispatchMode):
    def __torch_dispatch__(self, overload: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if steps := composite_implementation(overload):
            with self:
                return steps(*args, **(kwargs or {}))
        return call_in_float64(overload, args, kwargs or {})


@contextmanager
def default_dtype(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


class _LegacyFloatType(type):
    """Stands in for a type such as `torch.FloatTensor`, which refuses a float64 tensor before any mode sees it.

    PyTorch knows such a type by its name alone, so `x.type(stand_in)` works too.
    """

    original: Any

    def __call__(cls, *arguments: Any, **keywords: Any) -> Tensor:
        if len(arguments) == 1 and isinstance(arguments[0], torch.DoubleTensor):
            return torch.DoubleTensor(arguments[0])
        return cls.original(*arguments, **keywords)

    def __instancecheck__(cls, instance: Any) -> bool:
        widened = cls.dtype == torch.float32 and isinstance(instance, torch.DoubleTensor)
        return widened or isinstance(instance, cls.original)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.original, name)


_LEGACY_STAND_INS = {
    name: _LegacyFloatType(f"torch.{name}", (), {"original": getattr(torch, name)})
    for name in ("FloatTensor", "HalfTensor", "BFloat16Tensor")
}


@contextmanager
def float64_constructors() -> Iterator[None]:
    """The part of running in float64 that no operator shows: the default type, and the legacy types of tensors."""
    before = {name: getattr(torch, name) for name in _LEGACY_STAND_INS}
    vars(torch).update(_LEGACY_STAND_INS)
    try:
        with default_dtype(torch.float64):
            yield
    finally:
        vars(torch).update(before)


@contextmanager
def in_precision(dtype: torch.dtype) -> Iterator[None]:
    """New floats get this type. If it is float64, so do those that the code asks to be narrower."""
    if dtype == torch.float64:
        with float64_constructors(), Float64Mode():
            yield
    else:
        with default_dtype(dtype):
            yield
