import numpy as np
import pytest
import reference

from lgpe_cli import read_graphs
from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import Settings, parse_test, wl
from lgpe_cli.wl.witness import explain

NEEDS_NUMBER = ("cycles", "graphlets", "ball")
EXACT = [f"{name}:3" if name in NEEDS_NUMBER else name for name, encoding in ENCODINGS.items() if encoding.exact]


def stacked(*names):
    """An absolute member goes on the diagonal, with a value of its own off it."""

    def psi(g):
        parts = [reference.values(name.removesuffix(".T"), g) for name in names]
        return {
            (u, v): tuple(
                (part[u] if u == v else "off") if u in part else part[(v, u) if name.endswith(".T") else (u, v)]
                for name, part in zip(names, parts, strict=True)
            )
            for u in range(g.n)
            for v in range(g.n)
        }

    return psi


def verdict(name, g, h, **settings):
    return decide(parse_test(name), g, h, Settings(**settings))


@pytest.mark.parametrize(
    ("stack", "directed"),
    [
        *((name, False) for name in ("spd", "spd:2", "rd", "adj", "adj-sym", "rrwp:2", "spd+lap-rw", "identity")),
        *((name, True) for name in ("adj", "adj+adj.T", "spd", "magnetic", "adj-rw.T")),
    ],
)
@pytest.mark.parametrize("labels", [False, "nodes"])
def test_the_three_tests_of_a_relative_encoding_agree_with_their_definitions(stack, directed, labels):
    for g, h in reference.close_pairs(1, 14, (4, 5, 6, 8), directed, labels):
        psi = {x: stacked(*stack.split("+"))(x) for x in (g, h)}.get
        expected = reference.two_wl(psi, g, h, 0), reference.augmented(psi, g, h), reference.two_wl(psi, g, h)
        for suffix, first in zip(("", "-wl", "-2wl"), expected, strict=True):
            found = verdict(stack + suffix, g, h)
            assert (found.distinguished, found.round) == (first is not None, first)


@pytest.mark.parametrize("stack", ["degree", "rwse:3", "rwse:2+adj", "degree+identity", "rwse:3+spd", "degree+adj.T"])
@pytest.mark.parametrize(("directed", "labels"), [(False, False), (False, "nodes"), (True, False)])
def test_an_absolute_member_acts_as_a_diagonal(stack, directed, labels):
    for g, h in reference.close_pairs(2, 12, (4, 5, 6, 8), directed, labels):
        psi = {x: stacked(*stack.split("+"))(x) for x in (g, h)}.get
        expected = reference.two_wl(psi, g, h, 0), reference.augmented(psi, g, h), reference.two_wl(psi, g, h)
        found = [verdict(stack + suffix, g, h).distinguished for suffix in ("", "-wl", "-2wl")]
        assert found == [first is not None for first in expected]


@pytest.mark.parametrize("name", EXACT)
def test_no_test_tells_a_graph_from_its_relabelling_or_exceeds_3_wl(name):
    rng = np.random.default_rng(3)
    odd = [f.empty(0), f.empty(1), f.empty(3), disjoint_union([f.path(3), f.empty(1), f.cycle(4)])]
    pairs = [(g, g.shuffled(rng)) for g in (*odd, reference.random_graph(rng, 9, labels="both"))]
    if not name.startswith("ball"):  # The type of a ball is beyond 3-WL.
        pairs += [(f.shrikhande(), f.rook(4)), f.cfi_pair(f.complete(4))]
    for g, h in pairs:
        assert not decide(wl(3), g, h).distinguished
        assert {verdict(name + suffix, g, h).distinguished for suffix in ("", "-wl", "-2wl", "-3wl")} == {False}


@pytest.mark.parametrize("name", ["rwse", "rd", "rd-wl", "rd-2wl", "adj-wl", "rwse+adj-wl", "identity-wl", "rd-3wl"])
def test_edge_labels_always_count(name):
    g, h = (Graph.from_edges(3, [(0, 1), (1, 2)], edge_labels=labels) for labels in ("xx", "xy"))
    assert verdict(name, g, h).distinguished


def test_distance_and_resistance_are_incomparable():
    g, h = (read_graphs(text)[0] for text in ("QpcQIJ?_?go@@G@GG@A?OCG?O_?", "QpcQIIO_AGo@@G@GA@?_OOG@?_?"))
    found = {name: verdict(name, g, h).distinguished for name in ("spd-wl", "heat-wl", "rwse", "3-wl", "rd-wl")}
    assert found == {"spd-wl": True, "heat-wl": True, "rwse": True, "3-wl": True, "rd-wl": False}
    g, h = f.prism(3), f.complete_bipartite(3, 3)
    assert [verdict(name, g, h).distinguished for name in ("spd-wl", "rd-wl")] == [False, True]


def test_paths_whose_lengths_and_reciprocals_cancel_hide_a_twist_from_the_biharmonic_distance():
    g, h = f.li_pair(3, (1, -2, -3, -4, -4, 6, 6))
    found = [verdict(f"{name}-wl", g, h).distinguished for name in ("rd", "biharmonic", "spd", "heat")]
    assert found == [False, False, True, True]


def test_1_wl_is_no_shortcut_for_a_bare_test():
    paw, square = Graph.from_edges(4, [(0, 1), (1, 2), (0, 2), (2, 3)]), f.cycle(4)
    for copies in (1, 70):
        g, h = disjoint_union([paw] * copies), disjoint_union([square] * copies)
        assert [verdict(name, g, h).distinguished for name in ("spd", "1-wl", "spd-wl")] == [False, True, True]


def test_heat_kernels_are_told_apart_however_small_the_gap():
    g, h = read_graphs("EFz_")[0], read_graphs("E{Sw")[0]
    assert verdict("hkdiag", g, h) == decide(parse_test("hkdiag:1"), g, h)
    assert verdict("hkdiag", g, h).distinguished


def test_message_passing_with_an_absolute_encoding_needs_no_dense_matrix():
    g, h = f.cycle(6000), disjoint_union([f.cycle(5990), f.cycle(10)])
    found = [verdict(name, g, h, memory=3e7).distinguished for name in ("rwse:10+adj-wl", "rwse:9+adj-wl", "rwse:10")]
    assert found == [True, False, True]


@pytest.mark.parametrize("name", [name for name in EXACT if not parse_test(name).directed])
def test_an_encoding_without_meaning_on_directed_graphs_says_so(name):
    arc = Graph.from_edges(2, [(0, 1)], directed=True)
    with pytest.raises(InputError, match="no meaning on a directed graph"):
        verdict(f"{name}-wl", arc, arc)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lappe", "eigenspaces"),
        ("rd:3", "takes no number"),
        ("rwse:0", "between"),
        ("0-wl", "3-wl"),
        ("rwse.T", "transpose"),
    ],
)
def test_a_name_that_is_no_test_is_refused_with_the_reason(name, message):
    with pytest.raises(InputError, match=message):
        parse_test(name)


@pytest.mark.parametrize(
    ("name", "g", "h", "witness"),
    [
        ("rd-wl", f.cycle(6), disjoint_union([f.cycle(3)] * 2), "3 pairs of nodes at resistance 3/2 against none"),
        ("1-wl", f.claw(), f.path(4), "1 node of degree 3 against none"),
        ("rwse:3", f.prism(3), f.complete_bipartite(3, 3), "6 nodes with rwse:3 (0, 1/3, 2/27) against none"),
        ("4-wl", f.shrikhande(), f.rook(4), "192 ordered triples"),
    ],
)
def test_a_witness_names_a_count_that_differs(name, g, h, witness):
    assert witness in explain(parse_test(name), g, h).note
