import numpy as np
import pytest
from flint import fmpz, nmod_mat

from lgpe_cli.arithmetic.modular import RandomPrime, Unlucky, draws_needed, field, is_prime
from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings import codes
from lgpe_cli.graphs import families as f
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import parse_test


@pytest.mark.parametrize("n", [1, 2, 63, 64, 65, 200])
def test_the_inverse_and_the_square_agree_with_flint(n):
    rng = np.random.default_rng(n)
    draw = RandomPrime(rng)
    upper = np.triu(draw.p - 1 - rng.integers(draw.p if n % 2 else 10**6, size=(n, n)))
    m = upper + np.triu(upper, 1).T
    theirs = nmod_mat(m.tolist(), draw.p)
    assert draw.inverse(m[None]).ravel().tolist() == list(map(int, theirs.inv().entries()))
    assert draw.square(m[None]).ravel().tolist() == list(map(int, (theirs * theirs).entries()))


def test_a_singular_matrix_is_noticed():
    with pytest.raises(Unlucky):
        RandomPrime(np.random.default_rng(0)).inverse(np.ones((1, 2, 2), np.int64))


def with_first_prime(monkeypatch, p):
    primes = [p]

    class Rigged(RandomPrime):
        def __init__(self, rng):
            super().__init__(rng)
            if primes:
                self.p, self.field = p, field(primes.pop())

    monkeypatch.setattr(codes, "RandomPrime", Rigged)
    return primes


def test_a_prime_that_divides_a_denominator_is_drawn_again(monkeypatch):
    left = with_first_prime(monkeypatch, 5)  # K3,3 has 81 spanning trees and the prism 75.
    assert decide(parse_test("rd-wl"), f.prism(3), f.complete_bipartite(3, 3)).distinguished and not left


def test_a_difference_that_one_draw_hides_is_found_by_the_next(monkeypatch):
    calls, real = [], codes.residues

    def blind_at_first(member, graphs, draw):
        calls.append(draw.p)
        return real(member, graphs, draw) * (len(calls) > 1)

    monkeypatch.setattr(codes, "residues", blind_at_first)
    assert decide(parse_test("rd-wl"), f.prism(3), f.complete_bipartite(3, 3)).distinguished
    assert len(set(calls)) == 2


def test_larger_graphs_and_higher_powers_take_more_draws():
    assert [draws_needed(n, k, 1) for n, k in ((10, 0), (945, 20), (20_000, 20), (945, 10_000))] == [2, 2, 3, 3]


def test_numbering_agrees_with_a_dictionary_as_its_table_grows():
    rng = np.random.default_rng(0)
    a, b = rng.integers(-40, 40, 50_000), rng.integers(0, 2**63, 300)[rng.integers(300, size=50_000)]
    colours, count = number(a, b)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    assert count == len(set(pairs)) == len(set(zip(pairs, colours.tolist(), strict=True))) == colours.max() + 1


def test_primes_are_those_that_flint_finds():
    # The least composites that pass Miller and Rabin's test for the first 1, 2, 3, 4, 5, 6, 8 and 11 primes as bases.
    liars = [2047, 1373653, 25326001, 3215031751, 2152302898747, 3474749660383, 341550071728321, 3825123056546413051]
    large = np.random.default_rng(0).integers(2**59, 2**60, 3000).tolist()
    for n in [*range(3000), *liars, *large]:
        assert is_prime(n) == bool(fmpz(n).is_prime()), n
