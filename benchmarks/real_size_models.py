"""Models at the sizes that papers use."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GIN, GINConv, GINEConv, GPSConv, global_add_pool


def _mlp(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))


class Gin(nn.Module):
    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.gin = GIN(in_dim, 128, 5, out_dim, norm="batch_norm")

    def forward(self, batch: Batch) -> Tensor:
        return global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch)


class Gps(nn.Module):
    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.embed, self.head = nn.Linear(in_dim, 64), nn.Linear(64, out_dim)
        self.layers = nn.ModuleList(GPSConv(64, GINConv(_mlp(64)), heads=4) for _ in range(10))

    def forward(self, batch: Batch) -> Tensor:
        x = self.embed(batch.x)
        for layer in self.layers:
            x = layer(x, batch.edge_index, batch.batch)
        return self.head(global_add_pool(x, batch.batch))


class Subgraph(nn.Module):
    """A GIN on one copy of the graph for each node, with that node marked."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.gin, self.head = GIN(in_dim + 1, 64, 6, train_eps=True), nn.Linear(64, out_dim)

    def forward(self, batch: Batch) -> Tensor:
        same_graph = batch.batch[:, None] == batch.batch
        root, node = same_graph.nonzero().T
        row = same_graph.flatten().cumsum(0).view_as(same_graph) - 1
        copy, arc = same_graph[:, batch.edge_index[0]].nonzero().T
        x = torch.cat([batch.x[node], (root == node).to(batch.x.dtype)[:, None]], 1)
        copies = global_add_pool(self.gin(x, row[copy, batch.edge_index[:, arc]]).relu(), root)
        return self.head(global_add_pool(copies.relu(), batch.batch))


class Gine(nn.Module):
    """For molecules, whose atoms and bonds come as integers."""

    def __init__(self, out_dim: int, width: int = 128, layers: int = 5) -> None:
        super().__init__()
        self.atoms, self.bonds = nn.Embedding(28, width), nn.Embedding(4, width)
        self.layers = nn.ModuleList(GINEConv(_mlp(width)) for _ in range(layers))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(layers))
        self.head = nn.Linear(width, out_dim)

    def forward(self, batch: Batch) -> Tensor:
        x, bonds = self.atoms(batch.x[:, 0]), self.bonds(batch.edge_attr)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = norm(layer(x, batch.edge_index, bonds)).relu()
        return self.head(global_add_pool(x, batch.batch))
