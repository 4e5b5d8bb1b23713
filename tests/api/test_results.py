"""What Python makes of each kind of answer, beside what the command prints of it."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import lgpe_cli as api
from lgpe_cli import InputError

GRAPHS = ["cycle:6", "EwCW", "prism:3", "complete-bipartite:3,3", "claw", "path:4"]
OWN = "def square(a):\n    return a @ a\n"
CALLS = {
    "demo --pairs 0-1 --per-pair": lambda: api.demo(ids=range(2), per_pair=True),
    "run-pairs g.g6 --rpe mine=own.py:square --per-pair": lambda: api.run_pairs("g.g6", rpe={"mine": lambda a: a @ a}),
    "compare path:6 EwCW --test 1-wl --rounds 0 --rounds 1": lambda: api.compare(
        "path:6", "EwCW", "1-wl", rounds=range(2)
    ),
    "hunt g.g6 --test 3-wl --against 1-wl --keep 2": lambda: api.hunt("3-wl", "1-wl", "g.g6", keep=2),
    "train pairs g.g6 --model a=gin --epochs 1 --pairs 2 --per-pair": lambda: api.train_pairs(
        "g.g6", {"a": "gin"}, epochs=1, ids=2, per_pair=True
    ),
}


@pytest.fixture
def files(lgpe):
    api.write_graphs(GRAPHS, "g.g6")
    Path("own.py").write_text(OWN)


def known(rows):
    """The cells that have a value, but for the times."""
    rows = json.loads(json.dumps(rows))
    return [
        [
            (key, value)
            for key, value in row.items()
            if "seconds" not in key and value not in (None, "") and value == value
        ]
        for row in rows
    ]


@pytest.mark.parametrize("line", CALLS)
def test_a_function_gives_the_rows_of_its_command(lgpe, files, line):
    ran = lgpe(line, "--format", "json", "--jobs", 1)
    assert ran.status == 0, ran.err
    result = CALLS[line]()
    rows = result.rows if isinstance(result, api.Comparison) else result.to_dict("records")
    assert rows and known(rows) == known(json.loads(ran.out))


def test_each_command_has_its_function():
    from lgpe_cli.cli import main

    names = {name.replace("-", "_") for name in main.COMMANDS} - {"list", "train"}
    names |= {f"train_{name}" for name in main.TRAIN_COMMANDS}
    assert names | {"catalogue"} <= set(api.__all__)


def test_a_census_of_one_test_has_the_counts_of_the_table():
    one, table = api.census(GRAPHS, "1-wl"), api.census(GRAPHS, ["1-wl"])
    assert [one.classes, one.failures] == table.loc[0, ["classes", "failures"]].tolist() == [4, 2]


def test_your_own_code_is_the_default_test_of_a_census():
    found = api.census(GRAPHS, ape={"triangles": lambda a: np.diag(a @ a @ a)})
    assert (found.test, found.members) == ("triangles", [[0, 3], [1, 2], [4, 5]])


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "generate random-regular 10 3 --count 3 --seed 2",
            lambda: api.generate("random-regular", 10, 3, count=3, seed=2),
        ),
        ("line-graph cycle:3 --inverse", lambda: api.line_graph("cycle:3", inverse=True)),
    ],
)
def test_a_function_gives_the_graphs_of_its_command(lgpe, line, call):
    api.write_graphs(call(), "made.g6")
    assert Path("made.g6").read_text() == lgpe(line).out


def test_a_file_of_several_graphs_gives_a_list(lgpe, files):
    assert [values.shape[0] for values in api.encode("g.g6", "rwse:3")] == [6, 6, 6, 6, 4, 4]
    assert [g.n for g in api.line_graph("g.g6")] == [6, 6, 9, 9, 3, 3]


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("compare cycle:6 EwCW --test spd-wl", lambda plot: api.compare("cycle:6", "EwCW", "spd-wl", plot=plot)),
        ("encode petersen --pe rd", lambda plot: api.encode("petersen", "rd", plot=plot)),
    ],
)
def test_a_function_draws_the_picture_of_its_command(lgpe, files, line, call):
    assert lgpe(line, "--plot", "command.png").status == 0
    call("function.png")
    assert Path("function.png").read_bytes() == Path("command.png").read_bytes()


def test_pairs_without_parts_refuse_a_part():
    with pytest.raises(InputError, match="no parts"):
        api.run_pairs([(nx.path_graph(3), nx.path_graph(3))], part="basic")
