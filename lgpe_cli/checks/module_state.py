"""What a module keeps beside its weights: buffers, caches and counters, which the checks compare across calls."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.models.weights import PYTORCHS_ATTRIBUTES, RUNNING_STATISTICS

_FAR = 2**7 * 3**2 * 5**4 * 7
"""How far a long training might take a number that a few passes have changed. The usual periods all divide it."""

ModuleState = dict[tuple[str, str], Any]
"""The numbers and tensors that the submodules keep beside their weights, by submodule and name."""


def state_of(module: nn.Module) -> ModuleState:
    state = {}
    for prefix, part in module.named_modules():
        buffers = [(name, x) for name, x in part.named_buffers(recurse=False) if name not in RUNNING_STATISTICS]
        for name, value in (*buffers, *vars(part).items()):
            if name not in PYTORCHS_ATTRIBUTES and value is not None:
                state[prefix, name] = (value, bytes_of(value)) if isinstance(value, Tensor) else value
    return state


def frozen_parameters(module: nn.Module) -> ModuleState:
    return {
        (prefix, name): bytes_of(parameter)
        for prefix, part in module.named_modules()
        for name, parameter in part.named_parameters(recurse=False)
        if not parameter.requires_grad and not nn.parameter.is_lazy(parameter)
    }


def bytes_of(tensor: Tensor) -> bytes:
    """What shows a write in place, also one through `.data`."""
    return tensor.detach().to_dense().contiguous().reshape(-1).view(torch.uint8).numpy(force=True).tobytes()


def changed_entries(before: ModuleState, after: ModuleState) -> list[tuple[str, str]]:
    return [key for key, value in after.items() if not _is_same(before.get(key), value)]


def _is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is tuple and type(new) is tuple:
        return len(old) == len(new) and all(map(_is_same, old, new))
    return isinstance(new, int | float | bytes | str) and type(old) is type(new) and old == new


def dotted_names(keys: Sequence[tuple[str, str]]) -> str:
    return ", ".join(".".join(filter(None, key)) for key in keys)


def push_far(module: nn.Module, changed: Sequence[tuple[str, str]]) -> None:
    """Move these entries as a long training might. A counter then reaches `_FAR` at the next pass but one."""
    for prefix, name in changed:
        part = module.get_submodule(prefix)
        value: Any = getattr(part, name)
        if type(value) is Tensor and value.layout == torch.strided and value.dtype != torch.bool:
            value = value.detach()
        elif type(value) not in (int, float):
            continue
        is_counter = torch.as_tensor(value).numel() == 1 and bool(abs(value) % 1 == 0)
        setattr(part, name, value * 0 + (_FAR - 2) if is_counter else value + _FAR)
