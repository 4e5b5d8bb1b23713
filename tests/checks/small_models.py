"""A model whose forward is any function, and tiny graphs to check it on."""

import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv
from torch_geometric.utils import to_undirected

from lgpe_cli import census, check

PATH = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
STAR = torch.tensor([[0, 0, 0, 1, 2, 3], [1, 2, 3, 0, 0, 0]])


class Net(nn.Module):
    """Its forward is any function of itself and the batch."""

    batch_format = "pyg"

    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.function, self.conv, self.linear = function, GraphConv(1, 2), nn.Linear(1, 3)

    def forward(self, batch):
        return self.function(self, batch)


class Gated(Net):
    """With a gate that starts at 0, as in ReZero."""

    def __init__(self, function):
        super().__init__(function)
        self.gate = nn.Parameter(torch.zeros(()))


class Summing(nn.Linear):
    def forward(self, x, edge_index):
        rows = nn.functional.linear(x, self.weight, self.bias)
        return rows.index_add(0, edge_index[1], rows[edge_index[0]])


def graph(edge_index=PATH, **attributes):
    return Data(**{"x": torch.ones(4, 1), "edge_index": edge_index} | attributes)


def points():
    return graph(pos=torch.randn(4, 3, generator=torch.Generator().manual_seed(0)))


def classes(forward):
    return census([graph(PATH), graph(STAR)], "m", model={"m": Net(forward)}).classes


def result(name, model, **options):
    return check(model, only=name, **options)["result"].item()


def path_of(n, step=1):
    return to_undirected(torch.stack([torch.arange(n - step), torch.arange(step, n)]))
