"""PPGN as BREC runs it, and Yang and Huang after it. Tensors have the axes (graph, channel, node, node)."""

import torch
from torch import Tensor, nn

from lgpe_cli.networks.batch import Batch, Shape, relative_channels
from lgpe_cli.networks.layers import ACTIVATIONS
from lgpe_cli.networks.ppgn import pointwise
from lgpe_cli.networks.published.layers import normalise_batch
from lgpe_cli.networks.recipes import Recipe


def _xavier(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_normal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _last_batch_norm(channels: int) -> nn.BatchNorm1d:
    """With momentum 1 a test is normalised by the last batch of training, which held the same two graphs."""
    return nn.BatchNorm1d(channels, momentum=1.0, affine=False)


def maxima(x: Tensor, real: Tensor) -> Tensor:
    """The largest value of each channel on the diagonal and off it, or 0 where there is none."""
    eye = torch.eye(x.shape[-1], dtype=torch.bool, device=x.device)
    on_diagonal = x.diagonal(dim1=2, dim2=3).masked_fill(~real.diagonal(dim1=2, dim2=3), -torch.inf)
    off_diagonal = x.masked_fill(eye | ~real, -torch.inf).flatten(2)
    largest = torch.cat([on_diagonal.max(2).values, off_diagonal.max(2).values], 1)
    return largest.nan_to_num(nan=torch.nan, posinf=torch.inf, neginf=0)


class Block(nn.Module):
    """X ← norm(m₃[X | m₁(X) · m₂(X)]). The product is not scaled, so an untrained network can overflow."""

    def __init__(self, inputs: int, recipe: Recipe) -> None:
        super().__init__()
        self.m1 = _xavier(inputs, recipe.width, recipe.gain)
        self.m2 = _xavier(inputs, recipe.width, recipe.gain)
        self.m3 = _xavier(inputs + recipe.width, recipe.width)
        self.activation = ACTIVATIONS[recipe.activation]()
        self.norm = _last_batch_norm(recipe.width)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        padded = not real.all()
        left = self.activation(pointwise(self.m1, x))
        right = self.activation(pointwise(self.m2, x))
        if padded:
            left = left * real
        y = pointwise(self.m3, torch.cat([x, left @ right], 1))
        if padded or real.numel() == 1:
            return normalise_batch(self.norm, y.movedim(1, -1), real[:, 0]).movedim(-1, 1)
        return self.norm(y.flatten(2)).view_as(y)


class PPGN(nn.Module):
    """Blocks on the one channel A + I, with any labels and encoding beside it. Each adds its maxima to the output."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.labels = shape.x if shape.x > 1 else 0
        inputs = [1 + self.labels + relative_channels(shape)] + [recipe.width] * (recipe.layers - 1)
        self.blocks = nn.ModuleList(Block(channels, recipe) for channels in inputs)
        self.heads = nn.ModuleList(_xavier(2 * recipe.width, shape.out) for _ in inputs)
        self.norm = _last_batch_norm(shape.out) if shape.out > 1 else nn.Identity()

    def forward(self, batch: Batch) -> Tensor:
        with_loops = batch.adjacency + torch.diag_embed(batch.mask.to(batch.x.dtype))
        labels = torch.diag_embed(batch.x[..., : self.labels].mT)
        x = torch.cat([with_loops[:, None], labels, batch.relative().movedim(-1, 1)], 1)
        real = batch.pair_mask[:, None]
        scores = []
        for block, head in zip(self.blocks, self.heads, strict=True):
            x = block(x, real)
            scores.append(head(maxima(x, real)))
        return self.norm(torch.stack(scores).sum(0))
