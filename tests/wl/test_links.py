from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import reference_links as plain

from lgpe_cli import InputError, census, colours, compare, read_graphs
from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.wl.colours import Level, colours_by_round, stable_colours
from lgpe_cli.wl.tests import Settings, parse_test

DEFINITIONS = {
    "1-wl": plain.ends,
    "ncn": plain.ncn,
    "swl-vs": plain.marked_copies,
    **{f"{test.__name__}:{k}": partial(test, k) for test in (plain.elph, plain.seal, plain.lglp) for k in (1, 2)},
}
STABLE = 16
"""More rounds than these graphs need."""


def sample(labelled):
    """Graphs of several sizes, with symmetries and components; and some of their links, edges among them."""
    rng = np.random.default_rng(labelled)
    graphs = [nx.cycle_graph(9), nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(5)), nx.path_graph(10)]
    graphs += [nx.random_regular_graph(3, 8, 1), nx.gnm_random_graph(8, 8, 2), nx.empty_graph(2)]
    for g in graphs if labelled else ():
        nx.set_node_attributes(g, {v: int(rng.random() < 0.15) for v in g}, "label")
        nx.set_edge_attributes(g, {e: int(rng.random() < 0.15) for e in g.edges}, "label")
    pairs = np.array([(i, *rng.permutation(e)) for i, g in enumerate(graphs) for e in combinations(g, 2)])
    return graphs, rng.permutation(pairs)[:70]


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_link_colours_are_those_of_the_definition_at_each_round(name, labelled):
    graphs, links = sample(labelled)
    asked = parse_test(name), read_graphs(graphs), Level.LINK
    each = [found.numbers.tolist() for found in colours_by_round(*asked, Settings(), links)]
    for rounds in (0, 1, 2, 3, STABLE):
        expected = in_order(DEFINITIONS[name](graphs[i], u, v, rounds) for i, u, v in links.tolist()).tolist()
        assert stable_colours(*asked, Settings(rounds=rounds), links).numbers.tolist() == expected
        assert each[min(rounds, len(each) - 1)] == expected
    assert stable_colours(*asked, Settings(), links).numbers.tolist() == each[-1] == expected


@pytest.mark.parametrize("rounds", [0, 1, None])
@pytest.mark.parametrize("name", ["3-wl", "swl-vs", "degree-swl-vs", "sswl", "rd", "spd-2wl"])
def test_a_link_has_the_colours_of_its_two_ordered_pairs(name, rounds):
    graphs, links = sample(True)
    asked = parse_test(name), read_graphs(graphs)
    pairs = stable_colours(*asked, Level.PAIR, Settings(rounds=rounds)).numbers
    sizes = asked[1].sizes
    tables = [own.reshape(n, n) for own, n in zip(np.split(pairs, np.cumsum(sizes**2)), sizes, strict=False)]
    expected = in_order(frozenset([tables[i][u, v], tables[i][v, u]]) for i, u, v in links)
    assert stable_colours(*asked, Level.LINK, Settings(rounds=rounds), links).numbers.tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["rwse:4", "rwse+adj-wl", "rd-wl", "i2-wl"])
def test_under_a_test_on_nodes_a_link_has_the_colours_of_its_ends(name):
    graphs, links = sample(True)
    asked = parse_test(name), read_graphs(graphs)
    nodes = stable_colours(*asked, Level.NODE, Settings()).numbers
    expected = in_order(frozenset(nodes[asked[1].node_ptr[i] + [u, v]]) for i, u, v in links)
    assert stable_colours(*asked, Level.LINK, Settings(), links).numbers.tolist() == expected.tolist()


@pytest.mark.parametrize(("name", "classes"), [("1-wl", 1), ("ncn", 1), ("elph:2", 2), ("seal:1", 2), ("lglp:1", 2)])
def test_only_distances_tell_two_chords_of_a_cycle_apart(name, classes):
    found = census("cycle:12", name, level="link", items=[(0, 3), (0, 6)])
    assert (found.classes, found.isomorphic_pairs) == (classes, 0)


def test_an_absolute_encoding_may_stand_in_front_of_a_link_test():
    g = nx.disjoint_union(nx.cycle_graph(8), nx.cycle_graph(9))
    asked = {"level": "link", "items": [(0, 4), (8, 12)]}
    assert colours(g, "ncn", **asked)["colour"].tolist() == [0, 0]
    assert colours(g, "rwse-ncn", **asked)["colour"].tolist() == [0, 1]


def test_a_link_test_is_refused_at_other_levels_and_links_on_a_directed_graph():
    for ask in (lambda: compare("cycle:5", "path:4", "ncn"), lambda: census("cycle:5", "seal:1", level="node")):
        with pytest.raises(InputError, match="colours only links"):
            ask()
    with pytest.raises(InputError, match="directed=False"):
        census(nx.DiGraph([(0, 1), (1, 2)]), "1-wl", level="link")


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("1-wl", [(72, 0.7112), (995, 0.9848), (1299, 1)]),
        ("ncn", [(166, 0.7783), (1007, 0.9868), (1299, 1)]),
        ("elph:2", [(860, 0.9776), (1067, 0.9926), (1299, 1)]),
        ("seal:1", [(300, 0.8586), (312, 0.8620), (312, 0.8620)]),
        ("lglp:1", [(113, 0.7565), (312, 0.8620), (312, 0.8620)]),
    ],
)
def test_the_links_of_the_power_grid(samples, name, figures):
    files = {"graphs": samples / "tasks/Power.txt", "items": samples / "tasks/Power-links.csv"}
    found = [census(test=name, level="link", rounds=rounds, **files) for rounds in (1, 2, None)]
    assert [(own.classes, round(own.best_auc, 4)) for own in found] == figures
