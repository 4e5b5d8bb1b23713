"""One table of colours for all graphs: equal values get equal numbers."""

from collections.abc import Hashable, Iterable

import numpy as np

from lgpe_cli.support.compiled import helper, loop

_FIRST_SLOTS = 1024
_GROWTH = 4
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_VALUE, _COLOURS = range(2)
"""The columns of the hash table. The second holds the old colour in its upper half and the new one in its lower."""


def split(colours: np.ndarray, count: int, values: np.ndarray) -> int:
    """Split the colours 0..count-1 in place by 64-bit `values`, and return the new count. Colours never merge."""
    values = np.ascontiguousarray(values, np.uint64 if values.dtype == np.uint64 else np.int64).view(np.uint64)
    assert colours.flags.c_contiguous and colours.size == values.size
    colours, values = colours.reshape(-1), values.reshape(-1)
    first = np.empty(count, np.uint64)
    seen = np.zeros(count, bool)
    table = np.zeros((_FIRST_SLOTS, 2), np.uint64)
    done = added = 0
    while True:
        done, added = _fill(colours, count, values, first, seen, table, done, added)
        if done == len(colours):
            return count + added
        larger = np.zeros((_GROWTH * len(table), 2), np.uint64)
        _move_slots(table, larger)
        table = larger


def number(*values: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the distinct tuples that the integer arrays form when broadcast together."""
    arrays = np.broadcast_arrays(*values)
    colours = np.zeros(arrays[0].shape, np.int32)
    count = 1
    for array in arrays:
        count = split(colours, count, np.array(array))
    return colours, count


def in_order(values: Iterable[Hashable]) -> np.ndarray:
    """Number any values from 0, in order of appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], np.int32)


def renumbered(numbers: np.ndarray) -> np.ndarray:
    """`in_order` for an array of integers."""
    _, first, index = np.unique(numbers, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[index]


@helper
def mix(x: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64, a bijection of 64-bit words. Outside a kernel it takes an array."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@loop
def _fill(
    colours: np.ndarray,
    count: int,
    values: np.ndarray,
    first: np.ndarray,
    seen: np.ndarray,
    table: np.ndarray,
    start: int,
    added: int,
) -> tuple[int, int]:
    """Go on until the table is three quarters full. Returns how many cells are done, and how many colours added.

    The first value seen with a colour keeps that colour, so a quiet round never touches the table.
    """
    for i in range(start, len(colours)):
        colour = np.uint64(colours[i])
        value = values[i]
        if not seen[colour]:
            seen[colour] = True
            first[colour] = value
        elif first[colour] != value:
            slot = _slot(table, value, colour)
            if not table[slot, _COLOURS]:
                if 4 * added > 3 * len(table):
                    return i, added
                table[slot, _VALUE] = value
                table[slot, _COLOURS] = colour << np.uint64(32) | np.uint64(count + added)
                added += 1
            colours[i] = np.uint32(table[slot, _COLOURS])
    return len(colours), added


@loop
def _move_slots(table: np.ndarray, larger: np.ndarray) -> None:
    for i in range(len(table)):
        value = table[i, _VALUE]
        colours = table[i, _COLOURS]
        if colours:
            slot = _slot(larger, value, colours >> np.uint64(32))
            larger[slot, _VALUE] = value
            larger[slot, _COLOURS] = colours


@helper
def _slot(table: np.ndarray, value: np.uint64, colour: np.uint64) -> np.uint64:
    """The slot that holds this value with this old colour, or else the empty one where they belong."""
    mask = np.uint64(len(table) - 1)
    slot = mix(value + colour * _GOLDEN_RATIO) & mask
    while True:
        colours = table[slot, _COLOURS]
        if not colours or (table[slot, _VALUE] == value and colours >> np.uint64(32) == colour):
            return slot
        slot = (slot + np.uint64(1)) & mask
