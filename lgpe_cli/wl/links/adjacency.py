"""The neighbours of each node in compressed rows, and the searches that link tests make in them."""

from typing import NamedTuple

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import Graph, label_codes
from lgpe_cli.support.compiled import helper, kernel, loop

UNREACHED = -1


class Adjacency(NamedTuple):
    """Node v has the neighbours `heads[ptr[v]:ptr[v+1]]`, by edges whose labels have the codes `kinds`."""

    ptr: np.ndarray
    heads: np.ndarray
    kinds: np.ndarray


def adjacency(g: Graph) -> Adjacency:
    """Of an undirected graph. Each row is sorted."""
    tails, heads = g.arcs().T
    order = np.argsort(tails.astype(np.int64) * g.n + heads)
    kinds = np.tile(label_codes(g.edge_labels, g.m), 2)
    return Adjacency(pointers(np.bincount(tails, minlength=g.n)), heads[order].astype(np.int32), kinds[order])


def unreached(graph: Adjacency) -> np.ndarray:
    """The scratch array of a search, which each kernel leaves as it found it."""
    return np.full(len(graph.ptr) - 1, UNREACHED, np.int32)


@helper
def search(graph: Adjacency, queue: np.ndarray, size: int, radius: int, distances: np.ndarray) -> int:
    """Breadth first from `queue[:size]`, through the nodes that are `UNREACHED`. Returns the queue's new size."""
    for i in range(size):
        distances[queue[i]] = 0
    done = 0
    while done < size and distances[queue[done]] < radius:
        v = queue[done]
        done += 1
        for arc in range(graph.ptr[v], graph.ptr[v + 1]):
            w = graph.heads[arc]
            if distances[w] == UNREACHED:
                distances[w] = distances[v] + 1
                queue[size] = w
                size += 1
    return size


@helper
def forget(queue: np.ndarray, size: int, distances: np.ndarray) -> None:
    for i in range(size):
        distances[queue[i]] = UNREACHED


@loop
def link_distances(
    graph: Adjacency, links: np.ndarray, radius: int, scratch: np.ndarray, queue: np.ndarray, found: np.ndarray
) -> None:
    """Fill `found` with the distance between the ends of each link, or `UNREACHED` if it is above `radius`."""
    for i in range(len(links)):
        queue[0] = links[i, 0]
        size = search(graph, queue, 1, radius, scratch)
        found[i] = scratch[links[i, 1]]
        forget(queue, size, scratch)


@kernel
def enclosing_subgraph(
    graph: Adjacency, u: int, v: int, radius: int, joined: bool, scratch: np.ndarray, queue: np.ndarray
) -> tuple[np.ndarray, Adjacency]:
    """The nodes within `radius` of u or v, with u and v first, and the subgraph on them without any edge uv.

    If `joined`, it has an edge uv with no label in place of that, and its arc 0 is that edge.
    """
    queue[0] = u
    queue[1] = v
    size = search(graph, queue, 2, radius, scratch)
    most_arcs = 2
    for i in range(size):
        scratch[queue[i]] = i
        most_arcs += graph.ptr[queue[i] + 1] - graph.ptr[queue[i]]
    ptr = np.empty(size + 1, np.int64)
    heads = np.empty(most_arcs, np.int32)
    kinds = np.empty(most_arcs, np.int32)
    arcs = 0
    for i in range(size):
        ptr[i] = arcs
        if joined and i < 2:
            heads[arcs] = 1 - i
            kinds[arcs] = 0
            arcs += 1
        for arc in range(graph.ptr[queue[i]], graph.ptr[queue[i] + 1]):
            j = scratch[graph.heads[arc]]
            if j != UNREACHED and i + j > 1:
                heads[arcs] = j
                kinds[arcs] = graph.kinds[arc]
                arcs += 1
    ptr[size] = arcs
    forget(queue, size, scratch)
    return queue[:size], Adjacency(ptr, heads[:arcs], kinds[:arcs])
