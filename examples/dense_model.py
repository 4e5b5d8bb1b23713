"""A model of your own on dense tensors: message passing that also weighs each edge by its triangles.

lgpe train brec --model examples/dense_model.py:factory --part basic --ceiling 3-wl
"""

from typing import Any

import torch
from torch import Tensor, nn


class Triangles(nn.Module):
    def __init__(self, in_dim: int, out_dim: int, width: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Linear(in_dim, width)
        self.updates = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(layers))
        self.head = nn.Linear(width, out_dim)

    def forward(self, batch: Any) -> Tensor:
        a, x = batch.adjacency, self.embed(batch.x)
        triangles = a * (a @ a)
        for update in self.updates:
            x = x + update(torch.cat([x, a @ x, triangles @ x], -1)).tanh()
        return self.head((x * batch.mask[..., None]).sum(1))


def factory(in_dim: int, out_dim: int, width: int = 16, layers: int = 3) -> nn.Module:
    return Triangles(in_dim, out_dim, width, layers)
