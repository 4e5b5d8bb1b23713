import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from reference import as_graph

from lgpe_cli import read_graphs
from lgpe_cli.formats import ReadOptions, read
from lgpe_cli.formats.objects import as_collection
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
BOTH_WAYS = [[0, 1, 1, 2], [1, 0, 2, 1]]


def digest(g):
    """Of what a test sees. The tensors are for models."""
    return replace(g, tensors=None).digest()


def data(edge_index=BOTH_WAYS, **features):
    return SimpleNamespace(edge_index=np.array(edge_index), num_nodes=3, **features)


@pytest.mark.parametrize(
    "obj",
    [
        *(PATH, PATH.astype(bool), PATH.astype(np.float32), sp.csr_matrix(PATH).todense()),
        *(kind(PATH) for kind in (sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_array, sp.dok_array, sp.dia_array)),
        sp.coo_array(([1, 1, 1, 1, 0], ([0, 1, 1, 2, 0], [1, 0, 2, 1, 2])), shape=(3, 3)),
        *(nx.path_graph("abc"), nx.MultiGraph(nx.path_graph(3)), nx.from_numpy_array(PATH)),
        data(),
        data(edge_weight=np.ones(4)),
    ],
)
def test_every_kind_of_object_gives_the_same_graph(obj):
    assert digest(as_graph(obj)) == digest(as_collection(obj)[0]) == families.path(3).digest()


@pytest.mark.parametrize(
    ("obj", "cause"),
    [
        (2 * PATH, "weight 2"),
        (PATH + np.eye(3), "self-loop"),
        (nx.MultiGraph([(0, 1), (1, 0), (1, 2)]), "parallel"),
        (nx.Graph([(0, 1, {"weight": 0.5}), (1, 2)]), "weight 0.5"),
        (data([[0, 0, 1, 1, 2], [1, 1, 0, 2, 1]]), "parallel"),
        (data(edge_weight=np.arange(1, 5)), "weight 2"),
    ],
)
def test_what_is_not_simple_is_refused_in_python_terms_or_simplified(obj, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_graphs([obj])
    assert "simplify=True" in str(refusal.value)
    assert digest(as_graph(obj, ReadOptions(simplify=True))) == families.path(3).digest()


@pytest.mark.parametrize(
    "obj",
    [
        *(None, "Bw", [(0, 1), (1, 2)], np.ones((2, 3)), np.ones(3), PATH * np.nan, PATH * 1j, PATH.astype(str)),
        sp.coo_array((10**9, 10**9)),
        *(data([[0], [3]]), data([[0], [-1]]), data([[0, 1]] * 3), data([[0.5], [1]]), data(x=np.ones((2, 1)))),
    ],
)
def test_what_is_no_graph_is_refused(obj):
    with pytest.raises(InputError):
        as_graph(obj)


def test_direction_comes_from_the_class_or_from_symmetry():
    assert as_graph(nx.DiGraph(nx.path_graph(3))).directed
    assert as_graph(np.triu(PATH)).edges.tolist() == as_graph(data([[0, 1], [1, 2]])).edges.tolist() == [[0, 1], [1, 2]]
    assert as_graph(np.triu(PATH)).directed
    assert as_graph(data(edge_attr=np.arange(4))).directed
    assert as_graph(np.triu(PATH), ReadOptions(directed=False)).digest() == families.path(3).digest()
    assert as_graph(families.path(3), ReadOptions(directed=True)).m == 4


def test_labels_are_equal_across_kinds_of_object():
    g = Graph.from_edges(3, [(0, 1), (1, 2)], node_labels=[0, 1, 2], edge_labels=[(1, 0), (0, 1)])
    features = data(x=np.arange(3.0)[:, None], edge_attr=np.eye(2)[[0, 0, 1, 1]])
    assert digest(as_graph(features)) == as_graph(g.to_networkx()).digest() == g.digest()
    assert not as_graph(g, ReadOptions(ignore_labels=True)).labelled


def test_networkx_attributes_are_labels_but_positions_are_not():
    g = nx.path_graph(2)
    nx.set_node_attributes(g, {0: (0.1, 0.2), 1: (0.3, 0.4)}, "pos")
    assert not as_graph(g).labelled
    nx.set_node_attributes(g, {0: "red", 1: "blue"}, "color")
    assert as_graph(g).node_labels.tolist() == ["red", "blue"]
    assert "node labels from 'color' (ignore_labels=True ignores them)" in read_graphs(g).notes


def test_a_file_read_by_networkx_is_the_graph_that_we_read(samples):
    path, options = samples / "formats/got-network.graphml", ReadOptions(edge_label="weight")
    assert isomorphic(as_graph(nx.read_graphml(path), options), read(path, options)[0])


def test_collections_come_from_stacks_generators_and_collections():
    stack = as_collection(np.stack([PATH, np.triu(PATH)]))
    assert stack.directed.tolist() == [False, True]
    assert as_collection(stack, ReadOptions(directed=False)).directed.tolist() == [False, False]
    assert as_collection(nx.path_graph(n) for n in range(3)).sizes.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="graph 1"):
        as_collection([PATH, 2 * PATH])


@pytest.mark.filterwarnings("ignore")
def test_pytorch_geometric_objects_are_converted():
    torch, geometric = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    x = torch.tensor([[1.0], [2.0], [1.0], [3.0]], requires_grad=True)
    one = geometric.Data(x=x, edge_index=torch.tensor(BOTH_WAYS), y=torch.tensor([7]))
    assert digest(as_graph(one)) == Graph.from_edges(4, [(0, 1), (1, 2)], node_labels=[1, 2, 1, 3]).digest()
    assert as_graph(torch.tensor(PATH)).digest() == families.path(3).digest()
    assert as_graph(geometric.Data(num_nodes=2)).n == 2
    batch = geometric.Batch.from_data_list([one, one])
    assert as_collection(one).targets.tolist() == [7]
    assert as_collection(batch).targets.tolist() == [7, 7]
    with pytest.raises(InputError, match="batch of 2"):
        as_graph(batch)


def test_reading_and_converting_import_nothing_heavy():
    code = """
import sys, numpy
from lgpe_cli import formats
from lgpe_cli.formats import objects as convert
from lgpe_cli.graphs import families
formats.read("-"), convert.as_collection(numpy.zeros((2, 2)))
assert not {"numba", "scipy", "pandas", "networkx", "torch"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], input=b"Bw\n").returncode == 0


def test_with_as_many_arcs_as_nodes_a_count_of_bonds_belongs_to_the_nodes():
    torch = pytest.importorskip("torch")
    from torch_geometric.data import Data

    from lgpe_cli import compare

    arcs, counts = torch.tensor([[0, 1, 2], [1, 2, 0]]), torch.tensor([1, 2, 3])
    graphs = (Data(edge_index=order, n_bonds=counts, num_nodes=3) for order in (arcs, arcs[:, [0, 2, 1]]))
    assert compare(*graphs, "1-wl").distinguished == {"1-wl": False}
