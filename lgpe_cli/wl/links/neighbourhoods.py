"""The link tests that add something about the ends' neighbourhoods to their colours under `1-wl`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, number
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.orbits import unordered
from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.links.adjacency import UNREACHED, Adjacency, adjacency, forget, search, unreached
from lgpe_cli.wl.method import LinkProblem
from lgpe_cli.wl.sparse import node_colours

_BYTES_PER_COMMON_NEIGHBOUR = 40
_BYTES_PER_COUNT = 24


def common_neighbours(problem: LinkProblem) -> Iterator[np.ndarray]:
    """({{c(u), c(v)}}, {{c(w) : w next to u and v}})."""
    graph, links = adjacency(problem.graph), problem.links
    most = int(np.diff(graph.ptr)[links].min(axis=1).sum())
    require_memory(problem.title, _BYTES_PER_COMMON_NEIGHBOUR * most, problem.memory)
    counts, common = np.empty(len(links), np.int64), np.empty(most, np.int32)
    _list_common(graph, links, counts, common)
    ptr = pointers(counts)
    owner = np.repeat(np.arange(len(links)), counts)
    for colours in node_colours(problem):
        seen = colours[common[: ptr[-1]]]
        seen = seen[np.lexsort((seen, owner))]
        multisets = in_order(seen[start:stop].tobytes() for start, stop in pairwise(ptr.tolist()))
        yield number(unordered(colours[links]), multisets)[0]


def distance_counts(problem: LinkProblem) -> Iterator[np.ndarray]:
    """{{(c(u), c(v), A), (c(v), c(u), Aᵀ)}}, where A[i, j] nodes lie at distance i from u and j from v."""
    graph, links = adjacency(problem.graph), problem.links
    far = min(problem.test.number, int(problem.sizes.max())) + 1
    require_memory(problem.title, _BYTES_PER_COUNT * len(links) * (far + 1) ** 2, problem.memory)
    counts = np.zeros((len(links), far + 1, far + 1), np.int32)
    _count_distances(graph, links, far, np.tile(unreached(graph), (2, 1)), np.tile(unreached(graph), (2, 1)), counts)
    counts[:, far, far] = problem.sizes - counts.sum(axis=(1, 2))
    both_ways = np.stack([counts, counts.mT], axis=1).reshape(2 * len(links), -1)
    tables = in_order(row.tobytes() for row in both_ways).reshape(-1, 2)
    for colours in node_colours(problem):
        yield unordered(number(colours[links], colours[links[:, ::-1]], tables)[0])


@loop
def _list_common(graph: Adjacency, links: np.ndarray, counts: np.ndarray, common: np.ndarray) -> None:
    """Merge the sorted rows of each link's ends."""
    found = 0
    for link in range(len(links)):
        u, v = links[link, 0], links[link, 1]
        i, j = graph.ptr[u], graph.ptr[v]
        before = found
        while i < graph.ptr[u + 1] and j < graph.ptr[v + 1]:
            a, b = graph.heads[i], graph.heads[j]
            if a == b:
                common[found] = a
                found += 1
            i += a <= b
            j += b <= a
        counts[link] = found - before


@loop
def _count_distances(
    graph: Adjacency, links: np.ndarray, far: int, distances: np.ndarray, queues: np.ndarray, counts: np.ndarray
) -> None:
    """Count the nodes that are nearer than `far` to an end. `distances` and `queues` have a row for each end."""
    from_u, from_v, near_u, near_v = distances[0], distances[1], queues[0], queues[1]
    for link in range(len(links)):
        near_u[0] = links[link, 0]
        near_v[0] = links[link, 1]
        size_u = search(graph, near_u, 1, far - 1, from_u)
        size_v = search(graph, near_v, 1, far - 1, from_v)
        for i in range(size_u):
            w = near_u[i]
            counts[link, from_u[w], far if from_v[w] == UNREACHED else from_v[w]] += 1
        for i in range(size_v):
            w = near_v[i]
            if from_u[w] == UNREACHED:
                counts[link, far, from_v[w]] += 1
        forget(near_u, size_u, from_u)
        forget(near_v, size_v, from_v)
