"""The tensors that a model returns, and what their rows stand for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Distribution

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.tensors import Tensors, plain_name
from lgpe_cli.graphs.typed import StoreKey, TypedTensors, store_name
from lgpe_cli.models.batch import ModelFailed, attributes_by_name, is_typed
from lgpe_cli.models.inputs import LINKS

GraphOutputs = tuple[np.ndarray, ...]
"""One graph's part of each `Output`, as (rows, channels)."""
TensorShape = tuple[int, ...]

_ONLY_OUTPUT = "the output"


class RowKind(Enum):
    """What an output has a row for."""

    GRAPH = "graph"
    NODE = "node"
    LINK = "link"
    ARC = "arc"
    OTHER = "item of its own"
    """Such as a cluster, or a node that a pre-transform made. Only the multiset of these rows counts."""

    def count(self, graph: Tensors) -> int:
        if self is RowKind.LINK:
            return graph.graph_attributes[LINKS].shape[1]
        return graph.n if self is RowKind.NODE else graph.arc_count if self is RowKind.ARC else 1


@dataclass(frozen=True)
class Output:
    """One tensor that a model returns."""

    name: str
    row_kind: RowKind
    row_shape: TensorShape
    is_padded: bool = False
    """Whether it has an axis for the graphs, and then as many rows for each as the largest needs, or more."""
    store: StoreKey | None = None
    """In a typed graph, the type or relation whose members have rows in it. `split` gives the others zeros."""
    is_stacked: bool = False
    """Whether its rows lie along its second axis, as when those of several layers are stacked."""
    is_flattened: bool = False
    """Whether the rows of a batch's graphs are joined into one, as by `view(-1)`."""
    is_listed: bool = False
    """Whether it comes as a list with an entry for each graph. It is then named after the first entry."""
    varying_share: float = 1
    """For the checks, how much of its size the weights can move. The rest is a constant, such as a reference energy."""
    unit: float = 1
    """What counts as 1 in any tolerance. It is the output's usual size if that is tiny, as an energy in joules is."""

    def tensor_in(self, returned: Mapping[str, Tensor]) -> Tensor:
        if self.name not in returned:
            raise ModelFailed(f"it did not return {self.name}, as it does on other graphs")
        parts = [returned[name] for name in (entries_of_list(self.name, returned) if self.is_listed else [self.name])]
        parts = [part.transpose(0, 1) if self.is_stacked else part for part in parts]
        tensor = parts[0] if len(parts) == 1 else self._joined(parts)
        if tensor.is_complex():
            return torch.view_as_real(tensor.resolve_conj())
        return tensor if tensor.is_floating_point() else tensor.to(torch.get_default_dtype())

    def _joined(self, parts: Sequence[Tensor]) -> Tensor:
        try:
            return torch.cat([part.reshape(-1, *self.row_shape) for part in parts])
        except RuntimeError:
            raise ModelFailed(f"the entries of the list with {self.name} do not have rows of one shape") from None

    def split(self, array: np.ndarray, graphs: Sequence[Tensors], numbers_per_entry: int = 1) -> list[np.ndarray]:
        """Each graph's rows of a batch's array. For `OTHER` nothing says which are whose, so each graph gets all."""
        if self.row_kind is RowKind.OTHER:
            return [_as_rows(array)] * len(graphs)
        if self.row_kind is RowKind.GRAPH and len(graphs) == 1:
            return [array.reshape(1, -1)]
        if self.is_flattened and array.shape[:1] == (len(graphs) * self.row_shape[0],):
            return list(array.reshape(len(graphs), 1, -1))
        counts = [self.row_kind.count(graph) for graph in graphs]
        if self.store is not None:
            members = [graph.members(self.store) for graph in graphs if isinstance(graph, TypedTensors)]
            return self._among_zeros(array, members, pointers(counts))
        if self.is_padded and array.ndim > 1 and len(array) == len(graphs) and array.shape[1] >= max(counts):
            return [_as_rows(padded[:count]) for padded, count in zip(array, counts, strict=True)]
        # One vector for a whole batch may happen to be as long as the batch, but it is no larger than one graph's.
        is_too_small = array.size < sum(counts) * math.prod(self.row_shape) * numbers_per_entry
        if array.shape[:1] != (sum(counts),) or (self.row_kind is RowKind.GRAPH and is_too_small):
            expected = f"a row for each {self.row_kind.value}, of which the batch has {sum(counts)}"
            raise ModelFailed(f"{self.name} does not have {expected}")
        rows, ends = _as_rows(array), np.cumsum(counts).tolist()
        return [rows[end - count : end] for end, count in zip(ends, counts, strict=True)]

    def _among_zeros(self, array: np.ndarray, members: Sequence[np.ndarray], ptr: np.ndarray) -> list[np.ndarray]:
        """`members` has the nodes or arcs of each graph that get rows; `ptr` says where each graph starts."""
        places = np.concatenate([own + first for own, first in zip(members, ptr, strict=False)])
        if array.shape[:1] != places.shape:
            each = f"{self.row_kind.value} of {store_name(self.store or '')}"
            raise ModelFailed(f"{self.name} does not have a row for each {each}, of which the batch has {len(places)}")
        rows = np.zeros((ptr[-1], math.prod(array.shape[1:])), array.dtype)
        rows[places] = _as_rows(array)
        return np.split(rows, ptr[1:-1])


