from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import reference

from lgpe_cli import census, read_graphs
from lgpe_cli.datasets import suite
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.duplicates import duplicates
from lgpe_cli.wl.fingerprint import folklore_hash
from lgpe_cli.wl.tests import Settings, parse_test

TESTS = [
    "1-wl",
    "3-wl",
    "4-wl",
    "adj-wl",
    "adj.T-wl",
    "degree",
    "spd",
    "spd-wl",
    "adj-2wl",
    "rwse:3+adj-wl",
    "degree+adj",
    "adj-rw-2wl",
    "spd-3wl",
]


def mixed(directed, labels):
    graphs = [g for pair in reference.close_pairs(7, 9, (4, 6), directed, labels) for g in pair]
    return [*graphs, f.empty(0), f.empty(0), f.empty(1), f.cycle(6), f.prism(3), f.complete_bipartite(3, 3)]


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize(("directed", "labels"), [(False, False), (True, False), (False, "both")])
@pytest.mark.parametrize(("rounds", "times"), [(None, 0), (0, 0), (1, 0), (None, 1)])
def test_a_census_agrees_with_the_verdict_on_every_pair(name, directed, labels, rounds, times):
    graphs, test, settings = mixed(directed, labels), parse_test(name), Settings(rounds=rounds, memory=1e9)
    found = classes(test, Collection.of(graphs), settings, Chain(times)).classes
    for i, j in combinations(range(len(graphs)), 2):
        assert (found[i] != found[j]) == decide(test, graphs[i], graphs[j], settings, Chain(times)).distinguished


@pytest.mark.parametrize("name", ["3-wl", "4-wl"])
@pytest.mark.parametrize("rounds", [None, 0, 1, 2])
def test_the_costlier_fingerprint_splits_only_what_the_test_does(name, rounds):
    test, settings, rng = parse_test(name), Settings(rounds=rounds), np.random.default_rng(0)
    pairs = [(pair.a, pair.b) for pair in suite.load()[:-1]] + list(reference.close_pairs(0, 30, (6, 8), directed=True))
    split = 0
    for g, h in pairs:
        if folklore_hash(test, g, settings) != folklore_hash(test, h.shuffled(rng), settings):
            assert decide(test, g, h, settings).distinguished
            split += 1
    assert split


@pytest.mark.parametrize(("directed", "labels"), [(False, False), (True, False), (True, "both")])
def test_duplicates_are_exactly_the_isomorphic_graphs(directed, labels):
    rng = np.random.default_rng(0)
    graphs = [reference.random_graph(rng, 4, 0.3, directed, labels) for _ in range(25)]
    graphs += [g.shuffled(rng) for g in (*graphs[:5], f.shrikhande(), f.rook(4)) * 2]
    twins, same = duplicates(Collection.of(graphs), np.zeros(len(graphs), int)), lambda a, b: a == b
    others = [g.to_networkx().to_directed() for g in graphs]
    for i, j in combinations(range(len(graphs)), 2):
        assert (twins[i] == twins[j]) == nx.is_isomorphic(others[i], others[j], same, same)


def test_duplicates_are_counted_apart_from_failures():
    found = census(["shrikhande", "rook:4", "rook:4", "petersen"], "3-wl")
    assert (found.classes, found.undistinguished_pairs, found.isomorphic_pairs, found.failures) == (2, 3, 1, 2)


def test_a_census_splits_its_batches_to_fit_and_refuses_one_class_that_cannot():
    graphs = Collection.of(g for d in range(1, 9) for g in [f.circulant(40, range(1, d + 1))] * 2)
    assert classes(parse_test("3-wl"), graphs, Settings(memory=6e5)).classes.tolist() == np.repeat(range(8), 2).tolist()
    with pytest.raises(TooLarge):
        classes(parse_test("3-wl"), graphs, Settings(memory=1e5))


@pytest.mark.parametrize(
    ("file", "name", "times", "expected"),
    [
        ("graph8c", "1-wl", 0, (10897, 312)),
        *(("graph8c", name, 0, (11117, 0)) for name in ("3-wl", "rwse", "rd-wl")),
        ("sr251256", "3-wl", 0, (1, 105)),
        ("sr251256", "4-wl", 0, (15, 0)),
        ("sr251256", "3-wl", 1, (15, 0)),
        ("sr16622", "3-wl", 0, (1, 1)),
        ("sr281264", "3-wl", 0, (1, 6)),
        ("sr351899", "3-wl", 0, (1, 227 * 113)),
    ],
)
def test_the_public_collections_have_their_known_classes(samples, file, name, times, expected):
    found = census(read_graphs(samples / "collections" / f"{file}.g6"), name, line_graph=times)
    assert (found.classes, found.undistinguished_pairs) == expected
