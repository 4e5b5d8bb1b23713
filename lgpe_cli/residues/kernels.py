"""Compiled loops over residues.

The first axis of every array is the draw, and row d of `fields` is that draw's `Field`. Residues are in Montgomery's
form throughout, in which 0 is still 0.
"""

import math

import numpy as np

from lgpe_cli.arithmetic.modular import Field, add, modular_power, multiply, multiply_add, reciprocal, reduce_wide
from lgpe_cli.support.compiled import kernel

PHILOX_WORDS = 4
"""The words that one call of the random function reads and writes, and so the most draws that it can join."""

_PHILOX_ROUNDS = 10
_PHILOX_MULTIPLIERS = (0xD2E7470EE14C6C93 - 2**64, 0xCA5A826395121157 - 2**64)
_PHILOX_KEY_STEPS = (0x9E3779B97F4A7C15 - 2**64, 0xBB67AE8584CAA73B - 2**64)
_MANTISSA_BITS = 53
_PRODUCTS_AT_ONCE = 8  # So many products of 60-bit residues add less than the prime to the high word of a sum.


@kernel
def _field(fields: np.ndarray, draw: int) -> Field:
    return fields[draw, 0], fields[draw, 1], fields[draw, 2]


@kernel
def dyadic(floats: np.ndarray, fields: np.ndarray) -> tuple[np.ndarray, float, int, bool]:
    """The residues of floats, with 0 for those that are not finite.

    Also the largest finite magnitude, the most binary digits after the point, and whether all are finite.
    """
    result = np.zeros((len(fields), len(floats)), np.int64)
    largest, places, finite = 0.0, 0, True
    for i, x in enumerate(floats):
        if not math.isfinite(x):
            finite = False
        elif x != 0:
            largest = max(largest, abs(x))
            whole, exponent = _whole_and_exponent(abs(x))
            places = max(places, -exponent)
            for draw in range(len(fields)):
                f = _field(fields, draw)
                residue = multiply(whole, f[2], f)
                if exponent:
                    base = 2 if exponent > 0 else (f[0] + 1) // 2
                    residue = multiply(residue, modular_power(multiply(base, f[2], f), abs(exponent), f), f)
                result[draw, i] = residue if x > 0 else f[0] - residue
    return result, largest, places, finite


@kernel
def _whole_and_exponent(x: float) -> tuple[int, int]:
    """m and e with x = m·2ᵉ, for x > 0. A small integer has e = 0."""
    if x < 2.0**_MANTISSA_BITS and x == math.floor(x):
        return int(x), 0
    fraction, exponent = math.frexp(x)
    whole = int(fraction * 2.0**_MANTISSA_BITS)
    exponent -= _MANTISSA_BITS
    while whole % 2 == 0:
        whole //= 2
        exponent += 1
    return whole, exponent


@kernel
def sums(a: np.ndarray, b: np.ndarray, fields: np.ndarray) -> np.ndarray:
    result = np.empty_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for i in range(a.shape[1]):
            result[draw, i] = add(a[draw, i], b[draw, i], f)
    return result


@kernel
def negatives(a: np.ndarray, fields: np.ndarray) -> np.ndarray:
    result = np.empty_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for i in range(a.shape[1]):
            result[draw, i] = add(f[0] - a[draw, i], 0, f)
    return result


@kernel
def products(a: np.ndarray, b: np.ndarray, fields: np.ndarray) -> np.ndarray:
    result = np.empty_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for i in range(a.shape[1]):
            result[draw, i] = multiply(a[draw, i], b[draw, i], f)
    return result


