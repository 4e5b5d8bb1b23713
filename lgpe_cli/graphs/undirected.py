"""The tensors of a graph whose direction is to be ignored, so that a model gets the graph that a test does."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lgpe_cli.graphs.reals import FINE
from lgpe_cli.graphs.tensors import Columns, Role, Tensors
from lgpe_cli.graphs.typed import TypedTensors, belongs_to, store_name


def with_reverse_arcs(tensors: Tensors) -> Tensors:
    """Each arc that has no reverse gets one, with its attributes. A relation between two types can hold none."""
    lacking = np.concatenate([arcs[_lack_reverse(tensors, arcs)] for arcs in _reversible_arcs(tensors)])
    if len(lacking):
        edge_index = np.concatenate([tensors.edge_index, tensors.edge_index[::-1, lacking]], axis=1)
        order = np.concatenate([np.arange(tensors.arc_count), lacking])
        tensors = replace(tensors.with_arcs_in(order), edge_index=edge_index)
    return replace(tensors, must_be_undirected=True)


def remaining_direction(tensors: Tensors) -> str:
    """What still has a direction after `with_reverse_arcs`, and what to do about it; or no text."""
    for name in sorted(tensors.arcs.keys() - tensors.with_role(Role.FEATURE).keys()):
        return f"{name} is no plain feature, and so has no value for a reversed arc; delete it"
    for name, matrix in tensors.pairs.items():
        if not _are_equal(matrix, matrix.swapaxes(0, 1)):
            return f"{name} is not symmetric; make it so"
    if not isinstance(tensors, TypedTensors):
        return _unlike_reverse(tensors.edge_index, tensors.arcs)
    has_no_reverse = _lack_reverse(tensors, np.arange(tensors.arc_count))
    for relation in tensors.relations:
        arcs = tensors.members(relation)
        if has_no_reverse[arcs].any():
            return f"{store_name(relation)} joins two types, and can hold no reversed arc; add those by ToUndirected()"
        columns = {name: x for name, x in tensors.arcs.items() if belongs_to(name, relation)}
        if relation[0] == relation[2] and (cause := _unlike_reverse(tensors.edge_index[:, arcs], columns)):
            return cause
    return ""


def _reversible_arcs(tensors: Tensors) -> Iterator[np.ndarray]:
    """All arcs; or in a typed graph, those of each relation within one type."""
    if not isinstance(tensors, TypedTensors):
        yield np.arange(tensors.arc_count)
        return
    yield np.arange(0)
    yield from (tensors.members(relation) for relation in tensors.relations if relation[0] == relation[2])


def _lack_reverse(tensors: Tensors, arcs: np.ndarray) -> np.ndarray:
    """For each of these arcs, whether its reverse is missing among them."""
    tails, heads = tensors.edge_index[:, arcs].astype(np.int64)
    return ~np.isin(heads * tensors.n + tails, tails * tensors.n + heads)


def _unlike_reverse(edge_index: np.ndarray, columns: Columns) -> str:
    """How the arcs differ from their reverses, if they do. Repeated arcs are paired by their attributes."""
    tails, heads = edge_index
    rows = [x.reshape(len(x), -1) for x in columns.values() if x.size]
    has_repeats = len(np.unique(tails.astype(np.int64) << 32 | heads)) < len(tails)
    ties = [entries for x in rows for entries in x.T] if has_repeats else []
    forwards, backwards = np.lexsort([*ties, heads, tails]), np.lexsort([*ties, tails, heads])
    if not np.array_equal(edge_index[:, forwards], edge_index[::-1, backwards]):
        return "some arc is listed more often than its reverse; merge the two directions by to_undirected"
    for name, column in columns.items():
        if not _are_equal(column[forwards], column[backwards]):
            return f"{name} differs between an arc and its reverse; merge the two by to_undirected"
    return ""


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    """But for the rounding of real numbers."""
    return np.allclose(first, second, rtol=FINE if first.dtype.kind == "f" else 0, atol=0, equal_nan=True)
