"""Pieces that several of the published models share."""

import torch
from torch import Tensor, nn


def trains_on_mixed_sizes(module: nn.Module, mask: Tensor) -> bool:
    """Whether to take the fast forms of `size_groups.py` and `packed_pairs.py`, which do not compute on the padding.

    They round differently. On BREC rounding is part of the protocol, and its batches have no padding to save.
    """
    return module.training and bool((mask != mask[0]).any())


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


def distinct_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows of x, (…, channel), in order, and the number of each row among them, (…).

    This is `unique(dim=0)`, which is too slow for a training step. Each channel in turn splits the classes so far.
    """
    rows = x.flatten(0, -2)
    distinct, numbers = rows[:, 0].unique(return_inverse=True)
    for channel in rows.T[1:]:
        values, value_numbers = channel.unique(return_inverse=True)
        distinct, numbers = (numbers * len(values) + value_numbers).unique(return_inverse=True)
    return rows.new_empty(len(distinct), rows.shape[1]).index_copy_(0, numbers, rows), numbers.view(x.shape[:-1])
