"""PyTorch Geometric's `Data`: an `edge_index`, and arrays with a row for each node or for each arc."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import Attributes, sort_out
from lgpe_cli.formats.labels import Column
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.options import require_nodes
from lgpe_cli.formats.own_items import link_keys, mask_keys
from lgpe_cli.graphs.tensors import Role, Tensors, goes_with_list, is_named_like_index, plain_name
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.usercode import running_user_code

_MOST_ENDS = 4
_NODE_KEYS = ("x", "z", "node_type", "pos")
_EDGE_KEYS = ("edge_attr", "edge_type", "edge_weight")
_EDGE_WORDS = re.compile(r"edge|^bond|^weight")
"""PyTorch Geometric goes by `edge` anywhere in a name. `n_bonds` and `atomic_weight` belong to the nodes."""
# Targets, splits, bookkeeping, and encodings that a transform computed from the graph.
_NO_LABEL = re.compile(r"y|batch|ptr|idx|index|[ne]_id|.*_(mask|pe|batch|ptr|idx)")
_NO_INPUT = re.compile(
    r"y|graph_label|.*edge_label.*|(train|val|valid|test)_mask|"
    r"batch|batch_size|num_graphs|ptr|idx|index|([ne]_|mol_|molecule_|graph_|sample_)?id|.*_(batch|ptr|idx)"
)


def geometric_listing(data: Mapping[str, Any], n: int, source: str) -> Listing:
    """`data` has the attributes of a graph on n nodes by name."""
    data = {key: value for key, value in data.items() if value is not None and key != "num_nodes"}
    if "edge_index" not in data and data.keys() & {"adj", "adj_t", "face"}:
        raise InputError(f"{source}: the edges must be in edge_index")
    ends = edge_index_ends(as_array(data.pop("edge_index", np.empty((2, 0)))), source)
    require_nodes(n, source)
    if ends.max(initial=-1) >= n:
        raise InputError(f"{source}: edge_index names a node outside 0..{n - 1}")

    links = {key: as_array(data.pop(key)) for key in link_keys(data)}
    task_arrays = links | {key: as_array(data[key]) for key in mask_keys(data)}
    found: dict[str, dict[str, Any]] = {"node": {}, "edge": {}, "graph": {}}
    for key, value in data.items():
        value = as_array(value) if hasattr(value, "shape") and "adj" not in key else value
        level = _level(key, _shape(value), n, len(ends), source)
        if level == "graph" or 0 not in _shape(value)[1:]:
            found[level]["weight" if key == "edge_weight" else key] = value
    # A graph without nodes or arcs has no labels for them, but a model still gets their attributes, with no rows.
    tensors = _tensors(found, n, ends, data, links)
    nodes, edges = node_attributes(found["node"] if n else {}, n), edge_attributes(found["edge"] if len(ends) else {})
    listing = Listing(source, n, ends, Direction.BY_SYMMETRY, nodes, edges, whole=found["graph"], tensors=tensors)
    return replace(listing, task_arrays=task_arrays) if task_arrays else listing


def with_own_batching(listing: Listing, data: Any) -> Listing:
    """A subclass of `Data` may say how it is batched. What it offsets by its number of nodes, numbers nodes.

    NumPy arrays beside tensors stay what they are, but for the features that every layer needs as tensors.
    """
    tensors, module = listing.tensors, sys.modules.get("torch_geometric.data")
    if tensors is None or module is None or not isinstance(data, module.Data):
        return listing
    further = (name for name in tensors.attributes if name not in _NODE_KEYS and name not in _EDGE_KEYS)
    numpy_dtypes = {name: data[name].dtype for name in further if isinstance(data.get(name), np.ndarray)}
    if numpy_dtypes and not isinstance(data.edge_index, np.ndarray):
        tensors = replace(tensors, data_class=type(data), numpy_dtypes=numpy_dtypes)
        listing = replace(listing, tensors=tensors)
    kind, plain = type(data), module.Data
    if kind.__inc__ is plain.__inc__ and kind.__cat_dim__ is plain.__cat_dim__:
        return listing
    integers = [name for name, array in tensors.attributes.items() if array.dtype.kind in "iu" and name in data]
    with running_user_code(f"{listing.source}: {type(data).__name__}.__inc__ failed", InputError):
        offsets = {name: data.__inc__(name, data[name]) for name in integers}
    roles = {name: Role.NODE_INDEX for name, offset in offsets.items() if np.array_equal(offset, tensors.n)}
    return replace(listing, tensors=replace(tensors, data_class=type(data), stated_roles=roles))


def rows_or_whole(data: Mapping[str, Any], size: int | None, source: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """For attributes that are all about one kind of thing: those with a row for each of so many, and the rest."""
    rows, whole = {}, {}
    for key, value in data.items():
        value = as_array(value) if hasattr(value, "shape") else value
        if _shape(value)[:1] == (size,):
            rows[key] = value
        elif size is not None and key in (*_NODE_KEYS, *_EDGE_KEYS):
            raise InputError(f"{source}: {key} needs {size} rows, but has the shape {_shape(value)}")
        else:
            whole[key] = value
    return rows, whole


def inputs_among(attributes: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A model may read all numbers and arrays of numbers but targets, splits and bookkeeping."""
    arrays = {name: _numbers(x) for name, x in attributes.items() if not _is_no_input(name)}
    return {name: array for name, array in arrays.items() if array is not None}


