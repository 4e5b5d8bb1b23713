"""From a specification to a module. A user's is built as their program would build it, and only then converted."""

import copy
import importlib
import inspect
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from lgpe_cli.models.batch import TorchGraph, blaming, is_typed
from lgpe_cli.models.calls import takes_whole_batch
from lgpe_cli.models.checkpoint import load_checkpoint
from lgpe_cli.models.copying import copied
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks import spe
from lgpe_cli.networks.batch import Shape
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.networks.published import conversions
from lgpe_cli.residues.precision import default_dtype
from lgpe_cli.residues.self_test import require_working_libraries
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option
from lgpe_cli.support.user_files import FILES_READ

_HIDDEN_WIDTH = 16
_LONGEST_SHOWN = 60
_INPUT_WIDTH_NAMES = ("in_dim", "in_channels")
_OUTPUT_WIDTH_NAMES = ("out_dim", "out_channels")
_GEOMETRIC_NAMES = {"layers": "num_layers", "width": "hidden_channels"}
"""What PyTorch Geometric calls our options for the depth and the width."""
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)

Parameters = Mapping[str, inspect.Parameter]

_default_dtypes: dict[str, torch.dtype] = {}
"""PyTorch's default dtype as each user's file left it when it was imported, by the digest of the code."""
_shares_its_modules: dict[str, bool] = {}
"""Likewise, whether a source hands out weights that it, or its caller, still holds. Then its module is copied."""


@dataclass(frozen=True)
class BuiltModule:
    """A new module, in the precision that it was built with."""

    module: nn.Module
    description: str
    """How it was made, as a note shows it."""
    takes_input_width: bool = False
    is_factory: bool = False
    """Whether the source has the form `factory(in_dim, out_dim)`, and its module takes the whole batch."""


def build(spec: ModelSpec, shape: Shape) -> BuiltModule:
    """A new module, with weights from PyTorch's current random state or from the checkpoint.

    `shape.x` is the whole width of `x`. The user's own objects are never changed.
    """
    if spec.code is None:
        require_working_libraries()
        with default_dtype(getattr(torch, spec.recipe.dtype)):
            return BuiltModule(built_in_network(spec, shape), spec.model)
    source = _imported_source(spec)
    with default_dtype(_users_default_dtype(spec)):
        require_working_libraries()
        built = _from_source(spec, source, shape)
    if spec.checkpoint:
        load_checkpoint(spec.checkpoint, built.module)
    if switches_modes_itself(built.module):
        _start_training(built.module, spec.label)
    return built


def switches_modes_itself(module: nn.Module) -> bool:
    """Whether some part has a `train` or an `eval` of its own."""
    kinds = {type(part) for part in module.modules()}
    return any(kind.train is not nn.Module.train or kind.eval is not nn.Module.eval for kind in kinds)


def _start_training(module: nn.Module, label: str) -> None:
    """It may unfreeze parameters on the way, or freeze some. Those that are trainable in either mode stay so."""
    trainable = [parameter for parameter in module.parameters() if parameter.requires_grad]
    with blaming(label, "in its train()"):
        module.train()
    for parameter in trainable:
        parameter.requires_grad = True


def with_metadata(spec: ModelSpec, sample: TorchGraph) -> ModelSpec:
    """A source that needs `metadata`, as PyTorch Geometric's typed layers do, gets the sample's types and relations."""
    source = _imported_source(spec)
    parameter = None if isinstance(source, nn.Module) else inspect.signature(source).parameters.get("metadata")
    if parameter is None or not _is_required(parameter) or not is_typed(sample):
        return spec
    return replace(spec, arguments={"metadata": sample.metadata(), **spec.arguments})


def precision_of(module: nn.Module) -> torch.dtype:
    """The dtype of the module's first floats. One that holds none computes in float32, as its inputs come."""
    tensors = (*module.parameters(), *module.buffers())
    return next((tensor.dtype for tensor in tensors if tensor.is_floating_point()), torch.float32)


def stated_widths(module: nn.Module) -> list[int]:
    """The widths of input that the module and its layers say they take, in the order of the layers."""
    widths = []
    for part in module.modules():
        for name in (*_INPUT_WIDTH_NAMES, "in_features", "channels", "num_features"):
            width = getattr(part, name, None)
            width = width[0] if type(width) in (tuple, list) and width else width
            if type(width) is int and width > 0:
                widths.append(width)
    return list(dict.fromkeys(widths))


@contextmanager
def fixed_seeds() -> Iterator[None]:
    """Seed the global generators, and put them back afterwards."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            random.seed(0)
            np.random.seed(0)
            torch.default_generator.manual_seed(0)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


# Our own networks, and the learned encoding `spe` in front of any model.


def built_in_network(spec: ModelSpec, shape: Shape) -> nn.Module:
    """A new network for an `inner_shape`, with weights drawn from PyTorch's current random state."""
    package = "lgpe_cli.networks.published" if spec.as_published else "lgpe_cli.networks"
    module, name = MODELS[spec.model].network.split(".")
    return getattr(importlib.import_module(f"{package}.{module}"), name)(shape, spec.recipe)


def with_learned_encoding(spec: ModelSpec, network: nn.Module) -> nn.Module:
    if spec.kind != "spe":
        return network
    f = conversions.EigenvalueDeepSets(spec.recipe) if spec.as_published else spe.EigenvalueDeepSets()
    return spe.SPE(network, f)


