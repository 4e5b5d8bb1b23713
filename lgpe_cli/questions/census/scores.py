"""The best that any model can do on targets if it gives one answer to each class of a test.

`best_scores` takes targets as they come. Each of the other functions takes one target, known for every item.
"""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.reals import is_fraction

_LARGEST = 1e150  # Its square is still a float.

Scorer = Callable[[np.ndarray], dict[str, float]]
_Column = tuple[np.ndarray, np.ndarray]
"""Which items have one of the targets, and their values."""


def best_scores(classes: np.ndarray, targets: np.ndarray) -> dict[str, float]:
    """The scores that fit, by name. Tuples are several targets: a score must fit all, and is their mean.

    A missing value, None or NaN, leaves out only itself.

    >>> best_scores(np.array([0, 0, 0, 1]), np.array(["a", "b", None, "b"]))
    {'best_accuracy': 0.6666666666666666, 'best_auc': 0.75}
    """
    return scorer(targets)(classes)


def scorer(targets: np.ndarray | None) -> Scorer:
    """`best_scores` as a function of the classes, which looks through the targets only once."""
    columns = [] if targets is None else _columns(targets)
    distinct = [set(values.tolist()) for _, values in columns]
    are_numbers = list(map(_are_numbers, distinct))
    fitting: dict[Callable[[np.ndarray, np.ndarray], float], list[_Column]] = {}
    if not any(
        numeric and any(map(is_fraction, values)) for numeric, values in zip(are_numbers, distinct, strict=True)
    ):
        coded = fitting[best_accuracy] = [(known, label_codes(values, len(values))) for known, values in columns]
        # A target that shows only one class has no AUC. As in OGB, the mean leaves it out.
        if max(map(len, distinct), default=0) == 2:
            fitting[best_auc] = [column for column, values in zip(coded, distinct, strict=True) if len(values) == 2]
    if all(are_numbers):
        fitting[best_mae] = fitting[best_rmse] = [(known, values.astype(float)) for known, values in columns]
    return lambda classes: {
        score.__name__: fmean(score(classes[known], values) for known, values in own)
        for score, own in fitting.items()
        if own
    }


def shown(name: str, score: float) -> float:
    """As a table has it: a share to six places, or an error to six digits."""
    return float(f"{score:.6g}") if name in ("best_mae", "best_rmse") else round(score, 6)


def best_accuracy(classes: np.ndarray, targets: np.ndarray) -> float:
    """The accuracy of naming each class's commonest target."""
    joint = number(classes, _codes(targets))[0]
    best = np.zeros(classes.max() + 1, np.int64)
    np.maximum.at(best, classes, np.bincount(joint)[joint])
    return float(best.sum() / len(classes))


def best_auc(classes: np.ndarray, targets: np.ndarray) -> float:
    """For targets of two kinds, the area under the ROC curve of ranking the classes by their share of one kind.

    A tie counts half. It does not matter which kind is called positive.
    """
    codes = _codes(targets)
    positive = codes == codes[0]
    shares = np.bincount(classes, positive)[classes] / np.bincount(classes)[classes]
    rank = np.unique(shares, return_inverse=True)[1]
    positives, negatives = np.bincount(rank, positive), np.bincount(rank, ~positive)
    beaten = negatives.cumsum() - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def best_mae(classes: np.ndarray, targets: np.ndarray) -> float:
    """The mean absolute error of naming each class's median target.

    >>> best_mae(np.array([0, 0, 0, 1]), np.array([0.5, 1.0, 4.5, 9.0]))
    1.0
    """
    return float(np.abs(_from_median(classes, targets)).mean())


def best_rmse(classes: np.ndarray, targets: np.ndarray) -> float:
    """The root mean squared error of naming each class's mean target."""
    values = _from_median(classes, targets)  # So that equal targets give exactly 0.
    means = np.bincount(classes, values)[classes] / np.bincount(classes)[classes]
    return float(np.sqrt(np.mean((values - means) ** 2)))


def _from_median(classes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each target less a median of its class."""
    values = targets.astype(float)
    order = np.lexsort((values, classes))
    sizes = np.bincount(classes)
    middle = pointers(sizes)[classes] + sizes[classes] // 2
    return values - values[order][middle]


def _codes(targets: np.ndarray) -> np.ndarray:
    return targets if targets.dtype.kind == "i" else label_codes(targets, len(targets))


def _columns(targets: np.ndarray) -> list[_Column]:
    """Each target that some item has."""
    rows = targets.tolist()
    widths = {len(row) if isinstance(row, tuple | list) else 0 for row in rows if not _is_missing(row)}
    width = widths.pop() if len(widths) == 1 else 0
    columns = zip(*([None] * width if _is_missing(row) else row for row in rows), strict=True) if width else [rows]
    found = []
    for column in columns:
        known = np.array([not _is_missing(value) for value in column], bool)
        if known.any():
            found.append((known, np.fromiter(column, object)[known]))
    return found


def _is_missing(value: Any) -> bool:
    return value is None or value != value


def _are_numbers(values: set[Any]) -> bool:
    return all(isinstance(value, int | float) and abs(value) < _LARGEST for value in values)
