import pytest
from matplotlib.collections import LineCollection

from lgpe_cli import compare
from lgpe_cli.questions.pairs.comparison import draw_comparison


def test_the_picture_has_the_reason_the_edges_that_differ_and_the_witness():
    comparison = compare("cycle:6", "EwCW", ["1-wl", "rd-wl"])
    figure = draw_comparison(comparison)
    assert "rd-wl on G: distinguished" in figure.get_suptitle() and "resistance 3/2" in figure.get_suptitle()
    assert [axes.get_title() for axes in figure.axes] == [
        "A: 2 of 6 edges are not in B",
        "B: 2 of 6 edges are not in A",
    ]
    shared = [next(c for c in axes.collections if isinstance(c, LineCollection)) for axes in figure.axes]
    assert str(shared[0].get_segments()) == str(shared[1].get_segments())
    (u, v), in_b = comparison.findings[1].verdict.witness
    assert abs(u - v) == 3 and not in_b
    assert [len(axes.collections[-1].get_offsets()) for axes in figure.axes] == [2, 0]


@pytest.mark.parametrize("pair", [("empty:0", "empty:0"), ("empty:1", "path:4"), ("&BP_", "cycle:3")])
def test_any_pair_can_be_drawn_even_under_a_test_without_node_colours(pair):
    comparison = compare(*pair, "size", rule={"size": lambda g: [("graph", len(g))]})
    assert len(draw_comparison(comparison).axes) == 2
