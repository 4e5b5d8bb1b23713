import csv
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx
import pytest

import lgpe_cli
from lgpe_cli import InputError, RunError, compare
from lgpe_cli.questions.hierarchy import evidence, place, proofs
from lgpe_cli.questions.hierarchy.place import Scope, place_among
from lgpe_cli.questions.hierarchy.place_diagram import diagram
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.method import Code, Method, Test, Theorem
from lgpe_cli.wl.tests import parse_test

EXAMPLES = Path(__file__).parents[3] / "examples"


def placed(test, *against, max_nodes=8, memory=None):
    tests = [parse_test(one) if isinstance(one, str) else one for one in (test, *against)]
    return place_among(tests[0], tests[1:], Scope(max_nodes=max_nodes), 0, Execution(jobs=1, memory=memory))


def test_each_relation_comes_with_witnesses_that_compare_bears_out(lgpe):
    rows = lgpe("place pswl --against swl-vs --against swl-sv --against gswl --format csv --jobs 1").rows
    assert list(rows[0])[:5] == ["test", "against", "relation", "only_test", "only_against"]
    assert [row["relation"] for row in rows] == ["stronger", "incomparable", "weaker"]
    assert {row["proved"] for row in rows} == {"true"}
    for row in rows:
        for column, wanted in (("only_test", [True, False]), ("only_against", [False, True])):
            if row[column]:
                assert list(compare(*row[column].split(), ["pswl", row["against"]]).distinguished.values()) == wanted


def test_by_default_a_test_meets_every_other_family():
    table = lgpe_cli.place("1-wl", max_nodes=6)
    assert {"3-wl", "sswl", "cell-wl:6", "rwse"} <= set(table["against"]) and "1-wl" not in set(table["against"])


def test_an_absence_that_a_theorem_proves_is_told_from_one_that_was_not_found(lgpe):
    line = "place 1-wl --against 3-wl --against rd-wl --against 2-wl --max-nodes 8 --jobs 1 --format"
    rows = lgpe(line, "csv").rows
    assert [row["relation"] for row in rows] == ["weaker", "weaker", "no difference found"]
    assert [row["only_test"] for row in rows] == ["", "", ""]
    assert [row["only_test_status"] for row in rows] == ["impossible", "not found", "impossible"]
    assert [(row["proved"], bool(row["source"])) for row in rows] == [("true", True), ("false", False), ("true", True)]
    assert "| 3-wl | weaker | none exists |" in lgpe(line, "markdown").out
    assert "rd-wl & weaker & none found &" in lgpe(line, "latex").out


def test_an_undecided_pair_is_no_witness():
    found = placed("3-wl", "rd-wl", "sswl", memory=1)
    assert [standing.relation for standing in found.standings] == ["no difference found"] * 2
    assert all(row["undecided"] > 0 and not row["proved"] for row in found.table().rows)
    assert "memory" in next(found.messages())


@dataclass(frozen=True)
class AsModel:
    """A test that answers as a model's ceiling does."""

    test: Test
    confirmed: bool
    evidence = "generic"

    def verdicts(self, pairs, settings):
        found = [decide(self.test, *pair, settings) for pair in pairs]
        return [replace(one, confirmed=self.confirmed if one.distinguished else None) for one in found]


def as_model(name, confirmed=True):
    test = parse_test(name)
    return Test("model", Method("model", test.method.about, None, code=Code("a"), model=AsModel(test, confirmed)))


@pytest.mark.parametrize(("confirmed", "relation"), [(True, "not weaker"), (False, "no difference found")])
def test_what_is_only_not_ruled_out_is_no_witness(confirmed, relation):
    found = placed(as_model("3-wl", confirmed), "1-wl")
    assert found.standings[0].relation == relation
    assert any(evidence.UNCONFIRMED in message for message in found.messages()) != confirmed


def test_a_witness_against_a_theorem_is_reported_as_a_fault(monkeypatch):
    monkeypatch.setattr(proofs, "THEOREMS", [Theorem("3-wl", "1-wl", "a slip")])
    with pytest.raises(RunError, match="a slip"):
        placed("3-wl", "1-wl")


def test_a_users_rule_is_placed_by_its_verdicts_whatever_its_name():
    def count_nodes(g):
        return ((v, 0) for v in g)

    table = lgpe_cli.place("sswl", "1-wl", rule={"sswl": count_nodes}, max_nodes=5)
    assert table[["relation", "only_test_status"]].to_numpy().tolist() == [["weaker", "not found"]]


def test_the_example_rule_on_pairs_stands_with_slfwl(lgpe):
    line = "place mine --against slfwl --against gswl --max-nodes 14 --jobs 1 --format csv --rule"
    rows = lgpe(line, f"mine={EXAMPLES / 'local_folklore_rule.py'}:on_pairs").rows
    assert [(row["relation"], row["undecided"]) for row in rows] == [("no difference found", "0")] * 2


def test_a_rule_that_cannot_count_nodes_has_a_witness_with_the_single_node():
    def nothing(g):
        yield "the graph", 0

    table = lgpe_cli.place("blind", "degree", rule={"blind": nothing}, max_nodes=2)
    assert table["only_against"].tolist() == ["A? @"]


def test_a_users_encoding_inherits_the_theorems_of_its_stack():
    table = lgpe_cli.place("mine+spd-wl", ["1-wl", "3-wl"], rpe={"mine": lambda a: a @ a}, max_nodes=8)
    assert table["only_against_status"][0] == "impossible" and table["only_test_status"][1] == "not found"


def test_two_layers_of_message_passing_stand_between_degrees_and_1_wl():
    table = lgpe_cli.place("gin", ["degree", "1-wl"], model={"gin": "gin"}, layers=2, width=4, max_nodes=7)
    assert table["relation"].tolist() == ["stronger", "weaker"]


