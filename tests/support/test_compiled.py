import ast
import errno
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import lgpe_cli
from lgpe_cli.support.kernel_folders import KEPT_VERSIONS
from lgpe_cli.support.remarks import on_compiling

KERNELS = """
from lgpe_cli.support.compiled import kernel
from sample import tables
from sample.helpers import FACTOR, shifted
from sample.unrelated import UNUSED

@kernel
def compute(x):
    return shifted(x) * FACTOR + tables.EXTRA
"""
HELPERS = """
from lgpe_cli.support.compiled import helper
from sample.base import (
    BASE,
)

FACTOR = BASE * 5

@helper
def shifted(x, step=0):
    return x + 1 + step
"""
WITH_A_HELPER = """
from lgpe_cli.support.compiled import helper

@helper
def nothing():
    pass

"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    files = {"__init__": "", "kernels": KERNELS, "helpers": HELPERS, "unrelated": "UNUSED = 0"}
    files |= {"base": WITH_A_HELPER + "BASE = 2", "tables": WITH_A_HELPER + "EXTRA = 0"}
    (tmp_path / "sample").mkdir()
    for name, text in files.items():
        (tmp_path / "sample" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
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
        ("base.py", "= 2", "= 3", 30015),
        ("tables.py", "EXTRA = 0", "EXTRA = 7", 20017),
        ("helpers.py", "x + 1", "x - 1", 19990),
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
    edit(package / "unrelated.py", "UNUSED = 0", "UNUSED = 1")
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


def test_a_kernels_folder_does_not_depend_on_whether_another_kernel_ran_before_its_import(package):
    script = """
import sys
import sample.kernels as first
first.compute(1)
del sys.modules["sample.kernels"]
from sample.kernels import compute
assert compute is not first.compute and compute.stats.cache_path == first.compute.stats.cache_path
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True
    )


def test_only_the_newest_folders_of_a_module_are_kept(package):
    for version in range(KEPT_VERSIONS + 2):
        edit(package / "tables.py", f"EXTRA = {version}", f"EXTRA = {version + 1}")
        assert run_afresh() == (20011 + version, False)
    assert len(list(package.glob("__pycache__/lgpe-kernels/sample.kernels/*"))) == KEPT_VERSIONS
    assert run_afresh()[1]


@pytest.mark.skipif(sys.platform != "linux", reason="The variable names the cache folder only on Linux.")
@pytest.mark.parametrize("has_cache_folder", [True, False])
def test_a_read_only_install_caches_in_the_users_folder_or_nowhere(package, monkeypatch, has_cache_folder):
    (package / "__pycache__").touch()  # Root ignores permissions, but cannot make a folder of a file.
    monkeypatch.setenv("XDG_CACHE_HOME", str(package / ("cache" if has_cache_folder else "__pycache__")))
    assert [run_afresh(), run_afresh()] == [(20010, False), (20010, has_cache_folder)]


def test_a_kernel_runs_though_the_disk_is_full(package, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert [run_afresh(), run_afresh()] == [(20010, False)] * 2


def test_a_users_own_numba_code_is_cached_where_it_was_and_is_not_announced(package):
    (package / "mine.py").write_text("import numba, sample.kernels\n@numba.njit(cache=True)\ndef one(): return 1")
    run_afresh()
    heard = []
    with on_compiling(lambda: heard.append("compiling")):
        one = importlib.import_module("sample.mine").one
        assert one() == 1
    run_afresh()
    assert (Path(one.stats.cache_path), heard) == (package / "__pycache__", [])


def names_in(tree):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def compiled_functions(tree):
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    return [f for f in functions if any(names_in(d) & {"kernel", "loop", "helper"} for d in f.decorator_list)]


def names_that_come_from(tree, is_outside):
    """The names that a module imports from outside, and the constants that it derives from those."""
    found = set()
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            found |= {alias.asname or alias.name for alias in node.names if is_outside(node.module, alias.name)}
        elif isinstance(node, ast.Assign) and names_in(node.value) & found:
            found |= names_in(node.targets[0])
    return found


def test_no_kernel_of_ours_takes_anything_from_a_module_that_its_folder_is_not_named_for():
    root = Path(lgpe_cli.__file__).parents[1]
    sources = {
        ".".join(p.relative_to(root).with_suffix("").parts): p.read_text() for p in root.glob("lgpe_cli/**/*.py")
    }
    trees = {module: ast.parse(text) for module, text in sources.items() if "support.compiled import" in text}
    watched = {module for module, tree in trees.items() if compiled_functions(tree)} | {"lgpe_cli.support.compiled"}

    def is_outside(module, name):
        return module.startswith("lgpe_cli") and not {module, f"{module}.{name}"} & watched

    assert len(trees) > 10
    for module, tree in trees.items():
        outside = names_that_come_from(tree, is_outside)
        for function in compiled_functions(tree):
            assert not names_in(function) & outside, f"{module}.{function.name}"
