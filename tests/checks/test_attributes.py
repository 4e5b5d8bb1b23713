"""The attributes of an example keep their meaning in the graphs that the checks make from it."""

import networkx as nx
import pandas as pd
import pytest
import torch
from checks.small_models import Net, graph, path_of, points, result
from torch import nn
from torch_geometric.data import Data

from lgpe_cli import InputError, census, check
from lgpe_cli.models.request import read_examples

pytestmark = pytest.mark.filterwarnings("ignore")


def test_as_many_features_as_nodes_are_no_matrix_of_pairs_but_distances_are():
    def by_features(net, batch):
        return net.linear(batch.steps[:, :1])

    def by_distances(net, batch):
        return net.linear(batch.hops.sum(1, keepdim=True))

    ring = torch.stack([torch.arange(6), torch.arange(6).roll(1)])
    hops = (torch.arange(6)[:, None] - torch.arange(6)).abs().float() ** 2
    example = Data(torch.ones(6, 1), torch.cat([ring, ring.flip(0)], 1), steps=torch.rand(6, 6), hops=hops)
    assert result("node-order", Net(by_features), like=example) == "holds"
    assert result("node-order", Net(by_distances), like=example) == "holds"
    assert result("node-order", Net(lambda net, batch: net.linear(batch.hops[:, :1])), like=example) == "fails"


def test_arcs_keep_their_reverses_where_the_two_have_other_features():
    def forward(net, batch):
        sources, targets = (ends.bincount(minlength=batch.num_nodes) for ends in batch.edge_index)
        return net.linear(batch.x) / (sources == targets)[:, None]

    assert result("finite", Net(forward), like=graph(edge_attr=torch.arange(6.0)[:, None])) == "holds"


def test_a_forward_whose_only_parameter_is_named_for_an_attribute_gets_that():
    class OfPositions(nn.Linear):
        def forward(self, pos):
            return super().forward(pos.square().sum(1, keepdim=True))

    assert result("rotation", OfPositions(1, 2), like=points()) == "holds"


@pytest.mark.parametrize(("tracks_statistics", "expected"), [(True, "holds"), (False, "fails")])
def test_the_values_of_a_further_list_are_cut_with_it(tracks_statistics, expected):
    def forward(net, batch):
        first, middle, _ = batch.angle_index
        return net.norm(batch.x.index_add(0, middle, batch.angle * batch.x[first]))

    def with_angles(n):
        triples = torch.arange(n - 2) + torch.arange(3)[:, None]
        return Data(torch.randn(n, 1), path_of(n), angle_index=triples, angle=torch.rand(n - 2, 1))

    net = Net(forward)
    net.norm = nn.BatchNorm1d(1, track_running_stats=tracks_statistics)
    assert result("batch", net, like=[with_angles(n) for n in (6, 7, 8)]) == expected


@pytest.mark.parametrize("name", ["node-order", "arc-order"])
def test_a_second_list_of_arcs_is_reordered_too(name):
    def keeping_the_last(net, batch):
        source, target = batch.hop_edge_index
        return batch.x.index_put((target,), batch.x[source])

    def summing(net, batch):
        return net.conv(batch.x, batch.hop_edge_index)

    graphs = [Data(torch.randn(n, 1), path_of(n), hop_edge_index=path_of(n, 2)) for n in (6, 8)]
    assert [result(name, Net(forward), like=graphs) for forward in (keeping_the_last, summing)] == ["fails", "holds"]


def test_a_count_of_nodes_stays_true_in_the_graphs_that_we_make():
    def forward(net, batch):
        return torch.stack([rows.sum(0) for rows in net.linear(batch.x).split(batch.natoms.tolist())])

    graphs = [Data(torch.randn(n, 1), path_of(n), natoms=torch.tensor([n])) for n in (6, 7, 9)]
    assert set(check(Net(forward), like=graphs, only=["runs", "batch"])["result"]) == {"holds"}


def test_a_flat_matrix_is_refused_only_if_it_is_read():
    graphs = [Data(torch.randn(n, 1), path_of(n), distance=torch.rand(n * n, 1)) for n in (5, 6)]
    assert result("node-order", Net(lambda net, batch: net.linear(batch.x)), like=graphs) == "holds"
    with pytest.raises(InputError, match="distance has n² rows"):
        check(Net(lambda net, batch: net.linear(batch.x) + batch.distance.sum()), like=graphs)


def test_only_the_first_molecules_of_an_example_are_featurised():
    seen = []

    def featuriser(smiles):
        seen.append(smiles)
        return graph()

    examples = read_examples(pd.DataFrame({"smiles": ["C" * n for n in range(1, 9)]}), featuriser, most=3)
    assert len(examples) == 3 and seen == ["C", "CC", "CCC"]


def test_a_table_of_neighbours_that_is_named_like_an_index_moves_with_its_nodes():
    class Crystal(Data):
        def __cat_dim__(self, key, *arguments, **keywords):
            return 0

    def forward(net, batch):
        return net.linear(batch.x) * batch.x[batch.nbr_index].sum(1)

    graphs = [Crystal(x=torch.randn(n, 1), nbr_index=torch.randint(n, (n, 3))) for n in (5, 8)]
    assert result("node-order", Net(forward), like=graphs) == "holds"


def test_a_note_says_if_the_labels_of_the_edges_never_reach_the_output():
    path = nx.path_graph(3)
    nx.set_edge_attributes(path, {(0, 1): "a", (1, 2): "b"}, "kind")

    def notes(forward):
        return " ".join(census([path], "m", model={"m": Net(forward)}).notes)

    assert "ignores the edge labels" in notes(lambda net, batch: net.conv(batch.x, batch.edge_index))
    assert "ignores the edge labels" not in notes(
        lambda net, batch: net.conv(batch.x, batch.edge_index, batch.edge_attr[:, 0])
    )


@pytest.mark.parametrize("value, count", [(500.1, 1), (500.10001, 1), (501.1, 2)])
def test_a_note_says_when_distinct_features_count_as_equal(value, count):
    graphs = [graph(x=torch.full((4, 1), x, dtype=torch.float64)) for x in (500.1, value)]
    found = census(graphs, "m", model={"m": Net(lambda net, batch: net.linear(batch.x)).double()})
    assert found.classes == count
    assert any("'x' count as equal" in note for note in found.notes) == (value == 500.10001)


def test_a_refusal_names_the_role_that_a_stored_root_lacks():
    def row_of_root(net, batch):
        return net.linear(batch.x)[batch.root + batch.ptr[:-1]]

    graphs = [Data(torch.arange(n)[:, None] / 2, path_of(n), root=torch.tensor([0])) for n in (5, 6)]
    with pytest.raises(InputError, match="if root numbers nodes, pass roles="):
        census(graphs, "m", model={"m": Net(row_of_root)})
