"""Tests that pass messages along a graph's triangles, cycles and cliques."""

from collections.abc import Sequence
from functools import partial
from itertools import permutations

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.substructures import cliques, cycles
from lgpe_cli.wl.fingerprint import borrowed_hash
from lgpe_cli.wl.method import Reach, Takes, Theorem, built_in
from lgpe_cli.wl.structure import (
    BYTES_PER_CELL,
    BYTES_PER_ENTRY,
    Relation,
    Skeleton,
    Spans,
    Structure,
    least_memory,
    refine_cells,
    rows_of,
)

_LARGEST_CLIQUE = 64


def edge_based(skeleton: Skeleton, _: int, memory: float) -> Structure:
    """c(u, v) ← (c(u, v), {{c(u, w)}}, {{c(v, w)}}, {{(c(u, w), c(v, w))}}), over the w for which those are links.

    A link starts from its kind and the types of its ends. A cell for each node keeps that of an isolated one in sight.
    """
    n, tails, heads, ptr = skeleton.graph.n, skeleton.tails, skeleton.heads, skeleton.ptr
    links = np.arange(len(tails))
    relations: list[Relation | Spans] = [
        Spans("out of the tail", rows_of(links, ptr[tails], ptr[tails + 1])),
        Spans("out of the head", rows_of(links, ptr[heads], ptr[heads + 1])),
    ]
    for triangles in cycles(skeleton.graph, 3, False, np.full(4, 6 * 3 * BYTES_PER_ENTRY, float), memory):
        for u, v, w in permutations(triangles.T):
            relations.append(
                Relation("triangle", rows_of(skeleton.link(u, v), skeleton.link(u, w), skeleton.link(v, w)))
            )

    def locate(cell: int) -> tuple[int, ...]:
        return (int(tails[cell]), int(heads[cell])) if cell < len(links) else (cell - len(links),)

    of_links = np.column_stack([skeleton.kinds + 1, skeleton.types[tails], skeleton.types[heads]])
    of_nodes = np.column_stack([np.zeros(n, np.int32), skeleton.types, skeleton.types])
    return Structure(np.concatenate([of_links, of_nodes]), relations, locate, owners=np.append(tails, np.arange(n)))


def loopy(skeleton: Skeleton, r: int, memory: float) -> Structure:
    """1-WL, and the sequences of colours round each cycle of up to r + 2 nodes through the node, in both directions."""
    g = skeleton.graph
    relations = [Relation("neighbour", rows_of(skeleton.tails, skeleton.heads), skeleton.kinds[:, None].copy())]
    lengths = np.arange(min(r + 2, g.n) + 1.0)
    entries_each = 2 * lengths * lengths * (2 if skeleton.labelled else 1)
    for found in cycles(g, r + 2, False, BYTES_PER_ENTRY * entries_each, memory):
        length = found.shape[1]
        turns = (np.arange(length)[:, None] + np.arange(length)) % length
        rows = np.take(found, np.concatenate([turns, turns[:, ::-1]]), axis=1).reshape(-1, length)
        labels = skeleton.kinds[skeleton.link(rows, np.roll(rows, -1, axis=1))] if skeleton.labelled else None
        relations.append(Relation(length, rows, labels))
    return Structure(skeleton.types[:, None], relations, lambda cell: (cell,), owners=np.arange(g.n))


def clique_complex(skeleton: Skeleton, _: int, memory: float) -> Structure:
    """A cell for each clique, whose boundary is the cliques of one node less."""
    g = skeleton.graph
    blocks = [g.edges, *cliques(g, _bytes_per_cell(_LARGEST_CLIQUE), memory)]
    starts = g.n + pointers([len(block) for block in blocks])
    boundaries = [g.edges]
    for faces, start, block in zip(blocks, starts, blocks[1:], strict=False):
        size = block.shape[1]
        without_one = np.array([np.delete(np.arange(size), i) for i in range(size)])
        boundaries.append(start + _positions(block[:, without_one], faces))
    return _complex(skeleton, blocks, boundaries, [block.shape[1] - 1 for block in blocks])


def ring_complex(skeleton: Skeleton, k: int, memory: float) -> Structure:
    """A cell for each node, edge and induced cycle of up to k nodes, whose boundary is its edges."""
    g = skeleton.graph
    rings = cycles(g, k, True, _bytes_per_cell(min(k, g.n)), memory)
    boundaries = [g.edges]
    for block in rings:
        ends = np.sort(np.stack([block, np.roll(block, -1, axis=1)], axis=-1), axis=-1)
        boundaries.append(g.n + _positions(ends, g.edges))
    return _complex(skeleton, [g.edges, *rings], boundaries, [1] + [2] * len(rings))


