from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

import lgpe_cli
from lgpe_cli import InputError, RunError, census, compare, encode
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.graph import disjoint_union


def laplacian(a):
    return np.diag(a.sum(axis=1)) - a


def row(a, b, test, **functions):
    (found,) = compare(a, b, test, **functions).rows
    return found["distinguished"], found["evidence"]


@pytest.mark.parametrize(
    ("function", "evidence"),
    [
        (lambda a: a @ a, "exact"),
        (lambda a: (a @ a).tolist(), "exact"),
        (lambda a: a @ a > 2, "exact"),
        (lambda a: scipy.sparse.csr_array(a @ a), "exact"),
        (lambda a: [[Fraction(int(x), 7) for x in own] for own in a @ a], "exact"),
        (lambda a: [[2**64 + int(x) for x in own] for own in a @ a], "exact"),
        (lambda a: [[2**60 + int(x) if x else np.inf for x in own] for own in a @ a], "exact"),
        (lambda a: np.dstack([a, a @ a]) / 3, "numeric"),
        (lambda a: (a @ a / 3).astype(np.float32), "numeric"),
        (lambda a: 1j * (a @ a), "numeric"),
        (lambda a: 1e-200 * (a @ a), "numeric"),
        (lambda a: np.where(a @ a == 0, np.inf, a @ a), "numeric"),
    ],
)
def test_integers_and_fractions_are_exact_and_floats_numeric(function, evidence):
    assert row("prism:3", "complete-bipartite:3,3", "mine-wl", rpe={"mine": function}) == (True, evidence)
    assert row("shrikhande", "rook:4", "mine+adj-wl", rpe={"mine": function}) == (False, evidence)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_that_relabelling_does_not_reveal_is_no_difference(dtype):
    def normalised(a):
        scale = np.where(a.any(axis=1), 1 / np.sqrt(np.maximum(a.sum(axis=1), 1).astype(dtype)), 0)
        return (scale[:, None] * a.astype(dtype) * scale).astype(dtype)

    assert row("Dl?", "Ds_", "mine", rpe={"mine": normalised}) == (False, "numeric")
    assert row("Dl?", "Ds_", "adj-sym") == (False, "exact")


def test_a_gap_below_the_noise_is_a_numeric_row():
    mine = {"mine": lambda a: np.diag(scipy.linalg.expm(-20.0 * laplacian(a)))}
    assert row("EFz_", "E{Sw", "mine", ape=mine) in [(False, "numeric"), (None, "numeric")]


def test_a_gap_near_the_noise_is_undecided():
    mine = {"mine": lambda a: 1 + 1e-14 * np.diag(a @ a @ a)}
    assert row("EFz_", "E{Sw", "mine", ape=mine) == (None, "numeric")
    with pytest.raises(RunError, match="tolerance"):
        census(["EFz_", "E{Sw"], "mine", ape=mine)


def by_degree(*values, dtype=np.float32):
    return {"mine": lambda a: np.array(values, dtype)[a.sum(axis=1)]}


@pytest.mark.parametrize(
    "mine",
    [
        by_degree(1e7, 0.001, 0.9),
        by_degree(1e17, 0.001, 0.9, dtype=float),
        by_degree(0.5, 1000002, 1000003),
    ],
)
def test_other_values_in_a_channel_never_make_two_values_equal(mine):
    """Each graph has an isolated node, and four nodes of degree 1 or 2."""
    assert row("D`?", "Dl?", "mine", ape=mine)[0] is not False


def test_a_chain_of_close_values_does_not_make_its_ends_equal():
    chain = {"mine": lambda a: 1.5 + 3e-15 * a.sum(axis=1)}
    stars = [f.star(leaves) for leaves in range(2, 13)]
    a, b = (disjoint_union([*stars, last]) for last in (f.empty(13), f.complete(13)))
    assert row(a, b, "mine", ape=chain)[0] is None


