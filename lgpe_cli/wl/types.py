"""The first colours of nodes and of pairs, and the links between neighbours, for graphs of one size."""

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection

Links = tuple[np.ndarray, np.ndarray, np.ndarray]


def node_types(graphs: Collection, codes: Codes | None) -> tuple[np.ndarray, int]:
    """Each node's label with its absolute encodings, (b, n), and how many types there are."""
    labels = graphs.node_codes().reshape(len(graphs), -1)
    return number(labels, codes.nodes) if codes else number(labels)


def arc_types(graphs: Collection) -> np.ndarray:
    """0 off the arcs, and on them a positive code of the label: (b, n, n)."""
    n = graphs.sizes[0]
    types = np.zeros((len(graphs), n, n), np.int32)
    owner, u, v, labels = graphs.arcs()
    types.reshape(-1)[(owner * np.int64(n) + u) * n + v] = labels + 1
    return types


def link_types(graphs: Collection) -> np.ndarray:
    """0 between nodes that no arc joins, and else a positive code of the arcs both ways and their labels."""
    types = arc_types(graphs)
    if not graphs.directed.any():
        return types
    linked = (types | types.mT) > 0
    return np.where(linked, number(types, types.mT)[0] + 1, 0)


def atomic_types(graphs: Collection, codes: Codes | None) -> np.ndarray:
    """The isomorphism type of each ordered pair, with the encodings of both directions: (b, n, n)."""
    types = arc_types(graphs)
    every = np.arange(graphs.sizes[0])
    types[:, every, every] = types.max() + 1
    if not (codes or graphs.node_labels is not None or graphs.directed.any()):
        return types
    if codes and codes.pairs is not None:
        types = number(types, codes.pairs)[0]
    nodes = node_types(graphs, codes)[0]
    return number(types, types.swapaxes(1, 2), nodes[:, :, None], nodes[:, None, :])[0]


def link_list(graphs: Collection, both_ways: bool = True) -> Links:
    """Each node of the disjoint union, a node that it sees, and the kind of that link.

    A kind is the edge's label. With `both_ways` a node also sees the tails of its arcs, and a kind says which of the
    two arcs there are, with their labels.
    """
    owner, u, v, kinds = graphs.arcs()
    first_node = owner * np.int32(graphs.sizes[0])
    u = u + first_node
    v = v + first_node
    if not (both_ways and graphs.directed.any()):
        return u, v, kinds
    total = int(graphs.node_ptr[-1])
    forward = u.astype(np.int64) * total + v
    backward = v.astype(np.int64) * total + u
    links, index = np.unique(np.concatenate([forward, backward]), return_inverse=True)
    ends = np.zeros((2, len(links)), np.int32)
    ends[0, index[: len(u)]] = ends[1, index[len(u) :]] = kinds + 1
    u, v = np.array(np.divmod(links, total), np.int32)
    return u, v, number(*ends)[0]
