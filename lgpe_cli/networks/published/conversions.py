"""Black et al.'s networks from one kind of encoding to another. All normalise by batch, after the activation."""

from itertools import pairwise

from torch import Tensor, nn

from lgpe_cli.networks.egn import Equivariant, contractions
from lgpe_cli.networks.layers import Activation
from lgpe_cli.networks.published.layers import normalise_batch, trains_on_mixed_sizes
from lgpe_cli.networks.published.packed_pairs import PackedPairs
from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.networks.spe import with_mean


def _initialise(maps: list[nn.Linear], inputs: int, outputs: int) -> None:
    """Give the parts of one equivariant layer small weights. The last alone keeps a bias, which starts at 0."""
    for part in maps:
        nn.init.normal_(part.weight, std=2**0.5 / (inputs + outputs))
    for part in maps[:-1]:
        part.register_parameter("bias", None)
    nn.init.zeros_(maps[-1].bias)


class EGN(nn.Module):
    """A 2-EGN from ψ, (graph, node, node, channel), to φ, (graph, node, channel)."""

    def __init__(self, inputs: int, recipe: Recipe) -> None:
        super().__init__()
        hidden = recipe.hidden
        self.layers = nn.ModuleList()
        for channels in [inputs] + [hidden] * (recipe.egn_layers - 1):
            layer = Equivariant(channels, hidden)
            _initialise([layer.matrices, layer.vectors, layer.scalars], channels, hidden)
            self.layers.append(layer)
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in self.layers)
        self.vectors = nn.Linear(3 * hidden, recipe.width)
        self.scalars = nn.Linear(2 * hidden, recipe.width)
        _initialise([self.vectors, self.scalars], hidden, recipe.width)
        self.last_norm = nn.BatchNorm1d(recipe.width)
        self.activation = Activation(recipe.conversion_activation, recipe.gain)

    def forward(self, psi: Tensor, mask: Tensor) -> Tensor:
        real = mask[:, :, None] & mask[:, None, :]
        if trains_on_mixed_sizes(self, mask):
            phi = psi.new_zeros(*mask.shape, self.last_norm.num_features)
            return phi.index_put((mask,), self._without_padding(psi[real], PackedPairs.of(mask)))
        x = psi * real[..., None]
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = normalise_batch(norm, self.activation(layer(x, mask)), real)
        vectors, scalars = contractions(x, mask)
        phi = self.vectors(vectors) + self.scalars(scalars)
        return normalise_batch(self.last_norm, self.activation(phi), mask)

    def _without_padding(self, x: Tensor, pairs: PackedPairs) -> Tensor:
        """The same network, from (pair, channel) to (node, channel)."""
        for layer, norm in zip(self.layers, self.norms, strict=True):
            assert isinstance(layer, Equivariant)
            x = norm(self.activation(pairs.equivariant(layer, x)))
        vectors, scalars = pairs.contractions(x)
        return self.last_norm(self.activation(self.vectors(vectors) + self.scalars(scalars)))


class NodeMLP(nn.Module):
    """The f of ψ(u, v) = f(φ(u)) + f(φ(v)), on (graph, node, channel). It ends in the activation."""

    def __init__(self, inputs: int, recipe: Recipe) -> None:
        super().__init__()
        widths = [inputs] + [recipe.deepset_width] * (recipe.deepset_layers - 1)
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths[1:])
        self.last = nn.Linear(widths[-1], recipe.deepset_channels)
        self.activation = Activation(recipe.conversion_activation, recipe.gain)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = normalise_batch(norm, self.activation(layer(x)), mask)
        return self.activation(self.last(x))


class EigenvalueDeepSets(nn.Module):
    """The f of SPE, from eigenvalues, (graph, node), to (graph, node, channel). Each layer also sees the mean."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        widths = [1] + [recipe.deepset_width] * recipe.deepset_layers + [recipe.deepset_channels]
        self.layers = nn.ModuleList()
        for inputs, outputs in pairwise(widths):
            layer = nn.Linear(2 * inputs, outputs)
            _initialise([layer], inputs, outputs)
            self.layers.append(layer)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths[1:-1])
        self.activation = Activation(recipe.conversion_activation, recipe.gain)

    def forward(self, eigenvalues: Tensor, mask: Tensor) -> Tensor:
        x = eigenvalues[..., None]
        for layer, norm in zip(self.layers, self.norms, strict=False):
            x = normalise_batch(norm, self.activation(layer(with_mean(x, mask))), mask)
        return self.layers[-1](with_mean(x, mask))
