"""Which of some listed nodes or links an isomorphism takes to each other, in memory that grows with the graph.

Stable colours settle most of it. Where every node of one colour is joined alike to every node of another, as it is to
a node that is alone in its colour, those edges say nothing that the colours do not. Without them a graph falls into
parts, most of which are single nodes or trees, and BLISS is left with the others.
"""

from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import Collection, groups, pointers, recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.orbits import isomorphism, least_in_orbit, unordered
from lgpe_cli.graphs.symmetry import automorphism_generators, isomorphism_classes
from lgpe_cli.support.compiled import loop

_UNSEEN = -2
_HOME = -1


def item_orbits(graphs: Collection, colours: np.ndarray, items: np.ndarray) -> np.ndarray:
    """A number for each row of `items`, equal for two just if an isomorphism takes one to the other.

    A row is a node, or the unordered ends of a link, numbered through all graphs. `colours` are the stable ones of
    colour refinement, split further by the isomorphism class of each node's graph.
    """
    by_colour = unordered(colours[items])
    shared = recurring(by_colour)
    if not len(shared):
        return by_colour
    rest = _without_uniform_edges(graphs, colours)
    part = rest.components()
    ends = items[shared]
    is_inner = (part[ends[:, 0]] == part[ends[:, -1]]) & (items.shape[1] == 2)
    # Colours are the orbits in a tree.
    has_cycle = np.bincount(part[rest.edges[:, 0]], minlength=part.max() + 1) >= np.bincount(part)
    needed = np.union1d(part[ends][has_cycle[part[ends]]], part[ends[is_inner, 0]])
    node_orbits, inner_orbits = _orbits_in_parts(rest, part, needed, ends[is_inner])
    node_orbits = number(colours, np.where(has_cycle[part], node_orbits, -1))[0]
    finer = np.zeros((2, len(items)), np.int64)
    finer[0, shared] = unordered(node_orbits[ends])
    finer[1, shared[is_inner]] = 1 + inner_orbits
    return number(by_colour, *finer)[0]


def _without_uniform_edges(graphs: Collection, colours: np.ndarray) -> Graph:
    """The disjoint union, labelled by the colours, less the edges that the colours of their ends imply."""
    owner, u, v, kinds = graphs.arcs()
    u, v = u + graphs.node_ptr[owner], v + graphs.node_ptr[owner]
    cells = number(colours, np.repeat(np.arange(len(graphs)), graphs.sizes))[0]
    sizes = np.bincount(cells)
    loose = np.flatnonzero((sizes[cells[u]] > 1) & (sizes[cells[v]] > 1))
    u, v, kinds = u[loose], v[loose], kinds[loose]
    bundles = number(cells[u], cells[v], kinds)[0]
    possible = sizes[cells[u]] * (sizes[cells[v]] - (cells[u] == cells[v]))
    directed = bool(graphs.directed.any())
    kept = (np.bincount(bundles)[bundles] < possible) & (directed | (u < v))
    labels = kinds[kept] if kinds.any() else None
    return Graph.from_edges(len(colours), np.column_stack([u, v])[kept], directed, colours, labels)


def _orbits_in_parts(
    g: Graph, part: np.ndarray, needed: np.ndarray, links: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The orbits of the nodes in the `needed` components of g, and those of some links that each lie in one."""
    node_orbits, link_orbits = np.zeros(g.n, np.int64), np.zeros((2, len(links), 2), np.int64)
    if not len(needed):
        return node_orbits, np.zeros(0, np.int64)
    parts, members = _components(g, part, needed)
    shapes = isomorphism_classes(parts)
    link_shapes = shapes[np.searchsorted(needed, part[links[:, 0]])]
    links_of = {int(link_shapes[own[0]]): own for own in groups(link_shapes)}
    image = np.zeros(g.n, np.int64)
    for same in groups(shapes):
        first = parts[same[0]]
        generators = automorphism_generators(first)
        least = members[same[0]][least_in_orbit(generators)]
        for i in same.tolist():
            image[members[i]] = isomorphism(parts[i], first)
            node_orbits[members[i]] = least[image[members[i]]]
        if (own := links_of.get(int(shapes[same[0]]))) is not None:
            both_ways = image[np.stack([links[own], links[own, ::-1]], axis=1)].reshape(-1, 2)
            link_orbits[:, own] = members[same[0]][_pair_orbits(first, generators, both_ways)].T.reshape(2, -1, 2)
    return node_orbits, unordered(number(*link_orbits)[0])


def _components(g: Graph, part: np.ndarray, needed: np.ndarray) -> tuple[Collection, list[np.ndarray]]:
    """The components with the numbers `needed`, and the nodes of each."""
    order = np.argsort(part, kind="stable")
    ptr = pointers(np.bincount(part))
    g = g.relabelled(np.argsort(order))
    edges = (g.edges - ptr[part[order[g.edges]]]).astype(np.int32)
    edge_ptr, directed = np.searchsorted(g.edges[:, 0], ptr), np.full(len(ptr) - 1, g.directed)
    parts = Collection(ptr, edge_ptr, edges, directed, g.node_labels, g.edge_labels)
    return parts.take(needed), [order[ptr[i] : ptr[i + 1]] for i in needed.tolist()]


def _pair_orbits(g: Graph, generators: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each ordered pair, one that stands for its orbit among those listed.

    Each moves until its first node is the least of its orbit. What is then left to do fixes that node.
    """
    assert g.node_labels is not None
    least = least_in_orbit(generators)
    generators, pairs = np.ascontiguousarray(generators, np.int32), np.array(pairs, np.int64, order="C")
    inverses = np.argsort(generators, axis=1).astype(np.int32)
    _move_home(generators, inverses, np.full(g.n, _UNSEEN, np.int64), np.empty(g.n, np.int64), pairs)
    for own in groups(pairs[:, 0]):
        seconds = np.unique(pairs[own, 1])
        if len(recurring(least[seconds])):
            labels = g.node_labels.copy()
            labels[pairs[own[0], 0]] = None
            pairs[own, 1] = least_in_orbit(automorphism_generators(replace(g, node_labels=labels)))[pairs[own, 1]]
    return pairs


@loop
def _move_home(
    generators: np.ndarray, inverses: np.ndarray, reached_by: np.ndarray, queue: np.ndarray, pairs: np.ndarray
) -> None:
    """Search each orbit from its least node, and take each pair back along the path to its first node."""
    done = size = 0
    for home in range(len(queue)):
        if reached_by[home] == _UNSEEN:
            reached_by[home] = _HOME
            queue[size] = home
            size += 1
        while done < size:
            for generator in range(len(generators)):
                image = generators[generator, queue[done]]
                if reached_by[image] == _UNSEEN:
                    reached_by[image] = generator
                    queue[size] = image
                    size += 1
            done += 1
    for i in range(len(pairs)):
        while reached_by[pairs[i, 0]] != _HOME:
            generator = reached_by[pairs[i, 0]]
            pairs[i, 0] = inverses[generator, pairs[i, 0]]
            pairs[i, 1] = inverses[generator, pairs[i, 1]]
