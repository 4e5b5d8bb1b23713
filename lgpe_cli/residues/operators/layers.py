"""Normalisations and attention, which PyTorch hands over as single operators.

Their further results, such as the means that a backward pass would need, are not followed.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lgpe_cli.residues.domains import Partial, passed_on
from lgpe_cli.residues.operators import functions, reductions
from lgpe_cli.residues.values import Value, chosen


def softmax(x: Value, dim: int, to_float: Any = None, counts: Value | None = None) -> Value:
    """h(x)/Σh(x) for a random h with h(−∞) = 0. This keeps what limits attention: its weights sum to 1.

    With `counts`, each entry stands for so many equal ones, and gets the sum of their weights.
    """
    weights = functions.pointwise("exp")(x)
    if counts is not None:
        weights *= counts
    return replace(weights / reductions.total(weights, dim, keepdim=True), partial=passed_on(x.partial))


def safe_softmax(x: Value, dim: int, dtype: Any = None, counts: Value | None = None) -> Value:
    """A row that is masked everywhere gets zeros."""
    return chosen((x.specials() == -np.inf).all(dim, keepdims=True), x.lift(0), softmax(x, dim, counts=counts))


def log_softmax(x: Value, dim: int, to_float: bool = False) -> Value:
    return x - reductions.log_sum_exp(x, dim, keepdim=True)


def attention(
    query: Value,
    key: Value,
    value: Value,
    dropout: float = 0,
    causal: bool = False,
    attn_mask: Value | None = None,
    scale: float | None = None,
    key_counts: Value | None = None,
) -> tuple[Value, None]:
    assert not dropout, "PyTorch takes another route for dropout"
    if key.shape[-3] != query.shape[-3]:  # Several heads share their keys and values.
        shared = np.arange(query.shape[-3]) // (query.shape[-3] // key.shape[-3])
        key, value = key[..., shared, :, :], value[..., shared, :, :]
    scores = (query * (1 / math.sqrt(query.shape[-1]) if scale is None else scale)) @ key.transposed()
    if attn_mask is not None:
        scores += attn_mask
    if causal:
        scores += scores.lift(np.triu(np.full(scores.shape[-2:], -np.inf), 1))
    return safe_softmax(scores, -1, counts=key_counts) @ value, None


def batch_norm(
    x: Value,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value | None,
    running_variance: Value | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Value, None, None]:
    """Without running statistics, as in instance normalisation, `training` is true in evaluation too."""
    if training:
        result = _standardised(x, [0, *range(2, x.ndim)], eps)
        return _affine(result, _by_channel(weight, x), _by_channel(bias, x)), None, None
    assert running_mean is not None and running_variance is not None
    scale = _affine(reductions.power_of_positive(running_variance + eps, -0.5), weight, None)
    shift = _affine(-running_mean, scale, bias)
    return _affine(x, _by_channel(scale, x), _by_channel(shift, x)), None, None


def layer_norm(
    x: Value, shape: list[int], weight: Value | None, bias: Value | None, eps: float
) -> tuple[Value, None, None]:
    return _affine(_standardised(x, list(range(-len(shape), 0)), eps), weight, bias), None, None


def group_norm(
    x: Value, weight: Value | None, bias: Value | None, batch: int, channels: int, area: int, groups: int, eps: float
) -> tuple[Value, None, None]:
    result = _standardised(x.reshape(batch, groups, channels // groups * area), [2], eps).reshape(*x.shape)
    return _affine(result, _by_channel(weight, x), _by_channel(bias, x)), None, None


def weight_norm(direction: Value, length: Value, dim: int = 0) -> tuple[Value, None]:
    others = [axis for axis in range(direction.ndim) if axis != dim % direction.ndim]
    return direction * (length / reductions.norm(direction, 2, others, keepdim=True)), None


def _standardised(x: Value, axes: list[int], eps: float) -> Value:
    centred = x - reductions.mean(x, axes, keepdim=True)
    variance = reductions.mean(centred * centred, axes, keepdim=True)
    result = centred * reductions.power_of_positive(variance + eps, -0.5)
    return replace(result, partial=passed_on(x.partial) if eps > 0 else Partial.HIDDEN)


def _affine(x: Value, weight: Value | None, bias: Value | None) -> Value:
    if weight is not None:
        x *= weight
    return x if bias is None else x + bias


def _by_channel(parameter: Value | None, x: Value) -> Value | None:
    return None if parameter is None else parameter.reshape(x.shape[1], *[1] * (x.ndim - 2))
