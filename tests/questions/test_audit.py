from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv

from lgpe_cli import InputError, audit, census, read_graphs
from lgpe_cli.graphs.reals import roundings
from lgpe_cli.graphs.short_labels import with_short_labels
from lgpe_cli.graphs.transforms import UNCHANGED
from lgpe_cli.questions.audit import audit as auditing
from lgpe_cli.wl.classes import classes, classes_by_round
from lgpe_cli.wl.tests import Settings, parse_test


@pytest.fixture
def no_workers(monkeypatch):
    monkeypatch.setattr(auditing, "DEFAULT_SECONDS", None)


def small_graphs(seed=0):
    """With copies, regular graphs, several sizes, a few labels, and targets."""
    rng = np.random.default_rng(seed)
    graphs = [nx.gnm_random_graph(n, n, int(rng.integers(99))) for n in (5, 6, 6, 6, 7, 7) * 3]
    graphs += [nx.cycle_graph(6), nx.disjoint_union(*[nx.cycle_graph(3)] * 2), nx.cycle_graph(6), nx.empty_graph(3)]
    graphs += [nx.disjoint_union(nx.path_graph(k), nx.path_graph(14 - k)) for k in (6, 7)]
    for g in graphs:
        g.graph["y"] = int(rng.integers(2))
        nx.set_node_attributes(g, {v: int(len(g) == 7 and rng.random() < 0.2) for v in g}, "label")
        nx.set_node_attributes(g, {v: int(rng.integers(2)) for v in g}, "role")
    return graphs


def assert_each_row_is_its_census(table, graphs, **asked):
    for row in table[1:].itertuples():
        rounds = None if pd.isna(row.rounds) else row.rounds
        found = census(graphs, row.test, rounds=rounds, line_graph=row.line_graph, **asked)
        assert (row.classes, row.failures, row.evidence) == (found.classes, found.failures, found.evidence), row
        assert (row.best_auc, row.shuffled) == (round(found.best_auc, 6), round(found.shuffled, 6))
    assert table["classes"][0] == len(set(found.twins.tolist()))


@pytest.mark.parametrize("level", ["graph", "node", "link"])
def test_each_row_equals_its_own_census(no_workers, level):
    asked = {"level": level, "node_target": "role"}
    table = audit(small_graphs(), **asked)
    assert list(table["test"].unique()) == ["isomorphism", *auditing.default_tests(auditing.Level(level))]
    assert (table["line_graph"] == 1).any() == (level == "graph")
    assert_each_row_is_its_census(table, small_graphs(), **asked)
    for _, own in table[1:].groupby(["test", "line_graph"]):
        *limited, last = own["classes"]
        assert own["rounds"].tolist()[:-1] == list(range(len(limited))) and limited.index(last) == len(limited) - 1


@pytest.mark.parametrize("level", ["graph", "node", "link"])
def test_other_tests_and_a_users_code_are_rows_like_any_other(no_workers, level):
    def rule(g):
        return ((v, g.nodes[v].get("label"), list(g[v])) for v in g)

    asked = {"level": level, "node_target": "role", "rule": {"mine": rule}, "ape": {"third": lambda a: a.sum(1) / 3}}
    table = audit(small_graphs(1), ["mine", "third+adj-wl", "rwse", "gswl", "cell-wl:4", "4-wl"], **asked)
    assert_each_row_is_its_census(table, small_graphs(1), **asked)


def test_depths_that_need_batches_or_a_second_tolerance_come_from_one_run_each():
    near = [nx.path_graph(4) for _ in range(3)] + [nx.star_graph(3)]
    for g, x in zip(near, (0.5, 0.7, 0.7, 0.70001), strict=True):
        nx.set_node_attributes(g, x, "label")
    for graphs, memory in ((near, None), (nx.graph_atlas_g()[53:209], 4e5)):
        asked = parse_test("swl-vs"), read_graphs(graphs)
        found = list(classes_by_round(*asked, Settings(memory=memory), UNCHANGED))
        for rounds, own in enumerate(found[:-1]):
            if memory and not rounds:
                assert own.doubtful and "memory" in own.note
                continue
            expected = classes(*asked, Settings(rounds=rounds))
            assert (own.classes.tolist(), own.doubtful) == (expected.classes.tolist(), expected.doubtful)
        assert found[-1].classes.tolist() == classes(*asked).classes.tolist()


def test_the_sentence_names_the_cheapest_row_that_equals_isomorphism(no_workers):
    graphs = ["cycle:6", "EwCW", "path:6"]
    table = audit(graphs)
    assert not any(column.startswith("best") for column in table)
    assert table.attrs["conclusion"] == (
        "Isomorphism allows 3 classes on all 3 graphs pooled; "
        "the cheapest test that equals it is rwse+adj-wl at 0 rounds; "
        "these are bounds on fitting the data, and say nothing of generalising."
    )
    assert (
        "no test here equals it, and the nearest is 1-wl at 1 round, with 2"
        in audit(graphs, "1-wl").attrs["conclusion"]
    )


