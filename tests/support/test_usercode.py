import os
import subprocess
import sys
from pathlib import Path

import pytest

import lgpe_cli
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.user_files import is_library
from lgpe_cli.support.usercode import running_user_code


@pytest.mark.parametrize("failure", [RunError, InputError])
def test_leaving_the_program_is_a_failed_run_that_names_the_line(failure):
    cause = r"mine failed: it called sys.exit\(0\) at test_usercode.py:\d+"
    with pytest.raises(RunError, match=cause), running_user_code("mine failed", failure):
        sys.exit(0)


def test_an_exception_is_told_in_one_line_and_printing_stays_out_of_the_result(capsys):
    cause = r"mine failed: KeyError at test_usercode.py:\d+"
    with pytest.raises(InputError, match=cause), running_user_code("mine failed", InputError):
        print("chatter")
        raise KeyError("a")
    assert capsys.readouterr() == ("", "chatter\n")


def test_a_failure_in_code_that_pytorch_geometric_wrote_names_the_line_that_called_it():
    import torch
    from torch_geometric.nn import GINEConv

    layer = GINEConv(torch.nn.Linear(1, 1))
    with pytest.raises(RunError, match=r"ValueError at test_usercode.py:\d+"), running_user_code("mine failed"):
        layer(torch.ones(2, 1), torch.tensor([[0], [1]]), torch.ones(1, 5))


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt, InputError, TimeoutError])
def test_what_is_no_fault_of_the_code_passes_through(error):
    with pytest.raises(error), running_user_code("mine failed", passing=(TimeoutError,)):
        raise error


def test_a_file_that_exits_as_it_is_imported_is_a_failed_run(lgpe):
    Path("script.py").write_text("import sys\nsys.exit(0)\n")
    ran = lgpe("encode petersen --rpe mine=script.py:encode --pe mine")
    assert (ran.status, ran.out) == (1, "")
    assert ran.err == "lgpe: script.py:encode cannot be imported: it called sys.exit(0) at script.py:2\n"


@pytest.mark.parametrize("line", ["encode petersen --pe mine", "compare cycle:6 prism:3 --test mine-wl"])
def test_an_encoding_that_exits_is_a_failed_run_that_names_it(lgpe, line):
    Path("mine.py").write_text("import sys\ndef encode(a):\n    sys.exit(0)\n")
    ran = lgpe(f"{line} --rpe mine=mine.py:encode")
    assert ran.status == 1 and "encoding mine" in ran.err and "sys.exit(0) at mine.py:3" in ran.err


def test_a_project_whose_folder_begins_like_the_environment_is_no_library():
    for folder in (sys.prefix, Path(os.__file__).parent, Path(lgpe_cli.__file__).parent):
        assert not is_library(f"{folder}-experiments/net.py")
    assert not is_library(f"{sys.prefix}/net.py") and not is_library("/home/my-site-packages-notes/net.py")
    assert all(is_library(module.__file__) for module in (os, pytest, lgpe_cli))


PROJECT = """
import argparse, os, sys
import utils
from parts.inner import ONE

argparse.ArgumentParser().parse_args()
os.chdir(os.path.dirname(__file__))
sys.path.append(os.path.abspath("more"))
os.write(1, b"chatter")

def check():
    import late, utils as again
    assert again is utils and utils.OWNER == late.OWNER == "project" and os.path.exists("utils.py")
    os.write(1, b"chatter")

def encode(a):
    check()
    return a

def transform(g):
    check()
    return g

def featurise(smiles):
    check()
    return {"x": [[ONE]] * len(smiles), "edge_index": [[0, 1], [1, 0]]}
"""


@pytest.mark.parametrize(
    "call",
    [
        lambda: lgpe_cli.read_graphs("molecules.csv", featuriser="proj/own.py:featurise"),
        lambda: lgpe_cli.encode("path:3", "mine", rpe={"mine": "proj/own.py:encode"}),
        lambda: lgpe_cli.census("path:3", "1-wl", transform="proj/own.py:transform"),
    ],
    ids=["featuriser", "encoding", "transform"],
)
@pytest.mark.parametrize("caller_has_utils", [False, True])
def test_a_file_runs_with_its_siblings_and_leaves_the_callers_process_as_it_was(
    call, caller_has_utils, tmp_path, monkeypatch, capfd
):
    files = {
        "proj/own.py": PROJECT,
        "proj/utils.py": "OWNER = 'project'",
        "proj/parts/inner.py": "ONE = 1",
        "proj/more/late.py": "OWNER = 'project'",
        "caller/utils.py": "OWNER = 'caller'",
        "molecules.csv": "smiles\nCC\nCCO\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "caller")
    monkeypatch.setattr(sys, "argv", ["script.py", "--epochs", "3"])
    if caller_has_utils:
        __import__("utils")

    def state():
        return sys.path[:], sys.argv[:], os.getcwd(), [sys.modules.get(name) for name in ("utils", "parts", "late")]

    before = state()
    try:
        call()
        call()
        assert state() == before and __import__("utils").OWNER == "caller"
        assert capfd.readouterr().out == ""
    finally:
        sys.modules.pop("utils", None)


def test_without_numbas_compiler_one_line_says_so():
    command = [sys.executable, "-m", "lgpe_cli", "compare", "path:4", "star:3"]
    ran = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1) and "NUMBA_DISABLE_JIT" in ran.stderr
