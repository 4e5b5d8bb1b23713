"""Sums, products, quotients and powers, entry by entry."""

import inspect
from dataclasses import replace

import numpy as np

from lgpe_cli.residues.bound import Height, Sign
from lgpe_cli.residues.draws import ROOTED_PRIMES
from lgpe_cli.residues.operators import functions
from lgpe_cli.residues.values import ExactValue, select_by_mask

Operand = ExactValue | float

_EXACT_POWERS = 64
"""A higher power is a random function, since its degree would weaken the error bound."""

_SOFTMAX_GUARD = 1e-16
_GUARDED_SOFTMAX = ("torch_geometric.utils._softmax", "softmax")


def add(x: ExactValue, other: Operand, alpha: float = 1) -> ExactValue:
    if other == _SOFTMAX_GUARD and _is_running(*_GUARDED_SOFTMAX):
        # PyTorch Geometric adds this to sums of at least 1. It changes no float, but exactly it would reveal degrees.
        return replace(x, proved_sign=Sign.POSITIVE)
    return x + scaled(x.as_value(other), alpha)


def _is_running(module: str, function: str) -> bool:
    """Whether a function of this name, in this module, is among the callers."""
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != (module, function):
        frame = frame.f_back
    return frame is not None


def multiply(x: ExactValue, other: Operand) -> ExactValue:
    return x * other if isinstance(other, ExactValue) else scaled(x, other)


def subtract(x: ExactValue, other: Operand, alpha: float = 1) -> ExactValue:
    return x - scaled(x.as_value(other), alpha)


def subtract_from(x: ExactValue, other: Operand, alpha: float = 1) -> ExactValue:
    return x.as_value(other) - scaled(x, alpha)


def divide(x: ExactValue, other: Operand, rounding_mode: str | None = None) -> ExactValue:
    if rounding_mode:
        return functions.function_of_two(f"divide {rounding_mode}", x, other)
    return x / other


def add_product(x: ExactValue, a: ExactValue, b: ExactValue, value: float = 1) -> ExactValue:
    return x + scaled(a * b, value)


def add_quotient(x: ExactValue, a: ExactValue, b: ExactValue, value: float = 1) -> ExactValue:
    return x + scaled(a / b, value)


def interpolate(start: ExactValue, end: ExactValue, weight: Operand) -> ExactValue:
    return start + (end - start) * weight


def scaled(x: ExactValue, factor: float) -> ExactValue:
    return x if factor == 1 else x * factor


def power(x: Operand, exponent: Operand) -> ExactValue:
    """Small whole powers are exact, and so are the roots of counts. Any other power is a random function."""
    if isinstance(exponent, ExactValue):
        if isinstance(x, ExactValue) and exponent.ndim == 0 and exponent.floats is not None and exponent.exact:
            return power(x, float(exponent.floats))
        return functions.function_of_two("pow", exponent.as_value(x), exponent)
    assert isinstance(x, ExactValue)
    if abs(exponent) <= _EXACT_POWERS:
        if exponent % 1 == 0:
            return _whole_power(x, int(exponent))
        if exponent % 1 == 0.5 and _are_counts(x):
            return _whole_power(_root_of_counts(x), int(2 * exponent))
    return functions.restricted("pow")(x, exponent)


def _whole_power(x: ExactValue, exponent: int) -> ExactValue:
    if exponent < 0:
        return _whole_power(x, -exponent).reciprocal()
    if exponent == 0:
        return x.as_value(np.ones(x.shape))
    if exponent == 1:
        return x
    half = _whole_power(x * x, exponent // 2)
    return half * x if exponent % 2 else half


def _are_counts(x: ExactValue) -> bool:
    """Whether all entries are whole numbers from 0 up, as degrees are."""
    if x.floats is None or x.special is not None:
        return False
    return bool(((x.floats >= 0) & (x.floats < 2**53) & (x.floats % 1 == 0)).all()) and x.exact


def _root_of_counts(x: ExactValue) -> ExactValue:
    """√x as a true root of each small prime factor, times a random function of what is left."""
    assert x.floats is not None
    counts, position = np.unique(x.floats.astype(np.int64), return_inverse=True)
    root = x.as_value(np.ones(counts.shape))
    for prime in ROOTED_PRIMES:
        while (divisible := (counts > 0) & (counts % prime == 0)).any():
            factor = ExactValue(x.run, x.run.root(prime), Height(np.log2(prime) / 2), False)
            root = select_by_mask(divisible, root * factor, root)
            counts = np.where(divisible, counts // prime, counts)
    root *= functions.restricted("pow")(x.as_value(counts), 0.5)
    return root[position.reshape(x.shape)]
