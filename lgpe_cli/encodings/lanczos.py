"""The least positive eigenvalues of a large, connected graph's Laplacian, with every copy of a repeated one.

Lanczos's method finds the largest eigenvalues of an operator. So it is given a function of L that makes the least
eigenvalues the largest, and sets them far apart: the inverse if L factors cheaply, and otherwise a polynomial.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array, diags_array, eye_array, linalg

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.support.compiled import loop

Operator = Callable[[np.ndarray], np.ndarray]

_PRECISE = 1e-12
_PROBE = 1e-8
_ROUGH = 0.1
"""Relative residuals: of the result; of the search for what it missed; and of the first look at the spectrum."""
_SAME_VALUE = 1e-10
_HIGHEST_DEGREE = 100


def lowest_sparse(a: Adjacency, k: int, normalised: bool, upper_bound: float) -> tuple[np.ndarray, np.ndarray]:
    """The k + 1 least positive eigenvalues in order, and the vectors of the first k. None is above `upper_bound`.

    One run of the method sees a single direction of each eigenspace, but for rounding. So another run, from a new
    random start, looks for the least eigenvalue at right angles to all that was found. If that is a missed copy, it
    is added and the search goes on. Otherwise it is the next eigenvalue.
    """
    # Both Laplacians are S⁻¹(D − A)S⁻¹ for a diagonal S, and that diagonal is the eigenvector of 0.
    scale = np.sqrt(a.degrees) if normalised else np.ones(a.n)
    neighbours = csr_array((a.entries / (scale[a.tails] * scale[a.heads]), a.heads, a.ptr), shape=(a.n, a.n))
    laplacian = (diags_array(a.degrees / scale**2) - neighbours).tocsr()
    null = (scale / np.linalg.norm(scale))[None]
    rng = np.random.default_rng(0)
    start = rng.normal(size=a.n)
    if _has_sparse_factors(a, laplacian):
        operator = _inverse(laplacian, shift=neighbours.data.mean() / a.n**2)
    else:
        # A rough first look tells where the wanted eigenvalues end, and so gives a steeper polynomial.
        operator = _polynomial(laplacian, _first_bound(laplacian, k + 2), upper_bound)
        rough = _largest(operator, null, k + 1, start, _ROUGH)
        operator = _polynomial(laplacian, _ritz_bound(laplacian, rough), upper_bound)
        start = rough.sum(axis=0)

    vectors = _largest(operator, null, k, start, _PRECISE)
    while True:
        values = _rayleigh_quotients(laplacian, vectors)
        order = np.argsort(values)
        known = np.concatenate([null, vectors])
        probe = _largest(operator, known, 1, rng.normal(size=a.n), _PROBE)
        (probed,) = _rayleigh_quotients(laplacian, probe)
        if probed >= (1 - _SAME_VALUE) * values[order[k - 1]]:
            return np.sort([*values, probed])[: k + 1], vectors[order[:k]].T
        vectors = np.concatenate([vectors, _largest(operator, known, 1, probe[0], _PRECISE)])


def _largest(operator: Operator, known: np.ndarray, count: int, start: np.ndarray, tolerance: float) -> np.ndarray:
    """As rows, eigenvectors of the largest eigenvalues among those at right angles to the rows of `known`."""

    def without_known(vector: np.ndarray) -> np.ndarray:
        return vector - (known @ vector) @ known

    def apply(vector: np.ndarray) -> np.ndarray:
        return without_known(operator(without_known(vector.ravel())))

    restricted = linalg.LinearOperator((len(start), len(start)), apply, dtype=float)
    # In a very symmetric graph ARPACK runs out of directions, and draws new ones. The seed makes them repeat.
    settings = {"v0": without_known(start), "ncv": 2 * count + 8, "tol": tolerance, "rng": 0}
    vectors = linalg.eigsh(restricted, count, which="LA", **settings)[1].T
    return vectors - (vectors @ known.T) @ known


def _rayleigh_quotients(laplacian: Any, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("cu,uc->c", vectors, laplacian @ vectors.T)


def _has_sparse_factors(a: Adjacency, laplacian: Any) -> bool:
    """The factors stay sparse with few cycles, or in a narrow band. Elsewhere the gaps are wide enough without them."""
    cycles = len(a.heads) // 2 - a.n
    if cycles < 16 * np.sqrt(a.n):
        return True
    place = np.argsort(csgraph.reverse_cuthill_mckee(laplacian, symmetric_mode=True))
    return np.abs(place[a.tails] - place[a.heads]).mean() < 2 * np.sqrt(a.n)


def _inverse(laplacian: Any, shift: float) -> Operator:
    shifted = (laplacian + shift * eye_array(laplacian.shape[0])).tocsc()
    return linalg.splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve


def _first_bound(laplacian: Any, count: int) -> float:
    """By interlacing, none of the `count` least eigenvalues lies above those of a principal submatrix of that size."""
    least = np.argsort(laplacian.diagonal(), kind="stable")[:count]
    return np.linalg.eigvalsh(laplacian[least][:, least].toarray())[-1]


def _ritz_bound(laplacian: Any, vectors: np.ndarray) -> float:
    """The same holds for L in the basis of any orthonormal rows. The nearer they are to eigenvectors, the tighter."""
    return np.linalg.eigvalsh(vectors @ (laplacian @ vectors.T))[-1]


def _polynomial(laplacian: Any, wanted_up_to: float, upper_bound: float) -> Operator:
    """Chebyshev's, which stays within ±1 on the eigenvalues that are not wanted, and grows steeply below them."""
    low = 1.05 * wanted_up_to
    high = max(upper_bound, 2 * low)
    centre, radius = (high + low) / 2, (high - low) / 2
    # With this degree the value at 0 is at most some 10⁴, and the vectors lose no more than that of their precision.
    degree = min(int(1.3 * np.sqrt(high / low)) + 5, _HIGHEST_DEGREE)
    m = ((centre * eye_array(laplacian.shape[0]) - laplacian) / radius).tocsr()
    ptr, columns = m.indptr.astype(np.uint64), m.indices.astype(np.uint32)

    def apply(vector: np.ndarray) -> np.ndarray:
        x, y = vector.copy(), np.empty(len(vector))
        _chebyshev(ptr, columns, m.data, degree, x, y)
        return y if degree % 2 else x

    return apply


@loop
def _chebyshev(
    ptr: np.ndarray, columns: np.ndarray, entries: np.ndarray, degree: int, x: np.ndarray, y: np.ndarray
) -> None:
    """Tⱼ(M)·x goes to y for odd j and to x for even j, by Tⱼ₊₁ = 2M·Tⱼ − Tⱼ₋₁."""
    for step in range(degree):
        for u in range(len(x)):
            total = 0.0
            for entry in range(ptr[u], ptr[u + 1]):
                total += entries[entry] * x[columns[entry]]
            y[u] = 2 * total - y[u] if step else total
        x, y = y, x