def returned_tensors(result: Any, name: str = "", opens_data: bool = True) -> dict[str, Tensor]:
    """A tensor itself; or those that an object holds, by name. The `x` of a `Data` has the name of the whole."""
    if isinstance(result, np.ndarray) and result.dtype.kind == "f":
        result = torch.from_numpy(result.copy())
    if isinstance(result, Tensor):
        return {name or _ONLY_OUTPUT: result.to_dense()}
    if is_typed(result) or (hasattr(result, "edge_index") and hasattr(result, "x")):
        if not opens_data:
            return {}
        features = result.collect("x", allow_empty=True) if is_typed(result) else result.x
        attributes = attributes_by_name(result) if hasattr(result, "to_dict") else _members(result)
        further = {key: value for key, value in attributes.items() if plain_name(key) != "x"}
        return returned_tensors(features, name) | returned_tensors(further, name)
    tensors: dict[str, Tensor] = {}
    for key, member in _members(result).items():
        key = store_name(key) if isinstance(key, tuple) and all(isinstance(part, str) for part in key) else key
        member_name = f"{name}.{key}" if name else f"output {key}" if isinstance(key, int) else str(key)
        tensors |= returned_tensors(member, member_name, opens_data)
    return tensors


def entries_of_list(first_name: str, returned: Mapping[str, Tensor]) -> list[str]:
    """The names of all entries of the list that begins with this one, if any does.

    >>> entries_of_list("output 0", dict.fromkeys(["output 0", "output 1", "output 2.loss"]))
    ['output 0', 'output 1']
    """
    if not first_name.endswith((" 0", ".0")):
        return []
    return list(takewhile(returned.__contains__, (f"{first_name[:-1]}{place}" for place in range(len(returned)))))


def holds_values(name: str, tensor: Tensor) -> bool:
    """Integers are indices, unless they are all that the model returns."""
    return tensor.is_floating_point() or tensor.is_complex() or name == _ONLY_OUTPUT


def not_finite_among(tensors: Mapping[str, Tensor | None]) -> list[str]:
    """The names of those that hold NaN or ∞."""
    return [name for name, tensor in tensors.items() if tensor is not None and not torch.isfinite(tensor).all()]


def float_tensors(result: Any) -> list[Tensor]:
    """A complex tensor counts as its real and imaginary parts."""
    tensors = [torch.view_as_real(x.resolve_conj()) if x.is_complex() else x for x in returned_tensors(result).values()]
    return [tensor for tensor in tensors if tensor.is_floating_point()]


def side_by_side(outputs: GraphOutputs) -> np.ndarray:
    """Outputs with rows of one kind, as one array. A row for the whole graph is added to each of the first output's."""
    if len(outputs) == 1:
        return outputs[0]
    return np.concatenate([np.broadcast_to(rows, (len(outputs[0]), rows.shape[1])) for rows in outputs], axis=1)


def _members(result: Any) -> Mapping[Any, Any]:
    if isinstance(result, Mapping):
        return result
    if is_dataclass(result):
        return {member.name: getattr(result, member.name) for member in fields(result)}
    if isinstance(result, list | tuple):
        return result._asdict() if hasattr(result, "_asdict") else dict(enumerate(result))
    slots = (name for kind in type(result).__mro__ for name in getattr(kind, "__slots__", ()))
    attributes = {name: getattr(result, name, None) for name in slots} | getattr(result, "__dict__", {})
    attributes = {} if isinstance(result, torch.nn.Module) else attributes
    return {name: value for name, value in attributes.items() if isinstance(value, Tensor | Distribution)}


def _as_rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), math.prod(array.shape[1:]))
