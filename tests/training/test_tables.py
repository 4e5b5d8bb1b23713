import pytest

from lgpe_cli.training.tables import official


def totals(seeds=10, **first_seed):
    rows = [{"raw_count": 200 + seed, "unreliable": 0, "undecided": 0} for seed in range(seeds)]
    rows[0] |= first_seed
    return rows


def test_the_official_score_is_the_best_of_ten_seeds():
    assert official(totals(), whole_brec=True) == 209


@pytest.mark.parametrize(
    ("rows", "whole_brec", "reason"),
    [
        (totals(), False, "not all of BREC"),
        (totals(9), True, "not 10 seeds"),
        (totals(11), True, "not 10 seeds"),
        (totals(unreliable=1), True, "unreliable"),
        (totals(undecided=1), True, "undecided pairs"),
    ],
)
def test_any_other_run_has_no_official_score_and_says_why(rows, whole_brec, reason):
    assert official(rows, whole_brec) == f"no: {reason}"
