"""The graph isomorphism network of Xu et al."""

import torch
from torch import Tensor, nn

from lgpe_cli.networks.batch import Batch, Shape
from lgpe_cli.networks.layers import Readout, linear, mlp
from lgpe_cli.networks.recipes import Recipe


class GIN(nn.Module):
    """x_u ← MLP((1 + ε) x_u + Σ x_v) over the arcs uv, with one more sum for each edge label."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.width
        self.embed = linear(shape.x + shape.ape, width)
        self.epsilon = nn.Parameter(torch.rand(recipe.layers))
        self.updates = nn.ModuleList(
            nn.Sequential(mlp((1 + shape.edge_labels) * width, width, width), nn.LayerNorm(width))
            for _ in range(recipe.layers)
        )
        self.readout = Readout(shape, recipe)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embed(torch.cat([batch.x, batch.ape], -1))
        for epsilon, update in zip(self.epsilon, self.updates, strict=True):
            by_label = torch.einsum("buvl,bvd->buld", batch.edge_labels, x).flatten(2)
            x = x + update(torch.cat([(1 + epsilon) * x + batch.adjacency @ x, by_label], -1))
        return self.readout(x, batch.mask)
