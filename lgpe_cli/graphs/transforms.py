"""Transforms of graphs, and chains of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lgpe_cli.graphs import line
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, join_labels
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

Size = tuple[float, float]
"""Numbers of nodes and of edges."""

_BUILDING_BYTES_PER_EDGE = 100
_STORED_BYTES_PER_EDGE = 20


@dataclass(frozen=True)
class Transform:
    """A function from graphs to graphs that takes isomorphic graphs to isomorphic graphs."""

    name: str
    formula: str
    apply: Callable[[Graph, float | None], Graph]
    """Given a limit in bytes. It raises `TooLarge` before it builds what would not fit."""
    least_size: Callable[[Size], Size] | None = None
    """Lower bounds on the size of the result, from the size of an undirected graph."""
    lift: Callable[[Graph, np.ndarray], np.ndarray] | None = None
    """The automorphisms of the result that those of the graph induce, one a row."""
    code_digest: str = ""
    """For a user's transform, a checksum of its code."""
    from_file: bool = False
    """Whether it runs code from a user's file."""


@dataclass(frozen=True)
class Chain:
    """What is done to a graph before a test sees it: the `transforms` in order, and then some line graphs."""

    line_graphs: int = 0
    transforms: tuple[Transform, ...] = ()

    @property
    def name(self) -> str:
        return ",".join(transform.name for transform in self.transforms)

    @property
    def digest(self) -> str:
        return repr((self.line_graphs, [(t.name, t.code_digest) for t in self.transforms]))

    @property
    def changes_graphs(self) -> bool:
        return self.notation != "G"

    @property
    def has_user_file(self) -> bool:
        return any(transform.from_file for transform in self.transforms)

    @property
    def column(self) -> dict[str, str]:
        """The column `transform`, which a table has only if a transform was named."""
        return {"transform": self.name} if self.transforms else {}

    @property
    def notation(self) -> str:
        """What a table for people calls the result.

        >>> Chain(2, (TRANSFORMS["complement"],)).notation
        'L2(complement(G))'
        """
        text = "G"
        for transform in self.transforms:
            if transform.name != "none":
                text = f"{transform.name}({text})"
        if self.line_graphs == 0:
            return text
        return f"L({text})" if self.line_graphs == 1 else f"L{self.line_graphs}({text})"

    def before_line_graphs(self, g: Graph, memory: float | None = None) -> Graph:
        if self.changes_graphs:
            g = replace(g, tensors=None)
        for transform in self.transforms:
            g = transform.apply(g, memory)
        return g

    def apply(self, g: Graph, memory: float | None = None) -> Graph:
        return line.line_graph(self.before_line_graphs(g, memory), self.line_graphs, memory)

    def apply_all(self, graphs: Collection, memory: float | None = None) -> Collection:
        """The result for each graph, if all of them fit in `memory` together."""
        if self.transforms:
            transformed, edges = [], 0
            for g in graphs:
                transformed.append(self.before_line_graphs(g, memory))
                edges += transformed[-1].m
                require_memory(f"the transform {self.name}", _STORED_BYTES_PER_EDGE * edges, memory)
            graphs = Collection.of(transformed, graphs.targets, graphs.notes)
        return line.line_graphs(graphs, self.line_graphs, memory)

    def rough_nodes(self, g: Graph) -> float:
        """About how many nodes the result has, without building it. A user's transform is taken to keep the size."""
        if not self.transforms:
            return line.least_size(g, self.line_graphs)[0]
        size: Size = g.n, g.m
        for transform in (*self.transforms, *[LINE] * self.line_graphs):
            if transform.least_size:
                size = transform.least_size(size)
        return size[0]

    def lift(self, g: Graph, automorphisms: np.ndarray) -> np.ndarray | None:
        """The automorphisms of the result that those of g induce; None if some step cannot tell."""
        steps = (*self.transforms, *[LINE] * self.line_graphs)
        for done, transform in enumerate(steps, 1):
            if transform.lift is None:
                return None
            automorphisms = transform.lift(g, automorphisms)
            if done < len(steps):
                g = transform.apply(g, None)
        return automorphisms


UNCHANGED = Chain()


def complement(g: Graph, memory: float | None = None) -> Graph:
    """Join exactly the nodes that g does not."""
    if g.edge_labels is not None:
        raise InputError(f"complement would lose the edge labels; pass {option(ignore_labels=True)}")
    require_memory(f"the complement of a graph of {g.n} nodes", _BUILDING_BYTES_PER_EDGE * g.n**2, memory)
    absent = g.dense() == 0
    np.fill_diagonal(absent, False)
    edges = np.argwhere(absent if g.directed else np.triu(absent))
    return Graph.from_edges(g.n, edges, g.directed, g.node_labels, None, g.names)


