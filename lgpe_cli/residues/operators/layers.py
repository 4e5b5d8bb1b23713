"""Normalisations, attention and pooling, which PyTorch hands over as single operators.

Their further results, such as the means that a backward pass would need, are not followed.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lgpe_cli.residues.bound import Partiality, inherited_partiality
from lgpe_cli.residues.operators import functions, reductions
from lgpe_cli.residues.values import ExactValue, select_by_mask

# Softmax, attention and normalisations.


def softmax(x: ExactValue, dim: int, to_float: Any = None, counts: ExactValue | None = None) -> ExactValue:
    """h(x)/Σh(x) for a random h with h(−∞) = 0. This keeps what limits attention: its weights sum to 1.

    With `counts`, each entry stands for so many equal ones, and gets the sum of their weights.
    """
    weights = functions.pointwise("exp")(x)
    if counts is not None:
        weights *= counts
    return replace(weights / reductions.total(weights, dim, keepdim=True), partial=inherited_partiality(x.partial))


def safe_softmax(x: ExactValue, dim: int, dtype: Any = None, counts: ExactValue | None = None) -> ExactValue:
    """A row that is masked everywhere gets zeros."""
    return select_by_mask(
        (x.specials() == -np.inf).all(dim, keepdims=True), x.as_value(0), softmax(x, dim, counts=counts)
    )


def log_softmax(x: ExactValue, dim: int, to_float: bool = False) -> ExactValue:
    return x - reductions.log_sum_exp(x, dim, keepdim=True)


def attention(
    query: ExactValue,
    key: ExactValue,
    value: ExactValue,
    dropout: float = 0,
    causal: bool = False,
    attn_mask: ExactValue | None = None,
    scale: float | None = None,
    key_counts: ExactValue | None = None,
) -> tuple[ExactValue, None]:
    assert not dropout, "PyTorch takes another route for dropout"
    if key.shape[-3] != query.shape[-3]:  # Several heads share their keys and values.
        shared = np.arange(query.shape[-3]) // (query.shape[-3] // key.shape[-3])
        key, value = key[..., shared, :, :], value[..., shared, :, :]
    scores = (query * (1 / math.sqrt(query.shape[-1]) if scale is None else scale)) @ key.transposed()
    if attn_mask is not None:
        scores += attn_mask
    if causal:
        scores += scores.as_value(np.triu(np.full(scores.shape[-2:], -np.inf), 1))
    return safe_softmax(scores, -1, counts=key_counts) @ value, None


def batch_norm(
    x: ExactValue,
    weight: ExactValue | None,
    bias: ExactValue | None,
    running_mean: ExactValue | None,
    running_variance: ExactValue | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[ExactValue, None, None]:
    """Without running statistics, as in instance normalisation, `training` is true in evaluation too."""
    if training:
        result = _standardised(x, [0, *range(2, x.ndim)], eps)
        return _affine(result, _by_channel(weight, x), _by_channel(bias, x)), None, None
    assert running_mean is not None and running_variance is not None
    scale = _affine(reductions.power_of_positive(running_variance + eps, -0.5), weight, None)
    shift = _affine(-running_mean, scale, bias)
    return _affine(x, _by_channel(scale, x), _by_channel(shift, x)), None, None


def layer_norm(
    x: ExactValue, shape: list[int], weight: ExactValue | None, bias: ExactValue | None, eps: float
) -> tuple[ExactValue, None, None]:
    return _affine(_standardised(x, list(range(-len(shape), 0)), eps), weight, bias), None, None


def group_norm(
    x: ExactValue,
    weight: ExactValue | None,
    bias: ExactValue | None,
    batch: int,
    channels: int,
    area: int,
    groups: int,
    eps: float,
) -> tuple[ExactValue, None, None]:
    result = _standardised(x.reshape(batch, groups, channels // groups * area), [2], eps).reshape(*x.shape)
    return _affine(result, _by_channel(weight, x), _by_channel(bias, x)), None, None


def weight_norm(direction: ExactValue, length: ExactValue, dim: int = 0) -> tuple[ExactValue, None]:
    others = [axis for axis in range(direction.ndim) if axis != dim % direction.ndim]
    return direction * (length / reductions.norm(direction, 2, others, keepdim=True)), None


def _standardised(x: ExactValue, axes: list[int], eps: float) -> ExactValue:
    centred = x - reductions.mean(x, axes, keepdim=True)
    variance = reductions.mean(centred * centred, axes, keepdim=True)
    result = centred * reductions.power_of_positive(variance + eps, -0.5)
    return replace(result, partial=inherited_partiality(x.partial) if eps > 0 else Partiality.HIDDEN)


def _affine(x: ExactValue, weight: ExactValue | None, bias: ExactValue | None) -> ExactValue:
    if weight is not None:
        x *= weight
    return x if bias is None else x + bias


def _by_channel(parameter: ExactValue | None, x: ExactValue) -> ExactValue | None:
    return None if parameter is None else parameter.reshape(x.shape[1], *[1] * (x.ndim - 2))


# Maxima and means over windows of the last axes.

Sizes = Sequence[int]
Windows = list[range]
"""The positions that each output along one axis reads. Those outside the axis are padding."""


def max_pool(
    x: ExactValue, kernel: Sizes, stride: Sizes = (), padding: Sizes = (0,), dilation: Sizes = (1,), ceil: bool = False
) -> tuple[ExactValue, None]:
    return _reduce_windows(x, _sliding_windows(x, kernel, stride, padding, dilation, ceil), reductions.group_max), None


def adaptive_max_pool(x: ExactValue, outputs: Sizes) -> tuple[ExactValue, None]:
    axes = zip(x.shape[-len(outputs) :], outputs, strict=True)
    windows = [[range(i * n // count, -(-(i + 1) * n // count)) for i in range(count)] for n, count in axes]
    return _reduce_windows(x, windows, reductions.group_max), None


def average_pool(
    x: ExactValue,
    kernel: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    ceil: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> ExactValue:
    windows = _sliding_windows(x, kernel, stride, padding, (1,), ceil)
    if not counts_padding and divisor is None:
        return _reduce_windows(x, windows, reductions.group_mean)
    sizes = math.prod(np.ix_(*([len(window) for window in axis] for axis in windows)))
    return _reduce_windows(x, windows, reductions.group_sum) / x.as_value(sizes if divisor is None else divisor)


def _sliding_windows(
    x: ExactValue, kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil: bool
) -> list[Windows]:
    """With `ceil`, a last window that is too short counts too, unless it starts in the padding."""
    rank = max(2, *map(len, (kernel, stride, padding, dilation)))
    settings = (np.broadcast_to(each, rank).tolist() for each in (kernel, stride or kernel, padding, dilation))
    windows = []
    for length, size, step, margin, gap in zip(x.shape[-rank:], *settings, strict=True):
        span, end = (size - 1) * gap + 1, length + margin
        stop = min(end - span + step, length) if ceil else end - span + 1
        windows.append([range(start, min(start + span, end), gap) for start in range(-margin, stop, step)])
    return windows


def _reduce_windows(x: ExactValue, windows: list[Windows], reduction: reductions.GroupReduction) -> ExactValue:
    lead = x.shape[: -len(windows)]
    members = group_index = np.arange(math.prod(lead))
    for length, axis in zip(x.shape[len(lead) :], windows, strict=True):
        inside = [
            (position, output) for output, window in enumerate(axis) for position in window if 0 <= position < length
        ]
        positions, outputs = np.array(inside, np.int64).reshape(-1, 2).T
        members = np.add.outer(members * length, positions).ravel()
        group_index = np.add.outer(group_index * len(axis), outputs).ravel()
    shape = (*lead, *map(len, windows))
    return reduction(x.reshape(x.entries)[members], group_index, math.prod(shape)).reshape(*shape)
