"""Copying a module, and changing its precision, so that it still computes what the user's own module does."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import CellType, FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.models.batch import blaming


@dataclass(frozen=True)
class ViewOfParameter:
    """A tensor that shares the memory of a parameter, its owner. Training moves the two together."""

    submodule: str
    name: str
    owner: str
    shape: Sequence[int]
    strides: Sequence[int]
    offset: int
    """From the owner's first entry."""


def copied(module: nn.Module, label: str) -> nn.Module:
    """A deep copy, with what `copy.deepcopy` gets wrong put right.

    It refuses a tensor that was computed from weights, and a lazy buffer. The copy of a computed tensor still needs
    gradients, so that it is found to be loose if the model reads it.
    """
    attributes = [value for part in module.modules() for value in _attributes(part)]
    computed = [x for x in attributes if isinstance(x, Tensor) and not x.is_leaf]
    closures = [x for x in attributes if isinstance(x, FunctionType) and x.__closure__]
    copies: dict[int, Any] = {id(x): x.detach().clone().requires_grad_() for x in computed}
    copies |= {id(x): nn.UninitializedBuffer() for x in module.buffers() if nn.parameter.is_lazy(x)}
    copies |= {id(function): _with_empty_cells(function) for function in closures}
    with blaming(label, "to be copied"):
        duplicate = copy.deepcopy(module, copies)

    # A lambda or a hook that speaks of `self` must now mean the copy.
    for function in closures:
        for cell, new_cell in zip(function.__closure__ or (), copies[id(function)].__closure__, strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                new_cell.cell_contents = copies.get(id(cell.cell_contents), cell.cell_contents)
    for parameter in duplicate.parameters():
        if not parameter.is_leaf:  # TorchScript copies its parameters as steps of a computation.
            parameter.detach_().requires_grad_()
    _share_memory_again(duplicate, _views_of_parameters(module))
    return duplicate


def convert(module: nn.Module, dtype: torch.dtype, device: str) -> None:
    """Put the module in this precision and on this device, with the tensors that it keeps outside its buffers."""

    def converted(tensor: Tensor) -> Tensor:
        kind = dtype.to_complex() if tensor.is_complex() else dtype if tensor.is_floating_point() else tensor.dtype
        return tensor.to(device, kind)

    views = _views_of_parameters(module)
    complex_values = [(x, x.data) for x in (*module.parameters(), *module.buffers()) if x.is_complex()]
    for tensor, _ in complex_values:  # `Module.to` would drop their imaginary parts.
        tensor.data = torch.empty(0, dtype=dtype)
    module.to(device, dtype)
    for tensor, values in complex_values:
        tensor.data = converted(values)
    for part in module.modules():
        for name, value in vars(part).items():
            if isinstance(value, Tensor) and not nn.parameter.is_lazy(value):
                vars(part)[name] = converted(value.detach()).requires_grad_(value.requires_grad)
    _share_memory_again(module, views)


def load_lazy_state(module: nn.Module, state: Mapping[str, Any]) -> None:
    """Give an unused module the weights that its twin made on a first graph.

    The lazy layers of PyTorch and PyTorch Geometric take their shapes as they load. A user's own may not.
    """
    for name, tensor in (*module.named_parameters(), *module.named_buffers()):
        holder = module.get_submodule(name.rpartition(".")[0])
        was_made = nn.parameter.is_lazy(tensor) and not nn.parameter.is_lazy(state.get(name, tensor))
        if was_made and not hasattr(holder, "initialize_parameters"):
            tensor.materialize(state[name].shape)  # type: ignore[attr-defined]
    module.load_state_dict(state)


def _attributes(part: nn.Module) -> Iterator[Any]:
    """With the members of its lists and dictionaries, among which are its hooks."""
    for value in vars(part).values():
        yield from value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]


def _with_empty_cells(function: FunctionType) -> FunctionType:
    cells = tuple(CellType() for _ in function.__closure__ or ())
    new = FunctionType(function.__code__, function.__globals__, function.__name__, function.__defaults__, cells)
    new.__kwdefaults__ = function.__kwdefaults__
    vars(new).update(vars(function))
    return new


def _views_of_parameters(module: nn.Module) -> list[ViewOfParameter]:
    """Such as `self.weight.detach()`, or its `numpy()`, or a layer tied by `b.weight.data = a.weight.data`."""
    held = [
        (prefix, name, value)
        for prefix, part in module.named_modules()
        for members in (vars(part).items(), part.named_buffers(recurse=False), part.named_parameters(recurse=False))
        for name, member in members
        if _address(value := _tensor_behind(member)) and (isinstance(value, nn.Parameter) or not value.requires_grad)
    ]
    parameters_at: dict[int, list[tuple[str, Tensor]]] = defaultdict(list)
    for name, value in module.named_parameters():
        parameters_at[_address(value)].append((name, value))
    views = []
    for prefix, name, view in held:
        owners = [(owner, x) for owner, x in parameters_at[_address(view)] if _lies_within(view, x)]
        # All tensors of a tie get the same owner: the largest parameter, and a trainable one if there is a choice.
        owner, parameter = max(owners, key=lambda one: (one[1].numel(), one[1].requires_grad), default=("", view))
        if parameter is not view:
            offset = int(view.storage_offset() - parameter.storage_offset())
            views.append(ViewOfParameter(prefix, name, owner, view.shape, view.stride(), offset))
    return views


def _tensor_behind(value: Any) -> Any:
    """The tensor whose `numpy()` this is, or else the value itself."""
    return value.base if isinstance(value, np.ndarray) and isinstance(value.base, Tensor) else value


def _address(value: Any) -> int:
    """Of a tensor's memory; 0 for whatever has none."""
    has_memory = isinstance(value, Tensor) and value.layout == torch.strided and not nn.parameter.is_lazy(value)
    return value.untyped_storage().data_ptr() if has_memory and value.numel() else 0


def _lies_within(view: Tensor, parameter: Tensor) -> bool:
    """For two tensors on one block of memory. A copy of a parameter with gaps would close them."""
    inner, outer = _span(view), _span(parameter)
    has_no_gaps = len(outer) == parameter.numel()
    return view.dtype == parameter.dtype and has_no_gaps and outer.start <= inner.start and inner.stop <= outer.stop


def _span(tensor: Tensor) -> range:
    """The places in its block of memory from the tensor's first entry to its last."""
    start = int(tensor.storage_offset())
    last = start + sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return range(start, last + 1)


def _share_memory_again(module: nn.Module, views: Sequence[ViewOfParameter]) -> None:
    parameters = dict(module.named_parameters()) if views else {}
    for view in views:
        owner = parameters[view.owner].detach()
        shared = owner.as_strided(view.shape, view.strides, owner.storage_offset() + view.offset)
        holder = module.get_submodule(view.submodule)
        if isinstance(getattr(holder, view.name), np.ndarray):
            setattr(holder, view.name, shared.numpy(force=True))
        else:
            getattr(holder, view.name).data = shared