def inner_shape(spec: ModelSpec, shape: Shape) -> Shape:
    """What the model itself is given, once a learned encoding has been computed."""
    if spec.kind != "spe":
        return shape
    return replace(shape, rpe=spec.recipe.deepset_channels if spec.as_published else spe.CHANNELS)


# A user's source. Its arguments are bound by name only: a guess that happens to run would be another model.


def _imported_source(spec: ModelSpec) -> Callable[..., Any]:
    assert spec.code
    with default_dtype(_users_default_dtype(spec)):
        source = spec.code.function()
        if not spec.code.is_live:
            _default_dtypes.setdefault(spec.code.digest, torch.get_default_dtype())
    return source


def _users_default_dtype(spec: ModelSpec) -> torch.dtype:
    assert spec.code
    return _default_dtypes.get(spec.code.digest, getattr(torch, spec.default_dtype))


def _from_source(spec: ModelSpec, source: Callable[..., Any], shape: Shape) -> BuiltModule:
    if isinstance(source, nn.Module):
        module = _uncompiled(source)
        return BuiltModule(copied(module, spec.label), f"a copy of the {type(module).__name__}")
    parameters = inspect.signature(source).parameters
    stated = _under_the_sources_names(spec.arguments, parameters)
    required = [name for name, parameter in parameters.items() if _is_required(parameter)]
    optional_widths = _optional_widths(shape)
    widths = dict.fromkeys(_INPUT_WIDTH_NAMES, shape.x) | {"hidden_channels": _HIDDEN_WIDTH} | optional_widths
    arguments = {name: widths[name] for name in parameters if name in _INPUT_WIDTH_NAMES} | stated
    arguments = {name: widths[name] for name in required if name in widths} | arguments
    if missing := [name for name in required if name not in arguments]:
        way_out = f"give each as {option(model_arg={missing[0]: ...})}, or name the two widths in_dim and out_dim"
        if "metadata" in missing:
            way_out = f"a HeteroData, as {option('like')} or as the graphs, gives it the metadata"
        raise InputError(f"{spec.label} needs {', '.join(missing)}; {way_out}")

    takes_input_width = any(name in parameters and name not in stated for name in _INPUT_WIDTH_NAMES)
    # A factory gets its widths even where it has defaults, unless given weights have fixed them.
    if _starts_with_two_widths(parameters, stated) and not spec.trained:
        all_widths = {name: width for name, width in optional_widths.items() if name in parameters} | arguments
        built = _constructed(spec, source, parameters, all_widths)
        is_factory = takes_whole_batch(built.module)
        if is_factory or all_widths == arguments:
            return replace(built, takes_input_width=True, is_factory=is_factory and not spec.call)
    return replace(_constructed(spec, source, parameters, arguments), takes_input_width=takes_input_width)


def _optional_widths(shape: Shape) -> dict[str, int]:
    encodings = {"ape_dim": shape.ape, "rpe_dim": shape.rpe, "edge_dim": shape.edge_labels}
    return dict.fromkeys(_OUTPUT_WIDTH_NAMES, shape.out) | encodings


def _under_the_sources_names(arguments: Mapping[str, Any], parameters: Parameters) -> dict[str, Any]:
    renamed = {
        ours: theirs for ours, theirs in _GEOMETRIC_NAMES.items() if ours not in parameters and theirs in parameters
    }
    return {renamed.get(name, name): value for name, value in arguments.items()}


def _starts_with_two_widths(parameters: Parameters, stated: Mapping[str, Any]) -> bool:
    first, second, *_ = *parameters, "", ""
    return first in _INPUT_WIDTH_NAMES and second in _OUTPUT_WIDTH_NAMES and not {first, second} & stated.keys()


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind not in _VARIADIC


def _constructed(
    spec: ModelSpec, source: Callable[..., Any], parameters: Parameters, arguments: Mapping[str, Any]
) -> BuiltModule:
    code = spec.code
    assert code
    in_order = {name: arguments[name] for name in parameters if name in arguments} | dict(arguments)
    shown = ", ".join(f"{name}={_short(value)}" for name, value in in_order.items())
    description = f"{getattr(source, '__name__', type(source).__name__)}({shown})"

    FILES_READ.watch_named(in_order.values())

    def construct() -> nn.Module:
        with blaming(code.spec, f"building the model as {description}"):
            keywords = copy.deepcopy(in_order)
            positional = [keywords.pop(p.name, p.default) for p in parameters.values() if p.kind is p.POSITIONAL_ONLY]
            module = source(*positional, **keywords)
        if not isinstance(module, nn.Module):
            raise InputError(f"{code.spec} returned {type(module).__name__}, not a torch.nn.Module")
        return _uncompiled(module)

    module = construct()
    if code.digest not in _shares_its_modules:
        with fixed_seeds():
            _shares_its_modules[code.digest] = not _parts(module).isdisjoint(_parts(construct()))
    return BuiltModule(copied(module, spec.label) if _shares_its_modules[code.digest] else module, description)


def _uncompiled(module: nn.Module) -> nn.Module:
    """The wrapper of `torch.compile` hides the parameters of `forward`, and would compile again for each size."""
    return dict(module.named_children()).get("_orig_mod", module)


def _parts(module: nn.Module) -> set[int]:
    return {id(part) for part in (module, *module.parameters(), *module.buffers())}


def _short(value: Any) -> str:
    if not isinstance(value, int | float | str | list | tuple | None):
        return type(value).__name__
    return repr(value) if len(repr(value)) <= _LONGEST_SHOWN else f"{repr(value)[:_LONGEST_SHOWN]}…"
