"""Directed graphs without cycles, such as parse trees and circuits. A model for them may have no meaning on others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from lgpe_cli.graphs.graph import Graph, disjoint_union

_FEWEST_ARCS = 16
"""What fewer arcs have in common may be an accident."""


@dataclass(frozen=True)
class AcyclicShape:
    """What some graphs without directed cycles have in common beside that. In a tree, one of the two is true."""

    one_arc_leaves: bool
    """Whether at most one arc leaves each node."""
    one_arc_arrives: bool

    @classmethod
    def of(cls, graphs: Sequence[Graph]) -> AcyclicShape | None:
        """None unless all are directed, and none has a cycle."""
        if not all(graph.directed for graph in graphs) or sum(graph.m for graph in graphs) < _FEWEST_ARCS:
            return None
        union = disjoint_union([Graph(graph.n, graph.edges, directed=True) for graph in graphs])
        if connected_components(union.sparse(), connection="strong", return_labels=False) < union.n:
            return None
        most_leaving, most_arriving = (np.bincount(ends).max() for ends in union.edges.T)
        return cls(bool(most_leaving == 1), bool(most_arriving == 1))

    def arcs_along(self, edges: np.ndarray) -> np.ndarray:
        """A direction for each of these edges, which have a row each. Those that are too many are left out."""
        arcs = np.sort(edges, axis=1)
        if self.one_arc_leaves:
            arcs = _first_at_each_node(arcs[:, ::-1], end=0)
        return _first_at_each_node(arcs, end=1) if self.one_arc_arrives else arcs


def _first_at_each_node(arcs: np.ndarray, end: int) -> np.ndarray:
    return arcs[np.unique(arcs[:, end], return_index=True)[1]]
