"""Colour refinement on the disjoint union of graphs, without randomness."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, number
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl.colouring import Colouring, row_multisets
from lgpe_cli.wl.method import Extent, Problem, Test
from lgpe_cli.wl.refine import Refined, Stop, on_nodes, wanted_rounds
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
    if stop is not Stop.AT_START and not (ends_at_split and first_split == 0):
        limit = b * n if rounds is None else min(rounds, b * n)
        count, done = _refine(link_list(graphs, both_ways), colours, count, limit, ends_at_split)
        if ends_at_split:
            first_split = done
    classes = in_order(row_multisets(colours))
    last = Colouring.of(colours, count)
    refinement = on_nodes(last)
    if stop is Stop.AT_START:
        refinement = replace(refinement, exact_round=partial(_one_round, link_list(graphs, both_ways), b))
    return Refined(classes, first_split if classes.any() else None, last, refinement)


def node_colours(problem: Problem) -> Iterator[np.ndarray]:
    """The colours under `1-wl` of the nodes of one graph, at the rounds that `problem` asks for."""
    rounds = problem.settings.rounds
    done = refine_sparse(problem.graphs, problem.codes, True, rounds, problem.stop)
    return (found.last.colours[0] for found in wanted_rounds(done, problem.rng, rounds, problem.stop) if found.last)


def _one_round(links: Links, graphs: int, state: Colouring) -> Colouring | None:
    """`links` are those of all the graphs, of which `state` may have dropped some."""
    n = state.colours.shape[1]
    if len(state.members) < graphs:
        u, v, kinds = links
        place = np.full((graphs, n), -1, np.int32)
        place[state.members] = np.arange(state.colours.size).reshape(-1, n)
        u, v = place.take(u), place.take(v)
        links = u[u >= 0], v[u >= 0], kinds[u >= 0]
    colours, count = number(state.colours)
    finer, _ = _refine(links, colours, count, 1, False)
    return None if finer == count else replace(state, colours=colours, count=finer)


def _refine(links: Links, colours: np.ndarray, count: int, limit: int, ends_at_split: bool) -> tuple[int, int]:
    """Refine `colours` (b, n) in place until stable, `limit` rounds, or a pair's split. Returns count and rounds."""
    u, _, kinds = links
    if count == 1 and not kinds.any() and np.ptp(np.bincount(u, minlength=colours.size)) == 0:  # Regular graphs.
        return count, 0
    return refine_by_worklist(links, colours, count, limit, ends_at_split)
