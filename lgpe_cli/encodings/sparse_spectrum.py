"""The least positive eigenvalues of a large, connected graph's Laplacian L, with every copy of a repeated one.

Both methods here apply a function of L that makes the least eigenvalues the largest, and sets them far apart. That is
the inverse if L factors cheaply, and otherwise a polynomial.
"""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csgraph, csr_array, diags_array, eye_array, linalg

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.short_rows import aligned_rows, row_update
from lgpe_cli.support.compiled import loop

Operator = Callable[[np.ndarray], np.ndarray]
Eigenpairs = tuple[np.ndarray, np.ndarray]
"""The k + 1 least positive eigenvalues in order, and as columns the vectors of the first k."""

_PRECISE = 1e-12
_PROBE = 1e-8
"""Relative residuals: of the k vectors; and of the next, which only has to give its eigenvalue."""
_SAME_VALUE = 1e-10

_COLUMNS = 16
"""So many vectors are multiplied by a sparse matrix in little more time than two."""
_update = row_update(_COLUMNS)
_LARGEST_GAIN = 3e5
"""The most by which the polynomial favours one direction. More would make the vectors of a block almost parallel."""
_HIGHEST_DEGREE = 200
_ROUNDS_OF_ONE_WIDTH = 30


def lowest_sparse(a: Adjacency, k: int, normalised: bool, upper_bound: float) -> Eigenpairs:
    """No eigenvalue may lie above `upper_bound`."""
    # Both Laplacians are S⁻¹(D − A)S⁻¹ for a diagonal S, and that diagonal is the eigenvector of 0.
    scale = np.sqrt(a.degrees) if normalised else np.ones(a.n)
    neighbours = csr_array((a.entries / (scale[a.tails] * scale[a.heads]), a.heads, a.ptr), shape=(a.n, a.n))
    laplacian = (diags_array(a.degrees / scale**2) - neighbours).tocsr()
    null = scale / np.linalg.norm(scale)
    if _has_sparse_factors(a, laplacian):
        return _by_inverse(laplacian, null, k, shift=neighbours.data.mean() / a.n**2)
    return _by_polynomials(laplacian, null, k, upper_bound)


def _has_sparse_factors(a: Adjacency, laplacian: Any) -> bool:
    """The factors stay sparse with few cycles, or in a narrow band. Elsewhere the gaps are wide enough without them."""
    cycles = len(a.heads) // 2 - a.n
    if cycles < 16 * np.sqrt(a.n):
        return True
    place = np.argsort(csgraph.reverse_cuthill_mckee(laplacian, symmetric_mode=True))
    return np.abs(place[a.tails] - place[a.heads]).mean() < 2 * np.sqrt(a.n)


# Lanczos's method, on the inverse.


def _by_inverse(laplacian: Any, null: np.ndarray, k: int, shift: float) -> Eigenpairs:
    """One run of the method sees a single direction of each eigenspace, but for rounding.

    So another run, from a new random start, looks for the least eigenvalue at right angles to all that was found. If
    that is a missed copy, it is added and the search goes on. Otherwise it is the next eigenvalue.
    """
    n, rng = len(null), np.random.default_rng(0)
    shifted = (laplacian + shift * eye_array(n)).tocsc()
    inverse = linalg.splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve
    vectors = _largest(inverse, null[None], k, rng.normal(size=n), _PRECISE)
    while True:
        values = _rayleigh_quotients(laplacian, vectors)
        order = np.argsort(values)
        known = np.concatenate([null[None], vectors])
        probe = _largest(inverse, known, 1, rng.normal(size=n), _PROBE)
        (probed,) = _rayleigh_quotients(laplacian, probe)
        if probed >= (1 - _SAME_VALUE) * values[order[k - 1]]:
            return np.sort([*values, probed])[: k + 1], vectors[order[:k]].T
        vectors = np.concatenate([vectors, _largest(inverse, known, 1, probe[0], _PRECISE)])


