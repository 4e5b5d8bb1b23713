"""Closed walks on a large sparse graph, a block of nodes at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lgpe_cli.graphs.graph import Graph

_BLOCK = 64


def neighbourhoods(g: Graph, radius: int) -> Iterator[tuple[np.ndarray, int, Any]]:
    """Yield (ball, size, adjacency): the ball's first `size` nodes are a block, and the rest lie within `radius`.

    The blocks cover the graph. A closed walk of at most 2·radius + 1 steps from a block stays in its ball.
    """
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    a = g.sparse()
    links = (a + a.T).tocsr()
    order = reverse_cuthill_mckee(links, symmetric_mode=True)
    reached = np.zeros(g.n, bool)
    for start in range(0, g.n, _BLOCK):
        layers = [order[start : start + _BLOCK]]
        reached[layers[0]] = True
        while len(layers) <= radius and len(layers[-1]):
            beyond = links[layers[-1]].indices
            layers.append(np.unique(beyond[~reached[beyond]]))
            reached[layers[-1]] = True
        ball = np.concatenate(layers)
        reached[ball] = False
        yield ball, len(layers[0]), a[ball][:, ball]
