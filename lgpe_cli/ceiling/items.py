"""The things that a question splits into classes, and how they follow from the rows that a model returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, number, renumbered
from lgpe_cli.graphs.collection import pointers, ranges, recurring
from lgpe_cli.graphs.graph import Graph


@dataclass(frozen=True)
class Items:
    """Graphs that have been given their tensors. Each is one item, or else each row of its output is."""

    graphs: Sequence[Graph]
    ptr: np.ndarray
    """Where each graph's items start."""
    by_row: bool

    @classmethod
    def whole(cls, graphs: Sequence[Graph]) -> "Items":
        return cls(graphs, np.arange(len(graphs) + 1), by_row=False)

    @classmethod
    def rows(cls, graphs: Sequence[Graph], counts: Sequence[int]) -> "Items":
        return cls(graphs, pointers(counts), by_row=True)

    def __len__(self) -> int:
        return int(self.ptr[-1])

    def owners(self, items: np.ndarray) -> list[int]:
        """The graphs that these items belong to."""
        return np.unique(np.searchsorted(self.ptr, items, side="right") - 1).tolist()

    def of_graphs(self, graphs: Sequence[int]) -> np.ndarray:
        return ranges(self.ptr, np.array(graphs, int))[1]

    def still_together(self, classes: np.ndarray) -> list[int]:
        """The graphs with an item that shares its class."""
        return self.owners(recurring(classes))

    def split_between(self, coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
        """The items whose coarse class is not one fine class."""
        return np.flatnonzero(np.bincount(fine)[fine] != np.bincount(coarse)[coarse])

    def classes_of_rows(self, classes: np.ndarray, graphs: Sequence[int], counts: Sequence[int]) -> np.ndarray:
        """For each of so many rows of each of these graphs, the class of the item that it belongs to."""
        own = classes[self.of_graphs(graphs)]
        return own if self.by_row else np.repeat(own, counts)

    def refined(
        self, classes: np.ndarray, graphs: Sequence[int], counts: Sequence[int], rows: np.ndarray
    ) -> np.ndarray:
        """The classes, split by those of the rows of these graphs. A whole graph goes by the multiset of its rows.

        Items of other graphs are split from them, and so must not share a class with them unless that is wanted.
        """
        if not self.by_row and set(counts) != {1}:
            rows = in_order(np.sort(own).tobytes() for own in np.split(rows, np.cumsum(counts)[:-1]))
        within = np.zeros(len(classes), np.int64)
        within[self.of_graphs(graphs)] = rows + 1
        return renumbered(number(classes, within)[0])

    def set_apart(self, classes: np.ndarray, graphs: Sequence[int]) -> np.ndarray:
        """With a class of its own for each item of these graphs."""
        within = np.zeros(len(classes), np.int64)
        own = self.of_graphs(graphs)
        within[own] = own + 1
        return renumbered(number(classes, within)[0])
