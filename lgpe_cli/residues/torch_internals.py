"""All that lgpe's residues take from PyTorch under a private name. After an upgrade of PyTorch, look here first.

An *overload* is one form of an operator, such as `torch.ops.aten.add.Tensor`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch._ops import OpOverload, OpOverloadPacket
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_NAMESPACES_OF_PYTORCH = ("aten", "prims")

DispatchMode = TorchDispatchMode
"""While such a mode is entered, PyTorch hands each operator to its `__torch_dispatch__`."""


without_dispatch_modes = _disable_current_modes
without_function_modes = torch._C.DisableTorchFunction
with_function_modes = torch._C._EnableTorchFunction


@contextmanager
def without_modes() -> Iterator[None]:
    """Within this, neither a dispatch mode nor a function mode sees what PyTorch does."""
    with without_function_modes(), without_dispatch_modes():
        yield


def schema_of(overload: Any) -> torch.FunctionSchema:
    """The operator's name and arguments, and which of those it writes to or returns a view of."""
    return overload._schema


def extension_overload(function: Any) -> Any:
    """The overload, if the function is an operator that another package has added, as `torch_scatter` does."""
    if type(function) is OpOverloadPacket and str(function).partition(".")[0] not in _NAMESPACES_OF_PYTORCH:
        return getattr(function, function.overloads()[0])
    return function if type(function) is OpOverload and function.namespace not in _NAMESPACES_OF_PYTORCH else None


@cache
def composite_implementation(overload: Any) -> Callable[..., Any] | None:
    """The code that PyTorch itself runs for the operator, if that only calls other operators.

    Such an operator reaches a dispatch mode only in inference mode. It may claim to be a view and yet copy, as
    `reshape` does.
    """
    if overload.namespace == "prims":
        return getattr(overload, "prim_impl", None)
    if overload.namespace == "aten" and torch._C._dispatch_has_kernel_for_dispatch_key(overload.name(), _COMPOSITE):
        return partial(_call_composite, overload)
    return None


def _call_composite(overload: Any, /, *arguments: Any, **keywords: Any) -> Any:
    with without_function_modes():  # A function mode would call the operator anew.
        return overload._op_dk(_COMPOSITE, *arguments, **keywords)


def registered_decomposition(overload: Any) -> Callable[..., Any] | None:
    """The operator in terms of simpler ones, as PyTorch's compiler has it."""
    return decomposition_table.get(overload)


@contextmanager
def also_in_backward_passes(mode: TorchFunctionMode) -> Iterator[None]:
    """Enter the mode for the backward pass itself, which may run the model's own hooks and `backward` methods.

    PyTorch leaves a function mode for as long as that mode handles a call, such as one of `torch.autograd.grad`.
    """
    run_backward = torch.autograd._engine_run_backward

    def run_backward_in_mode(*arguments: Any, **keywords: Any) -> Any:
        with mode:
            return run_backward(*arguments, **keywords)

    torch.autograd._engine_run_backward = run_backward_in_mode
    try:
        yield
    finally:
        torch.autograd._engine_run_backward = run_backward


def stored_values(tensor: Tensor) -> Tensor:
    """The dense tensor that holds a tensor's values: itself, unless it is sparse."""
    if tensor.layout == torch.strided:
        return tensor
    return tensor._values() if tensor.is_sparse else tensor.values()


def stored_indices(tensor: Tensor) -> Tensor:
    """The indices of a sparse COO tensor, even if it repeats a position."""
    return tensor._indices()


def padding_row_of(node: Any) -> int | None:
    """If this node of autograd's graph looks up an embedding, the row of the table that it gives no gradient."""
    row = getattr(node, "_saved_padding_idx", None)
    return row if row is not None and 0 <= row < 2**63 else None  # -1, for none, is saved without its sign.


def leaf_of(node: Any) -> Tensor | None:
    """If this node of autograd's graph collects the gradient of a tensor, that tensor."""
    return getattr(node, "variable", None)
