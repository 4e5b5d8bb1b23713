"""What an encoding is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime
from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.graphs.graph import Graph

DEFAULT_POWER = 20
POWERS = range(1, 10_001)


@dataclass(frozen=True)
class Values:
    """An encoding of one graph: (n, c) or (n, n, c) values, a name for each channel, and a caveat if there is one."""

    array: np.ndarray
    channels: tuple[str, ...]
    note: str = ""


@dataclass(frozen=True)
class Encoding:
    """An encoding in all its forms. `a` is a batch (b, n, n) of adjacency matrices, and k the number in `name:k`."""

    name: str
    formula: str
    floating: Callable[[np.ndarray, int], np.ndarray]
    """float64 values, (b, n, c) if absolute and (b, n, n, c) if relative."""
    exact: Callable[[np.ndarray, int, RandomPrime], np.ndarray] | None
    """Integer codes, (b, n), (b, n, c) or (b, n, n): equal for equal values, and otherwise only by an unlucky draw."""
    fractions: Callable[[np.ndarray, int], np.ndarray] | None = None
    """The values of one graph as `Fraction`s, for an encoding that is rational."""
    noun: str | None = None
    """What a witness calls a value, if not by `name`."""
    absolute: bool = False
    directed: bool = False
    """Whether it has a meaning on directed graphs."""
    weighted: bool = False
    """Whether it uses weights. `a` may then hold floats in `floating`, and `Fraction`s in `fractions`."""
    shows_edges: bool = False
    """Whether a value tells an edge from a non-edge: Black et al.'s combinatorial awareness."""
    random: bool = True
    """Whether `exact` uses its draw."""
    default: int | None = None
    """The k that it has without a number; None if it takes none, or needs one."""
    numbers: range | None = None
    """The values of k that it takes, if those are not the `POWERS` that go with a default."""
    channels: Callable[[int], Sequence[object]] | None = None
    single: Callable[[Adjacency, int], Values] | None = None
    """The values of one graph, where the channels depend on the graph or there is something to tell."""
    sparse_floating: Callable[[Adjacency, int], np.ndarray | None] | None = None
    """`floating` on one graph, from its arcs; None where the dense form is quicker."""
    sparse_exact: Callable[[Graph, int, RandomPrime], np.ndarray] | None = None
    """`exact` of an absolute encoding on one large graph, without n² memory."""
    measured: Callable[[Sequence[np.ndarray], np.random.Generator], list[list[np.ndarray]]] | None = None
    """In place of `exact`, for code that we know only by running it: each graph's codes, once or by two tolerances."""
    yields_name: bool = False
    """Whether a user's encoding may take its name, as for the everyday words that users are likely to choose."""
    bytes_per_entry: int = 8
    """What its codes need while they are computed."""

    @property
    def defines_test(self) -> bool:
        return self.exact is not None or self.measured is not None

    @property
    def rational(self) -> bool:
        """Whether it is known to have fractions on every graph."""
        return self.exact is not None and self.fractions is not None

    @property
    def valid_numbers(self) -> range | None:
        return self.numbers or (None if self.default is None else POWERS)


def exactly(floating: Callable[[np.ndarray, int], np.ndarray]) -> Callable[[np.ndarray, int], np.ndarray]:
    """The `fractions` form of an encoding whose floating-point values carry no rounding."""
    convert = np.frompyfunc(lambda x: Fraction(x) if x != np.inf else x, 1, 1)
    return lambda a, k: convert(floating(a[None], k)[0])


def as_numbers(a: np.ndarray) -> np.ndarray:
    """Zeros and ones as floats, and weights as they are."""
    return a if has_weights(a) else a.astype(float)


def has_weights(a: np.ndarray) -> bool:
    return a.dtype.kind in "fO"


def to_flint(matrix: np.ndarray) -> Any:
    """From integers or `Fraction`s."""
    from flint import fmpq, fmpq_mat

    rows, columns = matrix.shape
    return fmpq_mat(rows, columns, [fmpq(x.numerator, x.denominator) for x in matrix.ravel().tolist()])


def from_flint(matrix: Any) -> np.ndarray:
    entries = [Fraction(int(x.p), int(x.q)) for x in matrix.entries()]
    return np.array(entries, object).reshape(matrix.nrows(), matrix.ncols())


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """The diagonals of a batch (b, n, n, ...), as a writable view (b, n, ...)."""
    return np.einsum("bii...->bi...", matrices)


def laplacian(a: np.ndarray) -> np.ndarray:
    """L = D − A, with out-degrees in D; as integers unless there are weights."""
    result = 0 - (a if has_weights(a) else a.astype(np.int64))
    diagonal(result)[:] = a.sum(axis=-1)
    return result


def out_arcs(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The disjoint union of a batch in compressed rows: where each node's arcs start, and their heads."""
    b, n, _ = a.shape
    tails, heads = np.divmod(np.flatnonzero(a), max(n, 1))
    return np.searchsorted(tails, np.arange(b * n + 1)), heads + tails // max(n, 1) * n
