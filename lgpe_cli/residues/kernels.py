"""Compiled loops over residues.

The first axis of every array is the draw, and row d of `fields` is that draw's `Field`. Residues are in Montgomery's
form throughout, in which 0 is still 0.
"""

import math

import numpy as np

from lgpe_cli.arithmetic.modular import Field, add, modular_power, multiply, multiply_add, reciprocal, reduce_wide
from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.support.compiled import helper, kernel

PHILOX_WIDTH = 4
"""How many integers one call of the random function reads and writes, and so the most draws that it can join."""

_PHILOX_ROUNDS = 10
_PHILOX_MULTIPLIERS = (0xD2E7470EE14C6C93 - 2**64, 0xCA5A826395121157 - 2**64)
_PHILOX_KEY_STEPS = (0x9E3779B97F4A7C15 - 2**64, 0xBB67AE8584CAA73B - 2**64)
_HASH_STEP = np.uint64(0xD1B54A32D192ED03)
_MANTISSA_BITS = 53
_20_BITS, _30_BITS = 2**20 - 1, 2**30 - 1
_LONGEST_SUM = 2**12  # So many products of two limbs stay below 2⁶², and add less than the prime to the high word.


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
            mantissa, exponent = _mantissa_and_exponent(abs(x))
            places = max(places, -exponent)
            for draw in range(len(fields)):
                f = _field(fields, draw)
                residue = multiply(mantissa, f[2], f)
                if exponent:
                    base = 2 if exponent > 0 else (f[0] + 1) // 2
                    residue = multiply(residue, modular_power(multiply(base, f[2], f), abs(exponent), f), f)
                result[draw, i] = residue if x > 0 else f[0] - residue
    return result, largest, places, finite


@kernel
def _mantissa_and_exponent(x: float) -> tuple[int, int]:
    """m and e with x = m·2ᵉ, for x > 0. A small integer has e = 0."""
    if x < 2.0**_MANTISSA_BITS and x == math.floor(x):
        return int(x), 0
    fraction, exponent = math.frexp(x)
    mantissa = int(fraction * 2.0**_MANTISSA_BITS)
    exponent -= _MANTISSA_BITS
    while mantissa % 2 == 0:
        mantissa //= 2
        exponent += 1
    return mantissa, exponent


