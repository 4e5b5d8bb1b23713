import importlib
import sys

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import AddLaplacianEigenvectorPE, AddRandomWalkPE, Compose, GCNNorm
from torch_geometric.utils import get_laplacian, to_dense_adj

from lgpe_cli import encode
from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.pyg import AddEncoding, LineGraph
from lgpe_cli.support.errors import InputError


def as_data(g, seed=0):
    """`x` is a node's number, and `edge_attr` an edge's two ends. The arcs come in a random order."""
    arcs = torch.tensor(list(g.to_directed().edges), dtype=torch.long).view(-1, 2)
    arcs = arcs[np.random.default_rng(seed).permutation(len(arcs))]
    ends = arcs if g.is_directed() else arcs.sort().values
    return Data(x=torch.arange(len(g))[:, None], edge_index=arcs.T, edge_attr=ends, y=torch.tensor([0.5]))


def test_rwse_is_pytorch_geometrics_own():
    data = as_data(nx.lollipop_graph(4, 3))
    torch.testing.assert_close(AddEncoding("rwse:16")(data).ape, AddRandomWalkPE(16)(data).random_walk_pe)
    assert "ape" not in data


def test_a_relative_encoding_keeps_its_pairs_in_a_batch():
    graphs = [nx.path_graph(3), nx.empty_graph(2), nx.empty_graph(0), nx.cycle_graph(5)]
    add = Compose([AddEncoding("spd", infinity=99), AddEncoding("rwse:2", "pe")])
    batch = Batch.from_data_list([add(as_data(g)) for g in graphs])
    distances = to_dense_adj(batch.rpe_index, batch.batch, batch.rpe[:, 0])
    for g, found in zip(graphs, distances, strict=True):
        expected = np.nan_to_num(nx.floyd_warshall_numpy(g), posinf=99)
        np.testing.assert_array_equal(found[: len(g), : len(g)], expected)
    assert batch.pe.shape == (10, 2)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_line_graph_is_networkxs_with_the_attributes_exchanged(seed, directed):
    g = nx.gnp_random_graph(7, 0.4, seed, directed)
    line = LineGraph()(as_data(g, seed))
    edges = list(map(tuple, line.x.tolist()))
    arcs = [(edges[i], edges[j]) for i, j in line.edge_index.T.tolist()]
    assert sorted(arcs) == sorted(nx.line_graph(g).to_directed().edges)
    assert all(node in e and node in f for (e, f), (node,) in zip(arcs, line.edge_attr.tolist(), strict=True))
    assert (line.y.item(), line.num_nodes) == (0.5, g.number_of_edges())


def test_line_graphs_batch_even_without_edges_and_lose_what_described_the_old_nodes():
    transform = Compose([AddEncoding("rd"), LineGraph(), AddEncoding("degree")])
    batch = Batch.from_data_list([transform(as_data(g)) for g in map(nx.path_graph, (1, 2, 4))])
    assert batch.batch.tolist() == [1, 2, 2, 2]
    assert batch.ape.flatten().tolist() == [0, 1, 2, 1]
    assert "rpe" not in batch
    assert len(batch.y) == 3


def test_an_edge_whose_arcs_differ_is_refused_unless_they_are_read_as_arcs():
    data = Data(edge_index=torch.tensor([[0, 1], [1, 0]]), edge_attr=torch.tensor([3, 4]), num_nodes=2)
    with pytest.raises(InputError, match="directed=True"):
        LineGraph()(data)
    assert LineGraph(directed=True)(data).x.tolist() == [3, 4]


def test_what_cannot_be_encoded_is_refused():
    with pytest.raises(InputError, match="self-loop"):
        AddEncoding("rwse")(Data(edge_index=torch.tensor([[0], [0]]), num_nodes=1))
    with pytest.raises(InputError, match="overflows"):
        AddEncoding("adj-powers:40")(as_data(nx.complete_graph(20)))
    with pytest.raises(InputError, match="cannot be batched"):
        AddEncoding("eigenspaces")
    with pytest.raises(InputError, match="parallel"):
        LineGraph()(Data(edge_index=torch.tensor([[0, 0], [1, 1]]), num_nodes=2))
    for arcs in ([[0], [2]], [[-1], [0]]):
        with pytest.raises(InputError, match="outside"):
            AddEncoding("rwse")(Data(edge_index=torch.tensor(arcs), num_nodes=2))
    with pytest.raises(InputError, match="no edge may join"):
        AddEncoding("rwse")(Data(edge_index=torch.tensor([[0], [1]]), batch=torch.tensor([0, 1]), num_nodes=2))


