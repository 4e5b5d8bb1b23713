from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import from_networkx

from lgpe_cli import InputError, census, colours, read_graphs
from lgpe_cli.datasets.sources import Sources
from lgpe_cli.datasets.tasks import read_task
from lgpe_cli.wl.colours import Level

PATH = "a b\nb c\nc d\nd e\n"
LINKS = "source,target\n2,5\n3,7\n4,8\n"


def listed(lgpe, text, level="link", more=""):
    Path("g.txt").write_text(PATH)
    Path("items.csv").write_text(text)
    return lgpe(f"census g.txt --no-header --level {level} --items items.csv --format csv {more}")


@pytest.mark.parametrize(
    "text",
    [
        "source,target,label\na,c,1\ne,c,0\na,e,0\n",
        "a c 1\ne c 0\na e 0\n",
        ",src,dst,y\n0,a,c,yes\n1,e,c,no\n2,a,e,no\n",
        "y;to;from\r\n1;c;a\r\n0;c;e\r\n0;e;a\r\n",
        "# held out\ndrug,protein,binds\na,c,1\ne,c,0\na,e,0\n",
    ],
)
def test_a_table_of_links_is_read_as_people_save_it(lgpe, text):
    (row,) = listed(lgpe, text).rows
    assert [row[key] for key in ("items", "classes", "isomorphic_pairs", "best_auc")] == ["3", "2", "1", "0.75"]


@pytest.mark.parametrize(
    "text", ["node label\na 1\ne 0\nc 0\n", "a,1\ne,0\nc,0\n", ",y\na,1\ne,0\nc,0\n", "y,id\n1,a\n0,e\n0,c\n"]
)
def test_a_table_of_nodes_is_read_as_people_save_it(lgpe, text):
    (row,) = listed(lgpe, text, "node", "--members").rows
    assert (row["members"], row["targets"]) == ("0:a 0:e", "1 0")


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [
        ("a,c\nb,z\n", "link", "line 2: the graph has no node 'z'"),
        ("y,z\na,c\n", "link", "line 1: the graph has no node 'y'"),
        ("a,c\nb,b\n", "link", "line 2: the link joins a node to itself"),
        ("a,c,1\nb,,0\n", "link", "line 2: a node is missing"),
        ("a,1\n#N/A,0\nb,0\n", "node", "line 2: a comment or an item"),
        ("a\nb\n", "link", "--level node"),
        ("source,target\na,c\n", "node", "--level link"),
        ("a,1\nb,0\na,2\n", "node", "line 3: this node is listed again"),
        ("0,1,2\na,c,1\n", "link", "pandas"),
        ("source,target\n", "link", "lists no link"),
        ("", "node", "lists no node"),
        ("a\n", "graph", "--level node or --level link"),
    ],
)
def test_a_bad_list_of_items_is_refused_with_its_cause(lgpe, text, level, cause):
    ran = listed(lgpe, text, level)
    assert ran.status == 2 and cause in ran.err.splitlines()[-1]


def test_target_chooses_among_the_columns_of_the_items(lgpe):
    text = "source,target,y,year\na,c,1,2001\ne,c,0,2001\n"
    assert "best_accuracy" not in listed(lgpe, text).rows[0]
    assert listed(lgpe, text, more="--target y").column("best_accuracy") == ["0.5"]
    assert listed(lgpe, text, more="--target y --target year").column("best_accuracy") == ["0.75"]


def test_listed_edges_are_taken_out_unless_they_are_kept(lgpe):
    text = "a,b\ne,d\na,d\n"
    taken, kept = listed(lgpe, text), listed(lgpe, text, more="--keep-edges")
    assert "took 2 edges out" in taken.err and taken.column("classes") == ["1"]
    assert "took" not in kept.err and kept.column("isomorphic_pairs") == ["1"]


def test_items_of_several_graphs_name_their_graph():
    items = pd.DataFrame({"graph": [0, 1, 1], "node": [0, 0, 1]})
    assert colours(["cycle:4", "path:3"], items=items, rounds=1).to_numpy().tolist() == [
        [0, 0, 0],
        [1, 0, 1],
        [1, 1, 0],
    ]
    with pytest.raises(InputError, match="a column headed 'graph'"):
        colours(["cycle:4", "path:3"], items=[0, 1])


