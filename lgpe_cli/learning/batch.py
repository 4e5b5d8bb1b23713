"""What a model is given."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Shape:
    """The channels of each field of a `Batch`, the width of the output, and a typical number of nodes."""

    x: int
    edge_labels: int
    ape: int
    rpe: int
    out: int
    nodes: float


@dataclass(frozen=True)
class Batch:
    """b graphs, padded with zeros to n nodes. A field that the graphs lack has no channels."""

    mask: Tensor  # (b, n), true on real nodes
    x: Tensor  # (b, n, channels), one-hot node labels; a single 1 without labels
    adjacency: Tensor  # (b, n, n)
    edge_labels: Tensor  # (b, n, n, channels), one-hot
    ape: Tensor  # (b, n, channels)
    rpe: Tensor  # (b, n, n, channels)

    def __len__(self) -> int:
        return len(self.mask)

    @property
    def pair_mask(self) -> Tensor:
        """(b, n, n), true on pairs of real nodes."""
        return self.mask[:, :, None] & self.mask[:, None, :]

    def take(self, index: Tensor | slice, n: int | None = None) -> Batch:
        """Some of the graphs, with their padding cut back to n nodes."""
        mask, x, ape = (t[:, :n][index] for t in (self.mask, self.x, self.ape))
        adjacency, edge_labels, rpe = (t[:, :n, :n][index] for t in (self.adjacency, self.edge_labels, self.rpe))
        return Batch(mask, x, adjacency, edge_labels, ape, rpe)

    def relative(self) -> Tensor:
        """The encoding and the edge labels as one (b, n, n, channels) tensor.

        An absolute encoding goes on the diagonal, beside a channel that tells its zeros from those off it.
        """
        channels = [self.rpe, self.edge_labels]
        if self.ape.shape[-1]:
            marked = torch.cat([self.ape, self.mask[..., None].to(self.ape.dtype)], -1)
            channels.append(torch.diag_embed(marked.mT, dim1=1, dim2=2))
        return torch.cat(channels, -1)


def relative_channels(shape: Shape) -> int:
    """The channels of `Batch.relative`."""
    return shape.rpe + shape.edge_labels + (shape.ape + 1 if shape.ape else 0)
