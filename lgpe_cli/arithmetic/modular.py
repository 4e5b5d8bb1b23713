"""Exact linear algebra modulo a random 60-bit prime, in compiled kernels.

Inside the kernels a residue x is held in Montgomery's form x·2⁶⁴, so that no product needs a division.
"""

import hashlib
import math
from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lgpe_cli.support.compiled import helper, loop
from lgpe_cli.support.errors import RunError
from lgpe_cli.support.spelling import option

Field = tuple[int, int, int]
"""A prime p, its inverse modulo 2⁶⁴, and 2¹²⁸ modulo p."""

INFINITY = -1
"""The code of an infinite distance. No residue equals it."""
_BASES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
_BLOCK = 64
"""So many products of 60-bit residues add up to less than 2¹²⁷."""


class Unlucky(RunError):
    def __str__(self) -> str:
        return f"the random prime divides a denominator; use another {option('seed')}"


def field(p: int) -> Field:
    return p, (pow(p, -1, 2**64) + 2**63) % 2**64 - 2**63, 2**128 % p


@lru_cache(maxsize=1024)  # Each pair of a run draws from the same seed.
def is_prime(n: int) -> bool:
    """Miller and Rabin's test, for n < 2⁶⁴. No composite of that size passes for all the first twelve primes as bases.

    FLINT has such a test, but takes longer to import than a small job takes to run.
    """
    if n < 2 or math.gcd(n, math.prod(_BASES)) > 1:
        return n in _BASES
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    for base in _BASES:
        power = pow(base, (n - 1) >> twos, n)
        if power != 1 and all(pow(power, 2**i, n) != n - 1 for i in range(twos)):
            return False
    return True


class RandomPrime:
    """One random prime, with random residues on demand. Graphs whose values are compared share a draw."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.p = 0
        while not is_prime(self.p):
            self.p = int(rng.integers(2**59, 2**60)) | 1
        self.field = field(self.p)
        self._key = rng.bytes(16)

    def residues(self, purpose: str, count: int) -> np.ndarray:
        """Random residues that depend on `purpose` and not on the order of the calls."""
        stream = hashlib.shake_128(self._key + purpose.encode()).digest(8 * count)
        return (np.frombuffer(stream, np.uint64) % np.uint64(self.p)).astype(np.int64)

    def reciprocals(self, values: np.ndarray) -> np.ndarray:
        """1/v for small integers v, with 0 for 0."""
        table = np.zeros(values.max(initial=0) + 1, np.int64)
        for value in np.flatnonzero(np.bincount(values.ravel())).tolist():
            table[value] = value and pow(value, -1, self.p)
        return table[values]

    def times(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = (np.array(x, np.int64) for x in np.broadcast_arrays(a, b))
        product = a.ravel()
        _multiply_entries(product, b.ravel(), self.field)
        return product.reshape(a.shape)

    def inverse(self, matrices: np.ndarray) -> np.ndarray:
        """The inverses of a batch of symmetric integer matrices."""
        result = np.ascontiguousarray(matrices % self.p, np.int64)
        n = result.shape[1]
        upper = np.zeros((n, n), np.int64)
        row, pivots = np.empty((2, n), np.int64)
        if not _invert(result, upper, row, pivots, self.field):
            raise Unlucky
        return result

    def square(self, matrices: np.ndarray) -> np.ndarray:
        """The squares of a batch of symmetric matrices of residues."""
        result = np.empty(matrices.shape, np.int64)
        _square(np.ascontiguousarray(matrices), result, self.field)
        return result


def draws_needed(n: int, power: int, members: int) -> int:
    """How many draws tell all unequal values of two n-node graphs apart, but for a chance below 2⁻⁴².

    docs/theory/error-bounds.md derives the bounds on the bits and the degree of a difference of two values.
    """
    bits = 4 * (n + 2) * math.log2(3 * n + 3) + power * (1.6 * n + math.log2(2 * n + 2) + 1)
    collision = bits / 59 / 2**53 + (2 * n + 2) / 2**58
    return math.ceil((42 + math.log2(members * 2 * (n + 1) ** 4)) / -math.log2(collision))


def _wide_product(context: Any, high: Any, low: Any, a: Any, b: Any) -> Any:
    """(high, low) + a·b in unsigned 128-bit arithmetic."""
    result = types.UniTuple(types.int64, 2)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        high, low, a, b = (builder.zext(x, wide) for x in arguments)
        total = builder.add(builder.or_(builder.shl(high, wide(64)), low), builder.mul(a, b))
        halves = builder.trunc(builder.lshr(total, wide(64)), word), builder.trunc(total, word)
        return context.make_tuple(builder, result, halves)

    return result(types.int64, types.int64, types.int64, types.int64), generate


multiply_add: Any = intrinsic(_wide_product)


@helper
def reduce_wide(high: int, low: int, f: Field) -> int:
    """(high, low) / 2⁶⁴ modulo p, for high < p."""
    result = high - multiply_add(0, 0, multiply_add(0, 0, low, f[1])[1], f[0])[0]
    return result + f[0] if result < 0 else result


@helper
def multiply(a: int, b: int, f: Field) -> int:
    """a·b / 2⁶⁴ modulo p: the product, when one factor or both are in Montgomery's form."""
    high, low = multiply_add(0, 0, a, b)
    return reduce_wide(high, low, f)


