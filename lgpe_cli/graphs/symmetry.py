"""Isomorphism and automorphisms, by BLISS. All of them respect direction and labels."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, label_codes


@dataclass(frozen=True)
class _Coloured:
    """A graph with node colours only, as BLISS takes it."""

    edges: np.ndarray
    colours: np.ndarray
    directed: bool

    def bliss(self, method: str) -> Any:
        return getattr(self.igraph(self.edges), method)(color=self.colours.tolist(), sh="fsm")

    def igraph(self, edges: np.ndarray) -> Any:
        return _import_igraph().Graph(len(self.colours), zip(*edges.T.tolist(), strict=True), self.directed)

    def canonical(self) -> bytes:
        # Releases of igraph differ on which way a permutation reads, so let it move the nodes itself.
        nodes = self.igraph(self.edges[:0])
        nodes.vs["old"] = range(len(self.colours))
        old = np.array(nodes.permute_vertices(self.bliss("canonical_permutation")).vs["old"], np.int64)
        edges = np.argsort(old)[self.edges]
        keys = (edges if self.directed else np.sort(edges, axis=1)) @ np.array([len(old), 1])
        return np.concatenate([[len(old)], self.colours[old], np.sort(keys)]).tobytes()


def automorphism_generators(g: Graph) -> np.ndarray:
    """Generators of the automorphism group, one permutation a row."""
    (coloured,) = _coloured(Collection.of([g]))
    generators = coloured.bliss("automorphism_group")
    return np.array(generators, np.int32).reshape(len(generators), len(coloured.colours))[:, : g.n]


def automorphism_count(g: Graph) -> int:
    (coloured,) = _coloured(Collection.of([g]))
    return int(coloured.bliss("count_automorphisms"))


def isomorphism_classes(graphs: Collection) -> np.ndarray:
    """A number for each graph, equal exactly for isomorphic ones."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(coloured.canonical(), len(seen)) for coloured in _coloured(graphs)], np.int64)


def isomorphic(g: Graph, h: Graph) -> bool:
    return g.n == h.n and (g.digest() == h.digest() or bool(isomorphism_classes(Collection.of([g, h]))[1] == 0))


def has_induced(g: Graph, pattern: Graph) -> bool:
    """Whether some nodes of an undirected graph induce `pattern`. Labels play no part."""
    large, small = (_import_igraph().Graph(x.n, x.edges.tolist()) for x in (g, pattern))
    return pattern.n <= g.n and large.subisomorphic_lad(small, induced=True)


def _coloured(graphs: Collection) -> Iterator[_Coloured]:
    """A node in the middle of an edge carries its label."""
    directed = bool(graphs.directed.any())
    node_codes = graphs.node_codes()
    edge_codes = label_codes(graphs.edge_labels, len(graphs.edges)) + node_codes.max(initial=0) + 1
    for i, g in enumerate(graphs):
        edges = g.arcs() if directed else g.edges
        colours = node_codes[graphs.node_ptr[i] : graphs.node_ptr[i + 1]]
        if graphs.edge_labels is not None:
            middle, own = g.n + np.arange(len(edges)), edge_codes[graphs.edge_ptr[i] : graphs.edge_ptr[i + 1]]
            colours = np.concatenate([colours, np.resize(own, len(edges))])
            edges = np.concatenate([np.column_stack([edges[:, 0], middle]), np.column_stack([middle, edges[:, 1]])])
        yield _Coloured(edges, colours, directed)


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
