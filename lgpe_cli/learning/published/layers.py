"""Pieces that several of the published models share."""

import torch
from torch import Tensor, nn

from lgpe_cli.learning.models.layers import ACTIVATIONS


class Activation(nn.Module):
    """σ(gain · x). The authors' networks have the gain 1."""

    def __init__(self, name: str, gain: float) -> None:
        super().__init__()
        self.sigma = ACTIVATIONS[name]()
        self.gain = gain

    def forward(self, x: Tensor) -> Tensor:
        return self.sigma(x if self.gain == 1 else self.gain * x)


def normalise_batch(norm: nn.Module, x: Tensor, real: Tensor) -> Tensor:
    """Batch normalisation that leaves the padding out, and sets it to zero.

    x is (graph, …, channel), and `real` is (graph, …), true where there is no padding.
    """
    values_needed = 2 if norm.training else 1  # A variance takes two values.
    if real.sum() < values_needed:
        return torch.zeros_like(x)
    if real.all():
        return norm(x.reshape(-1, x.shape[-1])).view(x.shape)
    y = torch.zeros_like(x)
    y[real] = norm(x[real])
    return y
