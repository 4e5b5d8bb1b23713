"""A tensor in exact arithmetic, and the operations from which every operator is built.

Three terms recur. A value is *learned* if weights enter it, so that its floats say nothing. It is *fixed* otherwise:
then its floats are right but for rounding. A *special* entry is ±∞ or NaN, whatever the weights.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import torch

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues import kernels
from lgpe_cli.residues.bound import (
    VARIABLE_HEIGHT,
    ComparedValues,
    Height,
    Partiality,
    Sign,
    dyadic_height,
    inherited_partiality,
    sign_of,
)
from lgpe_cli.residues.draws import Draws, NeedsRoots, contiguous, flat_by_draw
from lgpe_cli.residues.stops import UnsupportedOperation
from lgpe_cli.support.errors import require_memory

_MARGIN = 1e-9
"""Floats that depend on no weight are trusted to this accuracy, relative to their size or to 1."""

_WORKING_COPIES = 6
"""About how many arrays of residues a rule holds at once, each as large as its result."""


@dataclass
class ExactRun:
    """One call of a model on residues."""

    draws: Draws
    compared: ComparedValues = field(default_factory=ComparedValues)
    stopped: Exception | None = None
    """Why the run is void, even if the model catches the exception and goes on."""
    allows_blank_floats: bool = False
    """Whether large results that depend on the weights may get zeros for floats, which takes less time."""
    has_blank_floats: bool = False
    """Whether any result got such zeros."""
    memory: float | None = None
    """The bytes that the run may take; by default, most of what is free."""
    _numbers: dict[float, ExactValue] = field(default_factory=dict)

    def stop(self, reason: Exception) -> Exception:
        """Make the run void, and return the exception for the caller to raise. The first reason is kept."""
        self.stopped = self.stopped or reason
        return reason

    def require_room(self, entries: int, other_numbers: int = 0) -> None:
        """Refuse a step whose residues for so many entries, and so many indices or floats, would not fit in memory."""
        require_memory("the exact run", 8 * (_WORKING_COPIES * self.draws.count * entries + other_numbers), self.memory)

    def root(self, prime: int) -> np.ndarray:
        """The residues of the square root of one of the `ROOTED_PRIMES`."""
        if not self.draws.roots:
            raise NeedsRoots
        return self.draws.roots[prime]

    def number(self, number: Any) -> ExactValue:
        """`constant` for one number, of which a model has a few that recur."""
        if number not in self._numbers:
            self._numbers[number] = self.constant(number)
        return self._numbers[number]

    def constant(self, numbers: Any) -> ExactValue:
        """Floats, integers or truth values, taken as they stand: a float is a dyadic fraction."""
        floats = np.array(numbers, np.float64, order="C")
        residues, largest, places, finite = kernels.dyadic(floats.ravel(), self.draws.fields)
        if largest >= 2**53 and np.asarray(numbers).dtype.kind != "f":
            raise UnsupportedOperation("mixes floats with an integer of more than 53 bits")
        special = None if finite else np.where(np.isfinite(floats), 0, floats)
        residues = residues.reshape(self.draws.count, *floats.shape)
        sign = sign_of(floats.min(initial=np.inf))
        height = dyadic_height(largest, places)
        return ExactValue(self, residues, height, False, special=special, floats=floats, proved_sign=sign)


@dataclass(slots=True, eq=False)
class ExactValue:
    """A tensor's exact value: its residues in each draw, and what is known of the expression behind them.

    `residues` has an axis for the draws, and then those of the tensor. No operation changes a value.
    """

    run: ExactRun
    residues: np.ndarray
    height: Height
    learned: bool | np.ndarray
    """Whether the floats say nothing, as where weights enter. After a mere move, it can differ among the entries."""
    partial: Partiality = Partiality.NO
    special: np.ndarray | None = None
    """±∞ or NaN where an entry is that for all weights, and 0 elsewhere. The residues of such an entry are 0."""
    floats: np.ndarray | None = None
    """The rounded values of a constant, or of an operand that is `fixed`."""
    dtype: torch.dtype | None = None
    """The type of an operand."""
    proved_sign: Sign = Sign.ANY

    @property
    def shape(self) -> tuple[int, ...]:
        return self.residues.shape[1:]

    @property
    def ndim(self) -> int:
        return self.residues.ndim - 1

    @property
    def entries(self) -> int:
        return self.residues.size // len(self.residues)

    @property
    def fixed(self) -> bool:
        return self.learned is False

    @property
    def sign(self) -> Sign:
        """What was proved, or what the floats of a value that depends on no weight clearly show."""
        if self.floats is not None and self.proved_sign is not Sign.POSITIVE and (self.floats > _MARGIN).all():
            return Sign.POSITIVE
        return self.proved_sign

    @property
    def fields(self) -> np.ndarray:
        return self.run.draws.fields

    def specials(self) -> np.ndarray:
        """`special`, with zeros in place of None."""
        return np.zeros(self.shape) if self.special is None else self.special

    def as_value(self, other: ExactValue | float | np.ndarray) -> ExactValue:
        """A number or an array as a constant of this run. A value is returned as it is."""
        if isinstance(other, ExactValue):
            return other
        return self.run.number(other) if type(other) in (int, float) else self.run.constant(other)

    # Moves.

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> ExactValue:
        """Rearrange the entries by a function that leaves the first axis alone."""
        special = None if self.special is None else move(self.special[None])[0]
        floats = None if self.floats is None else move(self.floats[None])[0]
        residues = move(self.residues)
        return ExactValue(
            self.run, residues, self.height, not self.fixed, self.partial, special, floats, None, self.proved_sign
        )

    def reshape(self, *shape: int) -> ExactValue:
        return self.moved(lambda rows: rows.reshape(len(rows), *shape))

    def permute(self, *axes: int) -> ExactValue:
        return self.moved(lambda rows: rows.transpose(0, *(axis + 1 for axis in axes)))

    def transposed(self) -> ExactValue:
        return self.moved(lambda rows: rows.swapaxes(-1, -2))

    def expand(self, shape: Sequence[int]) -> ExactValue:
        if self.shape == tuple(shape):
            return self
        padded = (1,) * (len(shape) - self.ndim) + self.shape

        def spread(rows: np.ndarray) -> np.ndarray:
            result = np.empty((len(rows), *shape), rows.dtype)
            result[...] = rows.reshape(len(rows), *padded)
            return result

        return self.moved(spread)

    def __getitem__(self, index: Any) -> ExactValue:
        axes = index if isinstance(index, tuple) else (index,)
        return self.moved(lambda rows: rows[(slice(None), *axes)])

    # Arithmetic.

    def __add__(self, other: ExactValue | float) -> ExactValue:
        other = self.as_value(other)
        sign = max(self.sign, other.sign) if self.sign and other.sign else Sign.ANY
        residues = _entry_by_entry(kernels.sums, self, other)
        special = None if self.special is None and other.special is None else self.specials() + other.specials()
        return derived_from([self, other], residues, self.height.either(other.height).summed(2), special, sign)

    def __neg__(self) -> ExactValue:
        residues = kernels.negatives(flat_by_draw(self.residues), self.fields).reshape(self.residues.shape)
        return derived_from([self], residues, self.height, None if self.special is None else -self.special)

    def __sub__(self, other: ExactValue | float) -> ExactValue:
        return self + -self.as_value(other)

    def __rsub__(self, other: float) -> ExactValue:
        return -self + other

    def __mul__(self, other: ExactValue | float) -> ExactValue:
        other = self.as_value(other)
        sign = max(self.sign, Sign.NOT_NEGATIVE) if other is self else self.sign and min(self.sign, other.sign)
        residues = _entry_by_entry(kernels.products, self, other)
        special = (
            None
            if self.special is None and other.special is None
            else _special_products(*broadcast_together(self, other))
        )
        return derived_from([self, other], residues, self.height.times(other.height), special, sign)

    def __truediv__(self, other: ExactValue | float) -> ExactValue:
        return self * self.as_value(other).reciprocal()

    def reciprocal(self) -> ExactValue:
        """1/x. As in floating point, 1/0 is ∞ and 1/∞ is 0."""
        zero = self.equals_zero()
        vanishes = self.residues == 0
        if (vanishes != vanishes[0]).any():
            raise Unlucky
        special = np.where(np.isnan(self.specials()), np.nan, 0)
        if zero.any():
            if self.floats is not None and (np.signbit(self.floats) & (self.floats == 0)).any():
                raise UnsupportedOperation("divides by a negative zero")
            special[zero] = np.inf
        residues = kernels.reciprocals(flat_by_draw(self.residues), self.fields).reshape(self.residues.shape)
        result = derived_from([self], residues, self.height.inverted(self.entries), special)
        floats = None if self.floats is None else np.asarray(1 / self.floats)
        sign = self.sign if self.special is None else min(self.sign, Sign.NOT_NEGATIVE)
        partial = self.partial_under(is_defined=self.sign is Sign.POSITIVE)
        return replace(result, partial=partial, floats=floats, proved_sign=sign)

    def partial_under(self, is_defined: bool) -> Partiality:
        """The partiality of a function of this value, given whether it is defined on all that the value can be."""
        return inherited_partiality(self.partial) or (Partiality.NO if is_defined or self.fixed else Partiality.VISIBLY)

    def __matmul__(self, other: ExactValue) -> ExactValue:
        """The product of two matrices, or of two batches of them."""
        batch = self.shape[:-2]
        if other.shape[:-2] != batch:
            batch = np.broadcast_shapes(batch, other.shape[:-2])
        stacks = []
        for factor in (self, other.transposed()):
            residues = contiguous(factor.expand(batch + factor.shape[-2:]).residues)
            stacks.append(residues.reshape(len(residues), math.prod(batch), *factor.shape[-2:]))
        residues = kernels.row_products(*stacks, self.fields)
        residues = residues.reshape(len(residues), *batch, *residues.shape[-2:])
        special = None
        if self.special is not None or other.special is not None:
            if np.isinf(self.specials()).any() or np.isinf(other.specials()).any():
                raise UnsupportedOperation("multiplies matrices that hold an infinity")
            special = self.specials().sum(-1, keepdims=True) + other.specials().sum(-2, keepdims=True)
        return derived_from([self, other], residues, self.height.times(other.height).summed(self.shape[-1]), special)

    # What rests on equality, and so counts towards the error bound.

    def comparable(self) -> np.ndarray:
        """The residues, with a negative code for each special value. Entries are equal if these agree in all draws."""
        self.run.compared.note(self.entries, self.height)
        if self.special is None:
            return self.residues
        return self.residues - (np.isnan(self.special) + 2 * (self.special > 0) + 3 * (self.special < 0))

    def equals(self, other: ExactValue | float | np.ndarray) -> np.ndarray:
        """Where the two are equal for all weights. Here NaN equals NaN."""
        other = self.as_value(other)
        if not other.ndim:  # One number, which NumPy broadcasts without a copy.
            return np.asarray((self.comparable() == other.comparable().reshape(-1, *[1] * self.ndim)).all(0))
        a, b = broadcast_together(self, other)
        return np.asarray((a.comparable() == b.comparable()).all(0))

    def equals_zero(self) -> np.ndarray:
        return np.asarray(~self.comparable().any(0))

    @property
    def exact(self) -> bool:
        """Whether the floats are the values themselves, with no rounding."""
        return self.floats is not None and bool(self.equals(self.floats).all())

    def image(self, name: str) -> ExactValue:
        """The random function of this name, applied to each entry."""
        return derived_from([self], self.run.draws.images(name, self.comparable()), VARIABLE_HEIGHT)


def derived_from(
    sources: Sequence[ExactValue],
    residues: np.ndarray,
    height: Height,
    special: np.ndarray | None = None,
    sign: Sign = Sign.ANY,
) -> ExactValue:
    """A value that was computed from the `sources`."""
    if special is not None:
        special = np.asarray(special)
        if special.any():
            residues = np.where(special == 0, residues, 0)
        else:
            special = None
    learned, partial = False, Partiality.NO
    for source in sources:
        learned = learned or source.learned is not False
        partial = partial or inherited_partiality(source.partial)
    return ExactValue(sources[0].run, residues, height, learned, partial, special, proved_sign=sign)


def broadcast_together(*values: ExactValue) -> list[ExactValue]:
    """The values, broadcast to one shape."""
    shapes = {value.residues.shape for value in values}
    if len(shapes) == 1:
        return list(values)
    shape = np.broadcast(*[value.residues[0] for value in values]).shape
    return [value.expand(shape) for value in values]


def common_height(values: Sequence[ExactValue]) -> Height:
    return reduce(Height.either, (value.height for value in values))


def common_sign(values: Sequence[ExactValue]) -> Sign:
    return min(value.sign for value in values)


def select_by_mask(mask: np.ndarray, a: ExactValue, b: ExactValue) -> ExactValue:
    """a where the mask is true and b elsewhere. The mask broadcasts to their shape."""
    sign = common_sign([a, b])
    a, b = broadcast_together(a, b)
    special = None if a.special is None and b.special is None else np.where(mask, a.specials(), b.specials())
    return derived_from([a, b], np.where(mask, a.residues, b.residues), a.height.either(b.height), special, sign)


def concatenate_entries(values: Sequence[ExactValue]) -> ExactValue:
    """The entries of all the values in one row."""
    special = None
    if any(value.special is not None for value in values):
        special = np.concatenate([value.specials().ravel() for value in values])
    residues = np.concatenate([flat_by_draw(value.residues) for value in values], axis=1)
    return derived_from(values, residues, common_height(values), special, common_sign(values))


def collapse_flags(flags: np.ndarray) -> bool | np.ndarray:
    """One truth value in place of many that agree."""
    if not flags.any():
        return False
    return True if flags.all() else flags


def rounding_margin(floats: np.ndarray) -> np.ndarray:
    """How far rounding may have moved floats that depend on no weight."""
    return _MARGIN * np.maximum(np.abs(floats), 1)


def _entry_by_entry(kernel: Callable[..., np.ndarray], a: ExactValue, b: ExactValue) -> np.ndarray:
    """The residues of a sum or a product. The kernel repeats an operand, such as a bias, along the first axes."""
    if a.residues.ndim < b.residues.ndim:
        a, b = b, a
    if a.residues.shape[a.residues.ndim - b.ndim :] != b.shape:
        a, b = broadcast_together(a, b)
    return kernel(flat_by_draw(a.residues), flat_by_draw(b.residues), a.fields).reshape(a.residues.shape)


def _special_products(a: ExactValue, b: ExactValue) -> np.ndarray:
    undefined = np.isnan(a.specials()) | np.isnan(b.specials())
    infinite = (np.isinf(a.specials()) | np.isinf(b.specials())) & ~undefined
    result = np.where(undefined, np.nan, 0)
    result[infinite] = _signs(a, infinite) * _signs(b, infinite) * np.inf
    return result


def _signs(value: ExactValue, where: np.ndarray) -> np.ndarray:
    """The signs of the entries that meet an infinity. They must be the same for all weights."""
    signs = np.sign(value.specials())
    needed = where & (signs == 0) & ~value.equals_zero()
    if needed.any():
        if value.floats is None or (np.abs(value.floats) <= rounding_margin(value.floats))[needed].any():
            raise UnsupportedOperation("gives an infinity whose sign depends on the weights")
        signs = np.where(needed, np.sign(value.floats), signs)
    return np.asarray(signs)[where]
