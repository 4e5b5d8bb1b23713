from lgpe_cli.datasets.sources import Sources
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.output.tables import csv_text
from lgpe_cli.questions.hierarchy.suite import as_graph6, separating_pairs
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import wl


def test_the_pairs_are_not_isomorphic_and_come_smallest_first():
    pairs = separating_pairs()
    assert not any(isomorphic(pair.a, pair.b) for pair in pairs)
    sizes = [max(pair.a.n, pair.b.n) for pair in pairs]
    assert sizes == sorted(sizes)


def test_the_name_and_the_graph6_of_each_pair_are_read_back_as_that_pair():
    for pair in separating_pairs():
        for text in (pair.part, as_graph6(pair.a, pair.b)):
            first, second, *_ = [*text.split(), None]
            assert Sources().pair(first, second).digest() == pair.digest()


def test_a_pair_with_the_single_node_is_written_to_csv_as_it_is():
    assert csv_text(["witness"], [[as_graph6(f.empty(1), f.empty(2))]]) == "witness\nA? @\n"


def test_some_pairs_take_1_wl_one_round_more_than_a_model_has_layers():
    rounds = {decide(wl(1), pair.a, pair.b).round for pair in separating_pairs()}
    assert {3, 4, 5, 6, 7, 9, 13, 17, 33} <= rounds
