"""Questions about a model's own weights, which care for the column of each label and for the last bit."""

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import global_add_pool

from lgpe_cli import InputError, audit, census

pytestmark = pytest.mark.filterwarnings("ignore")

EDGE = torch.tensor([[0, 1], [1, 0]])


class Weighted(nn.Module):
    def __init__(self, weights, bias=0.0):
        super().__init__()
        self.linear = nn.Linear(len(weights), 1)
        self.linear.weight.data, self.linear.bias.data = torch.tensor([weights]), torch.tensor([bias])

    def forward(self, x, edge_index, batch):
        return global_add_pool(self.linear(x), batch)


def labelled(label):
    graph = nx.path_graph(2)
    nx.set_node_attributes(graph, label, "label")
    return graph


def own_census(graphs, model):
    return census(graphs, "m", model={"m": model}, weights="own", features="one-hot")


def test_labels_that_are_numbers_get_their_columns_by_size():
    only_label_2 = Weighted([float(column == 2) for column in range(12)])
    assert own_census([labelled(label) for label in range(12)], only_label_2).members == [[0, 1, *range(3, 12)]]


def test_fewer_labels_than_the_weights_expect_are_refused():
    with pytest.raises(InputError, match="takes 3 features, and these graphs have 2 labels"):
        own_census([labelled(0), labelled(2)], Weighted([1.0, 1.0, 5.0]))


def test_outputs_that_only_float32_rounds_alike_are_not_joined_in_a_bound():
    result = own_census([labelled(0), labelled(1)], Weighted([0.0, 1e-5], bias=1000.0))
    assert (result.confirmed, result.classes) == (1, 2)


def test_isomorphism_is_numeric_where_a_real_feature_that_is_no_label_decides():
    graphs = [Data(torch.ones(2, 1), EDGE, y=torch.tensor([i]), heat=torch.tensor([0.1 + i])) for i in range(2)]
    table = audit(graphs, ["m"], model={"m": Weighted([1.0])})
    assert table.set_index("test").at["isomorphism", "evidence"] == "numeric"
