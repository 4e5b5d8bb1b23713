"""No output of a command, side files included, may be one of its inputs or another of its outputs."""

import os
from pathlib import Path

import pytest

ENCODING = "from sibling import square\ndef encode(a):\n    return square(a)\n"
MINE = "--rpe mine=mine.py:encode"


@pytest.fixture
def inputs(lgpe):
    for name in ("in.g6", "in.svg", "t.csv.run.jsonl", "r.csv.run.json"):
        assert lgpe(f"generate cfi complete:4 --format graph6 --out {name}").status == 0
    Path("soft.g6").symlink_to("in.g6")
    os.link("in.g6", "hard.g6")
    Path("here").symlink_to(".")
    Path("mine.py").write_text(ENCODING)
    Path("sibling.py").write_text("def square(a):\n    return a @ a\n")
    Path("TU").mkdir()
    Path("TU/TU_A.txt").write_text("1, 2\n2, 1\n")
    Path("TU/TU_graph_indicator.txt").write_text("1\n1\n")


def contents():
    return {path: path.read_bytes() for path in [*Path().iterdir(), *Path("TU").iterdir()] if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "census in.g6 --out in.g6",
        "census in.g6 --out in.g6 --force",
        "census soft.g6 --out in.g6",
        "census in.g6 --out soft.g6 --force",
        "census in.g6 --out hard.g6 --force",
        "census in.g6 --out here/in.g6",
        "inspect in.g6:0 --out in.g6",
        "line-graph in.g6 --out in.g6",
        "generate cfi in.g6:0 --out in.g6",
        "compare petersen in.g6:1 --out in.g6",
        "verify --on in.g6 --out in.g6",
        "hunt in.g6 --test 3-wl --against 1-wl --out in.g6",
        "compare in.svg --input-format graph6 --plot in.svg",
        "encode in.svg --input-format graph6 --pe spd --plot in.svg",
        "census t.csv.run.jsonl --input-format graph6 --out t.csv",
        "census r.csv.run.json --input-format graph6 --out r.csv --force",
        "census TU --out TU/TU_graph_indicator.txt --force",
        f"census petersen {MINE} --out mine.py --force",
        f"encode petersen {MINE} --pe mine --format csv --out sibling.py --force",
    ],
)
def test_an_input_is_never_written(lgpe, inputs, line):
    before = contents()
    ran = lgpe(line)
    assert ran.status == 2 and "an input" in ran.err
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "compare in.g6 --format csv --out new.svg --plot new.svg",
        "encode petersen --pe spd --format csv --out new.svg --plot here/new.svg",
        "train zinc --model gin --data nowhere --out new.csv --curve new.csv",
        "train zinc --model gin --data nowhere --out new.csv --curve new.csv.run.jsonl",
    ],
)
def test_two_outputs_are_never_one_file(lgpe, inputs, line):
    before = contents()
    assert "also written by" in lgpe(line).refusal()
    assert contents() == before


def test_a_result_may_lie_in_the_folder_that_is_read(lgpe, inputs):
    assert [lgpe("inspect TU --out TU/table.csv").status for _ in range(2)] == [0, 0]
