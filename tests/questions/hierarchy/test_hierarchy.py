import csv
from pathlib import Path

import pytest

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.output.tables import render
from lgpe_cli.questions.hierarchy.hierarchy import hierarchy_table, levels
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.wl.tests import parse_test


@pytest.fixture(scope="module")
def table():
    return hierarchy_table(0, Execution(jobs=1))


def test_the_hierarchy_places_every_built_in_encoding():
    tests = [parse_test(name) for top, equal in levels().nodes(data="equal") for name in (top, *equal)]
    placed = {member.name for test in tests if test.stack for member in test.stack.members}
    assert placed == {name for name, encoding in ENCODINGS.items() if encoding.exact}


def test_the_suite_shows_every_arrow_to_be_strict(table):
    assert {(row["weaker"], row["stronger"]) for row in table.rows if row["relation"] == "strict"} == set(
        levels().edges
    )


@pytest.mark.parametrize(
    "tests",
    [
        ("swl-sv", "pswl"),
        *((name, "lfwl") for name in ("swl-sv", "gswl", "sswl")),
        ("spd-wl", "rd-wl"),
        ("rrwp-wl", "heat-wl"),
        ("rrwp-wl", "adj-powers-wl"),
        ("heat-wl", "adj-powers-wl"),
        ("edge-wl", "simplicial-wl"),
        ("cell-wl:6", "cycles:4+adj-wl"),
    ],
)
def test_the_suite_shows_these_to_be_incomparable(table, tests):
    relations = [row["relation"] for row in table.rows if {row["weaker"], row["stronger"]} == set(tests)]
    assert relations == ["not below"] * 2


def test_the_stored_hierarchy_is_current(table):
    stored = (Path(__file__).parents[3] / "results" / "hierarchy.csv").read_text(encoding="utf-8")
    assert list(csv.reader(stored.splitlines())) == list(csv.reader(render(table, "csv").splitlines()))
