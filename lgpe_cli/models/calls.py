"""The ways to call a module, and those that its `forward` suggests."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn

from lgpe_cli.models.batch import DATA_CLASS, ModelFailed, Roles, TorchGraph, dense_batch, flat_batch, geometric_batch
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.usercode import UserCode

Collate = Callable[[Sequence[TorchGraph], Roles], Any]

_ADJACENCY = ("adj", "adjacency")
_SPARSE_ADJACENCY = "adj_t"
_ADDED_TO_EACH_GRAPH = ("ape", "num_nodes", DATA_CLASS)
COUNTS_OF_GRAPHS = ("batch_size", "dim_size", "num_graphs")
MADE_FOR_EACH_BATCH = {"batch", "index", "ptr", "num_nodes", "mask", *COUNTS_OF_GRAPHS, *_ADJACENCY, _SPARSE_ADJACENCY}


@dataclass(frozen=True)
class Call:
    """`apply(module, collate(graphs, roles))` runs a module on some graphs."""

    description: str
    """As a note shows it."""
    collate: Collate
    apply: Callable[[nn.Module, Any], Any]
    shows_graphs: bool = True
    """Whether it tells the model which nodes of a batch are whose."""


DENSE = Call("with a dense batch", dense_batch, lambda module, batch: module(batch))
GEOMETRIC = Call("with a PyTorch Geometric batch", geometric_batch, lambda module, batch: module(batch))
_BY_BATCH_FORMAT = {"dense": DENSE, "pyg": GEOMETRIC}
"""The calls with a whole batch, by the `batch_format` that a module may state."""


def takes_whole_batch(module: nn.Module) -> bool:
    """Whether `forward` has one required parameter, which is not plainly the `x` of a layer."""
    required, optional = parameters_of(module)
    if required == ["x"] and {"batch", "index", "edge_index"} & set(optional):
        return False
    return len(required) == 1 or not (required or optional)


def parameters_of(module: nn.Module) -> tuple[list[str], list[str]]:
    """The names of the required parameters of `forward`, and of the optional ones."""
    if isinstance(module, torch.jit.ScriptModule):
        declared = cast(Any, module.forward).schema.arguments[1:]
        has_default = {argument.name: argument.has_default_value() for argument in declared}
    else:
        named = inspect.signature(module.forward).parameters.values()
        variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        has_default = {p.name: p.default is not p.empty for p in named if p.kind not in variadic}
    required = [name for name, optional in has_default.items() if not optional]
    return required, [name for name in has_default if name not in required]


def likely_calls(module: nn.Module, own_call: UserCode | None, attributes: set[str], geometric: bool) -> Iterator[Call]:
    """The calls to try, the likeliest first. `geometric` says that the data suggests PyTorch Geometric's batches."""
    stated = getattr(module, "batch_format", None)
    if stated is not None and stated not in _BY_BATCH_FORMAT:
        raise unknown("batch_format", stated, _BY_BATCH_FORMAT)
    if own_call:
        yield Call(f"by {own_call.spec}", _BY_BATCH_FORMAT[stated or "pyg"].collate, own_call.function())
        return
    required, optional = parameters_of(module)
    if takes_whole_batch(module):
        if stated:
            yield _BY_BATCH_FORMAT[stated]
            return
        yield from (GEOMETRIC, DENSE) if geometric or _passes_messages(module) else (DENSE, GEOMETRIC)
        if not required or required[0] not in attributes:
            return
    if _takes_any_keyword(module):  # It may look for the other attributes among those, or pass them on and fail.
        further = sorted(attributes - {*required, *optional, *_ADDED_TO_EACH_GRAPH})
        for names in ([*further, "batch"], further) if further else ():
            yield from _calls_by_name(required, list(dict.fromkeys([*optional, *names])), attributes)
    yield from _calls_by_name(required, optional, attributes)


def _takes_any_keyword(module: nn.Module) -> bool:
    if isinstance(module, torch.jit.ScriptModule):
        return False
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(module.forward).parameters.values())


def _calls_by_name(required: list[str], optional: list[str], attributes: set[str]) -> Iterator[Call]:
    offered = attributes | MADE_FOR_EACH_BATCH
    if missing := [name for name in required if name not in offered]:
        present = sorted(attributes - {"ape", "num_nodes"})
        raise ModelFailed(f"its forward needs {', '.join(missing)}, and the graphs have {', '.join(present)}")
    if set(required) & {*_ADJACENCY, "mask"}:
        has_dense_form = {"x", "mask", *_ADJACENCY} | (attributes & {"edge_attr", "ape", "eigenvalues"})
        if set(required) <= has_dense_form:
            yield _by_name([name for name in required + optional if name in has_dense_form], required, dense=True)
    # The arcs go in one form only, and the counts only where they are needed.
    spared = {"mask", "ptr", "num_nodes", *_ADJACENCY, _SPARSE_ADJACENCY}
    names = required + [name for name in optional if name in offered - spared]
    if "mask" not in required:
        yield _by_name(names, required, dense=False)


def _by_name(names: list[str], required: list[str], dense: bool) -> Call:
    shown = ", ".join(name if name in required else f"{name}={name}" for name in names)
    collate = partial(_dense_arguments if dense else _flat_arguments, names)
    shows_graphs = dense or not {"batch", "index", "ptr", *COUNTS_OF_GRAPHS}.isdisjoint(names)
    return Call(f"as forward({shown})", collate, lambda module, arguments: module(**arguments), shows_graphs)


def _dense_arguments(names: list[str], graphs: Sequence[TorchGraph], roles: Roles) -> dict[str, Tensor]:
    batch = dense_batch(graphs, roles)
    offered = vars(batch) | {"edge_attr": batch.edge_labels}
    return {name: offered.get(name, batch.adjacency) for name in names}


def _flat_arguments(names: list[str], graphs: Sequence[TorchGraph], roles: Roles) -> dict[str, Any]:
    flat = flat_batch(graphs, roles)
    return {name: _flat_argument(name, flat, len(graphs)) for name in names}


def _flat_argument(name: str, flat: Mapping[str, Any], graphs: int) -> Any:
    if name in flat:
        return flat[name]
    if name == "index":  # An aggregation's name for the groups of its rows.
        return flat["batch"]
    if name in COUNTS_OF_GRAPHS:
        return graphs
    if name not in (*_ADJACENCY, _SPARSE_ADJACENCY):
        raise InputError(f"some graphs have {name} and others do not")
    arcs, n = flat["edge_index"], flat["num_nodes"]
    weights = flat.get("edge_weight", flat["ape"].new_ones(arcs.shape[1]))
    if name == _SPARSE_ADJACENCY:
        by_target = torch.sparse_coo_tensor(arcs.flip(0), weights, (n, n), check_invariants=False)
        with warnings.catch_warnings(action="ignore"):  # That the format is in beta is no news to its user.
            return by_target.coalesce().to_sparse_csr()
    return weights.new_zeros(n, n).index_put(tuple(arcs), weights, accumulate=True)


def _passes_messages(module: nn.Module) -> bool:
    layers = sys.modules.get("torch_geometric.nn")
    return layers is not None and any(isinstance(part, layers.MessagePassing) for part in module.modules())
