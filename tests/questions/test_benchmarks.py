from pathlib import Path

import pytest

COLUMNS = "test,line_graph,benchmark,pairs,distinguished,failures,undecided,evidence"
PAIRS = {"brec": 400, "csl": 45, "exp": 600, "sr25": 105, "graph8c": 61_788_286}
FAILURES = {"1-wl": [400, 45, 600, 105, 312], "spd-wl": [317, 1, 0, 105, 186], "3-wl": [130, 0, 0, 105, 0]}
MODELS = """
import torch
from torch_geometric.nn import global_add_pool

class Edges(torch.nn.Module):
    def __init__(self, breaks=False):
        super().__init__()
        self.linear, self.breaks = torch.nn.Linear(1, 2), breaks

    def forward(self, x, edge_index, batch):
        arcs = torch.bincount(batch[edge_index[0]])
        if self.breaks and (arcs == 54).any():
            raise ValueError("too dense")
        return global_add_pool(self.linear(x)[edge_index[0]], batch[edge_index[0]], int(batch.max()) + 1)
"""


@pytest.fixture
def run(lgpe, brec_pairs):
    return lambda options: lgpe(f"run-benchmarks --jobs 1 {options}")


def test_the_default_table_has_the_known_failures(run):
    ran = run("--format csv")
    assert ran.out.startswith(COLUMNS + "\n")
    assert [list(row.values()) for row in ran.rows] == [
        [test, "0", name, str(pairs), str(pairs - failed), str(failed), "0", "exact"]
        for test, failures in FAILURES.items()
        for (name, pairs), failed in zip(PAIRS.items(), failures, strict=True)
    ]


def test_people_get_a_column_of_failures_for_each_benchmark(run):
    lines = run("--test 3-wl --line-graph 0 --line-graph 1 --benchmark SR25 --benchmark csl --format markdown").out
    assert lines.splitlines()[:3] == [
        "| test | on | CSL failures (of 45) | SR25 failures (of 105) |",
        "| --- | --- | ---: | ---: |",
        "| 3-wl | G | 0 | 105 |",
    ]
    assert "| 3-wl | L(G) | 0 | 0 |" in lines


def test_a_latex_table_says_what_its_numbers_are_outside_its_comment(run):
    typeset = run("--test 1-wl --benchmark csl --format latex").out.partition("%")[0]
    assert "CSL failures (of 45)" in typeset


def test_each_depth_equals_its_own_census(run, lgpe):
    rows = run("--test 1-wl --rounds 1 --rounds 2 --benchmark graph8c --format csv").rows
    for row, rounds in zip(rows, "12", strict=True):
        census = lgpe(f"census graph8c --rounds {rounds} --jobs 1 --format csv")
        assert (row["rounds"], row["failures"]) == (rounds, *census.column("failures"))


def test_what_does_not_fit_is_undecided_and_no_failure(run):
    ran = run("--test 4-wl --no-shortcuts --memory 1kB --benchmark sr25 --benchmark graph8c --format csv")
    assert ran.column("undecided") == ran.column("pairs") and ran.column("failures") == ["0", "0"]
    assert "4-wl on G leaves pairs of SR25 undecided" in ran.err


def test_a_second_run_takes_the_saved_results(run, monkeypatch):
    line = "--test spd-wl --benchmark csl --benchmark graph8c --out table.csv"
    assert run(line).status == 0
    first = Path("table.csv").read_text()
    monkeypatch.setattr("lgpe_cli.runs.local.Machine.run", None)
    assert run(line).status == 0 and Path("table.csv").read_text() == first


def test_a_graph_on_which_a_model_fails_is_not_counted_as_told_apart(run):
    Path("mine.py").write_text(MODELS)
    ran = run(
        "--model m=mine.py:Edges --model-arg breaks=true --test m --benchmark csl --benchmark graph8c --format csv"
    )
    assert ran.out.startswith(COLUMNS + ",confirmed\n")
    assert ran.column("failures") == ["45", "0"] and ran.column("undecided") == ["0", str(PAIRS["graph8c"])]
    assert "too dense" in ran.err


def test_a_model_is_confirmed_pair_by_pair(run):
    (row,) = run("--model gin --layers 1 --test gin --benchmark graph8c --format csv").rows
    (bound,) = run("--test 1-wl --rounds 1 --benchmark graph8c --format csv").rows
    assert row["evidence"] == "generic" and int(row["failures"]) >= int(bound["failures"])
    assert 0.9 * PAIRS["graph8c"] < int(row["confirmed"]) <= int(row["distinguished"])


def test_an_unknown_benchmark_is_refused(lgpe):
    assert "graph8c" in lgpe("run-benchmarks --benchmark zinc").refusal()
