"""Objects of the running program, where `jobs` or `timeout` needs another process."""

import numpy as np
import pytest

import lgpe_cli as api
from lgpe_cli import InputError

PAIRS = [("cycle:6", "path:6"), ("cycle:6", "cycle:6")]
CUBE = {"mine": lambda a: a @ a @ a}


def from_a_notebook(source, name):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace[name]


@pytest.mark.parametrize("limit", [{"jobs": 2}, {"timeout": 30}])
def test_code_that_cannot_leave_is_refused_by_name(limit):
    (keyword,) = limit
    with pytest.raises(InputError, match=f"{keyword}= runs your code in another process, but a lambda exists only"):
        api.run_pairs(PAIRS, "mine-wl", rpe=CUBE, **limit)
    same = from_a_notebook("def same(g): return g", "same")
    with pytest.raises(InputError, match=f"but same exists only.*drop {keyword}="):
        api.dimension(PAIRS, transform=same, **limit)


def test_a_module_of_a_notebook_is_refused_by_its_class():
    net = from_a_notebook("import torch\nclass Net(torch.nn.Module):\n def forward(self, x): return x", "Net")()
    with pytest.raises(InputError, match="but Net exists only"):
        api.check(net, timeout=30)
    with pytest.raises(InputError, match="but Net exists only"):
        api.census("claw", model={"mine": net}, jobs=2)
    with pytest.raises(InputError, match=r"training runs your code in another process, but Net exists only"):
        api.train_pairs(PAIRS, net)


def test_a_function_that_can_be_imported_goes_to_the_workers():
    table = api.run_pairs(PAIRS, "mine-wl", rpe={"mine": np.linalg.pinv}, jobs=2)
    assert table["distinguished"].tolist() == [True, False]


def test_code_that_no_test_uses_may_stay():
    assert api.census(["cycle:6", "EwCW"], "1-wl", rpe=CUBE, jobs=2).classes == 1


def test_a_source_runs_in_a_worker_and_cannot_share_its_job_with_a_lambda(tmp_path):
    (tmp_path / "own.py").write_text("import time\n\ndef slow(a):\n    time.sleep(600)\n")
    slow = {"mine": f"{tmp_path}/own.py:slow"}
    assert api.compare(*PAIRS[0], "mine-wl", rpe=slow, timeout=0.5).rows[0]["note"] == "timed out after 0.5 s"
    with pytest.raises(InputError, match="a lambda exists only"):
        api.compare(*PAIRS[0], "mine-wl", rpe=slow, transform=lambda g: g)


def test_a_hunt_keeps_its_budget_with_a_lambda():
    found = api.hunt("mine-wl", "1-wl", rpe=CUBE, family="small", max_nodes=6)
    ((a, b),) = found.attrs["witnesses"]
    assert api.compare(a, b, ["mine-wl", "1-wl"], rpe=CUBE).distinguished == {"mine-wl": True, "1-wl": False}
    endless = api.hunt("mine-wl", "1-wl", rpe={"mine": lambda a: a}, family="circulant", timeout=0.2)
    assert endless.attrs["notes"][-1] == "found no witness"


def test_an_audit_runs_a_lambda_here_and_says_so():
    table = api.audit(["cycle:6", "path:6"], "mine-wl", rpe=CUBE, timeout=60)
    assert table["classes"].iloc[-1] == 2
    assert any("no time limit" in note for note in table.attrs["notes"])