def test_a_transform_is_refused_beside_listed_items():
    with pytest.raises(InputError, match="the graph as it is"):
        census("cycle:6", level="link", line_graph=1)


@pytest.mark.parametrize("graphs", [[nx.gnm_random_graph(30, 100, 1), nx.path_graph(21)], [nx.complete_graph(6)]])
def test_drawn_links_are_a_tenth_of_the_edges_and_as_many_non_edges_as_there_are(graphs):
    edges = {(i, *sorted(e)) for i, g in enumerate(graphs) for e in g.edges}
    absent = {(i, *e) for i, g in enumerate(graphs) for e in combinations(g, 2)} - edges
    task = read_task(Sources(seed=3), graphs, Level.LINK)
    positive, negative = ({*map(tuple, task.listed[task.targets == y].tolist())} for y in (1, 0))
    assert positive <= edges and negative <= absent
    assert (len(positive), len(negative)) == (len(edges) // 10, min(len(edges) // 10, len(absent)))
    assert {(i, *e) for i, g in enumerate(task.graphs) for e in g.edges.tolist()} == edges - positive
    assert np.array_equal(task.listed, read_task(Sources(seed=3), graphs, Level.LINK).listed)


@pytest.mark.parametrize("split_labels", [False, True])
def test_a_data_with_its_own_links_is_taken_as_it_stands(split_labels):
    torch.manual_seed(0)
    whole = Data(edge_index=from_networkx(nx.gnm_random_graph(30, 60, 1)).edge_index, num_nodes=30)
    train = RandomLinkSplit(is_undirected=True, split_labels=split_labels)(whole)[0]
    task = read_task(Sources(), train, Level.LINK)
    # It has as many links as arcs, and their targets must not become labels of the edges.
    assert len(task) == train.num_edges == 2 * task.graphs[0].m and not task.graphs.labelled
    assert task.targets.tolist() == [1] * (len(task) // 2) + [0] * (len(task) // 2)


def test_a_mask_chooses_nodes_by_its_name_or_itself():
    data = from_networkx(nx.path_graph(5))
    data.y, data.test_mask = torch.tensor([1, 0, 0, 0, 0]), torch.tensor([1, 0, 0, 0, 1], dtype=torch.bool)
    for items in ("test_mask", data.test_mask, [0, 4]):
        found = census(data, level="node", items=items)
        assert (found.items, found.classes, found.best_accuracy) == (2, 1, 0.5)
    with pytest.raises(InputError, match="found: 'test_mask'"):
        census(data, level="node", items="val_mask")


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = GCNConv(1, 8)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index).tanh()


class CountsCommonNeighbours(Encoder):
    def forward(self, x, edge_index, edge_label_index):
        z, (u, v) = super().forward(x, edge_index), edge_label_index
        a = torch.zeros(len(x), len(x), dtype=x.dtype).index_put(tuple(edge_index), torch.ones((), dtype=x.dtype))
        return z[u] * z[v] + (a[u] * a[v]) @ z


@pytest.mark.parametrize(("model", "expected"), [(Encoder, [0, 0, 0, 0]), (CountsCommonNeighbours, [0, 1, 0, 1])])
def test_a_model_colours_links_by_its_rows_for_nodes_or_for_links(model, expected):
    data = Data(torch.ones(12, 1), from_networkx(nx.cycle_graph(12)).edge_index)
    data.edge_label_index, data.edge_label = torch.tensor([[0, 0, 7, 1], [2, 6, 5, 4]]), torch.tensor([1.0, 0, 1, 0])
    found = census(data, "mine", level="link", model={"mine": model()})
    assert found.labels.tolist() == expected and found.twins.tolist() == [0, 1, 0, 3]
    assert found.confirmed == found.classes and found.best_auc == 0.5 * found.classes


def test_listed_edges_leave_the_tensors_that_a_model_reads():
    data = Data(torch.ones(6, 1), from_networkx(nx.cycle_graph(6)).edge_index)
    asked = {"level": "link", "items": [(1, 0), (2, 4)], "model": {"mine": Encoder()}}
    assert census(data, "mine", **asked).classes == 2
    assert census(data, "mine", keep_edges=True, **asked).classes == 1
    assert read_graphs(data)[0].tensors.edge_index.shape == (2, 12)


def numbered(lgpe, text, level, more=""):
    """On a path whose nodes are numbers, as row numbers and classes are."""
    Path("items.csv").write_text(text)
    return lgpe(f"colours path:9 --test 1-wl --level {level} --items items.csv --format csv {more}")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("id,user,item,label\n0,2,5,1\n1,3,7,0\n2,4,8,1\n", "user,item"),
        ("subject,predicate,object,label\n2,0,5,1\n3,1,7,0\n4,0,8,1\n", "subject,object"),
        ("subject,predicate,object,label\n2,likes,5,yes\n3,likes,7,no\n4,hates,8,no\n", "1,3"),
        ("0,2,5,1\n1,3,7,0\n2,4,8,1\n", "2,3"),
        ("6,2,5\n1,3,7\n3,4,8\n", "2,3"),
        ("1 2 5\n0 3 7\n1 4 8\n", "2,3"),
        ("label,drug,protein\n1,2,5\n0,3,7\n1,4,8\n", "drug,protein"),
        ("source,destination,target\n2,5,1\n3,7,0\n4,8,1\n", "1,2"),
        ("id,x,y\n0,2,5\n1,3,7\n2,4,8\n", "x,y"),
        (",protein,binds\n2,5,1\n3,7,0\n4,8,1\n", "1,2"),
    ],
)
def test_links_that_are_not_plainly_in_the_first_columns_need_item_columns(lgpe, text, columns):
    assert "--item-columns" in numbered(lgpe, text, "link").refusal()
    assert numbered(lgpe, text, "link", f"--item-columns {columns}").out == numbered(lgpe, LINKS, "link").out


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("id,paper,label\n0,5,1\n1,7,0\n2,8,1\n", "paper"),
        ("label,paper\n1,5\n0,7\n2,8\n", "paper"),
        ("topic,paper\n1,5\n0,7\n1,8\n", "2"),
        ("0,5,1\n1,7,0\n2,8,1\n", "2"),
    ],
)
def test_nodes_that_are_not_plainly_in_the_first_column_need_item_columns(lgpe, text, column):
    assert "--item-columns" in numbered(lgpe, text, "node").refusal()
    assert numbered(lgpe, text, "node", f"--item-columns {column}").column("node") == ["5", "7", "8"]


