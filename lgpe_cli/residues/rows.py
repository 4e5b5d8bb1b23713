"""A tensor kept as its distinct rows and an index.

The graphs that floats leave together are highly regular, so that a layer's million rows may be a handful.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.residues import kernels
from lgpe_cli.residues.draws import contiguous
from lgpe_cli.residues.values import ExactRun, ExactValue, collapse_flags


@dataclass(frozen=True)
class DistinctRows:
    """The tensor `table[index]`. Rows run along its last axis; some rows of the table may be unused, or equal."""

    table: ExactValue
    index: np.ndarray
    axis: int = -1
    """Where that axis then goes, counted from the end: the channels of a convolution come before its positions."""

    @classmethod
    def of(cls, value: ExactValue) -> DistinctRows:
        """The value's distinct rows. Merging equal rows is a comparison, and counts towards the error bound."""
        table = rearranged(value, lambda array: array.reshape(len(array), -1, value.shape[-1]))
        integers = table.comparable()
        other_arrays = [x for x in (table.floats, table.learned) if isinstance(x, np.ndarray)]
        if other_arrays:
            integers = np.concatenate([integers, np.array(other_arrays, np.float64).view(np.int64)])
        numbers, first = _number_rows(integers)
        return cls(take_rows(table, first), numbers.reshape(value.shape[:-1]))

    @classmethod
    def of_constant(cls, floats: np.ndarray, run: ExactRun) -> DistinctRows:
        rows = floats.reshape(-1, floats.shape[-1])
        numbers, first = _number_rows(rows.astype(np.float64, copy=False).view(np.int64)[None])
        return cls(run.constant(rows[first]), numbers.reshape(floats.shape[:-1]))

    @property
    def width(self) -> int:
        return self.table.shape[1]

    @property
    def shape(self) -> tuple[int, ...]:
        before = self.index.ndim + 1 + self.axis
        return (*self.index.shape[:before], self.width, *self.index.shape[before:])

    def dense(self) -> ExactValue:
        """The full tensor, with the rows along the last axis."""
        return take_rows(self.table, self.index)

    def split(self, width: int) -> DistinctRows:
        """Each row cut into rows of this width, along a new last axis of the index."""
        parts = self.width // width
        table = rearranged(self.table, lambda array: array.reshape(len(array), -1, width))
        return DistinctRows(table, self.index[..., None] * parts + np.arange(parts))

    def merged(self) -> DistinctRows:
        """The rows along the last axis of the index, joined end to end."""
        if self.index.shape[-1] == 1:
            return DistinctRows(self.table, self.index[..., 0])
        listed = self.index.reshape(-1, self.index.shape[-1])
        numbers, first = _number_rows(listed[None])
        parts = listed[first]
        table = rearranged(take_rows(self.table, parts), lambda array: array.reshape(len(array), len(parts), -1))
        return DistinctRows(table, numbers.reshape(self.index.shape[:-1]))


def take_rows(table: ExactValue, index: np.ndarray) -> ExactValue:
    """The rows of a table that the index names."""
    value = rearranged(table, lambda array: array.take(index, axis=1))
    if value.special is not None and not value.special.any():
        value.special = None
    return value


def distinct_tuples(indices: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Number the tuples that the indices form when broadcast together, as they appear; and list those tuples."""
    if len(indices) == 1:
        numbers, listed = kernels.distinct_numbers(contiguous(indices[0]).ravel())
        return numbers.reshape(indices[0].shape), listed[:, None]
    tuples = np.stack(np.broadcast_arrays(*indices), -1)
    listed = tuples.reshape(-1, len(indices))
    numbers, first = _number_rows(listed[None])
    return numbers.reshape(tuples.shape[:-1]), listed[first]


def distinct_multisets(members: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For `count` groups of integers from 0 up: a number for each group's multiset, and the first group of each."""
    bits = int(members.max(initial=0)).bit_length()
    in_order = np.sort(groups << bits | members) & (1 << bits) - 1
    starts = np.concatenate([[0], np.bincount(groups, minlength=count).cumsum()])
    return kernels.distinct_stretches(in_order[None], starts)


def _number_rows(integers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For integers (planes, rows, width): number the rows that differ in any plane, and give the first row of each."""
    planes, rows, width = integers.shape
    return kernels.distinct_stretches(contiguous(integers).reshape(planes, -1), np.arange(rows + 1) * width)


def rearranged(value: ExactValue, move: Callable[[np.ndarray], np.ndarray]) -> ExactValue:
    """`value.moved(move)`, but keeping the type, and which entries depend on the weights."""
    moved = value.moved(move)
    moved.dtype = value.dtype
    if isinstance(value.learned, np.ndarray):
        moved.learned = collapse_flags(move(value.learned[None])[0])
    return moved
