"""Exact numbers of a pattern's homomorphisms into a graph, and of its copies among the graph's subgraphs.

The pattern's nodes of degree 1 and 2 are summed out by products of matrices, and backtracking places the rest.
"""

from functools import cache

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.orbits import least_in_orbit
from lgpe_cli.graphs.patterns import ROOT, Pattern, automorphisms, images
from lgpe_cli.graphs.symmetry import automorphism_generators
from lgpe_cli.support.compiled import kernel

MOST_STEPS = 2_000_000_000
"""Of backtracking for one pattern in one graph: some seconds."""

_EXACT_BELOW = 2.0**53
"""Floats hold all smaller integers. No term is negative, so one that is rounded shows in the result."""

Links = dict[int, dict[int, np.ndarray]]
"""`links[u][v][x, y]` is the weight of putting the pattern's u on the graph's x and its v on y."""


class Uncountable(ArithmeticError):
    """A count that would take too many steps, or that is too large to be exact."""


class Host:
    """An undirected graph in which patterns are counted. Labels play no part.

    A count is an array of Python integers. For a rooted pattern it has one for each node of `roots`, the first of
    each orbit, and otherwise a single one.

    >>> from lgpe_cli.graphs.families import cycle, petersen
    >>> Host(petersen()).subgraphs(Pattern.of(cycle(5))).tolist()
    [12]
    """

    def __init__(self, g: Graph) -> None:
        orbits = least_in_orbit(automorphism_generators(g.unlabelled()))
        self.roots, self._orbit_sizes = np.unique(orbits, return_counts=True)
        self._adjacency = g.dense().astype(float)
        self.homomorphisms = cache(self._homomorphisms)

    def subgraphs(self, pattern: Pattern) -> np.ndarray:
        """The subgraphs, induced or not, that are isomorphic to the pattern."""
        injective = sum(coefficient * self.homomorphisms(image) for image, coefficient in images(pattern).items())
        return np.asarray(injective // automorphisms(pattern))

    def _homomorphisms(self, pattern: Pattern) -> np.ndarray:
        neighbours = pattern.neighbours()
        first = ROOT if pattern.rooted else max(range(pattern.n), key=lambda v: len(neighbours[v]))
        weights = {v: np.ones(len(self._adjacency)) for v in range(pattern.n)}
        links = {v: dict.fromkeys(own, self._adjacency) for v, own in enumerate(neighbours)}
        while thin := [v for v in links if v != first and len(links[v]) <= 2]:
            _sum_out(min(thin, key=lambda v: len(links[v])), weights, links)
        counts = _place_the_rest(first, self.roots, weights, links)
        if counts.max() >= _EXACT_BELOW:
            raise Uncountable
        exact = counts.astype(np.int64).astype(object)
        return exact if pattern.rooted else (exact * self._orbit_sizes.astype(object)).sum(keepdims=True)


def _sum_out(v: int, weights: dict[int, np.ndarray], links: Links) -> None:
    """Turn a node with one neighbour into a weight on that one, and a node with two into a link between them."""
    weight = weights.pop(v)
    ends = list(links.pop(v))
    towards_v = [links[end].pop(v) for end in ends]
    if len(ends) == 1:
        weights[ends[0]] = weights[ends[0]] * (towards_v[0] @ weight)
        return
    u, w = ends
    through = (towards_v[0] * weight) @ towards_v[1].T
    links[u][w] = through * links[u].get(w, 1)
    links[w][u] = links[u][w].T


def _place_the_rest(first: int, roots: np.ndarray, weights: dict[int, np.ndarray], links: Links) -> np.ndarray:
    """The total weight of all placements with `first` on each of the roots."""
    if len(links) == 1:
        return weights[first][roots]
    order = [first]
    while left := [v for v in links if v not in order]:
        order.append(max(left, key=lambda v: (len(links[v].keys() & order), len(links[v]))))
    n = len(weights[first])
    matrices = [np.ones((n, n))]
    matrix_of = np.zeros((len(order), len(order)), np.int64)
    for i, u in enumerate(order):
        for j, v in enumerate(order):
            if i < j and v in links[u]:
                matrix_of[i, j] = len(matrices)
                matrices.append(links[u][v])
    stacked = np.ascontiguousarray(matrices)
    counts, steps = _backtrack(roots, np.array([weights[v] for v in order]), stacked, matrix_of, MOST_STEPS)
    if steps > MOST_STEPS:
        raise Uncountable
    return counts


@kernel
def _backtrack(
    roots: np.ndarray, weights: np.ndarray, matrices: np.ndarray, matrix_of: np.ndarray, most_steps: int
) -> tuple[np.ndarray, int]:
    """Once `depth` nodes are placed, `places[depth, j]` lists where node j can still go, and `worth` at what weight."""
    k, n = weights.shape
    places = np.empty((k, k, n), np.int64)
    worth = np.empty((k, k, n))
    sizes = np.full((k, k), n)
    for j in range(k):
        for x in range(n):
            places[0, j, x] = x
            worth[0, j, x] = weights[j, x]
    sizes[0, 0] = len(roots)
    for i, root in enumerate(roots):
        places[0, 0, i] = root
        worth[0, 0, i] = weights[0, root]

    counts = np.zeros(len(roots))
    tried = np.zeros(k, np.int64)
    weight_so_far = np.ones(k)
    depth = 0
    steps = 0
    while depth >= 0 and steps <= most_steps:
        i = tried[depth]
        if i == sizes[depth, depth]:
            depth -= 1
            continue
        tried[depth] += 1
        x = places[depth, depth, i]
        alive = True
        for j in range(depth + 1, k):
            matrix = matrix_of[depth, j]
            kept = 0
            for candidate in range(sizes[depth, j]):
                y = places[depth, j, candidate]
                places[depth + 1, j, kept] = y
                worth[depth + 1, j, kept] = worth[depth, j, candidate] * matrices[matrix, x, y]
                kept += worth[depth + 1, j, kept] > 0
            sizes[depth + 1, j] = kept
            steps += sizes[depth, j]
            if kept == 0:
                alive = False
                break
        if not alive:
            continue
        weight = weight_so_far[depth] * worth[depth, depth, i]
        if depth == k - 2:
            for candidate in range(sizes[k - 1, k - 1]):
                counts[tried[0] - 1] += weight * worth[k - 1, k - 1, candidate]
        else:
            depth += 1
            tried[depth] = 0
            weight_so_far[depth] = weight
    return counts, steps
