import importlib
import os
import subprocess
import sys

import pytest

from lgpe_cli.support.notice import on_compiling

KERNELS = """
from lgpe_cli.support.compiled import kernel
from sample import settings
from sample.helpers import shifted
from sample.settings import FACTOR, TABLE

@kernel
def compute(x):
    return shifted(x) * FACTOR + TABLE[x] + settings.EXTRA
"""
HELPERS = """
from lgpe_cli.support.compiled import helper
from sample.settings import SHIFT

@helper
def shifted(x, step=0):
    return x + SHIFT + step
"""
SETTINGS = """
import numpy as np
from sample.base import BASE

FACTOR = BASE * 5
SHIFT = 1
EXTRA = 0
TABLE = np.zeros(5000, np.int8)
UNUSED = 0
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    files = {"__init__": "", "kernels": KERNELS, "helpers": HELPERS, "settings": SETTINGS, "base": "BASE = 2"}
    (tmp_path / "sample").mkdir()
    for name, text in files.items():
        (tmp_path / "sample" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return tmp_path / "sample"


def run_afresh():
    """The kernel's value, and whether it came from the cache."""
    compute = importlib.import_module("sample.kernels").compute
    value = compute(2000)
    for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
        del sys.modules[name]
    return value, bool(compute.stats.cache_hits)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("base.py", "2", "3", 30015),
        ("settings.py", "SHIFT = 1", "SHIFT = 2", 20020),
        ("settings.py", "EXTRA = 0", "EXTRA = 7", 20017),
        ("settings.py", "UNUSED = 0", "TABLE[2000] = 1", 20011),
        ("helpers.py", "x + SHIFT", "x - SHIFT", 19990),
        ("helpers.py", "step=0", "step=5", 20060),
    ],
)
def test_a_kernel_is_compiled_again_when_a_constant_or_callee_in_another_file_changes(
    package, file, old, new, expected
):
    assert run_afresh() == (20010, False)
    edit(package / file, old, new)
    assert run_afresh() == (expected, False)


def test_an_unrelated_edit_keeps_the_cached_kernel(package):
    run_afresh()
    edit(package / "settings.py", "UNUSED = 0", "UNUSED = 1")
    assert run_afresh() == (20010, True)


def test_of_the_processes_that_need_a_kernel_at_once_only_one_compiles_it(package):
    script = "from sample.kernels import compute; input(); print(compute(2000), len(compute.stats.cache_misses))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": environment}
    processes = [subprocess.Popen([sys.executable, "-c", script], **options) for _ in range(2)]
    for process in processes:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in processes) == ["20010 0\n", "20010 1\n"]


def test_a_kernel_is_announced_when_it_is_compiled_and_not_when_it_is_loaded(package):
    heard = []
    with on_compiling(lambda: heard.append("compiling")):
        run_afresh()
        assert heard
        heard.clear()
        run_afresh()
    assert not heard
