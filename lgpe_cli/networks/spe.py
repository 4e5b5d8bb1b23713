"""The learned spectral encoding of Huang et al. (Appendix B.3 of Black et al.)."""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from lgpe_cli.networks.batch import Batch
from lgpe_cli.networks.layers import linear

CHANNELS = 8
_WIDTHS = (1, 64, 64, 64)
_GAIN = 2.0


def with_mean(x: Tensor, mask: Tensor) -> Tensor:
    """x, (graph, node, channel), with its mean over each graph's real nodes as further channels."""
    real = mask[..., None]
    mean = (x * real).sum(1, keepdim=True) / real.sum(1, keepdim=True).clamp(min=1)
    return torch.cat([x, mean.expand_as(x)], -1)


class EigenvalueDeepSets(nn.Module):
    """The f of SPE, from eigenvalues, (graph, node), to (graph, node, channel)."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(linear(2 * a, b, _GAIN) for a, b in pairwise(_WIDTHS))
        self.last = linear(_WIDTHS[-1], CHANNELS)

    def forward(self, eigenvalues: Tensor, mask: Tensor) -> Tensor:
        x = eigenvalues[..., None]
        for layer in self.layers:
            x = gelu(layer(with_mean(x, mask)))
        return self.last(x)


class SPE(nn.Module):
    """Runs a model on ψ = V diag(f(Λ)) Vᵀ, where L = V diag(Λ) Vᵀ and f is a DeepSets network.

    f gives equal eigenvalues equal values, so the choice of eigenvectors does not matter. The batch brings V and Λ
    as its two relative channels, with Λ in every row.
    """

    def __init__(self, model: nn.Module, f: nn.Module) -> None:
        super().__init__()
        self.f = f
        self.model = model

    def forward(self, batch: Batch) -> Tensor:
        vectors = batch.rpe[:, None, :, :, 0]
        eigenvalues = batch.rpe[:, 0, :, 1]
        psi = (vectors * self.f(eigenvalues, batch.mask).mT[:, :, None]) @ vectors.mT
        return self.model(replace(batch, rpe=psi.movedim(1, -1)))
