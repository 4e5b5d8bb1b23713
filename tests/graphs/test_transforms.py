from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import reference

from lgpe_cli import InputError, census, compare
from lgpe_cli.datasets.chains import parse_chain
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.symmetry import automorphism_generators
from lgpe_cli.graphs.transforms import TRANSFORMS
from lgpe_cli.support.errors import TooLarge

EXAMPLE = f"{Path(__file__).parents[2] / 'examples' / 'my_transform.py'}:triangle_nodes"
NAMES = [transform.name for transform in TRANSFORMS.values()]


def subdivided(g):
    return type(g)([*(edge for u, v in g.edges for edge in ((u, (u, v)), ((u, v), v)))])


def with_virtual_node(g):
    return type(g)([*g.edges, *(edge for v in g for edge in ((v, "new"), ("new", v)))])


def power(g):
    return type(g)((u, v) for u, near in nx.all_pairs_shortest_path_length(g, 3) for v in near if u != v)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("name", "theirs"),
    [("complement", nx.complement), ("subdivide", subdivided), ("virtual-node", with_virtual_node), ("power:3", power)],
)
def test_a_transform_builds_what_its_definition_does(name, theirs, directed):
    for seed in range(4):
        g = reference.random_graph(np.random.default_rng(seed), 8, 0.3, directed)
        found = parse_chain(name).apply(g).to_networkx()
        expected = theirs(g.to_networkx())
        expected.add_nodes_from(range(g.n))
        assert nx.is_isomorphic(found, expected)


@pytest.mark.parametrize("name", [*NAMES, "subdivide,virtual-node,line"])
@pytest.mark.parametrize("g", [f.petersen(), f.empty(0), disjoint_union([f.claw(), f.empty(2)])])
def test_lifted_symmetries_are_symmetries_and_the_size_is_no_less_than_its_bound(name, g):
    chain = parse_chain(name, 1)
    result = chain.apply(g)
    assert chain.rough_nodes(g) <= result.n
    for automorphism in chain.lift(g, automorphism_generators(g)):
        assert np.array_equal(result.relabelled(automorphism).edges, result.edges)


@pytest.mark.parametrize("name", NAMES)
def test_no_label_is_lost(name):
    graphs = [
        Graph.from_edges(3, [(0, 1), (1, 2)], False, nodes, edges)
        for nodes, edges in (["aba", "xx"], ["aaa", "xx"], ["aaa", "xy"])
    ]
    if name == "complement":
        with pytest.raises(InputError, match="would lose the edge labels"):
            census(graphs, transform=name)
    else:
        assert census(graphs, transform=name).classes == 3


@pytest.mark.parametrize(("name", "g"), [("complement", f.empty(10**5)), ("power:2", f.star(10**5))])
def test_a_result_that_does_not_fit_is_refused_before_it_is_built(name, g):
    with pytest.raises(TooLarge):
        parse_chain(name).apply(g, 1e9)


def test_transforms_are_repeatable_come_before_line_graphs_and_add_the_last_column(lgpe):
    line = "compare claw Cw --test 1-wl --transform none --transform complement,power:2 --line-graph 1"
    rows = lgpe(f"{line} --format csv").rows
    found = [(row["transform"], row["distinguished"], row["nodes"]) for row in rows]
    assert found == [("none", "false", "3"), ("complement,power:2", "true", "3")] and list(rows[0])[-1] == "transform"
    assert "L(power:2(complement(G)))" in lgpe(line).out


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        ("run-pairs furer:cycle:3 --test 1-wl --jobs 1", "distinguished", "1"),
        ("run-pairs furer:cycle:3 --test 1-wl --test 3-wl --matrix --jobs 1", "distinguished", "0"),
        ("census furer:cycle:3", "classes", "2"),
        ("dimension furer:cycle:3", "dimension", "1"),
        ("encode cycle:3 --pe degree", "value", "3.0"),
        ("hunt furer:cycle:3 --test 1-wl --against identity-wl", "source", "input"),
    ],
)
def test_a_users_transform_works_wherever_a_line_graph_does(lgpe, line, column, expected):
    assert lgpe(f"{line} --format csv --transform", EXAMPLE).column(column)[-1] == expected


def test_labels_that_look_like_names_pass_through_a_users_transform():
    g, h = (Graph.from_edges(3, [(0, 1), (1, 2)], False, text.split()) for text in ("red green blue", "green red blue"))
    assert compare(g, h, "1-wl", transform=nx.Graph.copy).distinguished == {"1-wl": True}


def test_a_users_transform_may_name_nodes_freely_and_its_attributes_are_labels():
    def marked(g):
        nx.set_node_attributes(g, nx.triangles(g), "triangles")
        return nx.relabel_nodes(g, str)

    assert compare("cycle:6", "EwCW", "1-wl", transform=[marked, "virtual-node"]).distinguished == {"1-wl": True}


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda g: g.subgraph(range(1, len(g))), "when the nodes are relabelled"),
        (lambda g: None, "must return a simple NetworkX graph"),
        (lambda g: nx.Graph([(0, 0)]), "self-loop; a transform must return a simple graph"),
        ("power", "as in power:2"),
        ("power:0", "from 1 up"),
        ("lines", "unknown transform.*virtual-node"),
    ],
)
def test_a_faulty_transform_is_refused_with_the_reason(transform, message):
    with pytest.raises(InputError, match=message):
        compare("path:7", "path:7", "1-wl", transform=transform)
