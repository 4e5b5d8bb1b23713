"""Reducing each group of entries to one value: what sums over an axis and scatters have in common.

In each function, `members` is one row of entries, and `groups` gives the number of each one's group, below `count`.
"""

from collections.abc import Callable

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.residues import kernels
from lgpe_cli.residues.domains import Sign
from lgpe_cli.residues.draws import contiguous, flat
from lgpe_cli.residues.refusal import Unfollowed
from lgpe_cli.residues.values import Value, chosen, derived

Reduction = Callable[[Value, np.ndarray, int], Value]


def total(members: Value, groups: np.ndarray, count: int) -> Value:
    residues = kernels.group_sums(flat(members.residues), groups, count, members.fields)
    special = None if members.special is None else np.bincount(groups, members.special, count)
    return _sums(members, residues, len(groups), special)


def total_of_rows(table: Value, rows: np.ndarray, groups: np.ndarray, count: int) -> Value:
    """The same for members that are these rows of a finite table, which are never laid out."""
    return _sums(table, kernels.row_sums(contiguous(table.residues), rows, groups, count, table.fields), len(groups))


def _sums(members: Value, residues: np.ndarray, terms: int, special: np.ndarray | None = None) -> Value:
    sign = members.sign
    if sign is Sign.POSITIVE and not residues[0].all():  # An empty group has the sum 0.
        sign = Sign.NOT_NEGATIVE
    return derived([members], residues, members.height.summed(terms), special, sign)


def mean(members: Value, groups: np.ndarray, count: int) -> Value:
    sizes = np.bincount(groups, minlength=count)
    alike = count > 0 and sizes.min() == sizes.max()
    return total(members, groups, count) / members.lift(sizes[0] if alike else sizes)


def product(members: Value, groups: np.ndarray, count: int) -> Value:
    if members.special is not None:
        raise Unfollowed("multiplies many entries among which one is not finite")
    residues = kernels.group_products(flat(members.residues), groups, count, members.fields)
    return derived([members], residues, members.height.multiplied(int(np.bincount(groups).max(initial=1))))


def largest(members: Value, groups: np.ndarray, count: int) -> Value:
    """A random function of each group's *set* of values, or the value itself if there is only one.

    A maximum of the residues would throw away differences that other weights bring to the top.
    """
    finite = np.flatnonzero(members.specials() == 0)
    colours, different = number(groups[finite], *members.words()[:, finite])
    distinct = np.full(different, -1)
    distinct[colours] = finite
    distinct = distinct[distinct >= 0]
    values, homes = members[distinct], groups[distinct]
    sizes = np.bincount(homes, minlength=count)
    of_set = total(values.image("member"), homes, count).image("largest")
    result = chosen(sizes == 1, total(values, homes, count), of_set)
    special = np.where(sizes == 0, -np.inf, 0)
    if members.special is not None:
        above = np.bincount(groups, np.maximum(members.special, 0), count)
        special = np.where(above == 0, special, above)
    return derived([result], result.residues, result.height, special)


def smallest(members: Value, groups: np.ndarray, count: int) -> Value:
    return -largest(-members, groups, count)


BY_NAME: dict[str, Reduction] = {
    "sum": total,
    "add": total,
    "mean": mean,
    "prod": product,
    "multiply": product,
    "amax": largest,
    "max": largest,
    "amin": smallest,
    "min": smallest,
}