def withheld_among(attributes: Mapping[str, Any]) -> dict[str, np.ndarray | None]:
    inputs = inputs_among(attributes)
    return {name: _numbers(value) for name, value in attributes.items() if name not in inputs}


@lru_cache(maxsize=256)  # The graphs of a collection have the same few attributes.
def _is_no_input(name: str) -> bool:
    return bool(_NO_INPUT.fullmatch(plain_name(name)))


def _numbers(value: Any) -> np.ndarray | None:
    """A Python number is an array with no axis, and so becomes one entry of a batch's tensor."""
    array = np.asarray(value) if isinstance(value, int | float) else value
    return array if isinstance(array, np.ndarray) and array.dtype.kind in "biuf" else None


def _tensors(
    found: dict[str, dict[str, Any]], n: int, ends: np.ndarray, data: Mapping[str, Any], links: Mapping[str, np.ndarray]
) -> Tensors:
    kinds: dict[str, dict[str, np.ndarray]] = {kind: {} for kind in ("nodes", "arcs", "pairs", "graph_attributes")}
    withheld: dict[str, np.ndarray | None] = dict(links)
    lists = [(key, x.shape[1:]) for key, x in data.items() if "index" in key and getattr(x, "ndim", 0) == 2]
    for level, columns in found.items():
        for key, value in columns.items():
            column = _numbers(value)
            if column is None or _is_no_input(key):
                withheld[key] = column
            else:
                name = "edge_weight" if key == "weight" and "edge_weight" in data else key
                is_companion = any(goes_with_list(name, other) and column.shape[:1] == size for other, size in lists)
                kinds["graph_attributes" if is_companion else _placement(level, name, column, n)][name] = column
    placed = kinds["nodes"], kinds["arcs"], kinds["pairs"], kinds["graph_attributes"]
    return Tensors(n, ends.T, *placed, withheld=withheld)


def _placement(level: str, name: str, column: np.ndarray, n: int) -> str:
    """The field of `Tensors` for an attribute. Three faces' corners, or a lattice's three vectors, are no nodes."""
    if level == "graph" or name == "cell" or (is_named_like_index(name) and _is_list(column.shape, n)):
        return "graph_attributes"
    if level == "node":
        return "pairs" if name not in _NODE_KEYS and n > 1 and column.shape[:2] == (n, n) else "nodes"
    return "arcs"


def _is_list(shape: tuple[int, ...], n: int) -> bool:
    """Whether an index has a few rows for the ends of its entries, as against a row of neighbours for each node."""
    return len(shape) == 2 and (shape[0] != n or n <= _MOST_ENDS)


def edge_index_ends(index: np.ndarray, source: str) -> np.ndarray:
    if index.ndim != 2 or len(index) != 2 or (index.size and index.dtype.kind not in "iu"):
        raise InputError(f"{source}: edge_index must be integers of shape (2, edges), not {index.dtype} {index.shape}")
    ends = index.T.astype(np.int64)
    if ends.min(initial=0) < 0:
        raise InputError(f"{source}: edge_index names the node {ends.min()}, but nodes are numbered from 0")
    return ends


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, list | tuple):
        return (len(value),)
    return value.shape if isinstance(value, np.ndarray) else ()


def _level(key: str, shape: tuple[int, ...], n: int, m: int, source: str) -> str:
    """Whether an attribute belongs to the nodes, the edges or the graph. Where n = m, its name decides."""
    rows = shape[0] if shape else None
    if key in _NODE_KEYS or key in _EDGE_KEYS:
        needed = n if key in _NODE_KEYS else m
        if rows != needed:
            raise InputError(f"{source}: {key} needs {needed} rows, but has the shape {shape}")
        return "node" if key in _NODE_KEYS else "edge"
    if (key == "y" and rows == 1) or (key.endswith("_index") and _is_list(shape, n)):
        return "graph"
    if rows == m and (rows != n or _EDGE_WORDS.search(key)):
        return "edge"
    return "node" if rows == n else "graph"


def node_attributes(columns: dict[str, Column], n: int) -> Attributes:
    """The rows of an n × n array may be about pairs of nodes, and then change with the numbering."""
    aside = set(filter(_NO_LABEL.fullmatch, columns))
    if others := {key: column for key, column in columns.items() if key not in ("x", "y", "z")}:
        aside |= sort_out(others, {}, range(n))[0].aside
        aside |= {key for key, column in others.items() if n > 1 and _shape(column)[:2] == (n, n)}
    return Attributes(columns, frozenset(aside), target="y")


def edge_attributes(columns: dict[str, Column]) -> Attributes:
    aside = sort_out({}, columns, ())[1].aside if columns else frozenset[str]()
    return Attributes(columns, aside | set(filter(_NO_LABEL.fullmatch, columns)))


def as_array(value: Any) -> np.ndarray:
    """A NumPy array; from a tensor too, wherever it is and however it is stored."""
    if hasattr(value, "detach"):
        value = value.to_dense()
        return (value.double() if value.is_floating_point() else value).numpy(force=True)
    return np.asarray(value)
