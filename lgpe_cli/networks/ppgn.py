"""The provably powerful graph network of Maron et al. (Appendix F.3 of Yang and Huang).

Tensors here have the axes (graph, channel, node, node), so that the product over a middle node is a plain `@`.
"""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from lgpe_cli.networks.batch import Batch, Shape, relative_channels
from lgpe_cli.networks.layers import ACTIVATIONS, linear
from lgpe_cli.networks.recipes import Recipe

_RECOMPUTE_ABOVE = 128  # Nodes above which each block is computed again for its gradient, to save memory.


def pointwise(layer: nn.Linear, x: Tensor) -> Tensor:
    """A 1×1 convolution."""
    weight = layer.weight.expand(len(x), -1, -1)
    return torch.baddbmm(layer.bias[:, None], weight, x.flatten(2)).unflatten(2, x.shape[2:])


def normalise_each_graph(x: Tensor, real: Tensor) -> Tensor:
    """Give each channel of each graph mean 0 and variance 1 over the real pairs of nodes."""
    count = real.sum((2, 3), keepdim=True).clamp(min=1)
    x = x * real
    x = torch.addcmul(x, x.sum((2, 3), keepdim=True) / count, real, value=-1)
    return x * (x.square().sum((2, 3), keepdim=True) / count + 1e-5).rsqrt()


def sums(x: Tensor, real: Tensor, nodes: float) -> Tensor:
    """The sum of each channel's positive values on the diagonal and off it."""
    x = (x * real).relu()
    diagonal = x.diagonal(dim1=2, dim2=3).sum(-1)
    return torch.cat([diagonal / nodes, (x.sum((2, 3)) - diagonal) / nodes**2], 1)


class Block(nn.Module):
    """X ← norm(m₃[X | m₁(X) · m₂(X)]), with a matrix product in each channel: one round of 3-WL."""

    def __init__(self, inputs: int, nodes: float, recipe: Recipe) -> None:
        super().__init__()
        self.m1, self.m2 = linear(inputs, recipe.width, recipe.gain), linear(inputs, recipe.width, recipe.gain)
        self.m3 = linear(inputs + recipe.width, recipe.width)
        self.activation = ACTIVATIONS[recipe.activation]()
        self.nodes = nodes

    def forward(self, x: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The new X, and two invariants of each channel. `real` is (graph, 1, node, node), and 0 on padding."""
        left, right = (self.activation(pointwise(m, x)) for m in (self.m1, self.m2))
        product = (left * (real * self.nodes**-0.5)) @ right
        y = pointwise(self.m3, torch.cat([x, product], 1))
        return normalise_each_graph(y, real), sums(y, real, self.nodes)


class PPGN(nn.Module):
    """Blocks on the adjacency matrix, the node labels on the diagonal and any encoding; each adds to the output.

    The published form, in `networks.published`, has batch normalisation and maxima. This one normalises each graph,
    so that it works untrained at any depth, and takes sums, which see how often a value occurs.
    """

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        inputs = [1 + shape.x + relative_channels(shape)] + [recipe.width] * (recipe.layers - 1)
        self.blocks = nn.ModuleList(Block(channels, shape.nodes, recipe) for channels in inputs)
        self.head = linear(2 * recipe.width * recipe.layers, shape.out)
        self.norm = nn.BatchNorm1d(shape.out) if shape.out > 1 else nn.Identity()

    def forward(self, batch: Batch) -> Tensor:
        x = torch.cat([batch.adjacency[:, None], torch.diag_embed(batch.x.mT), batch.relative().movedim(-1, 1)], 1)
        real = batch.pair_mask[:, None].to(x.dtype)
        recompute = x.shape[-1] > _RECOMPUTE_ABOVE and self.training
        pooled = []
        for block in self.blocks:
            x, invariants = checkpoint(block, x, real, use_reentrant=False) if recompute else block(x, real)
            pooled.append(invariants)
        return self.norm(self.head(torch.cat(pooled, 1)))