@pytest.mark.parametrize(
    "text",
    [
        "2 5 1\n3 7 0\n4 8 1\n",
        "drug,protein,binds\n2,5,1\n3,7,0\n4,8,1\n",
        "user,item,rating,timestamp\n2,5,4,881250949\n3,7,5,891717742\n4,8,3,878887116\n",
        "id,source,target,label\n0,2,5,1\n1,3,7,0\n2,4,8,1\n",
        ",user,item,label\n0,2,5,1\n1,3,7,0\n2,4,8,1\n",
        ",x,y,label\n0,2,5,1\n1,3,7,0\n2,4,8,1\n",
        "src,dst,target\n2,5,1\n3,7,0\n4,8,1\n",
        "head,relation,tail\n2,0,5\n3,1,7\n4,2,8\n",
    ],
)
def test_plain_links_between_numbered_nodes_need_no_option(lgpe, text):
    ran = numbered(lgpe, text, "link")
    assert ran.status == 0 and ran.out == numbered(lgpe, LINKS, "link").out


def test_a_first_row_with_a_missing_target_is_no_header(lgpe):
    assert listed(lgpe, "a,c,NA\ne,c,0\na,e,1\n").column("items") == ["3"]


def test_item_columns_is_a_keyword_too():
    items = pd.DataFrame({"id": [0, 1, 2], "user": [2, 3, 4], "item": [5, 7, 8], "label": [1, 0, 1]})
    with pytest.raises(InputError, match="item_columns='A,B'"):
        census("path:9", level="link", items=items)
    assert census("path:9", level="link", items=items, item_columns=["user", "item"]).targets.tolist() == [1, 0, 1]
    with pytest.raises(InputError, match="no such table"):
        census("path:9", level="link", item_columns="1,2")
