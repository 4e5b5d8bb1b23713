"""From a user's source to a module: a built one is copied, and a class or a function gets the widths that it names."""

import copy
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.models.batch import ModelFailed, explained
from lgpe_cli.models.calls import takes_whole_batch
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape
from lgpe_cli.support.errors import InputError

HIDDEN_WIDTH = 16

_INPUTS = ("in_dim", "in_channels")
_OUTPUTS = ("out_dim", "out_channels")
_HIDDEN = "hidden_channels"
_LIKE_AN_INPUT = re.compile(r"(.*_)?(i|n?in|inputs?|n?feats?|features)(_.*)?")
_OTHER_NAMES = {"layers": "num_layers", "width": _HIDDEN}
"""What PyTorch Geometric calls `--layers` and `--width`."""
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Built:
    module: nn.Module
    text: str
    """How it was made, as a note shows it."""
    takes_width: bool = False
    """Whether it was built for the width of the input."""
    is_factory: bool = False
    """Whether the source has the form `factory(in_dim, out_dim)`, and its module takes the whole batch."""
    precision: torch.dtype = torch.float64
    """That of the weights that it came with."""


def build_source(spec: ModelSpec, shape: Shape) -> Built:
    """A new module. `shape.x` is the whole width of `x`. The user's own objects are never changed."""
    assert spec.code
    source = spec.code.function()
    if isinstance(source, nn.Module):
        return Built(copied(source, spec.label), f"a copy of the {type(source).__name__}")
    parameters = inspect.signature(source).parameters
    given = _under_own_names(spec.arguments, parameters)
    by_name = _widths_by_name(parameters, shape) | given
    missing = [p.name for p in parameters.values() if _is_required(p) and p.name not in by_name]
    advice = f"{spec.label} needs {', '.join(missing)}; give each as --model-arg {missing[0]}=VALUE" if missing else ""

    # Given weights fix the widths, so then a default is better than our guess.
    if _has_two_widths(parameters, given) and (missing or not spec.usage.trained):
        named = {name: width for name, width in _further_widths(shape).items() if name in parameters}
        keywords = {name: by_name[name] for name in list(parameters)[2:] if name in by_name} | named | given
        if not set(missing) - set(list(parameters)[:2]):
            module = _try_factory(spec, source, shape, keywords, advice)
            if takes_whole_batch(module) or (spec.usage.call and missing):
                return Built(module, _text(source, [shape.x, shape.out], keywords), True, not spec.usage.call)
    if missing:
        raise InputError(advice)
    takes_width = any(name in parameters and name not in given for name in _INPUTS)
    return Built(_construct(spec, source, [], by_name), _text(source, [], by_name), takes_width)


def copied(module: nn.Module, label: str) -> nn.Module:
    """A deep copy. PyTorch refuses one of a tensor that was computed from weights, and of a lazy buffer."""
    plain = (x for part in module.modules() for x in vars(part).values() if isinstance(x, Tensor))
    copies: dict[int, Any] = {id(x): x.detach().clone() for x in plain if not x.is_leaf}
    copies |= {id(x): nn.UninitializedBuffer() for x in module.buffers() if nn.parameter.is_lazy(x)}
    with explained(label, "to be copied"):
        return copy.deepcopy(module, copies)


def stated_widths(module: nn.Module) -> list[int]:
    """The widths of input that the module and its layers say they take, in the order of the layers."""
    widths = []
    for part in module.modules():
        for name in (*_INPUTS, "in_features", "channels", "num_features"):
            width = getattr(part, name, None)
            width = width[0] if isinstance(width, tuple | list) and width else width
            if type(width) is int and width > 0:
                widths.append(width)
    return list(dict.fromkeys(widths))


def _try_factory(spec: ModelSpec, source: Callable, shape: Shape, keywords: dict[str, Any], advice: str) -> nn.Module:
    try:
        return _construct(spec, source, [shape.x, shape.out], keywords)
    except ModelFailed as error:
        if not advice:
            raise
        raise ModelFailed(f"{error}; unless its first two parameters are its widths, {advice}") from error


def _construct(spec: ModelSpec, source: Callable, widths: list[int], keywords: dict[str, Any]) -> nn.Module:
    assert spec.code
    with explained(spec.code.spec, f"building the model as {_text(source, widths, keywords)}"):
        module = source(*widths, **copy.deepcopy(keywords))
    if not isinstance(module, nn.Module):
        raise InputError(f"{spec.code.spec} returned {type(module).__name__}, not a torch.nn.Module")
    # A function of the running program may hand out a module that its caller still needs.
    return copied(module, spec.label) if spec.code.is_live else module


def _under_own_names(arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {ours: theirs for ours, theirs in _OTHER_NAMES.items() if ours not in parameters and theirs in parameters}
    return {renamed.get(name, name): value for name, value in arguments.items()}


def _widths_by_name(parameters: Mapping[str, inspect.Parameter], shape: Shape) -> dict[str, Any]:
    if_required = dict.fromkeys(_OUTPUTS, shape.out) | {_HIDDEN: HIDDEN_WIDTH} | _further_widths(shape)
    widths = {name: shape.x for name in _INPUTS if name in parameters}
    return widths | {
        name: if_required[name] for name, p in parameters.items() if name in if_required and _is_required(p)
    }


def _further_widths(shape: Shape) -> dict[str, int]:
    return {"ape_dim": shape.ape, "rpe_dim": shape.rpe, "edge_dim": shape.edge_labels}


def _has_two_widths(parameters: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> bool:
    """Whether the first two parameters may be the widths of the input and of the output."""
    if any(p.kind is p.VAR_POSITIONAL for p in list(parameters.values())[:1]):
        return True
    positional = [p for p in parameters.values() if p.kind in _POSITIONAL][:2]
    if len(positional) < 2 or any(p.name in given for p in positional):
        return False
    first, second = positional
    if first.name in (*_OUTPUTS, _HIDDEN) or second.name == _HIDDEN:
        return False
    return _is_required(first) or bool(_LIKE_AN_INPUT.fullmatch(first.name))


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in _VARIADIC


def _text(source: Callable, widths: list[int], keywords: Mapping[str, Any]) -> str:
    arguments = [*map(str, widths), *(f"{name}={_short(value)}" for name, value in keywords.items())]
    return f"{getattr(source, '__name__', type(source).__name__)}({', '.join(arguments)})"


def _short(value: Any) -> str:
    return repr(value) if isinstance(value, int | float | str | list | tuple | None) else type(value).__name__
