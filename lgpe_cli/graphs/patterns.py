"""Small connected graphs to be counted in others, and their homomorphic images."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.own_process import import_igraph

Edges = tuple[tuple[int, int], ...]

ROOT = 0


@dataclass(frozen=True, order=True)
class Pattern:
    """A connected graph in a canonical numbering, so that isomorphic patterns are equal. A root is the node `ROOT`."""

    n: int
    edges: Edges
    rooted: bool

    @classmethod
    def of(cls, g: Graph, root: int | None = None) -> "Pattern":
        return _canonical(g.n, _in_order(g.edges.tolist()), root)

    @property
    def graph(self) -> Graph:
        return Graph.from_edges(self.n, self.edges)

    @property
    def unrooted(self) -> "Pattern":
        return _canonical(self.n, self.edges, None)

    def neighbours(self) -> list[set[int]]:
        found: list[set[int]] = [set() for _ in range(self.n)]
        for u, v in self.edges:
            found[u].add(v)
            found[v].add(u)
        return found


def rootings(g: Graph) -> dict[Pattern, int]:
    """The rooted patterns of a graph, each with the first node that gives it.

    >>> from lgpe_cli.graphs.families import path
    >>> list(rootings(path(5)).values())
    [0, 1, 2]
    """
    found: dict[Pattern, int] = {}
    for root in range(g.n):
        found.setdefault(Pattern.of(g, root), root)
    return found


@cache
def automorphisms(pattern: Pattern) -> int:
    """How many there are that keep the root."""
    colours = [int(pattern.rooted and v == ROOT) for v in range(pattern.n)]
    return int(import_igraph().Graph(pattern.n, pattern.edges).count_automorphisms(color=colours))


@cache
def images(pattern: Pattern) -> dict[Pattern, int]:
    """What merging non-adjacent nodes makes of a pattern, itself included, the largest first.

    Each image has a coefficient, by Möbius inversion over the partitions of the nodes. The injective homomorphisms of
    the pattern number Σ coefficient · hom(image).

    >>> from lgpe_cli.graphs.families import cycle
    >>> [(image.n, coefficient) for image, coefficient in images(Pattern.of(cycle(4))).items()]
    [(4, 1), (3, -2), (2, 1)]
    """
    coefficients = Counter[Pattern]()
    for block_of in _independent_partitions(pattern.neighbours(), []):
        sizes = Counter(block_of).values()
        edges = _in_order((block_of[u], block_of[v]) for u, v in pattern.edges)
        image = _canonical(len(sizes), edges, block_of[ROOT] if pattern.rooted else None)
        coefficients[image] += math.prod((-1) ** (size - 1) * math.factorial(size - 1) for size in sizes)
    largest_first = sorted(coefficients, key=lambda image: (-image.n, -len(image.edges), image))
    return {image: coefficients[image] for image in largest_first}


def _independent_partitions(neighbours: list[set[int]], block_of: list[int]) -> Iterator[list[int]]:
    """All ways to go on numbering the nodes' blocks, so that no edge lies within one."""
    v = len(block_of)
    if v == len(neighbours):
        yield block_of
        return
    taken = {block_of[u] for u in neighbours[v] if u < v}
    new_block = max(block_of, default=-1) + 1
    for block in range(new_block + 1):
        if block not in taken:
            yield from _independent_partitions(neighbours, [*block_of, block])


@cache
def _canonical(n: int, edges: Edges, root: int | None) -> Pattern:
    g = import_igraph().Graph(n, edges)
    g.vs["old"] = range(n)
    order = g.permute_vertices(g.canonical_permutation(color=[int(v == root) for v in range(n)])).vs["old"]
    root_first = sorted(order, key=lambda v: v != root)
    new = {old: i for i, old in enumerate(root_first)}
    return Pattern(n, _in_order((new[u], new[v]) for u, v in edges), root is not None)


def _in_order(edges: Iterable[tuple[int, int]]) -> Edges:
    return tuple(sorted({(u, v) if u < v else (v, u) for u, v in edges}))
