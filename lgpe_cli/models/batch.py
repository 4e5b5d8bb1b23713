"""From the tensors of some graphs to one batch, in each form that a model may read."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from lgpe_cli.graphs.tensors import Role, Tensors, is_named_like_index
from lgpe_cli.graphs.typed import TypedTensors, store_name
from lgpe_cli.networks.batch import Batch
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.usercode import UserCode, running_user_code

TorchGraph = Any
"""One graph: a dictionary of its tensors and `num_nodes`, a `HeteroData`, or what a pre-transform returned."""
Roles = Mapping[str, Role]
"""The roles that the user has stated."""

_BYTES_PER_DENSE_ENTRY = 64
DATA_CLASS = "data class"


class ModelFailed(InputError):
    """The user's model or pre-transform raised an exception, or returned what cannot be read."""

    @property
    def cause(self) -> str:
        """The message without its heading, which says who failed and when."""
        heading, _, rest = str(self).partition(": ")
        return rest or heading


def blaming(source: str, when: str) -> AbstractContextManager[None]:
    """An exception within the block becomes a `ModelFailed` of this source. A full GPU is no fault of theirs."""
    return running_user_code(f"{source} failed {when}", ModelFailed, (torch.cuda.OutOfMemoryError,))


# One graph.


def as_torch_graph(graph: Tensors, dtype: torch.dtype) -> TorchGraph:
    """Copies of a graph's arrays, with floats in the model's precision and all else in its own type."""
    if isinstance(graph, TypedTensors):
        return _geometric_data().HeteroData(_with_tensors(graph.as_mapping(), dtype))
    fields: dict[str, Any] = {"num_nodes": graph.n, "edge_index": _tensor(graph.edge_index, dtype)}
    fields |= {name: _tensor(array, dtype) for name, array in graph.attributes.items()}
    for name in graph.numpy_dtypes.keys() & fields.keys():
        array = fields[name].numpy()
        fields[name] = array.astype(np.promote_types(array.dtype, graph.numpy_dtypes[name]))
    if graph.data_class:
        fields[DATA_CLASS] = graph.data_class
    if "ape" not in fields:
        fields["ape"] = torch.zeros((graph.n, 0), dtype=dtype)
    if "rpe" in graph.pairs:
        fields["rpe"] = fields["rpe"].flatten(0, 1)
        fields["rpe_index"] = _tensor(np.indices((graph.n, graph.n)).reshape(2, -1), dtype)
    return fields


def with_encoding_in_x(fields: dict[str, Any]) -> dict[str, Any]:
    x = fields.get("x")
    if x is None or x.ndim != 2 or not x.is_floating_point() or not fields["ape"].shape[1]:
        return fields
    return fields | {"x": torch.cat([x, fields["ape"]], 1)}


def pre_transformed(code: UserCode, fields: dict[str, Any], dtype: torch.dtype) -> TorchGraph:
    """What a user's function of one `Data` makes of a graph. Its floats get the precision of the model."""
    graph = _as_data(fields)
    with blaming(code.spec, "on a graph"):
        transform: Any = code.function()
        if inspect.isclass(transform):
            transform = transform()
        result = transform(graph)
    if not isinstance(result, (_geometric_data().Data, type(graph))):
        raise ModelFailed(f"the pre-transform {code.spec} must return a Data, not {type(result).__name__}")
    return result.apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)


def on_device(graph: TorchGraph, device: str) -> TorchGraph:
    if not isinstance(graph, dict):
        return graph.to(device)
    return {name: value.to(device) if isinstance(value, Tensor) else value for name, value in graph.items()}


def is_typed(graph: TorchGraph) -> bool:
    """For a graph or a batch."""
    return hasattr(graph, "node_items")


def attributes_by_name(graph: TorchGraph) -> dict[str, Any]:
    """Of a graph or a batch. Those of a `HeteroData` have names such as `paper.x`."""
    if not is_typed(graph):
        return graph if isinstance(graph, dict) else graph.to_dict()
    stores = (*graph.node_items(), *graph.edge_items())
    return {f"{store_name(key)}.{name}": x for key, store in stores for name, x in store.items()} | dict(
        graph.stores[0]
    )


