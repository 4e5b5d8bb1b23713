"""The least non-zero eigenvalues of one graph's Laplacian, with their vectors."""

from typing import Any

import numpy as np

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.graphs.collection import groups
from lgpe_cli.support.compiled import loop

_QR_NODES = 32
"""Up to this size, LAPACK's plain QR method is its quickest."""
_ALL_VECTORS_NODES = 48
"""Up to this size, finding all eigenvectors is as quick as finding a few."""
_DENSE_NODES = 300
_GROWTH = 1e4
"""The most by which the polynomial may stretch the spectrum. The vectors lose that much of their precision."""
_HIGHEST_DEGREE = 40


def lowest(a: Adjacency, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` of them, in order. Each vector lies within one component."""
    component = a.components()
    if a.n > 1 and not np.count_nonzero(component):
        return _lowest_connected(a, count)
    found = []
    for nodes in groups(component):
        if len(nodes) > 1:
            values, vectors = _lowest_connected(a.part(nodes), count)
            found += [(value, nodes, z) for value, z in zip(values, vectors.T, strict=True)]
    found = sorted(found, key=lambda item: item[0])[:count]
    vectors = np.zeros((a.n, len(found)))
    for i, (_, nodes, z) in enumerate(found):
        vectors[nodes, i] = z
    return np.array([value for value, _, _ in found]), vectors


def spectrum_bound(a: Adjacency) -> float:
    """No eigenvalue of L lies above the largest sum of a node's degree and its neighbours' mean degree (Merris)."""
    return _largest_sum(a.ptr, a.heads, a.entries, a.degrees)


def eigenpairs(a: Adjacency) -> tuple[np.ndarray, np.ndarray]:
    """All of L's eigenvalues in order, and their vectors."""
    if 0 < a.n <= _QR_NODES:
        from scipy.linalg.lapack import dsyev

        values, vectors, failed = dsyev(a.dense_laplacian().T, lower=True, overwrite_a=True)
        if not failed:
            return values, vectors
    return np.linalg.eigh(a.dense_laplacian())


def _lowest_connected(a: Adjacency, count: int) -> tuple[np.ndarray, np.ndarray]:
    if a.n > max(_DENSE_NODES, 4 * count):
        values, vectors = _lowest_sparse(a, count + 1)
    elif a.n > max(_ALL_VECTORS_NODES, 4 * count):
        from scipy.linalg import eigh

        values, vectors = eigh(a.dense_laplacian().T, subset_by_index=(0, count), overwrite_a=True, check_finite=False)
    else:
        values, vectors = eigenpairs(a)
    return values[1 : count + 1], vectors[:, 1 : count + 1]


def _lowest_sparse(a: Adjacency, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Lanczos's method on a function of L that makes the least eigenvalues the largest, and far apart."""
    from scipy.sparse import csgraph, diags_array, linalg

    m = (diags_array(a.degrees) - a.sparse()).tocsr()
    place = np.argsort(csgraph.reverse_cuthill_mckee(m, symmetric_mode=True))
    # The factors stay sparse in a narrow band, or with few cycles. Elsewhere the gap is wide, and a polynomial will do.
    narrow = np.abs(place[a.tails] - place[a.heads]).mean() < 2 * np.sqrt(a.n)
    cycles = len(a.heads) // 2 - a.n
    function = _inverse(a, m) if narrow or cycles < 16 * np.sqrt(a.n) else _polynomial(a, m, count)
    operator = linalg.LinearOperator(m.shape, function, dtype=float)
    _, vectors = linalg.eigsh(operator, count, which="LA", v0=np.random.default_rng(0).normal(size=a.n))
    values = np.einsum("uc,uc->c", vectors, m @ vectors)
    order = np.argsort(values)
    return values[order], vectors[:, order]


def _inverse(a: Adjacency, m: Any) -> Any:
    from scipy.sparse import eye_array, linalg

    shifted = (m + a.entries.mean() / a.n**2 * eye_array(a.n)).tocsc()
    return linalg.splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve


def _polynomial(a: Adjacency, m: Any, count: int) -> Any:
    """Chebyshev's, which stays within ±1 from `low` to `high` and grows steeply below."""
    degrees = a.degrees
    # By interlacing, no wanted eigenvalue lies above those of a principal submatrix of as many rows.
    least = np.argsort(degrees, kind="stable")[:count]
    low = 1.01 * np.linalg.eigvalsh(m[least][:, least].toarray())[-1]
    high = max(spectrum_bound(a), 2 * low)
    centre, radius = (high + low) / 2, (high - low) / 2
    degree = int(min(np.arccosh(_GROWTH) / np.arccosh(centre / radius + 1e-9), _HIGHEST_DEGREE))
    entries, own = a.entries / radius, (centre - degrees) / radius

    def apply(vector: np.ndarray) -> np.ndarray:
        x, y = vector.flatten(), np.zeros(a.n)
        _chebyshev(a.ptr, a.heads, entries, own, degree, x, y)
        return y if degree % 2 else x

    return apply


@loop
def _chebyshev(
    ptr: np.ndarray, heads: np.ndarray, entries: np.ndarray, own: np.ndarray, degree: int, x: np.ndarray, y: np.ndarray
) -> None:
    """Tⱼ(M)·x goes to y for odd j and to x for even j, by Tⱼ₊₁ = 2M·Tⱼ − Tⱼ₋₁."""
    for step in range(degree):
        for u in range(len(x)):
            total = own[u] * x[u]
            for arc in range(np.uint64(ptr[u]), np.uint64(ptr[u + 1])):
                total += entries[arc] * x[np.uint64(heads[arc])]
            y[u] = 2 * total - y[u] if step else total
        x, y = y, x


@loop
def _largest_sum(ptr: np.ndarray, heads: np.ndarray, entries: np.ndarray, degrees: np.ndarray) -> float:
    largest = 0.0
    for u in range(len(degrees)):
        total = degrees[u]
        for arc in range(ptr[u], ptr[u + 1]):
            total += entries[arc] / degrees[u] * degrees[heads[arc]]
        largest = max(largest, total)
    return largest
