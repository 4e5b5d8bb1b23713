"""Graphs from Python objects, under the rules that files follow."""

import sys
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.formats.arrays import matrix_listing
from lgpe_cli.formats.attributes import Attributes, columns, sort_out
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.geometric import as_array, geometric_listing, with_own_batching
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.options import DEFAULTS, ReadOptions
from lgpe_cli.formats.typed import is_hetero_data, typed_listing
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

_ABSENT: Any = object()


def as_collection(objs: Any, options: ReadOptions = DEFAULTS) -> Collection:
    """One graph, a sequence of them, a stack of matrices or a `Batch`. A `y` on every graph gives `targets`.

    A graph is a `Graph`, a NetworkX graph, a dense or sparse adjacency matrix, a `Data` or a `HeteroData`.
    """
    if is_single(objs):
        return collect([_member(objs, options, type(objs).__name__)], options)
    if isinstance(objs, Collection) and _changes_nothing(objs, options):
        return objs
    members = objs.to_data_list() if hasattr(objs, "to_data_list") else objs
    if isinstance(objs, Collection):
        options = replace(options, node_target=None)  # It has had its targets chosen already.
    graphs = collect((_member(obj, options, f"graph {i}") for i, obj in enumerate(members)), options)
    if isinstance(objs, Collection):
        graphs = replace(graphs.described_as(objs), node_targets=objs.node_targets, task_arrays=objs.task_arrays)
        return replace(graphs, notes=objs.notes + graphs.notes)
    return graphs


def is_single(obj: Any) -> bool:
    """Whether an object stands for one graph, as opposed to a sequence of them."""
    if hasattr(obj, "to_data_list") or holds_text(obj):
        return False
    if _is_networkx(obj) or hasattr(obj, "to_namedtuple") or isinstance(obj, str | bytes | Path):
        return True
    if hasattr(obj, "shape") and getattr(obj, "dtype", None) != np.dtype(object):
        return len(obj.shape) != 3
    # A PyTorch data set is a sequence that does not declare itself iterable.
    return not isinstance(obj, Iterable) and not hasattr(obj, "__getitem__")


def holds_text(obj: Any) -> bool:
    """Whether an object is a pandas table, a column or a flat array with text in it, and so no adjacency matrix."""
    if not hasattr(obj, "iloc") and not (isinstance(obj, np.ndarray) and obj.ndim == 1):
        return False
    cells = np.asarray(obj)
    return cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells.flat)


def _changes_nothing(graphs: Graph | Collection, options: ReadOptions) -> bool:
    return options.directed is None and not (options.ignore_labels and (graphs.labelled or graphs.tensors is not None))


def _member(obj: Any, options: ReadOptions, source: str) -> Listing | Graph:
    if isinstance(obj, Graph):
        return obj if _changes_nothing(obj, options) else _graph_listing(obj, source)
    if _is_networkx(obj):
        return networkx_listing(obj, source)
    if getattr(obj, "num_graphs", 1) != 1:
        raise InputError(f"{source}: a batch of {obj.num_graphs} graphs, where one graph is expected")
    if is_hetero_data(obj):
        return typed_listing(obj, options, source)
    if hasattr(obj, "edge_index") and (n := getattr(obj, "num_nodes", _ABSENT)) is not _ABSENT:
        data = obj.to_dict() if hasattr(obj, "to_dict") else vars(obj)
        return with_own_batching(geometric_listing(data, int(n or 0), source), obj)
    if hasattr(obj, "tocoo"):
        return matrix_listing(obj, source)
    if hasattr(obj, "__array__"):
        return matrix_listing(as_array(obj), source)
    kinds = "a NetworkX graph, a NumPy or SciPy adjacency matrix, or PyTorch Geometric Data"
    raise InputError(f"{source}: expected {kinds}, not {type(obj).__name__}")


def _graph_listing(g: Graph, source: str) -> Listing:
    nodes, edges = (
        Attributes({} if labels is None else {"label": labels}, chosen=True)
        for labels in (g.node_labels, g.edge_labels)
    )
    return Listing(source, g.n, g.edges, Direction.stated(g.directed), nodes, edges, g.names, tensors=g.tensors)


def _is_networkx(obj: Any) -> bool:
    return "networkx" in sys.modules and isinstance(obj, sys.modules["networkx"].Graph)


def networkx_listing(g: Any, source: str) -> Listing:
    names = list(g)
    numbers = {name: v for v, name in enumerate(names)}
    ends, records = _multigraph_edges(g, numbers) if g.is_multigraph() else _graph_edges(g, numbers)
    nodes, edges = sort_out(columns([data for _, data in g.nodes(data=True)]), columns(records), names)
    plain = set(map(type, names)) <= {int} and names == list(range(len(names)))
    whole = {str(key): value for key, value in g.graph.items()}
    direction = Direction.stated(g.is_directed())
    return Listing(source, len(names), ends, direction, nodes, edges, None if plain else names, whole=whole)


def _multigraph_edges(g: Any, numbers: dict[Hashable, int]) -> tuple[np.ndarray, list[Any]]:
    rows = list(iter(g.edges(data=True)))  # The view itself would first be walked to find its length.
    ends = np.array([(numbers[u], numbers[v]) for u, v, _ in rows], np.int64).reshape(-1, 2)
    return ends, [data for _, _, data in rows]


def _graph_edges(g: Any, numbers: dict[Hashable, int]) -> tuple[np.ndarray, list[Any]]:
    """The ends of the edges, and their attributes if any has some. `g.edges` takes several times as long."""
    adjacency = dict(g.adjacency())
    rows = [adjacency[name] for name in numbers]
    heads = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int64)
    tails = np.arange(len(rows)).repeat(list(map(len, rows)))
    records = [data for row in rows for data in row.values()]
    kept = np.arange(len(heads)) if g.is_directed() else (tails <= heads).nonzero()[0]
    return np.array([tails[kept], heads[kept]]).T, [records[i] for i in kept.tolist()] if any(records) else []
