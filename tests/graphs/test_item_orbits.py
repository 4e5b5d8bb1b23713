from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from lgpe_cli import census, read_graphs
from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.questions.census.items import first_isomorphic
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.tests import Settings


def by_marking(graphs, items):
    """Two items are isomorphic if their graphs are, once the items' nodes are marked."""
    marked = []
    for i, *nodes in items.tolist():
        g = graphs[i]
        labels = [(v in nodes, None if g.node_labels is None else g.node_labels[v]) for v in range(g.n)]
        marked.append(Graph.from_edges(g.n, g.edges, g.directed, labels, g.edge_labels))
    return in_order(isomorphism_classes(Collection.of(marked)).tolist()).tolist()


def symmetric_graphs(seed, directed):
    rng = np.random.default_rng(seed)
    parts = [nx.cycle_graph(3), nx.cycle_graph(6), nx.path_graph(4), nx.complete_bipartite_graph(2, 3)]
    parts += [nx.random_regular_graph(3, 8, seed), nx.balanced_tree(2, 2), nx.cycle_graph(4)]
    graphs = []
    for _ in range(3):
        g = nx.disjoint_union_all([parts[i] for i in rng.integers(len(parts), size=3)])
        if rng.random() < 0.5:
            g.add_edges_from([(len(g), v) for v in g])
        edges = list(g.edges)
        labels = (rng.random(len(edges)) < 0.1).tolist() if seed % 2 else None
        graphs.append(Graph.from_edges(len(g), edges, directed, None, labels))
    return Collection.of([*graphs, graphs[0].shuffled(rng)])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("level", "directed"), [(Level.NODE, False), (Level.NODE, True), (Level.LINK, False)])
def test_items_are_isomorphic_just_if_their_marked_graphs_are(level, directed, seed):
    graphs = symmetric_graphs(seed, directed)
    every = [(i, *nodes) for i, g in enumerate(graphs) for nodes in combinations(range(g.n), level.arity)]
    items = np.random.default_rng(seed).permutation(every)[:150]
    found = first_isomorphic(Task(graphs, level, items), np.zeros(len(items), int), Settings())
    assert in_order(found.tolist()).tolist() == by_marking(graphs, items)


def test_the_links_of_strongly_regular_graphs_fall_into_their_orbits():
    graphs = read_graphs(["shrikhande", "rook:4"])
    items = np.array([(i, u, v) for i in range(2) for u, v in combinations(range(16), 2)])
    found = first_isomorphic(Task(graphs, Level.LINK, items), np.zeros(len(items), int), Settings())
    assert len(set(found.tolist())) == 3 + 2


def test_links_of_a_long_cycle_need_no_table_of_pairs():
    found = census("cycle:20000", level="link", items=[(0, 7), (10000, 9993), (3, 11)])
    assert found.twins.tolist() == [0, 0, 2]
