"""Graph transformers: Definition 2.2 of Black et al., and the two conversions of their Section 3.2."""

import torch
from torch import Tensor, nn

from lgpe_cli.networks.batch import Batch, Shape, relative_channels
from lgpe_cli.networks.egn import EGN
from lgpe_cli.networks.layers import Readout, linear, mlp
from lgpe_cli.networks.recipes import Recipe

_DEEPSET_CHANNELS = 4
_FAR = 60.0  # Beyond this a kernel is as good as 0, and subnormal numbers would slow a processor severalfold.


def attention(q: Tensor, k: Tensor, mask: Tensor, f1: Tensor | None = None, f2: Tensor | None = None) -> Tensor:
    """A = f₁(ψ) ⊙ softmax(QKᵀ/√d + f₂(ψ)), as (graph, head, node, node), with no weight on padding.

    q and k are (graph, head, node, channel), `mask` is (graph, node), and f₁ and f₂ have the axes of A.
    Without f₁, nodes that start equal stay equal whatever f₂ is, since each row of a softmax sums to 1.
    """
    scores = (q / q.shape[-1] ** 0.5) @ k.mT
    if f2 is not None:
        scores = scores + f2
    weights = scores.masked_fill(~mask[:, None, None], torch.finfo(q.dtype).min).softmax(-1)
    return weights if f1 is None else f1 * weights


def bell(z: Tensor) -> Tensor:
    """exp(−z²/2)."""
    return (-0.5 * z.square().clamp(max=_FAR)).exp()


class GaussianKernels(nn.Module):
    """exp(−((ψ − μ)/s)²/2) for learned μ and s, on (graph, node, node, channel). Each channel becomes several."""

    def __init__(self, channels: int, kernels: int) -> None:
        super().__init__()
        # Encodings arrive standardised. Widths from narrow to broad resolve close values and still reach outliers.
        self.centres = nn.Parameter(1.5 * torch.randn(channels, kernels))
        self.sharpness = nn.Parameter(torch.logspace(-0.5, 0.7, kernels).repeat(channels, 1))

    def forward(self, psi: Tensor) -> Tensor:
        return bell((psi[..., None] - self.centres) * self.sharpness).flatten(-2)


class Layer(nn.Module):
    """Y = X + Σₕ Aₕ X W_V W_O, then Y + σ(Y W₁) W₂, with layer normalisation before each step."""

    def __init__(self, recipe: Recipe, kernels: int) -> None:
        super().__init__()
        width, self.heads = recipe.width, recipe.heads
        self.qkv, self.w_o = linear(width, 3 * width), linear(width, width)
        self.feed_forward = mlp(width, width, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(recipe.dropout)
        self.f = nn.ModuleList(_mlp(kernels, recipe.hidden, self.heads, recipe) for _ in range(2 if kernels else 0))

    def forward(self, x: Tensor, mask: Tensor, kernels: Tensor | None) -> Tensor:
        q, k, v = self.qkv(self.norm1(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        a = attention(q, k, mask, *(f(kernels).movedim(-1, 1) for f in self.f))
        y = x + self.w_o((self.dropout(a) @ v).transpose(1, 2).flatten(2))
        return y + self.dropout(self.feed_forward(self.norm2(y)))


class Transformer(nn.Module):
    """Embeds the node labels with any APE φ, applies the layers with any RPE ψ, and sums over the nodes.

    φ is (graph, node, channel), and ψ is (graph, node, node, channel).
    """

    def __init__(self, shape: Shape, recipe: Recipe, ape: int = 0, rpe: int = 0) -> None:
        super().__init__()
        width = recipe.width
        self.concatenate = bool(ape) and recipe.combine == "concat"
        labels = width // 2 if self.concatenate else width
        self.embed = linear(shape.x, labels, shape.x**0.5)
        self.embed_ape = linear(ape, width - labels or width) if ape else None
        self.kernels = GaussianKernels(rpe, recipe.kernels) if rpe else None
        self.dropout = nn.Dropout(recipe.dropout)
        self.layers = nn.ModuleList(Layer(recipe, rpe * recipe.kernels) for _ in range(recipe.layers))
        self.readout = Readout(shape, recipe)

    def forward(self, batch: Batch, phi: Tensor | None = None, psi: Tensor | None = None) -> Tensor:
        x = self.embed(batch.x)
        if self.embed_ape:
            x = torch.cat([x, self.embed_ape(phi)], -1) if self.concatenate else x + self.embed_ape(phi)
        x = self.dropout(x)
        kernels = self.kernels(psi) if self.kernels else None
        for layer in self.layers:
            x = layer(x, batch.mask, kernels)
        return self.readout(x, batch.mask)


class ApeGT(nn.Module):
    """A transformer on X + φ, or on [X | φ], where φ has first passed through an MLP."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.encoder = _mlp(shape.ape, recipe.width, recipe.width, recipe)
        self.transformer = Transformer(shape, recipe, ape=recipe.width)

    def forward(self, batch: Batch) -> Tensor:
        return self.transformer(batch, phi=self.encoder(batch.ape))


class RpeGT(nn.Module):
    """A transformer whose attention is modified by ψ."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.transformer = Transformer(shape, recipe, rpe=relative_channels(shape))

    def forward(self, batch: Batch) -> Tensor:
        return self.transformer(batch, psi=batch.relative())


class EgnApeGT(nn.Module):
    """An APE-GT with φ = g(ψ), for a 2-EGN g."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.g = EGN(relative_channels(shape), recipe.width, recipe)
        self.transformer = Transformer(shape, recipe, ape=recipe.width)

    def forward(self, batch: Batch) -> Tensor:
        return self.transformer(batch, phi=self.g(batch.relative(), batch.mask))


class DeepSetRpeGT(nn.Module):
    """An RPE-GT with ψ(u, v) = f(φ(u)) + f(φ(v)), for an MLP f."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.f = _mlp(shape.ape, recipe.width, _DEEPSET_CHANNELS, recipe)
        self.transformer = Transformer(shape, recipe, rpe=_DEEPSET_CHANNELS)

    def forward(self, batch: Batch) -> Tensor:
        f = self.f(batch.ape)
        return self.transformer(batch, psi=f[:, :, None] + f[:, None])


def _mlp(inputs: int, hidden: int, outputs: int, recipe: Recipe) -> nn.Module:
    """An MLP that reads an encoding."""
    return mlp(inputs, hidden, outputs, activation=recipe.activation, gain=recipe.gain)
