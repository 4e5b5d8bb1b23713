"""Powers and polynomials of one sparse matrix in floating point, applied to a block of nodes at a time."""

import math

import numpy as np

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.short_rows import aligned_rows, row_update
from lgpe_cli.support.compiled import helper, loop

_BLOCK = 32
_update = row_update(_BLOCK)
_LOCAL_NODES = 512
"""From this size on, it pays to choose blocks of nodes that lie close together."""


def walk_returns(a: Adjacency, k: int) -> np.ndarray:
    """The diagonals of P, …, Pᵏ, as (n, k)."""
    # On an undirected graph D^-½ A D^-½ has the same diagonals, and is symmetric.
    return _diagonals(a, _steps(a, not a.directed), np.zeros(a.n), k, chebyshev=False)[:, 1:]


def chebyshev_diagonals(a: Adjacency, half: float, k: int) -> np.ndarray:
    """The diagonals of Chebyshev's polynomials T₀, …, Tₖ in I − L/half, as (n, k + 1), on an undirected graph."""
    return _diagonals(a, a.entries / half, 1 - a.degrees / half, k, chebyshev=True)


def walk_powers(a: Adjacency, k: int) -> np.ndarray:
    """I, P, …, Pᵏ, as (n, n, k + 1)."""
    result = np.empty((a.n, a.n, k + 1))
    columns = aligned_rows((k + 1) * a.n, _BLOCK).reshape(k + 1, a.n, _BLOCK)
    _fill_powers(a.ptr, a.heads, _steps(a, False), columns, result)
    return result


def _steps(a: Adjacency, symmetric: bool) -> np.ndarray:
    """The entries of P on the arcs, or those of D^-½ A D^-½."""
    steps = np.empty(len(a.heads))
    _fill_steps(a.tails, a.heads if symmetric else a.tails, a.entries, a.degrees, steps)
    return steps


@loop
def _fill_steps(
    left: np.ndarray, right: np.ndarray, entries: np.ndarray, degrees: np.ndarray, steps: np.ndarray
) -> None:
    for arc in range(len(steps)):
        steps[arc] = entries[arc] / math.sqrt(degrees[left[arc]] * degrees[right[arc]])


def _diagonals(a: Adjacency, entries: np.ndarray, own: np.ndarray, k: int, chebyshev: bool) -> np.ndarray:
    """For the matrix with `entries` on the arcs and `own` on the diagonal. It is symmetric unless `a` is directed."""
    if a.n < _LOCAL_NODES:
        order = np.arange(a.n)
    else:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order = reverse_cuthill_mckee(a.sparse(), symmetric_mode=not a.directed).astype(np.int64)
    result = np.empty((a.n, k + 1))
    nodes = np.zeros((2, a.n), np.int64)
    rows = aligned_rows(2 * a.n + 1, _BLOCK)
    _fill_diagonals(a.ptr, a.heads, entries, own, a.directed, chebyshev, order, nodes, rows, result)
    return result


@loop
def _fill_diagonals(
    ptr: np.ndarray,
    heads: np.ndarray,
    entries: np.ndarray,
    own: np.ndarray,
    directed: bool,
    chebyshev: bool,
    order: np.ndarray,
    nodes: np.ndarray,
    rows: np.ndarray,
    result: np.ndarray,
) -> None:
    """A block's unit vectors spread step by step over a growing ball, so the rest of the graph costs nothing.

    In a symmetric matrix half the steps will do: the diagonal of Mⁱ⁺ʲ holds the products of the rows of Mⁱ and Mʲ.
    """
    ball, inside = nodes[0], nodes[1]
    n, k = len(order), result.shape[1] - 1
    x, y, sums = rows[:n], rows[n : 2 * n], rows[2 * n]
    for start in range(0, n, _BLOCK):
        block = size = min(_BLOCK, n - start)
        for j in range(block):
            ball[j] = order[start + j]
            inside[ball[j]] = 1
            x[ball[j], j] = result[ball[j], 0] = 1
        for step in range(1, k + 1 if directed else (k + 1) // 2 + 1):
            # Tⱼ₊₁ = 2M·Tⱼ − Tⱼ₋₁, and y holds Tⱼ₋₁.
            forward, back = (2.0, 1.0) if chebyshev and step > 1 else (1.0, 0.0)
            size = _step(ptr, heads, entries, own, forward, back, x, y, ball, inside, size)
            if directed:
                for j in range(block):
                    result[ball[j], step] = y[ball[j], j]
            else:
                for power in range(2 * step - 1, min(2 * step, k) + 1):
                    _products(x if power % 2 else y, y, ball, size, sums)
                    for j in range(block):
                        # T₂ⱼ = 2Tⱼ² − T₀ and T₂ⱼ₊₁ = 2TⱼTⱼ₊₁ − T₁.
                        doubled = chebyshev and power > 1
                        result[ball[j], power] = 2 * sums[j] - result[ball[j], power % 2] if doubled else sums[j]
            x, y = y, x
        for i in range(size):
            u = ball[i]
            inside[u] = 0
            for j in range(_BLOCK):
                x[u, j] = y[u, j] = 0


@helper
def _step(
    ptr: np.ndarray,
    heads: np.ndarray,
    entries: np.ndarray,
    own: np.ndarray,
    forward: float,
    back: float,
    x: np.ndarray,
    y: np.ndarray,
    ball: np.ndarray,
    inside: np.ndarray,
    size: int,
) -> int:
    """y ← forward·Mᵀx − back·y, where both are zero outside the ball. Returns the size of the grown ball."""
    for i in range(size):
        u = ball[i]
        _update(y[u], -back, forward * own[u], x[u])
    grown = size
    for i in range(size):
        u = ball[i]
        for arc in range(ptr[u], ptr[u + 1]):
            v = heads[arc]
            if not inside[v]:
                inside[v] = 1
                ball[grown] = v
                grown += 1
            _update(y[v], 1.0, forward * entries[arc], x[u])
    return grown


@helper
def _products(x: np.ndarray, y: np.ndarray, ball: np.ndarray, size: int, sums: np.ndarray) -> None:
    for j in range(len(sums)):
        sums[j] = 0
    for i in range(size):
        _update(sums, 1.0, x[ball[i]], y[ball[i]])


@loop
def _fill_powers(
    ptr: np.ndarray, heads: np.ndarray, entries: np.ndarray, columns: np.ndarray, result: np.ndarray
) -> None:
    """All powers of a block of columns are finished in `columns`, so that `result` is written once and in order."""
    n, _, powers = result.shape
    for start in range(0, n, _BLOCK):
        block = min(_BLOCK, n - start)
        for power in range(powers):
            for u in range(n):
                row = columns[power, u]
                for j in range(len(row)):
                    row[j] = 0
                if power:
                    for arc in range(ptr[u], ptr[u + 1]):
                        _update(row, 1.0, entries[arc], columns[power - 1, heads[arc]])
                elif start <= u < start + block:
                    row[u - start] = 1
        for u in range(n):
            for j in range(block):
                values = result[u, start + j]
                for power in range(powers):
                    values[power] = columns[power, u, j]
