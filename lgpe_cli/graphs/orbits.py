"""The nodes and pairs of nodes that automorphisms and isomorphisms take to each other."""

from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph, disjoint_union, join_labels
from lgpe_cli.graphs.symmetry import automorphism_generators
from lgpe_cli.graphs.transforms import virtual_node
from lgpe_cli.support.compiled import loop

_APEX = object()


def unordered(rows: np.ndarray) -> np.ndarray:
    """Number the rows of integers by their multisets, such as links by the colours of their ends."""
    return number(*np.sort(rows, axis=1).T)[0]


def least_in_orbit(generators: np.ndarray, arity: int = 1) -> np.ndarray:
    """For each point, or with `arity` 2 each pair u·n + v, the least one in its orbit. The generators are rows.

    >>> least_in_orbit(np.array([[2, 1, 0, 3], [0, 1, 3, 2]])).tolist()
    [0, 1, 0, 0]
    """
    least = np.full(generators.shape[1] ** arity, -1, np.int64)
    _fill_least(np.ascontiguousarray(generators, np.int32), arity, least, np.empty_like(least))
    return least


def first_equivalents(graphs: Collection, copies: np.ndarray) -> np.ndarray:
    """For each ordered pair of each graph in turn: the position of the first that an isomorphism takes it to.

    `copies[i]` is the first graph isomorphic to graph i.
    """
    ptr = pointers(graphs.sizes**2)
    first = np.empty(ptr[-1], np.int64)
    for i, (g, original) in enumerate(zip(graphs, copies.tolist(), strict=True)):
        if original == i:
            first[ptr[i] : ptr[i + 1]] = ptr[i] + least_in_orbit(automorphism_generators(g), 2)
        else:
            images = isomorphism(g, graphs[original])
            first[ptr[i] : ptr[i + 1]] = first[ptr[original] + (images[:, None] * g.n + images).ravel()]
    return first


def isomorphism(g: Graph, h: Graph) -> np.ndarray:
    """Where an isomorphism takes each node of g; there must be one.

    A marked apex makes each graph connected, so some generator of their union's automorphisms swaps the two.
    """
    if g.digest() == h.digest():
        return np.arange(g.n)
    both = [g.as_directed(), h.as_directed()] if g.directed or h.directed else [g, h]
    generators = automorphism_generators(disjoint_union([_with_apex(one) for one in both]))
    swap = next(generator for generator in generators if generator[g.n] > g.n)
    return swap[: g.n].astype(np.int64) - (g.n + 1)


def _with_apex(g: Graph) -> Graph:
    return replace(virtual_node(g), node_labels=join_labels([g.node_labels, np.array([_APEX])], [g.n, 1]))


@loop
def _fill_least(generators: np.ndarray, arity: int, least: np.ndarray, pending: np.ndarray) -> None:
    n = generators.shape[1]
    for first in range(len(least)):
        if least[first] < 0:
            least[first] = first
            pending[0] = first
            size = 1
            while size:
                size -= 1
                u = pending[size] // n
                v = pending[size] - u * n
                for generator in range(len(generators)):
                    image = generators[generator, v] + (generators[generator, u] * n if arity == 2 else 0)
                    if least[image] < 0:
                        least[image] = first
                        pending[size] = image
                        size += 1
