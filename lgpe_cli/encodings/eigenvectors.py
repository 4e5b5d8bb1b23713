"""The least positive eigenvalues of one graph's Laplacian, with their vectors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.graphs.collection import groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import InputError

REPEATED_WITHIN = 1e-6
"""Eigenvalues that are less than this apart count as repeated. For D − A with weights, times the largest weight."""

_QR_NODES = 32
"""Up to this size, LAPACK's plain QR method is its quickest."""
_ALL_VECTORS_NODES = 48
"""Up to this size, finding all eigenvectors is as quick as finding a few."""
_DENSE_NODES = 300
_ZERO_ENTRY = 1e-9

Spectrum = Literal["simple", "repeated", "cut"]


@dataclass(frozen=True)
class Eigenvectors:
    """The eigenvectors of the k least positive eigenvalues. A graph that has fewer gets columns and values of 0."""

    vectors: np.ndarray
    """(n, k), with orthonormal columns. Each lies within one component, and its first non-zero entry is positive."""
    values: np.ndarray
    """(k,), in rising order."""
    same_as_next: np.ndarray
    """(k,): whether each eigenvalue counts as equal to the next. For the last one, that is the first left out."""

    @property
    def spectrum(self) -> Spectrum:
        """What a solver may choose: signs (`simple`), also bases (`repeated`), or even a part of a space (`cut`)."""
        if self.same_as_next[-1]:
            return "cut"
        return "repeated" if self.same_as_next.any() else "simple"


def laplacian_eigenvectors(graph: Graph | Adjacency, k: int, normalised: bool = False) -> Eigenvectors:
    """Of D − A, or of the normalised Laplacian I − D^-½ A D^-½, in which an isolated node has the eigenvalue 1.

    >>> from lgpe_cli.graphs.families import cycle
    >>> [laplacian_eigenvectors(cycle(6), k).spectrum for k in (1, 2)]
    ['cut', 'repeated']
    """
    a = graph if isinstance(graph, Adjacency) else Adjacency.of(graph)
    if a.directed:
        raise InputError("a directed graph has no Laplacian eigenvectors")
    found_values, found_vectors = _lowest(a, k, normalised)
    vectors, values, same_as_next = np.zeros((a.n, k)), np.zeros(k), np.zeros(k, bool)
    least_gap = REPEATED_WITHIN * (a.entries.max() if a.weighted and not normalised else 1)
    _copy_with_signs(np.ascontiguousarray(found_vectors), vectors)
    values[: len(found_values)] = found_values[:k]
    gaps = found_values[1:] - found_values[:-1]
    same_as_next[: len(gaps)] = gaps < least_gap
    return Eigenvectors(vectors, values, same_as_next)


def spectrum_bound(a: Adjacency) -> float:
    """No eigenvalue of L lies above the largest sum of a node's degree and its neighbours' mean degree (Merris)."""
    return _largest_sum(a.ptr, a.heads, a.entries, a.degrees)


def eigenpairs(laplacian: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All eigenvalues in order, and their vectors."""
    if 0 < len(laplacian) <= _QR_NODES:
        from scipy.linalg.lapack import dsyev

        values, vectors, failed = dsyev(laplacian.T, lower=True)
        if not failed:
            return values, vectors
    return np.linalg.eigh(laplacian)


def _lowest(a: Adjacency, k: int, normalised: bool) -> tuple[np.ndarray, np.ndarray]:
    """Up to k + 1 positive eigenvalues, in order, and as columns the vectors of the first k."""
    component = a.components()
    if a.n > 1 and not np.count_nonzero(component):
        return _lowest_connected(a, k, normalised)
    all_values, found = [], []
    for nodes in groups(component):
        if len(nodes) > 1:
            values, vectors = _lowest_connected(a.part(nodes), k, normalised)
        elif normalised:
            values, vectors = np.ones(1), np.ones((1, 1))
        else:
            continue
        all_values += values.tolist()
        found += [(value, nodes, z) for value, z in zip(values[:k], vectors.T, strict=True)]
    found = sorted(found, key=lambda item: item[0])[:k]
    vectors = np.zeros((a.n, len(found)))
    for i, (_, nodes, z) in enumerate(found):
        vectors[nodes, i] = z
    return np.sort(all_values)[: k + 1], vectors


def _lowest_connected(a: Adjacency, k: int, normalised: bool) -> tuple[np.ndarray, np.ndarray]:
    if a.n > max(_DENSE_NODES, 4 * (k + 1)):
        from lgpe_cli.encodings.sparse_spectrum import lowest_sparse

        return lowest_sparse(a, k, normalised, 2 if normalised else spectrum_bound(a))
    laplacian = a.dense_laplacian()
    if normalised:
        laplacian /= np.sqrt(np.outer(a.degrees, a.degrees))
    if a.n > max(_ALL_VECTORS_NODES, 4 * (k + 1)):
        from scipy.linalg import eigh

        values, vectors = eigh(laplacian.T, subset_by_index=(0, k + 1), overwrite_a=True, check_finite=False)
    else:
        values, vectors = eigenpairs(laplacian)
    return values[1 : k + 2], vectors[:, 1 : k + 1]


@loop
def _copy_with_signs(vectors: np.ndarray, result: np.ndarray) -> None:
    """Make the first non-zero entry of each column positive."""
    for column in range(vectors.shape[1]):
        first = 0
        while first < len(vectors) - 1 and abs(vectors[first, column]) <= _ZERO_ENTRY:
            first += 1
        sign = 1 if vectors[first, column] > 0 else -1
        for v in range(len(vectors)):
            result[v, column] += sign * vectors[v, column]


@loop
def _largest_sum(ptr: np.ndarray, heads: np.ndarray, entries: np.ndarray, degrees: np.ndarray) -> float:
    largest = 0.0
    for u in range(len(degrees)):
        total = degrees[u]
        for arc in range(ptr[u], ptr[u + 1]):
            total += entries[arc] / degrees[u] * degrees[heads[arc]]
        largest = max(largest, total)
    return largest
