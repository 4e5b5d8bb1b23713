from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
import reference
from reference_families import definition_of, links

from lgpe_cli import InputError, RunError, census, colours
from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.tests import Settings, parse_test


def graphs(directed=False, labels=False):
    found = [g for pair in reference.close_pairs(3, 3, (4, 5, 6), directed, labels) for g in pair]
    return [*found, f.cycle(3), f.empty(0), f.cycle(5), disjoint_union([f.cycle(3), f.empty(1)]), f.path(3), f.empty(1)]


def refined(definition, graphs, rounds):
    """Each graph's colours by the definition, with one table and no padding."""
    parts = [definition(g) for g in graphs]
    colourings = [first for first, _, _ in parts]
    for _ in range(8 if rounds is None else rounds):
        table = {}
        colourings = [
            {cell: table.setdefault((c[cell], sees(c, cell)), len(table)) for cell in c}
            for c, (_, sees, _) in zip(colourings, parts, strict=True)
        ]
    return colourings


def colour_refinement(g):
    near = links(g)
    first = {v: reference.label(g, v) for v in range(g.n)}
    return first, lambda c, v: reference.multiset((c[w], step) for w, step in near[v].items()), None


def distances(g):
    hops = dict(nx.shortest_path_length(g.to_networkx()))
    first = {v: reference.label(g, v) for v in range(g.n)}
    return first, lambda c, v: reference.multiset((c[w], hops[v].get(w)) for w in c), None


def folklore(g):
    return reference.atomic(2)(g), lambda c, t: reference.multiset((c[t[0], w], c[w, t[1]]) for w in range(g.n)), None


def ours(name, graphs, level, rounds=None):
    return stable_colours(parse_test(name), Collection.of(graphs), level, Settings(rounds=rounds)).numbers.tolist()


@pytest.mark.parametrize("rounds", [None, 0, 1])
@pytest.mark.parametrize(
    ("name", "definition", "kind"),
    [
        ("1-wl", colour_refinement, ()),
        ("1-wl", colour_refinement, (True, "both")),
        ("loopy-wl:2", definition_of("loopy-wl:2"), (True, "both")),
        ("spd-wl", distances, (False, "nodes")),
    ],
)
def test_node_colours_across_sizes_are_those_of_the_definition(name, definition, kind, rounds):
    own = graphs(*kind)
    expected = in_order(colour for c in refined(definition, own, rounds) for colour in c.values())
    assert ours(name, own, Level.NODE, rounds) == expected.tolist()


@pytest.mark.parametrize("rounds", [None, 0, 1])
@pytest.mark.parametrize("name", ["3-wl", "swl-sv", "pswl", "gswl", "sswl", "lfwl", "slfwl", "2-lwl"])
def test_pair_colours_across_sizes_are_those_of_the_definition_and_a_node_has_its_row(name, rounds):
    own = graphs(True, "both")
    found = refined(folklore if name == "3-wl" else definition_of(name), own, rounds)
    assert ours(name, own, Level.PAIR, rounds) == in_order(colour for c in found for colour in c.values()).tolist()
    rows = (
        reference.multiset(c[u, v] for v in range(g.n)) for c, g in zip(found, own, strict=True) for u in range(g.n)
    )
    assert ours(name, own, Level.NODE, rounds) == in_order(rows).tolist()


@pytest.mark.parametrize(("name", "level"), [("rwse:4", Level.NODE), ("hkdiag:2", Level.NODE), ("rd", Level.PAIR)])
def test_the_values_of_an_encoding_compare_across_sizes(name, level):
    own = graphs()
    expected = in_order(value for g in own if g.n for value in reference.values(name, g).values())
    assert ours(name, own, level) == expected.tolist()


def test_a_users_encoding_compares_across_sizes():
    found = colours(["cycle:3", "path:4"], "third", ape={"third": lambda a: a.sum(axis=1) / 3})
    assert found["colour"].tolist() == [0, 0, 0, 1, 0, 0, 1] and found.attrs["evidence"] == "numeric"


@pytest.mark.parametrize(("level", "test"), [("node", "degree"), ("pair", "adj")])
@pytest.mark.parametrize("kind", [(), (True, "both")])
def test_twins_are_the_items_that_an_isomorphism_relates(level, test, kind):
    rng = np.random.default_rng(0)
    own = [reference.random_graph(rng, 4, 0.4, *kind) for _ in range(2)] + [disjoint_union([f.path(2)] * 2)]
    own += [g.shuffled(rng) for g in own]
    marked = []
    for g in own:
        for nodes in product(range(g.n), repeat=Level(level).arity):
            marked.append(g.to_networkx().to_directed())
            for place, v in enumerate(nodes):
                marked[-1].nodes[v][place] = True
    twins = census(own, test, level=level).twins
    for i, j in combinations(range(len(marked)), 2):
        assert (twins[i] == twins[j]) == nx.is_isomorphic(marked[i], marked[j], dict.__eq__, dict.__eq__)


def test_3_wl_confuses_two_kinds_of_non_edges_in_shrikhandes_graph(lgpe):
    (row,) = lgpe("census shrikhande --level pair --format csv").rows
    assert (row["classes"], row["failures"], row["level"], row["items"]) == ("3", str(48 * 96), "pair", "256")
    assert lgpe("census shrikhande --level pair --test 4-wl --format csv").column("failures") == ["0"]


def test_members_name_the_graph_and_the_node(lgpe):
    found = lgpe("census - --level node --members --format csv", stdin=b"Bg\nA_\n").rows
    assert [(row["members"], row["distinct"]) for row in found] == [("0:0 0:2", "1"), ("1:0 1:1", "1")]


def test_node_targets_give_the_best_accuracy_on_the_nodes_that_have_one():
    both = Collection.of([disjoint_union([f.cycle(3), f.cycle(4)])])
    both = type(both)(**vars(both) | {"node_targets": np.array(["a"] * 3 + ["b", "b", None, None], object)})
    assert [census(both, test, level="node").best_accuracy for test in ("1-wl", "spd-wl")] == [0.6, 1]


def test_the_command_writes_names_and_colours(lgpe, tmp_path):
    (tmp_path / "g.csv").write_text("source,target\nann,bo\nbo,cy\n")
    assert lgpe("colours g.csv --test 1-wl --format csv").out == "graph,node,colour\n0,ann,0\n0,bo,1\n0,cy,0\n"
    rows = lgpe("colours path:3 --test spd --level pair --line-graph 1 --format csv").rows
    assert list(rows[0]) == ["graph", "source", "target", "colour"] and [row["colour"] for row in rows] == list("0110")
    assert "one --test" in lgpe("colours claw --test 1-wl --test 3-wl").refusal()
    assert "node, pair" in lgpe("colours claw --test 1-wl --level edge").refusal()


def test_what_a_test_does_not_have_is_refused_by_name():
    with pytest.raises(InputError, match="1-wl gives no colours to pairs"):
        colours("claw", "1-wl", level="pair")


def test_colours_that_depend_on_the_tolerance_are_undecided():
    with pytest.raises(RunError, match="tolerance"):
        colours(Graph.from_edges(2, [], node_labels=[0.5, 0.500005]), "1-wl")