@kernel
def sums(a: np.ndarray, b: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """a + b, entry by entry. A shorter b is repeated to the length of a."""
    result = np.empty_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for start in range(0, a.shape[1], max(b.shape[1], 1)):
            for i in range(np.uint64(b.shape[1])):
                position = np.uint64(start) + i
                result[draw, position] = add(a[draw, position], b[draw, i], f)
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
    """a · b, entry by entry. A shorter b is repeated to the length of a."""
    result = np.empty_like(a)
    for draw in range(len(a)):
        f = _field(fields, draw)
        for start in range(0, a.shape[1], max(b.shape[1], 1)):
            for i in range(np.uint64(b.shape[1])):
                position = np.uint64(start) + i
                result[draw, position] = multiply(a[draw, position], b[draw, i], f)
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
def row_sums(table: np.ndarray, rows: np.ndarray, groups: np.ndarray, count: int, fields: np.ndarray) -> np.ndarray:
    """For each of `count` groups, the sum of those `rows` of a table (draws, rows, width) that go to it."""
    result = np.zeros((len(table), count, table.shape[2]), np.int64)
    for draw in range(len(table)):
        f = _field(fields, draw)
        for i, group in enumerate(groups):
            total, row = result[draw, group], table[draw, rows[i]]
            for j in range(len(row)):
                total[j] = add(total[j], row[j], f)
    return result


@kernel
def row_dots(a: np.ndarray, b: np.ndarray, a_rows: np.ndarray, b_rows: np.ndarray, fields: np.ndarray) -> np.ndarray:
    """Row i is Σₖ a[a_rows[i, k]] · b[b_rows[i, k]], entry by entry, for tables (draws, rows, width)."""
    result = np.zeros((len(a), len(a_rows), a.shape[2]), np.int64)
    for draw in range(len(a)):
        f = _field(fields, draw)
        left, right, out = a[draw], b[draw], result[draw]
        for i in range(len(a_rows)):
            for k in range(a_rows.shape[1]):
                a_row, b_row = np.uint64(a_rows[i, k]), np.uint64(b_rows[i, k])
                for j in range(a.shape[2]):
                    out[i, j] = add(out[i, j], multiply(left[a_row, j], right[b_row, j], f), f)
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
    """A·Bᵀ for batches (draws, batch, rows, length) of matrices."""
    draws, batch, rows, length = a.shape
    result = np.empty((draws, batch, rows, b.shape[2]), np.int64)
    for draw in range(draws):
        f = _field(fields, draw)
        top = multiply(2**50, multiply(2**20, f[2], f), f)  # 2⁷⁰ modulo the prime.
        for matrix in range(batch):
            right, out = b[draw, matrix], result[draw, matrix]
            for i in range(rows):
                row = a[draw, matrix, i]
                for j in range(len(right)):
                    high = low = 0
                    for start in range(0, length, _LONGEST_SUM):
                        high, low = _add_by_limbs(high, low, row, right, j, start, top)
                        high = add(high, 0, f)
                    out[i, j] = reduce_wide(high, low, f)
    return result


@helper
def _add_by_limbs(high: int, low: int, a: np.ndarray, b: np.ndarray, j: int, start: int, top: int) -> tuple[int, int]:
    """Add a stretch of Σₖ aₖbⱼₖ to a sum of 128 bits. In limbs of 20 and 30 bits, the products fit vector registers.

    Each partial sum is named for the power of 2 that it stands at.
    """
    stop = min(start + _LONGEST_SUM, len(a))
    at_0 = at_20 = at_40 = at_30 = at_50 = at_70 = 0
    for k in range(np.uint64(start), np.uint64(stop)):  # Unsigned, to spare the check for a negative index.
        a_0, a_20, a_40 = a[k] & _20_BITS, a[k] >> 20 & _20_BITS, a[k] >> 40 & _20_BITS
        b_0, b_30 = b[j, k] & _30_BITS, b[j, k] >> 30 & _30_BITS
        at_0, at_20, at_40 = at_0 + a_0 * b_0, at_20 + a_20 * b_0, at_40 + a_40 * b_0
        at_30, at_50, at_70 = at_30 + a_0 * b_30, at_50 + a_20 * b_30, at_70 + a_40 * b_30
    high, low = multiply_add(high, low, at_0, 1)
    high, low = multiply_add(high, low, at_20, 2**20)
    high, low = multiply_add(high, low, at_30, 2**30)
    high, low = multiply_add(high, low, at_40, 2**40)
    high, low = multiply_add(high, low, at_50, 2**50)
    return multiply_add(high, low, at_70, top)


@kernel
def distinct_numbers(index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct entries of an index as they appear, and list them."""
    known = np.full(index.max() + 1, -1)
    numbers, listed = np.empty_like(index), np.empty_like(known)
    distinct = 0
    for i, entry in enumerate(index):
        if known[entry] < 0:
            known[entry], listed[distinct] = distinct, entry
            distinct += 1
        numbers[i] = known[entry]
    return numbers, listed[:distinct]


@kernel
def distinct_stretches(integers: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct `integers[:, starts[i] : starts[i + 1]]` as they appear, and give the first i of each.

    A hash only says where to look, so the answer is exact.
    """
    count = len(starts) - 1
    slots = 16
    while slots < 2 * count:
        slots *= 2
    table = np.zeros(slots, np.int32)  # A number plus 1, or 0 for an empty slot.
    numbers, first = np.empty(count, np.int64), np.empty(count, np.int64)
    distinct = 0
    for i in range(count):
        slot = _hash(integers, starts[i], starts[i + 1]) & (slots - 1)
        while table[slot] and not _equal_stretches(integers, starts, i, first[table[slot] - 1]):
            slot = (slot + 1) & (slots - 1)
        if not table[slot]:
            first[distinct] = i
            distinct += 1
            table[slot] = distinct
        numbers[i] = table[slot] - 1
    return numbers, first[:distinct]


@helper
def _hash(integers: np.ndarray, start: int, stop: int) -> int:
    total = np.uint64(0)
    for k in range(np.uint64(stop - start)):
        total += mix(np.uint64(integers[0, np.uint64(start) + k]) + (k + np.uint64(1)) * _HASH_STEP)
    return int(np.int64(total))


@helper
def _equal_stretches(integers: np.ndarray, starts: np.ndarray, i: int, j: int) -> bool:
    length = starts[i + 1] - starts[i]
    if length != starts[j + 1] - starts[j]:
        return False
    first_start, second_start = np.uint64(starts[i]), np.uint64(starts[j])
    difference = 0
    for plane in range(len(integers)):
        for k in range(np.uint64(length)):
            difference |= integers[plane, first_start + k] ^ integers[plane, second_start + k]
    return difference == 0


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
def random_images(arguments: np.ndarray, key: tuple[int, int], fields: np.ndarray) -> np.ndarray:
    """A random residue in each draw for each column of `arguments`. Only equal columns get related residues."""
    draws = len(arguments)
    result = np.empty_like(arguments)
    for i in range(arguments.shape[1]):
        second = arguments[1, i] if draws > 1 else 0
        third = arguments[2, i] if draws > 2 else 0
        fourth = arguments[3, i] if draws > 3 else 0
        image = philox(arguments[0, i], second, third, fourth, key)
        for draw in range(draws):
            result[draw, i] = multiply_add(0, 0, image[draw], fields[draw, 0])[0]
    return result
