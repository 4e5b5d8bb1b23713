"""Data sets as they are published: OGB, zipped TU sets, DGCNN's text and molecule files."""

import gzip
import shutil
from dataclasses import replace

import numpy as np
import pytest

from lgpe_cli import census
from lgpe_cli.formats import ReadOptions, read
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

OGB = {
    "edge": "0,1\n1,2\n1,0\n",
    "num-node-list": "3\n1\n2\n",
    "num-edge-list": "2\n0\n1\n",
    "node-feat": "5,0\n5,1\n7,0\n6,0\n5,0\n5,0\n",
    "edge-feat": "0\n1\n0.25\n",
    "graph-label": "0.5\n1\n-2.25\n",
}


@pytest.fixture
def ogb(tmp_path):
    def ogb(files=OGB, **changes):
        (tmp_path / "set/raw").mkdir(parents=True, exist_ok=True)
        for name, text in (files | changes).items():
            (tmp_path / f"set/raw/{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
        return tmp_path / "set"

    return ogb


def test_an_ogb_folder_gives_graphs_with_labels_and_targets(ogb, tmp_path):
    expected = [
        Graph.from_edges(3, [(0, 1), (1, 2)], False, [(5, 0), (5, 1), (7, 0)], [0, 1]),
        Graph.from_edges(1, [], False, [(6, 0)]),
        Graph.from_edges(2, [(0, 1)], False, [(5, 0), (5, 0)], [0.25]),
    ]
    folder = ogb()
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "set")
    for path in (folder, folder / "raw", folder / "raw/edge.csv.gz", archive):
        graphs = read(path)
        assert [replace(g, tensors=None).digest() for g in graphs] == [g.digest() for g in expected]
        assert graphs.targets.tolist() == [0.5, 1, -2.25]


def test_an_ogb_folder_needs_only_its_edges_and_counts(ogb):
    graphs = read(ogb(dict(list(OGB.items())[:3]), node_year="1\n" * 6), ReadOptions(format="ogb"))
    assert (graphs.sizes.tolist(), graphs.labelled, graphs.targets) == ([3, 1, 2], False, None)
    assert "not used as node labels: 'node_year'" in graphs.notes[0]


@pytest.mark.parametrize("text", ["0;1\n1;2\n1;0\n;\n", '"0","1",\n"1","2",\n"1","0",\n', "0e0 1.0\n1 2\n1 0\n"])
def test_ogb_edges_may_be_saved_in_other_ways(ogb, text):
    clean = read(ogb()).digest()
    assert read(ogb(edge=text)).digest() == clean


def test_the_node_labels_of_ogb_are_targets(ogb):
    graphs = read(ogb(**{"node-label": "0\n1\n2\n3\n4\n5\n"}), ReadOptions(ignore_labels=True))
    assert (graphs.labelled, graphs.node_targets.tolist()) == (False, list(range(6)))


@pytest.mark.parametrize("blank", ["", '""', "nan"])
def test_an_empty_node_label_of_ogb_is_a_missing_target(ogb, blank):
    labels = "".join(f"{label}\n" for label in (blank, 1, blank, 3, 4, blank))
    assert read(ogb(**{"node-label": labels})).node_targets.tolist() == [None, 1, None, 3, 4, None]


def test_ogb_targets_may_have_several_tasks_with_gaps(ogb):
    assert read(ogb(**{"graph-label": "0,1.0\n,\n1,\n"})).targets.tolist() == [(0, 1), (None, None), (1, None)]


def test_a_missing_ogb_target_leaves_out_only_itself(ogb):
    edges = {"edge": "0,1\n" * 3, "num-node-list": "2\n" * 3, "num-edge-list": "1\n" * 3}
    assert census(ogb(edges, **{"graph-label": "0,1\n0,\n,1\n"})).best_accuracy == 1
    assert census(ogb(edges, **{"graph-label": "0\n\n1\n"})).best_accuracy == 0.5