def describe_tensors(attributes: Mapping[str, Any]) -> str:
    """The tensors with their types and shapes, for a message."""
    described = []
    for name, tensor in attributes.items():
        if isinstance(tensor, Tensor) and (tensor.numel() or name != "ape"):
            kind = "float" if tensor.is_floating_point() else str(tensor.dtype).removeprefix("torch.")
            described.append(f"{name} {kind}{list(tensor.shape)}")
    return ", ".join(described)


# The three forms of a batch.


def geometric_batch(graphs: Sequence[TorchGraph], roles: Roles) -> Any:
    """A new PyTorch Geometric `Batch`, which a model is free to change."""
    batch = _geometric_data().Batch.from_data_list([_as_data(graph) for graph in graphs])
    goes_by_names_alone = not is_typed(batch) and DATA_CLASS not in graphs[0]
    for name in roles.keys() & batch.keys() if goes_by_names_alone else ():
        if roles[name] is Role.ARC_INDEX:
            batch[name] = _joined(name, graphs, roles)
    return batch


def flat_batch(graphs: Sequence[TorchGraph], roles: Roles) -> dict[str, Any]:
    """The attributes of that `Batch` by name. Without a pre-transform, this does not need PyTorch Geometric."""
    if not isinstance(graphs[0], dict) or DATA_CLASS in graphs[0]:
        batch = geometric_batch(graphs, roles)
        return batch.to_dict() | {"num_nodes": batch.num_nodes}
    sizes = [graph["num_nodes"] for graph in graphs]
    device = graphs[0]["edge_index"].device
    return {name: _joined(name, graphs, roles) for name in graphs[0] if name != "num_nodes"} | {
        "num_nodes": sum(sizes),
        "ptr": torch.tensor(np.cumsum([0, *sizes]), device=device),
        "batch": torch.tensor(np.repeat(np.arange(len(graphs)), sizes), device=device),
    }


def dense_batch(graphs: Sequence[TorchGraph], roles: Roles) -> Batch:
    """Padded with zeros. Any `edge_weight` stands in the adjacency matrix, and repeated arcs add up."""
    sizes = [_node_count(graph) for graph in graphs]
    n = max(1, *sizes)
    require_memory("a dense batch", _BYTES_PER_DENSE_ENTRY * len(graphs) * n**2)
    flat = flat_batch(graphs, roles)
    like = flat["ape"].new_zeros(())

    def by_node(name: str) -> Tensor:
        if name not in flat or flat[name].shape[1:] == (0,):  # PyTorch 2.4 cannot pad a tensor with no channels.
            return like.new_zeros(len(graphs), n, 0)
        rows = flat[name] if flat[name].ndim > 1 else flat[name][:, None]
        return _padded(rows.split(sizes), lambda missing: (0, 0) * (rows.ndim - 1) + (0, missing), n)

    def by_pair(values: Tensor) -> Tensor:
        graph_of_arc = flat["batch"][flat["edge_index"][0]]
        sources, targets = flat["edge_index"] - flat["ptr"][graph_of_arc]
        zeros = like.new_zeros(len(graphs), n, n, *values.shape[1:])
        return zeros.index_put((graph_of_arc, sources, targets), values.to(like.dtype), accumulate=True)

    arc_count = flat["edge_index"].shape[1]
    labels = flat.get("edge_attr", like.new_zeros(arc_count, 0))
    rpe = like.new_zeros(len(graphs), n, n, 0)
    if "rpe" in flat:
        parts = zip(flat["rpe"].split([size**2 for size in sizes]), sizes, strict=True)
        squares = [part.view(size, size, part.shape[-1]) for part, size in parts]
        rpe = _padded(squares, lambda missing: (0, 0, 0, missing, 0, missing), n)
    return Batch(
        mask=torch.arange(n, device=like.device) < flat["ptr"].diff()[:, None],
        x=by_node("x"),
        adjacency=by_pair(flat.get("edge_weight", like.new_ones(arc_count)).flatten()),
        edge_labels=by_pair(labels if labels.ndim > 1 else labels[:, None]),
        ape=by_node("ape"),
        rpe=rpe,
        eigenvalues=by_node("eigenvalues") if "eigenvalues" in flat else None,
    )


