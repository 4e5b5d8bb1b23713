"""What a module keeps beside its weights: buffers, caches, counters and generators of random numbers."""

import pickle
import random
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.models.weights import PYTORCHS_ATTRIBUTES, RUNNING_STATISTICS

_FAR = 2**7 * 3**2 * 5**4 * 7
"""How far a long training might take a number that a few passes have changed. The usual periods all divide it."""
_LONG_HISTORY = 10_000
"""And so many times longer it might make a list."""
_DEEPEST_MEMBER = 3
_MOST_MEMBERS = 64
_LIBRARIES = ("torch.", "torch_geometric.", "logging")
"""Their helper objects hold nothing that a model computes with."""
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, torch.Generator)


@dataclass(frozen=True)
class Entry:
    """One value that a module keeps, and where."""

    holder: Any
    """A submodule, or else a dictionary or a list."""
    key: Any
    value: Any
    content: Any
    """What shows a change in place: the bytes of a tensor, or the length of a container."""

    def put(self, value: Any) -> None:
        if isinstance(self.holder, nn.Module):
            setattr(self.holder, self.key, value)
        else:
            self.holder[self.key] = value


ModuleState = dict[str, Entry]
"""By path, such as `layers.0.steps`."""


def state_of(module: nn.Module) -> ModuleState:
    return {path: Entry(holder, key, value, _content_of(value)) for path, holder, key, value in _kept_by(module)}


def frozen_parameters(module: nn.Module) -> ModuleState:
    return {
        f"{prefix}.{name}".lstrip("."): Entry(part, name, parameter, bytes_of(parameter))
        for prefix, part in module.named_modules()
        for name, parameter in part.named_parameters(recurse=False)
        if not parameter.requires_grad and not nn.parameter.is_lazy(parameter)
    }


def changed_paths(before: ModuleState, after: ModuleState) -> list[str]:
    return [path for path, entry in after.items() if path not in before or not _is_same(before[path], entry)]


def bytes_of(tensor: Tensor) -> bytes:
    """What shows a write in place, also one through `.data`."""
    return tensor.detach().to_dense().contiguous().reshape(-1).view(torch.uint8).numpy(force=True).tobytes()


def random_state(module: nn.Module) -> list[Any]:
    """Of the libraries' generators, and of those that the module or the files of its classes keep."""
    values = [value for *_, value in _kept_by(module)]
    for kind in dict.fromkeys(type(part) for part in module.modules()):
        values += getattr(vars(kind).get("forward"), "__globals__", {}).values()
    own_generators = [value for value in values if type(value) in _GENERATORS]
    return [_state_of_generator(one) for one in (random, np.random, torch.default_generator, *own_generators)]


@contextmanager
def pushed_far(before: ModuleState, after: ModuleState, paths: Sequence[str]) -> Iterator[None]:
    """Within the block, these entries are where a long training might take them. Some may belong to the user."""
    with ExitStack() as undo:
        for path in paths:
            entry = after[path]
            far = _far_value(before.get(path, entry), entry)
            if far is not None:
                entry.put(far)
                undo.callback(entry.put, entry.value)
        yield


@contextmanager
def emptied(entries: ModuleState, remove: bool) -> Iterator[None]:
    """Within the block these entries are as a cache is before its first use: None, or else not there at all."""
    with ExitStack() as undo:
        for entry in entries.values():
            undo.callback(entry.put, entry.value)
            entry.put(None)
            if remove and not isinstance(entry.holder, list):
                members = vars(entry.holder) if isinstance(entry.holder, nn.Module) else entry.holder
                members.pop(entry.key, None)  # A buffer is not among them, and stays None.
        yield


def _far_value(old: Entry, new: Entry) -> Any:
    """A list gets long, and a number that shrinks gets to 0. A counter reaches `_FAR` at the next pass but one."""
    value = new.value
    if type(value) in (list, deque):
        return value * _LONG_HISTORY if len(value) <= _MOST_MEMBERS else None
    if type(value) is Tensor and value.layout == torch.strided and value.dtype != torch.bool:
        value = value.detach()
    elif type(value) not in (int, float):
        return None
    if torch.as_tensor(value).numel() != 1:
        return value + _FAR
    if abs(value) < abs(_number_in(old)):
        return value * 0
    return value * 0 + (_FAR - 2) if abs(value) % 1 == 0 else value + _FAR


def _number_in(entry: Entry) -> float:
    """The one number that it held when it was recorded, or else 0."""
    if isinstance(entry.value, Tensor) and entry.value.numel() == 1:
        return torch.frombuffer(bytearray(entry.content), dtype=entry.value.dtype).item()
    return entry.value if type(entry.value) in (int, float) else 0


def _kept_by(module: nn.Module) -> Iterator[tuple[str, Any, Any, Any]]:
    """The path, the holder, the key and the value of each thing, also within containers and helper objects."""
    for prefix, part in module.named_modules():
        buffers = [(name, x) for name, x in part.named_buffers(recurse=False) if name not in RUNNING_STATISTICS]
        for name, value in (*buffers, *vars(part).items()):
            if name not in PYTORCHS_ATTRIBUTES:
                yield from _with_members(f"{prefix}.{name}".lstrip("."), part, name, value, depth=0)


def _with_members(path: str, holder: Any, key: Any, value: Any, depth: int) -> Iterator[tuple[str, Any, Any, Any]]:
    if value is None:
        return
    yield path, holder, key, value
    members = value if isinstance(value, dict | list) else vars(value) if _is_helper_object(value) else None
    if members and depth < _DEEPEST_MEMBER:
        pairs = members.items() if isinstance(members, dict) else enumerate(members)
        for name, member in islice(pairs, _MOST_MEMBERS):
            step = f"[{name!r}]" if members is value else f".{name}"
            yield from _with_members(path + step, members, name, member, depth + 1)


def _is_helper_object(value: Any) -> bool:
    is_code_or_tensor = isinstance(value, nn.Module | Tensor | ModuleType | type)
    return not is_code_or_tensor and hasattr(value, "__dict__") and not type(value).__module__.startswith(_LIBRARIES)


def _content_of(value: Any) -> Any:
    if isinstance(value, Tensor) and not nn.parameter.is_lazy(value):
        return bytes_of(value)
    return len(value) if isinstance(value, list | deque | dict | set) else None


def _is_same(old: Entry, new: Entry) -> bool:
    is_plain = type(old.value) is type(new.value) and isinstance(new.value, int | float | bytes | str)
    return old.content == new.content and (old.value is new.value or (is_plain and old.value == new.value))


def _state_of_generator(generator: Any) -> Any:
    if isinstance(generator, torch.Generator):
        return bytes_of(generator.get_state())
    if isinstance(generator, np.random.Generator):
        return pickle.dumps(generator.bit_generator.state)
    return pickle.dumps(generator.get_state() if hasattr(generator, "get_state") else generator.getstate())
