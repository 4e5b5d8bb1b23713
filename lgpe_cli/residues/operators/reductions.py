"""Sums, maxima, moments and ranks: over groups of entries, and along axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.residues import kernels
from lgpe_cli.residues.bound import Sign, inherited_partiality
from lgpe_cli.residues.draws import contiguous, flat_by_draw
from lgpe_cli.residues.operators import arithmetic, decisions, functions
from lgpe_cli.residues.stops import UnsupportedOperation
from lgpe_cli.residues.values import ExactValue, broadcast_together, concatenate_entries, derived_from, select_by_mask

# Over groups. `members` is one row of entries, and `group_index` gives the group of each, from 0 up to `count` − 1.

GroupReduction = Callable[[ExactValue, np.ndarray, int], ExactValue]


def group_sum(members: ExactValue, group_index: np.ndarray, count: int) -> ExactValue:
    residues = kernels.group_sums(flat_by_draw(members.residues), group_index, count, members.fields)
    special = None if members.special is None else np.bincount(group_index, members.special, count)
    return _sums(members, residues, len(group_index), special)


def group_sum_of_rows(table: ExactValue, rows: np.ndarray, group_index: np.ndarray, count: int) -> ExactValue:
    """`group_sum` for members that are these rows of a finite table, without laying them out."""
    residues = kernels.row_sums(contiguous(table.residues), rows, group_index, count, table.fields)
    return _sums(table, residues, len(group_index))


def _sums(members: ExactValue, residues: np.ndarray, terms: int, special: np.ndarray | None = None) -> ExactValue:
    sign = members.sign
    if sign is Sign.POSITIVE and not residues[0].all():  # An empty group has the sum 0.
        sign = Sign.NOT_NEGATIVE
    return derived_from([members], residues, members.height.summed(terms), special, sign)


def group_mean(members: ExactValue, group_index: np.ndarray, count: int) -> ExactValue:
    sizes = np.bincount(group_index, minlength=count)
    alike = count > 0 and sizes.min() == sizes.max()
    return group_sum(members, group_index, count) / members.as_value(sizes[0] if alike else sizes)


def group_product(members: ExactValue, group_index: np.ndarray, count: int) -> ExactValue:
    if members.special is not None:
        raise UnsupportedOperation("multiplies many entries among which one is not finite")
    residues = kernels.group_products(flat_by_draw(members.residues), group_index, count, members.fields)
    return derived_from([members], residues, members.height.multiplied(int(np.bincount(group_index).max(initial=1))))


def group_max(members: ExactValue, group_index: np.ndarray, count: int) -> ExactValue:
    """A random function of each group's *set* of values, or the value itself if there is only one.

    A maximum of the residues would throw away differences that other weights bring to the top.
    """
    finite = np.flatnonzero(members.specials() == 0)
    numbers, distinct_count = number(group_index[finite], *members.comparable()[:, finite])
    distinct = np.full(distinct_count, -1)
    distinct[numbers] = finite
    distinct = distinct[distinct >= 0]
    values, group_of_value = members[distinct], group_index[distinct]
    sizes = np.bincount(group_of_value, minlength=count)
    of_set = group_sum(values.image("member"), group_of_value, count).image("largest")
    result = select_by_mask(sizes == 1, group_sum(values, group_of_value, count), of_set)
    special = np.where(sizes == 0, -np.inf, 0)
    if members.special is not None:
        above = np.bincount(group_index, np.maximum(members.special, 0), count)
        special = np.where(above == 0, special, above)
    return derived_from([result], result.residues, result.height, special)


def group_min(members: ExactValue, group_index: np.ndarray, count: int) -> ExactValue:
    return -group_max(-members, group_index, count)


GROUP_REDUCTIONS: dict[str, GroupReduction] = {
    "sum": group_sum,
    "add": group_sum,
    "mean": group_mean,
    "prod": group_product,
    "multiply": group_product,
    "amax": group_max,
    "max": group_max,
    "amin": group_min,
    "min": group_min,
}


# Along axes.

Axes = int | Sequence[int] | None


def along(reduction: GroupReduction) -> Callable[..., ExactValue]:
    """The rule that reduces the axes `dim`, or all of them."""

    def rule(x: ExactValue, dim: Axes = None, keepdim: bool = False, dtype: torch.dtype | None = None) -> ExactValue:
        x = x.as_value(decisions.cast(x, dtype))
        axes = _axes(x, dim)
        kept = [1 if axis in axes else length for axis, length in enumerate(x.shape)]
        count = math.prod(kept)
        group_index = contiguous(np.broadcast_to(np.arange(count).reshape(kept), x.shape)).ravel()
        shape = kept if keepdim else [length for axis, length in enumerate(x.shape) if axis not in axes]
        return reduction(x.reshape(x.entries), group_index, count).reshape(*shape)

    return rule


total = along(group_sum)
mean = along(group_mean)
largest = along(group_max)
smallest = along(group_min)


def pairwise(reduction: GroupReduction) -> Callable[[ExactValue, ExactValue], ExactValue]:
    def rule(x: ExactValue, other: ExactValue) -> ExactValue:
        a, b = broadcast_together(x, other)
        return reduction(concatenate_entries([a, b]), np.tile(np.arange(a.entries), 2), a.entries).reshape(*a.shape)

    return rule


def with_position(reduction: GroupReduction) -> Callable[..., ExactValue | tuple[ExactValue, None]]:
    """`max` and `min`, which along an axis also give a position that cannot be followed."""

    def rule(x: ExactValue, dim: int | None = None, keepdim: bool = False) -> ExactValue | tuple[ExactValue, None]:
        values = along(reduction)(x, dim, keepdim)
        return values if dim is None else (values, None)

    return rule


def clamp(x: ExactValue, low: ExactValue | float | None = None, high: ExactValue | float | None = None) -> ExactValue:
    if not isinstance(low, ExactValue) and not isinstance(high, ExactValue):
        return functions.pointwise("clamp")(x, low, high)
    if low is not None:
        x = pairwise(group_max)(x, x.as_value(low))
    if high is not None:
        x = pairwise(group_min)(x, x.as_value(high))
    return x


def any_true(x: ExactValue, dim: Axes = None, keepdim: bool = False) -> ExactValue:
    count = total(decisions.truth(x), dim, keepdim)
    return x.as_value(~count.equals_zero()) if count.fixed else decisions.truth(count)


def all_true(x: ExactValue, dim: Axes = None, keepdim: bool = False) -> ExactValue:
    return 1 - any_true(replace(decisions.negation(x), dtype=torch.bool), dim, keepdim)


def variance(x: ExactValue, dim: Axes = None, correction: float | None = None, keepdim: bool = False) -> ExactValue:
    terms = math.prod(x.shape[axis] for axis in _axes(x, dim))
    centred = x - mean(x, dim, keepdim=True)
    return total(centred * centred, dim, keepdim) / max(0, terms - (1 if correction is None else correction))


def deviation(x: ExactValue, dim: Axes = None, correction: float | None = None, keepdim: bool = False) -> ExactValue:
    return power_of_positive(variance(x, dim, correction, keepdim), 0.5)


def with_mean(spread: Callable[..., ExactValue]) -> Callable[..., tuple[ExactValue, ExactValue]]:
    def rule(x: ExactValue, dim: Axes = None, correction: float | None = None, keepdim: bool = False) -> Any:
        return spread(x, dim, correction, keepdim), mean(x, dim, keepdim)

    return rule


def norm(x: ExactValue, order: float = 2, dim: Axes = None, keepdim: bool = False, dtype: Any = None) -> ExactValue:
    if order == 0:
        return replace(total(decisions.truth(x), dim, keepdim), learned=not x.exact)  # The floats count noise too.
    magnitudes = x if order == 2 else functions.pointwise("abs")(x)
    if math.isinf(order):
        return (largest if order > 0 else smallest)(magnitudes, dim, keepdim)
    return power_of_positive(total(arithmetic.power(magnitudes, order), dim, keepdim), 1 / order)


def distances(x: ExactValue, y: ExactValue, order: float = 2, compute_mode: int | None = None) -> ExactValue:
    return norm(x[..., None, :] - y[..., None, :, :], order, -1)


def log_sum_exp(x: ExactValue, dim: Axes, keepdim: bool = False) -> ExactValue:
    return functions.pointwise("log")(total(functions.pointwise("exp")(x), dim, keepdim))


def power_of_positive(x: ExactValue, exponent: float) -> ExactValue:
    """A power of what no weights make negative, and so never undefined."""
    result = arithmetic.power(x, exponent)
    return replace(
        result, partial=inherited_partiality(x.partial), proved_sign=max(result.proved_sign, Sign.NOT_NEGATIVE)
    )


def trace(x: ExactValue) -> ExactValue:
    diagonal = np.arange(min(x.shape))
    return total(x[diagonal, diagonal])


def running_total(x: ExactValue, dim: int, dtype: torch.dtype | None = None) -> ExactValue:
    x = x.as_value(decisions.cast(x, dtype))
    if not x.ndim or not x.entries:
        return x
    axis = dim % x.ndim
    rows = contiguous(np.moveaxis(x.residues, axis + 1, -1))
    sums = kernels.running_sums(rows.reshape(len(rows), -1, x.shape[axis]), x.fields).reshape(rows.shape)
    special = None if x.special is None else x.special.cumsum(axis)
    return derived_from([x], np.moveaxis(sums, -1, axis + 1), x.height.summed(x.shape[axis]), special)


def sort(x: ExactValue, dim: int = -1, descending: bool = False, stable: bool | None = None) -> tuple[ExactValue, None]:
    return top(x, x.shape[dim], dim, descending)


def top(
    x: ExactValue, k: int, dim: int = -1, descending: bool = True, in_order: bool = True
) -> tuple[ExactValue, None]:
    if not in_order:
        raise UnsupportedOperation("is covered only with sorted=True")
    ranks = np.arange(x.shape[dim])
    return _ranked(x, dim, (ranks[::-1] if descending else ranks)[:k]), None


def kth(x: ExactValue, k: int, dim: int = -1, keepdim: bool = False) -> tuple[ExactValue, None]:
    values = _ranked(x, dim, np.array([k - 1]))
    return (values if keepdim else total(values, dim)), None


def median(x: ExactValue, dim: int | None = None, keepdim: bool = False) -> ExactValue | tuple[ExactValue, None]:
    if dim is None:
        return kth(x.reshape(x.entries), (x.entries + 1) // 2)[0]
    return kth(x, (x.shape[dim] + 1) // 2, dim, keepdim)


def _ranked(x: ExactValue, dim: int, ranks: np.ndarray) -> ExactValue:
    """The values of these ranks along an axis: each a random function of its rank and of the multiset."""
    if x.special is not None:
        raise UnsupportedOperation("ranks entries among which one is not finite")
    functions.require_visible_domain(x)
    shape = [1] * x.ndim
    shape[dim] = len(ranks)
    return functions.random_function_of_pair(
        "rank", total(x.image("member"), dim, keepdim=True), x.as_value(ranks.reshape(shape))
    )


def _axes(x: ExactValue, dim: Axes) -> set[int]:
    """As in PyTorch, an empty list means all axes."""
    given = [dim] if isinstance(dim, int) else dim
    return {axis % x.ndim for axis in given} if given and x.ndim else set(range(x.ndim))
