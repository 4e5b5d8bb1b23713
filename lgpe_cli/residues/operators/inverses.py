"""Inverses of matrices, which are rational functions of the entries."""

import math
from dataclasses import replace

import numpy as np
from flint import nmod_mat

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues.domains import Partial
from lgpe_cli.residues.refusal import Unfollowed
from lgpe_cli.residues.values import Value, derived

_MONTGOMERY_BITS = 64


def inverse(x: Value, check_errors: bool = False) -> tuple[Value, np.ndarray]:
    """The inverses, and PyTorch's code for success."""
    if x.special is not None:
        raise Unfollowed("inverts a matrix with an entry that is not finite")
    n, count = x.shape[-1], math.prod(x.shape[:-2])
    entries = x.height.summed(n)  # A determinant is a sum of fewer than nⁿ products of n entries.
    x.run.compared.note(count, entries.multiplied(n))
    stacks = x.residues.reshape(len(x.residues), count, n, n)
    inverses = [[_inverse(matrix, p) for matrix in stack] for stack, p in zip(stacks, x.run.draws.primes, strict=True)]
    singular = np.array([[matrix is None for matrix in stack] for stack in inverses])
    if singular.all(0).any():
        raise Unfollowed("inverts a singular matrix")
    if singular.any():
        raise Unlucky
    result = derived([x], np.array(inverses, np.int64).reshape(x.residues.shape), entries.inverted(count * n))
    return replace(result, partial=Partial.NO if x.fixed else Partial.HIDDEN), np.zeros(x.shape[:-2], np.int32)


def solve(a: Value, b: Value, left: bool = True, check_errors: bool = False) -> tuple[Value, None, None, np.ndarray]:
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
