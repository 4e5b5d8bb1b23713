"""The local tests on k-tuples of Morris et al., in which a node is replaced only by its neighbours."""

import numpy as np

from lgpe_cli.support.compiled import loop
from lgpe_cli.wl import tuples
from lgpe_cli.wl.colouring import Colouring
from lgpe_cli.wl.fingerprint import borrowed_hash
from lgpe_cli.wl.method import Problem, Reach, Theorem, built_in
from lgpe_cli.wl.refine import Refinement, product_miss, words
from lgpe_cli.wl.structure import skeletons
from lgpe_cli.wl.tuples import cell_of
from lgpe_cli.wl.types import atomic_types

_MORRIS = "Morris, Rattan and Mutzel 2020"


def local_wl(problem: Problem) -> Refinement:
    """For each position, a tuple sees the colours of the tuples that have a neighbour of its node there."""
    k = problem.test.number
    trees = tuples.orbit_trees(problem, np.zeros((len(problem.graphs), problem.n), np.int32), working_bytes=8)
    links = [(skeleton.ptr, skeleton.heads, skeleton.kinds) for skeleton in skeletons(problem)]
    kinds = max(int(own.max(initial=0)) for _, _, own in links) + 1

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        of_colour, of_step = words(rng, state.count), words(rng, k, kinds)
        sums = np.empty(len(state.colours), np.uint64)
        nodes = np.empty(k, np.int64)
        for i, graph in enumerate(state.members):
            tree, rows = trees[graph], state.rows(i)
            of_cell = of_colour.take(state.colours[rows, 0])
            _local_sums(
                tree.child, tree.move, tree.perms, tree.tuples, *links[graph], of_step, of_cell, nodes, sums[rows]
            )
        return sums

    types = atomic_types(problem.graphs, problem.codes)
    return tuples.on_tuples(trees, types, fingerprints, product_miss(2, problem.n))


@loop
def _local_sums(
    child: np.ndarray,
    move: np.ndarray,
    perms: np.ndarray,
    cells: np.ndarray,
    ptr: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    of_step: np.ndarray,
    of_cell: np.ndarray,
    nodes: np.ndarray,
    sums: np.ndarray,
) -> None:
    k = len(nodes)
    for cell in range(len(cells)):
        total = np.uint64(0)
        vertex = 0
        for position in range(k):
            u = cells[cell, position]
            for link in range(ptr[u], ptr[u + 1]):
                nodes[position] = heads[link]
                for later in range(position + 1, k):
                    nodes[later] = cells[cell, later]
                seen = cell_of(child, move, perms, vertex, nodes, position)
                total += of_step[position, kinds[link]] * of_cell[seen]
            vertex = child[vertex, u]
        sums[cell] = total


METHODS = (
    built_in(
        "k-lwl",
        "on k-tuples, as in 3-lwl: for each position, the colours of the tuples with a neighbour put there",
        local_wl,
        source=_MORRIS,
        bounds="δ-k-LGNN, on the edges and labels alone",
        theorems=(
            Theorem("1-wl", "k-lwl", "one position alone runs colour refinement", directed=True),
            Theorem("sswl", "2-lwl", "Zhang et al. 2023", equal=True),
            Theorem("3-wl", "3-lwl", "a third node can walk to any place while two stay"),
            Theorem("3-lwl", "4-wl", _MORRIS),
        ),
        least_number=2,
        examples=(2, 3),
        reach=Reach.COMPONENTS,
        power=None,
        memory=tuples.least_memory,
        fingerprint=borrowed_hash,
        isomorphism_from=0,
    ),
)
