"""The things that a question splits into classes, and how they follow from the rows that a model returns.

A *partition* is an array with the number of each item's class.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, number, renumbered
from lgpe_cli.graphs.collection import pointers, ranges, recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.outputs import RowKind

RowsByGraph = Mapping[int, np.ndarray]
"""The rows that a model gave some graphs, by the graph's number."""


@dataclass(frozen=True)
class Items:
    """Graphs with the tensors that the model gets. Each is one item, or else each row of its output is."""

    graphs: Sequence[Graph]
    ptr: np.ndarray
    """Where each graph's items start."""
    are_rows: bool
    rounded: frozenset[int] = frozenset()
    """The graphs with real numbers that carry rounding."""
    counted_rows: Sequence[np.ndarray | slice] | None = None
    """For each whole graph, the rows that make its multiset, if not all do."""

    @classmethod
    def whole_graphs(cls, graphs: Sequence[Graph]) -> "Items":
        return cls(graphs, np.arange(len(graphs) + 1), are_rows=False)

    @classmethod
    def rows(cls, graphs: Sequence[Graph], counts: Sequence[int]) -> "Items":
        return cls(graphs, pointers(counts), are_rows=True)

    def __len__(self) -> int:
        return int(self.ptr[-1])

    def graphs_of(self, items: np.ndarray) -> list[int]:
        """The graphs that these items belong to."""
        return np.unique(np.searchsorted(self.ptr, items, side="right") - 1).tolist()

    def of_graphs(self, graphs: Sequence[int]) -> np.ndarray:
        return ranges(self.ptr, np.array(graphs, int))[1]

    def still_together(self, classes: np.ndarray) -> list[int]:
        """The graphs with an item that shares its class."""
        return self.graphs_of(recurring(classes))

    def classes_of_rows(self, classes: np.ndarray, outputs: RowsByGraph) -> np.ndarray:
        """For each row of the outputs, the class of the item that it belongs to."""
        of_items = classes[self.of_graphs(list(outputs))]
        return of_items if self.are_rows else np.repeat(of_items, [len(rows) for rows in outputs.values()])

    def refined(self, classes: np.ndarray, outputs: RowsByGraph, row_classes: np.ndarray) -> np.ndarray:
        """The classes, split by those of the outputs' rows. A whole graph goes by the multiset of its rows.

        Items of other graphs are split from them, and so must not share a class with them unless that is wanted.
        """
        counts = [len(rows) for rows in outputs.values()]
        if not self.are_rows and (set(counts) != {1} or self.counted_rows):
            parts = np.split(row_classes, np.cumsum(counts)[:-1])
            if self.counted_rows:
                parts = [part[self.counted_rows[graph]] for graph, part in zip(outputs, parts, strict=True)]
            row_classes = in_order(np.sort(part).tobytes() for part in parts)
        within = np.zeros(len(classes), np.int64)
        within[self.of_graphs(list(outputs))] = row_classes + 1
        return renumbered(number(classes, within)[0])

    def refined_by_equality(self, classes: np.ndarray, outputs: RowsByGraph) -> np.ndarray:
        """The classes, split wherever the rows differ in any bit."""
        if not outputs:
            return classes
        rows = np.ascontiguousarray(stacked(list(outputs.values())) + 0)  # Adding 0 turns -0.0 into 0.0.
        as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel() if rows.size else np.zeros(len(rows))
        return self.refined(classes, outputs, np.unique(as_bytes, return_inverse=True)[1])

    def set_apart(self, classes: np.ndarray, graphs: Sequence[int]) -> np.ndarray:
        """With a class of its own for each item of these graphs."""
        chosen = np.zeros(len(classes), bool)
        chosen[self.of_graphs(graphs)] = True
        return renumbered(each_alone(classes, chosen))


def each_alone(classes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """With a class of its own for each chosen item."""
    return number(classes, np.where(chosen, np.arange(len(classes)), -1))[0]


def split_items(coarse: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The items of those classes of `coarse` that the other partition splits."""
    fine = number(coarse, other)[0]
    return np.flatnonzero(np.bincount(fine)[fine] != np.bincount(coarse)[coarse])


def stacked(outputs: Sequence[np.ndarray]) -> np.ndarray:
    """The rows of all outputs. If their widths differ, the narrower get zeros, and a last column tells the width."""
    widths = [rows.shape[1] for rows in outputs]
    if len(set(widths)) == 1:
        return np.concatenate(outputs)
    padded = np.concatenate([np.pad(rows, ((0, 0), (0, max(widths) - rows.shape[1]))) for rows in outputs])
    return np.column_stack([padded, np.repeat(widths, [len(rows) for rows in outputs])])


def in_first_numbering(row_kind: RowKind, rows: np.ndarray, new: np.ndarray | None = None) -> np.ndarray:
    """The rows of a run in which node v had the number `new[v]`. Rows whose order is the model's affair are sorted."""
    if row_kind in (RowKind.ARC, RowKind.OTHER):
        return np.sort(rows, axis=0)
    return rows[new] if row_kind is RowKind.NODE and new is not None else rows
