import math

import numpy as np
import pytest
from flint import fmpz

from lgpe_cli.residues import kernels
from lgpe_cli.residues.bound import VARIABLE_HEIGHT, ComparedValues, Height, draws_needed, dyadic_height
from lgpe_cli.residues.draws import ROOTED_PRIMES, Draws, NeedsRoots, draw_prime, rooted_candidate
from lgpe_cli.residues.values import ExactRun


def test_the_random_function_is_numpys_philox():
    counter, key = [5, 6, 7, 2**62], [8, 2**61]
    generator = np.random.Philox(
        counter=np.array([counter[0] - 1, *counter[1:]], np.uint64), key=np.array(key, np.uint64)
    )
    assert [word % 2**64 for word in kernels.philox(*counter, tuple(key))] == generator.random_raw(4).tolist()


def test_a_random_function_joins_the_draws():
    draws = Draws(4, np.random.default_rng(0))
    images = draws.images("f", np.eye(4, 6, dtype=np.int64))
    assert [len(set(row)) for row in images.tolist()] == [5] * 4
    assert not np.isin(draws.images("g", np.eye(4, 6, dtype=np.int64)), images).any()


def test_the_small_primes_are_squares_modulo_every_prime_that_is_drawn_with_roots():
    rng = np.random.default_rng(0)
    primes = [draw_prime(rng, rooted_candidate) for _ in range(50)]
    assert all(p.bit_length() == 60 and pow(q, p // 2, p) == 1 for p in primes for q in ROOTED_PRIMES)
    assert {p % 8 for p in primes} == {1, 7}


def test_there_are_enough_primes_with_roots_for_the_error_bound():
    """An integer of H bits has fewer than H/59 prime factors of 60 bits, whatever the signs of the roots."""
    rng = np.random.default_rng(0)
    period = 4 * math.prod(ROOTED_PRIMES)
    candidates = 2 * math.prod((q - 1) // 2 for q in ROOTED_PRIMES[1:]) * 2**59 / period
    primes = candidates * np.mean([bool(fmpz(rooted_candidate(rng)).is_prime()) for _ in range(5000)])
    assert 1 / (59 * primes) + 2**-58.9 < 2**-48


def test_primes_have_no_roots_unless_a_run_needs_them():
    rng = np.random.default_rng(0)
    plain = [Draws(1, rng, with_roots=False) for _ in range(50)]
    assert {draws.primes[0] % 8 for draws in plain} == {1, 3, 5, 7}
    with pytest.raises(NeedsRoots):
        ExactRun(plain[0]).root(2)


def test_every_float_is_its_dyadic_fraction(draws):
    floats = [0.0, -1.0, 0.1, -(2.0**53), 1e300, 5e-324, np.finfo(float).min]
    for p, residues in zip(draws.primes, ExactRun(draws).constant(floats).residues.tolist(), strict=True):
        assert residues == [a * pow(b, -1, p) * 2**64 % p for a, b in map(float.as_integer_ratio, map(float, floats))]


def test_products_of_the_largest_residues_do_not_overflow(draws):
    for length in (7, 8, 15, 1001, 4096, 50_007):
        row = np.broadcast_to(np.array(draws.primes)[:, None, None, None] - 1, (2, 1, 1, length)).copy()
        expected = [length * pow(2**64, -1, p) % p for p in draws.primes]
        assert kernels.row_products(row, row, draws.fields).ravel().tolist() == expected


def test_a_height_bounds_the_degree_and_the_coefficients_of_the_fraction():
    # x/y + 0.375·z = (8x + 3yz) / 8y, whose numerator has degree 2 and coefficients that sum to 11.
    height = (
        VARIABLE_HEIGHT.times(VARIABLE_HEIGHT.inverted(1))
        .either(dyadic_height(0.375, 3).times(VARIABLE_HEIGHT))
        .summed(2)
    )
    assert math.log2(11) <= height.bound <= 6


def test_a_sum_of_fractions_with_one_divisor_does_not_multiply_their_denominators():
    weights = VARIABLE_HEIGHT.times(VARIABLE_HEIGHT.summed(1000).inverted(1000))
    assert weights.times(VARIABLE_HEIGHT).summed(1000).bound < weights.bound + 12


@pytest.mark.parametrize(("with_roots", "bits"), [(False, 58), (True, 48)])
def test_the_draws_keep_the_union_bound_below_the_risk(with_roots, bits):
    for entries, height in ((1, 1), (10**4, 100), (10**7, 10**3), (10**9, 10**6)):
        compared = ComparedValues()
        compared.note(entries, Height(height))
        assert math.comb(2 * entries, 2) * (2 * height / 2**bits) ** draws_needed([compared], with_roots) < 2**-44
    assert draws_needed([ComparedValues(1, math.inf)], with_roots) == math.inf
