"""Pieces that several models share."""

from collections.abc import Callable
from itertools import pairwise

from torch import Tensor, nn

from lgpe_cli.networks.batch import Shape
from lgpe_cli.networks.recipes import Recipe


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    """A linear layer that multiplies the size of a signal by about `gain`.

    PyTorch's default shrinks it at each layer, until the difference between two hard graphs is lost in rounding.
    """
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / inputs**0.5)
    return layer


class Sine(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.sin()


ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {"gelu": nn.GELU, "relu": nn.ReLU, "sin": Sine}


class Activation(nn.Module):
    """σ(gain · x)."""

    def __init__(self, name: str, gain: float) -> None:
        super().__init__()
        self.sigma = ACTIVATIONS[name]()
        self.gain = gain

    def forward(self, x: Tensor) -> Tensor:
        return self.sigma(x if self.gain == 1 else self.gain * x)


def mlp(*widths: int, activation: str = "gelu", gain: float = 1.0) -> nn.Sequential:
    """Linear layers with an activation between them, whose input has about the size `gain`."""
    hidden = [m for a, b in pairwise(widths[:-1]) for m in (linear(a, b, gain), ACTIVATIONS[activation]())]
    return nn.Sequential(*hidden, linear(*widths[-2:]))


class Readout(nn.Module):
    """An MLP of the sum over nodes. Unlike a mean, the sum tells a graph from two copies of it."""

    def __init__(self, shape: Shape, recipe: Recipe) -> None:
        super().__init__()
        self.nodes = shape.nodes
        self.norm = nn.LayerNorm(recipe.width)
        # Sums over similar graphs lie close together, and a classifier learns far sooner once they are spread out.
        self.spread = nn.BatchNorm1d(recipe.width) if recipe.readout == "normalised" else nn.Identity()
        self.head = mlp(recipe.width, recipe.width, shape.out)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.spread((self.norm(x) * mask[..., None]).sum(1) / self.nodes))
