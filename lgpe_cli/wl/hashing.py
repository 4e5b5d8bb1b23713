"""Colour refinement on hashes. Colours are 64-bit words, so graphs are compared without a table that they share."""

from collections.abc import Callable

import numpy as np

from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.compiled import loop

Sees = Callable[[np.ndarray], np.ndarray]
"""From the colours, a word for each cell that depends only on the multiset that it sees."""

_BACKWARD_WEIGHT = 2


def refine_hashes(colours: np.ndarray, sees: Sees, rounds: int) -> np.ndarray:
    for _ in range(rounds):
        colours = mixed(mixed(colours) + sees(colours))
    return colours


def mixed(words: np.ndarray) -> np.ndarray:
    """`mix` of each word, in one pass."""
    result = np.empty(words.shape, np.uint64)
    _mix_all(words.ravel(), result.reshape(-1))
    return result


def along_edges(graphs: Collection, both_ways: bool = False) -> Sees:
    """Each node of a collection sees its out-neighbours, and with `both_ways` its in-neighbours apart from them."""
    backward = np.where(graphs.directed, _BACKWARD_WEIGHT if both_ways else 0, 1).astype(np.uint64)

    def sees(colours: np.ndarray) -> np.ndarray:
        sums = np.zeros(colours.shape, np.uint64)
        _add_neighbours(graphs.node_ptr, graphs.edge_ptr, graphs.edges, backward, colours.ravel(), sums.reshape(-1))
        return sums

    return sees


def over_pairs(values: np.ndarray) -> Sees:
    """Each node v sees (value of (v, u), colour of u) for all u. Values are (b, n, n), and colours (b, n)."""
    return lambda colours: mixed(values + colours[:, None, :]).sum(axis=2)


@loop
def _mix_all(words: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(words)):
        result[i] = mix(words[i])


@loop
def _add_neighbours(
    node_ptr: np.ndarray,
    edge_ptr: np.ndarray,
    edges: np.ndarray,
    backward: np.ndarray,
    colours: np.ndarray,
    sums: np.ndarray,
) -> None:
    for graph in range(len(backward)):
        first = node_ptr[graph]
        weight = backward[graph]
        for edge in range(edge_ptr[graph], edge_ptr[graph + 1]):
            u = np.uint64(first + edges[edge, 0])
            v = np.uint64(first + edges[edge, 1])
            sums[u] += colours[v]
            sums[v] += colours[u] * weight
