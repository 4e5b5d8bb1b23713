"""The common matrices of a graph, their stacks of powers, and the encodings read off them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime, polynomial
from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.encoding import (
    DEFAULT_POWER,
    Encoding,
    as_numbers,
    diagonal,
    exactly,
    from_flint,
    laplacian,
    out_arcs,
    to_flint,
)
from lgpe_cli.encodings.local import neighbourhoods
from lgpe_cli.encodings.walks import walk_powers, walk_returns
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_DENSE_SHARE = 0.25
"""With more arcs than this share of all pairs, dense products are quicker."""
_FEW_NODES = 40
"""But not up to this size, where calling NumPy costs more than the products."""
_MOST_DIGIT_STEPS = 2e12
"""The most that the number of fractions times the square of their length may be: about ten seconds' work."""


@dataclass(frozen=True)
class Matrix:
    """A, or D − A if `laplacian`; divided by the degrees if `normalised`, on both sides if `symmetric`."""

    name: str
    formula: str
    laplacian: bool
    normalised: bool = False
    symmetric: bool = False

    def floating(self, a: np.ndarray) -> np.ndarray:
        degrees = a.sum(axis=-1, dtype=float)
        d = np.where(degrees > 0, degrees, 1)[..., None]
        m = a / (np.sqrt(d * d.swapaxes(1, 2)) if self.symmetric else d if self.normalised else 1.0)
        if self.laplacian:
            m = 0 - m
            diagonal(m)[:] = 1 if self.normalised else degrees
        return m

    def powers(self, a: np.ndarray, k: int) -> np.ndarray:
        m = self.floating(a)
        result = np.empty((k + 1, *a.shape))
        result[0] = np.eye(a.shape[1])
        try:
            with np.errstate(over="raise"):
                for i in range(k):
                    np.matmul(result[i], m, out=result[i + 1])
        except FloatingPointError:
            raise InputError(f"{self.name}-powers:{k} overflows floating point; choose a lower power") from None
        return np.moveaxis(result, 0, -1)

    def fractions(self, a: np.ndarray, k: int) -> np.ndarray:
        a = a.astype(object)
        degrees = a.sum(axis=1)
        entries = laplacian(a[None])[0] if self.laplacian else a.copy()
        if self.normalised:
            for u, v in np.argwhere(a).tolist():
                entries[u, v] = Fraction(entries[u, v], degrees[u])
            np.fill_diagonal(entries, int(self.laplacian))
        self._require_short_fractions(entries, k)
        m, power = to_flint(entries), to_flint(np.eye(len(a), dtype=int))
        stack = [from_flint(power)]
        for _ in range(k):
            power *= m
            stack.append(from_flint(power))
        return np.stack(stack, axis=-1)

    def _require_short_fractions(self, entries: np.ndarray, k: int) -> None:
        """Each power lengthens the numbers, and reducing a fraction takes the square of its length."""
        denominator = math.lcm(*(x.denominator for x in entries.flat))
        growth = denominator * math.ceil(np.abs(entries).sum(axis=1).max(initial=1))
        digits = k * math.log10(growth)
        if entries.size * k * digits**2 > _MOST_DIGIT_STEPS:
            raise InputError(
                f"the fractions up to power {k} would have about {digits:,.0f} digits and take too long; "
                f"choose a lower power, or leave out {option(exact=True)}"
            )

    def combination(self, a: np.ndarray, coefficients: np.ndarray, draw: RandomPrime) -> np.ndarray:
        """Σ cᵢMⁱ modulo the prime."""
        b, n, _ = a.shape
        degrees = a.sum(axis=-1, dtype=np.int64)
        scales = self.scales(degrees.ravel(), draw)
        result = polynomial(*out_arcs(a), *scales, coefficients, np.tile(np.arange(n), b), n, draw.field)
        result = result.reshape(a.shape)
        return draw.times(result, _root_ratios(np.maximum(degrees, 1), draw)) if self.symmetric else result

    def scales(self, degrees: np.ndarray, draw: RandomPrime) -> tuple[np.ndarray, np.ndarray]:
        """α and β with M = diag(α) + diag(β)·A. A symmetric M is D^½ times that times D^-½."""
        beta = draw.reciprocals(degrees) if self.normalised else np.ones_like(degrees)
        if not self.laplacian:
            return np.zeros_like(degrees), beta
        return np.ones_like(degrees) if self.normalised else degrees, -beta % draw.p


def _root_ratios(degrees: np.ndarray, draw: RandomPrime) -> np.ndarray:
    """√(d(u)/d(v)), with a random residue for the root of each square-free integer: those are independent over ℚ."""
    distinct, index = np.unique(degrees, return_inverse=True)
    table = np.empty((len(distinct), len(distinct)), np.int64)
    for i, j in np.ndindex(table.shape):
        product = int(distinct[i] * distinct[j])
        whole = _square_part(product)
        root = int(draw.residues(f"root {product // whole**2}", 1)[0])
        table[i, j] = whole * root * pow(int(distinct[j]), -1, draw.p) % draw.p
    index = index.reshape(degrees.shape)
    return table[index[:, :, None], index[:, None, :]]


@cache
def _square_part(number: int) -> int:
    return next(s for s in range(math.isqrt(number), 0, -1) if number % s**2 == 0)


def _matrix_encoding(m: Matrix) -> Encoding:
    return Encoding(
        m.name,
        m.formula,
        lambda a, k: m.floating(a)[..., None],
        lambda a, k, draw: m.combination(a, np.array([0, 1]), draw),
        None if m.symmetric else lambda a, k: m.fractions(a, 1)[..., 1:],
        directed=not m.symmetric,
        weighted=True,
        shows_edges=True,
        random=m.normalised,
    )


