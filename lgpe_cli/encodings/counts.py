"""Absolute encodings of what lies around a node: its cycles, its graphlets and its ball."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from lgpe_cli.encodings.encoding import POWERS, Encoding, exactly
from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.graphs import graphlets
from lgpe_cli.graphs.collection import ranges
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.orbits import least_in_orbit
from lgpe_cli.graphs.substructures import cycles_through_nodes, neighbour_lists
from lgpe_cli.graphs.symmetry import automorphism_generators, canonical_form
from lgpe_cli.support.errors import require_memory

_SYMMETRY_NODES = 2000
"""Up to this size, finding the orbits costs less than the balls that they spare."""
_CHECKSUM_PARTS = 8
"""Of 16 bits each, so that even float32 holds them exactly."""


def cycle_counts(g: Graph, k: int) -> np.ndarray:
    require_memory(f"cycles:{k} on {g.n} nodes", 24 * g.n * k)
    return cycles_through_nodes(g, k)


def ball_types(g: Graph, radius: int) -> np.ndarray:
    """For each node, 128 bits of the SHA-256 of the canonical form of the subgraph within `radius`, rooted at it."""
    ptr, heads = neighbour_lists(g)
    types = np.empty((g.n, _CHECKSUM_PARTS), np.int64)
    place = np.full(g.n, -1)
    root_of = least_in_orbit(automorphism_generators(g.unlabelled())) if g.n <= _SYMMETRY_NODES else np.arange(g.n)
    for root in np.unique(root_of).tolist():
        ball = _ball(ptr, heads, root, radius, place)
        form = canonical_form(ball, (np.arange(ball.n) == 0).astype(np.int64))
        types[root] = np.frombuffer(hashlib.sha256(form).digest(), "<u2")[:_CHECKSUM_PARTS]
    return types[root_of]


def _ball(ptr: np.ndarray, heads: np.ndarray, root: int, radius: int, place: np.ndarray) -> Graph:
    """The induced subgraph, with the root as node 0. `place` is −1 everywhere before and after."""
    nodes = layer = np.array([root])
    place[root] = 0
    for _ in range(radius):
        reached = _neighbours(ptr, heads, layer)
        layer = np.unique(reached[place[reached] < 0])
        if not len(layer):
            break
        place[layer] = len(nodes) + np.arange(len(layer))
        nodes = np.concatenate([nodes, layer])
    u = np.repeat(np.arange(len(nodes)), ptr[nodes + 1] - ptr[nodes])
    v = place[_neighbours(ptr, heads, nodes)]
    place[nodes] = -1
    return Graph.from_edges(len(nodes), np.column_stack([u, v])[u < v])


def _neighbours(ptr: np.ndarray, heads: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    return heads[ranges(ptr, nodes)[1]]


def _integer_encoding(
    name: str,
    formula: str,
    values: Callable[[Graph, int], np.ndarray],
    numbers: range,
    channels: Callable[[int], Sequence[object]],
) -> Encoding:
    """All forms of an encoding whose `values` on one graph are integers (n, c)."""

    def of_batch(a: np.ndarray, k: int) -> np.ndarray:
        return np.stack([values(Graph.from_adjacency(one), k) for one in a])

    def floating(a: np.ndarray, k: int) -> np.ndarray:
        return of_batch(a, k).astype(float)

    return Encoding(
        name,
        formula,
        floating,
        lambda a, k, draw: of_batch(a, k),
        exactly(floating),
        absolute=True,
        random=False,
        numbers=numbers,
        channels=channels,
        sparse_floating=lambda a, k: values(a.graph(), k).astype(float),
        sparse_exact=lambda g, k, draw: values(g, k),
        yields_name=True,
    )


ENCODINGS = (
    _integer_encoding(
        "cycles",
        "cycles:k, the number of cycles through the node of each length from 3 to k",
        cycle_counts,
        range(3, 1001),
        lambda k: range(3, k + 1),
    ),
    _integer_encoding(
        "graphlets",
        "graphlets:k, the node's connected induced subgraphs of up to k ≤ 5 nodes, counted by its orbit in them",
        graphlets.graphlet_counts,
        range(2, graphlets.LARGEST + 1),
        lambda k: [to_graph6(g) for g in graphlets.rooted_graphlets(k)],
    ),
    _integer_encoding(
        "ball",
        "ball:r, the isomorphism type of the subgraph within r steps, rooted at the node",
        ball_types,
        POWERS,
        lambda r: range(_CHECKSUM_PARTS),
    ),
)
