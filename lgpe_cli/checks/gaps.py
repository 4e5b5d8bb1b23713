"""How far apart the outputs of two runs are, and whether that is more than rounding."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lgpe_cli.models.outputs import GraphOutputs, Output

ROUNDING = 1e-5
"""Up to this share of the output, a change may come from constants that were rounded to float32."""
SMALLEST_CHANGE = 1e-9

_BEYOND_ANY_ROUNDING = 1e-3
_HUGE = 1000


@dataclass(frozen=True)
class Gap:
    """How far the outputs of a trial are from agreeing, in the output where they are furthest."""

    size: float = 0
    scale: float = 1
    """The largest entry of that output, less any large constant."""
    unit: float = 1
    output: str = ""
    ways: Mapping[str, str] = field(default_factory=dict)
    """For each output, the way in which it comes closest to agreeing."""

    @property
    def share(self) -> float:
        return self.size / self.scale if self.size > SMALLEST_CHANGE * self.unit else 0

    @property
    def is_plain(self) -> bool:
        """Whether it is beyond any rounding, and beyond the tolerance that a user's own test would have."""
        return self.size > _BEYOND_ANY_ROUNDING * max(self.scale, self.unit)


def largest_difference(outputs: Sequence[Output], first: GraphOutputs, second: GraphOutputs) -> Gap:
    """Between outputs that should simply be equal. NaN equals NaN here, and is infinitely far from all else."""
    gaps = []
    for output, a, b in zip(outputs, first, second, strict=True):
        alike = a.shape == b.shape and np.array_equal(np.isfinite(a), np.isfinite(b))
        size = np.abs(finite_part(a) - finite_part(b)).max(initial=0) if alike else np.inf
        gaps.append(Gap(float(size), scale_of(output, a), output.unit))
        for small_a, small_b in without_huge_entries(output, finite_part(a), finite_part(b)):
            gaps.append(Gap(float(np.abs(small_a - small_b).max()), scale_of(output, small_a, least=1), output.unit))
    return max(gaps, key=lambda gap: (gap.share, gap.size))


def largest_in_batch(outputs: Sequence[Output], first: Sequence[GraphOutputs], second: Sequence[GraphOutputs]) -> Gap:
    """The `largest_difference` of any graph, between two runs of one batch."""
    gaps = (largest_difference(outputs, a, b) for a, b in zip(first, second, strict=True))
    return max(gaps, key=lambda gap: gap.share)


def without_huge_entries(output: Output, a: np.ndarray, b: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows of two runs, with 0 for the entries that are far larger than the rest, and the same in both runs.

    Beside a mask of −10⁹, or an energy of 10⁶, a fault in a probability would pass for rounding.
    """
    if a.shape != b.shape or scale_of(output, a) < _HUGE * output.unit:
        return
    sizes = np.unique(np.maximum(np.abs(a), output.unit))
    for below_a_jump in sizes[:-1][sizes[1:] > _HUGE * sizes[:-1]]:
        huge_in_a, huge_in_b = (np.abs(rows) > _HUGE**0.5 * below_a_jump for rows in (a, b))
        of_a, of_b = np.sort(a[huge_in_a]), np.sort(b[huge_in_b])
        if len(of_a) == len(of_b) and np.allclose(of_a, of_b, rtol=ROUNDING, atol=0):
            yield np.where(huge_in_a, 0, a), np.where(huge_in_b, 0, b)


def finite_part(rows: np.ndarray) -> np.ndarray:
    """With 0 in place of NaN and ∞."""
    return np.nan_to_num(rows, nan=0, posinf=0, neginf=0) if rows.dtype.kind == "f" else rows


def scale_of(output: Output, rows: np.ndarray, least: float = SMALLEST_CHANGE) -> float:
    """The largest entry, but at least so many units."""
    return float(np.abs(finite_part(rows)).max(initial=least * output.unit))
