import doctest
import importlib
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import lgpe_cli
from lgpe_cli import InputError, census, compare, encode, line_graph

ROOT = Path(__file__).parents[1]
PACKAGE = Path(lgpe_cli.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if "    >>> " in path.read_text()
]
PAGES = [page for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))) if ">>> " in page.read_text()]


def forms(g):
    from torch_geometric.utils import from_networkx

    a = nx.to_numpy_array(g)
    return [g, a, a.astype(bool), scipy.sparse.csr_matrix(a), from_networkx(g)]


def test_every_kind_of_object_is_the_same_graph():
    objects = forms(nx.petersen_graph())
    assert census(objects, "4-wl").isomorphic_pairs == 10
    for g in objects:
        assert compare(g, "prism:5", ["1-wl", "rd-wl"]).distinguished == {"1-wl": False, "rd-wl": True}
        assert encode(g, "rd").shape == (10, 10, 1) and line_graph(g).m == 30
    assert all(np.allclose(values, [0, 1 / 3]) for values in encode(objects, "rwse:2"))


def test_the_interface_never_imports_pytorch():
    code = "import sys, lgpe_cli as l; l.compare('Bw', 'Bg'); l.encode('Bw', 'rd'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_igraph_can_still_draw_after_the_interface_has_used_it():
    code = (
        "import lgpe_cli; lgpe_cli.inspect('petersen'); import igraph; from matplotlib.figure import Figure; "
        "igraph.plot(igraph.Graph.Ring(3), target=Figure().subplots())"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("keywords", [{"rounds": -1}, {"line_graph": -1}, {"seed": 0.5}])
def test_a_count_that_is_no_count_is_refused(keywords):
    with pytest.raises(InputError, match="whole number"):
        compare("Bw", "Bw", **keywords)


def test_a_census_of_several_tests_is_a_table():
    table = census(["cycle:6", "EwCW", "claw"], ["1-wl", "rd-wl"])
    assert table[["test", "classes", "failures"]].values.tolist() == [["1-wl", 2, 1], ["rd-wl", 3, 0]]


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("compare", ("Bw", "Bw")),
        ("census", ("Bw",)),
        ("colours", ("Bw",)),
        ("run_pairs", ([("Bw", "Bw")],)),
        ("place", ("1-wl",)),
        ("patterns", ("1-wl", 3)),
        ("encode", ("Bw", "rd")),
        ("line_graph", ("Bw",)),
        ("read_graphs", ("Bw",)),
        ("write_graphs", ("Bw", "never-written.g6")),
    ],
)
def test_an_unknown_keyword_is_named(function, arguments):
    with pytest.raises(InputError, match="unknown keyword 'node_labels'"):
        getattr(lgpe_cli, function)(*arguments, node_labels="atom")


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_the_docstrings_run(name):
    failed, tried = doctest.testmod(importlib.import_module(name))
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run(page):
    examples = doctest.DocTestParser().get_doctest(page.read_text().replace("```", ""), {}, page.name, str(page), 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert tried and not failed


def test_dir_lists_the_interface():
    assert {"run_pairs", "write_graphs", "colours", "compare"} <= set(dir(lgpe_cli))
    assert all(hasattr(lgpe_cli, name) for name in dir(lgpe_cli))
