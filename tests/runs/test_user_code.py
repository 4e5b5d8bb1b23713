"""What a run does about code of the user's that it cannot see in advance."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

ADAPTER = "import sys\nsys.path.insert(0, 'src')\nfrom net import rule\n"
COUNTING = "def rule(g):\n    open('calls', 'a').write('x')\n    for v in g:\n        yield v, {}\n"
HOARDING = (
    "import time\ndef rule(g):\n    kept = []\n    while len(kept) < 40:\n        kept.append(b'x' * 50_000_000)\n"
)
HOARDING += "        time.sleep(0.01)\n    yield from ((v, 0) for v in g)\n"


def test_a_saved_result_is_computed_again_when_a_file_behind_sys_path_changes(lgpe):
    def verdict():
        assert lgpe("compare path:4 star:3 --rule mine=adapter.py:rule --test mine --out run.csv").status == 0
        return Path("run.csv").read_text().splitlines()[1].split(",")[4], len(Path("calls").read_text())

    Path("src").mkdir()
    Path("adapter.py").write_text(ADAPTER)
    Path("src/net.py").write_text(COUNTING.format("0 * len(g[v])"))
    first = verdict()
    assert first[0] == "false"
    assert verdict() == first
    Path("src/net.py").write_text(COUNTING.format("1 * len(g[v])"))
    assert verdict()[0] == "true"


def test_code_that_keeps_allocating_is_stopped_at_the_limit(lgpe):
    Path("rule.py").write_text(HOARDING)
    (row,) = lgpe("compare path:4 star:3 --rule mine=rule.py:rule --test mine --memory 800MB --format csv").rows
    assert (row["distinguished"], row["note"]) == ("", "stopped for using more memory than the limit of 800 MB")


CONFIGURED_MODEL = """
import json
import torch

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        with open("config.json") as stream:
            self.layers = torch.nn.ModuleList(torch.nn.Linear(1, 1) for _ in range(json.load(stream)["depth"]))

    def forward(self, x, edge_index):
        for layer in self.layers:
            x = torch.tanh(layer(torch.zeros_like(x).index_add(0, edge_index[1], x[edge_index[0]])))
        return x
"""
READING_RULE = """
import os

def rule(g):
    open("calls", "a").write("x")
    open("scratch", "w").write(str(os.getpid()))
    open("scratch").read()
    try:
        factor = int(open("factor.txt").read())
    except FileNotFoundError:
        factor = 0
    for v in g:
        yield v, factor * len(g[v])
"""


def test_a_model_that_reads_its_depth_from_a_file_is_run_again_when_that_changes(lgpe):
    def verdict(depth):
        Path("config.json").write_text(json.dumps({"depth": depth}))
        ran = lgpe("compare path:7 Fh?GW --model mine=net.py:Net --test mine --out run.csv")
        assert ran.status == 0, ran.err
        return Path("run.csv").read_text().splitlines()[1].split(",")[4]

    Path("net.py").write_text(CONFIGURED_MODEL)
    assert [verdict(1), verdict(3)] == ["false", "true"]
    journal = Path("run.csv.run.jsonl").read_text()
    assert list(json.loads(journal.splitlines()[-1])["result"]["imported"]) == ["config.json"]


def test_a_file_that_was_missing_counts_and_one_that_the_code_wrote_does_not(lgpe):
    def verdict():
        assert lgpe("compare path:4 star:3 --rule mine=rule.py:rule --test mine --out run.csv").status == 0
        return Path("run.csv").read_text().splitlines()[1].split(",")[4], len(Path("calls").read_text())

    Path("rule.py").write_text(READING_RULE)
    first = verdict()
    Path("scratch").unlink()
    assert first[0] == "false" and verdict() == first
    Path("factor.txt").write_text("1")
    assert verdict()[0] == "true"
    refusal = lgpe("compare path:4 star:3 --rule mine=rule.py:rule --test mine --out factor.txt --force").refusal()
    assert "factor.txt is written by --out and also an input" in refusal and Path("factor.txt").read_text() == "1"


def test_a_file_that_is_imported_from_its_bytecode_is_watched_too(lgpe):
    Path("src").mkdir()
    Path("adapter.py").write_text(
        "def rule(g):\n    import sys\n    sys.path.append('src')\n    import net\n    return net.rule(g)\n"
    )
    Path("src/net.py").write_text(COUNTING.format("0"))
    subprocess.run([sys.executable, "-m", "compileall", "-q", "src"], check=True)
    assert lgpe("compare path:4 star:3 --rule mine=adapter.py:rule --test mine --out run.csv").status == 0
    (file,) = json.loads(Path("run.csv.run.jsonl").read_text().splitlines()[-1])["result"]["imported"]
    assert os.path.samefile(file, "src/net.py")


@pytest.mark.parametrize(
    "source", ["import train\ndef rule(g): pass\n", "def rule(g):\n    import train\n"], ids=["at the top", "in a call"]
)
def test_an_import_that_never_ends_is_named(tmp_path, source):
    (tmp_path / "rule.py").write_text(source)
    (tmp_path / "train.py").write_text("import time\nwhile True: time.sleep(0.1)\n")
    line = "-m lgpe_cli compare path:4 star:3 --rule mine=rule.py:rule --test mine --timeout 1"
    with subprocess.Popen([sys.executable, *line.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        told = process.stderr.readline()
        process.kill()
    assert told.startswith("lgpe: still importing train.py, at line 2;")


# A child process stands in for a compiled library: no event tells of the files that either opens.
UNSEEN_READERS = {
    "factor.h5": "import subprocess\nfactor = int(subprocess.check_output(['cat', 'factor.h5']))\n",
    "factor": "import sqlite3\n(factor,) = sqlite3.connect('fac' + 'tor').execute('pragma user_version').fetchone()\n",
}


@pytest.mark.parametrize("file", UNSEEN_READERS)
def test_a_file_that_python_itself_never_opens_is_watched_too(lgpe, file):
    def verdict():
        assert lgpe("compare path:4 star:3 --rule mine=rule.py:rule --test mine --out run.csv").status == 0
        return Path("run.csv").read_text().splitlines()[1].split(",")[4], len(Path("calls").read_text())

    def store(factor):
        Path("factor.h5").write_text(str(factor))
        with closing(sqlite3.connect("factor")) as database:
            database.execute(f"pragma user_version = {factor}")

    Path("rule.py").write_text(UNSEEN_READERS[file] + COUNTING.format("factor * len(g[v])"))
    store(0)
    first = verdict()
    assert first[0] == "false" and verdict() == first
    store(1)
    assert verdict()[0] == "true"
