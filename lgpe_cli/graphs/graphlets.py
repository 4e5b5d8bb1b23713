"""Each node's connected induced subgraphs, counted by the orbit in which it lies.

A small graph is a mask with a bit for each pair i < j, at the place j(j − 1)/2 + i, as in graph6.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.substructures import MOST_STEPS, TooMany, neighbour_lists
from lgpe_cli.support.compiled import kernel

LARGEST = 5
_STEPS_PER_SUBGRAPH = 2


@dataclass(frozen=True)
class _Orbits:
    rooted: tuple[Graph, ...]
    """A graphlet for each orbit, with node 0 in it; ordered by nodes, then edges, then mask."""
    table: np.ndarray
    """The orbit of each node of a connected graph, by its size, its mask and the node."""


def rooted_graphlets(k: int) -> list[Graph]:
    """The orbits of the connected graphs of 2 to k nodes, each as a graph whose node 0 lies in it.

    >>> [len(rooted_graphlets(k)) for k in (2, 3, 4, 5)]
    [1, 4, 15, 73]
    """
    return list(_orbits(k).rooted)


def graphlet_counts(g: Graph, k: int) -> np.ndarray:
    """How often each node of an undirected graph lies in each of the `rooted_graphlets`: (n, orbits)."""
    orbits = _orbits(k)
    counts = np.zeros((g.n, len(orbits.rooted)), np.int64)
    if _count(*neighbour_lists(g), k, orbits.table, counts) > MOST_STEPS:
        raise TooMany(f"the subgraphs of up to {k} of {g.n} nodes", 0, 0)
    return counts


@cache
def _orbits(k: int) -> _Orbits:
    rooted: list[Graph] = []
    table = np.zeros((k + 1, 2 ** (k * (k - 1) // 2), k), np.int64)
    for size in range(2, k + 1):
        pairs = sorted(combinations(range(size), 2), key=lambda pair: pair[::-1])
        masks = np.arange(2 ** len(pairs))
        bits = masks[:, None] >> np.arange(len(pairs)) & 1
        # The least mask among the orders that put a given node first names that node's orbit.
        least = np.full((len(masks), size), len(masks))
        for order in permutations(range(size)):
            moved = [pairs.index((min(order[i], order[j]), max(order[i], order[j]))) for i, j in pairs]
            least[:, order[0]] = np.minimum(least[:, order[0]], bits[:, moved] @ 2 ** np.arange(len(pairs)))
        for name in sorted(np.unique(least).tolist(), key=lambda mask: (mask.bit_count(), mask)):
            graphlet = Graph.from_edges(size, np.array(pairs)[bits[name] == 1])
            if _is_connected(graphlet):
                table[size, : len(masks), :size][least == name] = len(rooted)
                rooted.append(graphlet)
    return _Orbits(tuple(rooted), table)


def _is_connected(g: Graph) -> bool:
    return bool(np.linalg.matrix_power(g.dense() + np.eye(g.n), g.n).all())


@kernel
def _count(ptr: np.ndarray, heads: np.ndarray, k: int, table: np.ndarray, counts: np.ndarray) -> int:
    """Meet each connected set once, from its least node, by Wernicke's ESU. Returns the steps, or stops at the limit.

    The candidates for the node at depth d are `candidates[cursor[d]:end[d]]`.
    """
    n = len(counts)
    nodes, masks = np.zeros(k, np.int64), np.zeros(k, np.int64)
    cursor, end, candidates = np.zeros(k, np.int64), np.zeros(k, np.int64), np.empty(n + 1, np.int64)
    joined = np.zeros(n, np.int64)  # A bit for each chosen node that it is next to.
    tally = np.zeros(2 ** (k - 1), np.int64)
    steps = 0
    for start in range(n):
        candidates[0], cursor[0], end[0], depth = start, 0, 1, 0
        while steps <= MOST_STEPS:
            if depth == k - 1:
                last = candidates[cursor[depth] : end[depth]]
                _count_last(last, joined, nodes, masks[depth - 1], table[k], tally, counts)
                steps += _STEPS_PER_SUBGRAPH * len(last) + k * len(tally)
                cursor[depth] = end[depth]
            if cursor[depth] == end[depth]:
                depth -= 1
                if depth < 0:
                    break
                for i in range(ptr[nodes[depth]], ptr[nodes[depth] + 1]):
                    joined[heads[i]] ^= 1 << depth
                continue
            u = nodes[depth] = candidates[cursor[depth]]
            cursor[depth] += 1
            if depth:
                masks[depth] = masks[depth - 1] | joined[u] << depth * (depth - 1) // 2
                for i in range(depth + 1):
                    counts[nodes[i], table[depth + 1, masks[depth], i]] += 1
            cursor[depth + 1], end[depth + 1] = cursor[depth], end[depth]
            for i in range(ptr[u], ptr[u + 1]):
                w = heads[i]
                if w > start and not joined[w]:
                    candidates[end[depth + 1]] = w
                    end[depth + 1] += 1
                joined[w] |= 1 << depth
            steps += 2 * (ptr[u + 1] - ptr[u])
            depth += 1
    return steps


@kernel
def _count_last(
    last: np.ndarray,
    joined: np.ndarray,
    nodes: np.ndarray,
    mask: int,
    table: np.ndarray,
    tally: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count the subgraphs that differ only in their `last` node. The other nodes get theirs in bulk."""
    depth = len(nodes) - 1
    shift = depth * (depth - 1) // 2
    for w in last:
        tally[joined[w]] += 1
        counts[w, table[mask | joined[w] << shift, depth]] += 1
    for bits in range(len(tally)):
        if tally[bits]:
            for i in range(depth):
                counts[nodes[i], table[mask | bits << shift, i]] += tally[bits]
            tally[bits] = 0
