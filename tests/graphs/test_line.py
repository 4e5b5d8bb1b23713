import networkx as nx
import numpy as np
import pytest
import reference

from lgpe_cli import read_graphs
from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import least_size, line_graph
from lgpe_cli.graphs.root import NotLineGraph, iterated_roots
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import TooLarge


@pytest.mark.parametrize("directed", [False, True])
def test_the_line_graph_agrees_with_networkx_and_carries_labels(directed):
    rng = np.random.default_rng(0)
    for n in [*range(9)] * 3:
        g = reference.random_graph(rng, n, 0.5, directed, "both")
        line, node = line_graph(g), {tuple(edge): i for i, edge in enumerate(g.edges.tolist())}
        pairs = [(node[e], node[f]) for e, f in nx.line_graph(g.to_networkx()).edges]
        assert np.array_equal(line.edges, Graph.from_edges(g.m, pairs, directed).edges)
        assert line.node_labels.tolist() == g.edge_labels.tolist()
        for (e, other), label in zip(g.edges[line.edges].tolist(), line.edge_labels, strict=True):
            assert label == g.node_labels[e[1] if directed else (set(e) & set(other)).pop()]


@pytest.mark.parametrize(("text", "line"), [("Cs", "Bw"), ("Cw", "Bw"), ("A_", "@"), ("B?", "?"), ("?", "?")])
def test_degenerate_graphs_have_line_graphs(text, line):
    assert to_graph6(line_graph(read_graphs(text)[0])) == line


def test_the_label_of_a_shared_node_survives():
    first, second = (line_graph(Graph.from_edges(3, [(0, 1), (1, 2)], node_labels=labels)) for labels in ("aba", "aca"))
    assert not isomorphic(first, second)


def test_predicted_sizes_are_exact_for_two_transforms_and_never_too_high():
    rng = np.random.default_rng(1)
    for g in [f.petersen(), f.path(6), f.claw(), *(reference.random_graph(rng, 7) for _ in range(20))]:
        for times in range(5):
            line, (n, m) = line_graph(g, times), least_size(g, times)
            assert (n, m) == (line.n, line.m) if times <= 2 else n <= line.n + 1e-6 and m <= line.m + 1e-6


def test_a_line_graph_that_cannot_fit_is_refused_before_the_first_transform():
    with pytest.raises(TooLarge, match="line graph 5"):
        line_graph(f.complete(300), 5)


def test_iterated_roots_follow_only_the_roots_that_are_line_graphs():
    assert sorted(g.n for g in iterated_roots(f.cycle(3), 2)) == [3, 4]
    with pytest.raises(NotLineGraph, match="after 1 of 2"):
        iterated_roots(f.complete(4), 2)
