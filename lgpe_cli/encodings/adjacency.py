"""One graph's adjacency matrix in compressed rows, with weights if it has any."""

from typing import Any, NamedTuple

import numpy as np

from lgpe_cli.graphs.collection import ranges
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.reals import FINE
from lgpe_cli.support.compiled import helper, loop
from lgpe_cli.support.errors import InputError

_SYMMETRIC, _DIRECTED, _OUTSIDE, _LOOP, _REPEATED = range(5)
_FAULTS = {
    _OUTSIDE: "an edge names a node outside 0..{last}",
    _LOOP: "the graph has a self-loop",
    _REPEATED: "the graph has parallel edges",
}


class Adjacency(NamedTuple):
    """The arcs of a simple graph in lexicographic order. Those of node u are `ptr[u]:ptr[u + 1]`.

    An undirected edge is two arcs. `entries` are positive floats, all 1 unless `weighted`, and sum to the `degrees`.
    """

    n: int
    ptr: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    entries: np.ndarray
    degrees: np.ndarray
    directed: bool
    weighted: bool

    @classmethod
    def of(cls, g: Graph, weights: np.ndarray | None = None) -> "Adjacency":
        """`weights` has a number for each edge."""
        if weights is not None and not g.directed:
            weights = np.tile(weights, 2)
        return cls.from_arcs(g.n, g.arcs().T, weights)

    @classmethod
    def from_arcs(cls, n: int, arcs: np.ndarray, weights: np.ndarray | None = None) -> "Adjacency":
        """From arcs (2, m) in any order. It is undirected if each has a reverse of the same weight, but for rounding.

        An arc of weight 0 is no arc.
        """
        if weights is None or (weights == 1).all():
            return sort_arcs(n, arcs)[0]
        if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
            raise InputError(f"an edge has the weight {weights[bad][0]:g}; a weight must be finite, and not negative")
        if not weights.all():
            return cls.from_arcs(n, arcs[:, weights > 0], weights[weights > 0])
        plain, columns, reverses = sort_arcs(n, arcs)
        forward, backward = weights[columns], weights[reverses]
        directed = plain.directed or bool((np.abs(forward - backward) > FINE * forward).any())
        entries = forward if directed else (forward + backward) / 2
        degrees = np.bincount(plain.tails, entries, n)
        return plain._replace(entries=entries, degrees=degrees, directed=directed, weighted=True)

    def dense(self) -> np.ndarray:
        """As uint8, or with weights as float64."""
        a = np.zeros((self.n, self.n), float if self.weighted else np.uint8)
        a[self.tails, self.heads] = self.entries
        return a

    def dense_laplacian(self) -> np.ndarray:
        m = np.zeros((self.n, self.n))
        _fill_laplacian(self.tails, self.heads, self.entries, m)
        return m

    def sparse(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.entries, self.heads, self.ptr), shape=(self.n, self.n))

    def components(self) -> np.ndarray:
        """For each node of an undirected graph, the first node of its component."""
        return first_of_component(self.ptr, self.heads)

    def part(self, nodes: np.ndarray) -> "Adjacency":
        """A union of components, given its nodes in order."""
        part_ptr, arcs = ranges(self.ptr, nodes)
        tails, heads = (np.searchsorted(nodes, ends[arcs]) for ends in (self.tails, self.heads))
        entries, degrees = self.entries[arcs], self.degrees[nodes]
        return Adjacency(len(nodes), part_ptr, tails, heads, entries, degrees, self.directed, self.weighted)

    def graph(self) -> Graph:
        """Without the weights."""
        edges = np.column_stack([self.tails, self.heads]).astype(np.int32)
        return Graph(self.n, edges if self.directed else edges[self.tails < self.heads], self.directed)


def sort_arcs(n: int, arcs: np.ndarray) -> tuple[Adjacency, np.ndarray, np.ndarray]:
    """The graph of `arcs` (2, m); the column of each of its arcs; and, if it is undirected, that of each reverse."""
    arcs = np.ascontiguousarray(arcs, np.int64)
    m = arcs.shape[1]
    ptr, entries, degrees = np.empty(n + 1, np.int64), np.empty(m), np.empty(n)
    tails, heads, columns, reverses = [np.empty(m, np.int64) for _ in range(4)]
    outcome = _sort(arcs, ptr, tails, heads, columns, reverses, entries, degrees)
    if outcome in _FAULTS:
        raise InputError(_FAULTS[outcome].format(last=n - 1))
    return Adjacency(n, ptr, tails, heads, entries, degrees, outcome == _DIRECTED, False), columns, reverses


def first_of_component(ptr: np.ndarray, heads: np.ndarray) -> np.ndarray:
    first = np.empty(len(ptr) - 1, np.int64)
    _search_components(ptr, heads, first, np.empty_like(first))
    return first


@loop
def _sort(
    arcs: np.ndarray,
    ptr: np.ndarray,
    tails: np.ndarray,
    heads: np.ndarray,
    columns: np.ndarray,
    reverses: np.ndarray,
    entries: np.ndarray,
    degrees: np.ndarray,
) -> int:
    for i in range(len(columns)):
        u, v = arcs[0, i], arcs[1, i]
        if u < 0 or v < 0 or u >= len(ptr) - 1 or v >= len(ptr) - 1:
            return _OUTSIDE
        if u == v:
            return _LOOP
        columns[i] = i
        entries[i] = 1
    _counting_sort(arcs[1], columns, reverses, ptr)
    _counting_sort(arcs[0], reverses, columns, ptr)
    _counting_sort(arcs[1], columns, reverses, ptr)
    _find_starts(arcs[0], ptr)
    for u in range(len(degrees)):
        degrees[u] = ptr[u + 1] - ptr[u]
    outcome = _SYMMETRIC
    for i in range(len(columns)):
        tails[i] = arcs[0, columns[i]]
        heads[i] = arcs[1, columns[i]]
        if i and tails[i] == tails[i - 1] and heads[i] == heads[i - 1]:
            return _REPEATED
        if tails[i] != arcs[1, reverses[i]] or heads[i] != arcs[0, reverses[i]]:
            outcome = _DIRECTED
    return outcome


@helper
def _counting_sort(keys: np.ndarray, order: np.ndarray, result: np.ndarray, places: np.ndarray) -> None:
    """Sort `order` stably by `keys`."""
    _find_starts(keys, places)
    for i in range(len(order)):
        key = keys[order[i]]
        result[places[key]] = order[i]
        places[key] += 1


@helper
def _find_starts(keys: np.ndarray, starts: np.ndarray) -> None:
    for key in range(len(starts)):
        starts[key] = 0
    for i in range(len(keys)):
        starts[keys[i] + 1] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[key - 1]


@loop
def _fill_laplacian(tails: np.ndarray, heads: np.ndarray, entries: np.ndarray, m: np.ndarray) -> None:
    for arc in range(len(tails)):
        m[tails[arc], heads[arc]] = -entries[arc]
        m[tails[arc], tails[arc]] += entries[arc]


@loop
def _search_components(ptr: np.ndarray, heads: np.ndarray, first: np.ndarray, stack: np.ndarray) -> None:
    for v in range(len(first)):
        first[v] = -1
    for start in range(len(first)):
        if first[start] < 0:
            first[start] = start
            stack[0] = start
            size = 1
            while size:
                size -= 1
                u = stack[size]
                for arc in range(ptr[u], ptr[u + 1]):
                    v = heads[arc]
                    if first[v] < 0:
                        first[v] = start
                        stack[size] = v
                        size += 1
