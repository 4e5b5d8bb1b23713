"""The inverse of the line-graph transform: its roots, Beineke's obstructions, and Whitney's exceptions."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement, pairwise, product

import numpy as np

from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph, disjoint_union, pick
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.graphs.symmetry import isomorphic, isomorphism_classes
from lgpe_cli.support.errors import InputError, excerpt, require_memory
from lgpe_cli.support.spelling import option

MAX_ROOTS = 10_000


def _small(edges: str) -> Graph:
    ends = np.array([list(map(int, edge)) for edge in edges.split()])
    return Graph.from_edges(ends.max() + 1, ends)


# A graph is a line graph exactly when it has none of these as an induced subgraph (Beineke, 1970).
BEINEKE = {
    "claw": _small("01 02 03"),
    "K2,3 plus an edge on its side of three": _small("01 02 03 12 14 24 34"),
    "K5 minus an edge": _small("01 02 03 12 13 14 23 24 34"),
    "diamond with a leaf at each tip": _small("01 02 12 13 23 04 35"),
    "diamond whose tips are joined by a path of length three": _small("01 02 12 13 23 04 45 35"),
    "K4 with a triangle on one edge and a leaf at its tip": _small("01 02 03 12 13 23 04 14 45"),
    "two K4 that share an edge": _small("01 02 03 12 13 23 04 05 14 15 45"),
    "strip of four triangles": _small("01 02 12 13 23 24 34 35 45"),
    "wheel with five spokes": _small("01 02 03 04 05 12 23 34 45 15"),
}

Neighbours = Callable[[int], list[int]]


class NotLineGraph(InputError):
    """A graph that has no root."""


@dataclass(frozen=True)
class Forbidden:
    """The subgraph that `nodes` induce is `BEINEKE[name]`."""

    name: str
    nodes: tuple[int, ...]


@dataclass
class _Root:
    """A root of some nodes of a line graph: each node's two ends, and the nodes that meet at each end."""

    ends: dict[int, tuple[int, int]]
    stars: list[set[int]]

    def places(self, near: set[int]) -> list[tuple[int, int]]:
        """The pairs of ends between which a new edge meets exactly the edges `near`. One end may be new."""
        found = []
        for a in self.ends[next(iter(near))]:
            if self.stars[a] <= near:
                rest = near - self.stars[a]
                others = (
                    [b for b in self.ends[next(iter(rest))] if self.stars[b] == rest] if rest else [len(self.stars)]
                )
                found += [(a, b) for b in others]
        return found

    def add(self, v: int, a: int, b: int) -> "_Root":
        self.ends[v] = a, b
        if b == len(self.stars):
            self.stars.append(set())
        self.stars[a].add(v)
        self.stars[b].add(v)
        return self

    def copy(self) -> "_Root":
        return _Root(dict(self.ends), [set(star) for star in self.stars])


def is_line_graph(g: Graph) -> bool:
    """Whether the nodes and edges are those of a line graph. Labels play no part."""
    not_isolated = np.flatnonzero(g.degrees()).tolist()
    return _has_root(not_isolated, _neighbours(g))


def roots(g: Graph) -> list[Graph]:
    """Every graph without isolated nodes whose line graph is isomorphic to g, up to isomorphism.

    A triangle has two roots, so t triangles among the components give t + 1. Labels are carried back, except that a
    node of degree 1 has left no label to carry. Raises `NotLineGraph` if there is no root.
    """
    neighbours = _neighbours(g)
    labels = None if g.edge_labels is None else dict(zip(map(tuple, g.edges.tolist()), g.edge_labels, strict=True))
    choices = []
    for nodes, found in _component_roots(range(g.n), neighbours):
        if not found:
            raise NotLineGraph(_explain(g, _shrink(g, nodes, neighbours)))
        graphs = [graph for root in found if (graph := _as_graph(root, g, labels)) is not None]
        if not graphs:
            cause = "edges that come from one node of the root would need one label"
            raise NotLineGraph(
                f"not a line graph with these edge labels: {cause}; {option(ignore_labels=True)} drops them"
            )
        choices.append(graphs)
    return _combine(choices) if choices else [Graph.from_edges(0, [])]


