"""Labels that say all that a graph's tensors do, so that an isomorphism of the labels is one of the tensors."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.real_tensors import grouped_features
from lgpe_cli.graphs.tensors import INDEX_ROLES, Columns, Role, Tensors, common_placements
from lgpe_cli.graphs.typed import StoreKey, TypedTensors, belongs_to

Ends = tuple[int, int]


def labelled_by_tensors(graphs: Collection, chosen: np.ndarray | None = None) -> Collection:
    """Of all graphs, or the chosen ones. One without tensors stays as it is.

    Real features count as equal within the fine tolerance.
    """
    placements = {} if graphs.tensors is None else common_placements([tensors for tensors in graphs.tensors if tensors])
    graphs = graphs if chosen is None else graphs.take(chosen)
    if graphs.tensors is None:
        return graphs
    placed = [tensors.with_placements(placements) for tensors in graphs.tensors if tensors]
    grouped = iter(grouped_features(placed).fine)
    return Collection.of(graph if graph.tensors is None else _labelled(next(grouped)) for graph in graphs)


def _labelled(tensors: Tensors) -> Graph:
    """A loop is part of its node's label, and repeated arcs make one label together."""
    tensors, further_arcs = _indices_as_arcs(tensors)
    tails, heads = tensors.edge_index.tolist()
    if isinstance(tensors, TypedTensors):
        node_rows, arc_rows = _typed_rows(tensors, tensors.node_types), _typed_rows(tensors, tensors.relations)
    else:
        node_rows, arc_rows = _rows(tensors.nodes, tensors.n), _rows(tensors.arcs, len(tails))
    listed = sorted([*zip(zip(tails, heads, strict=True), arc_rows, strict=True), *further_arcs])
    labels = {ends: tuple(row for _, row in same) for ends, same in groupby(listed, key=lambda arc: arc[0])}
    # What any index that is left names is not followed, so two graphs with one are alike only in one numbering.
    whole = tuple((name, _bits(array).tobytes()) for name, array in sorted(tensors.graph_attributes.items()))
    fixed = bool(tensors.with_role(*INDEX_ROLES))
    nodes: list[Hashable] = []
    for v, row in enumerate(node_rows):
        label = (row, labels.pop((v, v), ()), whole, v if fixed else None)
        nodes.append(None if label == (b"", (), (), None) else label)
    directed = any(labels.get((v, u)) != label for (u, v), label in labels.items())
    edges = {
        ends: None if label == (b"",) else label for ends, label in labels.items() if directed or ends[0] < ends[1]
    }
    return Graph.from_edges(tensors.n, list(edges), directed, _given(nodes), _given(list(edges.values())))


def _indices_as_arcs(tensors: Tensors) -> tuple[Tensors, list[tuple[Ends, bytes]]]:
    """The tensors without their matrices of pairs and their lists of nodes; and labelled arcs that say the same."""
    arcs: list[tuple[Ends, bytes]] = []
    for name, matrix in tensors.pairs.items():
        arcs += [(ends, name.encode() + _bits(matrix[ends]).tobytes()) for ends in np.ndindex(tensors.n, tensors.n)]
    followed = []
    for name, index in tensors.with_role(Role.NODE_INDEX).items():
        if name in tensors.arcs or name in tensors.pairs or ((index < 0) | (index >= tensors.n)).any():
            continue
        followed.append(name)
        if name in tensors.nodes:  # Each node points at others, such as its nearest neighbours.
            arcs += [((v, int(index[v, *at])), f"{name} {at}".encode()) for v, *at in np.ndindex(index.shape)]
        elif index.ndim == 2 and len(index) == 2 and not _has_companion(tensors, name):
            arcs += [((u, v), name.encode()) for u, v in index.T.tolist()]  # Further edges, in any order.
        else:
            arcs += [((int(v), int(v)), f"{name} {at}".encode()) for at, v in np.ndenumerate(index)]
    rest = tensors.without(followed)
    return replace(rest, pairs={}) if tensors.pairs else rest, arcs


def _has_companion(tensors: Tensors, name: str) -> bool:
    """Whether another attribute may have an entry for each column of this one, and so depend on their order."""
    columns = tensors.graph_attributes[name].shape[-1]
    return any(columns in array.shape for other, array in tensors.attributes.items() if other != name and other != "x")


def _typed_rows(tensors: TypedTensors, keys: Sequence[StoreKey]) -> list[bytes]:
    """For the nodes of all types, or the arcs of all relations. Each row begins with the name of its type."""
    rows: dict[int, bytes] = {}
    for key in keys:
        members = tensors.members(key).tolist()
        columns = {name: x for name, x in {**tensors.nodes, **tensors.arcs}.items() if belongs_to(name, key)}
        heading = repr((key, sorted(columns))).encode()
        rows |= {member: heading + row for member, row in zip(members, _rows(columns, len(members)), strict=True)}
    return [rows[member] for member in range(len(rows))]


def _rows(columns: Columns, count: int) -> list[bytes]:
    parts = [_bits(column).reshape(count, -1).view(np.uint8) for _, column in sorted(columns.items()) if column.size]
    return [row.tobytes() for row in np.concatenate(parts, axis=1)] if parts else [b""] * count


def _bits(array: np.ndarray) -> np.ndarray:
    """In one width for each kind of number, and with one zero."""
    return np.ascontiguousarray(array.astype(np.float64) + 0.0 if array.dtype.kind == "f" else array.astype(np.int64))


def _given(labels: list) -> list | None:
    return labels if any(label is not None for label in labels) else None
