"""Labels that are long rows of real features.

A label of several numbers is a tuple, which takes 32 bytes for each float. A `RealRow` stands in for a long one, and
leaves the numbers in their array.
"""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

_LEAST_WIDTH = 32
_PARTS = 8
"""A matrix is searched for fractions in parts, each of which needs a copy."""
_ALL_WHOLE = 2.0**53


class RealRow(Sequence):
    """A row of finite floats that equals the tuple of the same numbers, and has its hash."""

    __slots__ = ("_hash", "values")

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self._hash: int | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        part = self.values[index]
        return tuple(map(_plain, part.tolist())) if isinstance(index, slice) else _plain(part.item())

    def __iter__(self) -> Iterator[float]:
        return iter(self[:])

    def __eq__(self, other: object) -> bool:
        if isinstance(other, RealRow):
            return np.array_equal(self.values, other.values)
        return isinstance(other, tuple) and tuple(self.values.tolist()) == other

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(tuple(self.values.tolist()))
        return self._hash

    def __str__(self) -> str:
        return str(self[:])

    def __repr__(self) -> str:
        """Short, but with a checksum of all numbers, since the digest of a graph goes by the repr of its labels."""
        checksum = hashlib.sha256(self.values.astype(np.float64).tobytes()).hexdigest()[:32]
        return f"({self[0]}, {self[1]}, … {len(self)} numbers with the checksum {checksum})"

    def tolist(self) -> list[float]:
        return list(self[:])


def real_rows(column: Any) -> np.ndarray | None:
    """A label for each row of a wide matrix of real numbers. None for anything else, such as whole numbers or NaN."""
    if not isinstance(column, np.ndarray) or column.dtype not in (np.float32, np.float64):
        return None
    if (
        column.ndim != 2
        or column.shape[1] < _LEAST_WIDTH
        or not any(map(has_fractions, np.array_split(column, _PARTS)))
    ):
        return None
    if not -_ALL_WHOLE < column.min() <= column.max() < _ALL_WHOLE:
        return None
    # A copy, since the caller may go on to change their own; in float32 if that loses nothing.
    matrix = np.array(column, np.float32, order="C")
    if not np.array_equal(matrix, column):
        matrix = np.array(column, order="C")
    matrix.flags.writeable = False
    return np.fromiter(map(RealRow, matrix), object, len(matrix))


def has_fractions(values: np.ndarray) -> bool:
    return bool((values != np.rint(values)).any())


def with_tuples(label: Hashable) -> Hashable:
    """The label with a plain tuple for each `RealRow` in it, as a user's code gets it."""
    if isinstance(label, RealRow):
        return label[:]
    if type(label) is tuple and any(isinstance(part, RealRow) for part in label):
        return tuple(map(with_tuples, label))
    return label


def _plain(number: float) -> float:
    """As in every label, 1.0 is 1."""
    return int(number) if number.is_integer() else number
