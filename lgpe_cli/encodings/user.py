"""A user's own encoding, and the safeguards that keep its verdicts honest."""

import math
import numbers
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.encodings.encoding import Encoding, Values
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.intervals import linked, tight
from lgpe_cli.support.errors import InputError, RunError, require_memory
from lgpe_cli.support.usercode import UserCode, running_user_code

_BYTES_PER_ENTRY = 200
_RELABELLINGS = 6
_RETRIES = 24
_ROUNDING_EXPONENT = 1 / 3
"""Rounding may spoil two thirds of the digits, as under a square root near zero, but a change of sign spoils all."""
_MIXED = "it returns floats beside integers that a float would round; return fractions in place of the floats"
_COARSE = 64
"""A value's coarse radius is this many times the noise of its channel on its graph."""
_FINE = 4
"""Its fine radius is at most this many times that noise,"""
_OWN = 16
"""and at most this many times its own, which a few samples of one value can put too low."""


@dataclass(frozen=True)
class Measured:
    """The values on one graph, and how far each may be from the truth: at most, and as far as it shows itself."""

    values: np.ndarray
    coarse_radii: np.ndarray
    fine_radii: np.ndarray


@dataclass(frozen=True)
class UserEncoding:
    """A function from an integer adjacency matrix to an array (n, n[, c]), or (n[, c]) if `absolute`."""

    name: str
    code: UserCode | Callable[..., Any]
    absolute: bool = False

    def __post_init__(self) -> None:
        built_in = self.name in ENCODINGS and not ENCODINGS[self.name].yields_name
        taken = built_in or self.name in ("spe", "none") or re.search(r"-\d*f?wl$", self.name)
        if taken or not re.fullmatch(r"[A-Za-z_][\w-]*", self.name):
            raise InputError(f"{self.name!r} cannot name an encoding: it is taken, or is not a plain word")

    def encoding(self, k: int | None) -> Encoding:
        """The function as an ordinary encoding. It gets k only if the user gave one."""
        return Encoding(
            self.name,
            "a user's own",
            lambda a, _: self._floating(a, k),
            None,
            lambda a, _: self._fractions(a, k),
            absolute=self.absolute,
            directed=True,
            random=False,
            default=0,
            numbers=range(10**9),
            single=lambda a, _: self._values(a.dense(), k),
            measured=lambda a, rng: self.codes(a, k, rng),
            bytes_per_entry=_BYTES_PER_ENTRY * max(k or 1, 1),
        )

    def _floating(self, a: np.ndarray, k: int | None) -> np.ndarray:
        each = [self._unwrapped(one, k, self.evaluate(one, k)) for one in a]
        if len({values.shape for values in each}) > 1:
            raise InputError(f"encoding {self.name} returned different numbers of channels")
        return np.array(each, float)

    def _checked(self, a: np.ndarray, k: int | None) -> np.ndarray:
        require_memory(self.name, _BYTES_PER_ENTRY * a.size)
        values = self.measure(a, k, np.random.default_rng(0)).values
        return self.evaluate(a, k) if values.dtype.kind == "f" else values

    def _values(self, a: np.ndarray, k: int | None) -> Values:
        array = self._checked(a, k).astype(float)
        return Values(array, tuple(map(str, range(array.shape[-1]))))

    def _fractions(self, a: np.ndarray, k: int | None) -> np.ndarray:
        values = self._checked(a, k)
        if values.dtype.kind == "f":
            raise InputError(f"encoding {self.name} returns floats, so it cannot be written as fractions")
        return np.frompyfunc(lambda x: x if isinstance(x, float) else Fraction(x), 1, 1)(values)

    def evaluate(self, a: np.ndarray, k: int | None, dtype: type = np.int64) -> np.ndarray:
        """The values on one graph, with a last axis of channels: floats, or else exact numbers."""
        shape = (len(a),) if self.absolute else a.shape
        if not len(a):
            return np.zeros((*shape, 1), np.int64)
        function = self.code.function() if isinstance(self.code, UserCode) else self.code
        with running_user_code(f"encoding {self.name} failed on a graph of {len(a)} nodes", code=self.code):
            values = _array(function(a.astype(np.int64).astype(dtype, copy=False), *(() if k is None else (k,))))
        if values.shape[: len(shape)] != shape or values.ndim > len(shape) + 1:
            wanted = "(n,) or (n, c)" if self.absolute else "(n, n) or (n, n, c)"
            raise InputError(f"encoding {self.name} returned the shape {values.shape} for n = {len(a)}, not {wanted}")
        values = values.reshape(*shape, -1)
        if values.dtype.kind == "c":
            values = np.concatenate([values.real, values.imag], axis=-1)
        if values.dtype.kind == "f" and np.isnan(values).any():
            raise RunError(f"encoding {self.name} returned NaN on a graph of {len(a)} nodes")
        return values

    def measure(self, a: np.ndarray, k: int | None, rng: np.random.Generator) -> Measured:
        """The values on one graph, and how far they move under relabelling. Refuses what is not invariant."""
        samples = [self.evaluate(a, k), *(self._relabelled(a, k, rng) for _ in range(_RELABELLINGS))]
        if not any(sample.dtype.kind == "f" for sample in samples):
            if not all(np.array_equal(sample, samples[0]) for sample in samples):
                raise self._not_invariant()
            values = self._unwrapped(a, k, samples[0])
            none = np.broadcast_to(0.0, values.shape)
            return Measured(values, none, none)
        measured, wild = self._spread(samples)
        if wild.any():
            # A numerical routine may break down on a few orders, as a pseudoinverse does when it misjudges the rank.
            measured, wild = self._spread(samples + [self._relabelled(a, k, rng) for _ in range(_RETRIES)])
            if wild.mean() > 1 / 3:
                raise self._not_invariant()
        self._unwrapped(a, k, samples[0])
        return measured

    def _unwrapped(self, a: np.ndarray, k: int | None, values: np.ndarray) -> np.ndarray:
        """`values`, unless int64 overflowed on the way to them: then exact ones are replaced, and floats refused.

        A run on floats raises the suspicion, and a slow one on Python's integers settles it.
        """
        rough = self._attempt(a, k, float)
        if rough is None or _agree(values, rough):
            return values
        true = self._attempt(a, k, object)
        if true is None:
            overflowed = rough.dtype.kind == "f" and (np.abs(rough) >= 2.0**63).any()
        elif "f" not in (true.dtype.kind, values.dtype.kind):
            return true
        else:
            overflowed = not _agree(values, true)
        if overflowed:
            raise RunError(
                f"encoding {self.name} overflows or truncates int64 on a graph of {len(a)} nodes; "
                "start it with a = a.astype(float), or with a = a.astype(object) for exact integers"
            )
        return values

    def _attempt(self, a: np.ndarray, k: int | None, dtype: type) -> np.ndarray | None:
        """The values on another type of matrix than the function was promised; None if it cannot take that."""
        with warnings.catch_warnings(), suppress(InputError, RunError):
            warnings.simplefilter("ignore")
            return self.evaluate(a, k, dtype)
        return None

    def _relabelled(self, a: np.ndarray, k: int | None, rng: np.random.Generator) -> np.ndarray:
        old = rng.permutation(len(a))
        values, new = self.evaluate(a[np.ix_(old, old)], k), np.argsort(old)
        return values[new] if self.absolute else values[np.ix_(new, new)]

    def _spread(self, samples: list[np.ndarray]) -> tuple[Measured, np.ndarray]:
        """The median with its radii, and for each sample whether it lies further off than rounding explains."""
        if len({sample.shape for sample in samples}) > 1:
            raise self._not_invariant()
        stack = np.array(samples, float)
        median = np.sort(stack, axis=0)[len(samples) // 2]
        with np.errstate(invalid="ignore"):
            deviations = np.abs(np.where(stack == median, 0, stack - median))
        by_channel = np.array([_largest(deviation) for deviation in deviations])
        sizes = np.abs(np.where(np.isinf(median), 0, median))
        precision = max(_precision(sample) for sample in samples)
        # A channel that is zero but for rounding has no magnitude to go by, hence the floor.
        plausible = precision**_ROUNDING_EXPONENT
        wild = (by_channel > plausible * np.maximum(_largest(sizes), plausible)).any(axis=1)

        # Relabelling alone can measure zero, so rounding units are a floor. Whole numbers show no rounding.
        noise = np.maximum(by_channel.max(axis=0), 4 * precision * _largest(sizes))
        own_noise = np.maximum(deviations.max(axis=0), precision * sizes * (sizes != np.rint(sizes)))
        finite = np.isfinite(median)
        coarse = np.where(finite, _COARSE * noise, 0)
        fine = np.where(finite, np.minimum(_FINE * noise, _OWN * own_noise), 0)
        return Measured(median, coarse, fine), wild

    def _not_invariant(self) -> InputError:
        return InputError(
            f"encoding {self.name} changes when the nodes are relabelled, so it would tell a graph from itself; "
            "eigenvectors do so by their signs and bases: use their projections, as eigenspaces does"
        )

    def codes(self, matrices: Sequence[np.ndarray], k: int | None, rng: np.random.Generator) -> list[list[np.ndarray]]:
        """Codes for the values on each graph: once if they are exact, else for a coarse and for a fine tolerance."""
        measured = [self.measure(a, k, rng) for a in matrices]
        shapes = [one.values.shape[:-1] for one in measured]
        sizes = [math.prod(shape) for shape in shapes]
        width = np.repeat([one.values.shape[-1] for one in measured], sizes)
        rows = _rows([one.values for one in measured])
        if any(one.values.dtype.kind == "f" for one in measured):
            if not all(_fits_floats(one.values) for one in measured):
                raise InputError(f"encoding {self.name} failed: {_MIXED}")
            rows = rows.astype(float)
            _, first, same_width = np.unique(width, return_index=True, return_inverse=True)
            coarse_radii = _rows([one.coarse_radii for one in measured])
            fine_radii = _rows([one.fine_radii for one in measured])
            coarse = linked(first[same_width], rows, lambda j: coarse_radii[:, j])
            groupings = [coarse, tight(coarse, rows, lambda j: fine_radii[:, j])]
        else:
            columns = (label_codes(column, len(column)) if column.dtype == object else column for column in rows.T)
            groupings = [number(width, *columns)[0]]
        return [list(map(np.reshape, np.split(codes, np.cumsum(sizes)[:-1]), shapes)) for codes in groupings]


def _array(result: Any) -> np.ndarray:
    """Whatever is array-like, as floats, integers, or objects that are fractions or infinite."""
    if hasattr(result, "detach"):
        result = result.detach().cpu()
    values = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
    if values.dtype.kind == "f" and isinstance(result, list | tuple):  # NumPy rounds large integers in a mixed list.
        exact = np.array(result, object)
        values = exact if any(isinstance(x, int) for x in exact.flat) else values
    if values.dtype == object and not all(isinstance(x, numbers.Rational) or abs(x) == np.inf for x in values.flat):
        if not _fits_floats(values):
            raise TypeError(_MIXED)
        return values.astype(float)
    if values.dtype.kind not in "biufcO":
        raise TypeError(f"its values are of type {values.dtype}, not numbers")
    return values.astype(object) if values.dtype == np.uint64 else values


def _precision(values: np.ndarray) -> float:
    """The rounding unit of the values' type."""
    return max(float(np.finfo(values.dtype if values.dtype.kind == "f" else float).eps), 2.0**-52)


def _largest(values: np.ndarray) -> np.ndarray:
    return np.abs(values).reshape(-1, values.shape[-1]).max(axis=0, initial=0)


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """But for rounding. Integers beyond the range of floats are Python's, which do not overflow."""
    try:
        return first.shape == second.shape and np.allclose(first.astype(float), second.astype(float))
    except OverflowError:
        return True


def _fits_floats(values: np.ndarray) -> bool:
    if values.dtype.kind == "f":
        return True
    return all(int(float(x)) == int(x) for x in values.flat if isinstance(x, numbers.Integral))


def _rows(each_graph: list[np.ndarray]) -> np.ndarray:
    """A row for each node or pair of each graph, filled up with zeros to the most channels."""
    width = max(values.shape[-1] for values in each_graph)
    rows = [values.reshape(-1, values.shape[-1]) for values in each_graph]
    return np.concatenate([np.hstack([own, np.zeros((len(own), width - own.shape[1]), own.dtype)]) for own in rows])
