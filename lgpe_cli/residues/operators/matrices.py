"""Products of matrices, convolutions and inverses. All are rational functions of the entries, and so exact."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from flint import nmod_mat
from numpy.lib.stride_tricks import sliding_window_view

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues import kernels
from lgpe_cli.residues.bound import Partiality
from lgpe_cli.residues.draws import contiguous
from lgpe_cli.residues.operators import arithmetic, reductions
from lgpe_cli.residues.operators.sparse import SparseEntries, dense
from lgpe_cli.residues.stops import UnsupportedOperation
from lgpe_cli.residues.values import ExactValue, derived_from

Matrix = ExactValue | SparseEntries


def product(a: Matrix, b: Matrix) -> ExactValue:
    """a @ b. A sparse matrix beside a dense one costs time and memory only for its entries."""
    if isinstance(b, ExactValue) and b.ndim == 1:
        return product(a, b[:, None])[..., 0]
    if isinstance(a, SparseEntries) and a.is_matrix and isinstance(b, ExactValue):
        return a.times(b)
    if isinstance(b, SparseEntries) and b.is_matrix and isinstance(a, ExactValue):
        return b.transposed().times(a.transposed()).transposed()
    return dense(a) @ dense(b)


def add_product(x: Matrix, a: Matrix, b: Matrix, beta: float = 1, alpha: float = 1) -> ExactValue:
    """β·x + α·(a @ b). With β = 0, PyTorch does not read x."""
    result = arithmetic.scaled(product(a, b), alpha)
    return result + arithmetic.scaled(dense(x), beta) if beta else result


def reduced_product(a: SparseEntries, b: ExactValue, reduce: str) -> tuple[ExactValue, None]:
    return a.times(b, reduce), None


def sums_of_rows(a: ExactValue, b: ExactValue, a_rows: np.ndarray, b_rows: np.ndarray) -> ExactValue:
    """`(a[a_rows] * b[b_rows]).sum(1)` for two finite tables, without laying out those rows."""
    residues = kernels.row_dots(*map(contiguous, (a.residues, b.residues, a_rows, b_rows)), a.fields)
    return derived_from([a, b], residues, a.height.times(b.height).summed(a_rows.shape[1]))


def dot(a: ExactValue, b: ExactValue) -> ExactValue:
    return reductions.total(a * b)


def trilinear(a: ExactValue, b: ExactValue, c: ExactValue, *axes: Any) -> ExactValue:
    """What `nn.Bilinear` calls: each factor gains the axes of its list, and the fourth list is summed over."""
    rank = a.ndim + len(axes[0])
    factors = []
    for factor, added in zip((a, b, c), axes, strict=False):
        gained = {axis % rank for axis in added}
        factors.append(factor[tuple(None if axis in gained else slice(None) for axis in range(rank))])
    return reductions.total(factors[0] * factors[1] * factors[2], axes[3])


def convolution(
    x: ExactValue,
    weight: ExactValue,
    bias: ExactValue | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> ExactValue:
    """The weights of each group of channels times the matrix of all windows."""
    if transposed:
        raise UnsupportedOperation("is not covered for transposed convolutions")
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


# Inverses.

_MONTGOMERY_BITS = 64


def inverse(x: ExactValue, check_errors: bool = False) -> tuple[ExactValue, np.ndarray]:
    """The inverses, and PyTorch's code for success."""
    if x.special is not None:
        raise UnsupportedOperation("inverts a matrix with an entry that is not finite")
    n, count = x.shape[-1], math.prod(x.shape[:-2])
    entries = x.height.summed(n)  # A determinant is a sum of fewer than nⁿ products of n entries.
    x.run.compared.note(count, entries.multiplied(n))
    stacks = x.residues.reshape(len(x.residues), count, n, n)
    inverses = [[_inverse(matrix, p) for matrix in stack] for stack, p in zip(stacks, x.run.draws.primes, strict=True)]
    singular = np.array([[matrix is None for matrix in stack] for stack in inverses])
    if singular.all(0).any():
        raise UnsupportedOperation("inverts a singular matrix")
    if singular.any():
        raise Unlucky
    result = derived_from([x], np.array(inverses, np.int64).reshape(x.residues.shape), entries.inverted(count * n))
    return replace(result, partial=Partiality.NO if x.fixed else Partiality.HIDDEN), np.zeros(x.shape[:-2], np.int32)


def solve(
    a: ExactValue, b: ExactValue, left: bool = True, check_errors: bool = False
) -> tuple[ExactValue, None, None, np.ndarray]:
    inverted, success = inverse(a)
    if b.ndim == 1 or b.shape == a.shape[:-1]:
        return (inverted @ b[..., None])[..., 0], None, None, success
    return (inverted @ b if left else b @ inverted), None, None, success


def _inverse(matrix: np.ndarray, p: int) -> list[int] | None:
    """The entries of the inverse, or None. In Montgomery's form M is M·R, so its inverse lacks a factor R²."""
    try:
        inverted = nmod_mat(len(matrix), len(matrix), matrix.ravel().tolist(), p).inv()
    except ZeroDivisionError:
        return None
    return [int(entry) for entry in (inverted * pow(2, 2 * _MONTGOMERY_BITS, p)).entries()]