def _powers_encoding(m: Matrix) -> Encoding:
    return Encoding(
        f"{m.name}-powers",
        f"(I, M, …, Mᵏ) for M = {m.formula}",
        m.powers,
        lambda a, k, draw: m.combination(a, draw.residues(m.name, k + 1), draw),
        None if m.symmetric else m.fractions,
        directed=not m.symmetric,
        weighted=True,
        shows_edges=True,
        default=DEFAULT_POWER,
        channels=lambda k: range(k + 1),
    )


WALK = Matrix("adj-rw", "D⁻¹A", laplacian=False, normalised=True)
MATRICES = (
    Matrix("adj", "A", laplacian=False),
    Matrix("adj-sym", "D^-½ A D^-½", laplacian=False, normalised=True, symmetric=True),
    WALK,
    Matrix("lap", "D − A", laplacian=True),
    Matrix("lap-sym", "I − D^-½ A D^-½", laplacian=True, normalised=True, symmetric=True),
    Matrix("lap-rw", "I − D⁻¹A", laplacian=True, normalised=True),
)


def _rwse(a: np.ndarray, k: int) -> np.ndarray:
    """diag(Pⁱ⁺ʲ) is the row sums of Pⁱ ∘ (Pʲ)ᵀ, so half the powers are enough."""
    walk = WALK.floating(a)
    result = np.zeros((*a.shape[:2], k))
    low = high = walk
    for step in range(1, k):
        if step % 2 == 0:
            high = high @ walk
        else:
            low = high
        result[..., step] = np.einsum("buv,bvu->bu", high, low)
    return result


def _arcs_are_quicker(a: Adjacency) -> bool:
    return a.n <= _FEW_NODES or len(a.heads) <= _DENSE_SHARE * a.n**2


def _rwse_sparse_exact(g: Graph, k: int, draw: RandomPrime) -> np.ndarray:
    result, (alpha, beta) = np.empty(g.n, np.int64), WALK.scales(g.degrees(), draw)
    coefficients = draw.residues("rwse", k + 1)
    for ball, size, ptr, heads in neighbourhoods(g, k // 2):
        index = np.arange(len(ball))
        columns = np.where(index < size, index, -1)
        block = polynomial(ptr, heads, alpha[ball], beta[ball], coefficients, columns, size, draw.field)
        result[ball[:size]] = block.diagonal()
    return result


def _degree(a: np.ndarray, k: int) -> np.ndarray:
    return as_numbers(a).sum(axis=-1)[..., None]


def _identity(a: np.ndarray, k: int) -> np.ndarray:
    return np.zeros((*a.shape, 1)) + np.eye(a.shape[1])[..., None]


def _magnetic(a: np.ndarray, k: int) -> np.ndarray:
    """At α = ¼ the phase exp(2πiα·sgn(Aᵀ − A)) is 1 where the two ways weigh the same, and ∓i elsewhere."""
    forward = as_numbers(a)
    backward = forward.swapaxes(1, 2)
    mean = (forward + backward) / 2
    real = 0 - mean * (forward == backward)
    diagonal(real)[:] = mean.sum(axis=-1)
    return np.stack([real, mean * np.sign(forward - backward)], axis=-1)


ENCODINGS = (
    Encoding(
        "degree",
        "d(v), the out-degree in a directed graph",
        _degree,
        lambda a, k, draw: a.sum(axis=-1, dtype=np.int64),
        exactly(_degree),
        absolute=True,
        directed=True,
        weighted=True,
        random=False,
        sparse_floating=lambda a, k: a.degrees[:, None],
        sparse_exact=lambda g, k, draw: g.degrees(),
    ),
    Encoding(
        "rwse",
        "the diagonals of P, …, Pᵏ for P = D⁻¹A",
        _rwse,
        lambda a, k, draw: diagonal(WALK.combination(a, draw.residues("rwse", k + 1), draw)),
        lambda a, k: np.diagonal(WALK.fractions(a, k)).T[:, 1:],
        absolute=True,
        directed=True,
        weighted=True,
        default=DEFAULT_POWER,
        channels=lambda k: range(1, k + 1),
        sparse_floating=lambda a, k: walk_returns(a, k) if _arcs_are_quicker(a) else None,
        sparse_exact=_rwse_sparse_exact,
    ),
    replace(
        _powers_encoding(WALK),
        name="rrwp",
        formula="(I, P, …, Pᵏ) for P = D⁻¹A",
        sparse_floating=lambda a, k: walk_powers(a, k) if _arcs_are_quicker(a) else None,
    ),
    Encoding(
        "magnetic",
        "D* − exp(2πi·¼·sgn(Aᵀ − A)) ⊙ A* for A* = (A + Aᵀ)/2",
        _magnetic,
        lambda a, k, draw: (_magnetic(a, k) @ [8, 2]).astype(np.int64),
        exactly(_magnetic),
        directed=True,
        weighted=True,
        shows_edges=True,
        random=False,
        channels=lambda k: ("real", "imaginary"),
    ),
    Encoding(
        "identity",
        "I",
        _identity,
        lambda a, k, draw: _identity(a, k)[..., 0].astype(np.int64),
        exactly(_identity),
        directed=True,
        weighted=True,
        random=False,
    ),
    *map(_matrix_encoding, MATRICES),
    *map(_powers_encoding, MATRICES),
)