def test_the_large_values_of_other_graphs_change_no_class_of_a_census():
    mine, graphs = by_degree(0.5, 0.001, 0.9, 1e7), ["C`", "cycle:4", "complete:4"]
    assert row(*graphs[:2], "mine", ape=mine)[0]
    assert census(graphs, "mine", ape=mine).classes == census(graphs, "mine", ape=mine, level="node").classes == 3
    assert census([*graphs, "claw"], "mine", ape=mine).classes == 4


def test_integers_that_would_wrap_round_are_computed_in_full():
    """In int64 the walks of both graphs, 2⁷⁰ and 4⁷⁰ from each node, count as 0."""

    def walks(a):
        return np.linalg.matrix_power(a, 70).sum(axis=1)

    assert row("cycle:5", "complete:5", "mine", ape={"mine": walks}) == (True, "exact")
    assert row("cycle:5", "path:5", "mine", ape={"mine": lambda a: walks(a) > 0}) == (False, "exact")
    assert encode("cycle:5", "mine", ape={"mine": walks}, exact=True)[0, 0] == 2**70
    with pytest.raises(RunError, match="overflows"):
        encode("cycle:5", "mine", ape={"mine": lambda a: walks(a) / 3})


def test_integers_are_not_rounded_for_the_sake_of_a_float_beside_them():
    with pytest.raises(RunError, match="integers that a float would round"):
        compare("D`?", "Dl?", "mine", ape={"mine": lambda a: [2**60 + int(d) if d else 0.5 for d in a.sum(axis=1)]})


@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.linalg.eigh(laplacian(a))[1],
        lambda a: np.linalg.eigh(laplacian(a))[1][:, 1],
        lambda a: np.arange(len(a)),
        lambda a: a[0],
        lambda a: 1e-8 * np.arange(len(a)),
        lambda a: np.column_stack([1e12 * a.sum(axis=1), np.linalg.eigh(laplacian(a))[1][:, 1]]),
    ],
)
@pytest.mark.parametrize("graph", ["petersen", "path:7"])
def test_an_encoding_that_changes_under_relabelling_is_refused(function, graph):
    with pytest.raises(InputError, match="changes when the nodes are relabelled"):
        compare(graph, graph, "mine", ape={"mine": function})


def test_the_number_after_a_colon_reaches_the_function():
    assert encode("A_", "mine:8", ape={"mine": lambda a, k: [k, k]}).tolist() == [[8], [8]]


def test_channels_may_differ_between_graphs():
    assert row("path:4", "claw", "mine", ape={"mine": lambda a: np.zeros((4, a.sum(axis=0).max()), int)})[0]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda a: a[0], InputError, r"shape \(3,\)"),
        (lambda a: a * np.nan, RunError, "NaN"),
        (lambda a: 1 / 0, RunError, r"ZeroDivisionError at test_user.py:\d+"),
        (lambda a: None, RunError, "TypeError"),
    ],
)
def test_a_faulty_function_gets_one_line_with_the_cause(function, error, message):
    with pytest.raises(error, match=message):
        compare("Bw", "Bw", "mine-wl", rpe={"mine": function})


@pytest.mark.parametrize("name", ["rd", "a+b", "x-wl", ""])
def test_a_name_that_would_be_ambiguous_is_refused(name):
    with pytest.raises(InputError, match="cannot name"):
        UserEncoding(name, np.asarray)


def test_the_papers_constructions_rebuild_the_built_in_encodings():
    def same(function, name, graph="grid:2,3", power=1):
        np.testing.assert_allclose(
            encode(graph, "mine", rpe={"mine": function}) ** power, encode(graph, name), atol=1e-9
        )

    same(lgpe_cli.spectral_kernel(lambda x: 1 / x), "pinv")
    same(lgpe_cli.spectral_distance(lambda x: 1 / x), "rd", power=2)
    same(lgpe_cli.diagonal_augmentation("rd"), "identity+rd")
    same(lgpe_cli.combinatorial_augmentation("heat:2"), "adj+heat:2")
    same(lgpe_cli.pseudo_symmetric_augmentation(lambda a: a), "adj+adj.T", "&BHO")
    assert encode("Bg", "mine", rpe={"mine": lgpe_cli.ape_to_rpe("degree")})[0, 1].tolist() == [3, 5]
