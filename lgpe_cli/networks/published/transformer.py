"""The graph transformers of Black et al., as their program runs them.

It differs from their Definition 2.2 in two ways that change results, and both are kept here:

- Its padding mask is inverted, and multiplies the scores QKᵀ of every real node by 0. The attention is therefore
  f₁(ψ) ⊙ softmax(f₂(ψ)), and a plain mean where there is no ψ. We leave out Q and K, which no output depends on.
- It reads the first position, where it expects a graph token. The APE-GT has no token, and so reads one node.

Their padding takes part in attention and in batch statistics, and ours does not. BREC and CSL need no padding.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from lgpe_cli.networks.batch import Batch, Shape, relative_channels
from lgpe_cli.networks.published import size_groups
from lgpe_cli.networks.published.attention import Layer, PairValues
from lgpe_cli.networks.published.conversions import EGN, NodeMLP
from lgpe_cli.networks.published.layers import distinct_rows, trains_on_mixed_sizes
from lgpe_cli.networks.recipes import Recipe

_SMALL = 0.02  # The spread of the first values of the graph token and of the degrees' embeddings.
_DEGREES = 64


class Transformer(nn.Module):
    """The layers, and a linear map of the first position or of the sum. x is (graph, node, channel)."""

    def __init__(self, shape: Shape, recipe: Recipe, rpe: int = 0) -> None:
        super().__init__()
        self.nodes = shape.nodes
        self.reads_first = recipe.readout == "first"
        self.layers = nn.ModuleList(Layer(recipe, rpe) for _ in range(recipe.layers))
        self.norm = nn.LayerNorm(recipe.width)
        self.spread = nn.BatchNorm1d(recipe.width) if recipe.readout == "normalised" else nn.Identity()
        self.head = nn.Linear(recipe.width, shape.out)

    def forward(self, x: Tensor, mask: Tensor, psi: PairValues | None = None) -> Tensor:
        if trains_on_mixed_sizes(self, mask):
            x = size_groups.run_layers(list(self.layers), x, mask, psi)
        else:
            for layer in self.layers:
                x = layer(x, mask, psi)
        x = self.norm(x) * mask[..., None]
        pooled = x[:, 0] if self.reads_first else x.sum(1) / self.nodes
        return self.head(self.spread(pooled))


class NodeEmbedding(nn.Module):
    """The sum of a vector for the node's label and, if the recipe asks, one for each of its two degrees."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.labels: nn.Linear | None = None
        if shape.x > 1:
            self.labels = nn.Linear(shape.x, recipe.width, bias=False)
            nn.init.normal_(self.labels.weight)
        elif not recipe.degrees:
            self.labels = nn.Linear(1, recipe.width)
        self.degrees = nn.Parameter(_SMALL * torch.randn(2, _DEGREES, recipe.width)) if recipe.degrees else None

    def forward(self, batch: Batch) -> Tensor:
        parts = [self.labels(batch.x)] if self.labels else []
        if self.degrees is not None:
            for table, axis in zip(self.degrees, (1, 2), strict=True):
                parts.append(table[batch.adjacency.sum(axis).long().clamp(max=_DEGREES - 1)])
        return torch.stack(parts).sum(0)


class GraphToken(nn.Module):
    """A further node, in the first position. It has a learned vector, and one learned value of ψ with every node."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.embed = NodeEmbedding(shape, recipe)
        self.vector = nn.Parameter(_SMALL * torch.randn(recipe.width))
        self.psi = nn.Parameter(_SMALL * torch.randn(1))
        self.dropout = nn.Dropout(recipe.dropout)

    def nodes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """X and the mask, with the token."""
        x = torch.cat([self.vector.expand(len(batch), 1, -1), self.embed(batch)], 1)
        return self.dropout(x), pad(batch.mask, (1, 0), value=True)

    def pairs(self, psi: Tensor) -> Tensor:
        """ψ with the token's row and column."""
        graphs, nodes, _, channels = psi.shape
        with_column = torch.cat([self.psi.expand(graphs, nodes, 1, channels), psi], 2)
        return torch.cat([self.psi.expand(graphs, 1, nodes + 1, channels), with_column], 1)

    def table(self, psi: Tensor, mask: Tensor) -> PairValues:
        """The same for f₁ and f₂. A fixed distance has few values, and training is far quicker if it maps each once."""
        channels = psi.shape[-1]
        worthwhile = trains_on_mixed_sizes(self, mask) or (self.training and channels == 1)
        if psi.requires_grad or not worthwhile:
            return PairValues(self.pairs(psi))
        return self.in_table(*distinct_rows(psi))

    def in_table(self, rows: Tensor, index: Tensor) -> PairValues:
        """ψ as a table, with a first row for the token's pairs."""
        return PairValues(torch.cat([self.psi.expand(1, rows.shape[1]), rows]), pad(index + 1, (1, 0, 1, 0)))


class ApeGT(nn.Module):
    """A transformer on a linear map of φ, with any labels added. It has no graph token."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.embed_ape = nn.Linear(shape.ape, recipe.width)
        self.embed = NodeEmbedding(shape, recipe) if shape.x > 1 or recipe.degrees else None
        self.transformer = Transformer(shape, recipe)

    def forward(self, batch: Batch) -> Tensor:
        x = self.embed_ape(batch.ape)
        if self.embed:
            x = x + self.embed(batch)
        return self.transformer(x, batch.mask)


class RpeGT(nn.Module):
    """A transformer whose attention is f₁(ψ) ⊙ softmax(f₂(ψ))."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.token = GraphToken(shape, recipe)
        self.transformer = Transformer(shape, recipe, relative_channels(shape))

    def forward(self, batch: Batch) -> Tensor:
        x, mask = self.token.nodes(batch)
        return self.transformer(x, mask, self.token.table(batch.relative(), mask))


class EgnApeGT(nn.Module):
    """A transformer on X + g(ψ), for a 2-EGN g that sees the graph token too."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.token = GraphToken(shape, recipe)
        self.g = EGN(relative_channels(shape), recipe)
        self.transformer = Transformer(shape, recipe)

    def forward(self, batch: Batch) -> Tensor:
        x, mask = self.token.nodes(batch)
        phi = self.g(self.token.pairs(batch.relative()), mask)
        return self.transformer(x + phi, mask)


class DeepSetRpeGT(nn.Module):
    """An RPE-GT with ψ(u, v) = f(φ(u)) + f(φ(v))."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.f = NodeMLP(shape.ape, recipe)
        self.token = GraphToken(shape, recipe)
        self.transformer = Transformer(shape, recipe, recipe.deepset_channels)

    def forward(self, batch: Batch) -> Tensor:
        f = self.f(batch.ape, batch.mask)
        x, mask = self.token.nodes(batch)
        return self.transformer(x, mask, self.token.in_table(*_sums_of_pairs(f, batch.mask)))


def _sums_of_pairs(f: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The sums f(φ(u)) + f(φ(v)) as a table, and the row of each pair, (graph, node, node); for padding, −1.

    The pairs (u, v) and (v, u) share a row, which halves the work of f₁ and f₂.
    """
    is_real = mask[:, :, None] & mask[:, None]
    graph, u, v = is_real.triu().nonzero(as_tuple=True)
    row_of_pair = torch.full(is_real.shape, -1, device=f.device)
    row_of_pair[graph, u, v] = row_of_pair[graph, v, u] = torch.arange(len(graph), device=f.device)
    return f[graph, u] + f[graph, v], row_of_pair
