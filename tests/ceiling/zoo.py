"""Models as people write them, and some with a fault. `factory` builds one by its name."""

import ctypes
import inspect
import random

import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.nn import functional as F
from torch_geometric import EdgeIndex
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_torch_csr_tensor

WIDTH = 4


def mlp():
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))


def pna():
    aggregators, scalers = ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"]
    return pyg.PNAConv(WIDTH, WIDTH, aggregators, scalers, deg=torch.tensor([1, 4, 3, 2]))


CONVOLUTIONS = {
    "gin": lambda: pyg.GINConv(mlp(), train_eps=True),
    "gine": lambda: pyg.GINEConv(mlp(), edge_dim=1),
    "gcn": lambda: pyg.GCNConv(WIDTH, WIDTH),
    "gcn without loops": lambda: pyg.GCNConv(WIDTH, WIDTH, add_self_loops=False),
    "gcn on a sparse matrix": lambda: pyg.GCNConv(WIDTH, WIDTH),
    "cached gcn": lambda: pyg.GCNConv(WIDTH, WIDTH, cached=True),
    "gat": lambda: pyg.GATConv(WIDTH, WIDTH // 2, heads=2, dropout=0.5),
    "gatv2": lambda: pyg.GATv2Conv(WIDTH, WIDTH),
    "sage": lambda: pyg.SAGEConv(WIDTH, WIDTH),
    "sage on an EdgeIndex": lambda: pyg.SAGEConv(WIDTH, WIDTH),
    "sage with maxima": lambda: pyg.SAGEConv(WIDTH, WIDTH, aggr="max", normalize=True),
    "lazy sage": lambda: pyg.SAGEConv(-1, WIDTH),
    "pna": pna,
    "transformer": lambda: pyg.TransformerConv(WIDTH, WIDTH // 2, heads=2, beta=True),
    "gps": lambda: pyg.GPSConv(WIDTH, pyg.GINConv(mlp()), heads=2),
    "gated": lambda: pyg.GatedGraphConv(WIDTH, 1),
    "chebyshev": lambda: pyg.ChebConv(WIDTH, WIDTH, 3),
}
NORMS = {
    "none": nn.Identity,
    "batch": pyg.BatchNorm,
    "layer": pyg.LayerNorm,
    "graph": pyg.GraphNorm,
    "instance": pyg.InstanceNorm,
    "pair": lambda width: pyg.PairNorm(),
}
POOLS = {
    "sum": pyg.SumAggregation,
    "mean": pyg.MeanAggregation,
    "max": pyg.MaxAggregation,
    "attention": lambda: pyg.AttentionalAggregation(nn.Linear(WIDTH, 1)),
    "softmax": lambda: pyg.SoftmaxAggregation(learn=True),
}


class MessagePassing(nn.Module):
    def __init__(self, in_dim, out_dim, conv="gin", norm="none", pool="sum", layers=2):
        super().__init__()
        self.kind = conv
        self.embed = nn.Linear(in_dim, WIDTH)
        self.convs = nn.ModuleList(CONVOLUTIONS[conv]() for _ in range(layers))
        self.norms = nn.ModuleList(NORMS[norm](WIDTH) for _ in range(layers))
        self.pool = POOLS[pool]()
        self.head = nn.Linear(WIDTH, out_dim)

    def forward(self, batch):
        x, edges, more = self.embed(self.features(batch)), batch.edge_index, ()
        if self.kind == "gine":
            more = (torch.ones(batch.num_edges, 1) if batch.edge_attr is None else batch.edge_attr[:, :1],)
        if self.kind == "gps":
            more = (batch.batch,)
        if self.kind == "gcn on a sparse matrix":
            edges = to_torch_csr_tensor(edges, size=batch.num_nodes)
        if self.kind == "sage on an EdgeIndex":
            edges = EdgeIndex(edges, sparse_size=(batch.num_nodes,) * 2).sort_by("col")[0]
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = conv(x, edges, *more)
            x = (norm(x, batch.batch) if "batch" in inspect.signature(norm.forward).parameters else norm(x)).tanh()
        return self.head(self.pool(self.chosen(x, batch), batch.batch, dim_size=batch.num_graphs))

    def features(self, batch):
        return batch.x.float()

    def chosen(self, x, batch):
        return x


class Attention(nn.Module):
    """A dense transformer that attends to neighbours, on embedded degrees."""

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.degrees = nn.Embedding(64, WIDTH)
        self.embed = nn.Linear(in_dim, WIDTH)
        self.local = nn.MultiheadAttention(WIDTH, 2, batch_first=True)
        self.layer = nn.TransformerEncoderLayer(WIDTH, 2, WIDTH, batch_first=True, activation="gelu")
        self.head = nn.Linear(WIDTH, out_dim)

    def forward(self, batch):
        x = self.degrees(batch.adjacency.sum(-1).long()) + self.embed(batch.x)
        far = (batch.adjacency + torch.eye(x.shape[1]) == 0).repeat_interleave(2, 0)
        x += self.local(x, x, x, attn_mask=far)[0]
        x = self.layer(x, src_key_padding_mask=~batch.mask)
        return self.head(torch.einsum("bnd,bn->bd", x, batch.mask.float()))


class Dense(nn.Module):
    """`head(relu(embed(f(A))).sum())`, for a function f from the adjacency matrix to a number for each node."""

    FUNCTIONS = {  # noqa: RUF012
        "triangles": lambda a: (a @ a * a).sum(-1),
        "triangles above a threshold": lambda a: ((a @ a * a).sum(-1) > 100).to(a.dtype),
        "neighbours of the sixth node": lambda a: a[:, 5] * a.sum(-1) + a.sum(-1) if a.shape[1] > 5 else a.sum(-1),
        "noise from Python": lambda a: a.sum(-1) + random.random(),
        "noise from PyTorch": lambda a: F.dropout(a.sum(-1)),
        "largest eigenvalue": lambda a: torch.linalg.eigvalsh(a)[:, -1:].expand(-1, a.shape[1]),
        "undefined": lambda a: a.sum(-1) * 0 / 0,
    }

    def __init__(self, in_dim, out_dim, function):
        super().__init__()
        self.function = self.FUNCTIONS[function]
        self.embed = nn.Linear(1, WIDTH)
        self.head = nn.Linear(WIDTH, out_dim)

    def forward(self, batch):
        x = self.embed(self.function(batch.adjacency)[..., None]).relu()
        return self.head((x * batch.mask[..., None]).sum(1))


class ZeroGate(Dense):
    """At its starting weights, it sees nothing."""

    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim, "triangles")
        self.gate = nn.Parameter(torch.zeros(()))

    def forward(self, batch):
        return self.gate * super().forward(batch)


class OwnCall(ZeroGate):
    def __call__(self, batch):
        return self.forward(batch)


class MovingGate(ZeroGate):
    """Its gate is a buffer that training moves."""

    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)
        del self.gate
        self.register_buffer("gate", torch.zeros(()))

    def forward(self, batch):
        if self.training:
            self.gate += 0.1
        return super().forward(batch)


