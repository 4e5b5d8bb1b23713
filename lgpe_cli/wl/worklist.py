"""Colour refinement in O((n + m) log n).

The rounds are those of the definition, but only the classes that the last round made are used as splitters, and of
the parts of one class all but the largest: counts into that one follow from the others.
"""

from typing import NamedTuple

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.compiled import helper, loop
from lgpe_cli.wl.types import Links

_START, _SIZE, _TOUCHED, _ROUND = range(4)
"""The columns of the table of classes: a range of `order`, its nodes with hits, and the round of its last split."""
_NONE = -1


class _Partition(NamedTuple):
    colours: np.ndarray
    classes: np.ndarray
    order: np.ndarray
    """The nodes, class by class."""
    place: np.ndarray
    """Where each node stands in `order`."""
    hits: np.ndarray
    """Each node's links of one kind into the splitter."""


class _Listeners(NamedTuple):
    """In compressed rows: the nodes that see each node, and the kind of each such link."""

    ptr: np.ndarray
    nodes: np.ndarray
    kinds: np.ndarray


class _Heard(NamedTuple):
    """The links into one splitter, as a linked list for each kind."""

    nodes: np.ndarray
    previous: np.ndarray
    last_of_kind: np.ndarray
    kinds: np.ndarray


def refine_by_worklist(
    links: Links, colours: np.ndarray, count: int, limit: int, ends_at_split: bool
) -> tuple[int, int]:
    """Refine `colours` (b, n) in place until stable, `limit` rounds, or a pair's split. Returns count and rounds."""
    n = colours.size
    listeners = _listeners(links, n)
    partition = _partition(colours.reshape(-1), count)
    kinds = int(listeners.kinds.max(initial=0)) + 1
    nodes, previous = np.empty((2, len(listeners.nodes)), np.int32)
    heard = _Heard(nodes, previous, np.full(kinds, _NONE, np.int32), np.empty(kinds, np.int32))
    splitters, parents = np.empty((2, n, 2), np.int32)
    splitters[:count] = partition.classes[:count, [_START, _SIZE]]
    # For a pair, the nodes of one graph count +1 and those of the other −1. A class that does not cancel ends it.
    side = np.repeat(np.array([1, -1], np.int8), n // 2) if ends_at_split else np.zeros(n, np.int8)
    return _refine(partition, listeners, heard, splitters, parents, np.empty(n, np.int32), side, count, limit)


def _listeners(links: Links, n: int) -> _Listeners:
    u, v, kinds = links
    ptr = pointers(np.bincount(v, minlength=n))
    listeners = _Listeners(ptr, np.empty(len(u), np.int32), np.empty(len(u), np.int32))
    _sort_links(u, v, kinds, ptr.copy(), listeners.nodes, listeners.kinds)
    return listeners


def _partition(colours: np.ndarray, count: int) -> _Partition:
    n = len(colours)
    sizes = np.bincount(colours, minlength=count)
    classes = np.zeros((n, 4), np.int32)
    classes[:count, _START] = pointers(sizes)[:-1]
    classes[:count, _SIZE] = sizes
    order = np.argsort(colours, kind="stable").astype(np.int32)
    place = np.empty(n, np.int32)
    place[order] = np.arange(n)
    return _Partition(colours, classes, order, place, np.zeros(n, np.int32))


@loop
def _sort_links(
    u: np.ndarray, v: np.ndarray, kinds: np.ndarray, free: np.ndarray, sorted_u: np.ndarray, sorted_kinds: np.ndarray
) -> None:
    for link in range(len(u)):
        position = free[v[link]]
        free[v[link]] = position + 1
        sorted_u[position] = u[link]
        sorted_kinds[position] = kinds[link]


@loop
def _refine(
    partition: _Partition,
    listeners: _Listeners,
    heard: _Heard,
    splitters: np.ndarray,
    parents: np.ndarray,
    touched: np.ndarray,
    side: np.ndarray,
    count: int,
    limit: int,
) -> tuple[int, int]:
    """`splitters` and `parents`, the classes that this round has split, are rows (start, size)."""
    classes = partition.classes
    pending = count
    done = 0
    balanced = True
    while pending and done < limit and balanced:
        done += 1
        split = 0
        for splitter in range(pending):
            start = splitters[splitter, _START]
            for kind in range(_listen(partition.order, start, start + splitters[splitter, _SIZE], listeners, heard)):
                for i in range(_set_aside(partition, heard, heard.kinds[kind], touched)):
                    c = touched[i]
                    size = classes[c, _SIZE]
                    count, cancels = _split_class(partition, c, count, done, side)
                    balanced &= cancels
                    if classes[c, _SIZE] < size and classes[c, _ROUND] != done:
                        classes[c, _ROUND] = done
                        parents[split, _START] = classes[c, _START]
                        parents[split, _SIZE] = size
                        split += 1
        pending = _all_parts_but_largest(partition, parents, split, splitters)
    return count, done


@helper
def _listen(order: np.ndarray, start: int, stop: int, listeners: _Listeners, heard: _Heard) -> int:
    """Collect the links into the nodes `order[start:stop]`. Returns how many kinds they have."""
    links = kinds = 0
    for position in range(start, stop):
        v = order[position]
        for link in range(listeners.ptr[v], listeners.ptr[v + 1]):
            kind = listeners.kinds[link]
            previous = heard.last_of_kind[kind]
            if previous == _NONE:
                heard.kinds[kinds] = kind
                kinds += 1
            heard.nodes[links] = listeners.nodes[link]
            heard.previous[links] = previous
            heard.last_of_kind[kind] = links
            links += 1
    return kinds


@helper
def _set_aside(partition: _Partition, heard: _Heard, kind: int, touched: np.ndarray) -> int:
    """Count the hits of one kind, and move their nodes to the ends of their classes. Those are listed and counted."""
    colours, classes, order, place, hits = partition
    found = 0
    link = heard.last_of_kind[kind]
    heard.last_of_kind[kind] = _NONE
    while link != _NONE:
        v = heard.nodes[link]
        link = heard.previous[link]
        hits[v] += 1
        if hits[v] == 1:
            c = colours[v]
            if classes[c, _TOUCHED] == 0:
                touched[found] = c
                found += 1
            classes[c, _TOUCHED] += 1
            _swap(order, place, place[v], classes[c, _START] + classes[c, _SIZE] - classes[c, _TOUCHED])
    return found


@helper
def _split_class(partition: _Partition, c: int, count: int, this_round: int, side: np.ndarray) -> tuple[int, bool]:
    """Give each number of hits in class c a class of its own, and clear the hits.

    Returns the new count, and whether the sides cancel in each new class.
    """
    colours, classes, order, place, hits = partition
    stop = classes[c, _START] + classes[c, _SIZE]
    start = stop - classes[c, _TOUCHED]
    classes[c, _TOUCHED] = 0
    cancels = True
    while start < stop:
        # Peel off the nodes with the fewest hits. A node is passed over once a hit at most, so this is linear.
        fewest = hits[order[start]]
        for position in range(start, stop):
            if hits[order[position]] < fewest:
                fewest = hits[order[position]]
        colour = count if start > classes[c, _START] else c
        end = start
        balance = 0
        for position in range(start, stop):
            v = order[position]
            if hits[v] == fewest:
                hits[v] = 0
                colours[v] = colour
                balance += side[v]
                _swap(order, place, position, end)
                end += 1
        if colour != c:
            classes[colour, _START] = start
            classes[colour, _SIZE] = end - start
            classes[colour, _ROUND] = this_round
            classes[c, _SIZE] -= end - start
            count += 1
            cancels &= balance == 0
        start = end
    return count, cancels


@helper
def _all_parts_but_largest(partition: _Partition, parents: np.ndarray, split: int, splitters: np.ndarray) -> int:
    """List the next round's splitters, from the first `split` parents. Returns how many there are."""
    colours, classes, order, _, _ = partition
    found = 0
    for parent in range(split):
        start = parents[parent, _START]
        largest = colours[order[start]]
        position = start + classes[largest, _SIZE]
        while position < start + parents[parent, _SIZE]:
            c = colours[order[position]]
            position += classes[c, _SIZE]
            if classes[c, _SIZE] > classes[largest, _SIZE]:
                c, largest = largest, c
            splitters[found, _START] = classes[c, _START]
            splitters[found, _SIZE] = classes[c, _SIZE]
            found += 1
    return found


@helper
def _swap(order: np.ndarray, place: np.ndarray, i: int, j: int) -> None:
    u = order[i]
    v = order[j]
    order[i] = v
    order[j] = u
    place[u] = j
    place[v] = i
