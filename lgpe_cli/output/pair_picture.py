"""Two graphs side by side, laid out alike or at their own positions, with what differs marked."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lgpe_cli.graphs.alignment import align
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.output.export import node_names

_NAMED_NODES = 60
_STRESS_NODES = 300
"""Up to this size the layout keeps distances, which takes n² memory and more time than springs."""
_BEND = 0.75
"""Distances are raised to this power, so that three nodes do not line up and hide an edge under two others."""
_SHARED, _DIFFERENT, _MARK = "#B8B8B8", "#D55E00", "black"
_CAPTION_WIDTH = 130

NO_COLOUR = -1
"""For every node, if the test has no colours of nodes."""


@dataclass(frozen=True)
class Panel:
    graph: Graph
    colours: np.ndarray
    """A number for each node, from one table for both panels."""
    marked: Sequence[int] = ()
    """The nodes of the witness."""


def pair_picture(first: Panel, second: Panel, title: str, caption: str) -> Figure:
    places = np.arange(first.graph.n), align(first.graph, second.graph)
    directed = first.graph.directed or second.graph.directed
    edges = [_placed_edges(panel.graph, own, directed) for panel, own in zip((first, second), places, strict=True)]
    size = max(first.graph.n, second.graph.n)
    positions = [points for panel in (first, second) if (points := _positions(panel.graph)) is not None]
    has_positions = len(positions) == 2
    if has_positions:
        points_by_side = [_in_a_plane(points, own, size) for points, own in zip(positions, places, strict=True)]
    else:
        points_by_side = [_layout(size, *edges)] * 2
    distinct = np.unique(np.concatenate([first.colours, second.colours]))
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    for side, (axes, panel) in enumerate(
        zip(figure.subplots(1, 2, sharex=True, sharey=True), (first, second), strict=True)
    ):
        points, only_here = points_by_side[side], edges[side] - edges[1 - side]
        axes.set_title(
            f"{'AB'[side]}: {len(only_here)} of {len(edges[side])} edges are not in {'BA'[side]}", fontsize=10
        )
        axes.set(xticks=[], yticks=[], xmargin=0.07, ymargin=0.07)
        if has_positions:  # One scale for both axes and both graphs, so that lengths and angles compare.
            reach = 1.1 * np.abs(points_by_side).max() or 1
            axes.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))
        _draw_edges(axes, points, edges[side] - only_here, directed, _SHARED, 0.8)
        _draw_edges(axes, points, only_here, directed, _DIFFERENT, 2)
        marked = set(places[side][list(panel.marked)].tolist())
        _draw_edges(axes, points, {edge for edge in edges[side] - only_here if marked >= set(edge)}, directed, _MARK, 2)
        _draw_nodes(axes, points[places[side]], panel, distinct)
    figure.suptitle(f"{title}\n{textwrap.fill(caption, _CAPTION_WIDTH)}".strip(), parse_math=False, fontsize=11)
    figure.legend(
        handles=_legend(first, second, int((distinct != NO_COLOUR).sum())),
        loc="outside lower center",
        ncols=4,
        frameon=False,
    )
    return figure


def _placed_edges(g: Graph, places: np.ndarray, directed: bool) -> set[tuple[int, int]]:
    ends = places[g.arcs()] if directed else np.sort(places[g.edges], axis=1)
    return {(u, v) for u, v in ends.tolist()}


def _positions(g: Graph) -> np.ndarray | None:
    """A point in two or three dimensions for each node, if the graph came with those."""
    for points in g.tensors.with_role(Role.POSITION).values() if g.tensors and g.n else ():
        if points.shape in ((g.n, 2), (g.n, 3)) and np.isfinite(points).all():
            return points.astype(float)
    return None


def _in_a_plane(points: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
    """A point for each place, about the origin. Nodes in space are seen from the side on which they spread most."""
    points = points - points.mean(axis=0)
    if points.shape[1] == 3 and np.ptp(points[:, 2]) > 0:
        points = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, ::-1]
    by_place = np.zeros((size, 2))
    by_place[places] = points[:, :2]
    return by_place


def _layout(n: int, first: set[tuple[int, int]], second: set[tuple[int, int]]) -> np.ndarray:
    """One position for each place. The shared edges are the shorter, so they shape the picture."""
    both = nx.empty_graph(n)
    both.add_edges_from(sorted(first ^ second), length=2, pull=0.5)
    both.add_edges_from(sorted(first & second), length=1, pull=1)
    positions = nx.spring_layout(both, weight="pull", seed=0)
    if 1 < n <= _STRESS_NODES and nx.is_connected(both):
        lengths = nx.shortest_path_length(both, weight="length")
        distances = {u: {v: length**_BEND for v, length in row.items()} for u, row in lengths}
        positions = nx.kamada_kawai_layout(both, distances, positions)
    return _spread_out(np.array([positions[v] for v in range(n)]).reshape(n, 2))


def _spread_out(points: np.ndarray) -> np.ndarray:
    """Push apart the nodes of a small graph that lie on each other, as twins do."""
    if not 1 < len(points) <= _STRESS_NODES:
        return points
    room = 0.9 / np.sqrt(len(points))
    points = points + np.random.default_rng(0).normal(0, room / 100, points.shape)
    for _ in range(50):
        apart = points[:, None] - points
        distance = np.linalg.norm(apart, axis=2, keepdims=True) + np.eye(len(points))[..., None]
        points = points + (apart / distance * np.maximum(room - distance, 0)).sum(axis=1) / 4
    return points


def _draw_edges(
    axes: Axes, points: np.ndarray, edges: set[tuple[int, int]], directed: bool, colour: str, width: float
) -> None:
    if not edges:
        return
    ends = points[np.array(sorted(edges))]
    if directed:
        arrows = 0.92 * (ends[:, 1] - ends[:, 0])
        axes.quiver(*ends[:, 0].T, *arrows.T, angles="xy", scale_units="xy", scale=1, width=width / 300, color=colour)
    else:
        axes.add_collection(LineCollection(list(ends), colors=colour, linewidths=width, zorder=1))


def _draw_nodes(axes: Axes, points: np.ndarray, panel: Panel, distinct: np.ndarray) -> None:
    index = np.searchsorted(distinct, panel.colours)
    if len(distinct) <= 8:
        shades = matplotlib.colormaps["Set2"](index)
    else:
        shades = matplotlib.colormaps["turbo"](0.1 + 0.8 * index / (len(distinct) - 1))
    named = panel.graph.n <= _NAMED_NODES
    size = 230 if named else 30
    axes.scatter(points[:, 0], points[:, 1], c=shades, s=size, edgecolors="white", zorder=2)
    marked = points[list(panel.marked)]
    axes.scatter(
        marked[:, 0], marked[:, 1], s=size + 250, facecolors="none", edgecolors=_MARK, linewidths=2.2, zorder=3
    )
    for v, name in enumerate(node_names(panel.graph)):
        if named or v in panel.marked:
            axes.text(
                points[v, 0], points[v, 1], str(name), ha="center", va="center", fontsize=7, parse_math=False, zorder=4
            )


def _legend(first: Panel, second: Panel, colours: int) -> list[Line2D]:
    handles = [
        Line2D([], [], color=_SHARED, label="in both"),
        Line2D([], [], color=_DIFFERENT, linewidth=2, label="in one only, under the best matching found"),
    ]
    if colours:
        label = f"fill: the test's final colour, of {colours}"
        handles.append(Line2D([], [], color="grey", marker="o", linestyle="", label=label))
    if first.marked or second.marked:
        ring = {"marker": "o", "markersize": 11, "markerfacecolor": "none", "markeredgewidth": 2}
        handles.append(Line2D([], [], color=_MARK, linestyle="", label="the witness", **ring))  # type: ignore[arg-type]
    return handles