def test_a_theorem_for_connected_graphs_counts_only_among_them():
    assert lgpe_cli.place("rd-wl", "pinv-wl", connected=True, max_nodes=8)["proved"].tolist() == [True]
    assert lgpe_cli.place("rd-wl", "pinv-wl", max_nodes=8)["proved"].tolist() == [False]


def test_a_second_run_takes_the_saved_verdicts(lgpe, monkeypatch):
    line = "place spd-wl --against rd-wl --max-nodes 8 --jobs 1 --out place.csv"
    assert lgpe(line).status == 0
    first = Path("place.csv").read_text()
    monkeypatch.setattr(evidence, "decide_case", None)
    assert lgpe(line).status == 0 and Path("place.csv").read_text() == first
    assert next(csv.DictReader(first.splitlines()))["relation"] == "weaker"


def test_a_built_in_test_that_may_take_hours_has_a_time_limit(monkeypatch):
    limits = []

    def run_suite(tests, pairs, seed, execution, rounds):
        limits.append(execution.timeout)
        return evidence.run_suite(tests, pairs, seed, replace(execution, timeout=None))

    monkeypatch.setattr(place, "run_suite", run_suite)
    for test in ("cycles:9", "3-wl"):
        placed(test, "1-wl", max_nodes=2)
    assert limits == [place.DEFAULT_SECONDS, None]


def test_bad_input_is_refused_before_any_work(lgpe):
    assert "unknown test" in lgpe("place nothing").refusal()
    assert "picture format" in lgpe("place 3-wl --plot place.gif").refusal()
    with pytest.raises(InputError, match="no pair"):
        lgpe_cli.place("3-wl", max_nodes=1)
    with pytest.raises(InputError, match="rounds"):
        lgpe_cli.place("3-wl", rounds=-1)


def test_the_picture_joins_the_test_to_its_nearest_and_dashes_what_is_not_proved(lgpe):
    drawn = diagram(placed("rd-wl", "identity-wl", "degree", "1-wl", "heat-wl", "3-wl", max_nodes=18))
    names = {key: box.lines[0] for key, box in drawn.boxes.items()}
    arrows = {(names[arrow.tail], names[arrow.head]): arrow.dashed for arrow in drawn.arrows}
    own = {ends: dashed for ends, dashed in arrows.items() if "rd-wl" in ends}
    assert own == {("identity-wl", "rd-wl"): False, ("1-wl", "rd-wl"): True, ("rd-wl", "heat-wl"): False}
    assert lgpe("place 1-wl --against 2-wl --max-nodes 3 --jobs 1 --plot place.svg").status == 0
    assert b"<svg" in Path("place.svg").read_bytes()


def with_triangles(layers):
    """Message passing that starts from the triangles at each node, and has a last layer."""

    def rule(g):
        triangles = nx.triangles(g)
        for v in g:
            yield (0, v), (0, triangles[v])
            for layer in range(1, layers + 1):
                yield (layer, v), layer, [(layer - 1, v)], [(layer - 1, w) for w in g[v]]

    return rule


def stable_with_triangles(g):
    triangles = nx.triangles(g)
    return ((v, triangles[v], list(g[v])) for v in g)


@pytest.mark.parametrize(("layers", "connected"), [(3, False), (5, True), (32, False), (32, True)])
def test_a_rule_of_fixed_depth_is_incomparable_with_1_wl_however_small_the_pairs_asked_for(layers, connected):
    rule = {"mine": with_triangles(layers)}
    row = lgpe_cli.place("mine", "1-wl", rule=rule, max_nodes=6, connected=connected).iloc[0]
    assert (row["relation"], row["proved"]) == ("incomparable", True)
    verdicts = compare(*row["only_against"].split(), ["mine", "1-wl"], rule=rule).distinguished
    assert verdicts == {"mine": False, "1-wl": True}


def test_a_fixed_depth_is_found_on_the_other_side_too():
    table = lgpe_cli.place("1-wl", "mine", rule={"mine": with_triangles(4)}, max_nodes=6)
    assert table["relation"].tolist() == ["incomparable"]


def test_a_rule_that_separates_all_deep_pairs_is_stronger():
    table = lgpe_cli.place("mine", "1-wl", rule={"mine": stable_with_triangles}, max_nodes=6)
    assert table["relation"].tolist() == ["stronger"]


def test_a_rule_that_refuses_the_deep_pairs_is_only_not_weaker():
    def small_graphs_only(g):
        if len(g) > 6:
            raise ValueError("too large")
        return stable_with_triangles(g)

    table = lgpe_cli.place("mine", "1-wl", rule={"mine": small_graphs_only}, max_nodes=6)
    assert table["relation"].tolist() == ["not weaker"]
    assert any("too large" in note for note in table.attrs["notes"])


def test_a_model_is_never_stronger_than_a_stable_test_even_if_no_pair_is_deep_enough():
    model = as_model("spd-wl")
    found = placed(model, "1-wl", "degree", "identity-wl")
    assert [standing.relation for standing in found.standings] == ["not weaker", "stronger", "stronger"]
    assert len(diagram(found).boxes) == 4
    assert placed("1-wl", model).standings[0].relation == "not stronger"


@pytest.mark.parametrize("connected", [False, True])
@pytest.mark.parametrize("test", ["rrwp-wl", "rrwp:24-wl"])
def test_a_fixed_number_of_powers_is_incomparable_with_distances(test, connected):
    table = lgpe_cli.place(test, ["spd-wl", "rd-wl"], connected=connected)
    assert all(table["only_against"]) and table["relation"][0] == "incomparable"
