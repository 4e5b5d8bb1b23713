from collections import defaultdict
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from lgpe_cli.formats.graph6 import parse, to_graph6
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.graphs.root import BEINEKE, NotLineGraph, forbidden_subgraph, is_line_graph, roots, whitney_exception
from lgpe_cli.graphs.symmetry import isomorphic, isomorphism_classes
from lgpe_cli.support.errors import InputError

ATLAS = [Graph.from_edges(len(g), list(g.edges)) for g in nx.graph_atlas_g()]
TRIANGLE, CLAW = families.cycle(3), families.claw()


def g6(text):
    return parse([text.encode()], "text")[0]


def classes(*lists):
    """The isomorphism classes of several lists of graphs, numbered together."""
    numbers = iter(isomorphism_classes(Collection.of(g for graphs in lists for g in graphs)).tolist())
    return [[next(numbers) for _ in graphs] for graphs in lists]


def induced(g, nodes):
    return Graph.from_adjacency(g.dense()[np.ix_(nodes, nodes)])


@pytest.fixture(scope="module")
def small_roots():
    """Every graph with at most 7 edges and no isolated node, grown an edge at a time."""
    level, found = [Graph.from_edges(0, [])], []
    for _ in range(7):
        found += level
        grown = []
        for g in level:
            edges = set(map(tuple, g.edges.tolist()))
            for new in {*combinations(range(g.n + 1), 2), (g.n, g.n + 1)} - edges:
                grown.append(Graph.from_edges(max(g.n, new[1] + 1), [*edges, new]))
        level = list(dict(zip(classes(grown)[0], grown, strict=True)).values())
    return found + level


def test_roots_are_exactly_those_found_by_brute_force(small_roots):
    rng = np.random.default_rng(0)
    assert len(small_roots) == 1 + 1 + 2 + 5 + 11 + 26 + 68 + 177
    atlas, lines = classes(ATLAS, [line_graph(root) for root in small_roots])
    expected = defaultdict(list)
    for line, root in zip(lines, small_roots, strict=True):
        expected[line].append(root)
    for number, g in zip(atlas, ATLAS, strict=True):
        g = g.shuffled(rng)
        assert is_line_graph(g) == (number in expected), to_graph6(g)
        if number in expected:
            found, wanted = classes(roots(g), expected[number])
            assert sorted(found) == sorted(wanted), to_graph6(g)


def test_beineke_graphs_are_the_minimal_graphs_without_a_root():
    minimal = [
        g
        for g in ATLAS
        if not is_line_graph(g) and all(is_line_graph(induced(g, s)) for s in combinations(range(g.n), g.n - 1))
    ]
    found, listed = classes(minimal, list(BEINEKE.values()))
    assert len(found) == 9
    assert sorted(found) == sorted(listed)


