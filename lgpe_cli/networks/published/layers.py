"""Pieces that several of the published models share."""

import torch
from torch import Tensor, nn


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
