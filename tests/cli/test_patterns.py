from pathlib import Path

import networkx as nx
import pytest
from networkx.algorithms.isomorphism import GraphMatcher

from lgpe_cli.graphs import families
from lgpe_cli.graphs.patterns import Pattern
from lgpe_cli.questions.patterns import search
from lgpe_cli.questions.patterns.questions import Count
from lgpe_cli.questions.plan import Case
from lgpe_cli.wl.decide import Verdict
from lgpe_cli.wl.tests import parse_test

PATTERNS = "patterns --format csv --jobs 1"

# Tables 4 and 5 of Zhang et al. 2024: homomorphisms and subgraphs, for patterns of 2 to 6 nodes.
PUBLISHED = {
    "graph": {
        "1-wl": ([1, 1, 2, 3, 6], [1, 1, 1, 1, 1]),
        "swl-vs": ([1, 2, 5, 15, 51], [1, 2, 5, 13, 24]),
        "sswl": ([1, 2, 5, 15, 55], [1, 2, 5, 13, 24]),
        "slfwl": ([1, 2, 5, 15, 56], [1, 2, 5, 13, 24]),
        "3-wl": ([1, 2, 5, 15, 56], [1, 2, 5, 13, 24]),
    },
    "node": {
        "1-wl": ([1, 2, 4, 9, 20], [1, 2, 2, 2, 2]),
        "swl-vs": ([1, 3, 8, 27, 88], [1, 3, 8, 18, 27]),
        "sswl": ([1, 3, 10, 44, 215], [1, 3, 10, 37, 84]),
        "slfwl": ([1, 3, 10, 44, 217], [1, 3, 10, 37, 84]),
        "3-wl": ([1, 3, 10, 44, 217], [1, 3, 10, 37, 84]),
    },
}
ALL_PATTERNS = {"graph": [1, 2, 6, 21, 112], "node": [1, 3, 11, 58, 407]}


def numbers(ran, column):
    return list(map(int, ran.column(column)))


def graphs(text):
    return [nx.from_graph6_bytes(word.encode()) for word in text.split()]


def embeddings(pattern, g):
    return list(GraphMatcher(g, pattern).subgraph_monomorphisms_iter())


@pytest.mark.parametrize(("level", "test"), [(level, test) for level in PUBLISHED for test in PUBLISHED[level]])
def test_the_published_table_follows_from_theorems_and_witnesses_with_nothing_left_open(lgpe, level, test):
    ran = lgpe(f"{PATTERNS} --nodes 6 --level {level} --test {test}")
    assert ran.out.startswith("test,nodes,patterns,homomorphisms,subgraphs,")
    assert numbers(ran, "patterns") == ALL_PATTERNS[level]
    for prefix in ("", "proved_"):
        assert (numbers(ran, f"{prefix}homomorphisms"), numbers(ran, f"{prefix}subgraphs")) == PUBLISHED[level][test]


def test_3_wl_counts_7_cycles_by_a_theorem_and_8_cycles_not(lgpe):
    ran = lgpe(f"{PATTERNS} --test 3-wl --pattern cycle:7 --pattern cycle:8")
    assert ran.out.startswith("test,pattern,homomorphisms,subgraphs,witness,")
    seven, eight = ran.rows
    assert (seven["subgraphs"], seven["witness"]) == ("yes", "")
    assert "treewidth" in seven["theorem"]
    assert (eight["pattern"], eight["homomorphisms"], eight["subgraphs"]) == ("cycle:8", "yes", "no")
    cycles = [sum(len(cycle) == 8 for cycle in nx.simple_cycles(g, 8)) for g in graphs(eight["witness"])]
    assert eight["counts"] == f"{cycles[0]} {cycles[1]}"
    assert cycles[0] != cycles[1]
    assert lgpe(f"compare {eight['witness']} --test 3-wl --format csv").column("distinguished") == ["false"]


@pytest.mark.parametrize("options", ["--test spd-wl", "--test rrwp-wl", "--test 1-wl --line-graph 1", "--test rwse"])
def test_each_witness_is_left_together_and_differs_in_its_count(lgpe, options):
    rows = [row for row in lgpe(f"{PATTERNS} --nodes 4 --per-pattern {options}").rows if row["subgraphs"] == "no"]
    assert "Bw" in [row["pattern"] for row in rows]
    for row in rows:
        first, second = (len(embeddings(graphs(row["pattern"])[0], g)) for g in graphs(row["witness"]))
        assert first != second
        assert lgpe(f"compare {row['witness']} {options} --format csv").column("distinguished") == ["false"]


