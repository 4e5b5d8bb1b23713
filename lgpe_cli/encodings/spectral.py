"""Encodings from the spectrum of the Laplacian.

By Lindemann and Weierstrass, two sums Σ e^(−tλ)·P_λ(u, v) are equal only if they agree at every eigenvalue λ. So do
two entries of the resolvent Σ P_λ/(x + λ) as functions of x, and the exact forms evaluate that at a random x.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime
from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.distances import connected, null_projection, squared_distance
from lgpe_cli.encodings.eigenvectors import eigenpairs, laplacian_eigenvectors, spectrum_bound
from lgpe_cli.encodings.encoding import DEFAULT_POWER, Encoding, Values, diagonal, laplacian
from lgpe_cli.encodings.walks import chebyshev_diagonals
from lgpe_cli.graphs.collection import groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, require_memory

_EIGH_BYTES_PER_PAIR = 40
_BYTES_PER_PROJECTED_PAIR = 16
_SERIES_DECAY = 20
"""The j-th term of Chebyshev's series is about e^(−j²/2ht), so the last one that is kept is about e⁻⁴⁰."""
_SPARE_STEPS = 3
_GAP = 1e-9
"""Eigenvalues closer than this times the largest weight are shown as one. No verdict depends on it."""


def spectrum(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Laplacians' eigenvalues and eigenvectors. An eigenvalue is exactly 0 once for each component."""
    m = laplacian(a).astype(float)
    if a.dtype.kind == "f":
        # A weak edge gives an eigenvalue near 0. The true zeros move out of its way, or rounding would mix the vectors.
        m -= a.max(initial=0) * null_projection(a)
    values, vectors = np.linalg.eigh(m)
    components = np.rint((1 / connected(a).sum(axis=-1)).sum(axis=-1, keepdims=True))
    return np.where(np.arange(a.shape[1]) < components, 0, np.maximum(values, np.finfo(float).tiny)), vectors


def spectral_kernel(a: np.ndarray, f: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Σ f(λ)zzᵀ over the non-zero eigenvalues (Definition 4.1). f maps an array (m,) to (m,) or (m, c)."""
    weights, vectors = _weights(a, f)
    return np.stack([(vectors * w[:, None]) @ vectors.swapaxes(1, 2) for w in np.moveaxis(weights, -1, 0)], axis=-1)


def spectral_distance(a: np.ndarray, f: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return np.sqrt(np.maximum(squared_distance(spectral_kernel(a, f)), 0))


def _weights(a: np.ndarray, f: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = spectrum(a)
    found = np.asarray(f(values[values > 0]), float)
    found = found if found.ndim == 2 else found.reshape(-1, 1)
    weights = np.zeros((*values.shape, found.shape[1]))
    weights[values > 0] = found
    return weights, vectors


def _decay(k: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: np.exp(values[:, None] * np.arange(-1.0, -k - 1, -1))


def _resolvent(a: np.ndarray, k: int, draw: RandomPrime) -> np.ndarray:
    shifted = laplacian(a)
    diagonal(shifted)[:] += draw.residues("x", 1)
    return draw.inverse(shifted)


def _heat_exact(a: np.ndarray, k: int, draw: RandomPrime) -> np.ndarray:
    """L(xI + L)⁻¹ = I − x(xI + L)⁻¹, which leaves out the eigenvalue 0."""
    return (np.eye(a.shape[1], dtype=np.int64) - draw.times(_resolvent(a, k, draw), draw.residues("x", 1))) % draw.p


def _hkdiag(a: np.ndarray, k: int) -> np.ndarray:
    weights, vectors = _weights(a, _decay(k))
    return vectors**2 @ weights


def _hkdiag_of_one(a: Adjacency, k: int) -> np.ndarray:
    """By Chebyshev's series, e^(−tL) = Σ cⱼ·Tⱼ(I − L/h), where 2h bounds the spectrum; or from L if that is quicker."""
    half = max(math.ceil(spectrum_bound(a) / 2), 1)
    steps = int(math.sqrt(_SERIES_DECAY * half * k)) + _SPARE_STEPS
    component = a.components()
    if _series_is_quicker(a, steps):
        require_memory("hkdiag", 16 * steps * (a.n + k))
        with_zeros = chebyshev_diagonals(a, half, 2 * steps) @ _heat_series(half, 2 * steps, k)
        return np.maximum(with_zeros - 1 / np.bincount(component)[component, None], 0)
    require_memory("hkdiag", _EIGH_BYTES_PER_PAIR * a.n**2)
    if a.weighted:
        return _hkdiag(a.dense()[None], k)[0]
    values, vectors = eigenpairs(a.dense_laplacian())
    zeros = np.count_nonzero(component == np.arange(a.n))
    return vectors[:, zeros:] ** 2 @ _decay(k)(values[zeros:])


def _series_is_quicker(a: Adjacency, steps: int) -> bool:
    """By rough times in nanoseconds, of which only the ratio matters."""
    series = 0.15 * steps * (len(a.heads) + 3 * a.n) * max(a.n, 32)
    decomposition = 0.2 * a.n**2 * (a.n + 200)
    return series < decomposition


@lru_cache(maxsize=64)
def _heat_series(half: int, degree: int, k: int) -> np.ndarray:
    """The cⱼ for each time, which are Bessel functions."""
    from scipy.special import ive

    series = 2 * ive(np.arange(degree + 1)[:, None], half * np.arange(1, k + 1))
    series[0] /= 2
    return series


def _eigenspaces(a: Adjacency, k: int) -> Values:
    require_memory("eigenspaces", _EIGH_BYTES_PER_PAIR * a.n**2)
    (values,), (vectors,) = spectrum(a.dense()[None])
    spaces = groups(np.cumsum(np.diff(values, prepend=0) > _least_gap(a)))
    require_memory("eigenspaces", _BYTES_PER_PROJECTED_PAIR * a.n**2 * len(spaces))
    projections = np.empty((a.n, a.n, len(spaces)))
    for i, space in enumerate(spaces):
        projections[..., i] = vectors[:, space] @ vectors[:, space].T
    return Values(projections, tuple(f"{values[space].mean():.12g}" for space in spaces))


def _least_gap(a: Adjacency) -> float:
    return _GAP * a.entries.max() if a.weighted else _GAP


def _no_batch(a: np.ndarray, k: int) -> np.ndarray:
    raise InputError("eigenspaces has a channel for each eigenvalue, so a model cannot take it; use spe")


def _eigenvector_encoding(name: str, formula: str, normalised: bool) -> Encoding:
    single = partial(_lappe, normalised=normalised)
    return Encoding(
        name,
        f"{formula} (defines no test)",
        lambda a, k: np.stack([single(Adjacency.of(Graph.from_adjacency(one)), k).array for one in a]),
        None,
        absolute=True,
        weighted=True,
        default=8,
        single=single,
    )


def _lappe(a: Adjacency, k: int, normalised: bool) -> Values:
    found = laplacian_eigenvectors(a, k, normalised)
    repeated = dict.fromkeys(f"{value:g}" for value in found.values[found.same_as_next].tolist())
    note = f"the eigenvalue {', '.join(repeated)} is repeated, so the basis is one choice of many"
    return Values(found.vectors, tuple(map(str, _times(k))), note if repeated else "")


def _times(k: int) -> range:
    return range(1, k + 1)


ENCODINGS = (
    Encoding(
        "hkdiag",
        "the diagonals of H¹, …, Hᵏ",
        _hkdiag,
        lambda a, k, draw: diagonal(_heat_exact(a, k, draw)),
        absolute=True,
        weighted=True,
        default=DEFAULT_POWER,
        channels=_times,
        sparse_floating=_hkdiag_of_one,
    ),
    _eigenvector_encoding("lappe", "the eigenvectors of L's k least non-zero eigenvalues", normalised=False),
    _eigenvector_encoding("lappe-sym", "the same for the normalised Laplacian", normalised=True),
    Encoding(
        "heat",
        "H¹, …, Hᵏ for Hᵗ = Σ e^(−tλ)zzᵀ over L's eigenvalues λ > 0",
        lambda a, k: spectral_kernel(a, _decay(k)),
        _heat_exact,
        weighted=True,
        default=DEFAULT_POWER,
        channels=_times,
    ),
    Encoding(
        "diffusion",
        "the spectral distances of f(λ) = e^(−tλ) for t = 1, …, k",
        lambda a, k: spectral_distance(a, _decay(k)),
        lambda a, k, draw: squared_distance(_heat_exact(a, k, draw)) % draw.p,
        weighted=True,
        default=DEFAULT_POWER,
        channels=_times,
    ),
    Encoding(
        "eigenspaces",
        "the projection on each eigenspace of L, labelled by its eigenvalue",
        _no_batch,
        _resolvent,
        weighted=True,
        single=_eigenspaces,
    ),
)
