"""Closed walks on a large sparse graph, a block of nodes at a time."""

from collections.abc import Iterator

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.compiled import kernel

_BLOCK = 32


def neighbourhoods(g: Graph, radius: int) -> Iterator[tuple[np.ndarray, int, np.ndarray, np.ndarray]]:
    """Yield (ball, size, ptr, heads): the ball's first `size` nodes are a block, and the rest lie within `radius`.

    The blocks cover the graph, and `ptr` and `heads` are the arcs within the ball in compressed rows. A closed walk of
    at most 2·radius + 1 steps from a block stays in its ball.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    a = g.sparse()
    links = (a + a.T).tocsr()
    order = reverse_cuthill_mckee(links, symmetric_mode=True).astype(np.int64)
    arrays = [x.astype(np.int64) for x in (links.indptr, links.indices, a.indptr, a.indices)]
    place = np.full(g.n, -1)
    queue = np.empty(g.n, np.int64)
    for start in range(0, g.n, _BLOCK):
        block = order[start : start + _BLOCK].copy()
        ball, ptr, heads = _ball(block, radius, *arrays, place, queue)
        yield ball, len(block), ptr, heads


@kernel
def _ball(
    block: np.ndarray,
    radius: int,
    link_ptr: np.ndarray,
    links: np.ndarray,
    arc_ptr: np.ndarray,
    arcs: np.ndarray,
    place: np.ndarray,
    queue: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`place` is −1 everywhere before and after."""
    for i, v in enumerate(block):
        place[v] = i
        queue[i] = v
    done = 0
    size = len(block)
    for _ in range(radius):
        layer = queue[done:size]
        done = size
        for u in layer:
            for v in links[link_ptr[u] : link_ptr[u + 1]]:
                if place[v] < 0:
                    place[v] = size
                    queue[size] = v
                    size += 1
    ball = queue[:size].copy()
    ptr = np.zeros(size + 1, np.int64)
    count = 0
    heads = np.empty((arc_ptr[ball + 1] - arc_ptr[ball]).sum(), np.int64)
    for i, u in enumerate(ball):
        for v in arcs[arc_ptr[u] : arc_ptr[u + 1]]:
            if place[v] >= 0:
                heads[count] = place[v]
                count += 1
        ptr[i + 1] = count
    for v in ball:
        place[v] = -1
    return ball, ptr, heads[:count]
