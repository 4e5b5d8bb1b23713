"""The graph type."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from lgpe_cli.graphs.real_rows import with_tuples
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array

MAX_NODES = 20_000_000
"""The most that a file or a family may ask for."""


@dataclass(frozen=True, eq=False)
class Graph:
    """An immutable simple graph on the nodes 0..n-1. Build one with `from_edges` or `from_adjacency`.

    `edges` is an (m, 2) int32 array in lexicographic order, with u < v unless the graph is directed.
    Labels and names are object arrays of hashable values. Names never affect a verdict. Labels always do,
    and are compared by value across graphs; a graph without labels has the label None throughout.
    """

    n: int
    edges: np.ndarray
    directed: bool = False
    node_labels: np.ndarray | None = None
    edge_labels: np.ndarray | None = None
    names: np.ndarray | None = None
    tensors: Tensors | None = None
    """What a model gets, if the graph came as tensors. Its labels are derived from them."""

    def __post_init__(self) -> None:
        for array in (self.edges, self.node_labels, self.edge_labels, self.names):
            if array is not None:
                array.flags.writeable = False

    def __repr__(self) -> str:
        return f"Graph({self.n} nodes, {self.m} {'arcs' if self.directed else 'edges'})"

    @classmethod
    def from_edges(
        cls,
        n: int,
        edges: ArrayLike,
        directed: bool = False,
        node_labels: Iterable[Hashable] | None = None,
        edge_labels: Iterable[Hashable] | None = None,
        names: Iterable[Hashable] | None = None,
    ) -> Graph:
        """Build a graph from distinct edges in any order. Self-loops and repeated edges are refused."""
        ends = np.asarray(edges, dtype=np.int64).reshape(-1, 2)
        if len(ends) and (ends.min() < 0 or ends.max() >= n):
            raise InputError(f"an edge names a node outside 0..{n - 1}")
        u, v = ends.T
        if (u == v).any():
            raise InputError("the graph has a self-loop")
        if not directed:
            u, v = np.minimum(u, v), np.maximum(u, v)
        keys = u * n + v
        order = np.argsort(keys, kind="stable")
        if (np.diff(keys[order]) == 0).any():
            raise InputError("the graph has parallel edges")
        labels = as_objects(edge_labels, len(ends))
        ends = np.empty((len(order), 2), np.int32)
        ends[:, 0], ends[:, 1] = u[order], v[order]
        return cls(int(n), ends, directed, as_objects(node_labels, n), pick(labels, order), as_objects(names, n))

    @classmethod
    def from_adjacency(cls, a: np.ndarray) -> Graph:
        """Build a graph from a dense matrix of zeros and ones. It is directed if the matrix is not symmetric."""
        directed = not np.array_equal(a, a.T)
        return cls.from_edges(len(a), np.argwhere(a if directed else np.triu(a)), directed)

    @property
    def m(self) -> int:
        return len(self.edges)

    @property
    def labelled(self) -> bool:
        return self.node_labels is not None or self.edge_labels is not None

    def arcs(self) -> np.ndarray:
        """The edges, followed in an undirected graph by their reverses in the same order."""
        return self.edges if self.directed else np.concatenate([self.edges, self.edges[:, ::-1]])

    def edge_index(self) -> np.ndarray:
        """The `arcs` as PyTorch Geometric has them: (2, arcs), in int64."""
        return self.arcs().T.astype(np.int64)

    def degrees(self) -> np.ndarray:
        """The degrees; out-degrees in a directed graph."""
        return np.bincount(self.edges[:, 0] if self.directed else self.edges.ravel(), minlength=self.n)

    def dense(self) -> np.ndarray:
        """The adjacency matrix, as uint8."""
        a = np.zeros((self.n, self.n), np.uint8)
        a[tuple(self.arcs().T)] = 1
        return a

    def sparse(self) -> csr_array:
        """The adjacency matrix, as float64."""
        from scipy.sparse import csr_array

        arcs = self.arcs()
        return csr_array((np.ones(len(arcs)), tuple(arcs.T)), shape=(self.n, self.n))

    def components(self) -> np.ndarray:
        """The number of each node's weakly connected component, from 0."""
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.sparse(), directed=False)[1]

    def relabelled(self, new: np.ndarray) -> Graph:
        """The isomorphic graph in which node v has the number `new[v]`."""
        old = np.argsort(new)
        node_labels, names = pick(self.node_labels, old), pick(self.names, old)
        graph = Graph.from_edges(self.n, new[self.edges], self.directed, node_labels, self.edge_labels, names)
        return graph if self.tensors is None else replace(graph, tensors=self.tensors.relabelled(new))

    def shuffled(self, rng: np.random.Generator) -> Graph:
        return self.relabelled(rng.permutation(self.n))

    def as_directed(self) -> Graph:
        """With two arcs for each undirected edge."""
        if self.directed:
            return self
        labels = join_labels([self.edge_labels] * 2, [self.m] * 2)
        return Graph.from_edges(self.n, self.arcs(), True, self.node_labels, labels, self.names)

    def unlabelled(self) -> Graph:
        return replace(self, node_labels=None, edge_labels=None, tensors=None)

    def digest(self) -> str:
        """A checksum of the nodes, edges, labels and tensors as numbered here. It is no isomorphism invariant."""
        labels = [None if values is None else values.tolist() for values in (self.node_labels, self.edge_labels)]
        text = repr((self.n, self.directed, labels)) + (self.tensors.digest() if self.tensors else "")
        return hashlib.sha256(text.encode() + self.edges.tobytes()).hexdigest()

    def to_networkx(self) -> nx.Graph:
        """A NetworkX graph on 0..n-1, with any labels in the attribute `label`."""
        import networkx as nx

        g = nx.DiGraph() if self.directed else nx.Graph()
        g.add_nodes_from(zip(range(self.n), _attributes(self.node_labels, self.n), strict=True))
        attributes = _attributes(self.edge_labels, self.m)
        g.add_edges_from((u, v, data) for (u, v), data in zip(self.edges.tolist(), attributes, strict=True))
        return g


