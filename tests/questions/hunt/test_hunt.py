import numpy as np
import pytest

from lgpe_cli import compare, read_graphs
from lgpe_cli.formats import write
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.hunt import hunt
from lgpe_cli.questions.hunt.candidates import HUNTED_FAMILIES, connected_graphs, two_lifts
from lgpe_cli.wl.tests import parse_test


@pytest.mark.parametrize(
    ("test", "against", "families", "nodes"),
    [("rd-wl", "spd-wl", "--family small --family regular", 6), ("3-wl", "rd-wl", "--family furer", 17)],
)
def test_a_hunt_finds_a_smallest_witness_by_itself(lgpe, test, against, families, nodes):
    pair = lgpe(f"hunt --test {test} --against {against} {families} --max-nodes {nodes + 1} --timeout 300").out.split()
    assert compare(*pair, [test, against]).distinguished == {test: True, against: False}
    assert read_graphs(pair[0])[0].n == nodes


def test_the_lifts_of_a_subdivided_multigraph_hold_a_pair_that_only_distance_separates():
    edges = [(0, 1), (1, 2), (0, 2), *((end % 3, 3 + i) for i in range(6) for end in (i, i + 1))]
    goal = hunt.HuntGoal(parse_test("spd-wl"), parse_test("rd-wl"))
    found = hunt.examine(goal, two_lifts, (Collection.of([Graph.from_edges(9, edges)]),), 1e9)
    assert [witness[:2] for witness in found["witnesses"]] == [(18, 30)]


def test_a_witness_is_found_across_the_chunks_of_a_stream(lgpe, monkeypatch):
    monkeypatch.setattr(hunt, "_GRAPHS_IN_CHUNK", 20)
    first, second = f.li_pair(3)
    stream = write([first, *connected_graphs(6), first, second], "graph6")
    ran = lgpe("hunt - --test spd-wl --against rd-wl --jobs 1 --keep 5", stdin=stream)
    assert ran.out.encode() == write([first, second], "graph6") and "115 graphs of 6 to 18 nodes" in ran.err
    assert "line 116" in lgpe("hunt - --test spd-wl --against rd-wl --jobs 1", stdin=stream + b"B7\n").refusal()


def test_a_hunt_that_finds_nothing_says_what_it_searched(lgpe):
    rows = lgpe("hunt --test 1-wl --against 3-wl --family small --max-nodes 6 --format csv --jobs 1").rows
    assert [(row["source"], int(row["graphs"])) for row in rows] == [("small", count) for count in (2, 4, 11, 34, 156)]


def test_the_connected_graphs_and_trees_are_all_there():
    assert [len(connected_graphs(n)) for n in range(1, 8)] == [1, 1, 2, 6, 21, 112, 853]
    assert len(connected_graphs(9, 0)) == 47


@pytest.mark.parametrize("name", HUNTED_FAMILIES)
def test_a_family_comes_in_order_of_size(name):
    batches = [batch for batch, _ in zip(HUNTED_FAMILIES[name](0), range(4), strict=False)]
    assert [batch.nodes for batch in batches] == sorted(batch.nodes for batch in batches)
    assert all(np.all(batch.build(*batch.arguments).sizes == batch.nodes) for batch in batches)