@helper
def add(a: int, b: int, f: Field) -> int:
    excess = a + b - f[0]
    return excess + (f[0] & (excess >> 63))


@helper
def _dot(a: np.ndarray, b: np.ndarray, start: int, stop: int, f: Field) -> int:
    high = low = 0
    while start < stop:
        end = start + _BLOCK if start + _BLOCK < stop else stop
        for i in range(np.uint64(start), np.uint64(end)):
            high, low = multiply_add(high, low, a[i], b[i])
        while high >= f[0]:
            high -= f[0]
        start = end
    return reduce_wide(high, low, f)


@helper
def modular_power(a: int, exponent: int, f: Field) -> int:
    """In Montgomery's form, as a is."""
    result = multiply(1, f[2], f)
    while exponent:
        if exponent & 1:
            result = multiply(result, a, f)
        a = multiply(a, a, f)
        exponent >>= 1
    return result


@helper
def reciprocal(a: int, f: Field) -> int:
    return modular_power(a, f[0] - 2, f)


@loop
def _multiply_entries(a: np.ndarray, b: np.ndarray, f: Field) -> None:
    for i in range(len(a)):
        a[i] = multiply(multiply(a[i], b[i], f), f[2], f)


@loop
def _invert(matrices: np.ndarray, upper: np.ndarray, row: np.ndarray, pivots: np.ndarray, f: Field) -> bool:
    """Invert in place through M = L·D·Lᵀ, as dot products of rows. False if a pivot vanishes."""
    n = len(row)
    for b in range(len(matrices)):
        m = matrices[b]
        for i in range(n):
            lower = m[i]  # Row i of L replaces it, left of the diagonal.
            for j in range(i + 1):
                entry = add(multiply(lower[j], f[2], f), f[0] - _dot(row, m[j], 0, j, f), f)
                row[j] = entry
                if j < i:
                    lower[j] = multiply(entry, pivots[j], f)
                elif entry:
                    pivots[i] = reciprocal(entry, f)
                else:
                    return False
        for j in range(n):
            column = upper[j]  # Column j of L⁻¹.
            column[j] = multiply(1, f[2], f)
            for i in range(j + 1, n):
                column[i] = add(0, f[0] - _dot(m[i], column, j, i, f), f)
        for i in range(n):
            for k in range(i, n):
                row[k] = multiply(multiply(upper[i, k], pivots[k], f), 1, f)
            for j in range(i + 1):
                m[i, j] = m[j, i] = _dot(row, upper[j], i, n, f)
    return True


@loop
def _square(matrices: np.ndarray, result: np.ndarray, f: Field) -> None:
    n = matrices.shape[1]
    for b in range(len(matrices)):
        for i in range(n):
            for j in range(i + 1):
                result[b, i, j] = result[b, j, i] = multiply(_dot(matrices[b, i], matrices[b, j], 0, n, f), f[2], f)


def polynomial(
    ptr: np.ndarray,
    heads: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    coefficients: np.ndarray,
    columns: np.ndarray,
    width: int,
    f: Field,
) -> np.ndarray:
    """Σ cᵢMⁱE by Horner's rule, for the sparse M = diag(α) + diag(β)·A. Row u of E has a 1 in `columns[u]`, if ≥ 0."""
    total = np.zeros((len(alpha), width), np.int64)
    spare = np.empty_like(total)
    for coefficient in reversed(coefficients.tolist()):
        _horner_step(ptr, heads, alpha, beta, coefficient, columns, total, spare, f)
        total, spare = spare, total
    return total


@loop
def _horner_step(
    ptr: np.ndarray,
    heads: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    coefficient: int,
    columns: np.ndarray,
    x: np.ndarray,
    result: np.ndarray,
    f: Field,
) -> None:
    """M·x + coefficient·E."""
    width = x.shape[1]
    for u in range(len(x)):
        row = result[u]
        for j in range(width):
            row[j] = 0
        for arc in range(ptr[u], ptr[u + 1]):
            v = heads[arc]
            for j in range(width):
                row[j] = add(row[j], x[v, j], f)
        a = multiply(alpha[u], f[2], f)
        b = multiply(beta[u], f[2], f)
        for j in range(width):
            high, low = multiply_add(0, 0, a, x[u, j])
            high, low = multiply_add(high, low, b, row[j])
            row[j] = reduce_wide(high, low, f)
        column = columns[u]
        if column >= 0:
            row[column] = add(row[column], coefficient, f)
