"""The line-graph transform."""

import numpy as np

from lgpe_cli.errors import require_memory
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import Graph, pick

_BYTES_PER_EDGE = 80


def line_graph(g: Graph, times: int = 1, memory: float | None = None) -> Graph:
    """L(G) has a node for each edge of G, and joins two that share a node. Node i of L(G) is `g.edges[i]`.

    A node takes its edge's label, and an edge the label of the shared node. In a directed graph the arc uv points
    to each arc vw. Raises `TooLarge` before building anything that would not fit in `memory` bytes.
    """
    for done in range(times):
        edges = line_edges(g) if g.directed else _least_line_edges(g, times - done)
        require_memory(f"line graph {times}, with {edges:.3g} edges or more,", _BYTES_PER_EDGE * edges, memory)
        g = _transform(g)
    return g


def line_edges(g: Graph) -> int:
    """The number of edges of L(G), from the degrees of G."""
    degrees = g.degrees()
    return int(degrees[g.edges[:, 1]].sum() if g.directed else (degrees * (degrees - 1) // 2).sum())


def _least_line_edges(g: Graph, times: int) -> float:
    """A lower bound on the edges of the last of several line graphs, exact for two and for regular graphs.

    By convexity, a graph with n nodes and m edges has a line graph with at least m(2m/n - 1) edges.
    """
    if times == 1:
        return line_edges(g)
    degrees = g.degrees()[g.edges].sum(axis=1) - 2.0
    n, m = degrees.sum() / 2, float((degrees * (degrees - 1) / 2).sum())
    for _ in range(times - 2):
        if not 0 < m < 1e100:
            break
        n, m = m, max(0.0, m * (2 * m / n - 1))
    return m


def _transform(g: Graph) -> Graph:
    if g.directed:
        ptr, shared = pointers(g.degrees()), g.edges[:, 1]
        incident, first, stop = np.arange(g.m), ptr[shared], ptr[shared + 1]
    else:
        order = np.argsort(g.edges.ravel(), kind="stable")
        shared = g.edges.ravel()[order]
        incident, first, stop = order // 2, np.arange(1, 2 * g.m + 1), pointers(g.degrees())[shared + 1]
    counts = stop - first
    starts = pointers(counts)
    tails = np.repeat(incident, counts)
    heads = incident[np.arange(starts[-1]) + np.repeat(first - starts[:-1], counts)]
    # For one tail the heads come in order already, so a stable sort by tail gives the lexicographic order.
    order = np.argsort(tails, kind="stable")
    edges = np.empty((len(order), 2), np.int32)
    edges[:, 0], edges[:, 1] = tails[order], heads[order]
    labels = None if g.node_labels is None else pick(g.node_labels, np.repeat(shared, counts)[order])
    return Graph(g.m, edges, g.directed, g.edge_labels, labels)