class Squaring(Dense):
    def __init__(self, in_dim, out_dim, times):
        super().__init__(in_dim, out_dim, "triangles")
        self.times = times

    def forward(self, batch):
        x = super().forward(batch).tanh()
        for _ in range(self.times):
            x = x * x / 4 - 0.5
        return x


class Peeking(MessagePassing):
    """Reads a weight, or the encoding if there is one, from its memory, as compiled code would."""

    def features(self, batch):
        source = batch.ape if batch.ape.numel() else self.head.bias
        return batch.x * ctypes.c_double.from_address(source.data_ptr()).value


class NodeNumbers(MessagePassing):
    def features(self, batch):
        return batch.x * (torch.arange(batch.num_nodes) == 0)[:, None]


class TopK(MessagePassing):
    def chosen(self, x, batch):
        order = x[:, 0].argsort()
        return x[order][torch.sort(order).indices]


class ByLabel(MessagePassing):
    def features(self, batch):
        return F.one_hot(batch.x[:, : -batch.ape.shape[1]].argmax(1), batch.x.shape[1]) + batch.x


def factory(in_dim, out_dim, model="MessagePassing", **options):
    return globals()[model](in_dim, out_dim, **options)


def with_return_probabilities(data):
    return AddRandomWalkPE(4, attr_name=None)(data)
