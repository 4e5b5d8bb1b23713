from itertools import permutations

import pytest

from lgpe_cli.questions.hierarchy.evidence import find_witness, run_suite
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.questions.hierarchy.suite import separating_pairs
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.wl.tests import parse_test


def proved(weaker, stronger, **options):
    tests = parse_test(weaker), parse_test(stronger)
    return Proofs(tests, **options).sources(*tests) is not None


@pytest.mark.parametrize(
    ("weaker", "stronger"),
    [
        ("2-fwl", "7-wl"),
        ("3-lwl", "4-lwl"),
        ("4-lwl", "5-wl"),
        ("spd:3-wl", "rd+spd-wl"),
        ("rwse:8", "rwse+adj-wl"),
        ("1-wl", "rrwp:2-wl"),
        ("rrwp:2-wl", "rrwp-wl"),
        ("rwse+adj-wl", "3-wl"),
        ("gswl", "ball:1-sswl"),
    ],
)
def test_the_theorems_reach_tests_that_the_table_does_not_name(weaker, stronger):
    assert proved(weaker, stronger) and not proved(stronger, weaker)


def test_a_theorem_about_all_powers_says_nothing_about_twenty():
    assert not proved("spd-wl", "rrwp-wl") and proved("spd-wl", "rrwp-wl", all_powers=True)
    assert not proved("spd-wl", "rrwp:20-wl", all_powers=True)


def test_counts_of_substructures_are_not_bounded_by_3_wl():
    assert not proved("graphlets:4+adj-wl", "3-wl") and not proved("ball:1+spd-wl", "3-wl")


def test_no_pair_of_the_suite_refutes_a_derived_theorem():
    names = "1-wl pswl 3-wl spd spd:1-wl spd+rd spd+rd-wl rwse:3 rwse:3+spd rwse:3-wl rwse:3+adj-wl rrwp:3 rrwp:3.T-wl"
    names += " rrwp:3-2wl biharmonic+hkdiag-wl heat-3wl cycles:5 cycles:5-edge-wl spd-swl-sv"
    tests = [parse_test(name) for name in names.split()]
    pairs = [pair for pair in separating_pairs() if pair.a.n <= 18]
    outcomes, proofs = run_suite(tests, pairs, 0, Execution(jobs=1)), Proofs(tests)
    # `only` raises an error at a witness against a proof.
    assert sum(bool(find_witness(one, other, proofs).proof) for one, other in permutations(outcomes, 2)) > 40