def _largest(operator: Operator, known: np.ndarray, wanted: int, start: np.ndarray, tolerance: float) -> np.ndarray:
    """As rows, eigenvectors of the largest eigenvalues among those at right angles to the rows of `known`."""

    def without_known(vector: np.ndarray) -> np.ndarray:
        return vector - (known @ vector) @ known

    def apply(vector: np.ndarray) -> np.ndarray:
        return without_known(operator(without_known(vector.ravel())))

    restricted = linalg.LinearOperator((len(start), len(start)), apply, dtype=float)
    # In a very symmetric graph ARPACK runs out of directions, and draws new ones. The seed makes them repeat.
    settings = {"v0": without_known(start), "ncv": 2 * wanted + 8, "tol": tolerance, "rng": 0}
    vectors = linalg.eigsh(restricted, wanted, which="LA", **settings)[1].T
    return vectors - (vectors @ known.T) @ known


def _rayleigh_quotients(laplacian: Any, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("cu,uc->c", vectors, laplacian @ vectors.T)


# Subspace iteration, with Chebyshev's polynomials (Zhou, Saad, Tiago and Chelikowsky, 2006).


def _by_polynomials(laplacian: Any, null: np.ndarray, k: int, upper_bound: float) -> Eigenpairs:
    """A block of more than k random vectors has a part in each wanted direction, and so misses no copy.

    Each round damps the eigenvalues above the block's, and then diagonalises L within the block.
    """
    n, rng = len(null), np.random.default_rng(0)
    block = rng.uniform(-1, 1, (n, _COLUMNS * math.ceil(1.5 * (k + 1) / _COLUMNS)))
    damped_from = np.sort(laplacian.diagonal())[block.shape[1]] / 2
    tolerances = upper_bound * np.array([_PRECISE] * k + [_PROBE])
    values = np.full(k + 1, np.inf)
    for round_number in count(1):
        block = _filtered(laplacian, block, damped_from, max(upper_bound, 2 * damped_from))
        block -= np.outer(null, null @ block)
        earlier_values = values
        values, rotation = eigh(block.T @ (laplacian @ block), block.T @ block, check_finite=False)
        block = block @ rotation
        # The values settle long before the vectors, and are quicker to compare.
        if np.abs(values[: k + 1] - earlier_values[: k + 1]).max() < tolerances[0]:
            residuals = (laplacian @ block - block * values)[:, : k + 1]
            if (np.einsum("vc,vc->c", residuals, residuals) < tolerances**2).all():
                break
        damped_from = max(values[-1], 1.05 * values[k])
        # Close eigenvalues part only slowly, unless the block holds them all.
        if round_number % _ROUNDS_OF_ONE_WIDTH == 0 and 4 * block.shape[1] < n:
            block = np.hstack([block, rng.uniform(-1, 1, block.shape)])
    return values[: k + 1], block[:, :k]


def _filtered(laplacian: Any, block: np.ndarray, low: float, high: float) -> np.ndarray:
    """p(L)·block, for a polynomial p that stays within ±1 from `low` to `high`, and grows steeply below `low`."""
    centre, radius = (high + low) / 2, (high - low) / 2
    growth_at_zero = 2 * math.atanh(math.sqrt(low / high))  # For each degree, as a logarithm.
    degree = min(int(math.log(_LARGEST_GAIN) / growth_at_zero) + 1, _HIGHEST_DEGREE)
    ptr, columns = laplacian.indptr.astype(np.uint64), laplacian.indices.astype(np.uint32)
    x, y = aligned_rows(len(block), _COLUMNS), aligned_rows(len(block), _COLUMNS)
    filtered = np.empty_like(block)
    for start in range(0, block.shape[1], _COLUMNS):
        x[:] = block[:, start : start + _COLUMNS]
        _chebyshev(ptr, columns, -laplacian.data / radius, centre / radius, degree, x, y)
        filtered[:, start : start + _COLUMNS] = y if degree % 2 else x
    return filtered


@loop
def _chebyshev(
    ptr: np.ndarray, columns: np.ndarray, entries: np.ndarray, shift: float, degree: int, x: np.ndarray, y: np.ndarray
) -> None:
    """M is the sparse matrix plus `shift`·I. Tⱼ(M)·x goes to y for odd j and to x for even j: Tⱼ₊₁ = 2M·Tⱼ − Tⱼ₋₁."""
    for step in range(degree):
        forward, back = (2.0, 1.0) if step else (1.0, 0.0)
        for u in range(len(x)):
            row = y[u]
            _update(row, -back, forward * shift, x[u])
            for entry in range(ptr[u], ptr[u + 1]):
                _update(row, 1.0, forward * entries[entry], x[columns[entry]])
        x, y = y, x
