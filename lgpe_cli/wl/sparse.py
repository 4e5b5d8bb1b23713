"""Colour refinement on the disjoint union of graphs, without randomness."""

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl.colouring import Colouring, row_multisets
from lgpe_cli.wl.method import Extent, Test
from lgpe_cli.wl.refine import Refined, Stop, on_nodes
from lgpe_cli.wl.types import Links, link_list, node_types
from lgpe_cli.wl.worklist import refine_by_worklist

_BYTES_PER_NODE = 120
_BYTES_PER_EDGE = 130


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
    return refine_by_worklist(links, colours, count, limit, ends_at_split)
