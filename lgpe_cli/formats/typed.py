"""PyTorch Geometric's `HeteroData`. For a test it is one graph, whose labels hold the types and the relations."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.geometric import (
    as_array,
    edge_attributes,
    edge_index_ends,
    inputs_among,
    node_attributes,
    rows_or_whole,
    withheld_among,
)
from lgpe_cli.formats.labels import LabelValues, label_values
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.own_items import link_keys, mask_keys
from lgpe_cli.graphs.collection import Collection, groups, pointers, recurring
from lgpe_cli.graphs.real_rows import real_rows
from lgpe_cli.graphs.typed import Relation, StoreKey, TypedTensors, store_name
from lgpe_cli.support.errors import InputError

_NODE_TYPE, _RELATION = "node_type", "edge_type"
"""The names of the two labels, as `to_homogeneous` has them."""


@dataclass(frozen=True)
class _Store:
    """The attributes of one type of nodes, or of one relation."""

    key: StoreKey
    size: int
    rows: Mapping[str, Any]
    """Those with a row for each of its nodes or arcs."""
    whole: Mapping[str, Any]


def is_hetero_data(obj: Any) -> bool:
    return hasattr(type(obj), "node_items") and hasattr(type(obj), "edge_items")


def typed_listing(data: Any, options: ReadOptions, source: str) -> Listing:
    """The nodes are numbered through the types in turn, and have names such as `paper:3`."""
    types = [_node_store(key, store, source) for key, store in data.node_items() if len(store)]
    sizes = {store.key: store.size for store in types}
    require_nodes(n := sum(sizes.values()), source)
    first_node = dict(zip(sizes, pointers(list(sizes.values())).tolist(), strict=False))
    relations, ends = [], [np.empty((0, 2), np.int64)]
    for key, store in data.edge_items():
        if {*store} & {"edge_index", "adj", "adj_t"}:
            local_ends = _ends(key, store, sizes, f"{source}, {store_name(key)}")
            relations.append(_edge_store(key, store.to_dict(), len(local_ends), source))
            ends.append(local_ends + np.array([first_node[key[0]], first_node[key[2]]]))
    whole = rows_or_whole(data.stores[0].to_dict(), None, source)[1]
    tensors = _tensors(types, relations, np.concatenate(ends), whole, source)

    masks = dict.fromkeys(key for store in types for key in mask_keys(store.rows))
    listing = Listing(
        source,
        n,
        tensors.edge_index.T,
        Direction.BY_SYMMETRY,
        _joined(types, [node_attributes(dict(store.rows), store.size) for store in types], _NODE_TYPE, target="y"),
        _joined(relations, [edge_attributes(_with_weight(store.rows)) for store in relations], _RELATION),
        names=[f"{store.key}:{v}" for store in types for v in range(store.size)],
        whole=whole | _qualified([*types, *relations], "whole"),
        tensors=tensors,
        task_arrays={key: _mask(types, key) for key in masks}
        | {_NODE_TYPE: np.array(tensors.node_types, object)[tensors.type_of_node]},
    )
    return _with_one_arc_a_pair(listing, tensors.relation_of_arc, options)


def has_types(graphs: Collection) -> bool:
    return graphs.task_arrays is not None and any(_NODE_TYPE in (arrays or {}) for arrays in graphs.task_arrays)


def nodes_of_types_with_targets(graphs: Collection) -> np.ndarray | None:
    """A mask of all the graphs' nodes. None if the graphs have no types, or if no type or every type has targets."""
    if not has_types(graphs) or graphs.task_arrays is None or graphs.node_targets is None:
        return None
    per_graph = zip(graphs.task_arrays, graphs.sizes.tolist(), strict=True)
    types = [name for arrays, n in per_graph for name in (arrays or {}).get(_NODE_TYPE, [None] * n)]
    with_targets = {name for name, target in zip(types, graphs.node_targets, strict=True) if target is not None}
    mask = np.array([name in with_targets for name in types], bool)
    return mask if mask.any() and not mask.all() else None


# Each type and relation by itself.


def _node_store(key: str, store: Any, source: str) -> _Store:
    with warnings.catch_warnings(action="ignore"):  # Our own message says it.
        size = store.num_nodes
    if size is None:
        raise InputError(f"{source}: nothing says how many nodes have the type {key}; set data[{key!r}].num_nodes")
    attributes = {name: value for name, value in store.to_dict().items() if name != "num_nodes"}
    return _Store(key, int(size), *rows_or_whole(attributes, int(size), f"{source}, {key}"))


def _edge_store(key: Relation, attributes: dict[str, Any], size: int, source: str) -> _Store:
    left_out = {"edge_index", *link_keys(attributes)}
    attributes = {name: value for name, value in attributes.items() if name not in left_out}
    return _Store(key, size, *rows_or_whole(attributes, size, f"{source}, {store_name(key)}"))


def _ends(relation: Relation, store: Any, sizes: Mapping[StoreKey, int], source: str) -> np.ndarray:
    """The arcs of a relation, with each end numbered within its type."""
    if "edge_index" not in store:
        raise InputError(f"{source}: the edges must be in edge_index")
    ends = edge_index_ends(as_array(store.edge_index), source)
    for node_type, nodes in zip(relation[::2], ends.T, strict=True):
        if node_type not in sizes:
            way_out = f"set data[{node_type!r}].num_nodes"
            raise InputError(f"{source}: nothing says how many nodes have the type {node_type}; {way_out}")
        if nodes.max(initial=-1) >= sizes[node_type]:
            count = counted(sizes[node_type], "node")
            raise InputError(f"{source}: edge_index names the node {nodes.max()} of {node_type}, which has {count}")
    return ends