def _complex(
    skeleton: Skeleton, blocks: Sequence[np.ndarray], boundaries: Sequence[np.ndarray], dimensions: Sequence[int]
) -> Structure:
    """A cell sees the colours of its boundary, and {{(a cell that shares a coface with it, that coface)}}.

    After the nodes come the cells of the `blocks`, which list their nodes, starting with the edges.
    """
    g = skeleton.graph
    starts = g.n + pointers([len(block) for block in blocks])
    first = np.zeros((starts[-1], 2), np.int32)
    first[: g.n, 1] = skeleton.types
    first[g.n : g.n + g.m, 1] = skeleton.kinds[skeleton.link(*g.edges.T)]
    relations = []
    for start, boundary, dimension in zip(starts, boundaries, dimensions, strict=False):
        cells = start + np.arange(len(boundary))[:, None]
        first[cells, 0] = dimension
        one, other = np.array(list(permutations(range(boundary.shape[1]), 2))).T
        boundary = boundary.astype(np.int32)
        relations.append(Relation("boundary", rows_of(cells, boundary)))
        relations.append(Relation("coface", rows_of(boundary[:, one], boundary[:, other], cells)))

    def locate(cell: int) -> tuple[int, ...]:
        block = int(np.searchsorted(starts, cell, side="right")) - 1
        return (cell,) if cell < g.n else tuple(blocks[block][cell - starts[block]].tolist())

    return Structure(first, relations, locate, owners=np.arange(g.n))


def _bytes_per_cell(largest: int) -> np.ndarray:
    """By the size of its boundary: the cell, its rows of both relations, and the search for its faces."""
    sizes = np.arange(largest + 1.0)
    return BYTES_PER_CELL + BYTES_PER_ENTRY * (4 * sizes + 3 * sizes * (sizes - 1))


def _positions(wanted: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Where each of the `wanted` rows, on the last axis, stands in `table`."""
    codes, count = number(*np.concatenate([table, wanted.reshape(-1, table.shape[1])]).T)
    position = np.empty(count, np.int32)
    position[codes[: len(table)]] = np.arange(len(table))
    return position[codes[len(table) :]].reshape(wanted.shape[:-1])


_on_cells = partial(
    built_in,
    takes=Takes.ABSOLUTE,
    reach=Reach.ONE_COMPONENT,
    memory=least_memory,
    fingerprint=borrowed_hash,
    screen_from=0,
    isomorphism_from=0,
)
_EDGES = "Barceló et al. 2025"
_LOOPS = "Paolino et al. 2024"
_SIMPLICES = "Bodnar et al. 2021, Weisfeiler and Lehman Go Topological"
_CELLS = "Bodnar et al. 2021, Weisfeiler and Lehman Go Cellular"

METHODS = (
    _on_cells(
        "edge-wl",
        "on arcs uv: the arcs out of u, those out of v, and {{(c(u,w), c(v,w))}} over common neighbours w",
        partial(refine_cells, edge_based, ""),
        source=_EDGES,
        bounds="EB-GNN",
        theorems=(Theorem("1-wl", "edge-wl", _EDGES, directed=True), Theorem("edge-wl", "3-wl", _EDGES)),
    ),
    _on_cells(
        "loopy-wl:r",
        "1-wl, and the sequences of colours round each cycle of up to r + 2 nodes through the node",
        partial(refine_cells, loopy, ""),
        source=_LOOPS,
        bounds="r-ℓGIN without the distances from the centre, which its authors' code adds",
        theorems=(
            Theorem("1-wl", "loopy-wl:r", _LOOPS, directed=True),
            Theorem("loopy-wl:1", "loopy-wl:2", _LOOPS),
            Theorem("loopy-wl:2", "3-wl", "every image of a cycle of up to four nodes has treewidth 2 at most"),
        ),
        least_number=0,
        examples=(1, 2),
    ),
    _on_cells(
        "simplicial-wl",
        "on all cliques: the colours of the boundary, and {{(a clique that shares a coface, that coface)}}",
        partial(refine_cells, clique_complex, "clique"),
        source=_SIMPLICES,
        bounds="SIN and MPSN on the clique complex, without orientations",
        theorems=(Theorem("1-wl", "simplicial-wl", _SIMPLICES),),
        directed=False,
    ),
    _on_cells(
        "cell-wl:k",
        "as simplicial-wl, on nodes, edges and induced cycles of up to k nodes",
        partial(refine_cells, ring_complex, "cell"),
        source=_CELLS,
        bounds="CIN with rings of up to k nodes",
        theorems=(
            Theorem("1-wl", "cell-wl:k", _CELLS),
            Theorem("cell-wl:4", "cell-wl:6", "a cycle's first round tells its length"),
        ),
        least_number=3,
        examples=(4, 6),
        directed=False,
    ),
)
