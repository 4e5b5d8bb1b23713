"""The T² statistics of the paired comparison. Each takes two sets of embeddings, with a row for each relabelling."""

from dataclasses import dataclass

import numpy as np

THRESHOLD = 72.34
_ROUNDING_UNITS = 4


def pseudoinverse(a: np.ndarray, b: np.ndarray) -> float:
    """BREC's statistic mean(D)ᵀ pinv(cov(D)) mean(D) for D = a − b, in the precision of the embeddings.

    It is blind to any difference outside the span of the noise, and so is 0 for a model that has no noise.
    """
    d = a - b
    d = np.ldexp(d, -np.frexp(np.abs(d).max())[1])  # An exact change of scale, lest the covariance overflow.
    mean, covariance = d.mean(0), np.cov(d.T, dtype=d.dtype)
    return float(mean @ np.linalg.pinv(covariance, rtol=len(mean) * np.finfo(d.dtype).eps) @ mean)


def floored(a: np.ndarray, b: np.ndarray) -> float:
    """The same with the inverse of cov(D) + s²I, where s² is the mean variance plus that of rounding the embeddings.

    A difference counts in every direction, but only if it stands above the noise of a typical one.
    """
    size = float(max(np.abs(a).max(), np.abs(b).max()))
    if size == 0:
        return 0.0
    rounding = _ROUNDING_UNITS * float(np.finfo(a.dtype).eps)
    d = (a.astype(np.float64) - b) / size
    mean, covariance = d.mean(0), np.cov(d.T)
    floor = covariance.diagonal().mean() + rounding**2
    return float(mean @ np.linalg.solve(covariance + floor * np.eye(len(mean)), mean))


@dataclass(frozen=True)
class Judgement:
    t2: float
    t2_reliability: float
    distinguished: bool
    missed: bool
    """Whether the published statistic overlooked a difference that the floored one finds."""

    @property
    def reliable(self) -> bool:
        return self.t2_reliability < THRESHOLD


def judge(pair: tuple[np.ndarray, np.ndarray], same: tuple[np.ndarray, np.ndarray], published: bool) -> Judgement:
    """The verdict from the embeddings of two graphs, and of two sets of relabellings of one.

    BREC counts a pair even if the reliability check fails. We do not.
    """
    t2, control = floored(*pair), floored(*same)
    ours = t2 > THRESHOLD > control
    if not published:
        return Judgement(t2, control, ours, False)
    t2, control = pseudoinverse(*pair), pseudoinverse(*same)
    theirs = t2 > THRESHOLD and not np.isclose(t2, control, atol=1e-6)
    return Judgement(t2, control, bool(theirs), ours and not theirs)