def weighted(g, seed=0):
    data = as_data(g, seed)
    data.edge_weight = 0.1 + (data.edge_attr @ torch.tensor([3, 7]) % 5) / 2
    return data


def weighted_path(weights):
    return Data(edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), edge_weight=torch.tensor(weights), num_nodes=3)


def test_a_random_walk_follows_the_weights():
    assert AddEncoding("rwse:2")(weighted_path([1, 1, 3, 3])).ape[:, 1].tolist() == [0.25, 1, 0.75]
    assert AddEncoding("rwse:2")(weighted_path([1, 1, 0, 0])).ape[:, 1].tolist() == [1, 1, 0]
    assert AddEncoding("rd")(weighted_path([1, 1, 4, 4.0000005])).rpe[2].item() == pytest.approx(1.25)
    assert AddEncoding("spd")(weighted_path([1.0] * 4)).rpe[2].item() == 2


@pytest.mark.parametrize(
    ("pe", "weights", "message"),
    [
        ("rwse+spd", [1, 1, 3, 3], "spd takes no weights"),
        ("rd", [1, 2, 3, 3], "directed"),
        ("rwse", [1, 1, -3, -3], "weight -3"),
        ("rwse", [1, 1, np.nan, 3], "weight nan"),
        ("rwse", [1, 3], "each of 4 arcs"),
    ],
)
def test_weights_that_an_encoding_cannot_use_are_refused(pe, weights, message):
    with pytest.raises(InputError, match=message):
        AddEncoding(pe)(weighted_path(weights))


@pytest.mark.parametrize("name", [name for name in ENCODINGS if name != "eigenspaces"])
def test_the_transform_gives_the_values_of_encode(name):
    encoding = ENCODINGS[name]
    pe = f"{name}:3" if encoding.valid_numbers else name
    graphs = [nx.gnp_random_graph(n, p, n) for n, p in ((0, 0), (1, 0), (6, 0.9), (12, 0.15), (40, 0.08))]
    graphs += [nx.gnp_random_graph(40, 0.08, 0, directed=True)] * encoding.directed
    for data in [*map(as_data, graphs), *map(weighted, graphs if encoding.weighted else [])]:
        expected = encode(data, pe)
        found = AddEncoding(pe, "pe")(data).pe
        np.testing.assert_allclose(found, expected.reshape(-1, expected.shape[-1]), rtol=1e-6, atol=1e-12)


def test_weighted_matrices_are_pytorch_geometrics_own():
    data = weighted(nx.lollipop_graph(4, 3))

    def assert_same(pe, edge_index, entries):
        torch.testing.assert_close(AddEncoding(pe)(data).rpe.view(7, 7), to_dense_adj(edge_index, None, entries)[0])

    for pe, normalization in (("lap", None), ("lap-sym", "sym"), ("lap-rw", "rw")):
        assert_same(pe, *get_laplacian(data.edge_index, data.edge_weight, normalization))
    normalised = GCNNorm(add_self_loops=False)(data)
    assert_same("adj-sym", normalised.edge_index, normalised.edge_weight)


def test_lappe_is_pytorch_geometrics_own_where_all_weighted_degrees_agree():
    """There the two Laplacians have the same eigenvectors. This graph is three matchings, each of one weight."""
    matchings = [[(0, 1), (2, 3), (4, 5), (6, 7)], [(1, 2), (3, 4), (5, 6), (7, 0)], [(0, 2), (1, 4), (3, 6), (5, 7)]]
    edges = torch.tensor(matchings).view(-1, 2).T
    weights = torch.tensor([1, 2.5, 0.7]).repeat_interleave(4).repeat(2)
    data = Data(edge_index=torch.cat([edges, edges.flip(0)], 1), edge_weight=weights, num_nodes=8)
    theirs = AddLaplacianEigenvectorPE(3, "pe", is_undirected=True)(data).pe
    np.testing.assert_allclose((AddEncoding("lappe:3")(data).ape.T @ theirs).abs(), np.eye(3), atol=1e-4)


