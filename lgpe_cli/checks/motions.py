"""The ways in which an output may follow a turn or a shift of the positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, takewhile

import numpy as np

from lgpe_cli.checks.comparison import Arithmetic
from lgpe_cli.checks.gaps import ROUNDING
from lgpe_cli.models.outputs import Output, RowKind

_SIX_ENTRIES = {
    "Voigt's notation": np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]]),
    "VASP's order": np.array([[0, 3, 5], [3, 1, 4], [5, 4, 2]]),
    "LAMMPS's order": np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]]),
    "their upper triangles": np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]]),
    "their lower triangles": np.array([[0, 1, 3], [1, 2, 4], [3, 4, 5]]),
}
"""Where each entry of a symmetric matrix, such as a stress, stands among its six."""
_SHEARS = {"": 1, ", with doubled shears": 2}
"""A strain has twice the entries off the diagonal. This factor on the diagonal makes up for that."""
_SHORTENED_TENSORS = ((6, 6), (3, 6), (6, 3))
"""The shapes of an elastic and of a piezoelectric tensor."""
_TENSORS = {1: "vectors", 2: "matrices"}
BY_SOME_MAP = "turns by one orthogonal map"
MOST_GRAPHS_FOR_ONE_MAP = 1000


@dataclass(frozen=True)
class RigidMotion:
    """x ↦ matrix·x / denominator + shift. A vector gets no shift."""

    participle: str
    matrix: np.ndarray
    denominator: int
    shift: np.ndarray
    scalar_outputs: frozenset[str] = frozenset()
    """The outputs that must simply stay."""

    @property
    def dimension(self) -> int:
        return len(self.matrix)


def turns_along(
    motion: RigidMotion, output: Output, before: np.ndarray, after: np.ndarray, numbers: Arithmetic
) -> Mapping[str, np.ndarray]:
    """The distances from staying, and from each way of turning that the output's shape allows."""
    ways = {"stays": numbers.distance(before, after)}
    if before.shape != after.shape or output.name in motion.scalar_outputs or not ways["stays"].any():
        return ways
    dimension = motion.dimension
    changing = _changing_channels(output, before, ways["stays"], numbers)
    row_shape = (dimension,) if _may_be_flat_points(output, before, dimension) else output.row_shape
    if numbers.prime:  # Python's own integers do not overflow.
        before, after = before.astype(object), after.astype(object)

    def from_turning(lengths: Sequence[int], axes: range) -> np.ndarray:
        return _distance_from_turned(motion, before.reshape(-1, *lengths), after.reshape(-1, *lengths), axes, numbers)

    if dimension == 3 and (row_shape[-1:] == (6,) or changing.sum() == 6):  # A stress may stand beside an energy.
        first, second = (rows if row_shape[-1:] == (6,) else rows[:, changing] for rows in (before, after))
        ways |= _by_six_entries(motion, "matrices", first.reshape(-1, 6), second.reshape(-1, 6), numbers)
    if dimension == 3 and row_shape[-1:] == (5,):
        ways |= _by_six_entries(motion, "traceless matrices", before.reshape(-1, 5), after.reshape(-1, 5), numbers)
    if dimension == 3 and row_shape[-2:] in _SHORTENED_TENSORS:
        first, second = (rows.reshape(-1, *row_shape[-2:]) for rows in (before, after))
        ways |= _by_six_entries(motion, "tensors", first, second, numbers)
    rank = len(list(takewhile(lambda length: length == dimension, reversed(row_shape))))
    for count in sorted({1, min(2, rank), rank}) if rank else ():
        ways[f"turns as {_TENSORS.get(count, 'tensors')}"] = from_turning([dimension] * count, range(-count, 0))
    if row_shape[-2:-1] == (dimension,):  # PaiNN keeps its channels on the last axis.
        ways["turns as columns"] = from_turning(row_shape[-2:], range(-2, -1))
        # Whole vectors in the order of memory, but cut by the rows: `reshape` has stood in for `transpose`.
        rounding = 0 if numbers.prime else ROUNDING * np.abs(before).max()
        if row_shape[-1] % dimension and from_turning([dimension], range(-1, 0)).max() <= rounding:
            return ways
    if rank:
        return ways
    if numbers.prime is None:
        ways[BY_SOME_MAP] = _distance_from_orthogonal(before[:, changing], after[:, changing])
    elif before.size * len(before) <= 2**18:
        ways[BY_SOME_MAP] = numbers.distance(before @ before.T, after @ after.T)
    return ways


