"""The best that any model can do on targets if it gives one answer to each class of a test.

`best_scores` takes targets as they come. Each of the other functions takes one target, known for every item.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import pointers, recurring
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.reals import is_fraction

SCORES = ("best_accuracy", "best_auc", "best_mae", "best_rmse")
ERRORS = ("best_mae", "best_rmse")
"""The scores of which less is better."""
SHUFFLES = 5
_HEADLINES = ("best_auc", "best_accuracy", "best_mae")
_LARGEST = 1e150  # Its square is still a float.

_Score = Callable[[np.ndarray, np.ndarray], float]
_Column = tuple[np.ndarray, np.ndarray]
"""Which items have one of the targets, and their values."""


def best_scores(classes: np.ndarray, targets: np.ndarray) -> dict[str, float]:
    """The scores that fit, by name. Tuples are several targets: a score must fit all, and is their mean.

    A missing value, None or NaN, leaves out only itself.

    >>> best_scores(np.array([0, 0, 0, 1]), np.array(["a", "b", None, "b"]))
    {'best_accuracy': 0.6666666666666666, 'best_auc': 0.75}
    """
    return Scorer(targets).scores(classes)


def headline_of(names: Collection[str]) -> str | None:
    """Of these scores, the one that the sentence, the picture and the shuffles go by."""
    return next((name for name in _HEADLINES if name in names), None)


class Scorer:
    """Scores any classes of the same items. It looks through their targets only once."""

    def __init__(self, targets: np.ndarray | None, seed: int = 0, first_listings: np.ndarray | None = None) -> None:
        self._first_listings = first_listings
        self._fitting = _fitting_scores([] if targets is None else _columns(targets))
        self._seed = seed
        self.headline = headline_of(self._fitting)

    def scores(self, classes: np.ndarray) -> dict[str, float]:
        return {name: _mean_score(score, columns, classes) for name, (score, columns) in self._fitting.items()}

    def shuffled(self, classes: np.ndarray) -> float | None:
        """The headline score with targets that mean nothing: its mean over shuffles that are the same in each call."""
        if self.headline is None:
            return None
        return _mean_score(self._fitting[self.headline][0], self._shuffled_columns, classes)

    @cached_property
    def _shuffled_columns(self) -> list[_Column]:
        """Each target is shuffled among the items that have it."""
        assert self.headline
        rng, (_, columns) = np.random.default_rng(self._seed), self._fitting[self.headline]
        return [(known, self._shuffled(known, values, rng)) for _ in range(SHUFFLES) for known, values in columns]

    def _shuffled(self, known: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An item that is listed twice with one target keeps one, or else only the real targets would agree."""
        if self._first_listings is None:
            return rng.permutation(values)
        listing = number(self._first_listings[known], _codes(values))[0]
        _, first_of_listing, listing = np.unique(listing, return_index=True, return_inverse=True)
        return rng.permutation(values[first_of_listing])[listing]


def _fitting_scores(columns: list[_Column]) -> dict[str, tuple[_Score, list[_Column]]]:
    """By name, each score that fits all the targets, and the targets as it takes them."""
    distinct = [set(values.tolist()) for _, values in columns]
    are_numbers = list(map(_are_numbers, distinct))
    fitting: dict[_Score, list[_Column]] = {}
    if not any(
        numeric and any(map(is_fraction, values)) for numeric, values in zip(are_numbers, distinct, strict=True)
    ):
        coded = fitting[best_accuracy] = [(known, label_codes(values, len(values))) for known, values in columns]
        if _are_one_hot(columns, distinct):  # They spell one target, and an answer is right only in all of them.
            fitting[best_accuracy] = [(columns[0][0], np.array([values for _, values in columns], int).argmax(axis=0))]
        # A target that shows only one class has no AUC. As in OGB, the mean leaves it out.
        if max(map(len, distinct), default=0) == 2:
            fitting[best_auc] = [column for column, values in zip(coded, distinct, strict=True) if len(values) == 2]
    if all(are_numbers):
        fitting[best_mae] = fitting[best_rmse] = [(known, values.astype(float)) for known, values in columns]
    return {score.__name__: (score, scored_columns) for score, scored_columns in fitting.items() if scored_columns}


def _are_one_hot(columns: list[_Column], distinct: list[set[Any]]) -> bool:
    """Whether several targets are known for the same items, and each of those has a single 1 among zeros."""
    if len(columns) < 2 or not all(values <= {0, 1} for values in distinct):
        return False
    are_known_alike = all(np.array_equal(known, columns[0][0]) for known, _ in columns)
    return are_known_alike and bool((np.sum([values for _, values in columns], axis=0) == 1).all())


def _mean_score(score: _Score, columns: list[_Column], classes: np.ndarray) -> float:
    return fmean(score(classes[known], values) for known, values in columns)


def shown(name: str, score: float) -> float:
    """As a table has it: a share to six places, or an error to six digits."""
    return float(f"{score:.6g}") if name in ERRORS else round(score, 6)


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
    sizes, positives_by_class = np.bincount(classes), np.bincount(classes, positive)
    shares = positives_by_class / np.maximum(sizes, 1)
    # Most classes have targets of one kind, and so need no sorting.
    rank = np.searchsorted(np.unique(np.concatenate([[0, 1], shares[(shares > 0) & (shares < 1)]])), shares)
    positives, negatives = np.bincount(rank, positives_by_class), np.bincount(rank, sizes - positives_by_class)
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
    shared = recurring(classes)  # An item that is alone in its class is its own median.
    values, shared_classes = targets[shared].astype(float), classes[shared]
    order = np.lexsort((values, shared_classes))
    sizes = np.bincount(shared_classes)
    middle = pointers(sizes)[shared_classes] + sizes[shared_classes] // 2
    differences = np.zeros(len(classes))
    differences[shared] = values - values[order][middle]
    return differences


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
