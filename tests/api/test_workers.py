"""Objects of the running program, where `jobs` or `timeout` needs another process."""

import time

import lgpe_cli as api

PAIRS = [("cycle:6", "path:6"), ("cycle:6", "cycle:6")]
CUBE = {"mine": lambda a: a @ a @ a}
NET = """
import torch

class Net(torch.nn.Module):
    def forward(self, x, edge_index):
        return torch.zeros_like(x).index_add(0, edge_index[1], x[edge_index[0]])
"""


def test_a_lambda_goes_to_the_workers():
    assert api.run_pairs(PAIRS, "mine-wl", rpe=CUBE, jobs=2)["distinguished"].tolist() == [True, False]


def test_a_class_of_a_notebook_goes_to_the_workers():
    notebook = {"__name__": "__main__"}
    exec(NET, notebook)
    table = api.run_pairs(PAIRS, "mine", model={"mine": notebook["Net"]()}, line_graph=[0, 1], jobs=2)
    assert table["distinguished"].tolist() == [True, False, True, False]


def test_a_time_limit_stops_a_lambda():
    found = api.compare(*PAIRS[0], "mine-wl", rpe={"mine": lambda a: time.sleep(600)}, timeout=0.5)
    assert found.rows[0]["note"] == "timed out after 0.5 s"


def test_a_hunt_takes_a_lambda():
    ((a, b),) = api.hunt("mine-wl", "1-wl", rpe=CUBE, family="small", max_nodes=6).attrs["witnesses"]
    assert api.compare(a, b, ["mine-wl", "1-wl"], rpe=CUBE).distinguished == {"mine-wl": True, "1-wl": False}
