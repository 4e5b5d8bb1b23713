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
    while values and not any(map(is_fraction, values)):
        values = set(chain.from_iterable(value for value in values if isinstance(value, tuple)))
    return bool(values)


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
        numbers = np.array([list(_numbers(label)) for label in alike], object)
        for label, coarse_first, fine_first in zip(alike, *_first_alike(numbers), strict=True):
            coarse[label], fine[label] = alike[coarse_first], alike[fine_first]
    return np.fromiter(map(coarse.get, labels), object), np.fromiter(map(fine.get, labels), object)


def _first_alike(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of numbers, the first that is equal to it under the coarse and under the fine tolerance."""
    values = numbers.astype(float)
    real = (values != np.rint(values)).any(axis=0)
    exact_parts = np.where(~real | (np.abs(values) >= _ALL_WHOLE), numbers, np.array(None))
    seen: dict[Hashable, int] = {}
    first = np.array([seen.setdefault(tuple(row), i) for i, row in enumerate(exact_parts.tolist())])
    return first_equal_rows(values[:, real], first)


def first_equal_rows(values: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of finite floats, the first that is equal to it under the coarse and under the fine tolerance.

    Only rows of one group are compared, and `first` names each row's group by the first row in it.
    """
    fractional = values != np.rint(values)
    coarse_radii = fractional * np.maximum(COARSE * np.abs(values) / 2, NEAR_ZERO)
    fine_radii = fractional * np.minimum(FINE * np.abs(values), _WIDEST_FINE) / 2
    coarse = linked(first, values, coarse_radii)
    return coarse, tight(coarse, values, fine_radii)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300


def _numbers(label: Hashable) -> Iterator[Any]:
    if isinstance(label, tuple):
        for part in label:
            yield from _numbers(part)
    elif _is_number(label):
        yield label


def _shape(label: Hashable) -> Hashable:
    """The label with a blank for each number."""
    if isinstance(label, tuple):
        return tuple(map(_shape, label))
    return _NUMBER if _is_number(label) else label
