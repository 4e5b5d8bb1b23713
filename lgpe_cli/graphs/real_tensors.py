"""Real numbers among a graph's tensors. They carry the rounding of float32, however they are stored.

Features that differ only by rounding are made equal, by the tolerances of `reals.py`. Positions and vectors cannot be
treated so, since turning a graph changes them by more than that.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.graphs.reals import NEAR_ZERO, first_equal_rows
from lgpe_cli.graphs.tensors import GEOMETRIC_ROLES, Role, Tensors

_ROUNDING_UNIT = 2.0**-23


@dataclass(frozen=True)
class GroupedTensors:
    """The same graphs twice, with each row of real features replaced by the first that counts as equal to it."""

    fine: list[Tensors]
    coarse: list[Tensors] | None
    """None if both tolerances group the rows alike."""


def fractional_attributes(graph: Tensors, *roles: Role) -> list[str]:
    """The names of the attributes with one of these roles that hold a finite number which is not whole."""
    return [name for name, array in graph.with_role(*roles).items() if _has_fractions(array)]


def grouped_features(graphs: Sequence[Tensors]) -> GroupedTensors:
    """Each attribute is grouped by itself, so that one which a model ignores cannot keep two rows apart."""
    names = {name for graph in graphs for name in fractional_attributes(graph, Role.FEATURE)}
    coarse: list[dict[str, np.ndarray]] = [{} for _ in graphs]
    fine: list[dict[str, np.ndarray]] = [{} for _ in graphs]
    tolerances_agree = True
    for name in names:
        for tables in _tables_by_width(graphs, name):
            rows = np.concatenate(list(tables.values()), dtype=np.float64)
            coarse_first, fine_first = _first_equal(rows)
            tolerances_agree &= np.array_equal(coarse_first, fine_first)
            ends = np.cumsum([len(table) for table in tables.values()])[:-1]
            fine_parts = np.split(rows[fine_first], ends)
            coarse_parts = (
                fine_parts if np.array_equal(coarse_first, fine_first) else np.split(rows[coarse_first], ends)
            )
            for i, coarse_rows, fine_rows in zip(tables, coarse_parts, fine_parts, strict=True):
                shape = graphs[i].attributes[name].shape
                coarse[i][name], fine[i][name] = coarse_rows.reshape(shape), fine_rows.reshape(shape)
    return GroupedTensors(
        list(map(Tensors.with_attributes, graphs, fine)),
        None if tolerances_agree else list(map(Tensors.with_attributes, graphs, coarse)),
    )


def moved_by_rounding(graph: Tensors, units: float, salt: int) -> Tensors:
    """With each real number moved by up to so many of its rounding units. With one salt, equal numbers move alike.

    A coordinate has the unit of the graph's largest. A feature close to 0 may be nothing but rounding.
    """
    moved = {}
    for name in fractional_attributes(graph, Role.FEATURE, Role.EIGENVECTORS):
        values = graph.attributes[name]
        sizes = np.abs(np.nan_to_num(values, posinf=0, neginf=0))
        reach = np.where(sizes < NEAR_ZERO, sizes, units * _ROUNDING_UNIT * sizes) * (values != np.rint(values))
        moved[name] = values + reach * _random_function(values, salt)
    for name in fractional_attributes(graph, *GEOMETRIC_ROLES):
        values = graph.attributes[name]
        moved[name] = values + units * _ROUNDING_UNIT * np.abs(values).max() * _random_function(values, salt)
    return graph.with_attributes(moved)


def _has_fractions(array: np.ndarray) -> bool:
    return array.dtype.kind == "f" and bool((np.abs(np.modf(array)[0]) > 0).any())


def _tables_by_width(graphs: Sequence[Tensors], name: str) -> list[dict[int, np.ndarray]]:
    """The attribute as a table of rows, by the number of its graph. Only rows of one width can be equal."""
    by_width: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
    for i, graph in enumerate(graphs):
        array = graph.attributes.get(name)
        if array is not None and array.size and array.dtype.kind == "f":
            row_count = graph.n**2 if name in graph.pairs else 1 if name in graph.graph_attributes else len(array)
            table = array.reshape(row_count, -1)
            by_width[table.shape[1]][i] = table
    return list(by_width.values())


def _first_equal(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first that equals it under the coarse and the fine tolerance. NaN and ∞ equal nothing."""
    finite = np.isfinite(rows).all(axis=1)
    if finite.all():
        return first_equal_rows(rows, np.zeros(len(rows), np.int64))
    groups = np.where(finite, finite.argmax(), np.arange(len(rows)))
    return first_equal_rows(np.where(finite[:, None], rows, 0), groups)


def _random_function(values: np.ndarray, salt: int) -> np.ndarray:
    """A number between -1 and 1 for each value."""
    bits = np.ascontiguousarray(values, np.float64).ravel().view(np.uint64)
    return (mix(bits ^ np.uint64(salt)).view(np.int64) / 2.0**63).reshape(values.shape)
