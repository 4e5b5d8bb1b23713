"""One tuple from each orbit of a graph's automorphisms, and the way from any tuple to its representative.

The orbits come from a tree of point stabilisers, each known by a few random elements. Should those generate only a
subgroup, some orbit gets several representatives, which costs time and changes no colour.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import require_memory

MAX_NODES = 2**15 - 1
"""Permutations are stored as int16."""
BYTES_PER_TUPLE = 24
_ELEMENTS = 12
"""So many random elements stand for each group."""
_WARM_UP = 4
"""The first random products are too close to the generators, and are dropped."""
_OUT_OF_ORDER = np.int32(-1)
_UNSEEN = np.int32(-2)
_BYTES_PER_IMAGE = 4
"""A permutation's entry, which is held twice while the levels are joined."""


@dataclass(frozen=True)
class Orbits:
    """A tree whose vertices at depth d represent the d-tuples of nodes that are sorted by rank. Its root is 0.

    The automorphism `perms[move[p, w]]` fixes the tuple of vertex p, and takes w to the last node of `child[p, w]`.
    `perms[0]` is the identity, and `child` is −1 where w is out of order. The last level is numbered from 0 anew:
    its `tuples` each stand for `weights` tuples. The level before it starts at the vertex `prefixes`.
    """

    child: np.ndarray
    move: np.ndarray
    perms: np.ndarray
    prefixes: int
    tuples: np.ndarray
    weights: np.ndarray


def orbits(
    generators: np.ndarray, rank: np.ndarray, depth: int, moves: int, rng: np.random.Generator, memory: float
) -> Orbits:
    """The tree down to `depth`, with `move` for its first `moves` levels. Automorphisms must keep `rank`."""
    n = len(rank)
    elements = _random_elements(generators, rng)[None]
    tuples = np.empty((1, 0), np.int16)
    weights = np.ones(1, np.int64)
    children, all_moves, perms = [], [], []
    start = stored = 0
    for level in range(depth):
        is_last = level + 1 == depth
        least = rank[tuples[:, -1]] if level else rank.min(keepdims=True)
        child, parents, nodes, sizes = _split_into_orbits(elements, rank, least)
        tuples = np.concatenate([tuples.take(parents, axis=0), nodes[:, None]], axis=1)
        weights = weights.take(parents) * sizes
        if level < moves:
            needed = int(sizes.sum()) - len(sizes)
            below = 0 if is_last else len(tuples) * (elements.itemsize * elements.shape[1] + BYTES_PER_TUPLE)
            require_memory("the table of orbits", n * (_BYTES_PER_IMAGE * (stored + needed) + below), memory)
            move, new = _transversals(elements, parents, nodes, needed)
            if not is_last:
                elements = _stabilisers(elements, parents, nodes, move, new)
            all_moves.append(np.where(move > 0, move + stored, 0))
            perms.append(new[1:] if level else new)  # Each level begins with the identity.
            stored += needed
        if not is_last:
            start += len(child)
            child[child >= 0] += start
        children.append(child)
    return Orbits(_joined(children), _joined(all_moves), _joined(perms), start, tuples, weights)


