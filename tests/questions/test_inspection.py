import math

import pytest

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.questions.inspection import inspect_all
from lgpe_cli.runs.jobs import Execution


def inspected(lgpe, line):
    (row,) = lgpe(f"inspect {line} --format csv").rows
    return row


@pytest.mark.parametrize(
    ("graph", "expected"),
    [("cycle:500", 1000), ("complete:25", math.factorial(25)), ("star:4000", math.factorial(4000))],
    ids=["cycle", "complete", "star"],
)
def test_automorphisms_are_counted_exactly(lgpe, graph, expected):
    assert inspected(lgpe, graph)["automorphisms"] == str(expected)


def test_a_count_too_long_to_write_out_is_a_product(lgpe):
    row = inspected(lgpe, "empty:2000000")
    assert (row["automorphisms"], row["components"], row["is_line_graph"]) == ("2000000!", "2000000", "true")


def test_a_graph_whose_automorphisms_run_out_of_time_keeps_its_other_properties():
    pentagons = disjoint_union([families.cycle(5)] * 5000)
    table, _ = inspect_all([pentagons, families.cycle(5)], Execution(jobs=1, timeout=2))
    found = [(row["components"], row["automorphisms"], row["note"]) for row in table.rows]
    assert found == [(5000, None, "timed out after 2 s"), (1, 10, "")]


def test_the_time_limit_is_an_option(lgpe):
    assert inspected(lgpe, "petersen --timeout 1e-9")["note"] == "timed out after 1e-09 s"
    assert "positive" in lgpe("inspect petersen --timeout 0").refusal()


def test_a_graph_that_would_not_fit_in_memory_gets_its_size_and_the_reason():
    (row,) = inspect_all([families.cycle(1000)], Execution(jobs=1, memory=1000))[0].rows
    assert (row["nodes"], row["components"]) == (1000, None) and "memory" in row["note"]


@pytest.mark.parametrize(("graph", "parameters"), [("complete:4", "(4, 3, 2, 0)"), ("EwCW", "(6, 2, 1, 0)")])
def test_a_clique_and_two_triangles_are_strongly_regular(lgpe, graph, parameters):
    row = inspected(lgpe, graph)
    assert (row["strongly_regular"], row["srg_parameters"]) == ("true", parameters)