def test_a_witness_at_node_level_names_two_nodes_with_different_counts(lgpe):
    rows = lgpe(f"{PATTERNS} --test swl-vs --level node --pattern path:6").rows
    assert [(row["root"], row["subgraphs"]) for row in rows] == [("0", "no"), ("1", "no"), ("2", "no")]
    for row in rows:
        counts = [
            sum(match.get(int(node)) == int(row["root"]) for match in embeddings(nx.path_graph(6), g))
            for g, node in zip(graphs(row["witness"]), row["witness_nodes"].split(), strict=True)
        ]
        assert counts[0] != counts[1]
        assert row["counts"] == f"{counts[0]} {counts[1]}"


def test_a_clique_too_large_for_its_own_furer_pair_has_a_witness(lgpe):
    (row,) = lgpe(f"{PATTERNS} --test 1-wl --pattern complete:9").rows
    cliques = [sum(len(clique) == 9 for clique in nx.find_cliques(g)) for g in graphs(row["witness"])]
    assert (cliques, row["counts"]) == ([2, 0], "2 0")


def test_the_pattern_is_counted_before_the_transform(lgpe):
    ran = lgpe(f"{PATTERNS} --test 3-wl --pattern path:2 --transform none --transform power:2")
    assert ran.column("subgraphs") == ["yes", "no"]
    assert len({len(g.edges) for g in graphs(ran.rows[1]["witness"])}) == 2


@pytest.mark.parametrize("level", ["graph", "node"])
def test_a_rule_under_a_built_in_name_is_judged_by_its_code(lgpe, level):
    Path("own.py").write_text("def rule(g):\n    return [(v, 0, list(g[v])) for v in g]\n")
    ran = lgpe(f"{PATTERNS} --rule sswl=own.py:rule --test sswl --pattern path:2 --pattern cycle:3 --level {level}")
    assert ran.column("subgraphs") == ["no witness found", "no"]
    assert int(ran.rows[0]["searched"]) > 0


def test_a_model_has_witnesses_and_no_node_level(lgpe):
    (row,) = lgpe(f"{PATTERNS} --model gin --test gin --layers 2 --width 4 --pattern cycle:3").rows
    assert (row["subgraphs"], row["evidence"]) == ("no", "generic")
    assert "no colours to nodes" in lgpe(f"{PATTERNS} --model gin --test gin --level node").refusal()


def test_a_pair_that_does_not_fit_is_no_evidence(lgpe):
    ran = lgpe(f"{PATTERNS} --test 3-wl --pattern complete:4 --memory 1kB")
    assert ran.column("subgraphs") == ["no witness found"]
    assert int(ran.rows[0]["undecided"]) > 0
    assert "undecided" in ran.err


def test_a_doubtful_verdict_is_no_evidence(monkeypatch):
    monkeypatch.setattr(search, "decide_case", lambda *_: Verdict(None))
    triangle = families.cycle(3)
    asked = [(Pattern.of(triangle), Count.SUBGRAPHS)]
    outcomes = search.try_pair(Case(parse_test("1-wl")), families.furer_pair(triangle), asked, 1e9)
    assert outcomes == [search.UNDECIDED]


def test_a_run_that_was_cut_short_resumes(lgpe, monkeypatch):
    command = "patterns --test 1-wl --nodes 4 --jobs 1 --out table.csv"
    expected = lgpe(f"{PATTERNS} --test 1-wl --nodes 4").out
    tried = []

    real_try_pair = search.try_pair

    def try_pair(*arguments, memory):
        tried.append(arguments[1])
        if len(tried) == 3:
            raise KeyboardInterrupt
        return real_try_pair(*arguments, memory=memory)

    monkeypatch.setattr(search, "try_pair", try_pair)
    assert lgpe(command).status != 0
    assert lgpe(command).status == 0
    assert Path("table.csv").read_text() == expected
    assert tried[0] not in tried[2:]


def test_a_table_for_people_marks_what_no_theorem_covers(lgpe):
    ran = lgpe("patterns --test 3-wl --rounds 1 --nodes 2 --jobs 1 --format markdown")
    assert "| 1 (1) | 1 (1) |" in ran.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--nodes 8", "2 to 7 nodes"),
        ("--nodes 1", "2 to 7 nodes"),
        ("--pattern cycle:11", "cycle:11 has 11"),
        ("--pattern EwCW", "connected"),
        ("--pattern cycle:4 --nodes 4", "either"),
        ("--level pair", "graph, node"),
        ("--level node --line-graph 1", "no node level"),
        ("--level node --transform line", "no node level"),
    ],
)
def test_what_cannot_be_answered_is_refused_in_one_line(lgpe, options, cause):
    assert cause in lgpe(f"{PATTERNS} {options}").refusal()


def test_a_directed_pattern_is_refused(lgpe):
    ran = lgpe(f"{PATTERNS} --pattern &B?o")
    assert ran.status == 2
    assert "a pattern is undirected" in ran.err
