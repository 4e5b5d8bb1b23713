"""For which weights a value is defined, and the little about its sign that this needs.

A formal expression forgets where it is undefined: (w·v)/w is v, though floats give NaN at w = 0. That does no harm
if the NaN reaches the output. But a comparison swallows it, and so lets a model see what the expression has forgotten.
"""

from enum import IntEnum


class Partial(IntEnum):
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


def passed_on(partial: Partial) -> Partial:
    """What a value that is computed from this one inherits."""
    return Partial.HIDDEN if partial else Partial.NO