# How many graphs go into one.


@dataclass(frozen=True)
class BatchLimit:
    """The most that one batch holds. A larger one spares no more overhead, and falls out of the processor's cache."""

    nodes: int
    arcs: int
    node_pairs: int
    """With the padding, which a model may add to any batch."""

    def holds(self, graphs: int, largest: int, nodes: int, arcs: int) -> bool:
        return nodes <= self.nodes and arcs <= self.arcs and graphs * largest**2 <= self.node_pairs


ALONE = BatchLimit(0, -1, 0)
FOR_FLOATS = BatchLimit(1024, 4096, 2**15)
FOR_RESIDUES = BatchLimit(2048, 2**15, 2**19)
"""Larger, since each operator has more overhead, and a batch has few more distinct rows than one graph."""


def batches_within(limit: BatchLimit, graphs: Sequence[Tensors]) -> Iterator[list[int]]:
    """Graphs of about one size go together. One without nodes goes alone, since a model may lose it in a batch."""
    batch: list[int] = []
    nodes = arcs = 0
    for i in sorted(range(len(graphs)), key=lambda i: graphs[i].n):
        n, m = graphs[i].n, graphs[i].arc_count
        if batch and not (nodes and limit.holds(len(batch) + 1, n, nodes + n, arcs + m)):
            yield batch
            batch, nodes, arcs = [], 0, 0
        batch.append(i)
        nodes += n
        arcs += m
    if batch:
        yield batch


def _joined(name: str, graphs: Sequence[TorchGraph], roles: Roles) -> Tensor:
    """One attribute of all the graphs, as in the user's own batches: PyTorch Geometric offsets an index by its name.

    It would add the number of nodes. An index whose role is to number arcs gets the number of arcs.
    """
    graphs = [graph for graph in graphs if name in graph]
    parts = [graph[name] if graph[name].ndim else graph[name][None] for graph in graphs]
    if not is_named_like_index(name) or parts[0].is_floating_point():
        return torch.cat(parts)
    numbers_arcs = roles.get(name) is Role.ARC_INDEX
    counts = [graph["edge_index"].shape[1] if numbers_arcs else _node_count(graph) for graph in graphs]
    offsets = np.repeat(np.cumsum([0, *counts[:-1]]), [part.shape[-1] for part in parts])
    joined = torch.cat(parts, -1)
    return joined + torch.tensor(offsets, dtype=joined.dtype, device=joined.device)


def _node_count(graph: TorchGraph) -> int:
    return graph["num_nodes"] if isinstance(graph, dict) else graph.num_nodes or 0


def _as_data(graph: TorchGraph) -> Any:
    """A count of nodes that `x` shows is left out, since a pre-transform that adds nodes would not raise it."""
    if not isinstance(graph, dict):
        return graph
    left_out = (DATA_CLASS, "num_nodes") if "x" in graph else (DATA_CLASS,)
    data_class = graph.get(DATA_CLASS, _geometric_data().Data)
    data = data_class.__new__(data_class)  # A subclass's own constructor may take any arguments.
    _geometric_data().Data.__init__(data, **{name: x for name, x in graph.items() if name not in left_out})
    return data


def _padded(parts: Sequence[Tensor], margins: Callable[[int], tuple[int, ...]], n: int) -> Tensor:
    return torch.stack([part if len(part) == n else pad(part, margins(n - len(part))) for part in parts])


def _with_tensors(value: Any, dtype: torch.dtype) -> Any:
    """With a tensor for each array, at any depth of dictionaries."""
    if isinstance(value, dict):
        return {key: _with_tensors(member, dtype) for key, member in value.items()}
    return _tensor(value, dtype) if isinstance(value, np.ndarray) else value


def _tensor(array: np.ndarray, dtype: torch.dtype) -> Tensor:
    tensor = torch.from_numpy(np.array(array, order="C"))
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


def _geometric_data() -> Any:
    try:
        from torch_geometric import data
    except ModuleNotFoundError:
        raise InputError("this needs PyTorch Geometric: pip install torch-geometric") from None
    return data
