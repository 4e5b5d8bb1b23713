"""3-WL as a matrix product: with random integers x and y for each colour, Σ_w x(u, w)·y(v, w) is exact in BLAS."""

import math
from collections.abc import Sequence

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.colouring import Colouring
from lgpe_cli.wl.orbits import Orbits, orbits
from lgpe_cli.wl.refine import Refinement, words

_BYTES_PER_CELL = 72
_BYTES_PER_PAIR = 12
_PLAIN_EDGE = np.int32(1)
_CACHED_ENTRIES = 2**15
"""So many floats stay in the processor's cache between being written and being multiplied."""


def least_memory(n: float, graphs: int = 2) -> float:
    """What 3-WL needs even on the most symmetric graphs."""
    return _BYTES_PER_PAIR * graphs * n**2


class ThreeWL:
    """3-WL on graphs of one size. Given automorphisms, it colours the pairs (u, v) with one u from each orbit."""

    def __init__(
        self,
        types: np.ndarray,
        plain: bool,
        generators: Sequence[np.ndarray] | None,
        rng: np.random.Generator,
        memory: float,
    ) -> None:
        """`plain` says that the types come from undirected graphs with no labels or encodings."""
        self.plain_types = types if plain else None
        b, self.n, _ = types.shape
        self.trees: list[Orbits] = [orbits(g, np.zeros(self.n, np.int32), 1, 1, rng, memory) for g in generators or ()]
        sizes = [len(tree.weights) for tree in self.trees] or [self.n] * b
        require_memory("3-wl", least_memory(self.n, b) + _BYTES_PER_CELL * self.n * sum(sizes), memory)
        if self.trees:
            colours = np.concatenate([one[tree.tuples[:, 0]] for one, tree in zip(types, self.trees, strict=True)])
            weights = np.concatenate([tree.weights for tree in self.trees])
        else:
            colours = types.reshape(-1, self.n)
            weights = np.ones(b * self.n, np.int64)
        self.bound = math.isqrt(2**53 // self.n)
        self.start = Colouring(colours, int(colours.max()) + 1, np.arange(b), pointers(sizes), weights)

    def refinement(self) -> Refinement:
        """It is not kept here: the cycle would hold every pair's matrices until garbage is next collected."""
        return Refinement(self.start, self._fingerprints, 1 / self.bound, self._locate, pair_colours=self._pairs)

    def _pairs(self, g: int, rows: np.ndarray) -> np.ndarray:
        if not self.trees:
            return rows
        tree = self.trees[g]
        return rows[tree.child.T, tree.perms[tree.move[0]]]

    def _fingerprints(self, state: Colouring, rng: np.random.Generator) -> np.ndarray:
        if self.trees and self.plain_types is not None and state.count == self.start.count:
            return self._first_round(self.plain_types, state, rng)
        random = rng.integers(-self.bound, self.bound, (2, state.count)).astype(float)
        x, y = random.take(state.colours, axis=1, mode="wrap")  # No index wraps; this mode only spares the check.
        sums = np.empty_like(x)
        if self.trees:
            for i, g in enumerate(state.members):
                rows = state.rows(i)
                _product_by_orbits(self.trees[g], x[rows], y[rows], sums[rows])
        else:
            product(*(m.reshape(-1, self.n, self.n) for m in (x, y, sums)))
        sums += 0.0  # −0 and 0 are one integer, and must be one word.
        return sums.view(np.uint64)

    def _first_round(self, types: np.ndarray, state: Colouring, rng: np.random.Generator) -> np.ndarray:
        """In a plain graph, a pair first sees just its two degrees and its common neighbours. That needs no product."""
        common = np.zeros(state.colours.shape, np.int32)
        prints = np.empty(common.shape, np.uint64)
        of_common, of_first, of_second = words(rng, 3)
        for i, g in enumerate(state.members):
            rows = state.rows(i)
            tree = self.trees[g]
            nodes = tree.tuples[:, 0].astype(np.int64)
            _count_common_neighbours(types[g], nodes, common[rows])
            degrees = common[rows][np.arange(len(nodes)), nodes].astype(np.uint64)
            prints[rows] = of_first * degrees[:, None] + of_second * degrees[tree.child[0]]
        return prints + of_common * common.astype(np.uint64)

    def _locate(self, g: int, cell: int) -> tuple[int, ...]:
        row, v = divmod(cell, self.n)
        return int(self.trees[g].tuples[row, 0]) if self.trees else row, v


def _product_by_orbits(tree: Orbits, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """`product` for matrices that have one row for each orbit. The other rows of y are made a block at a time."""
    count, n = y.shape
    if count == n:
        product(x, y, out)
        return
    step = min(max(_CACHED_ENTRIES // n, count), n)
    block = np.empty((step, n))
    for start in range(0, n, step):
        nodes = slice(start, start + step)
        rows = block[: n - start]
        _expand(y, tree.child[0, nodes], tree.move[0, nodes], tree.perms, rows)
        product(x, rows, out[:, nodes])


def product(x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """x·yᵀ: the one call into BLAS, under a name of its own so that a profile shows its share."""
    np.matmul(x, y.swapaxes(-1, -2), out=out)


@loop
def _count_common_neighbours(types: np.ndarray, nodes: np.ndarray, common: np.ndarray) -> None:
    for row in range(len(nodes)):
        for w in range(len(types)):
            if types[nodes[row], w] == _PLAIN_EDGE:
                for v in range(len(types)):
                    common[row, v] += types[w, v] == _PLAIN_EDGE


@loop
def _expand(rows: np.ndarray, orbit: np.ndarray, move: np.ndarray, perms: np.ndarray, block: np.ndarray) -> None:
    """Some nodes' rows, each from the row of its orbit's representative and the automorphism that leads there."""
    for v in range(len(block)):
        row = rows[orbit[v]]
        perm = perms[move[v]]
        for w in range(len(row)):
            block[v, w] = row[np.uint16(perm[w])]
