"""Functions that residues cannot compute, each replaced by a random function of all that it depends on."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch

from lgpe_cli.residues.bound import Partiality, Sign, inherited_partiality, sign_of
from lgpe_cli.residues.stops import UnsupportedOperation
from lgpe_cli.residues.values import ExactValue, select_by_mask

_LANDMARKS = (0.0, 1.0, np.inf, -np.inf, np.nan)
"""The arguments at which a random function may take its true value."""

_EVEN = ("abs", "cos", "cosh", "sinc")
"""These are functions of x², so that |a − b| = |b − a|."""
_DEFINED_IF_POSITIVE = ("pow", "log", "log2", "log10", "log1p")
_ROUND_VALUES = (0, 1, -1, 0.5)
"""A function that gives one of these at a landmark, or no finite value, does so exactly: relu(0) = 0, exp(−∞) = 0."""


def pointwise(name: str) -> Callable[..., ExactValue]:
    """The rule for a function of each entry. Further arguments, such as a slope, are part of the function's name."""

    def rule(x: ExactValue, *arguments: Any, **keywords: Any) -> ExactValue:
        function = (name, arguments, tuple(sorted(keywords.items())))
        result = (x * x if name in _EVEN else x).image(repr(function))
        for point, exact in _round_values(*function) if _may_hold_landmarks(x) else ():
            if x.special is None and not np.isfinite(point):
                continue
            here = x.equals(point)
            if here.any():
                result = select_by_mask(here, x.as_value(exact), result)
        result.proved_sign = _sign(name, x, arguments)
        return result

    return rule


def _sign(name: str, x: ExactValue, arguments: tuple) -> Sign:
    """The signs that the divisors of common layers rest on."""
    if name in ("relu", "abs"):
        return max(x.sign, Sign.NOT_NEGATIVE)
    if name in ("exp", "sigmoid", "softplus"):
        return Sign.POSITIVE if x.special is None else Sign.NOT_NEGATIVE
    if name == "pow":
        return x.sign if x.special is None else min(x.sign, Sign.NOT_NEGATIVE)
    if name == "clamp" and arguments[0] is not None:
        return sign_of(min(bound for bound in arguments if bound is not None))
    return Sign.ANY


def restricted(name: str) -> Callable[..., ExactValue]:
    """The rule for a function that is not finite everywhere, such as the logarithm."""

    def rule(x: ExactValue, *arguments: Any, **keywords: Any) -> ExactValue:
        if name == "pow" and arguments[0] > 0:
            is_defined = x.sign >= Sign.NOT_NEGATIVE
        else:
            is_defined = name in _DEFINED_IF_POSITIVE and x.sign is Sign.POSITIVE
        return replace(pointwise(name)(x, *arguments, **keywords), partial=x.partial_under(is_defined))

    return rule


def require_visible_domain(*values: ExactValue) -> None:
    """Before a step that turns NaN into a number: stop if an expression has forgotten where it is undefined."""
    if any(value.partial is Partiality.HIDDEN for value in values):
        raise UnsupportedOperation("compares a value that may be NaN for some weights, after a division, root or log")


def jumping(name: str) -> Callable[..., ExactValue]:
    """The rule for a function with jumps. Rounding may put a float on the wrong side, so its floats are not trusted."""
    return lambda x, *arguments: replace(pointwise(name)(x, *arguments), learned=True)


def function_of_two(name: str, x: ExactValue, other: ExactValue | float) -> ExactValue:
    """A random function of two arguments. It may jump or be undefined, so its floats are not trusted."""
    other = x.as_value(other)
    partial = inherited_partiality(max(x.partial, other.partial)) or Partiality.VISIBLY
    return replace(random_function_of_pair(name, x, other), learned=True, partial=partial)


def random_function_of_pair(name: str, first: ExactValue, second: ExactValue) -> ExactValue:
    return (first.image("first") + second.image("second")).image(name)


def learned_slope(x: ExactValue, slope: ExactValue) -> ExactValue:
    positive = pointwise("relu")(x)
    return positive + slope * (x - positive)


def gated(x: ExactValue, dim: int = -1) -> ExactValue:
    axis, half = dim % x.ndim, x.shape[dim] // 2
    before = (slice(None),) * axis
    return x[(*before, slice(half))] * pointwise("sigmoid")(x[(*before, slice(half, None))])


def log_sigmoid(x: ExactValue) -> tuple[ExactValue, None]:
    return pointwise("log_sigmoid")(x), None


@cache
def _round_values(name: str, arguments: tuple, keywords: tuple) -> list[tuple[float, float]]:
    """The landmarks at which the function has one of the `_ROUND_VALUES`, or no finite value; each with that value."""
    points = torch.tensor(_LANDMARKS, dtype=torch.float64)
    values = getattr(torch.ops.aten, name)(points, *arguments, **dict(keywords)).tolist()
    return [(x, y) for x, y in zip(_LANDMARKS, values, strict=True) if y in _ROUND_VALUES or not np.isfinite(y)]


def _may_hold_landmarks(x: ExactValue) -> bool:
    """False if the first draw shows that no entry is one of the `_LANDMARKS`. A special value has the residue 0."""
    first = x.residues[0]
    return bool(np.count_nonzero((first == 0) | (first == x.run.draws.one[0])))
