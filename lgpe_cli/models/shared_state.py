"""What a model's code keeps outside the module: in its classes, in the globals that it names, and in `functools.cache`.

A new module does not start without it. So the check `repeatable` puts it back to how it was before any graph ran.
"""

import copy
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from torch import nn

_LIBRARIES = ("torch", "torch_geometric", "lgpe_cli", "builtins", "abc", "typing")
"""Their classes keep nothing of a graph."""
_CONTAINERS = (dict, defaultdict, OrderedDict, list, set)
_CachedFunction = type(functools.cache(print))
_WRAPPERS = (staticmethod, classmethod, _CachedFunction)

Place = tuple[Any, str]
"""A class or the globals of a file, and a name in it."""


@dataclass(frozen=True)
class SharedState:
    """As it was at one moment."""

    bindings: Sequence[tuple[Place, Any]] = ()
    contents: Sequence[tuple[Any, Any]] = ()
    """Each dictionary, list or set, with a shallow copy."""
    cache_sizes: Sequence[tuple[Any, int]] = ()
    """Each function with a cache, with the number of results that it held."""

    @classmethod
    def of(cls, module: nn.Module) -> "SharedState":
        every_kind = dict.fromkeys(kind for part in module.modules() for kind in type(part).__mro__)
        kinds = [kind for kind in every_kind if _package(kind.__module__) not in _LIBRARIES]
        bindings: list[tuple[Place, Any]] = [((kind, name), x) for kind in kinds for name, x in vars(kind).items()]
        values = [value for _, value in bindings]
        for function in _functions_behind(values, {_package(kind.__module__) for kind in kinds}):
            named = _globals_named_by(function)
            bindings += [((function.__globals__, name), value) for name, value in named.items()]
            values += [*named.values(), *(function.__defaults__ or ())]
        contents = [(value, copy.copy(value)) for value in values if type(value) in _CONTAINERS]
        cached: list[Any] = [value for value in values if isinstance(value, _CachedFunction)]
        return cls(bindings, contents, [(function, function.cache_info().currsize) for function in cached])

    def has_changed(self) -> bool:
        """Whether some dictionary, list, set or cache has another size."""
        sizes = [(len(container), len(members)) for container, members in self.contents]
        sizes += [(function.cache_info().currsize, size) for function, size in self.cache_sizes]
        return any(now != before for now, before in sizes)

    def put_back(self) -> None:
        for (holder, name), value in self.bindings:
            if isinstance(holder, dict):
                holder[name] = value
            elif vars(holder).get(name) is not value:
                setattr(holder, name, value)
        for container, members in self.contents:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(members)
        for function, size in self.cache_sizes:
            if function.cache_info().currsize != size:
                function.cache_clear()


def _functions_behind(values: Sequence[Any], packages: set[str]) -> set[FunctionType]:
    """The functions of these packages that are among the values, or that such a function names."""
    functions: set[FunctionType] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        if isinstance(value, _WRAPPERS):
            pending.append(value.__wrapped__)
        elif isinstance(value, FunctionType) and value not in functions:
            pending.append(getattr(value, "__wrapped__", None))  # As under `@torch.no_grad()`.
            if _package(value.__module__) in packages:
                functions.add(value)
                pending += _globals_named_by(value).values()
    return functions


def _package(module_name: str | None) -> str:
    return (module_name or "").partition(".")[0]


def _globals_named_by(function: FunctionType) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in _names_in(function.__code__) if name in function.__globals__}


def _names_in(code: CodeType) -> Iterator[str]:
    """Also in its lambdas and comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
