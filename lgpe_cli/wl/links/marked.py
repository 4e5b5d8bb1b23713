"""The link tests that mark a link's ends in a copy of the graph, or of the subgraph around them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, repeat

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import groups, ranges, recurring
from lgpe_cli.graphs.orbits import unordered
from lgpe_cli.support.compiled import kernel
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.links.adjacency import (
    UNREACHED,
    Adjacency,
    adjacency,
    enclosing_subgraph,
    link_distances,
    search,
    unreached,
)
from lgpe_cli.wl.links.copies import ALL_CELLS, LANES, Copy, hashes_by_round, stable_hashes
from lgpe_cli.wl.method import LinkProblem
from lgpe_cli.wl.refine import Stop, words
from lgpe_cli.wl.sparse import node_colours
from lgpe_cli.wl.types import node_types

_BYTES_PER_HASH = 64


@dataclass(frozen=True)
class _Hashes:
    """A test's colours of some links, given by their positions in the list."""

    by_round: Callable[[np.ndarray, int], np.ndarray]
    """(links, rounds + 1, lanes)"""
    stable: Callable[[np.ndarray], np.ndarray]
    """(links, lanes)"""


def in_subgraphs(problem: LinkProblem, on_line_graph: bool) -> Iterator[np.ndarray]:
    """The multiset of the colours in each link's enclosing subgraph; or the link's own colour in its line graph."""
    graph, types = adjacency(problem.graph), node_types(problem.graphs, problem.codes)[0][0]
    scratch, queue, salts = unreached(graph), unreached(graph), words(problem.rng, LANES)
    root = np.array([0 if on_line_graph else ALL_CELLS])

    def copies(index: np.ndarray) -> Iterator[Copy]:
        for u, v in problem.links[index].tolist():
            nodes, subgraph = enclosing_subgraph(graph, u, v, problem.test.number, on_line_graph, scratch, queue)
            yield Copy(subgraph, _double_radius_starts(subgraph, types[nodes]), on_line_graph)

    hashes = _Hashes(
        lambda index, rounds: np.concatenate([hashes_by_round(own, root, rounds, salts) for own in copies(index)]),
        lambda index: np.concatenate([stable_hashes(own, root, salts) for own in copies(index)]),
    )
    together = np.zeros(len(problem.links), np.int32)
    return _classes(problem, hashes, together, [together])


def in_marked_copies(problem: LinkProblem) -> Iterator[np.ndarray]:
    """{{c(u, v), c(v, u)}} of `swl-vs`, where c(u, v) is the colour of v in the copy in which u is marked.

    Forgetting the mark leaves the colours of `1-wl`, round by round, and v has no other until the mark reaches it.
    So a link needs copies only if it shares its class under `1-wl`, and its ends are near enough.
    """
    graph, links, component = adjacency(problem.graph), problem.links, problem.graph.components()
    types, salts = node_types(problem.graphs, problem.codes)[0][0], words(problem.rng, LANES)
    members = groups(component)
    place = np.empty(len(component), np.int32)
    place[np.concatenate(members)] = np.concatenate([np.arange(len(own)) for own in members])

    def both_ways(ends: np.ndarray, read: Callable[[Copy, np.ndarray], np.ndarray], *shape: int) -> np.ndarray:
        """The sum of what each end of a link reads in the other's copy. One copy serves all links of its node."""
        marks, readers = ends.ravel(), ends[:, ::-1].ravel()
        found = np.empty((len(marks), *shape), np.uint64)
        for same_component in groups(component[marks]):
            nodes = members[component[marks[same_component[0]]]]
            ptr, arcs = ranges(graph.ptr, nodes)
            part = Adjacency(ptr, place[graph.heads[arcs]], graph.kinds[arcs])
            for same_mark in groups(marks[same_component]):
                own = same_component[same_mark]
                starts = np.column_stack([types[nodes], nodes == marks[own[0]]]).astype(np.int32)
                found[own] = read(Copy(part, starts, False), place[readers[own]].astype(np.int64))
        return found[::2] + found[1::2]

    def by_round(index: np.ndarray, rounds: int) -> np.ndarray:
        distances = np.empty(len(index), np.int32)
        link_distances(graph, links[index], rounds, unreached(graph), unreached(graph), distances)
        near = distances != UNREACHED
        found = np.zeros((len(index), rounds + 1, LANES), np.uint64)
        found[near] = both_ways(
            links[index[near]], lambda copy, roots: hashes_by_round(copy, roots, rounds, salts), rounds + 1, LANES
        )
        found[np.arange(rounds + 1) < distances[:, None]] = 0
        return found

    def stable(index: np.ndarray) -> np.ndarray:
        joined = component[links[index, 0]] == component[links[index, 1]]
        found = np.zeros((len(index), LANES), np.uint64)
        found[joined] = both_ways(links[index[joined]], lambda copy, roots: stable_hashes(copy, roots, salts), LANES)
        return found

    unlimited = replace(problem, settings=replace(problem.settings, rounds=None))
    (last,) = node_colours(replace(unlimited, stop=Stop.WHEN_STABLE))
    each = (unordered(colours[links]) for colours in node_colours(replace(unlimited, stop=Stop.AT_START)))
    return _classes(problem, _Hashes(by_round, stable), unordered(last[links]), each)