# All together, for a model.


def _tensors(
    types: Sequence[_Store], relations: Sequence[_Store], ends: np.ndarray, whole: Mapping[str, Any], source: str
) -> TypedTensors:
    names = [store_name(store.key) for store in (*types, *relations)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{source}: two types or relations are both written {twice[0]}; rename one")

    def inputs(columns: Mapping[str, Any]) -> dict[str, np.ndarray]:
        return inputs_among({name: columns[name] for name in sorted(columns)})

    nodes, arcs = _qualified(types, "rows"), _qualified(relations, "rows")
    others = {**whole, **_qualified([*types, *relations], "whole")}
    return TypedTensors(
        sum(store.size for store in types),
        ends.T,
        inputs(nodes),
        inputs(arcs),
        graph_attributes=inputs(others),
        withheld=withheld_among(nodes | arcs | others),
        node_types=tuple(store.key for store in types if isinstance(store.key, str)),
        relations=tuple(store.key for store in relations if not isinstance(store.key, str)),
        type_of_node=np.repeat(np.arange(len(types)), [store.size for store in types]),
        relation_of_arc=np.repeat(np.arange(len(relations)), [store.size for store in relations]),
    )


def _qualified(stores: Sequence[_Store], field: str) -> dict[str, Any]:
    """The attributes in one field of the stores, under names such as `paper.x`."""
    return {f"{store_name(store.key)}.{name}": x for store in stores for name, x in getattr(store, field).items()}


# All together, for a test.


def _joined(
    stores: Sequence[_Store], of_stores: Sequence[Attributes], type_label: str, target: str | None = None
) -> Attributes:
    """A column for each name, with None where a type or relation lacks it; and one with the types or relations."""
    ptr = pointers([store.size for store in stores]).tolist()
    columns = {type_label: LabelValues(name for store in stores for name in [store_name(store.key)] * store.size)}
    counting = {type_label}
    for start, end, attributes in zip(ptr, ptr[1:], of_stores, strict=False):
        for name, column in attributes.columns.items() if end > start else ():
            key = f"own_{name}" if name == type_label else name
            rows = real_rows(column)
            joined = columns.setdefault(key, LabelValues([None] * ptr[-1]))
            joined[start:end] = label_values(column) if rows is None else rows
            counting |= set() if name in attributes.aside else {key}
    return Attributes(columns, frozenset(columns.keys() - counting), target, ragged=True)


def _with_weight(columns: Mapping[str, Any]) -> dict[str, Any]:
    return {"weight" if name == "edge_weight" else name: column for name, column in columns.items()}


def _mask(types: Sequence[_Store], key: str) -> np.ndarray:
    """A type without this mask has no node in it."""
    parts = [np.asarray(store.rows.get(key, np.zeros(store.size)), bool) for store in types]
    return np.concatenate([part if part.ndim == 1 else np.zeros(len(part), bool) for part in parts])


def _with_one_arc_a_pair(listing: Listing, relation_of_arc: np.ndarray, options: ReadOptions) -> Listing:
    """Where several relations join two nodes, each label becomes a tuple, in the order of the relations' names.

    An arc that one relation lists twice is a parallel edge, and is left for the rules that all graphs follow.
    """
    ends = np.sort(listing.ends, axis=1) if options.directed is False else listing.ends
    pairs = np.unique(ends @ [listing.n, 1], return_inverse=True)[1]
    shared = recurring(pairs)
    columns = {name: LabelValues(column) for name, column in listing.edges.columns.items()}
    on_request = {*listing.edges.aside, "weight"}
    in_use = [x for name, x in columns.items() if name not in on_request or options.asks_for("edge", name)]
    kept = np.ones(len(ends), bool)
    for rows in (shared[group].tolist() for group in groups(pairs[shared])):
        repeats = len({(relation_of_arc[row], listing.ends[row, 0]) for row in rows}) < len(rows)
        if repeats and not (options.simplify or options.for_models):
            continue
        by_labels = {tuple(column[row] for column in in_use): row for row in rows}
        distinct = [by_labels[labels] for labels in sorted(by_labels, key=repr)]  # The relation is the first label.
        if len({relation_of_arc[row] for row in rows}) > 1:
            for name, column in columns.items():
                column[rows[0]] = _one_label([column[row] for row in distinct], is_weight=name == "weight")
            kept[rows[1:]] = False
    if kept.all():
        return listing
    kept_rows = np.flatnonzero(kept).tolist()
    merged = {name: LabelValues(column[row] for row in kept_rows) for name, column in columns.items()}
    notes = ["several relations between two nodes make one label"]
    return replace(listing, ends=listing.ends[kept], edges=replace(listing.edges, columns=merged), notes=notes)


def _one_label(parts: Sequence[Hashable], is_weight: bool) -> Hashable:
    """A missing weight is 1."""
    parts = [None if is_weight and part == 1 else part for part in parts]
    return None if all(part is None for part in parts) else tuple(parts)
