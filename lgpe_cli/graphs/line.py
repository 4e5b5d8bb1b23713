"""The line-graph transform."""

import numpy as np

from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph, pick
from lgpe_cli.support.errors import require_memory

_BYTES_PER_EDGE = 100


def line_graph(g: Graph, times: int = 1, memory: float | None = None) -> Graph:
    """L(G) has a node for each edge of G, and joins two that share a node. Node i of L(G) is `g.edges[i]`.

    A node takes its edge's label, and an edge the label of the shared node. In a directed graph the arc uv points
    to each arc vw. Raises `TooLarge` before building anything that would not fit in `memory` bytes.
    """
    for done in range(times):
        if not g.n:
            break
        edges = least_size(g, times - done)[1]
        require_memory(f"line graph {times}, with {edges:.3g} edges or more,", _BYTES_PER_EDGE * edges, memory)
        g = _transform(g)
    return g


def line_graphs(graphs: Collection, times: int, memory: float | None = None) -> Collection:
    """The iterated line graph of each graph, if all of them fit in `memory` together."""
    if not times:
        return graphs
    edges = sum(least_size(g, times)[1] for g in graphs)
    require_memory(f"line graph {times}, with {edges:.3g} edges or more,", 20 * edges, memory)
    return Collection.of((line_graph(g, times, memory) for g in graphs), graphs.targets, graphs.notes)


def least_size(g: Graph, times: int) -> tuple[float, float]:
    """Lower bounds on the nodes and edges of an iterated line graph, from degrees alone.

    They are exact for two transforms and for regular graphs. Beyond two, convexity gives the line graph of a graph
    with n nodes and m edges at least m(2m/n − 1) edges. For a directed graph they look one transform ahead.
    """
    degrees = g.degrees().astype(float)
    if times == 0:
        return g.n, g.m
    if g.directed:
        return g.m if times == 1 else 0, degrees[g.edges[:, 1]].sum()
    if times == 1:
        return g.m, (degrees * (degrees - 1) / 2).sum()
    degrees = degrees[g.edges].sum(axis=1) - 2
    n, m = float(degrees.sum() / 2), float((degrees * (degrees - 1) / 2).sum())
    for _ in range(times - 2):
        if m > 1e100 or n == m:
            break
        n, m = m, max(0.0, m * (2 * m / n - 1))
    return n, m


def exact_nodes(g: Graph, times: int) -> int | None:
    """The nodes of an iterated line graph, where the degrees of g tell."""
    return int(least_size(g, times)[0]) if times <= (1 if g.directed else 2) else None


def lift(g: Graph, automorphisms: np.ndarray) -> np.ndarray:
    """The automorphisms of L(G) that those of G induce, one a row."""
    images = automorphisms[:, g.edges].astype(np.int64)
    images = images if g.directed else np.sort(images, axis=-1)
    return np.searchsorted(g.edges @ np.array([g.n, 1]), images @ np.array([g.n, 1]))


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


def line_graphs_at_once(graphs: Collection, memory: float | None = None) -> Collection:
    """The line graphs of undirected graphs, built as one: L(G + H) is L(G) + L(H), with the nodes in that order.

    It spares the calls for each graph, and takes the memory of building them all.
    """
    edges = graphs.edges + np.repeat(graphs.node_ptr[:-1], np.diff(graphs.edge_ptr))[:, None].astype(np.int32)
    union = line_graph(Graph(int(graphs.node_ptr[-1]), edges, False, graphs.node_labels, graphs.edge_labels), 1, memory)
    node_ptr = graphs.edge_ptr
    edge_ptr = np.searchsorted(union.edges[:, 0], node_ptr)
    edges = union.edges - np.repeat(node_ptr[:-1], np.diff(edge_ptr))[:, None].astype(np.int32)
    return Collection(node_ptr, edge_ptr, edges, graphs.directed, union.node_labels, union.edge_labels)
