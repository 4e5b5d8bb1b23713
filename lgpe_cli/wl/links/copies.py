"""Colour refinement in a copy of the graph that is made for one link, or for one of its ends.

All copies together would take memory for links × nodes. So they are refined one at a time, and a colour is no number
from a shared table but a salted hash, in `LANES` independent words. A split is always real.
"""

from typing import NamedTuple

import numpy as np

from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.support.compiled import helper, kernel
from lgpe_cli.wl.links.adjacency import Adjacency

LANES = 2
ALL_CELLS = -1
"""In place of a root, for the multiset of all colours."""


class Copy(NamedTuple):
    """A graph, with a row of codes for each node to start from. Its cells are its nodes, or else its arcs."""

    graph: Adjacency
    starts: np.ndarray
    on_line_graph: bool
    """Whether the line graph is refined, which is never built. The two arcs of an edge then have its colour."""


@kernel
def hashes_by_round(copy: Copy, roots: np.ndarray, rounds: int, salts: np.ndarray) -> np.ndarray:
    """The colours of the cells `roots` after 0, 1, …, `rounds` rounds: (roots, rounds + 1, lanes)."""
    found = np.empty((len(roots), rounds + 1, LANES), np.uint64)
    colours = np.empty(_cells(copy), np.uint64)
    sums = np.empty(len(copy.starts), np.uint64)
    for lane in range(LANES):
        _start(copy, salts[lane], colours, sums)
        for done in range(rounds + 1):
            if done:
                _round(copy, salts[lane], colours, sums)
            for i in range(len(roots)):
                found[i, done, lane] = _read(colours, roots[i])
    return found


@kernel
def stable_hashes(copy: Copy, roots: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """Each root's colour with the multiset of all, after the first round that splits nothing: (roots, lanes).

    Copies that agree there agree for ever. The converse holds if the multiset is what is read, or if the copy is
    connected and has a cell that starts alone, since then the root's colour tells the multiset in the end.
    """
    found = np.empty((len(roots), LANES), np.uint64)
    colours = np.empty(_cells(copy), np.uint64)
    sums = np.empty(len(copy.starts), np.uint64)
    slots = 2
    while slots < 2 * len(colours):
        slots *= 2
    table = np.empty(slots, np.uint64)
    for lane in range(LANES):
        _start(copy, salts[lane], colours, sums)
        before, count = 0, _count_distinct(colours, table)
        while count > before:
            _round(copy, salts[lane], colours, sums)
            before, count = count, _count_distinct(colours, table)
        multiset = _read(colours, ALL_CELLS)
        for i in range(len(roots)):
            found[i, lane] = mix(multiset) + _read(colours, roots[i])
    return found


@helper
def _cells(copy: Copy) -> int:
    return len(copy.graph.heads) if copy.on_line_graph else len(copy.starts)


@helper
def _start(copy: Copy, salt: np.uint64, colours: np.ndarray, sums: np.ndarray) -> None:
    """An edge starts from its label and the unordered starts of its ends."""
    ptr, heads, kinds = copy.graph
    for v in range(len(sums)):
        word = salt
        for column in range(copy.starts.shape[1]):
            word = mix(word + np.uint64(copy.starts[v, column]))
        sums[v] = word
    for v in range(len(sums)):
        if copy.on_line_graph:
            for arc in range(ptr[v], ptr[v + 1]):
                colours[arc] = mix(mix(sums[v] + sums[heads[arc]]) + np.uint64(kinds[arc]))
        else:
            colours[v] = sums[v]


@helper
def _round(copy: Copy, salt: np.uint64, colours: np.ndarray, sums: np.ndarray) -> None:
    """An edge sees the edges at both of its ends. That it is among them tells nothing new."""
    ptr, heads, kinds = copy.graph
    for v in range(len(sums)):
        total = np.uint64(0)
        for arc in range(ptr[v], ptr[v + 1]):
            total += mix(colours[arc] if copy.on_line_graph else colours[heads[arc]] + np.uint64(kinds[arc]))
        sums[v] = total
    for v in range(len(sums)):
        if copy.on_line_graph:
            for arc in range(ptr[v], ptr[v + 1]):
                colours[arc] = mix(mix(colours[arc] ^ salt) + sums[v] + sums[heads[arc]])
        else:
            colours[v] = mix(mix(colours[v] ^ salt) + sums[v])


@helper
def _read(colours: np.ndarray, root: int) -> np.uint64:
    if root != ALL_CELLS:
        return colours[root]
    total = np.uint64(0)
    for cell in range(len(colours)):
        total += colours[cell]
    return total


@helper
def _count_distinct(colours: np.ndarray, table: np.ndarray) -> int:
    """By open addressing, in which 0 is an empty slot."""
    for i in range(len(table)):
        table[i] = 0
    mask = np.uint64(len(table) - 1)
    count = 0
    for cell in range(len(colours)):
        slot = colours[cell] & mask
        while table[slot] and table[slot] != colours[cell]:
            slot = (slot + np.uint64(1)) & mask
        if not table[slot]:
            table[slot] = colours[cell]
            count += 1
    return count
