"""Shortest paths, resistance, and the pseudoinverse of the Laplacian."""

import numpy as np

from lgpe_cli.arithmetic.modular import INFINITY, RandomPrime
from lgpe_cli.encodings.adjacency import Adjacency, first_of_component
from lgpe_cli.encodings.encoding import (
    Encoding,
    diagonal,
    exactly,
    from_flint,
    has_weights,
    laplacian,
    out_arcs,
    to_flint,
)
from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_MOST_CANCELLATION = 1e9
"""An inverse that is this much larger than the matrix's entries suggest has about seven digits left."""


def _too_uneven() -> InputError:
    cause = "the weights are too uneven to invert the Laplacian in floating point"
    return InputError(f"{cause}; rd and pinv can be had with {option(exact=True)}")


def squared_distance(gram: np.ndarray) -> np.ndarray:
    """K(u, u) + K(v, v) − 2K(u, v) for a batch (b, n, n, ...) of kernels."""
    own = diagonal(gram)
    return own[:, :, None] + own[:, None, :] - 2 * gram


def connected(a: np.ndarray) -> np.ndarray:
    """Whether two nodes lie in one component, for a batch of undirected graphs."""
    first = first_of_component(*out_arcs(a)).reshape(a.shape[:2])
    return first[:, :, None] == first[:, None, :]


def null_projection(a: np.ndarray) -> np.ndarray:
    """On the kernel of each Laplacian: the vectors that are constant on every component."""
    joined = connected(a)
    return joined / joined.sum(axis=-1, keepdims=True)


def _hops(ptr: np.ndarray, heads: np.ndarray, n: int, most: int, infinity: float) -> np.ndarray:
    """A row of distances for each node of a batch of graphs, with `infinity` above `most` unless that is 0."""
    hops = np.full((len(ptr) - 1, n), infinity)
    _breadth_first(ptr, heads, hops, infinity, np.empty(n, np.int64))
    if most:
        hops[hops > most] = infinity
    return hops


def _spd(a: np.ndarray, k: int) -> np.ndarray:
    return _hops(*out_arcs(a), a.shape[1], k, np.inf).reshape(*a.shape, 1)


def _spd_exact(a: np.ndarray, k: int, draw: RandomPrime) -> np.ndarray:
    return _hops(*out_arcs(a), a.shape[1], k, INFINITY).reshape(a.shape)


# With J the matrix of `connected` and s the size of a component, (L + J)⁻¹ = L⁺ + J/s².


def _pinv(a: np.ndarray, k: int) -> np.ndarray:
    projection = null_projection(a)
    # What fills the kernel must be of the size of the rest, so with weights it is each component's mean degree.
    degrees = a.sum(axis=-1, keepdims=True)
    mean = projection @ degrees if has_weights(a) else 1
    scale = np.where(mean > 0, mean, 1)
    try:
        inverse = np.linalg.inv(laplacian(a) + scale * projection) - projection / scale
    except np.linalg.LinAlgError:
        raise _too_uneven() from None
    if has_weights(a):
        _require_digits(diagonal(inverse), degrees[..., 0])
    return ((inverse + inverse.swapaxes(1, 2)) / 2)[..., None]


def _require_digits(inverse_diagonal: np.ndarray, degrees: np.ndarray) -> None:
    if not (np.abs(inverse_diagonal) * degrees < _MOST_CANCELLATION).all():
        raise _too_uneven()


def _pinv_exact(a: np.ndarray, k: int, draw: RandomPrime) -> np.ndarray:
    joined = connected(a)
    share = draw.reciprocals(joined.sum(axis=-1, keepdims=True))
    return (draw.inverse(laplacian(a) + joined) - joined * draw.times(share, share)) % draw.p


def _pinv_fractions(a: np.ndarray, k: int) -> np.ndarray:
    joined = connected(a[None])[0].astype(np.int64)
    inverse = from_flint(to_flint(laplacian(a[None])[0] + joined).inv())
    squares = (joined.sum(axis=1, keepdims=True) ** 2).astype(object)
    return ((inverse * squares - joined.astype(object)) / squares)[..., None]