def test_rounds_choose_the_depths_and_members_name_the_molecules(no_workers):
    frame = pd.DataFrame({"smiles": ["CCO", "OCC", "CCCCCO", "CC(C)CCO", "CCC(C)CO"], "y": [0, 1, 0, 1, 0]})
    assert audit(frame, "1-wl", rounds=[50, 1])[["rounds", "classes"]][1:].to_numpy().tolist() == [[1, 4], [50, 4]]
    listed = audit(frame, "1-wl", rounds=0, members=True)[["test", "names", "targets"]].to_numpy().tolist()
    assert listed == [
        ["isomorphism", "CCO OCC", "0 1"],
        ["1-wl", "CCO OCC", "0 1"],
        ["1-wl", "CC(C)CCO CCC(C)CO", "1 0"],
    ]


def test_a_directed_graph_gets_the_tests_that_have_a_meaning_on_it(no_workers):
    table = audit([nx.DiGraph([(0, 1), (0, 2)]), nx.DiGraph([(1, 0), (2, 0)])])
    assert "rd-wl" not in set(table["test"]) and "rd-wl has no meaning on a directed graph" in table.attrs["notes"]
    with pytest.raises(InputError, match="as it is"):
        audit("cycle:5", level="node", line_graph=1)


class OneLayer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = GraphConv(1, 8)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


def test_the_sentence_says_how_far_a_model_stays_below(no_workers):
    edges = torch.tensor(list(nx.path_graph(5).to_directed().edges)).T
    data = Data(torch.ones(5, 1), edges, y=torch.tensor([0, 0, 1, 0, 0]))
    table = audit(data, "1-wl", level="node", model={"mine": OneLayer()})
    assert table.iloc[-1][["test", "classes", "failures", "confirmed"]].tolist() == ["mine", 2, 2, 2]
    conclusion = table.attrs["conclusion"]
    assert "1-wl at 2 rounds; " in conclusion
    assert "; the ceiling of mine stays 0.25 short of isomorphism, with best_auc 0.75 (0." in conclusion


def test_short_labels_are_equal_where_the_long_ones_are():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 12))
    x[1], x[2], x[3], x[4, :6] = x[0], x[0] * (1 + 1e-8), x[0] * (1 + 2e-5), x[0, :6]
    graphs = read_graphs(Data(torch.tensor(x), torch.zeros(2, 0, dtype=torch.long)))
    short = with_short_labels(graphs)
    assert [len(label) for label in short.node_labels] == [12] * 5 + [4] * 35
    for tolerance in ("coarse", "fine"):
        long, cut = (getattr(roundings(own), tolerance).node_codes().tolist() for own in (graphs, short))
        assert long == cut


def test_the_command_goes_on_past_a_slow_test_draws_and_resumes(lgpe):
    Path("slow.py").write_text("import time\ndef rule(g):\n    time.sleep(60)\n")
    Path("items.csv").write_text("node,y\n0,a\n4,b\n1,a\n2,b\n")
    line = "audit path:5 --level node --items items.csv --rule slow=slow.py:rule --test slow --test 1-wl --timeout 1"
    ran = lgpe(f"{line} --jobs 1 --out audit.csv --plot audit.svg")
    table = pd.read_csv("audit.csv")
    columns = "test,line_graph,rounds,cost,items,classes,failures,best_accuracy,best_auc,evidence,note,shuffled"
    assert ",".join(table) == columns
    assert table["note"][1] == "undecided: timed out after 1 s" and table["best_accuracy"].iloc[-1] == 0.75
    assert "the cheapest decided test that equals it is 1-wl at 2 rounds" in ran.err
    assert "isomorphism" in Path("audit.svg").read_text()

    saved = Path("audit.csv.run.jsonl").read_text()
    assert lgpe(f"{line} --jobs 1 --out audit.csv").status == 0 and Path("audit.csv.run.jsonl").read_text() == saved
    Path("items.csv").write_text("node,y\n0,a\n4,a\n1,a\n2,b\n")
    lgpe(f"{line} --jobs 1 --out audit.csv")
    assert pd.read_csv("audit.csv")["best_accuracy"].iloc[-1] == 1


def test_the_nodes_of_the_airports(no_workers, samples):
    items = samples / "tasks/labels-usa-airports.txt"
    table = audit(samples / "tasks/usa-airports.edgelist", "1-wl", level="node", items=items)
    assert table["classes"].tolist() == [1056, 1, 144, 1026, 1056, 1056]
    assert table["best_accuracy"].tolist() == pytest.approx([0.9739, 0.2513, 0.5958, 0.9630, 0.9739, 0.9739], abs=1e-4)
