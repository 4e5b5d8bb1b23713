"""No GPU is needed: PyTorch's answers about one are mocked."""

import pytest
import torch

from lgpe_cli.graphs import families
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape
from lgpe_cli.runs.worker import call
from lgpe_cli.support.errors import InputError, TooLarge
from lgpe_cli.training import paired
from lgpe_cli.training.devices import choose_device
from lgpe_cli.training.footprint import Footprint

PPGN = ModelSpec.parse("pairs", "ppgn")
FOOTPRINT = Footprint.of(PPGN, Shape(1, 0, 0, 0, 16, 250), 250)


def plan_on_a_gpu(monkeypatch, free):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda index: (free, free))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 0)
    at_once, require_room_for_backward = paired._plan_memory(PPGN, FOOTPRINT, "cuda:0", 1e9)
    require_room_for_backward()
    return at_once


def test_a_gpu_evaluates_no_more_graphs_at_once_than_fit(monkeypatch):
    assert plan_on_a_gpu(monkeypatch, 80e9) == 32
    at_once = plan_on_a_gpu(monkeypatch, 1e9)
    assert 2 <= at_once <= 1e9 / FOOTPRINT.running_graph < 32


def test_a_pair_is_refused_if_a_training_step_does_not_fit_on_the_gpu(monkeypatch):
    with pytest.raises(TooLarge, match="on the GPU"):
        plan_on_a_gpu(monkeypatch, 1.5 * FOOTPRINT.running_graph)


@pytest.mark.parametrize("own_model", [False, True])
def test_a_full_gpu_leaves_a_pair_undecided_and_fails_nothing(monkeypatch, tmp_path, own_model):
    def full(*arguments, **options):
        raise torch.cuda.OutOfMemoryError

    (tmp_path / "m.py").write_text("import torch\ndef f(in_dim, out_dim): return torch.nn.Linear(in_dim, out_dim)\n")
    spec = ModelSpec.parse("pairs", f"{tmp_path}/m.py:f" if own_model else "gin")
    monkeypatch.setattr(torch.nn.Linear, "forward", full)
    result = call(lambda: paired.compare(spec, families.cycle(3), families.path(3)))
    assert (result.value, result.failed, result.refusal) == (None, False, False)
    assert "memory" in result.note


@pytest.mark.parametrize("device", ["mps", "meta", "cuda:99"])
def test_a_device_that_cannot_train_is_refused(device):
    with pytest.raises(InputError, match=f"cannot use the device '{device}'.*auto"):
        choose_device(device)
