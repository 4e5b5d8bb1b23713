"""The graphs within a `Data` of PyTorch Geometric, which may be a batch of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.errors import InputError


class Part(NamedTuple):
    """One graph. `arcs`, (2, m), numbers its nodes from 0; `nodes` and `columns` say where they lie in the whole."""

    nodes: np.ndarray
    columns: np.ndarray
    arcs: np.ndarray


def whole_graph(data: Data) -> tuple[int, np.ndarray]:
    """The number of nodes, and the arcs, (2, m)."""
    edge_index = data.edge_index if isinstance(data, Data) else None
    if edge_index is None:
        raise InputError("the transform takes a Data with an edge_index")
    arcs = (edge_index if edge_index.is_cpu else edge_index.cpu()).numpy()
    if arcs.ndim != 2 or len(arcs) != 2 or (arcs.size and arcs.dtype.kind not in "iu"):
        raise InputError(f"edge_index must be integers of shape (2, edges), not {arcs.dtype} {arcs.shape}")
    return int(data.num_nodes or 0), arcs


def is_batch(data: Data, n: int) -> bool:
    """Whether `batch` gives each of the n nodes its graph."""
    batch = data.batch
    return batch is not None and isinstance(batch, Tensor) and batch.shape == (n,)


def split(data: Data) -> tuple[list[Part], bool]:
    """The graphs, and whether they are a batch."""
    n, arcs = whole_graph(data)
    if not is_batch(data, n):
        return [Part(np.arange(n), np.arange(arcs.shape[1]), arcs)], False

    owner = data.batch.numpy(force=True).astype(np.int64)
    arcs = arcs.astype(np.int64)
    if arcs.size and not 0 <= arcs.min() <= arcs.max() < n:
        raise InputError(f"an edge names a node outside 0..{n - 1}")
    if (owner < 0).any() or (owner[arcs[0]] != owner[arcs[1]]).any():
        raise InputError("batch must number the graphs from 0, and no edge may join two of them")
    count = max(data.num_graphs if isinstance(data, Batch) else 1, int(owner.max(initial=0)) + 1)
    parts = []
    for nodes, columns in zip(_by_graph(owner, count), _by_graph(owner[arcs[0]], count), strict=True):
        parts.append(Part(nodes, columns, np.searchsorted(nodes, arcs[:, columns])))
    return parts, True


def _by_graph(owner: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(owner, kind="stable"), pointers(np.bincount(owner, minlength=count))[1:-1])


def rows_of_each_graph(data: Data, key: str, sizes: list[int]) -> list[int]:
    """How many rows of an attribute each graph has, given their numbers of nodes. Only a `Batch` has recorded that."""
    total = len(data[key])
    bounds = getattr(data, "_slice_dict", {}).get(key)
    if bounds is not None and bounds[-1] == total:
        return bounds.diff().tolist()
    return sizes if total == sum(sizes) else [total // len(sizes)] * len(sizes)


def record_rows(data: Data, rows: Mapping[str, Sequence[int]], nodes: Sequence[int]) -> None:
    """Tell a `Batch` how many rows of each new attribute, and how many nodes, each graph has; and what has gone.

    `to_data_list` and indexing read that from its private records. The public way, to take the batch apart and collate
    it again, would lose whatever was set or changed on the batch itself.
    """
    if not hasattr(data, "_slice_dict"):
        return
    slices = {key: value for key, value in data._slice_dict.items() if key in data}
    shifts = {key: value for key, value in data._inc_dict.items() if key in data}
    starts = torch.from_numpy(pointers(nodes)[:-1])
    for key, counts in rows.items():
        slices[key] = torch.from_numpy(pointers(counts))
        shifts[key] = starts if key.endswith("_index") else torch.zeros_like(starts)
    data._slice_dict, data._inc_dict = slices, shifts
    data.stores[0]._num_nodes = list(nodes)
