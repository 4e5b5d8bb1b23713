"""Comparisons, roundings, casts and logic.

A decision that is the same for all weights is returned as a plain array. Any other is a random residue c, never a bit,
and choosing by it is c·a + (1 − c)·b.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from lgpe_cli.residues.bound import Partiality
from lgpe_cli.residues.operators import functions
from lgpe_cli.residues.stops import UnsupportedOperation
from lgpe_cli.residues.values import ExactValue, broadcast_together, rounding_margin, select_by_mask

Decision = ExactValue | np.ndarray

COUNT_DTYPES = (torch.int32, torch.int64)
"""The integers that may depend on the weights, as a count of comparisons does. Narrower ones soon wrap around."""


def comparison(compare: np.ufunc) -> Callable[[ExactValue, ExactValue | float], Decision]:
    """The rule for a comparison. It is certain for ties, beside an infinity, and between floats that are far apart."""

    def rule(x: ExactValue, other: ExactValue | float) -> Decision:
        a, b = broadcast_together(x, x.as_value(other))
        # The specials are 0 for finite entries, which is right both for ties and beside an infinity.
        answer = compare(a.specials(), b.specials())
        a_special, b_special = a.specials() != 0, b.specials() != 0
        is_certain = a_special & b_special
        if not (a.partial or b.partial):
            is_certain = a_special | b_special | a.equals(b)
        if a.floats is not None and b.floats is not None:
            apart = ~is_certain & (np.abs(a.floats - b.floats) > rounding_margin(a.floats) + rounding_margin(b.floats))
            answer = np.where(apart, compare(a.floats, b.floats), answer)
            is_certain = is_certain | apart
        if is_certain.all():
            return np.asarray(answer)
        functions.require_visible_domain(a, b)
        undecided = functions.random_function_of_pair(compare.__name__, a, b)
        return replace(select_by_mask(is_certain, x.as_value(answer), undecided), learned=True, partial=Partiality.NO)

    return rule


def stepwise(name: str) -> Callable[[ExactValue], Decision]:
    """The rule for a function that is constant but for jumps at multiples of ½."""
    step = getattr(np, name)

    def rule(x: ExactValue) -> Decision:
        if x.floats is not None:
            nearest = np.round(2 * x.floats) / 2
            on_jump = x.equals(nearest)
            between_jumps = step(x.floats - rounding_margin(x.floats)) == step(x.floats + rounding_margin(x.floats))
            if (on_jump | between_jumps).all():
                return np.asarray(step(np.where(on_jump, nearest, x.floats)))
        if name == "sign":  # The sign of NaN is 0.
            functions.require_visible_domain(x)
        return functions.jumping(name)(x)

    return rule


def truth(x: ExactValue) -> ExactValue:
    """1 where an entry is not 0."""
    return x if x.dtype == torch.bool else x.as_value(comparison(np.not_equal)(x, 0))


def negation(x: ExactValue) -> ExactValue:
    return 1 - truth(x)


def both(x: ExactValue, other: ExactValue | float) -> ExactValue:
    return truth(x) * truth(x.as_value(other))


def either(x: ExactValue, other: ExactValue | float) -> ExactValue:
    return 1 - negation(x) * negation(x.as_value(other))


def just_one(x: ExactValue, other: ExactValue | float) -> ExactValue:
    a, b = truth(x), truth(x.as_value(other))
    return a + b - a * b * 2


def bitwise(logical: Callable[..., ExactValue]) -> Callable[..., ExactValue]:
    def rule(*operands: Any) -> ExactValue:
        if not all(x.dtype == torch.bool if isinstance(x, ExactValue) else isinstance(x, bool) for x in operands):
            raise UnsupportedOperation("takes the bits of an integer that depends on the weights")
        return logical(*operands)

    return rule


def where(condition: ExactValue, a: ExactValue | float, b: ExactValue | float) -> ExactValue:
    condition, a, b = broadcast_together(condition, condition.as_value(a), condition.as_value(b))
    if condition.fixed:
        return select_by_mask(~condition.equals_zero(), a, b)
    if a.special is not None or b.special is not None:
        raise UnsupportedOperation("chooses an infinity or NaN by a mask that depends on the weights")
    return b + condition * (a - b)


def masked_fill(x: ExactValue, mask: ExactValue, value: ExactValue | float) -> ExactValue:
    return where(mask, value, x)


def finiteness(test: np.ufunc) -> Callable[[ExactValue], np.ndarray]:
    return lambda x: np.asarray(test(_certain_specials(x)))


def replace_specials(
    x: ExactValue, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> ExactValue:
    special = _certain_specials(x)
    replacements = np.nan_to_num(special, nan=nan or 0, posinf=posinf, neginf=neginf)
    return select_by_mask(special != 0, x.as_value(replacements), x)


def _certain_specials(x: ExactValue) -> np.ndarray:
    if x.partial:
        raise UnsupportedOperation(
            "asks whether a value is finite, which depends on the weights after a division, root or log"
        )
    return x.specials()


def cast(x: ExactValue, dtype: torch.dtype | None = None, **placement: Any) -> Decision:
    """In exact arithmetic, a cast from one type of float to another changes nothing."""
    if dtype is None or dtype == x.dtype or dtype.is_floating_point:
        return x
    if dtype == torch.bool:
        return truth(x)
    if dtype in COUNT_DTYPES and (x.dtype == torch.bool or (x.dtype in COUNT_DTYPES and not x.fixed)):
        return x
    truncated = stepwise("trunc")(x)
    if isinstance(truncated, ExactValue):
        raise UnsupportedOperation(
            "casts to an integer a value that depends on the weights, on an encoding or on rounding"
        )
    return truncated


def overwrite(x: ExactValue, source: ExactValue | float = 0, non_blocking: bool = False) -> Decision:
    return cast(x.as_value(source), x.dtype)


def read_out(*operands: Any, **keywords: Any) -> ExactValue:
    """The rule for an operator whose result leaves the tensors, or sets a shape. Exact operands never reach it."""
    raise UnsupportedOperation("reads out a value that depends on the weights, on an encoding or on rounding")


def nonzero(x: ExactValue) -> ExactValue:
    """Sound if the floats that PyTorch looked at are 0 exactly where the values are."""
    present = truth(x)
    if x.floats is None or not present.fixed or not np.array_equal(~present.equals_zero(), x.floats != 0):
        return read_out()
    return x.as_value(np.argwhere(x.floats))
