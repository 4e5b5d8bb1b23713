"""Strongly regular families."""

import math

import numpy as np

from lgpe_cli.graphs.families.checks import at_least, require_size
from lgpe_cli.graphs.families.classic import cartesian_product, cayley, complete
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.support.errors import InputError

_CHANG_SWITCHES = {
    1: [(0, 1), (2, 3), (4, 5), (6, 7)],
    2: [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (5, 6), (6, 7), (3, 7)],
    3: [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (6, 7), (0, 7)],
}


def rook(n: int) -> Graph:
    at_least(1, n, "the side of the board")
    require_size("rook", n * n, n * n * (n - 1))
    return cartesian_product(complete(n), complete(n))


def shrikhande() -> Graph:
    return cayley([4, 4], [(0, 1), (1, 0), (1, 1)])


def triangular(n: int) -> Graph:
    at_least(2, n, "the order of a triangular graph")
    require_size("triangular", math.comb(n, 2), 3 * math.comb(n, 3))
    return line_graph(complete(n))


def chang(i: int) -> Graph:
    """L(K8), Seidel-switched on a perfect matching (1), a triangle and a 5-cycle (2), or an 8-cycle (3) of K8."""
    if i not in _CHANG_SWITCHES:
        raise InputError(f"the Chang graphs are numbered 1, 2 and 3, not {i}")
    inside = np.array([(u, v) in _CHANG_SWITCHES[i] for u, v in complete(8).edges.tolist()])
    return Graph.from_adjacency(triangular(8).dense() ^ (inside[:, None] != inside))


def paley(q: int) -> Graph:
    """The elements of GF(q), adjacent when they differ by a square."""
    at_least(5, q, "the order of a Paley graph")
    require_size("Paley", q, q * (q - 1) // 4)
    p = next(p for p in range(2, q + 1) if q % p == 0)
    k = round(math.log(q, p))
    if p**k != q or q % 4 != 1:
        raise InputError(f"a Paley graph needs a prime power that is 1 modulo 4, such as 5, 9, 13 or 17; got {q}")
    return cayley([p] * k, _field_units(p, k)[::2])


def _field_units(p: int, k: int) -> list[tuple[int, ...]]:
    """The powers 1, x, x², … of a primitive element of GF(p^k), as vectors of coefficients.

    Tries each rule x^k = c0 + c1·x + … until the powers of x run through all p^k - 1 nonzero vectors.
    """
    one = (1,) + (0,) * (k - 1)
    for rule in np.ndindex((p,) * k):
        if rule[0] == 0:
            continue
        units: list[tuple[int, ...]] = []
        power = one
        while not units or power != one:
            units.append(power)
            power = tuple((low + power[-1] * c) % p for low, c in zip((0, *power[:-1]), rule, strict=True))
        if len(units) == p**k - 1:
            return units
    raise AssertionError("every finite field has a primitive element")


def latin_square_graph(square: np.ndarray) -> Graph:
    """The cells of a Latin square on the symbols 0..n-1, adjacent when they share a row, a column or a symbol."""
    n = len(square)
    if square.shape != (n, n) or any((np.sort(rows, axis=1) != np.arange(n)).any() for rows in (square, square.T)):
        raise InputError("a Latin square has each of 0..n-1 once in every row and every column")
    cells = np.arange(n * n).reshape(n, n)
    cliques = np.concatenate([cells, cells.T, np.argsort(square.ravel()).reshape(n, n)])
    return Graph.from_edges(n * n, cliques[:, complete(n).edges])


def latin(n: int) -> Graph:
    """The Latin square graph of addition modulo n."""
    _require_latin(n)
    return latin_square_graph(np.add.outer(np.arange(n), np.arange(n)) % n)


def random_latin(n: int, rng: np.random.Generator) -> Graph:
    """The graph of a Latin square filled a row at a time. Every square can occur, but not with equal probability."""
    from scipy.optimize import linear_sum_assignment

    _require_latin(n)
    square, used = np.empty((n, n), np.int64), np.zeros((n, n), bool)
    for row in square:
        # By Hall's theorem the unused (column, symbol) pairs always hold a perfect matching.
        columns, row[:] = linear_sum_assignment(np.where(used, np.inf, rng.random((n, n))))
        used[columns, row] = True
    return latin_square_graph(square)


def _require_latin(n: int) -> None:
    at_least(1, n, "the order of a Latin square")
    require_size("Latin square", n * n, 3 * n * math.comb(n, 2))
