import numpy as np
import pytest

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError, RunError, TooLarge
from lgpe_cli.training import paired
from lgpe_cli.training.paired import compare

CASES = [
    ("ppgn", None),
    ("gin", "rwse:4"),
    ("ape-gt", "hkdiag:4"),
    ("rpe-gt", "rd"),
    ("rpe-gt", "spe"),
    ("egn-ape-gt", "rd"),
    ("deepset-rpe-gt", "rwse:4"),
]
PAIR = families.cycle(6), disjoint_union([families.cycle(3)] * 2)


def brief(model, pe=None, preset="default", custom=(), **changes):
    return ModelSpec.parse("pairs", model, pe, preset, {"epochs": 1} | changes, custom=custom)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("model", "pe"), [*CASES, ("ape-gt", "lappe:3")])
def test_the_protocol_stays_quiet_on_a_graph_and_its_relabelling(model, pe, preset):
    rng = np.random.default_rng(0)
    for g in (families.petersen(), families.random_regular(10, 3, rng)):
        outcome = compare(brief(model, pe, preset, layers=2), g, g.shuffled(rng))
        assert not outcome.before.distinguished
        assert not outcome.after.distinguished
        assert outcome.after.reliable


@pytest.mark.parametrize(("model", "pe"), CASES)
def test_the_protocol_finds_two_triangles_and_nothing_in_strongly_regular_graphs(model, pe):
    assert compare(brief(model, pe), *PAIR).after.distinguished
    assert not compare(brief(model, pe), families.shrikhande(), families.rook(4)).after.distinguished


@pytest.mark.parametrize(("model", "pe"), CASES)
def test_graphs_of_different_sizes_down_to_none_are_ordinary_input(model, pe):
    none, one = families.empty(0), families.empty(1)
    found = [
        compare(brief(model, pe), g, h).after.distinguished for g, h in ((none, none), (none, one), (one, PAIR[1]))
    ]
    assert found == [False, True, True]


def test_ppgn_separates_strongly_regular_graphs_by_their_line_graphs():
    assert compare(brief("ppgn"), line_graph(families.shrikhande()), line_graph(families.rook(4))).after.distinguished


def test_training_lowers_the_loss_and_stops_once_it_is_low():
    outcome = compare(brief("ape-gt", "rwse:3", epochs=50), *PAIR)
    assert outcome.loss < 0.2
    assert 1 <= outcome.epochs < 50


def test_training_on_one_copy_equals_training_on_all(monkeypatch):
    spec = brief("gin", "rwse:3", epochs=3, layers=1)
    one = compare(spec, *PAIR)
    monkeypatch.setattr(paired, "_one_copy_suffices", lambda spec: False)
    assert compare(spec, *PAIR).loss == pytest.approx(one.loss, rel=1e-6)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("model", "pe"), CASES)
def test_skipping_the_backward_pass_at_zero_loss_changes_no_bit_of_the_outcome(model, pe, preset, monkeypatch):
    # A normalised readout makes the two embeddings opposite, so that steps of zero loss come early.
    readout = {} if model == "ppgn" else {"readout": "normalised"}
    spec = brief(model, pe, preset, epochs=2, batch=4, layers=2, loss_threshold=0.0, learning_rate=0.01, **readout)
    skipped, step = [], paired.Optimiser.step_with_zero_gradient
    monkeypatch.setattr(paired.Optimiser, "step_with_zero_gradient", lambda self: skipped.append(step(self)))
    skipping = compare(spec, *PAIR, untrained=False)
    assert skipped
    monkeypatch.setattr(paired, "_may_skip_backward", lambda spec: False)
    assert compare(spec, *PAIR, untrained=False) == skipping


def test_only_a_pair_with_a_loss_needs_the_memory_of_a_backward_pass():
    spec, enough_for_forward_passes = brief("ppgn", preset="paper"), 5e6
    assert compare(spec, *PAIR, memory=enough_for_forward_passes).loss == 0
    with pytest.raises(TooLarge):
        compare(spec, PAIR[0], PAIR[0], memory=enough_for_forward_passes)


def test_a_rounding_error_that_no_relabelling_changes_is_not_a_difference(monkeypatch):
    def rounded(a):
        return np.full(len(a), np.nextafter(0.5, 1) if (a @ a * a).any() else 0.5)

    spec = brief("ape-gt", "mine", custom=[UserEncoding("mine", rounded, True)], activation="sin", gain=1000)
    assert not compare(spec, *PAIR).before.distinguished
    monkeypatch.setattr(paired, "_DITHER", 0.0)
    assert compare(spec, *PAIR).before.distinguished


def test_the_same_keys_give_the_same_outcome():
    first, again, other = (compare(brief("rpe-gt", "spd"), *PAIR, keys) for keys in ((1, 2), (1, 2), (1, 3)))
    assert first == again != other


def test_a_pair_that_would_not_fit_is_refused_before_training():
    with pytest.raises(TooLarge, match="training ppgn on graphs of 2000 nodes"):
        compare(brief("ppgn"), families.cycle(2000), families.path(2000), memory=1e9)


def test_edge_labels_are_refused_by_a_model_that_cannot_see_them():
    g = Graph.from_edges(2, [(0, 1)], edge_labels="a")
    with pytest.raises(InputError, match="ape-gt cannot see edge labels"):
        compare(brief("ape-gt", "degree"), g, g)


def test_a_run_that_diverges_gives_no_verdict():
    with pytest.raises(RunError, match=r"not finite|diverged"):
        compare(brief("gin", "degree", dtype="float32", learning_rate=1e30), *PAIR)
