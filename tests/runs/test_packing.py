"""Code that a worker cannot import goes to it with the job."""

import os
import subprocess
import sys
import threading
from types import ModuleType

import cloudpickle
import pytest

from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.support.errors import InputError

SCRIPT = """
import torch
from torch_geometric.nn import MessagePassing
from lgpe_cli.runs.jobs import Execution, Job, run_jobs

class Sum(MessagePassing):
    def forward(self, x, edge_index):
        return self.propagate(edge_index, x=x)

    def message(self, x_j):
        return 2 * x_j

def degrees(layer, memory):
    return layer(torch.ones(3, 1), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])).sum().item()

results = run_jobs([Job("", degrees, (Sum(),))] * 3, Execution(jobs=1, timeout=100))
print([result.value or result.note for result in results])
"""


@pytest.mark.parametrize("execution", [Execution(jobs=2), Execution(jobs=1, timeout=60)])
def test_a_lambda_and_a_local_class_run_in_a_worker(execution):
    class Where:
        def process(self):
            return os.getpid()

    results = run_jobs([Job("", lambda where, memory: where.process(), (Where(),))] * 3, execution)
    assert all(result.value not in (None, os.getpid()) for result in results)


def test_a_layer_of_the_main_script_runs_with_the_code_that_pytorch_geometric_wrote_for_it(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "[8.0, 8.0, 8.0]\n", ran.stderr


def test_a_module_that_only_this_process_has_goes_along(monkeypatch):
    module = ModuleType("made_here")
    exec("def answer(memory): return 7", vars(module))
    monkeypatch.setitem(sys.modules, "made_here", module)
    jobs = [Job("", module.answer, ()), Job("", lambda memory: module.answer(memory), ())]
    assert [result.value for result in run_jobs(jobs, Execution(jobs=1, timeout=60))] == [7, 7]
    assert not cloudpickle.list_registry_pickle_by_value()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("execution", [Execution(jobs=2), Execution(jobs=1, timeout=60)])
def test_what_cannot_be_pickled_is_refused_with_the_cause(execution):
    with pytest.raises(InputError, match=r"cannot be sent to a worker process .*_thread.lock"):
        run_jobs([Job("", lambda lock, memory: 1, (threading.Lock(),))] * 9, execution)
