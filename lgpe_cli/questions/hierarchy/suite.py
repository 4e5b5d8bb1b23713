"""A small suite of pairs that separates every two built-in tests known to differ, and deeper pairs beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats import graph6
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import groups
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.transforms import virtual_node
from lgpe_cli.questions.hunt.candidates import all_graphs, connected_graphs, furer_nodes
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.tests import Test, parse_test

_TINY_NODES = 3
"""Up to this size every two graphs are a pair, for the models that cannot count nodes or edges."""
_CONFUSED = (("degree", 5), ("rwse", 7), ("1-wl", 7))
"""Each of these weak tests brings all the pairs that it confuses, up to so many nodes."""
_BASE_NODES = 9
_FURER_NODES = 24
"""All Fürer pairs up to this size are there, if their bases have no leaf."""
_BASE_CYCLES = 4
"""A base with more independent cycles has larger Fürer graphs than that."""
_CONE_CYCLES = range(3, 8)
_TRIANGLE_DEPTHS = (2, 3, 4, 5, 6, 8, 12, 16, 32)
"""For each there is a pair that so many rounds of 1-wl confuse, and one more separates."""
DEPTHS = (2, 3, 4, 6, 8, 16, 32)
"""Those of the deep pairs, which show whether code has a fixed depth."""
_USUAL_STEPS = 20
"""The highest power of an encoding that is given no number, also inside a model."""
_MOST_STEPS = 64

# Each is a source as the command line takes it. The graphs in graph6 come from searches among small graphs.
_LISTED = (
    # Eight nodes: a pair that hkdiag confuses, and two more that 1-wl does.
    "GqGU@W GqGPO[",
    "GsPDa[ GqJDBo",
    "Gqhupw Gqhtqw",
    # A triangle with two ears on each side, each with an ear of its own: edge-wl, not simplicial-wl or cell-wl.
    "N}fCJ@@WA?s?G@g?C?G N}fAJ@@W@?s?G@g?O?G",
    # Lattices of tetrahedra and of triangles, whose edges lie on equally many induced cycles of up to 4 and 6 nodes.
    "pyrochlore:13,1,3,9 circulant:52,1,4,5",
    "pyrochlore:30,1,5,19 circulant:120,1,6,7",
    # Regular graphs.
    "prism:5 petersen",
    "csl:2 csl:3",
    "csl:6 csl:16",
    # Strongly regular graphs.
    "rook:4 shrikhande",
    "triangular:8 chang:1",
    "chang:2 chang:3",
    # Long cycles, for tests of limited reach.
    "furer:cycle:13",
    "furer:cycle:21",
    # Bases of treewidth 2, which order the tests up to 3-wl.
    "furer:EqJO",  # 3-wl, not heat-wl or rrwp-wl
    "furer:HqGU@OS",  # pswl, not swl-sv
    "furer:GqGTQg",  # swl-sv, not pswl
    "furer:Eqjo",  # edge-wl, not gswl
    "furer:Eqro",  # lfwl, not sswl
    "furer:HsOGSOu",  # 3-wl, not slfwl
    "furer:HqoLA_K",  # three triangles on a triangle: loopy-wl:1, not swl-vs
    "furer:KqhOACA?OD?I",  # four triangles along a path: cycles:3+adj-wl, not swl-sv
    "furer:LsOHg?H?OA@??F",  # swl-sv, not lfwl
    # Bases of treewidth 3 and more.
    "furer:hypercube:3",  # 4-wl, not 3-lwl
    "furer:Dv{",  # simplicial-wl, not cell-wl:4
    "furer:Eu^o",  # cell-wl:6, not 4-wl
    "furer:complete:5",
    "furer:complete:6",
    "cfi:complete-bipartite:2,3",
    "cfi:complete:4",
    "cfi:complete:5",
    # Lifts whose twist cancels under one way to weigh a walk.
    "li:3",  # in resistance
    "corners:1",  # in the powers of A
    "corners:2",  # in those of the random walk
    "corners:3",  # in those of L
    "strands:3,1,-2,-3,-4,-4,6,6",  # in L⁺ and its square: the lengths and their reciprocals both sum to zero
)


@cache
def separating_pairs() -> tuple[Pair, ...]:
    """Pairs of non-isomorphic, undirected graphs without labels, the smallest first.

    The `part` of each is a short way to write it on the command line. Its larger graph comes first.
    """
    pairs = [
        *_tiny_pairs(),
        *_confused_pairs(),
        *_paths_against_triangles(),
        *_furer_pairs(),
        *_cone_pairs(),
        *map(from_source, _LISTED),
    ]
    distinct = {pair.digest(): pair for pair in pairs}
    ordered = sorted(distinct.values(), key=lambda pair: (pair.a.n, pair.b.n, pair.a.m + pair.b.m))
    return tuple(replace(pair, id=i) for i, pair in enumerate(ordered))


def as_graph6(first: Graph, second: Graph) -> str:
    """Two graph6 strings with a space between.

    The larger graph comes first, since a spreadsheet takes a cell that starts with @, the single node, for a formula.
    """
    return " ".join(graph6.to_graph6(g) for g in sorted((first, second), key=lambda g: -g.n))


def _unnamed(first: Graph, second: Graph) -> Pair:
    return Pair(0, as_graph6(first, second), first, second)


def _tiny_pairs() -> Iterator[Pair]:
    graphs = [g for n in range(_TINY_NODES, 0, -1) for g in all_graphs(n)]
    return (_unnamed(*pair) for pair in combinations(graphs, 2))


def _confused_pairs() -> Iterator[Pair]:
    for name, most_nodes in _CONFUSED:
        for n in range(_TINY_NODES + 1, most_nodes + 1):
            graphs = all_graphs(n)
            for together in groups(classes(parse_test(name), graphs).classes):
                yield from (_unnamed(graphs[i], graphs[j]) for i, j in combinations(together, 2))


def _paths_against_triangles() -> Iterator[Pair]:
    """A path against a shorter one and a triangle. Each round of 1-wl gets one node further from a path's ends.

    These are the smallest for plain message passing. `pairs_of_depth` has those that no triangle gives away.
    """
    for depth in _TRIANGLE_DEPTHS:
        yield _unnamed(families.path(2 * depth + 3), disjoint_union([families.path(2 * depth), families.cycle(3)]))


def _furer_pairs() -> Iterator[Pair]:
    for n in range(3, _BASE_NODES + 1):
        for base in connected_graphs(n, _BASE_CYCLES):
            if base.degrees().min() >= 2 and furer_nodes(base) <= _FURER_NODES:
                yield Pair(0, f"furer:{graph6.to_graph6(base)}", *families.furer_pair(base))


def _cone_pairs() -> Iterator[Pair]:
    """A cycle against two of half its length, under a node that is joined to all: distance no longer tells."""
    for length in _CONE_CYCLES:
        yield _unnamed(*map(virtual_node, families.furer_pair(families.cycle(length))))


def from_source(source: str) -> Pair:
    """The pair that one or two words name, as on the command line."""
    return Pair(0, source, *(g for word in source.split() for g in _graphs(word)))


def _graphs(word: str) -> list[Graph]:
    named = families.named(word, np.random.default_rng(0), lambda base: _graphs(base)[0])
    return named or list(graph6.parse([word.encode()], word))


@cache
def deep_pairs() -> tuple[Pair, ...]:
    return tuple(pair for depth in DEPTHS for pair in pairs_of_depth(depth))


def pairs_for_rounds(rounds: int) -> list[Pair]:
    """The deepest pairs that so many rounds of `1-wl` separate, after the usual ones that are less deep."""
    deepest = range(max(rounds - 2, 0), rounds) if rounds <= _MOST_STEPS else ()
    depths = sorted({*(depth for depth in DEPTHS if depth < rounds), *deepest})
    return [pair for depth in depths for pair in pairs_of_depth(depth)]


def pairs_of_depth(depth: int) -> list[Pair]:
    """Three pairs that so many rounds of `1-wl` confuse, and a few more separate.

    Two equal paths stand against two whose lengths differ by 2. Every small neighbourhood is as frequent in one graph
    as in the other, so no local feature tells them apart. Joined into a tree they are connected, and under a common
    neighbour their distances tell nothing either.
    """
    n = 2 * depth + 2
    paths = [
        disjoint_union([families.path(n), families.path(n)]),
        disjoint_union([families.path(n - 1), families.path(n + 1)]),
    ]
    trees = [_path_with_leaf(2 * n + 1, n), _path_with_leaf(2 * n + 1, n - 1)]
    return [
        Pair(0, f"{graph6.to_sparse6(a)} {graph6.to_sparse6(b)}", a, b)
        for a, b in (paths, map(virtual_node, paths), trees)
    ]


def _path_with_leaf(n: int, at: int) -> Graph:
    return Graph.from_edges(n + 1, [*families.path(n).edges.tolist(), (at, n)])


def long_cycles(tests: Sequence[Test]) -> Iterator[Pair]:
    """Pairs that differ only round a cycle that is longer than the tests' walks. Every second one is connected."""
    members = [member for test in tests if test.stack for member in test.stack.members]
    longer = {member.k for member in members if _USUAL_STEPS < member.k <= _MOST_STEPS}
    for steps in sorted({_USUAL_STEPS, *longer}):
        yield from_source(f"furer:cycle:{2 * steps + 1}")
        rungs = 2 * steps + 2
        yield from_source(f"prism:{rungs} circulant:{2 * rungs},1,{rungs}")
