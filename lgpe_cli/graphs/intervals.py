"""Group rows of numbers that are known only to within a radius each.

`values` has a row for each item, and `radii(j)` gives the radii in column j. So a wide matrix is never copied whole.
A grouping names each row's group by the first row in it.
"""

from collections.abc import Callable, Iterator

import numpy as np

Radii = Callable[[int], np.ndarray]


def linked(first: np.ndarray, values: np.ndarray, radii: Radii) -> np.ndarray:
    """Split the groups at every gap that no interval covers. Rows that end up apart do differ."""
    first = first.copy()
    while True:
        before = first.copy()
        for column, radius in _columns(first, values, radii):
            low, high = column - radius, column + radius
            rows = _without_common_point(first, low, high)
            by_low = rows[np.lexsort((low[rows], first[rows]))]
            by_high = rows[np.lexsort((high[rows], first[rows]))]
            # There is a gap wherever as many intervals have ended as have begun.
            _cut(first, by_low, low[by_low[1:]] > high[by_high[:-1]])
        if np.array_equal(first, before):
            return first


def tight(first: np.ndarray, values: np.ndarray, radii: Radii) -> np.ndarray:
    """Split the groups until the intervals of each share a point. So no third row makes two rows equal.

    A chain of overlaps is cut at its widest gaps, which spares the values that only noise parts.
    """
    first = linked(first, values, radii)
    for column, radius in _columns(first, values, radii):
        while len(rows := _without_common_point(first, column - radius, column + radius)):
            rows = rows[np.lexsort((column[rows], first[rows]))]
            group = first[rows[1:]]
            gaps = np.where(group == first[rows[:-1]], np.diff(column[rows]), 0)
            widest = np.zeros(len(first))
            np.maximum.at(widest, group, gaps)
            _cut(first, rows, 2 * gaps > widest[group])
    return first


def _columns(first: np.ndarray, values: np.ndarray, radii: Radii) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each column and its radii, until the caller has split `first` so far that every row is alone."""
    alone = np.arange(len(first))
    for j in range(values.shape[1]):
        if np.array_equal(first, alone):
            return
        yield values[:, j].astype(np.float64), radii(j)


def _without_common_point(first: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The rows of the groups in which some two intervals do not meet."""
    last_start = np.full(len(first), -np.inf)
    first_end = np.full(len(first), np.inf)
    np.maximum.at(last_start, first, low)
    np.minimum.at(first_end, first, high)
    return np.flatnonzero((last_start > first_end)[first])


def _cut(first: np.ndarray, rows: np.ndarray, gaps: np.ndarray) -> None:
    """Split groups in place. `rows` lists them group by group, and `gaps` says which neighbours in it to part."""
    if len(rows):
        starts = np.append(True, gaps | (np.diff(first[rows]) != 0))
        first[rows] = np.minimum.reduceat(rows, np.flatnonzero(starts))[np.cumsum(starts) - 1]
