"""What a model is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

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
    """Graphs that are padded with zeros to one number of nodes. A field that the graphs lack has no channels."""

    mask: Annotated[Tensor, "graph node"]
    """True on real nodes."""
    x: Annotated[Tensor, "graph node label"]
    """One-hot node labels; a single 1 without labels."""
    adjacency: Annotated[Tensor, "graph tail head"]
    edge_labels: Annotated[Tensor, "graph tail head label"]
    """One-hot."""
    ape: Annotated[Tensor, "graph node channel"]
    rpe: Annotated[Tensor, "graph node node channel"]
    graphs: tuple[Any, ...] = ()
    """In training a user's model, each graph as it goes into that model's own batch."""
    eigenvalues: Annotated[Tensor, "graph node channel"] | None = None
    """For a user's model under `lappe`, the eigenvalue of each channel of `ape`."""

    def __len__(self) -> int:
        return len(self.mask)

    @property
    def pair_mask(self) -> Annotated[Tensor, "graph node node"]:
        """True on pairs of real nodes."""
        return self.mask[:, :, None] & self.mask[:, None, :]

    def take(self, index: Tensor, n: int) -> Batch:
        """Some of the graphs, with their padding cut back to n nodes."""
        mask, x, ape = (t[:, :n][index] for t in (self.mask, self.x, self.ape))
        adjacency, edge_labels, rpe = (t[:, :n, :n][index] for t in (self.adjacency, self.edge_labels, self.rpe))
        graphs = tuple(self.graphs[i] for i in index.tolist()) if self.graphs else ()
        return Batch(mask, x, adjacency, edge_labels, ape, rpe, graphs)

    def relative(self) -> Annotated[Tensor, "graph node node channel"]:
        """The encoding and the edge labels as one tensor.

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