def _classes(
    problem: LinkProblem, hashes: _Hashes, coarser: np.ndarray, coarser_by_round: Iterable[np.ndarray]
) -> Iterator[np.ndarray]:
    """The classes that `problem` asks for. The test's own lie within the `coarser` ones, at the end and by round."""
    stable = coarser
    if len(shared := recurring(coarser)):
        stable = _split(coarser, shared, hashes.stable(shared))
    rounds = problem.settings.rounds
    if rounds is None and problem.stop is not Stop.AT_START:
        yield stable
        return
    # Links that end up together are together all along, so one stands for its class.
    _, first, index = np.unique(stable, return_index=True, return_inverse=True)
    for done, classes in enumerate(_until_apart(problem, hashes, first, _then_the_last(coarser_by_round))):
        is_last = done == rounds or not len(recurring(classes))
        if is_last or problem.stop is Stop.AT_START:
            yield classes[index]
        if is_last:
            return


def _until_apart(
    problem: LinkProblem, hashes: _Hashes, links: np.ndarray, coarser: Iterator[np.ndarray]
) -> Iterator[np.ndarray]:
    """The classes of some links, round by round. No copy is kept, so each pass starts anew and goes twice as far."""
    classes = np.zeros(len(links), np.int32)
    last = -1
    for done in count():
        classes = number(classes, next(coarser)[links])[0]
        if done > last:
            last = 2 * done + 1 if problem.settings.rounds is None else min(2 * done + 1, problem.settings.rounds)
            shared = recurring(classes)
            require_memory(problem.title, _BYTES_PER_HASH * len(shared) * (last + 1), problem.memory)
            found = hashes.by_round(links[shared], last) if len(shared) else np.zeros((0, last + 1, LANES), np.uint64)
        classes = _split(classes, shared, found[:, done])
        yield classes


def _split(classes: np.ndarray, index: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    within = np.zeros((LANES, len(classes)), np.uint64)
    within[:, index] = hashes.T
    return number(classes, *within)[0]


def _then_the_last(series: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    for classes in series:
        yield classes
    yield from repeat(classes)


@kernel
def _double_radius_starts(subgraph: Adjacency, types: np.ndarray) -> np.ndarray:
    """Each node's type, and in order of size its distances to node 0 avoiding node 1, and to 1 avoiding 0."""
    n = len(types)
    distances = np.empty((2, n), np.int32)
    queue = np.empty(n, np.int32)
    for end in range(2):
        for v in range(n):
            distances[end, v] = UNREACHED
        distances[end, 1 - end] = 0  # A node that counts as reached is not entered.
        queue[0] = end
        search(subgraph, queue, 1, n, distances[end])
        distances[end, 1 - end] = UNREACHED
    starts = np.empty((n, 3), np.int32)
    for v in range(n):
        starts[v, 0] = types[v]
        starts[v, 1] = min(distances[0, v], distances[1, v])
        starts[v, 2] = max(distances[0, v], distances[1, v])
    return starts
