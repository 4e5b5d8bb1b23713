"""Real-valued labels, which rounding errors keep from being equal where they should be.

A number that is not whole stands for an interval, whose width depends on that number alone. Two widths bracket the
truth: values whose coarse intervals do not meet do differ, and values whose fine ones meet are the same.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.intervals import linked, tight
from lgpe_cli.graphs.real_rows import RealRow, has_fractions
from lgpe_cli.graphs.symmetry import isomorphic

FINE = 2.0**-19
"""Sixteen rounding units of float32, which is what features are usually computed in."""
COARSE = 32 * FINE
NEAR_ZERO = 2.0**-20
"""Below this, a gap may be noise however small the values are: a feature can be zero but for rounding."""
_WIDEST_FINE = 2.0**-10
"""A larger gap may be meant however large the values are, as between two times in seconds since 1970."""
_ALL_WHOLE = 2**53
"""From here on a float holds no fraction, and not every whole number."""
_NUMBER = object()


@dataclass(frozen=True)
class Roundings:
    """The same graphs twice, with each label replaced by the first of those that count as equal to it."""

    coarse: Collection
    fine: Collection
    agree: bool
    """Whether both tolerances group the values alike."""


def has_reals(graphs: Collection) -> bool:
    columns = (labels for labels in (graphs.node_labels, graphs.edge_labels) if labels is not None)
    values = set(chain.from_iterable(labels.tolist() for labels in columns))
    while values and not any(map(_is_real, values)):
        values = set(chain.from_iterable(value for value in values if isinstance(value, tuple)))
    return bool(values)


def _is_real(value: Any) -> bool:
    return has_fractions(value.values) if type(value) is RealRow else is_fraction(value)


def is_fraction(value: Any) -> bool:
    return isinstance(value, float) and np.isfinite(value) and not value.is_integer()


def roundings(graphs: Collection) -> Roundings:
    coarse_nodes, fine_nodes = _round_labels(graphs.node_labels)
    coarse_edges, fine_edges = _round_labels(graphs.edge_labels)
    coarse = replace(graphs, node_labels=coarse_nodes, edge_labels=coarse_edges)
    fine = replace(graphs, node_labels=fine_nodes, edge_labels=fine_edges)
    return Roundings(
        coarse, fine, np.array_equal(coarse_nodes, fine_nodes) and np.array_equal(coarse_edges, fine_edges)
    )


def finely_rounded(labels: np.ndarray) -> np.ndarray:
    """The labels, with those that differ only by rounding errors made equal."""
    return _round_labels(labels)[1]


def nearly_isomorphic(pair: Collection) -> bool | None:
    """Whether two graphs are isomorphic but for rounding; None if that depends on the tolerance."""
    if not has_reals(pair):
        return isomorphic(*pair)
    rounded = roundings(pair)
    if isomorphic(*rounded.fine):
        return True
    return None if not rounded.agree and isomorphic(*rounded.coarse) else False


def _round_labels(labels: np.ndarray | None) -> tuple[Any, Any]:
    """The labels under the coarse and under the fine tolerance."""
    if labels is None:
        return None, None
    by_shape: dict[Hashable, list[Hashable]] = {}
    for label in dict.fromkeys(labels.tolist()):
        by_shape.setdefault(_shape(label), []).append(label)
    coarse, fine = {}, {}
    for alike in by_shape.values():
        for label, coarse_first, fine_first in zip(alike, *_first_alike(alike), strict=True):
            coarse[label], fine[label] = alike[coarse_first], alike[fine_first]
    return np.fromiter(map(coarse.get, labels), object), np.fromiter(map(fine.get, labels), object)


def _first_alike(labels: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """For each of some labels of one shape, the first that equals it under the coarse and under the fine tolerance."""
    if all(isinstance(label, RealRow) for label in labels):
        values = np.stack([label.values for label in labels])
    else:
        width = len(list(_numbers(labels[0])))
        values = np.fromiter(chain.from_iterable(map(_numbers, labels)), float, len(labels) * width)
        values = values.reshape(len(labels), width)
    # Whole columns are compared exactly. So are numbers too large for a float, which only the labels hold in full.
    whole = np.array([not has_fractions(column) for column in values.T], bool)
    keys: list[Hashable] = [row.tobytes() for row in values[:, whole] + 0.0]  # Adding 0 turns −0 into 0.
    largest = np.maximum(values.max(axis=1, initial=0), -values.min(axis=1, initial=0))
    for i in np.flatnonzero(largest >= _ALL_WHOLE).tolist():
        keys[i] = (keys[i], *(x if abs(x) >= _ALL_WHOLE else None for x in _numbers(labels[i])))
    seen: dict[Hashable, int] = {}
    return first_equal_rows(values, np.array([seen.setdefault(key, i) for i, key in enumerate(keys)]))


def first_equal_rows(values: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of finite floats, the first that is equal to it under the coarse and under the fine tolerance.

    Only rows of one group are compared, and `first` names each row's group by the first row in it.
    """

    def coarse_radii(j: int) -> np.ndarray:
        column = values[:, j].astype(np.float64)
        return (column != np.rint(column)) * np.maximum(COARSE * np.abs(column) / 2, NEAR_ZERO)

    def fine_radii(j: int) -> np.ndarray:
        column = values[:, j].astype(np.float64)
        return (column != np.rint(column)) * np.minimum(FINE * np.abs(column), _WIDEST_FINE) / 2

    coarse = linked(first, values, coarse_radii)
    return coarse, tight(coarse, values, fine_radii)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300


def _numbers(label: Hashable) -> Iterator[Any]:
    if isinstance(label, RealRow):
        yield from label.values.tolist()
    elif isinstance(label, tuple):
        for part in label:
            yield from _numbers(part)
    elif _is_number(label):
        yield label


def _shape(label: Hashable) -> Hashable:
    """The label with a blank for each number."""
    if isinstance(label, RealRow):
        return (_NUMBER,) * len(label)
    if isinstance(label, tuple):
        return tuple(map(_shape, label))
    return _NUMBER if _is_number(label) else label