def disjoint_union(graphs: Sequence[Graph]) -> Graph:
    """The graphs side by side, without their names. They are all directed or all undirected."""
    starts = np.cumsum([0, *(g.n for g in graphs)])
    edges = np.concatenate([g.edges + start for g, start in zip(graphs, starts, strict=False)]).astype(np.int32)
    node_labels = join_labels([g.node_labels for g in graphs], [g.n for g in graphs])
    edge_labels = join_labels([g.edge_labels for g in graphs], [g.m for g in graphs])
    return Graph(int(starts[-1]), edges, graphs[0].directed, node_labels, edge_labels)


def join_labels(labels: Sequence[np.ndarray | None], sizes: Sequence[int]) -> np.ndarray | None:
    if all(values is None for values in labels):
        return None
    return np.concatenate([np.full(n, None) if v is None else v for v, n in zip(labels, sizes, strict=True)])


def label_codes(labels: np.ndarray | None, size: int) -> np.ndarray:
    """Number the labels by value. The missing label None is 0."""
    if labels is None:
        return np.zeros(size, np.int32)
    codes: dict[Hashable, int] = defaultdict(count(1).__next__, {None: 0})
    return np.fromiter(map(codes.__getitem__, labels.tolist()), np.int32, size)


def pick(values: np.ndarray | None, index: Any) -> Any:
    return None if values is None else values[index]


def as_objects(values: Iterable[Hashable] | None, size: int) -> np.ndarray | None:
    if values is None:
        return None
    array = np.fromiter(values.tolist() if isinstance(values, np.ndarray) else values, dtype=object)
    if len(array) != size:
        raise InputError(f"expected {size} labels or names, got {len(array)}")
    return array


def _attributes(labels: np.ndarray | None, size: int) -> list[dict[str, Any]]:
    each = [None] * size if labels is None else labels
    return [{} if label is None else {"label": with_tuples(label)} for label in each]
