"""What keeps an audit from flattering: shuffled targets, splits and leaks."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GIN, GraphConv, global_add_pool
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import from_networkx, from_smiles

from lgpe_cli import InputError, audit, census, compare
from lgpe_cli.formats.labels import objects
from lgpe_cli.questions.audit import audit as auditing
from lgpe_cli.questions.census.scores import Scorer

MOLECULES = "smiles,y,part\nCCO,0,train\nCCC,1,valid\nCCN,0,test\nOCC,1,test\nCCCC,1,train\nCCCl,1,test\n"


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(auditing, "DEFAULT_SECONDS", None)


def plain_accuracy(classes, targets):
    known = [(c, t) for c, t in zip(classes, targets, strict=True) if t is not None]
    return sum(max(Counter(t for d, t in known if d == c).values()) for c in {c for c, _ in known}) / len(known)


def plain_auc(classes, targets):
    share = {c: np.mean([t for d, t in zip(classes, targets, strict=True) if d == c]) for c in classes}
    positives, negatives = ([share[c] for c, t in zip(classes, targets, strict=True) if t == kind] for kind in (1, 0))
    return np.mean([(p > n) + (p == n) / 2 for p in positives for n in negatives])


def plain_mae(classes, targets):
    median = {c: np.median([t for d, t in zip(classes, targets, strict=True) if d == c]) for c in classes}
    return np.mean([abs(t - median[c]) for c, t in zip(classes, targets, strict=True)])


@pytest.mark.parametrize(("values", "plain"), [("abc", plain_accuracy), ((0, 1), plain_auc), ((0.5, 2, 7), plain_mae)])
def test_shuffled_is_the_mean_of_the_sentences_score_over_five_shuffles(values, plain):
    rng = np.random.default_rng(1)
    classes, targets = rng.integers(15, size=40), [values[i] for i in rng.integers(len(values), size=40)]
    shuffling = np.random.default_rng(7)
    expected = np.mean([plain(classes, [targets[i] for i in shuffling.permutation(40)]) for _ in range(5)])
    assert Scorer(objects(targets), 7).shuffled(classes) == pytest.approx(expected)
    assert Scorer(objects(targets), 8).shuffled(classes) != pytest.approx(expected)
    # An item without a target takes no part in the shuffles.
    assert Scorer(objects([None, *targets]), 7).shuffled(np.append(0, classes)) == pytest.approx(expected)


@pytest.mark.parametrize("level", ["graph", "node", "link"])
def test_with_a_split_each_row_is_the_pooled_census_cut_down_to_the_test_items(level):
    rng = np.random.default_rng(0)
    graphs = [nx.gnm_random_graph(6, 6, seed % 20) for seed in range(30 if level == "graph" else 4)]
    cells = {"graph": [()], "node": [(v,) for v in range(6)], "link": list(combinations(range(6), 2))[::3]}[level]
    columns = {"graph": [], "node": ["node"], "link": ["source", "target"]}[level]
    items = pd.DataFrame([(i, *cell) for i in range(len(graphs)) for cell in cells], columns=["graph", *columns])
    items["y"], part = rng.integers(2, size=len(items)), rng.choice(["train", "val", "test"], len(items))
    train, test = np.flatnonzero(part == "train"), np.flatnonzero(part == "test")
    table = audit(graphs, ["1-wl", "spd-wl"], level=level, items=items.assign(part=part), split="part")
    assert list(table.columns[-2:]) == ["shuffled", "seen"] and set(table["items"]) == {len(test)}
    for row in table.itertuples():
        asked = {"level": level, "items": items, "rounds": None if pd.isna(row.rounds) else row.rounds}
        pooled = census(graphs, "1-wl" if row.Index == 0 else row.test, **asked)
        labels, twins = pooled.twins if row.Index == 0 else pooled.labels, pooled.twins
        assert row.classes == len(set(labels[test]))
        assert row.seen == sum(labels[i] in labels[train] for i in test)
        assert row.failures == sum(labels[i] == labels[j] and twins[i] != twins[j] for i, j in combinations(test, 2))
        assert row.best_auc == pytest.approx(plain_auc(labels[test], items["y"][test]), abs=1e-6)
        for split in ((train, test), (part == "train", torch.tensor(part == "test"))) if row.Index else ():
            found = census(graphs, row.test, split=split, **asked)
            assert (found.items, found.classes, found.failures) == (len(test), row.classes, row.failures)
            assert (found.seen, round(found.shuffled, 6)) == (row.seen, row.shuffled)


def test_rounds_go_on_while_only_a_training_item_is_confused_with_a_test_item():
    paths = [nx.disjoint_union(nx.path_graph(k), nx.path_graph(10 - k)) for k in (4, 5)]
    assert audit(paths, "1-wl", split=([0], [1]))["seen"].tolist() == [0, 1, 1, 1, 0, 0]


def test_the_controls_and_splits_of_the_airports(samples):
    asked = {"level": "node", "items": samples / "tasks/labels-usa-airports.txt", "rounds": [1, 2]}
    graph = samples / "tasks/usa-airports.edgelist"
    assert audit(graph, "1-wl", **asked)["shuffled"][1:].tolist() == pytest.approx([0.392, 0.909], abs=0.01)
    table = audit(graph, "1-wl", split=([i for i in range(1190) if i % 5], range(0, 1190, 5)), **asked)[1:]
    assert table[["classes", "seen"]].to_numpy().tolist() == [[70, 224], [223, 41]]
    assert table["best_accuracy"].tolist() == pytest.approx([0.6597, 0.9790], abs=1e-4)


def test_the_sentence_says_so_if_its_own_score_is_equalled_sooner_than_the_others():
    items = [(0, 0), (4, 0), (1, 0), (3, 1), (2, 0), (5, 2)]
    graph = nx.disjoint_union(nx.path_graph(5), nx.empty_graph(1))
    conclusion = audit(graph, "1-wl", level="node", items=items).attrs["conclusion"]
    assert "equals it is 1-wl at 2 rounds; " in conclusion
    assert "; in best_accuracy alone, 1-wl at 1 round already equals isomorphism; " in conclusion


def test_a_molecule_that_is_spelled_two_ways_leads_the_sentence_and_members_name_both_rows(lgpe):
    Path("m.csv").write_text(MOLECULES)
    ran = lgpe("audit m.csv --split part --test 1-wl --members --format csv")
    assert ran.err.splitlines()[-1].startswith("Leak: 1 of the 3 test graphs is isomorphic to a training graph. ")
    assert "2 training graphs and 3 test graphs, and leaves out 1: 1 'valid'" in ran.err
    expected = {"test": "isomorphism", "members": "0 3", "names": "CCO OCC", "splits": "train test"}
    assert expected.items() <= ran.rows[0].items()
    pooled = lgpe("audit m.csv --test 1-wl --format csv").err
    assert "Leak" not in pooled and "all 6 graphs pooled" in pooled and "--split part" in pooled
    assert "pooled" in lgpe("census m.csv --jobs 1").err


ALANINE_TWICE = ["C[C@H](N)C(=O)O", "CCCO", "C[C@@H](C(=O)O)N", "CCCN"]
HALVES = ([0, 1], [2, 3])
ONE_LEAK = "Leak: 1 of the 2 test graphs is isomorphic to a training graph."


def shifted_copy():
    edge, places = torch.tensor([[0, 1], [1, 0]]), torch.eye(3)[:2]
    return [Data(torch.full((2, 1), x), edge, pos=places + shift) for x, shift in [(1.0, 0), (2, 0), (1, 1), (4, 0)]]


@pytest.mark.parametrize("kind", ["featuriser", "featurised", "model"])
def test_a_copy_whose_tensors_differ_is_still_a_leak_and_members_name_both_rows(kind):
    graphs, asked = {
        "featuriser": (pd.DataFrame({"smiles": ALANINE_TWICE}), {"featuriser": from_smiles}),
        "featurised": ([from_smiles(text) for text in ALANINE_TWICE], {}),
        "model": (shifted_copy(), {"model": {"gin": GIN(1, 4, 1)}}),
    }[kind]
    table = audit(graphs, "1-wl", split=HALVES, members=True, **asked)
    assert table.attrs["conclusion"].startswith(f"{ONE_LEAK} By their tensors, none is. Isomorphism")
    assert table.iloc[0][["test", "members", "splits"]].tolist() == ["duplicates", "0 2", "train test"]
    assert ONE_LEAK in census(graphs, split=HALVES, **asked).notes


def test_two_molecules_that_a_featuriser_confuses_are_no_leak():
    def skeleton(text):
        return Data(edge_index=(data := from_smiles(text)).edge_index, x=torch.ones(data.num_nodes, 1))

    frame = pd.DataFrame({"smiles": ["CCO", "C", "CCN", "CC"]})
    conclusion = audit(frame, "1-wl", split=HALVES, featuriser=skeleton).attrs["conclusion"]
    assert conclusion.startswith("By their tensors, 1 of the 2 test graphs is isomorphic to a training graph. ")


def test_a_smiles_that_names_no_molecule_neither_makes_a_leak_nor_hides_one():
    graphs = [data.update({"smiles": "unknown"}) for data in shifted_copy()]
    assert ONE_LEAK in census(graphs, split=HALVES).notes


def test_a_census_notes_isomorphic_graphs_across_splits_but_not_those_that_its_test_confuses():
    assert ONE_LEAK in census(["cycle:6", "path:3", "EwCW", "star:2"], split=HALVES).notes


def test_a_split_may_be_in_any_case_and_come_from_the_items_or_from_the_molecules(lgpe):
    Path("m.csv").write_text(MOLECULES)
    Path("typed.csv").write_text(
        MOLECULES.replace("train", " Training").replace("test", "ＴEST. ").replace("valid", "")
    )
    Path("parts.csv").write_text("graph,fold\n0,train\n2,test\n3,test\n4,train\n5,test\n")
    Path("targets.csv").write_text("y,graph\n0,0\n0,2\n1,3\n1,4\n1,5\n")
    expected = lgpe("census m.csv --split part --jobs 1 --format csv").rows
    assert (expected[0]["graphs"], expected[0]["seen"]) == ("3", "1")
    for line in (
        "typed.csv --split PART",
        "m.csv --items parts.csv --split fold --target y",
        "m.csv --items targets.csv --split part",
    ):
        assert lgpe(f"census {line} --jobs 1 --format csv").rows == expected


def test_isomorphic_graphs_of_a_tu_set_leak(lgpe):
    Path("T").mkdir()
    Path("T/T_A.txt").write_text("".join(f"{u},{v}\n{v},{u}\n" for u, v in [(1, 2), (3, 4), (4, 5), (6, 8), (7, 8)]))
    Path("T/T_graph_indicator.txt").write_text("1\n1\n2\n2\n2\n3\n3\n3\n")
    Path("T/T_graph_labels.txt").write_text("0\n1\n1\n")
    Path("items.csv").write_text("graph,split\n2,test\n1,train\n")
    ran = lgpe("audit T --items items.csv --split split --test 1-wl --members --format csv")
    assert "Leak: 1 of the 1 test graph is isomorphic" in ran.err
    assert [ran.rows[0][column] for column in ("members", "names", "splits")] == ["2 1", "3 2", "test train"]


def path_with_masks(train, test):
    data = from_networkx(nx.path_graph(5))
    data.y = torch.tensor([0, 1, 1, 1, 0])
    data.train_mask, data.test_mask = (torch.tensor([v in part for v in range(5)]) for part in (train, test))
    return data


def test_a_node_leaks_if_it_is_in_both_masks_and_not_if_it_is_only_symmetric(lgpe):
    asked = {"level": "node", "split": ("train_mask", "test_mask")}
    table = audit(path_with_masks({0, 1}, {2, 4}), "1-wl", **asked)
    assert table["seen"][0] == 1 and table.attrs["conclusion"].startswith("Isomorphism allows")
    data = path_with_masks({0, 2}, {2, 3})
    table = audit(data, "1-wl", members=True, **asked)
    assert table.attrs["conclusion"].startswith("Leak: 1 of the 2 test nodes is also in the training split. ")
    assert table.iloc[0][["members", "splits"]].tolist() == ["0:2 0:2", "train test"]
    assert census(data, items=[3, 0, 2], **asked).targets.tolist() == [1, 1]
    np.savez("g.npz", **{key: data[key].numpy() for key in ("edge_index", "y", "train_mask", "test_mask")})
    assert "Leak: 1 of the 2" in lgpe("census g.npz --level node --split train_mask,test_mask --jobs 1").err


def test_a_link_leaks_if_it_is_in_both_splits_either_way_round():
    items = pd.DataFrame([(0, 3, "train"), (3, 0, "test"), (1, 4, "test")], columns=["source", "target", "split"])
    table = audit("cycle:12", "1-wl", level="link", items=items, split="split")
    assert table["seen"][0] == 2 and table.attrs["conclusion"].startswith("Leak: 1 of the 2 test links is also in")


def test_the_sentence_leads_with_the_positive_links_that_are_edges():
    torch.manual_seed(0)
    data = from_networkx(nx.gnm_random_graph(40, 100, 0))
    _, _, test = RandomLinkSplit()(data)
    edges, positives = set(map(frozenset, test.edge_index.T.tolist())), test.edge_label_index.T[test.edge_label > 0]
    count = sum(frozenset(link) in edges for link in positives.tolist())
    conclusion = audit(test, "1-wl", level="link", directed=False).attrs["conclusion"]
    assert count > 1 and conclusion.startswith(f"Leak: {count} of the 40 positive links are among the edges")
    _, _, test = RandomLinkSplit(is_undirected=True)(data)
    assert audit(test, "1-wl", level="link").attrs["conclusion"].startswith("Isomorphism")


def test_training_links_may_be_edges_and_do_not_empty_the_graph():
    rows = [(v, v + 1, 1, "train") for v in range(5)] + [(0, 5, 1, "test"), (0, 3, 0, "test")]
    asked = {"level": "link", "items": pd.DataFrame(rows, columns=["source", "target", "y", "split"]), "split": "split"}
    with pytest.raises(InputError, match="would take 6 of the 6 edges"):
        audit("cycle:6", "1-wl", **asked)
    assert audit("path:6", "1-wl", keep_edges=True, **asked).attrs["conclusion"].startswith("Isomorphism")
    assert "1 of the 1 positive test link is" in audit("cycle:6", "1-wl", keep_edges=True, **asked).attrs["conclusion"]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (([0], [5]), "position 5, but the nodes count from 0 to 4"),
        (([-1], [2]), "position -1"),
        (([1, 1, 0, 0, 0], [2]), "a mask must hold True and False"),
        (([0], []), "'test' holds no node"),
        (([0.0], [1]), "whole numbers"),
        (([0], None), "whole numbers"),
        ((torch.utils.data.Subset("abcde", [0]), torch.tensor(1)), "whole numbers"),
        ((torch.ones(5, 10, dtype=torch.bool), [1]), r"shape \(5, 10\)"),
        (([True, False], [1]), "a mask of 2 values, for 5 nodes"),
        (("train_mask", "val_mask"), "'val_mask' is no mask of every graph; found: 'train_mask', 'test_mask'"),
        (([0], [1], [2]), r"\(train, test\)"),
        (("is_train", "is_test"), "whose name ends in _mask; rename"),
        ("test_mask", "name two of the masks"),
    ],
)
def test_a_split_that_is_unclear_is_refused(split, message):
    with pytest.raises(InputError, match=message):
        census(path_with_masks({0}, {1}), level="node", split=split)


def test_a_mask_of_nodes_at_the_level_of_graphs_gets_a_hint():
    data = path_with_masks({0}, {1})
    by_name, by_value = ("train_mask", "test_mask"), (data.train_mask, data.test_mask)
    for asked in ({"split": by_name}, {"split": by_value}, {"items": "test_mask"}, {"items": data.test_mask}):
        with pytest.raises(InputError, match=r"level=.node."):
            census(data, **asked)


def test_positions_are_refused_where_they_could_count_something_else():
    frame = pd.DataFrame({"smiles": ["CCO", "nonsense", "CCN", "OCC"]})
    with pytest.raises(InputError, match="rows were skipped"):
        census(frame, skip_invalid=True, split=([0], [2]))
    with pytest.raises(InputError, match="rows were skipped"):
        census(frame, skip_invalid=True, items=[0, 2])
    with pytest.raises(InputError, match="index"):
        census(frame.drop(1), split=([0], [2]))
    is_test = frame.drop(1)["smiles"] == "OCC"
    assert census(frame.drop(1), split=(~is_test, is_test)).seen == 1
    with pytest.raises(InputError, match="another index"):
        census(frame.drop(1), split=(~is_test, is_test[::-1]))


def test_a_list_of_nodes_is_not_taken_for_one_of_graphs():
    with pytest.raises(InputError, match=r"only one graph.*level='node'"):
        census("path:4", items=[(0, 1)])
    with pytest.raises(InputError, match=r"columns of nodes.*level='node'"):
        census(["path:4", "path:5"], items=pd.DataFrame({"graph": [0, 1], "node": [1, 2]}))


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("graph,split\n0,train\n1,valid\n", "no row's split is 'test'; the column has 1 'train', 1 'valid'"),
        ("graph,split\n0,train\n6,test\n", "line 3: there is no graph 6"),
        ("graph,split\n0,train\n1,test\n1,Test\n", "line 4: this graph is listed again"),
        ("id,split\n0,train\n", "needs a column headed 'graph'"),
        ("graph,fold\n0,train\n", "no column 'split' of splits"),
    ],
)
def test_a_bad_table_of_graphs_is_refused(lgpe, items, message):
    Path("m.csv").write_text(MOLECULES)
    Path("items.csv").write_text(items)
    ran = lgpe("census m.csv --items items.csv --split split")
    assert ran.status == 2 and message in ran.err.splitlines()[-1]


class Unlucky(torch.nn.Module):
    """It fails on a graph of 13 nodes."""

    def __init__(self):
        super().__init__()
        self.conv = GraphConv(1, 4)

    def forward(self, x, edge_index, batch):
        if (torch.bincount(batch) == 13).any():
            raise ValueError("unlucky")
        return global_add_pool(self.conv(x, edge_index).relu(), batch)


def test_a_models_row_is_about_the_test_items_and_has_no_controls_where_it_fails():
    graphs = [nx.path_graph(4), nx.path_graph(13), nx.path_graph(5), nx.path_graph(4), nx.star_graph(3)]
    for y, g in enumerate(graphs):
        g.graph["y"] = y % 2
    asked = {"tests": "m", "model": {"m": Unlucky()}}
    row = audit(graphs, split=([0, 4], [2, 3]), **asked).iloc[-1]
    assert row[["classes", "confirmed", "seen", "shuffled"]].tolist() == [2, 2, 1, 1]
    table = audit(graphs, split=([1], [2, 3]), **asked)
    assert table.iloc[-1][["best_auc", "shuffled", "seen"]].isna().all()
    assert "m has no score: it failed on 1 of 3 graphs, which have no class: graph 1;" in table.attrs["conclusion"]


def test_a_saved_result_serves_no_other_split_or_seed(lgpe):
    rows = [f"{v},{v * v % 3},{'train' if v % 2 else 'test'},{'train' if v < 9 else 'test'}" for v in range(21)]
    Path("items.csv").write_text("\n".join(["node,y,a,b", *rows]))
    results = set()
    for options in ("", "--seed 1", "--split a", "--split b"):
        line = f"audit path:21 --level node --items items.csv --target y --test 1-wl --format csv {options}"
        assert lgpe(f"{line} --out saved.csv").status == 0 and Path("saved.csv").read_text() == lgpe(line).out
        results.add(Path("saved.csv").read_text())
    assert len(results) == 4


def test_people_get_what_says_something_and_programs_everything(lgpe):
    Path("m.csv").write_text(MOLECULES)
    heading, _, *lines = lgpe("audit m.csv --test 1-wl").out.splitlines()
    assert " ".join(heading.split()) == "test rounds cost classes failures best_accuracy best_auc shuffled evidence"
    assert lines[1].split()[:7] == ["1-wl", "0", "m", "5", "0", "0.8333", "0.9375"] and lines[2].startswith("Iso")
    rows = lgpe("audit m.csv --test 1-wl --format csv").rows
    assert [row["rounds"] for row in rows] == ["", "0", ""] and rows[0]["best_mae"] == "0.166667"


def test_the_sentence_doubts_a_score_only_if_shuffled_targets_come_near_it():
    two_kinds = [nx.path_graph(3 + i % 2) for i in range(40)]
    all_distinct = [nx.path_graph(3 + i) for i in range(40)]
    in_twos = [nx.path_graph(3 + i % 20) for i in range(40)]  # An AUC of 1, and of about 0.88 when shuffled.
    for graphs, is_doubted in ((two_kinds, False), (in_twos, False), (all_distinct, True)):
        conclusion = audit(graphs, "1-wl", items=[(i, i % 2) for i in range(40)]).attrs["conclusion"]
        assert "with shuffled targets" in conclusion and ("mostly says" in conclusion) == is_doubted


def test_the_sentence_keeps_tests_and_their_depth_apart_from_a_model_that_equals_isomorphism():
    table = audit("path:7", "1-wl", level="node", rounds=1, model={"gin": GIN(1, 4, 3)})
    assert "; no test here equals it within 1 round, and the nearest" in table.attrs["conclusion"]
    assert "; the ceiling of gin equals isomorphism" in table.attrs["conclusion"]


def test_a_panel_says_if_its_bound_is_only_for_the_given_weights():
    table = audit("path:3", "gin", level="node", model={"gin": GIN(1, 16, 1)}, weights="own", plot=True)
    assert table.figure.axes[0].get_title().startswith("gin\nthe bound for the weights\n")


class Spectral(torch.nn.Module):
    def forward(self, x, edge_index):
        adjacency = torch.zeros(len(x), len(x), dtype=x.dtype).index_put(tuple(edge_index), x[edge_index[0], 0])
        return x * torch.linalg.eigvalsh(adjacency)[-1]


def test_only_a_generic_count_is_called_a_ceiling():
    for model, evidence in ((GIN(1, 4, 1), "generic"), (Spectral(), "numeric")):
        graphs, asked = ["path:4", "star:3"], {"model": {"m": model}, "alone": True}
        for result in (census(graphs, ["m"], **asked), census(graphs, "m", **asked), compare(*graphs, "m", **asked)):
            assert evidence in repr(result) and ("is a ceiling" in repr(result)) == (evidence == "generic")


def test_each_test_has_a_panel_with_its_scores_and_their_shuffles():
    items = [(v, v % 3) for v in range(9)]
    table = audit("path:9", ["1-wl", "spd-wl"], level="node", items=items, plot=True)
    assert [axes.get_title().split("\n")[0] for axes in table.figure.axes] == ["1-wl", "spd-wl"]
    drawn = [list(line.get_ydata()) for line in table.figure.axes[0].lines]
    rows = table[table["test"] == "1-wl"][:-1]
    assert pytest.approx(rows["best_accuracy"].tolist(), abs=1e-6) in drawn
    assert pytest.approx(rows["shuffled"].tolist(), abs=1e-6) in drawn


def test_a_link_that_is_listed_both_ways_gets_one_shuffled_target():
    data = from_networkx(nx.gnm_random_graph(40, 90, seed=0))
    links, targets = torch.arange(40).view(2, -1), torch.arange(20) % 2
    data.edge_label_index, data.edge_label = torch.cat([links, links.flip(0)], 1), targets.repeat(2)
    found = census(data, "1-wl", level="link")
    assert (found.classes, found.shuffled) == (20, 1)
    assert audit(data, "1-wl", level="link")["shuffled"].iloc[-1] == 1


def test_on_a_directed_graph_the_default_rows_bound_a_model_that_reads_in_neighbours():
    data = Data(edge_index=torch.tensor([[0, 1, 3], [2, 2, 4]]), num_nodes=5, y=torch.tensor([0, 0, 1, 0, 0]))
    table = audit(data, level="node", rounds=1).set_index("test")
    assert table.loc["rwse-1-wl", ["cost", "best_accuracy"]].tolist() == ["m", 1]
    assert "rwse+adj-wl" not in table.index


def test_point_clouds_with_the_same_atoms_are_only_a_possible_leak():
    atoms = torch.tensor([6, 6, 8])
    clouds = [Data(z=atoms, pos=scale * torch.eye(3), y=torch.tensor([scale])) for scale in (1.0, 2.0)]
    conclusion = audit(clouds, ["1-wl"], split=([0], [1])).attrs["conclusion"]
    assert conclusion.startswith("Possible leak: 1 of the 1 test graph is isomorphic to a training graph if positions")
