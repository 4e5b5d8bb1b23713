"""Models against the tests that they should equal, pair by pair on some of BREC."""

from pathlib import Path

import pytest

from lgpe_cli.ceiling.as_test import model_test
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import Settings, parse_test

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "benchmarks" / "reference_models.py"
SMALL = {"width": 4, "heads": 1, "kernels": 2, "hidden": 2}
PAIRS = (0, 60, 110, 160, 265, 297)


def verdicts(test, pairs, rounds=None):
    return [decide(test, pair.a, pair.b, Settings(rounds=rounds)).distinguished for pair in pairs]


@pytest.mark.parametrize(
    ("model", "pe", "arguments", "ceiling", "rounds"),
    [
        (f"{REFERENCE}:gin", None, {}, "1-wl", None),
        (f"{REFERENCE}:ppgn", None, {"layers": 3}, "3-wl", 3),
        (f"{REFERENCE}:ppgn", None, {}, "3-wl", None),
        (f"{REFERENCE}:gps", None, {}, "rwse:8+adj-wl", 2),
        ("ppgn", None, {"width": 2}, "3-wl", None),
        ("gin", "rwse", {"width": 4}, "rwse+adj-wl", None),
        ("ape-gt", "rwse", {"layers": 1, **SMALL}, "rwse", None),
        ("rpe-gt", "spd", {"layers": 3, **SMALL}, "spd-wl", None),
        ("rpe-gt", "spe", {"layers": 3, **SMALL}, "eigenspaces-wl", None),
        ("egn-ape-gt", "rd", {"layers": 1, **SMALL}, "rd+identity-2wl", None),
        ("deepset-rpe-gt", "rwse", {"layers": 1, **SMALL}, "rwse", None),
    ],
    ids=lambda value: value.rpartition("/")[2] if isinstance(value, str) else "",
)
def test_a_model_equals_its_ceiling(model, pe, arguments, ceiling, rounds, brec_pairs):
    pairs = [brec_pairs[i] for i in PAIRS]
    exact = model_test(ModelSpec.parse("pairs", model, pe, arguments=arguments))
    assert verdicts(exact, pairs) == verdicts(parse_test(ceiling), pairs, rounds)


def test_a_subgraph_network_loses_four_pairs_to_a_gin_with_eps_0(brec_pairs):
    pairs = [brec_pairs[i] for i in (4, 24, 64, 89)]
    source = f"{ROOT / 'examples' / 'subgraph_model.py'}:factory"
    assert verdicts(parse_test("swl-vs"), pairs) == [True] * 4
    assert verdicts(model_test(ModelSpec.parse("pairs", source)), pairs) == [False] * 4
    assert verdicts(model_test(ModelSpec.parse("pairs", source, arguments={"eps": 0.1})), pairs) == [True] * 4


def test_weights_that_overflow_on_a_large_graph_leave_it_a_verdict(brec_pairs):
    pairs = [brec_pairs[i] for i in (110, 360, 380)]
    assert verdicts(model_test(ModelSpec.parse("pairs", f"{REFERENCE}:ppgn")), pairs) == [False] * 3
