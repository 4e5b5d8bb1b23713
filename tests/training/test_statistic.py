import numpy as np
import pytest

from lgpe_cli.training.statistic import THRESHOLD, floored, judge, pseudoinverse


def noisy(seed, size=1e-9):
    return 1 + size * np.random.default_rng(seed).standard_normal((32, 16))


def test_the_published_statistic_is_the_mahalanobis_distance_without_a_factor_32():
    a, b = noisy(0, 1), noisy(1, 1) + 1
    mean = (a - b).mean(0)
    assert pseudoinverse(a, b) == pytest.approx(mean @ np.linalg.solve(np.cov((a - b).T), mean))


def test_a_difference_without_noise_is_found_by_default_and_flagged_in_the_published_protocol():
    a, b = np.ones((32, 16)), np.full((32, 16), 2.0)
    assert judge((a, b), (a, a), published=False).distinguished
    theirs = judge((a, b), (a, a), published=True)
    assert (theirs.t2, theirs.distinguished, theirs.missed) == (0, False, True)


def test_a_difference_outside_the_span_of_the_noise_is_found():
    a, b = noisy(0), noisy(1)
    a[:, 0], b[:, 0] = 1, 2
    assert pseudoinverse(a, b) < THRESHOLD < floored(a, b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_difference_in_the_last_bit_is_no_difference(dtype):
    a = np.full((32, 16), 3, dtype)
    assert floored(a, np.nextafter(a, dtype(4))) < 1
    assert floored(0 * a, 0 * a) == 0


def test_noise_alone_stays_far_below_the_threshold():
    assert max(floored(noisy(seed), noisy(seed + 100)) for seed in range(100)) < 2


def test_only_the_published_protocol_counts_an_unreliable_pair():
    pair, same = (noisy(0), noisy(1) + 1), (noisy(2), noisy(3) + 2)
    ours, theirs = judge(pair, same, published=False), judge(pair, same, published=True)
    assert (ours.distinguished, ours.reliable, theirs.distinguished, theirs.reliable) == (False, False, True, False)


def test_the_published_statistic_does_not_overflow_on_huge_embeddings():
    a, b = (noisy(seed, 1).astype(np.float32) for seed in (0, 1))
    assert pseudoinverse(a * 2**100, b * 2**100) == pseudoinverse(a, b)