def iterated_roots(g: Graph, times: int) -> list[Graph]:
    """The graphs whose `times`-fold line graph is g. A root that is itself no line graph ends its branch."""
    found = [g]
    for done in range(times):
        deeper, failure = [], None
        for graph in found:
            try:
                deeper += roots(graph)
            except NotLineGraph as error:
                failure = error
        if not deeper:
            raise NotLineGraph(f"after {done} of {times} inverses, {failure}" if done else str(failure))
        found = deeper
    return found


def forbidden_subgraph(g: Graph) -> Forbidden | None:
    """One of Beineke's graphs as an induced subgraph; None in a line graph."""
    neighbours = _neighbours(g)
    failures = (nodes for nodes, found in _component_roots(range(g.n), neighbours) if not found)
    return next((_shrink(g, nodes, neighbours) for nodes in failures), None)


def _neighbours(g: Graph) -> Neighbours:
    if g.directed:
        raise InputError(
            f"only undirected line graphs are recognised and inverted; {option(directed=False)} ignores direction"
        )
    tails, heads = g.arcs().T
    heads, ptr = heads[np.argsort(tails, kind="stable")], pointers(g.degrees())
    return lambda v: heads[ptr[v] : ptr[v + 1]].tolist()


def _has_root(nodes: Iterable[int], neighbours: Neighbours) -> bool:
    return all(found for _, found in _component_roots(nodes, neighbours))


def _component_roots(nodes: Iterable[int], neighbours: Neighbours) -> Iterator[tuple[list[int], list[_Root]]]:
    """For each component of the subgraph on `nodes`, the nodes visited and all the roots. Stops where there is none.

    Adds the nodes in breadth-first order and keeps every root so far. By Whitney's theorem there is more than one
    only among the first six nodes, so this takes linear time.
    """
    nodes = list(nodes)
    waiting = set(nodes)
    for start in nodes:
        if start not in waiting:
            continue
        waiting.remove(start)
        order, found = [start], [_Root({start: (0, 1)}, [{start}, {start}])]
        for done, v in enumerate(order, 1):
            around = neighbours(v)
            if v != start:
                found = _extend(found, v, found[0].ends.keys() & around)
            if not found:
                yield order[:done], []
                return
            new = [w for w in around if w in waiting]
            waiting.difference_update(new)
            order += new
        yield order, found


def _extend(found: list[_Root], v: int, near: set[int]) -> list[_Root]:
    options = [(root, place) for root in found for place in root.places(near)]
    if len(options) == 1:
        ((root, place),) = options
        return [root.add(v, *place)]
    grown = (root.copy().add(v, *place) for root, place in options)
    return list({frozenset(map(frozenset, root.stars)): root for root in grown}.values())


def _as_graph(root: _Root, g: Graph, labels: dict[tuple[int, ...], Hashable] | None) -> Graph | None:
    """The root with g's labels carried back; None if the edges of one star disagree on their label."""
    node_labels = None
    if labels is not None:
        found = [{labels[u, v] for u in star for v in star if u < v} or {None} for star in root.stars]
        if any(len(values) > 1 for values in found):
            return None
        node_labels = [values.pop() for values in found]
    edge_labels = pick(g.node_labels, list(root.ends))
    return Graph.from_edges(len(root.stars), list(root.ends.values()), False, node_labels, edge_labels)


def _combine(choices: list[list[Graph]]) -> list[Graph]:
    """One root for each component in every way that differs up to isomorphism."""
    fixed = [graphs[0] for graphs in choices if len(graphs) == 1]
    open_choices = [graphs for graphs in choices if len(graphs) > 1]
    candidates = [graph for graphs in open_choices for graph in graphs]
    classes = isomorphism_classes(Collection.of(candidates)).tolist() if candidates else []
    example = dict(zip(classes, candidates, strict=True))
    ptr = pointers([len(graphs) for graphs in open_choices])
    kinds = Counter(tuple(sorted(set(classes[a:b]))) for a, b in pairwise(ptr))
    count = math.prod(math.comb(len(kind) + copies - 1, copies) for kind, copies in kinds.items())
    if count > MAX_ROOTS:
        raise InputError(f"the graph has more than {MAX_ROOTS:,} roots, as each triangle has two")
    require_memory(f"listing {count:,} roots", 24 * count * sum(graphs[0].m for graphs in choices))
    ways = product(*(combinations_with_replacement(kind, copies) for kind, copies in kinds.items()))
    return [disjoint_union([*fixed, *(example[c] for part in way for c in part)]) for way in ways]


