import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import reference

from lgpe_cli import InputError, RunError, census, compare
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.usercode import UserCode
from lgpe_cli.wl.colours import stable_node_colours
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import Settings, parse_test

EXAMPLE = f"mine={Path(__file__).parents[2] / 'examples' / 'my_rule.py'}:local_two_wl"


def as_test(function):
    return parse_test("mine", [rule_method("mine", function)])


def colour_refinement(g):
    for v in g:
        yield v, g.nodes[v].get("label"), g[v]


def folklore(g):
    for u, v in itertools.product(g, repeat=2):
        first = u == v, g.has_edge(u, v), g.nodes[u].get("label"), g.nodes[v].get("label")
        yield (u, v), first, ([(u, w), (w, v)] for w in g)


def loops(g):
    for v in g:
        yield v, g.nodes[v].get("label"), [*g[v], *([a, b] for a in g[v] for b in g[v] if g.has_edge(a, b))]


def degrees_present(g):
    for degree in {d for _, d in g.degree}:
        yield degree, degree


@pytest.mark.parametrize(("function", "name"), [(colour_refinement, "1-wl"), (folklore, "3-wl"), (loops, "loopy-wl:1")])
@pytest.mark.parametrize("rounds", [None, 1])
def test_a_rule_from_a_tests_definition_gives_its_verdicts_and_rounds(function, name, rounds):
    pairs = [*reference.close_pairs(0, 12, (4, 6, 8)), *reference.close_pairs(1, 8, (6, 8), labels="nodes")]
    for g, h in [*pairs, (f.prism(3), f.complete_bipartite(3, 3))]:
        mine, known = (
            decide(t, g, h, Settings(0, rounds, shortcuts=False)) for t in (as_test(function), parse_test(name))
        )
        assert (mine.distinguished, mine.round, mine.evidence) == (known.distinguished, known.round, "exact")


def test_the_example_gives_the_verdicts_of_sswl(brec_pairs):
    mine = parse_test("mine", [rule_method("mine", UserCode.load(EXAMPLE.partition("=")[2]))])
    small = [pair for pair in brec_pairs if pair.a.n <= 40]
    chosen = small[::12] + [pair for pair in small if pair.part == "cfi"]
    found = [[decide(test, p.a, p.b).distinguished for p in chosen] for test in (mine, parse_test("sswl"))]
    assert found[0] == found[1] and set(found[0]) == {True, False}


def test_a_census_under_a_weak_rule_merges_graphs_of_any_size():
    found = census(["cycle:3", "path:3", "cycle:9", "path:7", "empty:0", "claw"], "set", rule={"set": degrees_present})
    assert found.labels.tolist() == [0, 1, 0, 1, 2, 3]
    assert compare("cycle:3", "cycle:5", "set", rule={"set": degrees_present}).distinguished == {"set": False}


def test_a_rule_wins_over_a_built_in_name_and_gets_none_of_its_theorems():
    found = compare("path:300", "cycle:300", "sswl", rule={"sswl": lambda g: [("all", len(g))]})
    assert found.distinguished == {"sswl": False}


@pytest.mark.parametrize(
    ("first", "second"),
    [((), ([],)), (([], ["x"]), (["x"], [])), ((["x", "x"],), ([["x", "x"]],)), ((["x"],), (Counter(x=2),))],
)
def test_the_number_order_and_grouping_of_multisets_count(first, second):
    def rule(g):
        yield "x", 0, *(first if len(g) == 1 else second)

    assert decide(as_test(rule), f.empty(1), f.empty(2)).round == 1


def test_compare_names_a_cell_of_the_rule():
    (row,) = compare("claw", "path:4", "mine", rule={"mine": colour_refinement}).rows
    assert (row["round"], row["note"]) == (1, "1 cell coloured like 0 against none (A against B)")


def test_naming_a_cell_does_not_run_the_rule_once_for_each_cell():
    calls = []

    def rule(g):
        calls.append(g)
        return ((i, g.number_of_edges()) for i in range(500))

    assert compare("cycle:4", "path:4", "mine", rule={"mine": rule}).distinguished["mine"] and len(calls) < 50


def test_a_rule_has_node_colours_if_it_has_cells_for_nodes_or_pairs():
    path = Collection.of([f.path(4)])
    for function in (colour_refinement, folklore):
        assert stable_node_colours(as_test(function), path, Settings())[0].tolist() == [0, 1, 1, 0]
    with pytest.raises(InputError, match="mine gives no colours to nodes"):
        stable_node_colours(as_test(degrees_present), path, Settings())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda g: ((v, v == 0, g[v]) for v in g), "own relabelling"),
        (lambda g: ((v, g.degree[v], list(g[v])[:1]) for v in g), "own relabelling"),
        (lambda g: ((v, np.random.default_rng().random()) for v in g), "own relabelling"),
        (lambda g: ((v, 0, [v + 1]) for v in g), "unknown cell 6"),
        (lambda g: ((v, 0, [(v, w) for w in g[v]]) for v in g), "seen together in a list"),
        (lambda g: ((0, 0) for v in g), "cell 0 twice"),
        (lambda g: ((v, [1]) for v in g), "not hashable"),
        (lambda g: ((v, 0, v) for v in g), "use a list of cells"),
        (lambda g: ((v, 0, [{v}]) for v in g), "no cell and no list"),
        (lambda g: iter(g), "must yield cell, first colour"),
        (lambda g: None, "returns None"),
    ],
)
def test_a_faulty_rule_is_refused_with_the_reason(function, message):
    with pytest.raises(InputError, match=message):
        compare("path:6", "path:6", "mine", rule={"mine": function})


def test_an_error_in_a_rule_names_its_line():
    with pytest.raises(RunError, match=r"rule mine failed .*ZeroDivisionError at test_rules.py:\d+"):
        compare("claw", "claw", "mine", rule={"mine": lambda g: ((v, 1 / 0) for v in g)})


def test_an_endless_rule_is_stopped_by_the_limit_on_memory():
    found = decide(as_test(lambda g: ((i, 0) for i in itertools.count())), f.claw(), f.claw(), Settings(memory=1e7))
    assert found.distinguished is None and "needs about" in found.note


def test_an_encoding_in_front_of_a_rule_is_refused():
    with pytest.raises(InputError, match="no place for an encoding"):
        parse_test("spd-mine", [rule_method("mine", folklore)])


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        ("demo --pairs 0,4 --per-pair --jobs 2", "distinguished", ["true", "false"]),
        ("compare cycle:6 EwCW --line-graph 1", "distinguished", ["true"]),
        ("census furer:cycle:4", "classes", ["2"]),
        ("hunt --against 1-wl --family small --max-nodes 6 --jobs 1", "source", None),
    ],
)
def test_a_rule_is_a_test_in_the_commands(lgpe, line, column, expected):
    found = lgpe(f"{line} --test mine --format csv --rule", EXAMPLE).column(column)
    assert found == expected if expected else found[-1] == "witness"


def test_a_resumed_run_notices_that_the_rule_has_changed(lgpe):
    line = "run-pairs furer:cycle:3 --rule mine=rule.py:f --test mine --out out.csv"
    for colour, expected in (("len(g)", ",1,0,0,"), ("nx.number_connected_components(g)", ",1,1,0,")):
        Path("rule.py").write_text(f"import networkx as nx\ndef f(g):\n    yield 0, {colour}\n")
        assert lgpe(line).status == 0 and expected in Path("out.csv").read_text()
