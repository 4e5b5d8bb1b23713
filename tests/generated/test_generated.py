"""The first generated models, and proof that each judge in plain PyTorch can object."""

from collections import Counter
from dataclasses import replace

import pytest
import torch

from generated import verdicts
from generated.checks import problems_with_checks
from generated.faults import FAULTS
from generated.inputs import PAIRS, Inputs
from generated.networks import LayerDesign, draw_design
from generated.verdicts import Claims, problems_with_claims, problems_with_verdicts
from generated.witnesses import shows_its_fault
from lgpe_cli import check

pytestmark = pytest.mark.filterwarnings("ignore")

SOUND_SEEDS = range(0, 24, 2)
FAULTY_SEEDS = range(1, 2 * len(FAULTS), 2)


@pytest.mark.parametrize("seed", SOUND_SEEDS)
def test_a_sound_model_fails_no_check(seed):
    assert list(problems_with_checks(draw_design(seed), Counter())) == []


@pytest.mark.parametrize("seed", FAULTY_SEEDS, ids=list(FAULTS))
def test_a_fault_is_found_by_its_check_with_a_witness_that_shows_it(seed):
    """Only that check runs here. The long run also asks that no other fails."""
    design = draw_design(seed)
    assert list(problems_with_checks(design, Counter(), only=FAULTS[design.fault].check)) == []


def test_plain_pytorch_bears_out_verdicts_of_every_kind():
    on_positions = one_layer("squared distances")
    designs = [
        *map(draw_design, SOUND_SEEDS),
        one_layer("mean with ε"),
        replace(one_layer("sum"), level="node", readout="rows"),
        replace(on_positions, inputs=replace(on_positions.inputs, positions="rounded")),
    ]
    counts = Counter()
    assert [(str(design), found) for design in designs for found in problems_with_verdicts(design, counts)] == []
    for verdict in ("confirmed", "distinguished, not confirmed", "not distinguished", "undecided"):
        assert counts[f"pairs of graphs: {verdict}"] > 0, verdict
    assert counts["nodes and links: not distinguished from an earlier one"] > 0
    assert counts["nodes and links: classes confirmed"] > 0


def one_layer(convolution, join="residual"):
    return replace(
        draw_design(0),
        inputs=Inputs("ones", has_weights=False, positions=None, has_links=False, has_eigenvectors=False),
        embedder="linear",
        layers=(LayerDesign(convolution, "none", "Tanh", join),),
        level="graph",
        readout="sum",
        vectors=None,
    )


def items_of(pair):
    place = list(PAIRS).index(pair)
    return [(2 * place, 2 * place + 1)]


def objections(design, claims):
    return [problem.split(":")[0] for problem in problems_with_claims(design, claims)]


def test_random_weights_and_training_each_overturn_a_verdict_that_forgets_a_gate_at_zero():
    design = one_layer("sum", "cast of a zero Parameter")
    assert objections(design, Claims(alike=items_of("a hexagon and two triangles"))) == []
    assert objections(design, Claims(alike=items_of("regular of degrees 2 and 3"))) == [
        "overturned by random weights",
        "overturned by training",
    ]


def test_a_gap_that_only_float64_has_is_no_confirmation():
    claims = Claims(confirmed=items_of("regular of degrees 2 and 3"))
    assert objections(one_layer("sum"), claims) == []
    assert objections(one_layer("mean with ε"), claims) == ["confirmed, and not shown in float32"]


def test_more_confirmed_classes_than_the_model_has_do_not_show():
    assert verdicts.confirmations_show(one_layer("sum"), Claims(confirmed_classes=5))
    assert not verdicts.confirmations_show(one_layer("sum"), Claims(confirmed_classes=2 * len(PAIRS)))


def test_the_renumbered_copy_has_other_rounding_and_must_not_be_distinguished():
    design = one_layer("sum")
    graph, copy = PAIRS["renumbered"]
    inputs = replace(design.inputs, features="random walks")
    moved_along, computed_anew = inputs.data(graph).x[list(copy.order)], inputs.data(copy).x
    assert torch.allclose(moved_along, computed_anew) and not torch.equal(moved_along, computed_anew)
    claims = Claims(distinguished=items_of("renumbered"))
    assert objections(design, claims) == ["distinguished from its renumbering"]


@pytest.mark.parametrize(
    "fault",
    ["divides by the degree", "root of zero", "dropout in evaluation", "reads node numbers", "attends to padding"],
)
def test_a_witness_shows_nothing_on_a_sound_model(fault):
    faulty = one_layer(fault)
    (witness,) = check(faulty.build(), only=FAULTS[fault].check)["witness"]
    assert shows_its_fault(faulty, witness)
    assert not shows_its_fault(one_layer("sum"), witness)
