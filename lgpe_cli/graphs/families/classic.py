"""Textbook graphs, and Cayley graphs of abelian groups."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from lgpe_cli.graphs.families.checks import at_least, require_size
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.support.errors import InputError


def path(n: int) -> Graph:
    at_least(0, n, "the number of nodes")
    require_size("path", n, n)
    return Graph.from_edges(n, np.column_stack([np.arange(n - 1), np.arange(1, n)]))


def cycle(n: int) -> Graph:
    at_least(3, n, "the length of a cycle")
    require_size("cycle", n, n)
    return circulant(n, [1])


def complete(n: int) -> Graph:
    at_least(0, n, "the number of nodes")
    require_size("complete", n, math.comb(n, 2))
    return Graph.from_edges(n, np.column_stack(np.triu_indices(n, 1)))


def empty(n: int) -> Graph:
    at_least(0, n, "the number of nodes")
    require_size("empty", n, 0)
    return Graph.from_edges(n, [])


def complete_bipartite(a: int, b: int) -> Graph:
    at_least(0, min(a, b), "the size of a side")
    require_size("complete bipartite", a + b, a * b)
    return Graph.from_edges(a + b, np.indices((a, b)).reshape(2, a * b).T + np.array([0, a]))


def star(n: int) -> Graph:
    """A centre and n leaves."""
    at_least(0, n, "the number of leaves")
    return complete_bipartite(1, n)


def claw() -> Graph:
    return star(3)


def wheel(n: int) -> Graph:
    """A hub joined to every node of an n-cycle."""
    require_size("wheel", n + 1, 2 * n)
    return Graph.from_edges(n + 1, np.concatenate([cycle(n).edges + 1, star(n).edges]))


def cartesian_product(g: Graph, h: Graph) -> Graph:
    """The node (u, v), numbered u·|H| + v, moves along an edge of G or of H."""
    require_size("product", g.n * h.n, g.n * h.m + g.m * h.n)
    along_g = g.edges * h.n + np.arange(h.n)[:, None, None]
    along_h = h.edges + h.n * np.arange(g.n)[:, None, None]
    return Graph.from_edges(g.n * h.n, np.concatenate([along_g.reshape(-1, 2), along_h.reshape(-1, 2)]))


def grid(a: int, b: int) -> Graph:
    at_least(1, min(a, b), "the side of a grid")
    require_size("grid", a * b, 2 * a * b)
    return cartesian_product(path(a), path(b))


def prism(n: int) -> Graph:
    require_size("prism", 2 * n, 3 * n)
    return cartesian_product(cycle(n), path(2))


def hypercube(d: int) -> Graph:
    at_least(0, d, "the dimension")
    require_size("hypercube", 2 ** min(d, 64), d * 2 ** min(d, 64) // 2)
    g = path(1)
    for _ in range(d):
        g = cartesian_product(g, path(2))
    return g


def petersen() -> Graph:
    """The 2-subsets of a 5-set, adjacent when disjoint."""
    subsets = [set(subset) for subset in combinations(range(5), 2)]
    return Graph.from_edges(10, [(i, j) for i, j in combinations(range(10), 2) if not subsets[i] & subsets[j]])


def cayley(moduli: Sequence[int], generators: Iterable[Sequence[int]]) -> Graph:
    """The Cayley graph of Z_m1 × Z_m2 × …, in which x is adjacent to x ± s for each generator s."""
    at_least(1, min(moduli, default=0), "the order of a cyclic group")
    steps = set()
    for s in generators:
        if len(s) != len(moduli):
            raise InputError(f"each generator needs {len(moduli)} coordinates, not {len(s)}")
        step = min(tuple(sign * x % m for x, m in zip(s, moduli, strict=True)) for sign in (1, -1))
        if not any(step):
            raise InputError(f"the step {','.join(map(str, s))} is 0 in the group, and would make self-loops")
        steps.add(step)
    n = math.prod(moduli)
    require_size("Cayley", n, n * len(steps))
    nodes, edges = np.arange(n), [np.empty((0, 2), np.int64)]
    for step in steps:
        heads = np.roll(nodes.reshape(moduli), step, range(len(moduli))).ravel()
        # A step that is its own inverse meets each of its edges from both ends.
        edges.append(np.column_stack([nodes, heads])[(heads[heads] != nodes) | (nodes < heads)])
    return Graph.from_edges(n, np.concatenate(edges))


def circulant(n: int, skips: Iterable[int]) -> Graph:
    return cayley([n], [[skip] for skip in skips])


def pyrochlore(n: int, skips: Sequence[int]) -> Graph:
    """The line graph of the bipartite graph in which i is joined to the copies of i and of each i + skip, modulo n.

    With three skips it is the pyrochlore lattice, of tetrahedra that share their corners, wrapped round a torus.
    """
    at_least(1, n, "the modulus")
    steps = sorted({0, *(skip % n for skip in skips)})
    require_size("pyrochlore", n * len(steps), n * len(steps) ** 2)
    return line_graph(Graph.from_edges(2 * n, [(i, n + (i + step) % n) for i in range(n) for step in steps]))


def csl(skip: int, n: int = 41) -> Graph:
    """Murphy et al.'s circular skip-link graph: an n-cycle with the chords of one length. It is 4-regular."""
    at_least(5, n, "the number of nodes of a CSL graph")
    if not 2 <= skip <= n - 2 or 2 * skip == n:
        raise InputError(f"the skip of a CSL graph on {n} nodes must be in 2..{n - 2} and not {n}/2; got {skip}")
    return circulant(n, [1, skip])