def _shrink(g: Graph, visited: list[int], neighbours: Neighbours) -> Forbidden:
    """Shrink nodes that induce no line graph to a minimal such set, which is one of Beineke's graphs."""
    neighbours = cache(neighbours)
    kept, rest = visited[-1:], _nearest_first(visited[-1], set(visited), neighbours)[1:]

    def fails(count: int) -> bool:
        return not _has_root([*kept, *rest[:count]], neighbours)

    while not fails(0):
        # The last node of the shortest prefix that fails is in every obstruction within that prefix.
        bound = 1
        while not fails(bound):
            bound *= 2
        *rest, needed = rest[: bisect_left(range(bound), True, key=fails)]
        kept.append(needed)
    found = _induced(g.unlabelled(), np.isin(np.arange(g.n), kept))
    return Forbidden(next(name for name, graph in BEINEKE.items() if isomorphic(graph, found)), tuple(sorted(kept)))


def _nearest_first(start: int, nodes: set[int], neighbours: Neighbours) -> list[int]:
    order, waiting = [start], nodes - {start}
    for v in order:
        new = [w for w in neighbours(v) if w in waiting]
        waiting.difference_update(new)
        order += new
    return order


def _induced(g: Graph, keep: np.ndarray) -> Graph:
    """The unlabelled subgraph on the nodes marked in `keep`."""
    return Graph.from_edges(int(keep.sum()), (np.cumsum(keep) - 1)[g.edges[keep[g.edges].all(axis=1)]])


def _explain(g: Graph, forbidden: Forbidden) -> str:
    name = {v: excerpt(v if g.names is None else g.names[v]) for v in forbidden.nodes}
    edges = ", ".join(f"{name[u]}–{name[v]}" for u, v in g.edges[np.isin(g.edges, forbidden.nodes).all(axis=1)])
    nodes = ", ".join(name.values())
    return f"not a line graph: the nodes {nodes} induce a forbidden subgraph ({forbidden.name}), with the edges {edges}"


def whitney_exception(g: Graph, h: Graph, times: int) -> str | None:
    """Why g and h, which are not isomorphic, become so after `times` line graphs. None if that is not the case."""
    if times < 1:
        return None
    if g.directed or h.directed:
        reasons = ["a directed line graph forgets isolated nodes, and how arcs meet at a source or a sink"]
    else:
        (g_rest, g_small), (h_rest, h_small) = _without_exceptions(g, times), _without_exceptions(h, times)
        if g_small["triangle"] + g_small["claw"] != h_small["triangle"] + h_small["claw"]:
            return None
        reasons = _reasons(g_small, h_small, times)
        if not g.labelled and not h.labelled:
            return "; ".join(reasons) if reasons and isomorphic(g_rest, h_rest) else None
        reasons = reasons or [
            "a line graph forgets the labels of nodes with fewer than two edges, "
            "and can confuse labels within a component of at most four nodes"
        ]
    merged = not isomorphic(g, h) and isomorphic(line_graph(g, times), line_graph(h, times))
    return "; ".join(reasons) if merged else None


def _without_exceptions(g: Graph, times: int) -> tuple[Graph, Counter[Hashable]]:
    """The components on which the transform is injective; and a count of the others, with paths by their size."""
    component, degrees = g.components(), g.degrees()
    nodes = np.bincount(component)
    edges = np.bincount(component[g.edges[:, 0]], minlength=len(nodes))
    branching = np.bincount(component[degrees > 2], minlength=len(nodes)) > 0
    paths = (edges == nodes - 1) & ~branching & (nodes <= times)
    triangles, claws = (nodes == 3) & (edges == 3), (nodes == 4) & (edges == 3) & branching
    counts: Counter[Hashable] = Counter(nodes[paths].tolist())
    counts.update({"triangle": int(triangles.sum()), "claw": int(claws.sum())})
    return _induced(g, ~(paths | triangles | claws)[component]), counts


def _reasons(g: Counter[Hashable], h: Counter[Hashable], times: int) -> list[str]:
    reasons = []
    if g["claw"] != h["claw"]:
        reasons.append("a triangle and a claw have the same line graph (the exception in Whitney's theorem)")
    if g[1] != h[1]:
        reasons.append(f"isolated nodes leave no trace in a line graph ({g[1]} against {h[1]})")
    if any(g[size] != h[size] for size in g | h if size not in (1, "triangle", "claw")):
        reasons.append(f"a path of up to {times} nodes vanishes after {times} line graphs")
    return reasons
