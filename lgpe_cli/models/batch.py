"""From the tensors of some graphs to one batch, in each form that a model may read."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from lgpe_cli.graphs.tensors import Tensors, holds_nodes
from lgpe_cli.networks.batch import Batch
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.usercode import UserCode, running_user_code

Fields = Any
"""One graph: a dictionary of its tensors and `num_nodes`, or the `Data` that a pre-transform returned."""

_BYTES_PER_DENSE_ENTRY = 64


class ModelFailed(InputError):
    """The user's model or pre-transform raised an exception, or returned what cannot be read."""


def explained(source: str, when: str) -> AbstractContextManager[None]:
    """Guard a call of a user's model or pre-transform. A full GPU is no fault of theirs."""
    return running_user_code(f"{source} failed {when}", ModelFailed, (torch.cuda.OutOfMemoryError,))


def as_fields(graph: Tensors, dtype: torch.dtype) -> dict[str, Any]:
    """Copies of a graph's arrays, with floats in the model's precision and all else in its own type."""
    fields: dict[str, Any] = {"num_nodes": graph.n, "edge_index": _tensor(graph.edge_index, dtype)}
    fields |= {name: _tensor(array, dtype) for name, array in graph.attributes.items()}
    fields.setdefault("ape", torch.zeros((graph.n, 0), dtype=dtype))
    if "rpe" in graph.pairs:
        fields["rpe"] = fields["rpe"].flatten(0, 1)
        fields["rpe_index"] = _tensor(np.indices((graph.n, graph.n)).reshape(2, -1), dtype)
    return fields


def with_encoding_in_x(fields: dict[str, Any]) -> dict[str, Any]:
    x = fields.get("x")
    if x is None or x.ndim != 2 or not x.is_floating_point() or not fields["ape"].shape[1]:
        return fields
    return fields | {"x": torch.cat([x, fields["ape"]], 1)}


def pre_transformed(code: UserCode, fields: dict[str, Any], dtype: torch.dtype) -> Fields:
    """What a user's function of one `Data` makes of a graph. Its floats get the precision of the model."""
    graph = as_data(fields)
    with explained(code.spec, "on a graph"):
        transform: Any = code.function()
        if inspect.isclass(transform):
            transform = transform()
        result = transform(graph)
    if not isinstance(result, _data_module().Data):
        raise ModelFailed(f"the pre-transform {code.spec} must return a Data, not {type(result).__name__}")
    return result.apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)


def node_count(graph: Fields) -> int:
    return graph["num_nodes"] if isinstance(graph, dict) else graph.num_nodes or 0


def on_device(graph: Fields, device: str) -> Fields:
    if not isinstance(graph, dict):
        return graph.to(device)
    return {name: value.to(device) if isinstance(value, Tensor) else value for name, value in graph.items()}


def as_data(graph: Fields) -> Any:
    """A count of nodes that `x` shows is left out, since a pre-transform that adds nodes would not raise it."""
    if not isinstance(graph, dict):
        return graph
    return _data_module().Data(**{name: x for name, x in graph.items() if name != "num_nodes" or "x" not in graph})


def geometric_batch(graphs: Sequence[Fields]) -> Any:
    """A new PyTorch Geometric `Batch`, which a model is free to change."""
    return _data_module().Batch.from_data_list([as_data(graph) for graph in graphs])


def flat_batch(graphs: Sequence[Fields]) -> dict[str, Any]:
    """The attributes of that `Batch` by name. Without a pre-transform, this does not need PyTorch Geometric."""
    if not isinstance(graphs[0], dict):
        batch = geometric_batch(graphs)
        return batch.to_dict() | {"num_nodes": batch.num_nodes}
    sizes = [graph["num_nodes"] for graph in graphs]
    starts = np.cumsum([0, *sizes])
    device = graphs[0]["edge_index"].device
    flat: dict[str, Any] = {"num_nodes": sum(sizes), "ptr": torch.tensor(starts, device=device)}
    flat["batch"] = torch.tensor(np.repeat(np.arange(len(graphs)), sizes), device=device)
    for name in graphs[0].keys() - {"num_nodes"}:
        parts = [graph[name] for graph in graphs if name in graph]
        if holds_nodes(name):
            shifts = np.repeat(starts[:-1], [part.shape[-1] for part in parts])
            flat[name] = torch.cat(parts, -1) + torch.tensor(shifts, device=device)
        else:
            flat[name] = torch.cat(parts) if parts[0].ndim else torch.stack(parts)
    return flat


def dense_batch(graphs: Sequence[Fields]) -> Batch:
    """Padded with zeros. Any `edge_weight` stands in the adjacency matrix, and repeated arcs add up."""
    sizes = [node_count(graph) for graph in graphs]
    n = max(1, *sizes)
    require_memory("a dense batch", _BYTES_PER_DENSE_ENTRY * len(graphs) * n**2)
    flat = flat_batch(graphs)
    like = flat["ape"].new_zeros(())

    def by_node(name: str) -> Tensor:
        if name not in flat:
            return like.new_zeros(len(graphs), n, 0)
        rows = flat[name] if flat[name].ndim > 1 else flat[name][:, None]
        return _padded(rows.split(sizes), lambda missing: (0, 0) * (rows.ndim - 1) + (0, missing), n)

    def by_pair(values: Tensor) -> Tensor:
        owners = flat["batch"][flat["edge_index"][0]]
        tails, heads = flat["edge_index"] - flat["ptr"][owners]
        zeros = like.new_zeros(len(graphs), n, n, *values.shape[1:])
        return zeros.index_put((owners, tails, heads), values.to(like.dtype), accumulate=True)

    arcs = flat["edge_index"].shape[1]
    labels = flat.get("edge_attr", like.new_zeros(arcs, 0))
    rpe = like.new_zeros(len(graphs), n, n, 0)
    if "rpe" in flat:
        parts = zip(flat["rpe"].split([size**2 for size in sizes]), sizes, strict=True)
        squares = [part.view(size, size, part.shape[-1]) for part, size in parts]
        rpe = _padded(squares, lambda missing: (0, 0, 0, missing, 0, missing), n)
    return Batch(
        mask=torch.arange(n, device=like.device) < flat["ptr"].diff()[:, None],
        x=by_node("x"),
        adjacency=by_pair(flat.get("edge_weight", like.new_ones(arcs)).flatten()),
        edge_labels=by_pair(labels if labels.ndim > 1 else labels[:, None]),
        ape=by_node("ape"),
        rpe=rpe,
    )


def describe(attributes: Mapping[str, Any]) -> str:
    """The tensors with their types and shapes, for a message."""
    tensors = {name: x for name, x in attributes.items() if isinstance(x, Tensor) and (x.numel() or name != "ape")}
    kinds = {
        name: "float" if x.is_floating_point() else str(x.dtype).removeprefix("torch.") for name, x in tensors.items()
    }
    return ", ".join(f"{name} {kinds[name]}{list(x.shape)}" for name, x in tensors.items())


def _padded(parts: Sequence[Tensor], margins: Callable[[int], tuple[int, ...]], n: int) -> Tensor:
    return torch.stack([part if len(part) == n else pad(part, margins(n - len(part))) for part in parts])


def _tensor(array: np.ndarray, dtype: torch.dtype) -> Tensor:
    tensor = torch.from_numpy(np.array(array, order="C"))
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


def _data_module() -> Any:
    try:
        from torch_geometric import data
    except ModuleNotFoundError:
        raise InputError("this needs PyTorch Geometric: pip install torch-geometric") from None
    return data
