"""The rows of the user's graphs, from which the features of other graphs are drawn.

A model may rely on what all of the user's graphs have: a loop at each node, or one node that is marked as the root.
So the drawn graphs have that too.
"""

from collections.abc import Sequence

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Columns, Role, Tensors
from lgpe_cli.models.inputs import first_row

_FEWEST_SIZES = 3
"""What graphs of so many sizes have in common is no accident."""
_MOST_MARKED_NODES = 2


class RowPool:
    """Of some graphs without types, at least one."""

    def __init__(self, graphs: Sequence[Tensors]) -> None:
        self._unmarked_nodes = [graph.nodes for graph in graphs]
        self._marked_nodes: Columns = {}
        if marked := _marked_nodes(graphs):
            self._unmarked_nodes = [_rows_at(graph.nodes, ~mask) for graph, mask in zip(graphs, marked, strict=True)]
            self._marked_nodes = _rows_at(graphs[0].nodes, marked[0])
        self._edges = [graph.arcs for graph in graphs]
        self._loops: list[Columns] = []
        if _have_all_loops(graphs):
            self._edges = [_rows_at(graph.arcs, ~_are_loops(graph)) for graph in graphs]
            self._loops = [_rows_at(graph.arcs, _are_loops(graph)) for graph in graphs]

    @property
    def marked_count(self) -> int:
        """So many of a drawn graph's nodes are marked. They come first."""
        return _length(self._marked_nodes)

    def for_nodes(self, n: int, rng: np.random.Generator) -> Columns:
        return _joined(self._marked_nodes, random_rows(self._unmarked_nodes, n - self.marked_count, rng))

    def for_arcs(self, graph: Graph, rng: np.random.Generator) -> tuple[np.ndarray, Columns]:
        """The `edge_index`, and the rows for it. The two arcs of an edge get the same."""
        of_edges = random_rows(self._edges, graph.m, rng)
        arcs = of_edges if graph.directed else _joined(of_edges, of_edges)
        if not self._loops:
            return graph.edge_index(), arcs
        loops = np.tile(np.arange(graph.n), (2, 1))
        return np.hstack([graph.edge_index(), loops]), _joined(arcs, random_rows(self._loops, graph.n, rng))


def random_rows(tables: Sequence[Columns], count: int, rng: np.random.Generator) -> Columns:
    """Random rows of one table. They repeat only if no table has enough."""
    lengths = np.array(list(map(_length, tables)))
    if not lengths.any():
        return {name: first_row(column, count) for name, column in tables[0].items()}
    chosen = rng.choice(np.flatnonzero(lengths >= min(count or 1, lengths.max())))
    return _rows_at(tables[chosen], rng.choice(lengths[chosen], count, replace=lengths[chosen] < count))


def _length(table: Columns) -> int:
    return min(map(len, table.values()), default=0)


def _rows_at(table: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def _joined(first: Columns, second: Columns) -> Columns:
    return {name: np.concatenate([first[name], rows]) if name in first else rows for name, rows in second.items()}


def _are_loops(graph: Tensors) -> np.ndarray:
    """For each arc."""
    return graph.edge_index[0] == graph.edge_index[1]


def _have_all_loops(graphs: Sequence[Tensors]) -> bool:
    """Whether each node has one loop, as after `AddSelfLoops`."""
    loops = (np.bincount(graph.edge_index[0, _are_loops(graph)], minlength=graph.n) for graph in graphs)
    return any(graph.n for graph in graphs) and all((counts == 1).all() for counts in loops)


def _marked_nodes(graphs: Sequence[Tensors]) -> list[np.ndarray]:
    """For each node of each graph, whether it is a root or the like; or no list, if none is.

    A column of the features marks a node, or the two ends of a link, if in every graph only those have a 1, or a 0.
    """
    if len({graph.n for graph in graphs}) < _FEWEST_SIZES:
        return []
    flags = list(map(_ones_and_zeros, graphs))
    if len({of_graph.shape[1] for of_graph in flags}) > 1:
        return []
    counts = np.array([of_graph.sum(axis=0) for of_graph in flags])
    is_mark = (counts == counts[0]).all(axis=0) & (counts[0] <= _MOST_MARKED_NODES)
    marked = [of_graph[:, is_mark].sum(axis=1) > 0 for of_graph in flags]
    return marked if 0 < max(map(np.sum, marked)) <= _MOST_MARKED_NODES else []


def _ones_and_zeros(graph: Tensors) -> np.ndarray:
    """A row for each node, which says of each of its features whether it is 1, and whether it is 0."""
    names = sorted(graph.with_role(Role.FEATURE).keys() & graph.nodes.keys())
    features = [graph.nodes[name].reshape(graph.n, graph.nodes[name][:1].size) for name in names]
    return np.hstack([np.zeros((graph.n, 0), bool), *(rows == value for rows in features for value in (1, 0))])
