"""Tests that need a GPU. `make gpu` runs them; the name of this file keeps them out of `make test`."""

import csv
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.published import size_groups
from lgpe_cli.runs.worker import call
from lgpe_cli.training import paired, steps
from lgpe_cli.training.supervised import Task, fit

GPU = "cuda"
PUBLISHED = [
    ("ppgn", None),
    ("ape-gt", "hkdiag:4"),
    ("rpe-gt", "rd"),
    ("rpe-gt", "adj-powers:3"),
    ("rpe-gt", "spe"),
    ("egn-ape-gt", "rd"),
    ("deepset-rpe-gt", "rwse:4"),
]
MODELS = [(*case, preset) for case in PUBLISHED for preset in ("default", "paper")] + [("gin", "rwse:4", "default")]
PAIR = families.cycle(6), disjoint_union([families.cycle(3)] * 2)


def counting_edges(model, pe, preset, **changes):
    """Graphs of mixed sizes, in batches whose shapes come again within the three epochs."""
    small = {"layers": 2, "width": 8, "batch": 5, "epochs": 3, "dtype": "float64", "learning_rate": 0.01}
    if model.endswith("-gt"):
        small |= {"heads": 2, "dropout": 0}
    spec = ModelSpec.parse("zinc", model, pe, preset, small | changes)
    graphs = [family(n) for n in range(4, 12) for family in (families.cycle, families.path, families.wheel)]
    index = np.random.default_rng(0).permutation(len(graphs))
    targets = np.array([g.m / 10 for g in graphs])
    return spec, Task(graphs, encode(graphs, spec.encoding), targets, index[:18], index[18:21], index[21:])


def scores(done):
    return [done.before, done.test, *(epoch[key] for epoch in done.curve[1:] for key in ("loss", "validation"))]


@pytest.mark.parametrize(("model", "pe", "preset"), MODELS)
def test_training_on_a_gpu_has_the_curve_of_the_processor(model, pe, preset):
    spec, task = counting_edges(model, pe, preset)
    assert scores(fit(spec, task, device=GPU)) == pytest.approx(scores(fit(spec, task)), rel=1e-5)


def test_a_replayed_classifier_with_batch_statistics_has_the_curve_of_the_processor():
    spec, task = counting_edges("rpe-gt", "spd", "paper", readout="normalised", clip=0.1)
    task = replace(task, targets=np.arange(len(task.graphs)) % 3)
    assert scores(fit(spec, task, device=GPU)) == pytest.approx(scores(fit(spec, task)), rel=1e-5)


def test_a_replay_draws_the_dropout_of_a_direct_run(monkeypatch):
    spec, task = counting_edges("rpe-gt", "rd", "paper", dropout=0.3)
    replayed = fit(spec, task, device=GPU)
    monkeypatch.setattr(steps, "Replayed", lambda function, device: function)
    assert scores(replayed) == pytest.approx(scores(fit(spec, task, device=GPU)), rel=1e-9)


@pytest.mark.parametrize(("second_device", "dropout"), [(GPU, 0.3), ("cpu", 0)])
def test_a_replayed_run_resumes_from_its_tenth_epoch(second_device, dropout, tmp_path):
    def interrupt(epoch):
        if epoch["epoch"] == 12:
            raise KeyboardInterrupt

    spec, task = counting_edges("rpe-gt", "rd", "paper", epochs=13, dropout=dropout)
    checkpoint, seen = tmp_path / "run.pt", []
    with pytest.raises(KeyboardInterrupt):
        fit(spec, task, device=GPU, checkpoint=checkpoint, report=interrupt)
    resumed = fit(spec, task, device=second_device, checkpoint=checkpoint, report=seen.append)
    assert [epoch["epoch"] for epoch in seen] == [11, 12, 13]
    assert scores(resumed) == pytest.approx(scores(fit(spec, task, device=GPU)), rel=1e-5)


def test_dropout_of_16_bits_has_its_rate_in_each_part_of_an_integer():
    torch.manual_seed(0)
    rows = size_groups.dropout(torch.ones(100_000, 4, device=GPU), 0.1)
    assert (rows == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.005)


