"""The general constructions of Black et al. Each returns a function that serves as a user's own encoding."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lgpe_cli.encodings import spectral
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

Function = Callable[[np.ndarray], Any]
"""An encoding, from an adjacency matrix to values. Where one is asked for, a built-in one's name does too."""


def spectral_kernel(f: Callable[[float], Any]) -> Function:
    """Σ f(λ)zzᵀ over the Laplacian's non-zero eigenvalues (Definition 4.1)."""
    return lambda a: spectral.spectral_kernel(_undirected(a), lambda values: np.array([f(x) for x in values]))[0]


def spectral_distance(f: Callable[[float], Any]) -> Function:
    """√(K(u,u) + K(v,v) − 2K(u,v)) for the spectral kernel K of f."""
    return lambda a: spectral.spectral_distance(_undirected(a), lambda values: np.array([f(x) for x in values]))[0]


def diagonal_augmentation(psi: Function | str) -> Function:
    """(I, ψ), Definition 2.4."""
    return lambda a: np.dstack([np.eye(len(a), dtype=np.int8), _values(psi, a)])


def combinatorial_augmentation(psi: Function | str) -> Function:
    """(A, ψ), Definition 4.13."""
    return lambda a: np.dstack([np.asarray(a, np.int8), _values(psi, a)])


def pseudo_symmetric_augmentation(psi: Function | str) -> Function:
    """(ψ, ψᵀ), Lemma 2.7."""

    def augmented(a: np.ndarray) -> np.ndarray:
        values = _values(psi, a)
        return np.dstack([values, values.swapaxes(0, 1)])

    return augmented


def ape_to_rpe(phi: Function | str, f: Callable[[np.ndarray], Any] | None = None) -> Function:
    """f(φ(u)) + f(φ(v)), Section 3.2. The default f(x) = (x, xxᵀ) makes the sum determine the two values."""

    def relative(a: np.ndarray) -> np.ndarray:
        rows = _values(phi, a).reshape(len(a), -1)
        images = np.array([np.ravel(f(x)) if f else np.append(x, np.outer(x, x)) for x in rows])
        return images[:, None] + images[None]

    return relative


def _values(encoding: Function | str, a: np.ndarray) -> np.ndarray:
    """A built-in encoding gives fractions where it can, so that the tests built on it stay exact."""
    if not isinstance(encoding, str):
        return np.asarray(encoding(a))
    stack = parse_stack(encoding)
    rational = all(member.encoding.rational for member in stack.members)
    return encode_all(stack, Collection.of([Graph.from_adjacency(np.asarray(a))]), rational)[0].array


def _undirected(a: np.ndarray) -> np.ndarray:
    if not np.array_equal(a, np.transpose(a)):
        raise InputError("a spectral kernel has no meaning on a directed graph")
    return np.asarray(a, np.uint8)[None]
