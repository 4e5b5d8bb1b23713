from itertools import product

import networkx as nx
import pytest

from lgpe_cli.datasets.chains import parse_chain
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.corners import ADJACENCY, LAPLACIAN_WITH_HUBS, RANDOM_WALK, corner_pair
from lgpe_cli.graphs.decompositions import RootedView
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.graphs.patterns import Pattern, images
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.questions.hunt.candidates import connected_graphs
from lgpe_cli.questions.patterns.questions import Count, all_patterns
from lgpe_cli.questions.patterns.search import EQUAL, SEPARATED, try_pair
from lgpe_cli.questions.patterns.theorems import proved_about
from lgpe_cli.questions.plan import Case
from lgpe_cli.wl.colours import stable_node_colours
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import Settings, parse_test

HARD_PAIRS = [
    *(families.furer_pair(base) for n in (2, 3, 4, 5) for base in connected_graphs(n, 3)),
    *(corner_pair([corner] * 3) for corner in (RANDOM_WALK, LAPLACIAN_WITH_HUBS, ADJACENCY)),
    (families.rook(4), families.shrikhande()),
    (families.claw(), disjoint_union([families.cycle(3), families.empty(1)])),
]
TESTS = (
    "degree hkdiag spd-wl rrwp-wl diffusion-wl lap-powers:2-wl adj-powers:2-wl adj-powers-wl swl-sv pswl lfwl i2-wl "
    "3-lwl edge-wl loopy-wl:2 cell-wl:4 cycles:4+adj-wl graphlets:4 ball:1 cycles:3-2wl"
)


def is_proved(name, g, count=Count.SUBGRAPHS, chain="none", rounds=None, custom=()):
    return bool(proved_about(parse_test(name, custom), parse_chain(chain), rounds).statements((Pattern.of(g), count)))


def assert_no_pair_refutes(name, rooted, line_graphs=0, rounds=None):
    test, chain = parse_test(name), Chain(line_graphs)
    proved = proved_about(test, chain, rounds)
    asked = [(named.pattern, count) for named in all_patterns(5, rooted) for count in Count]
    asked = [question for question in asked if proved.statements(question)]
    assert asked
    for pair in HARD_PAIRS:
        outcomes = try_pair(Case(test, chain, Settings(rounds=rounds)), pair, asked, memory=1e9)
        assert [q for q, outcome in zip(asked, outcomes, strict=True) if outcome not in (EQUAL, SEPARATED)] == []


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize("name", TESTS.split())
def test_no_hard_pair_refutes_a_yes(name, rooted):
    assert_no_pair_refutes(name, rooted)


@pytest.mark.parametrize("rooted", [False, True])
@pytest.mark.parametrize(("name", "rounds"), [("1-wl", 1), ("1-wl", 2), ("degree+adj-wl", 1), ("cycles:4-wl", 0)])
def test_no_hard_pair_refutes_a_yes_within_some_rounds(name, rounds, rooted):
    assert_no_pair_refutes(name, rooted, rounds=rounds)


@pytest.mark.parametrize(
    ("name", "line_graphs"), [("1-wl", 1), ("hkdiag", 1), ("heat-wl", 1), ("3-wl", 1), ("spd-wl", 2)]
)
def test_no_hard_pair_refutes_a_yes_on_line_graphs(name, line_graphs):
    assert_no_pair_refutes(name, False, line_graphs)


def test_a_test_counts_what_a_weaker_one_does_unless_the_rounds_are_limited():
    assert is_proved("gswl", families.cycle(7))
    assert is_proved("loopy-wl:2", families.path(5), Count.HOMOMORPHISMS)
    assert is_proved("3-lwl", families.complete(4))
    assert not is_proved("gswl", families.cycle(7), rounds=50)
    assert not is_proved("adj-powers:3-wl", families.cycle(7))


def test_a_round_of_colour_refinement_counts_trees_one_level_deeper():
    proved = [is_proved("1-wl", families.path(7), Count.HOMOMORPHISMS, rounds=rounds) for rounds in (2, 3)]
    assert proved == [False, True]


def test_theorems_reach_through_a_line_graph_and_no_other_transform():
    proved = {chain: is_proved("3-wl", families.cycle(4), chain=chain) for chain in ("line", "power:2", "subdivide")}
    assert proved == {"line": True, "power:2": False, "subdivide": False}
    assert not is_proved("4-wl", families.cycle(3), chain="line")


def test_on_a_line_graph_adjacency_powers_count_all_patterns_of_up_to_six_edges_but_whitneys():
    proved = proved_about(parse_test("adj-powers-wl"), Chain(line_graphs=1), None)
    small = {named.pattern for named in all_patterns(7, rooted=False) if len(named.pattern.edges) <= 6}
    left = {pattern for pattern in small if not proved.statements((pattern, Count.SUBGRAPHS))}
    assert (len(small), left) == (52, {Pattern.of(families.cycle(3)), Pattern.of(families.claw())})


def test_no_theorem_is_about_a_users_code_under_a_built_in_name():
    assert not is_proved("sswl", families.path(2), custom=[rule_method("sswl", lambda g: [])])
    own = [UserEncoding("cycles", lambda a: a[0], absolute=True)]
    assert not is_proved("cycles", families.cycle(3), custom=own)


def test_treewidth_2_is_what_networkx_finds():
    """Its heuristic removes a node of least degree, which is exact up to width 2."""
    for g in connected_graphs(6):
        width = nx.approximation.treewidth_min_degree(g.to_networkx())[0]
        assert RootedView(Pattern.of(g), 0).has_treewidth(2) == (width <= 2)


def test_where_all_images_have_treewidth_2_one_node_meets_all_cycles():
    """The lemma by which `swl-vs` counts all the subgraphs that `3-wl` does."""
    counted = 0
    for pattern in map(Pattern.of, connected_graphs(7, 5)):
        if all(RootedView(image, 0).has_treewidth(2) for image in images(pattern)):
            counted += 1
            assert any(RootedView(pattern, root).root_meets_all_cycles() for root in range(pattern.n))
    assert counted > 0


def test_where_all_images_have_treewidth_2_an_edge_is_a_bridge_or_on_a_thread_from_a_node_that_meets_all_cycles():
    """The step by which `sswl` counts at any two roots, with that edge between them, all that `3-wl` does."""
    on_threads = 0
    for pattern in map(Pattern.of, connected_graphs(6)):
        if all(RootedView(image, 0).has_treewidth(2) for image in images(pattern)):
            g = nx.Graph(pattern.edges)
            hubs = [v for v in g if RootedView(pattern, v).root_meets_all_cycles()]
            inner = [v for v in g if g.degree[v] == 2]
            for edge in set(map(frozenset, g.edges)) - set(map(frozenset, nx.bridges(g))):
                on_threads += 1
                assert any(
                    end in (within := g.subgraph([hub, *inner])) and nx.has_path(within, hub, end)
                    for hub, end in product(hubs, edge)
                )
    assert on_threads > 0


def test_the_order_of_node_colours_holds_only_within_a_component():
    """The two tests are equal on whole graphs, but only `lap-wl` lets a node see the other components."""
    triangle = families.cycle(3)
    graphs = Collection.of([triangle, disjoint_union([triangle, families.path(2)])])

    def triangles_alike(name):
        alone, beside = stable_node_colours(parse_test(name), graphs, Settings())
        return alone[0] == beside[0]

    assert triangles_alike("1-wl") and not triangles_alike("lap-wl")