def _joined(levels: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(levels) if len(levels) > 1 else levels[0]


def _random_elements(generators: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nearly uniform elements of the group, by products of random subsets of the generators and of each other."""
    count, n = generators.shape
    if not count:
        return np.empty((0, n), np.int16)
    pool = list(generators.astype(np.intp))
    identity = np.arange(n)
    products = _WARM_UP + _ELEMENTS
    for chosen in (rng.random((products, count + products)) < 0.5).tolist():
        element = identity
        for factor in compress(pool, chosen):
            element = factor[element]
        pool.append(element)
    return np.array(pool[-_ELEMENTS:], np.int16)


def _split_into_orbits(
    elements: np.ndarray, rank: np.ndarray, least: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Number the orbits of each vertex's group on the nodes of rank ≥ `least`; give their parents, nodes and sizes."""
    child = np.where(rank >= least[:, None], _UNSEEN, _OUT_OF_ORDER)
    most = np.count_nonzero(child == _UNSEEN)
    parents = np.empty(most, np.int32)
    nodes = np.empty(most, np.int16)
    sizes = np.empty(most, np.int32)
    count = _walk_orbits(elements, child, parents, nodes, sizes, np.empty(len(rank), np.int64))
    return child, parents[:count], nodes[:count], sizes[:count]


def _transversals(
    elements: np.ndarray, parents: np.ndarray, nodes: np.ndarray, needed: int
) -> tuple[np.ndarray, np.ndarray]:
    """For every node of every orbit, an automorphism that takes it to the orbit's representative."""
    vertices, _, n = elements.shape
    move = np.zeros((vertices, n), np.int32)
    perms = np.empty((needed + 1, n), np.int16)
    perms[0] = np.arange(n)
    _fill_transversals(elements, parents, nodes, move, perms, np.empty(n, np.int64))
    return move, perms


def _stabilisers(
    elements: np.ndarray, parents: np.ndarray, nodes: np.ndarray, move: np.ndarray, perms: np.ndarray
) -> np.ndarray:
    """Schreier's step: a uniform element, followed by the way back to a node, is uniform among those that fix it.

    It takes running products of the elements, since the ways back were made of those and would cancel them.
    """
    _, count, n = elements.shape
    result = np.empty((len(parents), count, n), np.int16)
    if count:
        _fill_stabilisers(elements, parents, nodes, move, perms, result, np.empty((count, n), np.uint16))
    return result


@loop
def _walk_orbits(
    elements: np.ndarray,
    child: np.ndarray,
    parents: np.ndarray,
    nodes: np.ndarray,
    sizes: np.ndarray,
    queue: np.ndarray,
) -> int:
    count = 0
    for p in range(len(child)):
        orbit_of = child[p]
        for first in range(len(queue)):
            if orbit_of[first] != _UNSEEN:
                continue
            orbit_of[first] = count
            queue[0] = first
            done = 0
            size = 1
            while done < size:
                v = np.uint16(queue[done])
                for e in range(elements.shape[1]):
                    w = np.uint16(elements[p, e, v])
                    if orbit_of[w] == _UNSEEN:
                        orbit_of[w] = count
                        queue[size] = w
                        size += 1
                done += 1
            parents[count] = p
            nodes[count] = first
            sizes[count] = size
            count += 1
    return count


@loop
def _fill_transversals(
    elements: np.ndarray, parents: np.ndarray, nodes: np.ndarray, move: np.ndarray, perms: np.ndarray, queue: np.ndarray
) -> None:
    count = 1
    for c in range(len(parents)):
        p = parents[c]
        representative = nodes[c]
        queue[0] = representative
        done = 0
        size = 1
        while done < size:
            v = queue[done]
            known = move[p, v]
            for e in range(elements.shape[1]):
                element = elements[p, e]
                w = element[v]
                if move[p, w] == 0 and w != representative:
                    for x in range(len(element)):
                        perms[count, np.uint16(element[x])] = perms[known, x]
                    move[p, w] = count
                    count += 1
                    queue[size] = w
                    size += 1
            done += 1


@loop
def _fill_stabilisers(
    elements: np.ndarray,
    parents: np.ndarray,
    nodes: np.ndarray,
    move: np.ndarray,
    perms: np.ndarray,
    result: np.ndarray,
    products: np.ndarray,
) -> None:
    count, n = products.shape
    parent = -1
    for c in range(len(parents)):
        if parents[c] != parent:
            parent = parents[c]
            previous = count - 1
            for x in range(n):
                products[previous, x] = x
            for step in range(count + count // 2):  # The first half lap is too close to the elements, and is replaced.
                e = step if step < count else step - count
                for x in range(n):
                    products[e, x] = elements[parent, e, products[previous, x]]
                previous = e
        for e in range(count):
            back = move[parent, products[e, nodes[c]]]
            for x in range(n):
                result[c, e, x] = perms[back, products[e, x]]
