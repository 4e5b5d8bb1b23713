"""Labels that say all that a graph's tensors do, so that an isomorphism of the labels is one of the tensors."""

from collections.abc import Hashable, Sequence
from itertools import groupby

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.real_tensors import grouped_features
from lgpe_cli.graphs.tensors import INDEX_ROLES, Columns, Tensors, common_placements
from lgpe_cli.graphs.typed import StoreKey, TypedTensors, belongs_to


def labelled_by_tensors(graphs: Collection) -> Collection:
    """Real features count as equal within the fine tolerance. A graph without tensors stays as it is."""
    if graphs.tensors is None:
        return graphs
    present = [tensors for tensors in graphs.tensors if tensors]
    placements = common_placements(present)
    grouped = iter(grouped_features([tensors.with_placements(placements) for tensors in present]).fine)
    return Collection.of(graph if graph.tensors is None else _labelled(next(grouped)) for graph in graphs)


def _labelled(tensors: Tensors) -> Graph:
    """A loop is part of its node's label, and repeated arcs make one label together."""
    tails, heads = tensors.edge_index.tolist()
    if isinstance(tensors, TypedTensors):
        node_rows, arc_rows = _typed_rows(tensors, tensors.node_types), _typed_rows(tensors, tensors.relations)
    else:
        node_rows, arc_rows = _rows(tensors.nodes, tensors.n), _rows(tensors.arcs, len(tails))
    listed = sorted(zip(tails, heads, arc_rows, strict=True))
    labels = {ends: tuple(row for _, _, row in same) for ends, same in groupby(listed, key=lambda arc: arc[:2])}
    # Which nodes the other arrays name is not followed, so two graphs with any are alike only in one numbering.
    others = {**tensors.graph_attributes, **tensors.pairs}
    whole = tuple((name, _bits(array).tobytes()) for name, array in sorted(others.items()))
    fixed = bool(tensors.pairs or tensors.with_role(*INDEX_ROLES))
    nodes: list[Hashable] = []
    for v, row in enumerate(node_rows):
        label = (row, labels.pop((v, v), ()), whole, v if fixed else None)
        nodes.append(None if label == (b"", (), (), None) else label)
    directed = any(labels.get((v, u)) != label for (u, v), label in labels.items())
    edges = {
        ends: None if label == (b"",) else label for ends, label in labels.items() if directed or ends[0] < ends[1]
    }
    return Graph.from_edges(tensors.n, list(edges), directed, _given(nodes), _given(list(edges.values())))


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
