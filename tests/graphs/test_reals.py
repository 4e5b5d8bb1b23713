from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import reference

from lgpe_cli import census, compare, read_graphs, run_pairs, write_graphs
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.census.census import run_census
from lgpe_cli.questions.plan import Plan
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.wl.tests import wl


def path(labels, edge_labels=None):
    return Graph.from_edges(len(labels), nx.path_graph(len(labels)).edges, False, labels, edge_labels)


def row(a, b, test="1-wl", **options):
    (found,) = compare(a, b, test, **options).rows
    return found["distinguished"], found["evidence"], found["isomorphic"]


def test_random_walk_features_never_tell_a_graph_from_its_relabelling(tmp_path):
    from torch_geometric.transforms import AddRandomWalkPE
    from torch_geometric.utils import from_networkx

    rng, noisy = np.random.default_rng(0), 0
    for _ in range(12):
        g = reference.random_graph(rng, 14, 0.3)
        a, b = (AddRandomWalkPE(20, attr_name=None)(from_networkx(x.to_networkx())) for x in (g, g.shuffled(rng)))
        noisy += sorted(a.x.tolist()) != sorted(b.x.tolist())
        for test, times in (("1-wl", 0), ("4-wl", 0), ("rd-wl", 0), ("sswl", 1)):
            assert row(a, b, test, line_graph=times) == (False, "numeric", True)
    assert noisy
    write_graphs([a, b], tmp_path / "pair.graphml")
    assert row(*read_graphs(tmp_path / "pair.graphml")) == (False, "numeric", True)
    found = census([a, b])
    assert (found.classes, found.isomorphic_pairs, found.failures, found.evidence) == (1, 1, 0, "numeric")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([0.1, 0.5], [0.1 + 3e-8, 0.5], False),
        ([1, 0.5], [0.99999994, 0.5], False),
        ([1e9 + 0.1, 0.5], [1e9 + 0.1000002, 0.5], False),
        ([0, 2500000.5, 3000000], [2, 2500000.5, 3000000], True),
        ([1000002, 0.5], [1000003, 0.5], True),
        ([10**18, 0.5], [10**18 + 1, 0.5], True),
        ([1000002, 1000002.5], [1000003, 1000002.5], None),
        ([1700000000.5, 0], [1700000100.5, 0], None),
        ([0.5, 0.7, 1e-9], [0.5, 0.7, -1e-9], None),
        ([("C", 0.25), ("O", 0.5)], [("C", 0.25000003), ("O", 0.5)], False),
        ([0.1, 0.5], [0.1001, 0.5], True),
        ([0.1, 0.2, 1e9], [0.1, 0.3, 1e9], True),
        ([(10**7, 0.5), (1, 0.5)], [(10**7 + 1, 0.5), (1, 0.5)], True),
        ([0.5, float("inf")], [0.5, 1e200], True),
        ([0.5, 0.7], [0.500005, 0.7], None),
        ([1e-9, 1e-9], [2e-9, 2e-9], None),
    ],
)
def test_rounding_errors_are_equal_real_differences_count_and_what_lies_between_is_undecided(first, second, expected):
    same = None if expected is None else not expected
    assert row(path(first), path(second)) == (expected, "numeric", same)
    assert row(path([0] * (len(first) + 1), first), path([0] * (len(first) + 1), second))[0] == expected


def test_whole_numbers_and_text_stay_exact():
    assert row(path([10**9, "a"]), path([10**9 + 1, "a"])) == (True, "exact", False)


def test_many_small_gaps_do_not_add_up_to_equality():
    values = 1 + 1e-6 * np.arange(2000)
    assert row(path(values[:1000]), path(values[1000:]))[0] is None


def test_a_census_rounds_each_class_by_itself():
    bridge = [path([0.5 + 2e-5 * i, i]) for i in range(1, 10)]
    assert census([path([0.5, 0]), *bridge, path([0.5002, 0]), path([0.50000003, 0])]).members == [[0, 11]]


def test_no_other_values_in_the_column_make_two_values_equal():
    rng = np.random.default_rng(0)
    for _ in range(60):
        a = float(rng.choice([1e-9, 0.001, 0.5, 3, 1000002, 2500000.5]))
        b = a + float(rng.choice([5e-6 * a, 1e-4 * a, 0.5, 1]))
        others = [*np.linspace(a, b, rng.integers(40)), *(10 ** rng.uniform(-9, 9, rng.integers(9)))]
        assert row(path([a]), path([b]))[0] is not False
        assert row(path([a, 0, 0, *others]), path([b, 0, 0, *others]))[0] is not False


def test_close_values_in_a_large_graph_do_not_tell_it_from_a_noisy_copy():
    rng = np.random.default_rng(0)
    values = 1 + 0.01 * rng.random(3000)
    assert row(path(values), path(values * (1 + 1e-15 * rng.normal(size=3000)))) == (False, "numeric", True)


def test_a_census_among_millions_has_the_classes_of_compare():
    values = [0.001, 0.9, 0.90000004, 1000002, 1000003, *(1e6 * np.arange(2, 9) + 0.5)]
    graphs = [path([value, value]) for value in values]
    together = [[i, j] for i, j in combinations(range(len(graphs)), 2) if not row(graphs[i], graphs[j])[0]]
    assert census(graphs).members == together == [[1, 2]]
    assert census(graphs, level="node").classes == len(graphs) - 1


def test_real_targets_give_the_least_error_and_no_accuracy():
    graphs = read_graphs(["cycle:6", "EwCW", "cycle:6", "claw"])
    found = census(Collection.of(graphs, np.array([0.5, 1.0, 4.5, 9.0])))
    assert (found.best_accuracy, found.best_mae) == (None, 1.0)
    found = census(Collection.of(graphs, np.array([0, 1, 1, 2])))
    assert (found.best_accuracy, found.best_mae) == (0.75, 0.25)


def test_a_census_with_real_targets_has_the_column_best_mae():
    graphs = Collection.of(read_graphs(["cycle:6", "EwCW"]), np.array([0.5, 1.0]))
    (found,) = run_census(Task.of_all(graphs), Plan.of([wl(1)]), Execution(jobs=1))[0].rows
    assert "best_accuracy" not in found and (found["best_mae"], found["best_rmse"]) == (0.25, 0.25)


def test_run_pairs_gives_a_table_with_missing_values_for_undecided_pairs():
    table = run_pairs([(path([0.5, 0.7]), path([0.500005, 0.7])), ("claw", "path:4")], "1-wl", line_graph=[0])
    assert table["distinguished"].isna().tolist() == [True, False] and table["evidence"].tolist() == [
        "numeric",
        "exact",
    ]
