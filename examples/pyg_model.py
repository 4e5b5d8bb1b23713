"""A model of your own in PyTorch Geometric: a GIN, to which `--pe` adds any absolute encoding.

lgpe train brec --model examples/pyg_model.py:factory --pe rwse --part basic --ceiling rwse+adj-wl
"""

from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.nn import GIN, global_add_pool


class Network(nn.Module):
    def __init__(self, in_dim: int, out_dim: int, width: int, layers: int) -> None:
        super().__init__()
        self.gin = GIN(in_dim, width, layers, out_dim, act="tanh")

    def forward(self, batch: Batch) -> Tensor:
        return global_add_pool(self.gin(batch.x, batch.edge_index), batch.batch, size=batch.num_graphs)


def factory(in_dim: int, out_dim: int, width: int = 16, layers: int = 3) -> nn.Module:
    return Network(in_dim, out_dim, width, layers)
