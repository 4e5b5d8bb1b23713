"""The tests of the architecture families, against their definitions."""

import pickle
from itertools import combinations

import numpy as np
import pytest
import reference
from reference_families import definition_of, first_round

from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import stable_node_colours
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.method import Takes
from lgpe_cli.wl.tests import Settings, parse_test
from lgpe_cli.wl.witness import explain

SUBGRAPH = ["swl-vs", "swl-sv", "pswl", "gswl", "sswl", "lfwl", "slfwl"]
ON_CELLS = ["edge-wl", "loopy-wl:0", "loopy-wl:1", "loopy-wl:3", "simplicial-wl", "cell-wl:3", "cell-wl:6"]
FAMILIES = [*SUBGRAPH, "2-lwl", "3-lwl", "i2-wl", *ON_CELLS]
KINDS = [(False, False), (False, "both"), (True, False), (True, "both")]
PLAIN = Settings(shortcuts=False, memory=1e9)


def pairs(directed, labels):
    found = list(reference.close_pairs(11, 10, (4, 6, 7), directed, labels))
    lonely = [Graph.from_edges(1, [], directed, [name] if labels else None) for name in "ab"]
    g, h = found[0]
    found += [(disjoint_union([g, lonely[0]]), disjoint_union([lonely[1], h])), tuple(lonely)]
    found.append((disjoint_union([g, lonely[0]]), disjoint_union([lonely[1], g])))
    if not directed and not labels:
        found += [(f.cycle(6), disjoint_union([f.cycle(3)] * 2)), (f.prism(3), f.complete_bipartite(3, 3))]
        found += [(f.cycle(8), disjoint_union([f.cycle(4)] * 2)), (f.hypercube(3), f.circulant(8, [1, 4]))]
        found += [(f.complete(5), f.complete(5)), (f.path(3), f.path(4))]
    return found


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(("directed", "labels"), KINDS)
def test_a_family_separates_in_the_round_that_its_definition_does(name, directed, labels):
    test = parse_test(name)
    if directed and not test.directed:
        with pytest.raises(InputError, match="no meaning on a directed graph"):
            decide(test, *pairs(directed, labels)[0])
        return
    rounds = set()
    for g, h in pairs(directed, labels):
        expected = first_round(definition_of(name), g, h)
        rounds.add(expected)
        for symmetry in (True, False):
            found = decide(test, g, h, Settings(shortcuts=False, symmetry=symmetry, memory=1e9))
            assert (found.distinguished, found.round) == (expected is not None, expected)
        assert explain(test, g, h, Settings(memory=1e9)).round == expected
        for limit in range(3):
            found = decide(test, g, h, Settings(rounds=limit, memory=1e9))
            assert found.distinguished == (expected is not None and expected <= limit)
    assert None in rounds and len(rounds) > 1


@pytest.mark.parametrize("name", [*SUBGRAPH, "2-lwl", "i2-wl"])
def test_twisted_pairs_take_the_rounds_that_the_definition_does(name):
    two_triangles = Graph.from_edges(5, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)])
    for base in (two_triangles, f.grid(2, 3)):
        g, h = f.furer_pair(base)
        assert decide(parse_test(name), g, h, PLAIN).round == first_round(definition_of(name), g, h)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("encoding", ["rwse:3", "spd"])
def test_an_encoding_in_front_enters_the_first_colours_or_is_refused(name, encoding):
    if encoding == "spd" and parse_test(name).method.takes is Takes.ABSOLUTE:
        with pytest.raises(InputError, match="has no place for spd"):
            parse_test(f"spd-{name}")
        return
    for g, h in pairs(False, False)[4:]:
        values = {x: reference.values(encoding, x) for x in (g, h)}
        expected = first_round(definition_of(name, values.get), g, h)
        assert decide(parse_test(f"{encoding}-{name}"), g, h, PLAIN).round == expected


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("rounds", [None, 0, 1])
def test_a_census_agrees_with_the_verdict_on_every_pair(name, rounds):
    test, settings = parse_test(name), Settings(rounds=rounds, memory=1e9)
    graphs = [g for pair in pairs(False, False)[4:] + pairs(test.directed, "both")[:2] for g in pair]
    graphs += [f.empty(0), f.empty(0)]
    found = classes(test, Collection.of(graphs), settings).classes
    for i, j in combinations(range(len(graphs)), 2):
        if graphs[i].n == graphs[j].n:
            assert (found[i] != found[j]) == decide(test, graphs[i], graphs[j], settings).distinguished


@pytest.mark.parametrize("name", FAMILIES)
def test_symmetries_lifted_from_the_root_leave_the_verdict_on_line_graphs(name):
    test = parse_test(name)
    for g, h in pairs(False, False)[-6:]:
        lifted = decide(test, g, h, Settings(symmetry=True, memory=1e9), Chain(1))
        assert lifted.distinguished == decide(test, line_graph(g), line_graph(h), PLAIN).distinguished


@pytest.mark.parametrize("name", FAMILIES)
def test_node_colours_follow_a_relabelling_and_tell_the_ends_of_a_path(name):
    g, new = disjoint_union([f.path(4), f.empty(1)]), np.array([3, 0, 4, 1, 2])
    first, second = stable_node_colours(parse_test(name), Collection.of([g, g.relabelled(new)]), PLAIN)
    assert first.tolist() == second[new].tolist() == [0, 1, 1, 0, 2]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_test_survives_the_way_to_a_worker(name):
    test = parse_test(f"rwse-{name}")
    assert pickle.loads(pickle.dumps(test)).digest == test.digest


@pytest.mark.parametrize(
    ("name", "g"),
    [
        ("cell-wl:8", f.paley(101)),
        ("loopy-wl:6", f.complete(40)),
        ("simplicial-wl", f.complete(70)),
        ("edge-wl", f.complete(300)),
        ("5-lwl", f.random_regular(100, 3, np.random.default_rng(0))),
        ("i2-wl", f.random_regular(300, 8, np.random.default_rng(0))),
        ("sswl", f.cycle(3000)),
    ],
)
def test_too_many_cells_leave_a_pair_undecided(name, g):
    found = decide(parse_test(name), g, g, Settings(shortcuts=False, memory=1e8))
    assert found.distinguished is None and "memory" in found.note


def test_a_search_that_takes_too_many_steps_leaves_a_pair_undecided():
    g = f.complete(60)
    found = decide(parse_test("cycles:9+adj-wl"), g, g)
    assert found.distinguished is None and "steps" in found.note


def test_a_readout_in_steps_has_a_witness_even_if_all_colours_are_as_frequent():
    two_triangles = Graph.from_edges(5, [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (2, 4)])
    notes = {explain(parse_test("swl-sv"), *f.furer_pair(base)).note for base in (two_triangles, f.cycle(3))}
    assert any("ordered pair" in note for note in notes) and "" not in notes