@kernel
def reciprocals(a: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """1/a, with 0 for 0. The product of all entries is inverted once, and then taken apart again."""
    result = np.zeros_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        running = multiply(1, f[2], f)
        for i in range(a.shape[1]):
            if a[draw, i]:
                result[draw, i] = running
                running = multiply(running, a[draw, i], f)
        running = reciprocal(running, f)
        for i in range(a.shape[1] - 1, -1, -1):
            if a[draw, i]:
                result[draw, i] = multiply(result[draw, i], running, f)
                running = multiply(running, a[draw, i], f)
    return result


@kernel
def group_sums(a: np.ndarray, groups: np.ndarray, count: int, fields: np.ndarray) -> np.ndarray:
    """The sum of the entries in each of `count` groups."""
    result = np.zeros((len(a), count), np.int64)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for i, group in enumerate(groups):
            result[draw, group] = add(result[draw, group], a[draw, i], f)
    return result


@kernel
def group_products(a: np.ndarray, groups: np.ndarray, count: int, fields: np.ndarray) -> np.ndarray:
    result = np.empty((len(a), count), np.int64)
    for draw in range(len(a)):
        f = _field(fields, draw)
        result[draw] = multiply(1, f[2], f)
        for i, group in enumerate(groups):
            result[draw, group] = multiply(result[draw, group], a[draw, i], f)
    return result


@kernel
def running_sums(a: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Cumulative sums along the last axis of (draws, rows, length)."""
    result = a.copy()
    for draw in range(len(a)):
        f = _field(fields, draw)
        for row in range(a.shape[1]):
            for i in range(1, a.shape[2]):
                result[draw, row, i] = add(result[draw, row, i - 1], a[draw, row, i], f)
    return result


@kernel
def row_products(a: np.ndarray, b: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """A·Bᵀ for batches (draws, batch, rows, length) of matrices, summed in 128 bits and reduced once."""
    draws, batch, rows, length = a.shape
    result = np.empty((draws, batch, rows, b.shape[2]), np.int64)
    whole_blocks = length - length % _PRODUCTS_AT_ONCE
    for draw in range(draws):
        f = _field(fields, draw)
        for matrix in range(batch):
            left, right, out = a[draw, matrix], b[draw, matrix], result[draw, matrix]
            for i in range(rows):
                for j in range(len(right)):
                    high = low = 0
                    for block in range(0, whole_blocks, _PRODUCTS_AT_ONCE):
                        for step in range(_PRODUCTS_AT_ONCE):
                            k = np.uint64(block + step)  # Unsigned, to spare the check for a negative index.
                            high, low = multiply_add(high, low, left[i, k], right[j, k])
                        high = add(high, 0, f)
                    for rest in range(np.uint64(whole_blocks), np.uint64(length)):
                        high, low = multiply_add(high, low, left[i, rest], right[j, rest])
                    out[i, j] = reduce_wide(add(high, 0, f), low, f)
    return result


@kernel
def philox(a: int, b: int, c: int, d: int, key: tuple[int, int]) -> tuple[int, int, int, int]:
    """The output of the generator Philox 4×64 at the counter (a, b, c, d), as in `numpy.random.Philox`."""
    first_key, second_key = key
    for _ in range(_PHILOX_ROUNDS):
        first_high, first_low = multiply_add(0, 0, _PHILOX_MULTIPLIERS[0], a)
        second_high, second_low = multiply_add(0, 0, _PHILOX_MULTIPLIERS[1], c)
        a, b, c, d = second_high ^ b ^ first_key, second_low, first_high ^ d ^ second_key, first_low
        first_key += _PHILOX_KEY_STEPS[0]
        second_key += _PHILOX_KEY_STEPS[1]
    return a, b, c, d


@kernel
def random_images(words: np.ndarray, key: tuple[int, int], fields: np.ndarray) -> np.ndarray:
    """A random residue in each draw for each column of `words`. Only equal columns get related residues."""
    draws = len(words)
    result = np.empty_like(words)
    for i in range(words.shape[1]):
        second = words[1, i] if draws > 1 else 0
        third = words[2, i] if draws > 2 else 0
        fourth = words[3, i] if draws > 3 else 0
        image = philox(words[0, i], second, third, fourth, key)
        for draw in range(draws):
            result[draw, i] = multiply_add(0, 0, image[draw], fields[draw, 0])[0]
    return result
