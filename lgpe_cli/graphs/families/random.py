"""Random regular graphs and random lifts."""

import numpy as np

from lgpe_cli.graphs.families.checks import at_least, require_size
from lgpe_cli.graphs.graph import Graph, pick
from lgpe_cli.support.errors import InputError


def random_regular(n: int, d: int, rng: np.random.Generator) -> Graph:
    """A d-regular graph by Steger and Wormald's pairing, which is near uniform for small d. It may be disconnected."""
    import networkx as nx

    if not 0 <= d < n or n * d % 2:
        raise InputError(f"a d-regular graph on n nodes needs 0 ≤ d < n and an even n·d; got n = {n} and d = {d}")
    require_size("regular", n, 3 * n * d)
    if 2 * d >= n:  # Pairing rarely finishes on a dense graph.
        return Graph.from_adjacency(~(random_regular(n, n - 1 - d, rng).dense().astype(bool) | np.eye(n, dtype=bool)))
    return Graph.from_edges(n, list(nx.random_regular_graph(d, n, seed=int(rng.integers(2**63))).edges))


def random_lift(base: Graph, k: int, rng: np.random.Generator) -> Graph:
    """k copies of each node, and a random perfect matching over each edge. Direction and labels are kept."""
    at_least(1, k, "the number of copies")
    require_size("lifted", k * max(base.n, 1), k * base.m)
    copies = np.tile(np.arange(k), (base.m, 1))
    edges = base.edges[:, None, :] * k + np.stack([copies, rng.permuted(copies, axis=1)], axis=2)
    node_labels = pick(base.node_labels, np.arange(k * base.n) // k)
    edge_labels = pick(base.edge_labels, np.arange(k * base.m) // k)
    return Graph.from_edges(k * base.n, edges, base.directed, node_labels, edge_labels)