def _distance_from_turned(
    motion: RigidMotion, before: np.ndarray, after: np.ndarray, axes: range, numbers: Arithmetic
) -> np.ndarray:
    """For tensors that turn on each of these axes."""
    matrix, scale = motion.matrix.astype(before.dtype), motion.denominator ** len(axes)
    for axis in axes:
        before = (before.swapaxes(axis, -1) @ matrix.T).swapaxes(axis, -1)
    return numbers.distance(before, scale * after) / scale


def _by_six_entries(
    motion: RigidMotion, kind: str, before: np.ndarray, after: np.ndarray, numbers: Arithmetic
) -> dict[str, np.ndarray]:
    """For a list of tensors in which each axis of length 6 stands for the two axes of a symmetric matrix.

    An axis of length 5 leaves out zz, as a quadrupole may, whose trace is 0.
    """

    def in_full(tensors: np.ndarray, places: np.ndarray, diagonal: int) -> np.ndarray:
        for length in tensors.shape[1:]:  # Each axis in turn goes to the end.
            tensors = np.moveaxis(tensors, 1, -1)
            if length == 5:
                zz = -tensors[..., places[0, 0]] - tensors[..., places[1, 1]]
                tensors = np.insert(tensors, places[2, 2], zz, axis=-1)
            if length in (5, 6):
                tensors = tensors[..., places] * np.where(np.eye(3), diagonal, 1)
        return tensors

    ways = {}
    for (notation, places), (remark, diagonal) in product(_SIX_ENTRIES.items(), _SHEARS.items()):
        first, second = in_full(before, places, diagonal), in_full(after, places, diagonal)
        distances = _distance_from_turned(motion, first, second, range(1, first.ndim), numbers)
        ways[f"turns as {kind} in {notation}{remark}"] = distances
    return ways


def _changing_channels(output: Output, before: np.ndarray, distances: np.ndarray, numbers: Arithmetic) -> np.ndarray:
    """Those that move by more than the rounding of their own size."""
    rounding = 0 if numbers.prime else ROUNDING * output.varying_share * np.abs(before).max(axis=0) / 10
    return distances.max(axis=0) > rounding


def _may_be_flat_points(output: Output, rows: np.ndarray, dimension: int) -> bool:
    """Whether the output can be points or vectors after `flatten()`."""
    return output.row_kind is RowKind.OTHER and rows.shape[1] == 1 and len(rows) % dimension == 0


def _distance_from_orthogonal(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Some orthogonal map takes all rows to their images just if it keeps their inner products.

    Leave out the channels that stay: they add the same to both sides, and large ones would drown the rest.
    """
    some_rows = slice(None, None, max(1, len(before) // (4 * MOST_GRAPHS_FOR_ONE_MAP)))
    before, after = before[some_rows], after[some_rows]
    longest = max(np.linalg.norm(rows, axis=1).max(initial=0) for rows in (before, after))
    return np.abs(before @ before.T - after @ after.T) / (longest or 1)


def shifts_along(
    motion: RigidMotion, output: Output, before: np.ndarray, after: np.ndarray, numbers: Arithmetic
) -> Mapping[str, np.ndarray]:
    """The distances from staying; or, if as many channels follow each axis of the shift, from that."""
    if before.shape != after.shape:
        return {"stays": numbers.distance(before, after)}
    if output.store is not None:  # The nodes or arcs of other types have zeros.
        has_row = before.any(axis=1) | after.any(axis=1)
        before, after = before[has_row], after[has_row]
    if _may_be_flat_points(output, before, motion.dimension):
        before, after = (rows.reshape(-1, motion.dimension) for rows in (before, after))
    steps = [0, *map(numbers.number, motion.shift.tolist())]
    by_step = np.array([numbers.distance(before + step, after).max(axis=0, initial=0) for step in steps])
    channels_by_axis = np.bincount(by_step.argmin(axis=0), minlength=len(steps))[1:]
    are_whole_points = (channels_by_axis == channels_by_axis[0]).all()
    return {"stays or moves along": by_step.min(axis=0) if are_whole_points else by_step[0]}
