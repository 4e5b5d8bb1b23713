"""Pairs of graphs that differ by a twist on one edge of a base graph."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.families.checks import at_least, require_plain, require_size
from lgpe_cli.graphs.families.classic import complete
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError


def cfi_pair(base: Graph) -> tuple[Graph, Graph]:
    """Cai, Fürer and Immerman's graphs, uncoloured, as in BREC: untwisted, and twisted on the first base edge.

    A base node of degree k becomes the gadget X_k: links a_i and b_i for each of its edges i, and a middle node for
    each even set S of them, joined to a_i for i in S and to b_i otherwise. A base edge joins a to a and b to b
    between its two gadgets, or a to b if it is twisted.
    """
    sizes = _gadget_sizes(base, "cfi")
    degrees = base.degrees().tolist()
    require_size("CFI", sum(sizes) + 4 * base.m, sum(k * size for k, size in zip(degrees, sizes, strict=True)))
    links = sum(sizes) + np.arange(4 * base.m).reshape(2 * base.m, 2)
    inside = [np.column_stack([nodes, link[bits]]) for link, (nodes, bits) in zip(links, _ends(base), strict=True)]

    def graph(twisted: bool) -> Graph:
        across = np.stack([links[0::2], links[1::2]], axis=2)
        if twisted:
            across[0, :, 1] = links[1, ::-1]
        return Graph.from_edges(sum(sizes) + 4 * base.m, np.concatenate([*inside, *across]))

    return graph(False), graph(True)


def furer_pair(base: Graph) -> tuple[Graph, Graph]:
    """Fürer's graphs: the middle nodes of `cfi_pair` with no links between them.

    The nodes (u, S) and (v, T) are adjacent when S and T agree on the base edge uv, or disagree if it is twisted.
    """
    sizes = _gadget_sizes(base, "furer")
    require_size("Fürer", sum(sizes), sum(sizes[u] * sizes[v] for u, v in base.edges.tolist()) // 2)
    ends = _ends(base)

    def graph(twisted: bool) -> Graph:
        edges = []
        for e, ((us, s), (vs, t)) in enumerate(zip(ends[0::2], ends[1::2], strict=True)):
            i, j = np.nonzero((s[:, None] != t) == (twisted and e == 0))
            edges.append(np.column_stack([us[i], vs[j]]))
        return Graph.from_edges(sum(sizes), np.concatenate(edges))

    return graph(False), graph(True)


def _gadget_sizes(base: Graph, family: str) -> list[int]:
    """The number of even sets of each node's edges, capped far above any size that fits."""
    require_plain(base, family)
    if base.m == 0:
        raise InputError(f"{family} needs a base graph with an edge to twist")
    return [2 ** min(max(k - 1, 0), 64) for k in base.degrees().tolist()]


def _ends(base: Graph) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each end of each base edge: the middle nodes of its gadget, and which of their sets hold the edge."""
    degrees = base.degrees()
    starts, met = pointers(2 ** np.maximum(degrees - 1, 0)), [0] * base.n
    ends = []
    for v in base.edges.ravel().tolist():
        free = np.arange(starts[v + 1] - starts[v])
        met[v] += 1
        # All but the last edge are chosen freely, and the last makes the set even.
        bits = free >> (met[v] - 1) if met[v] < degrees[v] else np.bitwise_count(free)
        ends.append((starts[v] + free, bits & 1))
    return ends


def li_pair(m: int, lengths: Sequence[int] = (1, -2, -2)) -> tuple[Graph, Graph]:
    """Wentao Li's pair over K_m (GitHub, VictorLiwentao/solved-problems, 2026), which `spd-wl` separates.

    Each node has two copies, and each edge ij a bit s. For each positive length, the copy (i, b) has a path of that
    length to (j, b xor s), and for each negative one to the other copy of j. All bits are 0 in the first graph; one
    is 1 in the second. Where the lengths' reciprocals sum to zero, as Li's do, resistance cannot see a bit.
    """
    at_least(3, m, "the order of the complete graph")
    if 0 in lengths or lengths.count(1) > 1 or lengths.count(-1) > 1:
        raise InputError("no length may be 0, and 1 and −1 may each stand once")
    inner = sum(abs(length) - 1 for length in lengths)
    require_size("Li", 2 * m + 2 * inner * math.comb(m, 2), 2 * (inner + len(lengths)) * math.comb(m, 2))
    i, j = np.repeat(complete(m).edges, 2, axis=0).T
    b = np.arange(len(i)) % 2
    middles = 2 * m + np.arange(inner * len(i)).reshape(inner, len(i))

    def graph(twisted: bool) -> Graph:
        s, unused, edges = twisted & (i == 0) & (j == 1), iter(middles), list[tuple[np.ndarray, np.ndarray]]()
        for length in lengths:
            edges += pairwise([2 * i + b, *islice(unused, abs(length) - 1), 2 * j + (b ^ s ^ (length < 0))])
        return Graph.from_edges(2 * m + middles.size, np.concatenate(edges, axis=1).T)

    return graph(False), graph(True)