def _rd(a: np.ndarray, k: int) -> np.ndarray:
    return np.where(connected(a)[..., None], squared_distance(_pinv(a, k)), np.inf)


def _rd_of_one(a: Adjacency, k: int) -> np.ndarray:
    """Tying one node of each component to the ground changes no resistance, and lets Cholesky's method invert L."""
    from scipy.linalg.lapack import dpotrf, dpotri

    m, component = a.dense_laplacian(), a.components()
    if a.n:
        _ground(m, component)
        factor, failed = dpotrf(m.T, overwrite_a=True, clean=False)
        if failed:
            raise _too_uneven()
        m = dpotri(factor, overwrite_c=True)[0].T
        if a.weighted:
            _require_digits(m.diagonal(), a.degrees)
        _to_resistances(m, m.diagonal().copy(), component)
    return m[..., None]


def _rd_exact(a: np.ndarray, k: int, draw: RandomPrime) -> np.ndarray:
    return np.where(connected(a), squared_distance(_pinv_exact(a, k, draw)) % draw.p, INFINITY)


def _rd_fractions(a: np.ndarray, k: int) -> np.ndarray:
    return np.where(connected(a[None])[..., None], squared_distance(_pinv_fractions(a, k)[None]), np.inf)[0]


def _biharmonic(a: np.ndarray, k: int) -> np.ndarray:
    pinv = _pinv(a, k)[..., 0]
    return np.sqrt(np.maximum(squared_distance(pinv @ pinv), 0))[..., None]


@loop
def _breadth_first(ptr: np.ndarray, heads: np.ndarray, hops: np.ndarray, infinity: float, queue: np.ndarray) -> None:
    """Fill in `hops`, which has a row for each node of the batch and a column for each node of its graph."""
    n = len(queue)
    for source in range(len(hops)):
        row = hops[source]
        offset = source - source % n
        row[source - offset] = 0
        queue[0] = source
        done = 0
        size = 1
        while done < size < n:
            u = queue[done]
            for arc in range(ptr[u], ptr[u + 1]):
                v = heads[arc]
                if row[v - offset] == infinity:
                    row[v - offset] = row[u - offset] + 1
                    queue[size] = v
                    size += 1
            done += 1


@loop
def _ground(m: np.ndarray, component: np.ndarray) -> None:
    for v in range(len(m)):
        if component[v] == v:
            m[v, v] = 2 * m[v, v] if m[v, v] else 1


@loop
def _to_resistances(m: np.ndarray, own: np.ndarray, component: np.ndarray) -> None:
    """In place, from the lower triangle of the inverse."""
    for u in range(len(m)):
        for v in range(u + 1):
            m[u, v] = m[v, u] = own[u] + own[v] - 2 * m[u, v] if component[u] == component[v] else np.inf


ENCODINGS = (
    Encoding(
        "spd",
        "the length of a shortest path, or ∞; in spd:k, all above k are ∞",
        _spd,
        _spd_exact,
        exactly(_spd),
        "distance",
        directed=True,
        shows_edges=True,
        random=False,
        default=0,
        sparse_floating=lambda a, k: _hops(a.ptr, a.heads, a.n, k, np.inf)[..., None],
    ),
    Encoding(
        "rd",
        "L⁺(u,u) + L⁺(v,v) − 2L⁺(u,v), or ∞ between components",
        _rd,
        _rd_exact,
        _rd_fractions,
        "resistance",
        weighted=True,
        sparse_floating=_rd_of_one,
    ),
    Encoding("pinv", "L⁺, the pseudoinverse of L = D − A", _pinv, _pinv_exact, _pinv_fractions, weighted=True),
    Encoding(
        "biharmonic",
        "the spectral distance of f(λ) = λ⁻²",
        _biharmonic,
        lambda a, k, draw: squared_distance(draw.square(_pinv_exact(a, k, draw))) % draw.p,
        weighted=True,
    ),
)
