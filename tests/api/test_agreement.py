"""Each function gives the answer of its command."""

import csv
import io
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
    "demo --test 1-wl --test spd-wl": lambda: api.demo(["1-wl", "spd-wl"]),
    "demo --pairs 0-1 --per-pair": lambda: api.demo(ids=range(2), per_pair=True),
    "run-brec --test spd-wl --part basic --part regular --group black": lambda: api.run_brec(
        "spd-wl", part=["basic", "regular"], group="black"
    ),
    "run-brec --test spd-wl --part basic --per-pair": lambda: api.run_pairs("brec", ["spd-wl"], part="basic"),
    "run-pairs g.g6 --line-graph 0 --line-graph 1": lambda: api.run_pairs("g.g6", line_graph=[0, 1], per_pair=False),
    "run-pairs g.g6 --test 1-wl --test 3-wl --matrix": lambda: api.run_pairs("g.g6", ["1-wl", "3-wl"], matrix=True),
    "run-pairs g.g6 --rpe mine=own.py:square --per-pair": lambda: api.run_pairs("g.g6", rpe={"mine": lambda a: a @ a}),
    "run-csl --test spd-wl": lambda: api.run_csl("spd-wl"),
    "compare brec:3 --test rd-wl --transform complement": lambda: api.compare(
        "brec:3", tests="rd-wl", transform="complement"
    ),
    "compare random-regular:10,3 petersen --seed 5": lambda: api.compare("random-regular:10,3", "petersen", seed=5),
    "census g.g6 --test 1-wl --members": lambda: api.census("g.g6", members=True),
    "census g.g6 --test 3-wl --level pair": lambda: api.census("g.g6", ["3-wl"], level="pair"),
    "colours g.g6 --test 1-wl --rounds 1": lambda: api.colours("g.g6", rounds=1),
    "audit g.g6 --test 1-wl --rounds 1 --rounds 0": lambda: api.audit("g.g6", "1-wl", rounds=[1, 0]),
    "dimension g.g6 --line-graph 1 --pairs 0,2": lambda: api.dimension("g.g6", line_graph=1, ids=[0, 2]),
    "inspect g.g6": lambda: api.inspect("g.g6"),
    "verify line-degrees --on g.g6": lambda: api.verify("line-degrees", on="g.g6"),
    "hunt --test spd-wl --against 1-wl --family small --max-nodes 3 --timeout 60": lambda: api.hunt(
        "spd-wl", "1-wl", family="small", max_nodes=3, timeout=60
    ),
    "hunt g.g6 --test 3-wl --against 1-wl --keep 2": lambda: api.hunt("3-wl", "1-wl", "g.g6", keep=2),
    "place spd-wl --against 1-wl --max-nodes 10": lambda: api.place("spd-wl", "1-wl", max_nodes=10),
    "patterns --nodes 4": lambda: api.patterns(nodes=4),
    "run-benchmarks --benchmark csl --test spd-wl --rounds 0 --rounds 1": lambda: api.run_benchmarks(
        "spd-wl", benchmark="csl", rounds=[0, 1]
    ),
    "compare path:6 EwCW --test 1-wl --rounds 0 --rounds 1": lambda: api.compare(
        "path:6", "EwCW", "1-wl", rounds=range(2)
    ),
    "census g.g6 --rounds 0 --rounds 1": lambda: api.census("g.g6", rounds=[0, 1]),
    "colours path:5 --test 1-wl --rounds 1 --rounds 2": lambda: api.colours("path:5", rounds=[1, 2]),
    "patterns --nodes 3 --test 1-wl --rounds 0 --rounds 1": lambda: api.patterns("1-wl", 3, rounds=[0, 1]),
    "place spd-wl --against 1-wl --max-nodes 8 --rounds 1 --rounds 2": lambda: api.place(
        "spd-wl", "1-wl", max_nodes=8, rounds=[1, 2]
    ),
    "hunt g.g6 --test spd-wl --against 1-wl --rounds 0 --rounds 1": lambda: api.hunt(
        "spd-wl", "1-wl", "g.g6", rounds=[0, 1]
    ),
    "census g.g6 --model gin --test gin --layers 1 --layers 2": lambda: api.census(
        "g.g6", model={"gin": "gin"}, layers=[1, 2]
    ),
    "audit g.g6 --model gin --test 1-wl --layers 1 --layers 2": lambda: api.audit(
        "g.g6", "1-wl", model={"gin": "gin"}, layers=[1, 2]
    ),
    "train pairs g.g6 --model gin --epochs 1 --pairs 2 --per-pair": lambda: api.train_pairs(
        "g.g6", "gin", epochs=1, ids=2, per_pair=True
    ),
    "train brec --model a=gin --epochs 1 --pairs 0 --seeds 2": lambda: api.train_brec(
        {"a": "gin"}, epochs=1, ids=0, seeds=2
    ),
    "train csl --model gin --epochs 1 --seeds 1 --layers 1": lambda: api.train_csl("gin", epochs=1, seeds=1, layers=1),
    "list families": lambda: api.catalogue("families"),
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
def test_a_function_gives_the_rows_of_its_command(lgpe, files, brec_pairs, line):
    ran = lgpe(line, "--format", "json", *([] if line.startswith(("list", "inspect")) else ["--jobs", 1]))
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


def test_an_encoding_after_transforms_is_that_of_the_command(lgpe):
    ran = lgpe("encode path:5 --pe rwse:3 --transform complement --line-graph 1")
    values = api.encode("path:5", "rwse:3", transform="complement", line_graph=1)
    assert values.shape == (6, 3)
    assert np.allclose(values.ravel(), [float(row["value"]) for row in csv.DictReader(io.StringIO(ran.out))])


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("compare cycle:6 EwCW --test spd-wl", lambda plot: api.compare("cycle:6", "EwCW", "spd-wl", plot=plot)),
        ("audit g.g6 --test 1-wl", lambda plot: api.audit("g.g6", "1-wl", plot=plot)),
        ("encode petersen --pe rd", lambda plot: api.encode("petersen", "rd", plot=plot)),
        (
            "place spd-wl --against 1-wl --max-nodes 10 --jobs 1",
            lambda plot: api.place("spd-wl", "1-wl", max_nodes=10, plot=plot),
        ),
    ],
)
def test_a_function_draws_the_picture_of_its_command(lgpe, files, line, call):
    assert lgpe(line, "--plot", "command.png").status == 0
    call("function.png")
    assert Path("function.png").read_bytes() == Path("command.png").read_bytes()


def test_pairs_without_parts_refuse_a_part():
    with pytest.raises(InputError, match="no parts"):
        api.run_pairs([(nx.path_graph(3), nx.path_graph(3))], part="basic")
