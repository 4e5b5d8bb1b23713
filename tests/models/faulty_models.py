"""Small models with faults of kinds that people have reported in real code. Each class is a factory."""

import torch
from torch import nn
from torch_geometric.nn import DenseGraphConv, GINConv, GraphConv, global_add_pool, global_mean_pool
from torch_geometric.utils import degree, scatter

# The output depends on the other graphs of the batch.


class AttendsAcrossGraphs(nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.conv, self.key, self.head = GraphConv(in_dim, 4), nn.Linear(4, 4), nn.Linear(4, out_dim)

    def forward(self, batch):
        x = self.conv(batch.x, batch.edge_index).tanh()
        x = x + (x @ self.key(x).T).softmax(-1) @ x
        return self.head(global_add_pool(x.tanh(), batch.batch))


class AveragesThePadding(nn.Module):
    batch_format = "dense"

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.conv, self.head = DenseGraphConv(in_dim, 4), nn.Linear(4, out_dim)

    def forward(self, batch):
        return self.head(self.conv(batch.x, batch.adjacency).tanh().mean(1))


class NormalisesByBatch(nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.conv, self.head = GINConv(nn.Linear(in_dim, 8)), nn.Linear(8, out_dim)
        self.norm = nn.BatchNorm1d(8, track_running_stats=False)

    def forward(self, batch):
        return self.head(global_mean_pool(self.norm(self.conv(batch.x, batch.edge_index)).relu(), batch.batch))


# It is right only if the arcs are sorted by their tails.


class NeedsSortedArcs(nn.Module):
    batch_format = "pyg"

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.embed, self.head = nn.Linear(1, 4), nn.Linear(4, out_dim)

    def forward(self, batch):
        tail, head = batch.edge_index
        degrees = degree(tail, batch.num_nodes, dtype=torch.long)
        x = self.embed(degrees[:, None].to(batch.x.dtype)).tanh()
        x = scatter(x[head], torch.repeat_interleave(degrees), dim_size=batch.num_nodes)
        return self.head(global_add_pool(x.tanh(), batch.batch))


# The degrees pass a gate that is shut at first, and that training opens without changing a parameter.


class Gated(nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.embed, self.head = nn.Linear(1, 4), nn.Linear(4, out_dim)

    def forward(self, batch):
        x = self.embed(batch.adjacency.sum(-1, keepdim=True)).tanh() * batch.mask[..., None]
        return self.head((self.gate(x) * x).sum(1))


class WarmsUp(Gated):
    steps = 0

    def gate(self, x):
        self.steps += self.training
        return min(1.0, self.steps / 10)


class FillsAnEmptyBuffer(Gated):
    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)
        self.register_buffer("scale", None)

    def gate(self, x):
        if self.training and self.scale is None:
            self.scale = 1 / x.detach().std()
        return 0 if self.scale is None else self.scale


class KeepsAPlainRunningMean(Gated):
    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)
        self.running_mean = torch.zeros(4)

    def gate(self, x):
        if self.training:
            self.running_mean = 0.9 * self.running_mean + 0.1 * x.detach().mean((0, 1))
        return self.running_mean


# These two change only through parameters, but the exact run does not see how.


class CachesOnEval(Gated):
    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)
        self.opening, self.cache = nn.Parameter(torch.zeros(4)), {}

    def train(self, mode=True):
        self.cache = {} if mode else {"gate": self.opening.detach().tanh()}
        return super().train(mode)

    def gate(self, x):
        return self.opening.tanh() if self.training else self.cache["gate"]


class ReplacesNan(nn.Module):
    """With a gate of weight 1 and bias -2.5, only a graph with a node of degree 3 has an output other than 0."""

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.gate, self.value = nn.Linear(1, 1), nn.Linear(in_dim, out_dim)

    def forward(self, batch):
        weight = self.gate(batch.adjacency.sum(-1, keepdim=True)).relu() * batch.mask[..., None]
        mean = (weight * self.value(batch.x)).sum(1) / weight.sum(1)
        mean[mean != mean] = 0
        return mean
