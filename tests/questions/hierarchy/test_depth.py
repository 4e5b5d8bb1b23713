import pytest

from lgpe_cli.datasets.sources import Sources
from lgpe_cli.questions.hierarchy.suite import DEPTHS, deep_pairs, long_cycles
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import Settings, parse_test, wl


def separates(name, pair, rounds=None):
    return decide(parse_test(name), pair.a, pair.b, Settings(rounds=rounds)).distinguished


def test_each_depth_has_three_pairs_that_only_further_rounds_separate():
    depths = [depth for depth in DEPTHS for _ in range(3)]
    for depth, pair in zip(depths, deep_pairs(), strict=True):
        assert decide(wl(1), pair.a, pair.b).round > depth


@pytest.mark.parametrize("name", ["cycles:4+adj-wl", "ball:1+adj-wl", "edge-wl", "spd-wl"])
def test_neither_local_features_nor_distances_give_all_deep_pairs_away(name):
    assert not all(separates(name, pair, rounds=8) for pair in deep_pairs())


def test_the_name_of_each_pair_is_read_back_as_that_pair():
    for pair in (*deep_pairs(), *long_cycles([])):
        first, second, *_ = [*pair.part.split(), None]
        assert Sources().pair(first, second).digest() == pair.digest()
