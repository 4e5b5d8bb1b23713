"""Each limit that the docs put on what a test bounds, with a pair on which the variant left out passes the test."""

import runpy
from collections import Counter
from itertools import combinations, permutations, product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from lgpe_cli import compare, read_graphs
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import parse_test

NGNN = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "ngnn_rule.py"))
STRONGLY_REGULAR = ("shrikhande", "rook:4")


def furer(base):
    return tuple(read_graphs(f"furer:{base}"))


def loopy_with_distances(g):
    """r-ℓGIN at r = 4 as its authors' code has it: a cycle through v tells how far each of its nodes is from v."""
    distance = dict(nx.all_pairs_shortest_path_length(g))
    seen = {v: Counter() for v in g}
    for cycle in nx.simple_cycles(g, 6):
        for v in cycle:
            seen[v][tuple(sorted(distance[v][w] for w in cycle))] += 1
    return ((v, frozenset(seen[v].items())) for v in g)


def diffusion_hops(g):
    """The second hop has the ends of all walks of two steps, neighbours included."""
    for v in g:
        yield v, 0, list(g[v]), {x for w in g[v] for x in g[w]} - {v}


def peripheral_edges(g):
    """KP-GNN also sees the edges among the nodes of a hop."""
    for v in g:
        yield v, g.subgraph(g[v]).number_of_edges(), list(g[v])


def deleted_edges(g):
    """DS-GNN on a copy without each edge."""
    for edge in map(frozenset, g.edges):
        yield edge, "copy", [(edge, v) for v in g]
        for v in g:
            yield (edge, v), "node", [(edge, w) for w in g[v] if {v, w} != edge]


def context_encoding(g):
    """GNN-AK's pooling of each node over all copies."""
    for v in g:
        yield v, "node", [(u, v) for u in g]
    for u, v in product(g, repeat=2):
        yield (u, v), u == v, [(u, w) for w in g[v]]


def resistances_in_copies(g):
    """NGNN's option of the resistance from the root, on a connected graph."""
    inverse = np.linalg.pinv(nx.laplacian_matrix(g).toarray())
    for u in g:
        yield u, "copy", [(u, v) for v in g]
        for v in g:
            resistance = inverse[u, u] + inverse[v, v] - 2 * inverse[u, v]
            yield (u, v), round(resistance, 6), [(u, w) for w in g[v]]


def local_sets_of_three(g):
    """The local 3-GNN: a set sees those in which one of its nodes has moved to a neighbour."""
    for nodes in map(frozenset, combinations(g, 3)):
        edges = sum(g.has_edge(u, v) for u, v in combinations(nodes, 2))
        yield nodes, edges, [nodes - {v} | {w} for v in nodes for w in g[v] if w not in nodes]


def graphlets_on_edges(g):
    """GSN-e: each arc is labelled with the connected subgraphs of 4 nodes round it, by its place in them."""
    for v in g:
        yield v, "node", [[(v, w), w] for w in g[v]]
    for u, v in permutations(g, 2):
        if g.has_edge(u, v):
            shapes = Counter(
                min(shape(g, (u, v, x, y)), shape(g, (u, v, y, x)), shape(g, (v, u, x, y)), shape(g, (v, u, y, x)))
                for x, y in combinations(set(g) - {u, v}, 2)
                if nx.is_connected(g.subgraph((u, v, x, y)))
            )
            yield (u, v), frozenset(shapes.items())


def shape(g, nodes):
    return tuple(g.has_edge(u, v) for u, v in combinations(nodes, 2))


@pytest.mark.parametrize(
    ("variant", "test", "pair"),
    [
        (loopy_with_distances, "loopy-wl:4", STRONGLY_REGULAR),
        (diffusion_hops, "spd:2-wl", ("prism:3", "complete-bipartite:3,3")),
        (peripheral_edges, "spd-wl", ("prism:3", "complete-bipartite:3,3")),
        (deleted_edges, "swl-vs", STRONGLY_REGULAR),
        (deleted_edges, "gswl", STRONGLY_REGULAR),
        (context_encoding, "pswl", furer("GqGTQg")),
        (resistances_in_copies, "swl-vs", furer("EqhO")),
        (local_sets_of_three, "3-wl", STRONGLY_REGULAR),
    ],
)
def test_a_variant_that_a_test_does_not_bound_separates_a_pair_that_the_test_does_not(variant, test, pair):
    found = compare(*pair, ["variant", test], rule={"variant": variant})
    assert found.distinguished == {"variant": True, test: False}


def test_counts_on_edges_separate_a_pair_that_counts_on_nodes_do_not(brec_pairs):
    found = compare(
        brec_pairs[173].a, brec_pairs[173].b, ["gsn-e", "graphlets:4+adj-wl"], rule={"gsn-e": graphlets_on_edges}
    )
    assert found.distinguished == {"gsn-e": True, "graphlets:4+adj-wl": False}


def test_2_wl_on_an_encoding_misses_the_diagonal_which_an_egn_sees():
    def partner(a):
        return a + np.diag(a.sum(axis=1) == 0)

    found = compare("path:2", "empty:2", ["mine-2wl", "mine+identity-2wl"], rpe={"mine": partner})
    assert found.distinguished == {"mine-2wl": False, "mine+identity-2wl": True}


def test_random_walks_match_resistances_only_with_enough_powers():
    found = compare(*furer("cycle:41"), ["rd-wl", "rrwp-wl", "rrwp:41-wl"])
    assert found.distinguished == {"rd-wl": True, "rrwp-wl": False, "rrwp:41-wl": True}


def test_ngnn_as_brec_ran_it_separates_166_pairs_in_these_three_parts(brec_pairs):
    test = parse_test("ngnn", [rule_method("ngnn", NGNN["as_in_brec"])])
    pairs = [pair for pair in brec_pairs if pair.part in ("basic", "regular", "extension")]
    separated = Counter(pair.part for pair in pairs if decide(test, pair.a, pair.b).distinguished)
    assert separated == {"basic": 59, "regular": 48, "extension": 59}


@pytest.mark.parametrize("layers", [1, 2])
def test_the_example_of_ngnn_stops_after_its_layers(layers):
    """These two trees have the same degrees, and each ball is the whole tree."""
    trees = [nx.Graph([*nx.path_graph(5).edges, (at, 5)]) for at in (1, 2)]
    rule = {"ngnn": lambda g: NGNN["nested"](g, radius=5, layers=layers)}
    assert compare(*trees, "ngnn", rule=rule).distinguished == {"ngnn": layers == 2}
