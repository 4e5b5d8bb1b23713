"""One layer of Black et al.'s transformers, in its plain form. `transformer.py` says how it differs from the paper."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lgpe_cli.networks.layers import Activation
from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.networks.transformer import bell

_KERNEL_RANGE = 3.0  # The kernels' centres and widths start between 0 and this.
_LEAST_WIDTH = 0.01


@dataclass(frozen=True)
class PairValues:
    """ψ as a table: ψ(u, v) in graph i is `rows[index[i, u, v]]`. Without an index, `rows` is ψ itself."""

    rows: Tensor
    index: Tensor | None = None


def normal_density(x: Tensor, centres: Tensor, widths: Tensor) -> Tensor:
    """The density of each kernel at x. The three tensors are broadcast together."""
    widths = widths.abs() + _LEAST_WIDTH
    return bell((x - centres) / widths) / (math.sqrt(2 * math.pi) * widths)


class PairFunction(nn.Module):
    """f₁ or f₂: an MLP of normal densities of ψ. It returns (graph, head, node, node)."""

    def __init__(self, channels: int, recipe: Recipe) -> None:
        super().__init__()
        self.centres = nn.Parameter(_KERNEL_RANGE * torch.rand(channels, recipe.kernels))
        self.widths = nn.Parameter(_KERNEL_RANGE * torch.rand(channels, recipe.kernels))
        self.mlp = nn.Sequential(
            nn.Linear(channels * recipe.kernels, recipe.hidden),
            Activation(recipe.activation, recipe.gain),
            nn.Linear(recipe.hidden, recipe.heads),
        )

    def forward(self, psi: PairValues) -> Tensor:
        densities = normal_density(psi.rows[..., None], self.centres, self.widths)
        values = self.mlp(densities.flatten(-2))
        if psi.index is None:
            return values.movedim(-1, 1)
        by_head = values.T.gather(1, psi.index.flatten().expand(values.shape[1], -1))
        return by_head.unflatten(1, psi.index.shape).movedim(0, 1)


class Layer(nn.Module):
    """Y = X + Σₕ Aₕ X W_V W_O, then Y + σ(Y W₁) W₂, with layer normalisation before each step."""

    def __init__(self, recipe: Recipe, rpe: int) -> None:
        super().__init__()
        width = recipe.width
        self.heads = recipe.heads
        self.f1 = PairFunction(rpe, recipe) if rpe else None
        self.f2 = PairFunction(rpe, recipe) if rpe else None
        self.norm = nn.LayerNorm(width)
        self.w_v = nn.Linear(width, width)
        self.w_o = nn.Linear(width, width)
        self.dropout = nn.Dropout(recipe.dropout)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Dropout(recipe.dropout), nn.Linear(width, width)
        )

    def attention(self, x: Tensor, mask: Tensor, psi: PairValues | None) -> Tensor:
        """A, as (graph, head, node, node)."""
        if self.f1 and self.f2:
            scores = self.f2(psi).masked_fill(~mask[:, None, None], torch.finfo(x.dtype).min)
            return self.f1(psi) * scores.softmax(-1)
        uniform = mask.to(x.dtype) / mask.sum(1, keepdim=True).clamp(min=1)
        return uniform[:, None, None].expand(-1, self.heads, mask.shape[1], -1)

    def forward(self, x: Tensor, mask: Tensor, psi: PairValues | None) -> Tensor:
        v = self.w_v(self.norm(x)).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        heads = self.dropout(self.attention(x, mask, psi)) @ v
        y = x + self.w_o(heads.transpose(1, 2).flatten(2))
        return y + self.feed_forward(y)
