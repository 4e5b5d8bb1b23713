"""Each command at the top of a recipe in examples/packages gives the rows that plain floats give.

`make test` runs the recipes that need nothing more installed. run.sh names each of the others in RECIPES.
"""

import io
import os
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
import torch
from ecosystem.plain_floats import plain_results
from torch_geometric.data import Data

pytestmark = pytest.mark.filterwarnings("ignore")

ROOT = Path(__file__).parents[2]
RECIPES = os.environ.get("RECIPES", "e3nn hetero").split()
FAULTS = {"egnn_model.py:call": {"node-order", "batch"}}
"""The checks that must fail, by the end of the command. All others must hold."""

CALLS = {
    "e3nn": lambda model, batch: model(batch.z, batch.pos, batch.edge_index, batch.batch),
    "hetero": lambda model, batch: model(batch.x_dict, batch.edge_index_dict),
    "mace": lambda model, batch: model(batch.to_dict(), training=model.training),
}
"""For the recipes that leave it to lgpe to find the call."""


def recipe_file(package):
    return ROOT / "examples" / "packages" / f"{package}_model.py"


def commands_of(package):
    text = recipe_file(package).read_text().replace("\\\n", "")
    return re.findall(r"^lgpe (check .*)$", text, flags=re.MULTILINE)


def point_clouds():
    """A path and a star, for the recipes that have no examples."""
    torch.manual_seed(0)
    graphs = []
    for n, edges in ((4, [[0, 1, 2], [1, 2, 3]]), (7, [[0, 0, 0, 0, 0, 0], [1, 2, 3, 4, 5, 6]])):
        arcs = torch.cat([torch.tensor(edges), torch.tensor(edges).flip(0)], dim=1)
        graphs.append(Data(x=torch.randn(n, 4), z=torch.randint(1, 9, (n,)), pos=torch.randn(n, 3), edge_index=arcs))
    return graphs


@pytest.mark.parametrize(("package", "command"), [(name, line) for name in RECIPES for line in commands_of(name)])
def test_a_recipe_has_the_rows_of_plain_floats(lgpe, monkeypatch, package, command):
    monkeypatch.chdir(ROOT)
    run = lgpe(f"{command} --format csv")
    assert run.out, run.err
    results = pd.read_csv(io.StringIO(run.out), index_col="check")["result"]

    recipe = runpy.run_path(str(recipe_file(package)))
    call = recipe[re.findall(r"--call \S+:(\w+)", command)[0]] if "--call" in command else CALLS[package]
    expected = plain_results(recipe["model"], call, recipe.get("examples") or point_clouds())

    assert results[list(expected)].to_dict() == expected
    faults = FAULTS.get(command.rpartition("/")[2], set())
    assert set(results.index[results == "fails"]) == faults
    assert run.status == (1 if faults else 0)
