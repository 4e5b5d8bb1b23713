"""Rows of a few floats, which kernels handle as single vectors of the processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lgpe_cli.support.compiled import loop

_LINE_BYTES = 64


def aligned_rows(count: int, width: int) -> np.ndarray:
    """Rows of zeros that start where the processor's cache lines do. That halves the time of the kernels."""
    spare = np.zeros((count + 1) * width)
    start = _before_line(spare)
    return spare[start : start + count * width].reshape(count, width)


@loop
def _before_line(array: np.ndarray) -> int:
    """How many entries lie before the first cache line. Compiled code finds an address sooner than Python does."""
    return int(-np.int64(array.ctypes.data) % _LINE_BYTES // array.itemsize)


def row_update(width: int) -> Any:
    """For kernels, `update(target, keep, left, right)`: target ← keep·target + left·right, on rows of this width.

    `keep` is a float, and `left` may be one. As a loop, so short a row would cost more in checks for overlap than in
    arithmetic.
    """
    vector = ir.VectorType(ir.DoubleType(), width)
    lanes = ir.VectorType(ir.IntType(32), width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(kind: Any, row: Any) -> Any:
            return builder.bitcast(context.make_array(kind)(context, builder, row).data, vector.as_pointer())

        def as_vector(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return builder.load(address(kind, value), align=8)
            first = builder.insert_element(vector(None), value, lanes.element(0))
            return builder.shuffle_vector(first, first, lanes(None))

        old, keep, left, right = map(as_vector, signature.args, arguments)
        new = builder.fadd(builder.fmul(keep, old), builder.fmul(left, right))
        builder.store(new, address(signature.args[0], arguments[0]), align=8)

    def update(context: Any, target: Any, keep: Any, left: Any, right: Any) -> Any:
        return types.none(target, types.float64, left, right), generate

    return intrinsic(update)
