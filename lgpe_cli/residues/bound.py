"""What is known of the formal expression behind a residue: how large it can be, where it is defined, and its sign.

The height of a polynomial with integer coefficients is the larger of its degree and log₂ of the sum of its
coefficients' magnitudes. Heights add under products, and a sum of m terms adds log₂ m to the largest. They say how
many draws a run needs. `docs/theory/exact-run.md` has the proof.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

_RISK_BITS = 44
"""One run may hide a difference with a chance of 2⁻⁴⁴."""

_SAFE_BITS = 58
"""A polynomial of height h that is not zero vanishes in one draw with a chance below h/2⁵⁸."""

_SAFE_BITS_WITH_ROOTS = 48
"""The exponent in place of 58 where the draws have square roots, and so come from 2¹¹ times fewer primes."""


@dataclass(frozen=True, eq=False)
class Divisor:
    """The product of all that one division divides by, with a bound on its height."""

    height: float


TWO = Divisor(1)


class Height(NamedTuple):
    """Each entry of a tensor is P/Q, where Q is this product of `divisors` and P is at most `excess` higher than Q.

    All entries share Q, so a sum of many fractions costs no more than a sum of many polynomials.
    """

    excess: float
    divisors: Mapping[Divisor, int] = {}

    @property
    def bound(self) -> float:
        """An upper bound on the heights of both P and Q."""
        if not self.divisors:
            return self.excess
        return self.excess + sum(divisor.height * power for divisor, power in self.divisors.items())

    def either(self, other: Height) -> Height:
        """A height that holds for the entries of both."""
        if not other.divisors and other.excess <= self.excess:
            return self
        divisors = dict(self.divisors)
        for divisor, power in other.divisors.items():
            divisors[divisor] = max(power, divisors.get(divisor, 0))
        return Height(max(self.excess, other.excess), divisors)

    def times(self, other: Height) -> Height:
        """The height of a product of an entry of each."""
        divisors = dict(self.divisors)
        for divisor, power in other.divisors.items():
            divisors[divisor] = power + divisors.get(divisor, 0)
        return Height(self.excess + other.excess, divisors)

    def summed(self, terms: int) -> Height:
        """The height of a sum of so many entries."""
        return Height(self.excess + math.log2(max(terms, 1)), self.divisors)

    def multiplied(self, factors: int) -> Height:
        """The height of a product of so many entries."""
        return Height(self.excess * factors, {divisor: power * factors for divisor, power in self.divisors.items()})

    def inverted(self, entries: int) -> Height:
        """The height of the reciprocals, in a tensor of so many entries."""
        return Height(0, {Divisor(entries * self.bound): 1})


VARIABLE_HEIGHT = Height(1)
"""The height of a weight, or of a value of a random function."""


def dyadic_height(largest: float, places: int) -> Height:
    """The height of floats up to `largest`, with so many binary digits after the point."""
    return Height(math.log2(max(largest, 1)), {TWO: places} if places else {})


@dataclass
class ComparedValues:
    """The values of a run whose equality to others had a consequence: how many, and the greatest height."""

    entries: int = 0
    height: float = 0

    def note(self, entries: int, height: Height) -> None:
        self.entries += entries
        self.height = max(self.height, height.bound)


def draws_needed(compared: Iterable[ComparedValues], with_roots: bool) -> float:
    """How many joined draws keep all unequal values of any two of these runs apart; infinite if none would."""
    compared = list(compared)
    entries = 2 * max(run.entries for run in compared) + 2  # Values are also compared with 0 and 1.
    difference = 2 * max(run.height for run in compared) + 1
    bits_per_draw = (_SAFE_BITS_WITH_ROOTS if with_roots else _SAFE_BITS) - math.log2(difference)
    if not bits_per_draw > 0:
        return math.inf
    return math.ceil((_RISK_BITS + math.log2(math.comb(entries, 2))) / bits_per_draw)


# Where a value is defined. A formal expression forgets that: (w·v)/w is v, though floats give NaN at w = 0. That does
# no harm if the NaN reaches the output. But a comparison swallows it, and so lets a model see what was forgotten.


class Partiality(IntEnum):
    """Whether some weights leave an entry undefined, as under a logarithm or a division."""

    NO = 0
    VISIBLY = 1
    """Its expression says which weights, as 1/x and log x do."""
    HIDDEN = 2
    """Later steps may have cancelled that."""


class Sign(IntEnum):
    """What holds for every entry, whatever the weights. A division by a positive value is always defined."""

    ANY = 0
    NOT_NEGATIVE = 1
    POSITIVE = 2


def sign_of(least: float) -> Sign:
    """The sign of values that are at least this."""
    if least > 0:
        return Sign.POSITIVE
    return Sign.NOT_NEGATIVE if least == 0 else Sign.ANY


def inherited_partiality(partial: Partiality) -> Partiality:
    """What a value that is computed from this one inherits."""
    return Partiality.HIDDEN if partial else Partiality.NO
