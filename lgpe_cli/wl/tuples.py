"""The cells of a test on k-tuples: one tuple from each orbit of each graph."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from lgpe_cli.arithmetic.numbering import split
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.compiled import helper, loop
from lgpe_cli.support.errors import TooLarge, require_memory
from lgpe_cli.wl.colouring import Colouring
from lgpe_cli.wl.method import Extent, Problem, Test
from lgpe_cli.wl.orbits import BYTES_PER_TUPLE, Orbits, orbits
from lgpe_cli.wl.refine import Fingerprints, Refinement
from lgpe_cli.wl.three import least_memory as pair_memory

MAX_NODES = 4096
"""Beyond this size even the tables of orbits take minutes, so a test on triples is judged by its size alone."""
_MOST_TUPLES = 2**60
"""The sizes of orbits must add up in 64 bits."""
_BYTES_PER_CELL = 32
_BYTES_PER_COLOUR = 24
_BYTES_PER_POSITION = 10
"""A node of the tuple, and a random word of its colour."""


def least_memory(test: Test, extent: Extent) -> float:
    """What a test needs on the most symmetric graphs; or on any, where no symmetry would bring it within reach."""
    n, k = int(min(extent.nodes, _MOST_TUPLES)), test.power
    return _full_memory(extent.graphs, n, k) if _out_of_reach(n, k) else pair_memory(n, extent.graphs)


def orbit_trees(problem: Problem, ranks: np.ndarray, working_bytes: float) -> list[Orbits]:
    """Each graph's tuples, sorted by `ranks` (b, n). A round needs `working_bytes` for each prefix and node."""
    b = len(problem.graphs)
    n, k = problem.n, problem.test.power
    if _out_of_reach(n, k):
        raise TooLarge(problem.title, _full_memory(b, n, k), problem.memory)
    trees: list[Orbits] = []
    held = working = 0.0
    for group, rank in zip(problem.generators(pays=True) or [np.empty((0, n), np.int32)] * b, ranks, strict=True):
        try:
            tree = orbits(group, rank, k, k - 1, problem.rng, problem.memory - held)
        except TooLarge as error:
            needed = b * error.needed * _bytes_per_cell(k) / BYTES_PER_TUPLE
            raise TooLarge(problem.title, needed, problem.memory) from None
        trees.append(tree)
        held += tree.child.nbytes + tree.move.nbytes + tree.perms.nbytes + _bytes_per_cell(k) * len(tree.weights)
        working = max(working, working_bytes * n * (len(tree.child) - tree.prefixes))
        require_memory(problem.title, held * b / len(trees) + working, problem.memory)
    return trees


def on_tuples(trees: Sequence[Orbits], types: np.ndarray, fingerprints: Fingerprints, miss: float) -> Refinement:
    """A tuple's first colour is the `types` (b, n, n) of its pairs."""
    n, k = types.shape[1], trees[0].tuples.shape[1]
    ptr = pointers([len(tree.weights) for tree in trees])
    colours = np.zeros((ptr[-1], 1), np.int32)
    count = 1
    for i, j in combinations(range(k), 2):
        pairs = [one.take(_flat_pairs(tree.tuples, i, j, n)) for one, tree in zip(types, trees, strict=True)]
        count = split(colours, count, np.concatenate(pairs))

    def locate(graph: int, cell: int) -> tuple[int, ...]:
        return tuple(trees[graph].tuples[cell].tolist())

    def node_colours(graph: int, cells: np.ndarray) -> list[int]:
        return pair_colours(graph, cells).diagonal().tolist()

    def pair_colours(graph: int, cells: np.ndarray) -> np.ndarray:
        tree = trees[graph]
        of_pair = np.empty((n, n), np.int64)
        _pair_cells(tree.child, tree.move, tree.perms, np.empty(k, np.int64), of_pair)
        return cells.ravel()[of_pair]

    start = Colouring(colours, count, np.arange(len(trees)), ptr, np.concatenate([tree.weights for tree in trees]))
    return Refinement(start, fingerprints, miss, locate, node_colours if k > 2 else None, pair_colours)


def _flat_pairs(tuples: np.ndarray, i: int, j: int, n: int) -> np.ndarray:
    """Where the pair of each tuple's i-th and j-th nodes lies in a flattened n × n matrix."""
    return tuples[:, i] * np.int32(n) + tuples[:, j]


def _out_of_reach(n: int, k: int) -> bool:
    return n > MAX_NODES or n**k >= _MOST_TUPLES


def _full_memory(graphs: int, n: int, k: int) -> float:
    return graphs * _bytes_per_cell(k) * min(n**k, 10**300)


def _bytes_per_cell(k: int) -> int:
    """A tuple with its weight, colour and fingerprint; and, should it get a colour of its own, that colour's tables."""
    return _BYTES_PER_CELL + _BYTES_PER_COLOUR + k * _BYTES_PER_POSITION


@helper
def cell_of(child: np.ndarray, move: np.ndarray, perms: np.ndarray, vertex: int, nodes: np.ndarray, first: int) -> int:
    """The cell that `nodes[first:]` lead to from a vertex of the tree. They are sorted by rank, and are overwritten."""
    for i in range(first, len(nodes) - 1):
        node = nodes[i]
        perm = move[vertex, node]
        vertex = child[vertex, node]
        if perm:
            for j in range(i + 1, len(nodes)):
                nodes[j] = perms[perm, nodes[j]]
    return child[vertex, nodes[-1]]


@loop
def _pair_cells(child: np.ndarray, move: np.ndarray, perms: np.ndarray, nodes: np.ndarray, cells: np.ndarray) -> None:
    """Find the cell of (u, v, …, v) for each pair, where all ranks are equal. `nodes` is room for one tuple."""
    for u in range(len(cells)):
        for v in range(len(cells)):
            nodes[0] = u
            for i in range(1, len(nodes)):
                nodes[i] = v
            cells[u, v] = cell_of(child, move, perms, 0, nodes, 0)
