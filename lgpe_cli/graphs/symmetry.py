"""Isomorphism and automorphisms, by BLISS. All of them respect direction and labels."""

import sys
from collections.abc import Hashable
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, label_codes


def automorphism_generators(g: Graph) -> np.ndarray:
    """Generators of the automorphism group, one permutation a row."""
    ((graph, colours),) = _coloured(Collection.of([g]))
    generators = graph.automorphism_group(color=colours, sh="fsm")
    return np.array(generators, np.int32).reshape(len(generators), len(colours))[:, : g.n]


def automorphism_count(g: Graph) -> int:
    ((graph, colours),) = _coloured(Collection.of([g]))
    return int(graph.count_automorphisms(color=colours, sh="fsm"))


def isomorphism_classes(graphs: Collection) -> np.ndarray:
    """A number for each graph, equal exactly for isomorphic ones."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(_canonical(*coloured), len(seen)) for coloured in _coloured(graphs)], np.int64)


def isomorphic(g: Graph, h: Graph) -> bool:
    return g.n == h.n and isomorphism_classes(Collection.of([g, h]))[1] == 0


def _canonical(graph: Any, colours: list[int]) -> Hashable:
    graph.vs["colour"] = colours
    graph = graph.permute_vertices(graph.canonical_permutation(color=colours, sh="fsm"))
    return tuple(graph.vs["colour"]), np.array(sorted(graph.get_edgelist()), np.int32).tobytes()


def _coloured(graphs: Collection) -> Any:
    """Yield each graph as an igraph graph with node colours. A node in the middle of an edge carries its label."""
    igraph = _import_igraph()
    directed = bool(graphs.directed.any())
    node_codes = graphs.node_codes()
    edge_codes = label_codes(graphs.edge_labels, len(graphs.edges)) + node_codes.max(initial=0) + 1
    for i, g in enumerate(graphs):
        edges = g.arcs() if directed else g.edges
        colours = node_codes[graphs.node_ptr[i] : graphs.node_ptr[i + 1]].tolist()
        if graphs.edge_labels is not None:
            middle = g.n + np.arange(len(edges))
            colours += np.resize(edge_codes[graphs.edge_ptr[i] : graphs.edge_ptr[i + 1]], len(edges)).tolist()
            edges = np.concatenate([np.column_stack([edges[:, 0], middle]), np.column_stack([middle, edges[:, 1]])])
        yield igraph.Graph(len(colours), edges.tolist(), directed), colours


def _import_igraph() -> Any:
    """Import igraph without Matplotlib, which it would load for drawing at a cost of half a second."""
    hide = "igraph" not in sys.modules and "matplotlib" not in sys.modules
    if hide:
        sys.modules["matplotlib"] = None  # type: ignore[assignment]
    try:
        import igraph
    finally:
        if hide:
            del sys.modules["matplotlib"]
    return igraph