def assert_same_data(found, expected):
    assert set(found.keys()) - {"num_nodes"} == set(expected.keys()) - {"num_nodes"}
    assert found.num_nodes == expected.num_nodes
    for key in expected.keys():  # noqa: SIM118 (a Data iterates over its items)
        torch.testing.assert_close(getattr(found, key), getattr(expected, key))


@pytest.mark.parametrize(
    "transform",
    [
        *map(AddEncoding, ("rwse:3", "degree+rrwp:2", "adj.T")),
        LineGraph(),
        LineGraph(directed=True),
        Compose([LineGraph(), AddEncoding("spd"), LineGraph(), AddEncoding("degree")]),
    ],
    ids=repr,
)
def test_a_batch_gives_the_batch_of_each_graphs_own_result(transform):
    graphs = [nx.path_graph(3), nx.empty_graph(0), nx.cycle_graph(4, nx.DiGraph), nx.star_graph(3), nx.empty_graph(2)]
    each = list(map(weighted, graphs))
    batch = Batch.from_data_list(each)
    found, expected = transform(batch), list(map(transform, each))
    assert_same_data(found, Batch.from_data_list(expected))
    for own, wanted in zip([*found.to_data_list(), *batch.to_data_list()], [*expected, *each], strict=True):
        assert_same_data(own, wanted)


def test_no_pair_and_no_eigenvector_spans_two_graphs_of_a_batch():
    each = [as_data(nx.path_graph(n)) for n in (3, 2)]
    batch = Batch.from_data_list(each)
    assert AddEncoding("spd")(batch).rpe[:, 0].tolist() == [0, 1, 2, 1, 0, 1, 2, 1, 0, 0, 1, 1, 0]
    lappe = AddEncoding("lappe:2")
    torch.testing.assert_close(lappe(batch).ape, torch.cat([lappe(data).ape for data in each]))


def test_a_plain_data_with_a_batch_vector_in_any_order_is_a_batch_too():
    data = Data(edge_index=torch.tensor([[0, 2], [2, 0]]), batch=torch.tensor([1, 0, 1]), num_nodes=3)
    assert AddEncoding("degree")(data).ape[:, 0].tolist() == [1, 0, 1]
    assert AddEncoding("spd")(data).rpe_index.tolist() == [[1, 0, 0, 2, 2], [1, 0, 2, 0, 2]]
    assert LineGraph()(data).batch.tolist() == [1]


def test_the_line_graph_drops_the_targets_of_nodes_and_puts_the_weights_on_its_nodes():
    claw = weighted(nx.star_graph(3))
    claw.y = torch.arange(4)
    assert "y" not in LineGraph()(claw) and "y" not in LineGraph()(Batch.from_data_list([claw, claw]))
    assert "y" in LineGraph(keep="y")(claw)
    line = LineGraph()(weighted_path([1, 1, 3, 3]))
    assert line.node_weight.tolist() == [1, 3] and line.edge_weight is None
    with pytest.raises(InputError, match="differ in edge_weight"):
        LineGraph()(weighted_path([1, 2, 3, 3]))


def path_with_y(nodes, rows):
    return as_data(nx.path_graph(nodes)).update({"y": torch.zeros(rows)})


def test_the_first_graph_decides_what_y_is_and_no_later_one_may_contradict_it():
    of_graphs, of_nodes = LineGraph(), LineGraph()
    assert all("y" in of_graphs(path_with_y(nodes, 4)) for nodes in (5, 4, 6))
    assert not any("y" in of_nodes(path_with_y(nodes, nodes)) for nodes in (4, 5, 1))
    with pytest.raises(InputError, match="keep='y'"):
        of_nodes(path_with_y(5, 4))
    with pytest.raises(InputError, match="keep='y'"):
        of_graphs(path_with_y(6, 6))
    assert repr(of_nodes) == repr(LineGraph())  # PyTorch Geometric knows a saved pre-transform by this text.


def test_a_batch_keeps_targets_that_only_add_up_to_its_nodes():
    assert len(LineGraph()(Batch.from_data_list([path_with_y(nodes, 4) for nodes in (3, 4, 5)])).y) == 12


@pytest.mark.parametrize("package", ["torch", "torch_geometric"])
def test_a_missing_package_is_named_in_one_line(package, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("lgpe_cli.pyg", "torch_geometric."))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=r"^lgpe_cli.pyg needs PyTorch.*: pip install .*$"):
        importlib.import_module("lgpe_cli.pyg")
