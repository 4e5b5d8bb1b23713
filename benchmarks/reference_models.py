"""Four models as people write them, whose counts on BREC are known. The benchmarks and the tests run them."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch as Graphs
from torch_geometric.nn import GIN, GINConv, GPSConv, global_add_pool
from torch_geometric.utils import to_dense_adj

from lgpe_cli.networks.batch import Batch


class SummedGIN(nn.Module):
    def __init__(self, in_dim: int, out_dim: int, layers: int, width: int) -> None:
        super().__init__()
        self.gin = GIN(in_dim, width, layers, out_dim, norm="batch_norm")

    def forward(self, batch: Graphs) -> Tensor:
        return global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch, size=batch.num_graphs)


def gin(in_dim: int, out_dim: int, layers: int = 4, width: int = 8) -> nn.Module:
    return SummedGIN(in_dim, out_dim, layers, width)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.left = nn.Conv2d(inputs, width, 1)
        self.right = nn.Conv2d(inputs, width, 1)
        self.mix = nn.Conv2d(inputs + width, width, 1)
        self.norm = nn.BatchNorm2d(width)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        product = (self.left(x).relu() * real) @ self.right(x).relu()
        return self.norm(self.mix(torch.cat([x, product], 1)))


class PPGN(nn.Module):
    """Blocks on the adjacency matrix and the identity."""

    def __init__(self, out_dim: int, layers: int, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width if i else 2, width) for i in range(layers))
        self.head = nn.Linear(width, out_dim)

    def forward(self, batch: Batch) -> Tensor:
        identity = torch.eye(batch.adjacency.shape[-1]).expand_as(batch.adjacency)
        x, real = torch.stack([batch.adjacency, identity], 1), batch.pair_mask[:, None]
        for block in self.blocks:
            x = block(x, real)
        return self.head((x.relu() * real).sum((2, 3)))


def ppgn(in_dim: int, out_dim: int, layers: int = 8, width: int = 4) -> nn.Module:
    return PPGN(out_dim, layers, width)


class GPS(nn.Module):
    """GPS layers on the return probabilities of a random walk, which it computes itself."""

    def __init__(self, out_dim: int, layers: int, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.embed = nn.Linear(steps, width)
        self.layers = nn.ModuleList(GPSConv(width, GINConv(self._mlp(width)), heads=2) for _ in range(layers))
        self.head = nn.Linear(width, out_dim)

    @staticmethod
    def _mlp(width: int) -> nn.Module:
        return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, batch: Graphs) -> Tensor:
        adjacency = to_dense_adj(batch.edge_index, max_num_nodes=batch.num_nodes)[0]
        walk = adjacency / adjacency.sum(1, keepdim=True).clamp(min=1)
        power, returns = walk, []
        for _ in range(self.steps):
            returns.append(power.diagonal())
            power = power @ walk
        x = self.embed(torch.stack(returns, 1))
        for layer in self.layers:
            x = layer(x, batch.edge_index, batch.batch)
        return self.head(global_add_pool(x, batch.batch, size=batch.num_graphs))


def gps(in_dim: int, out_dim: int, layers: int = 2, width: int = 8, steps: int = 8) -> nn.Module:
    return GPS(out_dim, layers, width, steps)
