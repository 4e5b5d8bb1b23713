"""The isomorphic copies in a collection."""

import math

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.wl.hashing import along_edges, refine_hashes

_SMALL = 20
_WORD_BITS = 64
_ROUNDS = 3
"""Of refinement, before each tie is broken."""
_CHUNK = 4096
"""So many small graphs fit in the processor's cache."""


def duplicates(graphs: Collection, classes: np.ndarray) -> np.ndarray:
    """For each graph the first one isomorphic to it, given `classes` that no two isomorphic graphs lie across.

    A call to BLISS costs far more than refining a small graph. So small graphs are first put in an order that
    refinement suggests; equal matrices then prove isomorphism, and BLISS is left with one graph of each matrix.
    """
    original = np.arange(len(graphs))
    shared = recurring(classes)
    if has_reals(graphs):  # Each class is rounded by itself, since the values of others might bridge a gap.
        for same in groups(classes[shared]):
            index = shared[same]
            original[index] = index[first_alike(isomorphism_classes(roundings(graphs.take(index)).fine))]
        return original
    small = shared[graphs.sizes[shared] <= (0 if graphs.labelled else _SMALL)]
    for same in groups(graphs.sizes[small]):
        index = small[same]
        chunks = np.split(index, range(_CHUNK, len(index), _CHUNK))
        matrices = np.concatenate([_sorted_matrices(graphs.take(chunk)) for chunk in chunks])
        original[index] = index[first_alike(number(classes[index], *matrices.T)[0])]
    left = shared[original[shared] == shared]
    left = left[recurring(classes[left])]
    if len(left):
        original[left] = left[first_alike(isomorphism_classes(graphs.take(left)))]
    return original[original]


def first_alike(numbers: np.ndarray) -> np.ndarray:
    """For each entry, the position of the first equal one."""
    _, first, index = np.unique(numbers, return_index=True, return_inverse=True)
    return first[index]


def _sorted_matrices(graphs: Collection) -> np.ndarray:
    """For graphs of one size, each adjacency matrix in the order of `_places`, as a row of 64-bit words."""
    places = _places(graphs)
    b, n = places.shape
    owner, u, v, _ = graphs.arcs()
    bits = np.zeros((b, math.ceil(n * n / _WORD_BITS) * _WORD_BITS), bool)
    bits[owner, places[owner, u] * n + places[owner, v]] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def _places(graphs: Collection) -> np.ndarray:
    """An order of each graph's nodes, (b, n): refine, mark one node of the least colour that is tied, and repeat."""
    b, n = len(graphs), int(graphs.sizes[0])
    order = np.empty((b, n), np.int64)
    pending = np.arange(b)
    colours = np.ones((b, n), np.uint64)
    for _ in range(n):
        colours = refine_hashes(colours, along_edges(graphs, both_ways=True), _ROUNDS)
        by_colour = np.argsort(colours, axis=1)
        order[pending] = by_colour
        ties = np.diff(np.take_along_axis(colours, by_colour, axis=1)) == 0
        tied = np.flatnonzero(ties.any(axis=1))
        if not len(tied):
            break
        colours[tied, by_colour[tied, ties[tied].argmax(axis=1)]] += np.uint64(1)
        pending = pending[tied]
        colours = colours[tied]
        graphs = graphs.take(tied)
    return np.argsort(order, axis=1)