def subdivide(g: Graph, memory: float | None = None) -> Graph:
    """Put the node n + i in the middle of edge i. It has no label, and both halves keep the edge's."""
    require_memory("subdivide", 2 * _BUILDING_BYTES_PER_EDGE * g.m, memory)
    middle = g.n + np.arange(g.m)
    edges = np.concatenate([np.column_stack([g.edges[:, 0], middle]), np.column_stack([middle, g.edges[:, 1]])])
    node_labels = join_labels([g.node_labels, None], [g.n, g.m])
    edge_labels = join_labels([g.edge_labels, g.edge_labels], [g.m, g.m])
    return Graph.from_edges(g.n + g.m, edges, g.directed, node_labels, edge_labels)


def virtual_node(g: Graph, memory: float | None = None) -> Graph:
    """Join a new node n to all others, in a directed graph both ways. It and its edges have no labels."""
    require_memory("virtual-node", _BUILDING_BYTES_PER_EDGE * (g.m + 2 * g.n), memory)
    spokes = np.column_stack([np.arange(g.n), np.full(g.n, g.n)])
    if g.directed:
        spokes = np.concatenate([spokes, spokes[:, ::-1]])
    node_labels = join_labels([g.node_labels, None], [g.n, 1])
    edge_labels = join_labels([g.edge_labels, None], [g.m, len(spokes)])
    return Graph.from_edges(g.n + 1, np.concatenate([g.edges, spokes]), g.directed, node_labels, edge_labels)


def power(k: int, g: Graph, memory: float | None = None) -> Graph:
    """Join u to v if a path of at most k steps leads there. Old edges keep their labels, and new ones have none."""
    adjacency = g.sparse().astype(bool)
    degrees = g.degrees().astype(float)
    reached = adjacency
    for _ in range(k - 1):
        most_arcs = np.minimum(reached @ (degrees + 1), g.n).sum()
        require_memory(f"power:{k} of a graph of {g.n} nodes", _BUILDING_BYTES_PER_EDGE * most_arcs, memory)
        further = reached + reached @ adjacency
        if further.nnz == reached.nnz:
            break
        reached = further
    u, v = (reached > adjacency).nonzero()
    added = np.column_stack([u, v])[u != v if g.directed else u < v]
    edge_labels = join_labels([g.edge_labels, None], [g.m, len(added)])
    return Graph.from_edges(g.n, np.concatenate([g.edges, added]), g.directed, g.node_labels, edge_labels, g.names)


def _unchanged(g: Graph, memory: float | None) -> Graph:
    return g


def _line_graph(g: Graph, memory: float | None) -> Graph:
    return line.line_graph(g, 1, memory)


def _no_smaller(size: Size) -> Size:
    return size


def _line_size(size: Size) -> Size:
    nodes, edges = size
    return edges, min(max(0, edges * (2 * edges / max(nodes, 1) - 1)), 1e100)


def _complement_size(size: Size) -> Size:
    nodes, edges = size
    return nodes, max(0, nodes * (nodes - 1) / 2 - edges)


def _subdivided_size(size: Size) -> Size:
    nodes, edges = size
    return nodes + edges, 2 * edges


def _virtual_node_size(size: Size) -> Size:
    nodes, edges = size
    return nodes + 1, edges + nodes


def _same_automorphisms(g: Graph, automorphisms: np.ndarray) -> np.ndarray:
    return automorphisms


def _lift_to_subdivision(g: Graph, automorphisms: np.ndarray) -> np.ndarray:
    return np.concatenate([automorphisms, g.n + line.lift(g, automorphisms)], axis=1)


def _fix_virtual_node(g: Graph, automorphisms: np.ndarray) -> np.ndarray:
    return np.column_stack([automorphisms, np.full(len(automorphisms), g.n)])


def power_transform(k: int) -> Transform:
    formula = "an edge between any two nodes at distance k or less"
    return Transform(f"power:{k}", formula, partial(power, k), _no_smaller, _same_automorphisms)


LINE = Transform("line", "a node for each edge, joined if the edges meet", _line_graph, _line_size, line.lift)
TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("none", "the graph itself", _unchanged, _no_smaller, _same_automorphisms),
        LINE,
        Transform("complement", "edges and non-edges swapped", complement, _complement_size, _same_automorphisms),
        Transform("subdivide", "a new node on each edge", subdivide, _subdivided_size, _lift_to_subdivision),
        Transform("virtual-node", "a new node joined to all", virtual_node, _virtual_node_size, _fix_virtual_node),
    )
} | {"power:k": power_transform(2)}
