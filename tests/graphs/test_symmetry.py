import math

import networkx as nx
import numpy as np
import pytest
import reference

from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import automorphism_generators, group_order, isomorphic
from lgpe_cli.support.errors import InputError


def same(a, b):
    return a == b


@pytest.mark.parametrize(("directed", "labels"), [(False, False), (True, False), (False, "both"), (True, "both")])
def test_isomorphism_and_automorphisms_agree_with_networkx(directed, labels):
    matcher = nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher
    for g, h in reference.close_pairs(0, 30, (2, 4, 6), directed, labels):
        a, b = g.to_networkx(), h.to_networkx()
        assert isomorphic(g, h) is nx.is_isomorphic(a, b, same, same)
        assert int(group_order(g)) == len(list(matcher(a, a, same, same).isomorphisms_iter()))
        assert all(g.relabelled(p).digest() == g.digest() for p in automorphism_generators(g))


def test_the_order_of_a_large_group_is_exact():
    assert int(group_order(f.complete(25))) == math.factorial(25)


def test_a_collection_gives_back_its_graphs():
    rng = np.random.default_rng(0)
    graphs = [reference.random_graph(rng, n, 0.7, n % 2 == 0, ["both", False, False][n % 3]) for n in range(3, 10)]
    picked = Collection.of(graphs).take(np.array([6, 0, 0, 2]))
    assert [g.digest() for g in picked] == [graphs[i].digest() for i in (6, 0, 0, 2)]


@pytest.mark.parametrize(
    ("edges", "cause"), [([(0, 0)], "self-loop"), ([(0, 1), (1, 0)], "parallel"), ([(0, 2)], "outside")]
)
def test_a_graph_is_simple(edges, cause):
    with pytest.raises(InputError, match=cause):
        Graph.from_edges(2, edges)
