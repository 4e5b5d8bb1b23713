"""k-FWL for k ≥ 3, on one tuple from each orbit.

A round gives the tuple T the multiset over w of the colours of (T without its i-th node, then w), for all i. The order
of a tuple's nodes is immaterial in the pebble game, so only tuples sorted by an invariant rank are kept; an
isomorphism keeps that order, as it would not keep an order by node numbers. Ties are kept in every order.
"""

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.encoding import diagonal
from lgpe_cli.support.compiled import helper, loop
from lgpe_cli.wl.colouring import Colouring
from lgpe_cli.wl.method import Problem
from lgpe_cli.wl.orbits import Orbits
from lgpe_cli.wl.refine import Refinement, product_miss, words
from lgpe_cli.wl.tuples import cell_of, on_tuples, orbit_trees
from lgpe_cli.wl.types import atomic_types

_BYTES_PER_FACTOR = 8


def folklore(problem: Problem) -> Refinement:
    k = problem.test.power
    types = atomic_types(problem.graphs, problem.codes)
    ranks = np.zeros(types.shape[:2], np.int32)
    if problem.start is not None:
        types = number(problem.start, types)[0]
        ranks = np.ascontiguousarray(diagonal(types))  # The type of a pair determines the ranks of both nodes.
    trees = orbit_trees(problem, ranks, working_bytes=k * _BYTES_PER_FACTOR)
    for tree, rank in zip(trees, ranks, strict=True):
        cells = tree.child[tree.prefixes :]
        prefixes = tree.tuples[cells.max(axis=1)]  # Any one tuple below each prefix.
        _fill_unsorted(cells, prefixes, rank, tree.child, tree.move, tree.perms, np.empty(k, np.int64))

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        random = words(rng, state.count, k)
        sums = np.empty(len(state.colours), np.uint64)
        for i, graph in enumerate(state.members):
            rows = state.rows(i)
            _fingerprint_graph(trees[graph], state.colours.reshape(-1)[rows], random, sums[rows])
        return sums

    return on_tuples(trees, types, fingerprints, product_miss(k, problem.n))


def _fingerprint_graph(tree: Orbits, colours: np.ndarray, random: np.ndarray, sums: np.ndarray) -> None:
    cells = tree.child[tree.prefixes :]
    k, n = tree.tuples.shape[1], cells.shape[1]
    factors = np.empty((k, *cells.shape), np.uint64)
    _look_up_factors(random, colours, cells, factors)
    stems = np.empty((k - 1, 2), np.int64)
    ways = np.empty((k - 1, n), np.uint16)
    terms = np.empty(n, np.uint64)
    _sum_products(factors, tree.child, tree.move, tree.perms, tree.prefixes, tree.tuples, stems, ways, terms, sums)


@loop
def _fill_unsorted(
    cells: np.ndarray,
    prefixes: np.ndarray,
    rank: np.ndarray,
    child: np.ndarray,
    move: np.ndarray,
    perms: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Where w ranks below the end of a prefix, point `cells` to the tuple with w moved forward to its place."""
    last = len(nodes) - 1
    for p in range(len(cells)):
        for w in range(len(rank)):
            if cells[p, w] < 0:
                place = 0
                for i in range(last):
                    node = prefixes[p, i]
                    if rank[node] > rank[w]:
                        nodes[i + 1] = node
                    else:
                        nodes[i] = node
                        place += 1
                nodes[place] = w
                cells[p, w] = cell_of(child, move, perms, 0, nodes, 0)


@loop
def _look_up_factors(random: np.ndarray, colours: np.ndarray, cells: np.ndarray, factors: np.ndarray) -> None:
    """For each position i, prefix and last node, the i-th random word of that tuple's colour."""
    for p in range(len(cells)):
        for w in range(cells.shape[1]):
            colour = np.uint32(colours[np.uint32(cells[p, w])])
            for i in range(len(factors)):
                factors[i, p, w] = random[colour, i]


@loop
def _sum_products(
    factors: np.ndarray,
    child: np.ndarray,
    move: np.ndarray,
    perms: np.ndarray,
    prefixes: int,
    tuples: np.ndarray,
    stems: np.ndarray,
    ways: np.ndarray,
    terms: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Σ_w Π_i factors[i](T without its i-th node, w) for each representative T.

    Without its i-th node, the prefix of T is taken to the vertex `stems[i, 0]` by the automorphism `ways[i]`, which is
    the identity unless `stems[i, 1]` is set. Both hold for all T with that prefix.
    """
    last = len(ways)
    n = len(terms)
    prefix = -1
    for cell in range(len(tuples)):
        nodes = tuples[cell]
        vertex = 0
        for j in range(last):
            vertex = child[vertex, nodes[j]]
        if vertex != prefix:
            prefix = vertex
            for i in range(last):
                stems[i, 0], stems[i, 1] = _follow(child, move, perms, nodes, i, ways[i])
        for w in range(n):
            terms[w] = factors[last, prefix - prefixes, w]
        for i in range(last):
            way = ways[i]
            stem = stems[i, 0]
            end = way[nodes[last]]
            row = factors[i, child[stem, end] - prefixes]
            perm = move[stem, end]
            if perm:
                for w in range(n):
                    terms[w] *= row[np.uint16(perms[perm, way[w]])]
            elif stems[i, 1]:
                for w in range(n):
                    terms[w] *= row[way[w]]
            else:
                for w in range(n):
                    terms[w] *= row[w]
        total = np.uint64(0)
        for w in range(n):
            total += terms[w]
        sums[cell] = total


@helper
def _follow(
    child: np.ndarray, move: np.ndarray, perms: np.ndarray, nodes: np.ndarray, skip: int, way: np.ndarray
) -> tuple[int, bool]:
    """Descend along all nodes but the last and the one at `skip`, composing the automorphisms in `way`."""
    vertex = 0
    moved = False
    for w in range(len(way)):
        way[w] = w
    for j in range(len(nodes) - 1):
        if j != skip:
            node = way[nodes[j]]
            perm = move[vertex, node]
            vertex = child[vertex, node]
            if perm:
                moved = True
                for w in range(len(way)):
                    way[w] = perms[perm, way[w]]
    return vertex, moved
