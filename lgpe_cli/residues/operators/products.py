"""Matrix products and convolutions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lgpe_cli.residues import kernels
from lgpe_cli.residues.draws import contiguous
from lgpe_cli.residues.operators import arithmetic, reductions
from lgpe_cli.residues.refusal import Unfollowed
from lgpe_cli.residues.sparse import Entries, dense
from lgpe_cli.residues.values import Value, derived

Matrix = Value | Entries


def product(a: Matrix, b: Matrix) -> Value:
    """a @ b. A sparse matrix beside a dense one costs time and memory only for its entries."""
    if isinstance(b, Value) and b.ndim == 1:
        return product(a, b[:, None])[..., 0]
    if isinstance(a, Entries) and a.is_matrix and isinstance(b, Value):
        return a.times(b)
    if isinstance(b, Entries) and b.is_matrix and isinstance(a, Value):
        return b.transposed().times(a.transposed()).transposed()
    return dense(a) @ dense(b)


def add_product(x: Matrix, a: Matrix, b: Matrix, beta: float = 1, alpha: float = 1) -> Value:
    """β·x + α·(a @ b). With β = 0, PyTorch does not read x."""
    result = arithmetic.scaled(product(a, b), alpha)
    return result + arithmetic.scaled(dense(x), beta) if beta else result


def reduced_product(a: Entries, b: Value, reduce: str) -> tuple[Value, None]:
    return a.times(b, reduce), None


def sums_of_rows(a: Value, b: Value, a_rows: np.ndarray, b_rows: np.ndarray) -> Value:
    """`(a[a_rows] * b[b_rows]).sum(1)` for two finite tables, without laying out those rows."""
    residues = kernels.row_dots(*map(contiguous, (a.residues, b.residues, a_rows, b_rows)), a.fields)
    return derived([a, b], residues, a.height.times(b.height).summed(a_rows.shape[1]))


def dot(a: Value, b: Value) -> Value:
    return reductions.total(a * b)


def trilinear(a: Value, b: Value, c: Value, *axes: Any) -> Value:
    """What `nn.Bilinear` calls: each factor gains the axes of its list, and the fourth list is summed over."""
    rank = a.ndim + len(axes[0])
    factors = []
    for factor, added in zip((a, b, c), axes, strict=False):
        gained = {axis % rank for axis in added}
        factors.append(factor[tuple(None if axis in gained else slice(None) for axis in range(rank))])
    return reductions.total(factors[0] * factors[1] * factors[2], axes[3])


def convolution(
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    """The weights of each group of channels times the matrix of all windows."""
    if transposed:
        raise Unfollowed("is not covered for transposed convolutions")
    kernel = weight.shape[2:]
    windows = x.moved(lambda rows: _windows(rows, kernel, stride, padding, dilation))
    batch, outputs, grid = x.shape[0], weight.shape[0], windows.shape[-len(kernel) :]
    inner = math.prod(weight.shape[1:])
    result = weight.reshape(groups, outputs // groups, inner) @ windows.reshape(batch, groups, inner, math.prod(grid))
    result = result.reshape(batch, outputs, *grid)
    return result if bias is None else result + bias.reshape(outputs, *[1] * len(grid))


def _windows(
    rows: np.ndarray, kernel: Sequence[int], stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]
) -> np.ndarray:
    """From (draws, batch, channels, *space) to (draws, batch, channels, *kernel, *grid)."""
    rank = len(kernel)
    if set(kernel) == set(stride) == {1} and not any(padding):
        return rows.reshape(*rows.shape[:3], *kernel, *rows.shape[3:])
    steps, margins, gaps = (np.broadcast_to(each, rank).tolist() for each in (stride, padding, dilation))
    if any(margins):
        rows = np.pad(rows, [(0, 0)] * 3 + [(margin, margin) for margin in margins])
    spans = [(length - 1) * gap + 1 for length, gap in zip(kernel, gaps, strict=True)]
    last_axes = tuple(range(-rank, 0))
    thinned: tuple = (..., *(slice(None, None, step) for step in (*steps, *gaps)))
    windows = sliding_window_view(rows, tuple(spans), last_axes)[thinned]
    return np.moveaxis(windows, last_axes, range(3, 3 + rank))
