"""The edges of a listing in which nothing is to be refused, merged or dropped, as in most.

A small graph's time goes into NumPy's calls and not their work, so these make few. Each returns None for any other
listing, which `listing.py` then takes through all its rules.
"""

from typing import NamedTuple

import numpy as np


class Edges(NamedTuple):
    ends: np.ndarray
    """As `Graph.edges`."""
    rows: np.ndarray
    """The first row of the listing that has each edge."""


def listed_once(ends: np.ndarray, n: int, directed: bool) -> Edges | None:
    u, v = ends.astype(np.int64, copy=False).T
    if not directed:
        u, v = np.minimum(u, v), np.maximum(u, v)
    keys = u * n + v
    rows = keys.argsort()
    if not _is_simple(ends, n, keys[rows]):
        return None
    return Edges(_columns(u[rows], v[rows]), rows)


def listed_both_ways(ends: np.ndarray, n: int, labels: np.ndarray | None) -> Edges | None:
    """Each arc must have one reverse, with exactly its label."""
    u, v = ends.astype(np.int64, copy=False).T
    forward, backward = u * n + v, v * n + u
    rows, mirrors = forward.argsort(), backward.argsort()
    keys = forward[rows]
    if np.count_nonzero(keys != backward[mirrors]) or not _is_simple(ends, n, keys):
        return None
    upper = (u < v)[rows]
    rows, mirrors = rows[upper], mirrors[upper]
    if labels is not None and labels[rows].tolist() != labels[mirrors].tolist():
        return None
    return Edges(_columns(u[rows], v[rows]), np.minimum(rows, mirrors))


def _is_simple(ends: np.ndarray, n: int, sorted_keys: np.ndarray) -> bool:
    outside = np.count_nonzero(ends.astype(np.uint64) >= n)  # A negative number becomes a large one.
    loops = np.count_nonzero(ends[:, 0] == ends[:, 1])
    repeats = np.count_nonzero(sorted_keys[1:] == sorted_keys[:-1])
    return not (outside or loops or repeats)


def _columns(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    ends = np.empty((len(u), 2), np.int32)
    ends[:, 0], ends[:, 1] = u, v
    return ends
