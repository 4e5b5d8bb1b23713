from pathlib import Path

import networkx as nx
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

from lgpe_cli import InputError, census, colours, read_graphs


def listed_targets(cells, **options):
    Path("items.csv").write_text("node,y\n" + "".join(f"{v},{cell}\n" for v, cell in enumerate(cells.split())))
    return census("cycle:9", level="node", items="items.csv", **options).targets.tolist()


@pytest.mark.parametrize(
    ("cells", "text", "kept"),
    [
        ("EU NA EU", "NA", "NA"),
        ("K Na K", "Na", "Na"),
        ("cat ? cat", "?", "?"),
        ("1 unknown 2", "unknown", "unknown"),
        ("0 -1 1", "-1", -1),
        ("0.0 -1.0 1.0", "-1", -1),
        ("1 -1 2", "-1", -1),
        ("0 -100 1", "-100", -100),
        ("0.5 -999 -2.5", "-999", -999),
    ],
)
def test_a_target_that_may_be_missing_or_a_class_is_asked_about(cells, text, kept, lgpe):
    with pytest.raises(InputError, match=r"missing='.*' if so, or missing='none'"):
        listed_targets(cells)
    with pytest.raises(InputError, match="missing="):
        listed_targets(cells, missing="misspelt")
    assert listed_targets(cells, missing=text)[1] is None
    assert listed_targets(cells, missing="none")[1] == kept


@pytest.mark.parametrize(
    ("cells", "targets"),
    [
        ("0 NA 1", [0, None, 1]),
        ("TRUE NA FALSE", [True, None, False]),
        ("EU N/A EU", ["EU", None, "EU"]),
        ("mild None mild", ["mild", "None", "mild"]),
        ("1 -1 1", [1, -1, 1]),
        ("0 -1 0.5", [0, -1, 0.5]),
    ],
)
def test_plain_targets_need_no_option(cells, targets, lgpe):
    assert listed_targets(cells) == targets


def test_any_text_can_be_named_as_missing(lgpe):
    assert listed_targets("0.5 n.t. NA >10", missing=["n.t.", ">10"]) == [0.5, None, None, None]


def test_padded_targets_of_nodes_are_left_out_and_counted():
    data = from_networkx(nx.cycle_graph(4))
    data.y = torch.tensor([0, 1, -1, -1])
    with pytest.raises(InputError, match="missing='-1'"):
        census(data, level="node")
    found = census(data, level="node", missing=-1)
    assert found.targets.tolist() == [0, 1, None, None] and any("2 of 4 targets missing" in x for x in found.notes)
    assert read_graphs(data, missing=-1).node_targets.tolist() == [0, 1, None, None]
    assert census(data, level="node", items=[0, 1]).best_accuracy == 0.5
    assert len(colours(data)) == 4


def test_each_of_several_targets_is_judged_alone():
    data = from_networkx(nx.cycle_graph(3))
    data.y = torch.tensor([[0, 1], [-1, -1], [1, 0]])
    assert census(data, level="node", missing=-1).targets.tolist() == [(0, 1), (None, None), (1, 0)]


def test_graph_targets_of_minus_one_stay_classes():
    graphs = [Data(edge_index=torch.tensor([[0, 1], [1, 0]]), num_nodes=2, y=torch.tensor([y])) for y in (-1, 0, 1)]
    assert census(graphs).targets.tolist() == [-1, 0, 1]


def test_the_command_line_takes_missing_for_molecules(lgpe):
    Path("m.csv").write_text("smiles,region\nCCO,EU\nOCC,NA\nCCN,?\nCCC,EU\n")
    assert "--missing NA" in lgpe("census m.csv").err.splitlines()[-1]
    assert lgpe("census m.csv --missing none --format csv").column("best_accuracy") == ["0.75"]
    ran = lgpe("census m.csv --missing NA --missing ? --format csv")
    assert ran.column("best_accuracy") == ["1.0"] and "2 of 4 targets missing" in ran.err
