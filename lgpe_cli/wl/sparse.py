"""Colour refinement on the disjoint union of graphs, without randomness."""

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.wl.colouring import Colouring, row_multisets
from lgpe_cli.wl.method import Extent, Test
from lgpe_cli.wl.refine import Refined, Stop, on_nodes
from lgpe_cli.wl.types import Links, link_list, node_types
from lgpe_cli.wl.worklist import refine_by_worklist

_BYTES_PER_NODE = 120
_BYTES_PER_EDGE = 130
FEW_NODES = 400
"""Up to so many nodes in all, the definition takes milliseconds, and spares a first run the worklist's compiling."""


def memory(test: Test, extent: Extent) -> float:
    return _BYTES_PER_NODE * extent.graphs * extent.nodes + _BYTES_PER_EDGE * extent.edges


def refine_sparse(graphs: Collection, codes: Codes | None, both_ways: bool, rounds: int | None, stop: Stop) -> Refined:
    """Refine graphs of one size. A node sees its out-neighbours, or with `both_ways` the arcs in both directions."""
    colours, count = node_types(graphs, codes)
    b, n = colours.shape
    first_split = 0 if len(set(row_multisets(colours))) > 1 else None
    ends_at_split = b == 2 and stop is not Stop.WHEN_STABLE
    if not (ends_at_split and first_split == 0):
        limit = b * n if rounds is None else min(rounds, b * n)
        count, done = _refine(link_list(graphs, both_ways), colours, count, limit, ends_at_split)
        if ends_at_split:
            first_split = done
    classes = in_order(row_multisets(colours))
    last = Colouring.of(colours, count)
    return Refined(classes, first_split if classes.any() else None, last, on_nodes(last))


def _refine(links: Links, colours: np.ndarray, count: int, limit: int, ends_at_split: bool) -> tuple[int, int]:
    """Refine `colours` (b, n) in place until stable, `limit` rounds, or a pair's split. Returns count and rounds."""
    u, _, kinds = links
    if count == 1 and not kinds.any() and np.ptp(np.bincount(u, minlength=colours.size)) == 0:  # Regular graphs.
        return count, 0
    method = _by_definition if colours.size <= FEW_NODES else refine_by_worklist
    return method(links, colours, count, limit, ends_at_split)


def _by_definition(links: Links, colours: np.ndarray, count: int, limit: int, ends_at_split: bool) -> tuple[int, int]:
    u, v, kinds = links
    flat = colours.reshape(-1)
    degrees = np.bincount(u, minlength=len(flat))
    order = np.argsort(u, kind="stable")
    u, v = u[order], v[order]
    # Row u holds what node u sees. Its own colour is made negative, and the padding is −1, to keep all three apart.
    columns = 1 + np.arange(len(u)) - pointers(degrees)[u]
    offsets = kinds[order].astype(np.int64) * len(flat)
    seen = np.full((len(flat), 1 + degrees.max()), -1, np.int64)
    for done in range(1, limit + 1):
        seen[:, 0] = -2 - flat
        seen[u, columns] = offsets + flat[v]
        finer = in_order(row_multisets(seen))
        finer_count = int(finer.max()) + 1
        if finer_count == count:
            return count, done
        flat[:] = finer
        count = finer_count
        if ends_at_split and len(set(row_multisets(colours))) > 1:
            return count, done
    return count, limit