def test_the_forbidden_subgraph_is_induced_and_rightly_named():
    rng = np.random.default_rng(1)
    spoiled = []
    for _ in range(20):
        g = line_graph(families.random_regular(20, 5, rng))
        spoiled.append(Graph.from_edges(g.n, np.delete(g.edges, rng.integers(g.m), axis=0)))
    for g in [*ATLAS[::3], *BEINEKE.values(), *spoiled]:
        g = g.shuffled(rng)
        found = forbidden_subgraph(g)
        assert (found is None) == is_line_graph(g)
        assert found is None or isomorphic(induced(g, found.nodes), BEINEKE[found.name])


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Cz", ["Cx"]), ("@", ["A_"]), ("Bw", ["Bw", "Cs"]), ("A?", ["C`"]), ("?", ["?"])],
)
def test_known_inverses(line, expected):
    found, wanted = classes(roots(g6(line)), list(map(g6, expected)))
    assert sorted(found) == sorted(wanted)


def test_each_triangle_is_inverted_both_ways():
    assert sorted(root.n for root in roots(g6("EwCW"))) == [6, 7, 8]
    assert len(roots(disjoint_union([TRIANGLE] * 40))) == 41


def test_the_refusal_shows_the_forbidden_subgraph_by_name():
    g = Graph.from_edges(5, [(0, 1), (1, 2), (1, 3), (3, 4)], names=["Ann", "Bo", "Cy", "Di", "Ed"])
    with pytest.raises(NotLineGraph, match=r"'Ann', 'Bo', 'Cy', 'Di' induce .*claw.*'Ann'–'Bo', 'Bo'–'Cy'"):
        roots(g)


def test_large_roots_come_back():
    rng = np.random.default_rng(2)
    for g in (families.path(5000), families.complete(25), families.star(100), families.random_regular(300, 4, rng)):
        (root,) = roots(line_graph(g).shuffled(rng))
        assert isomorphic(root, g)


def test_labelled_roots_are_exactly_those_found_by_brute_force():
    candidates = []
    for g in (g for g in ATLAS if 2 <= g.n <= 4 and g.degrees().all()):
        candidates += [Graph.from_edges(g.n, g.edges, edge_labels=labels) for labels in product("abc", repeat=g.m)]
    numbers, lines = classes(candidates, [line_graph(g) for g in candidates])
    expected = defaultdict(dict)
    for number, line, g in zip(numbers, lines, candidates, strict=True):
        expected[line][number] = g
    for wanted in (list(found.values()) for found in expected.values()):
        if wanted[0].m > 2:  # Every root with more edges has at most four nodes, or is the only one.
            found, wanted = classes(roots(line_graph(wanted[0])), wanted)
            assert sorted(found) == sorted(wanted)


def test_node_labels_come_back_except_on_leaves():
    (root,) = roots(line_graph(Graph.from_edges(4, families.path(4).edges, node_labels="abcd")))
    assert isomorphic(root, Graph.from_edges(4, families.path(4).edges, node_labels=[None, "b", "c", None]))


def test_edge_labels_can_rule_roots_out():
    (root,) = roots(Graph.from_edges(3, TRIANGLE.edges, edge_labels="abc"))
    assert root.n == 3
    with pytest.raises(NotLineGraph, match="--ignore-labels"):
        roots(Graph.from_edges(4, families.complete(4).edges, edge_labels="aaaaab"))


def test_too_many_roots_and_directed_graphs_are_refused():
    with pytest.raises(InputError, match="more than 10,000 roots"):
        roots(disjoint_union([Graph.from_edges(3, TRIANGLE.edges, node_labels=[i] * 3) for i in range(20)]))
    with pytest.raises(InputError, match="--undirected"):
        roots(g6("&DI?AO?"))


@pytest.mark.parametrize("times", [0, 1, 2, 3])
def test_there_is_a_reason_exactly_when_line_graphs_merge_two_graphs(times):
    graphs = [g for g in ATLAS if g.n <= 5 and g.m <= 4]
    (lines,) = classes([line_graph(g, times) for g in graphs])
    for i, j in combinations(range(len(graphs)), 2):
        assert (whitney_exception(graphs[i], graphs[j], times) is not None) == (lines[i] == lines[j])
    assert whitney_exception(CLAW, CLAW, times) is None


def test_the_reason_names_the_exception():
    assert "claw" in whitney_exception(TRIANGLE, CLAW, 1)
    assert "isolated" in whitney_exception(TRIANGLE, g6("Cw"), 1)
    assert "path" in whitney_exception(families.path(2), families.path(3), 3)
    aba, abc, aca = (Graph.from_edges(3, [(0, 1), (1, 2)], node_labels=labels) for labels in ("aba", "abc", "aca"))
    assert "labels" in whitney_exception(aba, abc, 1)
    assert whitney_exception(aba, aca, 1) is None
    fork, apart = Graph.from_edges(3, [(0, 1), (0, 2)], True), Graph.from_edges(4, [(0, 1), (2, 3)], True)
    assert "source" in whitney_exception(fork, apart, 1)
