"""Encodings as Black et al. compute them: in the precision of the model, from start to end.

The paired comparison measures a difference against rounding noise, so the way that an encoding is rounded is part of
the protocol. Each function takes adjacency matrices (graph, node, node) in that precision, and the k of `name:k`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lgpe_cli.encodings.distances import connected, squared_distance
from lgpe_cli.encodings.encoding import diagonal, laplacian
from lgpe_cli.encodings.spectral import spectrum
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

INFINITE_DISTANCE = 512


def eigenpairs(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Laplacians' eigenvalues and eigenvectors. NumPy's own solver would work in float64 whatever it is given."""
    from scipy.linalg import eigh

    solved = [eigh(matrix, driver="evd") for matrix in laplacian(a).astype(a.dtype)]
    return np.stack([values for values, _ in solved]), np.stack([vectors for _, vectors in solved])


def _powers(matrix: np.ndarray, k: int) -> np.ndarray:
    """M, …, Mᵏ along a last axis. The identity is not among them."""
    powers = [matrix]
    for _ in range(k - 1):
        powers.append(powers[-1] @ matrix)
    return np.stack(powers, -1)


def _rd(a: np.ndarray, k: int) -> np.ndarray:
    values, vectors = eigenpairs(a)
    nonzero = values > a.shape[1] * np.finfo(a.dtype).eps * values[:, -1:]
    inverses = np.divide(1, values, out=np.zeros_like(values), where=nonzero)
    pseudoinverse = (vectors * inverses[:, None]) @ vectors.mT
    return np.where(connected(a.astype(np.uint8)), squared_distance(pseudoinverse), np.inf)[..., None]


def _rwse(a: np.ndarray, k: int) -> np.ndarray:
    walk = a / np.maximum(a.sum(-1, keepdims=True), 1)
    return diagonal(_powers(walk, k))


def _hkdiag(a: np.ndarray, k: int) -> np.ndarray:
    """Here alone the eigenpairs are found in float64, and then rounded."""
    values, vectors = (part.astype(a.dtype) for part in spectrum(a.astype(np.uint8)))
    times = np.arange(1, k + 1, dtype=a.dtype)
    decay = np.exp(-values[..., None] * times) * (values > 0)[..., None]
    return vectors**2 @ decay


_ENCODINGS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "rd": _rd,
    "rwse": _rwse,
    "hkdiag": _hkdiag,
    "adj-powers": _powers,
}


@dataclass(frozen=True)
class PublishedStack(Stack):
    """A stack that is computed in `dtype`. Members that Black et al. did not use are rounded from float64."""

    dtype: str = "float32"
    exact_resistance: bool = False
    """Whether RD too is rounded from float64. Equal distances are then equal, and a network can map each one once."""

    @property
    def digest(self) -> str:
        return f"{super().digest} as published, in {self.dtype}" + (", exact RD" if self.exact_resistance else "")

    def floating(self, a: np.ndarray) -> np.ndarray:
        a = np.asarray(a, np.uint8)
        self.require_meaning(not np.array_equal(a, a.mT))
        values = self.join([self._member(member, a) for member in self.members])
        return np.where(np.isinf(values), np.sign(values) * INFINITE_DISTANCE, values)

    def _member(self, member: Member, a: np.ndarray) -> np.ndarray:
        if member.user or member.name not in _ENCODINGS or (member.name == "rd" and self.exact_resistance):
            return member.floating(a)
        try:
            with np.errstate(over="raise"):
                return member.oriented(_ENCODINGS[member.name](a.astype(self.dtype), member.k))
        except FloatingPointError:
            raise InputError(
                f"{member} overflows {self.dtype}; choose a lower power, or {option(dtype='float64')}"
            ) from None
