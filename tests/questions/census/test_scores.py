from itertools import product
from statistics import fmean

import numpy as np
import pytest

from lgpe_cli.formats.labels import objects
from lgpe_cli.questions.census.scores import best_scores


def plain_scores(classes, targets):
    """Each score by its definition, for one target of zeros and ones."""
    items = [(c, t) for c, t in zip(classes, targets, strict=True) if t is not None]
    own = {c: [t for d, t in items if d == c] for c, _ in items}
    shares = [[fmean(own[c]) for c, t in items if t == kind] for kind in (1, 0)]
    return {
        "best_accuracy": sum(max(map(ts.count, ts)) for ts in own.values()) / len(items),
        "best_auc": fmean((p > q) + (p == q) / 2 for p, q in product(*shares)),
        "best_mae": sum(min(sum(abs(t - guess) for t in ts) for guess in ts) for ts in own.values()) / len(items),
        "best_rmse": fmean((t - fmean(own[c])) ** 2 for c, t in items) ** 0.5,
    }


@pytest.mark.parametrize("seed", range(20))
def test_several_targets_with_gaps_get_the_mean_of_their_own_scores(seed):
    rng = np.random.default_rng(seed)
    classes = rng.integers(8, size=30)
    columns = [[0, 1, *rng.choice([0, 1, None], 28)] for _ in range(3)]
    each = [plain_scores(classes, column) for column in columns]
    assert best_scores(classes, objects(columns[0])) == pytest.approx(each[0])
    means = {name: fmean(scores[name] for scores in each) for name in each[0]}
    assert best_scores(classes, objects(zip(*columns, strict=True))) == pytest.approx(means)


@pytest.mark.parametrize(
    ("targets", "names"),
    [
        (["a", "b", "c"], "accuracy"),
        (["a", "b", "a"], "accuracy auc"),
        ([3, 5, 9], "accuracy mae rmse"),
        ([1, 1, 1], "accuracy mae rmse"),
        ([0.5, 1, float("nan")], "mae rmse"),
        ([(0, 1), (1, 1), None], "accuracy auc mae rmse"),
        ([(0, 0.5), (1, 1), (1, 2)], "mae rmse"),
        ([("a", 0.5), ("b", 1), ("a", 2)], ""),
        ([None, None, None], ""),
    ],
)
def test_a_score_is_given_where_it_fits_every_target(targets, names):
    assert list(best_scores(np.array([0, 0, 1]), objects(targets))) == [f"best_{name}" for name in names.split()]


def test_equal_targets_leave_no_error():
    assert best_scores(np.zeros(3, int), np.full(3, 0.1)) == {"best_mae": 0, "best_rmse": 0}


def test_one_hot_targets_have_the_accuracy_of_their_classes():
    classes, kinds = np.array([0, 0, 0, 1]), [0, 1, 2, 2]
    one_hot = objects(tuple(float(kind == column) for column in range(3)) for kind in kinds)
    assert (
        best_scores(classes, one_hot)["best_accuracy"] == best_scores(classes, np.array(kinds))["best_accuracy"] == 0.5
    )