@pytest.mark.parametrize(("model", "pe", "preset"), MODELS)
def test_the_protocol_on_pairs_finds_a_difference_and_no_other(model, pe, preset):
    spec = ModelSpec.parse("pairs", model, pe, preset, {"epochs": 1, "layers": 2})
    petersen = families.petersen()
    same = paired.compare(spec, petersen, petersen.shuffled(np.random.default_rng(0)), device=GPU)
    assert (same.before.distinguished, same.after.distinguished, same.after.reliable) == (False, False, True)
    if preset == "default":  # One epoch in float32 is too little for some of the published networks.
        assert paired.compare(spec, *PAIR, device=GPU).after.distinguished


@pytest.mark.parametrize(("model", "pe"), [("ppgn", None), ("ape-gt", "hkdiag:4")])
def test_skipping_the_backward_pass_at_zero_loss_changes_nothing(model, pe, monkeypatch):
    changes = {"epochs": 2, "batch": 4, "layers": 2, "loss_threshold": 0.0, "learning_rate": 0.01}
    spec = ModelSpec.parse("pairs", model, pe, "paper", changes | ({"readout": "normalised"} if pe else {}))
    skipping = paired.compare(spec, *PAIR, device=GPU, untrained=False)
    monkeypatch.setattr(paired, "_may_skip_backward", lambda spec: False)
    assert paired.compare(spec, *PAIR, device=GPU, untrained=False) == skipping


def test_a_full_gpu_leaves_a_pair_undecided_and_the_next_one_runs(monkeypatch):
    spec = ModelSpec.parse("pairs", "gin", changes={"epochs": 1})
    with monkeypatch.context() as patch:
        patch.setattr(torch.nn.Linear, "forward", lambda layer, x: x.new_empty(2**40))
        result = call(lambda: paired.compare(spec, *PAIR, device=GPU))
    assert (result.value, result.failed) == (None, False)
    assert "memory" in result.note
    assert paired.compare(spec, families.cycle(4), families.path(4), device=GPU).after.distinguished


OWN_MODELS = """
import torch
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.transforms import AddRandomWalkPE

walks = AddRandomWalkPE(3, attr_name=None)


class Pooled(torch.nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.gin = GIN(in_dim, 16, 2, out_dim)

    def forward(self, x, edge_index, batch):
        return global_add_pool(self.gin(x, edge_index), batch)


class MovesItsWeights(Pooled):
    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)
        self.to("cuda")


class MovesItsInput(Pooled):
    def forward(self, x, edge_index, batch):
        return super().forward(x.cuda(), edge_index.cuda(), batch.cuda())
"""


@pytest.fixture
def run(tmp_path):
    """Run a command in a process of its own, beside the models above and the two graphs of `PAIR`."""
    (tmp_path / "own.py").write_text(OWN_MODELS)
    (tmp_path / "pair.g6").write_text("EhEG\nEwCW\n")

    def run(line):
        command = [sys.executable, "-m", "lgpe_cli", *line.split(), "--format", "csv"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def rows(ran):
    assert ran.returncode == 0, ran.stderr
    return list(csv.DictReader(io.StringIO(ran.stdout)))


@pytest.mark.parametrize("model", ["Pooled", "MovesItsWeights"])
def test_a_users_model_trains_on_the_gpu_below_its_ceiling_from_the_processor(model, run):
    (row,) = rows(run(f"train pairs pair.g6 --model own.py:{model} --pre-transform own.py:walks --epochs 1"))
    assert (row["distinguished"], row["ceiling"], row["device"]) == ("1", "1", torch.cuda.get_device_name())


def test_a_model_that_moves_its_input_to_the_gpu_trains_and_is_told_why_it_has_no_ceiling(run):
    ran = run("train pairs pair.g6 --model own.py:MovesItsInput --pe rwse:3 --epochs 1")
    (row,) = rows(ran)
    assert (row["distinguished"], row["ceiling"]) == ("1", "")
    assert "CUDA_VISIBLE_DEVICES" in ran.stderr


def test_two_jobs_share_a_gpu_by_its_number(run):
    found = rows(run("train pairs pair.g6 --model ppgn --seeds 2 --epochs 1 --jobs 2 --device cuda:0 --ceiling none"))
    assert [row["distinguished"] for row in found] == ["1", "1"]
