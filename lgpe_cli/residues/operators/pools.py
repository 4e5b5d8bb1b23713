"""Maxima and means over windows of the last axes."""

import math
from collections.abc import Sequence

import numpy as np

from lgpe_cli.residues.operators import groups
from lgpe_cli.residues.values import Value

Sizes = Sequence[int]
Windows = list[range]
"""The positions that each output along one axis reads. Those outside the axis are padding."""


def largest(
    x: Value, kernel: Sizes, stride: Sizes = (), padding: Sizes = (0,), dilation: Sizes = (1,), ceil: bool = False
) -> tuple[Value, None]:
    return _pooled(x, _sliding(x, kernel, stride, padding, dilation, ceil), groups.largest), None


def adaptive_largest(x: Value, outputs: Sizes) -> tuple[Value, None]:
    axes = zip(x.shape[-len(outputs) :], outputs, strict=True)
    windows = [[range(i * n // count, -(-(i + 1) * n // count)) for i in range(count)] for n, count in axes]
    return _pooled(x, windows, groups.largest), None


def mean(
    x: Value,
    kernel: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    ceil: bool = False,
    counts_padding: bool = True,
    divisor: int | None = None,
) -> Value:
    windows = _sliding(x, kernel, stride, padding, (1,), ceil)
    if not counts_padding and divisor is None:
        return _pooled(x, windows, groups.mean)
    sizes = math.prod(np.ix_(*([len(window) for window in axis] for axis in windows)))
    return _pooled(x, windows, groups.total) / x.lift(sizes if divisor is None else divisor)


def _sliding(x: Value, kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil: bool) -> list[Windows]:
    """With `ceil`, a last window that is too short counts too, unless it starts in the padding."""
    rank = max(2, *map(len, (kernel, stride, padding, dilation)))
    settings = (np.broadcast_to(each, rank).tolist() for each in (kernel, stride or kernel, padding, dilation))
    windows = []
    for length, size, step, margin, gap in zip(x.shape[-rank:], *settings, strict=True):
        span, end = (size - 1) * gap + 1, length + margin
        stop = min(end - span + step, length) if ceil else end - span + 1
        windows.append([range(start, min(start + span, end), gap) for start in range(-margin, stop, step)])
    return windows


def _pooled(x: Value, windows: list[Windows], reduction: groups.Reduction) -> Value:
    lead = x.shape[: -len(windows)]
    members = homes = np.arange(math.prod(lead))
    for length, axis in zip(x.shape[len(lead) :], windows, strict=True):
        inside = [(position, home) for home, window in enumerate(axis) for position in window if 0 <= position < length]
        positions, outputs = np.array(inside, np.int64).reshape(-1, 2).T
        members = np.add.outer(members * length, positions).ravel()
        homes = np.add.outer(homes * len(axis), outputs).ravel()
    shape = (*lead, *map(len, windows))
    return reduction(x.reshape(x.entries)[members], homes, math.prod(shape)).reshape(*shape)
