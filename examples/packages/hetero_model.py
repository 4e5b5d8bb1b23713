"""PyTorch Geometric's GraphSAGE, turned by `to_hetero` into a model of typed graphs. It needs no glue.

lgpe check examples/packages/hetero_model.py:model --like examples/packages/hetero_model.py:examples
"""

import torch
from torch_geometric.data import HeteroData
from torch_geometric.nn import GraphSAGE, to_hetero
from torch_geometric.transforms import ToUndirected


def library(authors, papers, writes, cites):
    graph = HeteroData()
    graph["author"].x = torch.randn(authors, 3)
    graph["paper"].x = torch.randn(papers, 5)
    graph["author", "writes", "paper"].edge_index = torch.tensor(writes)
    graph["paper", "cites", "paper"].edge_index = torch.tensor(cites)
    return ToUndirected()(graph)


examples = [
    library(3, 4, writes=[[0, 0, 1, 2, 2], [0, 1, 1, 2, 3]], cites=[[1, 2, 3], [0, 0, 2]]),
    library(2, 3, writes=[[0, 1, 1], [0, 1, 2]], cites=[[2], [1]]),
]
model = to_hetero(GraphSAGE(-1, hidden_channels=8, num_layers=2), examples[0].metadata())
