"""Graphs whose labels are integers, and what igraph's BLISS finds out about them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lgpe_cli.support.own_process import import_igraph

_HEURISTIC = "fsm"
"""Split the first of the smallest cells that have the most neighbour cells."""


@dataclass(frozen=True)
class Coloured:
    """A simple graph with a colour for each node and perhaps each edge. An undirected edge is listed once."""

    edges: np.ndarray
    directed: bool
    colours: np.ndarray
    edge_colours: np.ndarray | None = None

    @property
    def n(self) -> int:
        return len(self.colours)


def generators(g: Coloured) -> np.ndarray:
    plain = _without_edge_colours(g)
    found = _bliss(plain, "automorphism_group")
    return np.array(found, np.int32).reshape(len(found), plain.n)[:, : g.n]


def count(g: Coloured) -> int:
    return int(_bliss(_without_edge_colours(g), "count_automorphisms"))


def canonical_form(g: Coloured) -> bytes:
    plain = _without_edge_colours(g)
    # igraph has changed which way a permutation reads, so let it move the nodes itself.
    nodes = import_igraph().Graph(plain.n)
    nodes.vs["old"] = range(plain.n)
    old = np.array(nodes.permute_vertices(_bliss(plain, "canonical_permutation")).vs["old"], np.int64)
    edges = np.argsort(old)[plain.edges]
    if not g.directed:
        edges.sort(axis=1)
    keys = np.sort(edges[:, 0] * plain.n + edges[:, 1])
    return np.concatenate([[g.n, plain.n], plain.colours[old], keys], dtype=np.int64).tobytes()


def to_igraph(n: int, edges: np.ndarray, directed: bool = False) -> Any:
    return import_igraph().Graph(n, zip(*edges.T.tolist(), strict=True), directed)


def _bliss(g: Coloured, method: str) -> Any:
    ranks = np.unique(g.colours, return_inverse=True)[1]  # BLISS takes only small colours, from 0 up.
    return getattr(to_igraph(g.n, g.edges, g.directed), method)(color=ranks.tolist(), sh=_HEURISTIC)


def _without_edge_colours(g: Coloured) -> Coloured:
    """A node in the middle of each edge takes its colour, moved above those of the nodes."""
    if g.edge_colours is None:
        return g
    tails, heads = g.edges.T
    middles = g.n + np.arange(len(g.edges))
    halves = np.concatenate([np.column_stack([tails, middles]), np.column_stack([middles, heads])])
    middle_colours = g.edge_colours + g.colours.max(initial=0) + 1
    return Coloured(halves, g.directed, np.concatenate([g.colours, middle_colours]))