def test_a_heterogeneous_ogb_folder_is_refused_as_such(ogb, tmp_path):
    folder = ogb({"num-node-dict": "author,paper\n2,2\n", "triplet-type-list": "author,writes,paper\n"})
    relation = folder / "raw/relations/author___writes___paper"
    relation.mkdir(parents=True)
    (relation / "edge.csv").write_text("0,1\n")
    for path in (folder, folder / "raw", shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "set")):
        with pytest.raises(InputError, match="heterogeneous"):
            read(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edge": "0,1\n1,2\n1,2\n"}, r"edge.csv, line 3: graph 2 has only the nodes 0..1"),
        ({"edge": "0,1\n1,2\n"}, "num-edge-list.csv, line 3: 3 graphs with 3 edges"),
        ({"num-node-list": "3\n1\n1000000000\n"}, "the limit is"),
        ({"num-edge-list": "4\n-1\n0\n"}, "line 2: a count is negative"),
        ({"node-feat": "1\n"}, "node-feat.csv, line 1: 1 line for 6 nodes"),
        ({"graph-label": "0,5;1\n1;1\n0;0\n"}, "line 1: .*by commas"),
        ({"node-label": "0.5\n1\nabout 2\n1\n1\n1\n"}, "line 3: the target 'about 2'"),
        ({"graph-label": "1\n"}, "1 line for 3 graphs"),
    ],
)
def test_a_broken_ogb_folder_is_refused(ogb, changes, message):
    with pytest.raises(InputError, match=message):
        read(ogb(**changes))


def test_a_tu_set_is_read_from_its_zip(samples, tmp_path):
    archive = shutil.make_archive(tmp_path / "MUTAG", "zip", samples / "formats", "MUTAG")
    assert read(archive).digest() == read(samples / "formats/MUTAG").digest()


def test_tu_files_that_are_not_used_may_be_ragged_and_regression_targets_are_read(tmp_path):
    files = {"A": "1, 2\n2, 1\n", "graph_indicator": "1\n1\n", "node_labels": "1, 2\n3\n", "graph_attributes": "0.1\n"}
    for part, text in files.items():
        (tmp_path / f"SET_{part}.txt").write_text(text)
    graphs = read(tmp_path, ReadOptions(ignore_labels=True))
    assert (graphs[0].m, graphs.labelled, graphs.targets.tolist()) == (1, False, [0.1])
    with pytest.raises(InputError, match=r"SET_node_labels.txt, line 2: .*--ignore-labels"):
        read(tmp_path)


def test_dgcnn_text_gives_labels_and_classes(load):
    text = "2\n3 0\n0 1 1\n4 2 0 2\n0 1 1\n1 7\n5 0 0.5 0.25\n"
    graphs = load(text, format="dgcnn")
    assert graphs[0].digest() == Graph.from_edges(3, [(0, 1), (1, 2)], node_labels=[0, 4, 0]).digest()
    assert (graphs[1].n, graphs.targets.tolist()) == (1, [0, 7])
    assert load(text, format="dgcnn", node_label="attributes")[1].node_labels[0] == (0.5, 0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\n1 0\n0 0\n", "line 3: the first line promises 2 graphs"),
        ("1\n1000000000000 0\n0 0\n", "line 3: the file ends inside graph 0"),
        ("1\n2 0\n0 2 1\n0 1 0\n", "line 3: expected a label, a degree"),
        ("1\n2 0\n0 1 2\n0 1 0\n", r"line 3: .*from 0\.\.1"),
    ],
)
def test_broken_dgcnn_text_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, format="dgcnn")


@pytest.mark.parametrize("format", [None, "molecules"])
def test_our_own_molecule_files_are_read(samples, format):
    graphs = read(samples / "zinc-standin/test.npz", ReadOptions(format=format))
    assert (len(graphs), graphs.node_ptr[-1], 2 * graphs.edge_ptr[-1]) == (1000, 23_117, 49_720)
    assert np.mean(graphs.targets) == pytest.approx(0.0124, abs=1e-4)
    assert set(graphs.edge_labels) == {1, 2, 3}
