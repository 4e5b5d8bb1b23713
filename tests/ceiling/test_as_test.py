"""A model as a test, through the commands and Python."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import lgpe_cli
from lgpe_cli.support.errors import InputError

SOURCE = """
import torch
from torch import nn


class Triangles(nn.Module):
    def __init__(self, in_dim, out_dim, pool, scale):
        super().__init__()
        self.embed = nn.Linear(in_dim + 2, 4)
        self.head = nn.Linear(4, out_dim)
        self.pool, self.scale = pool, scale

    def forward(self, batch):
        a = batch.adjacency
        counts = torch.stack([a.sum(-1), self.scale * (a @ a * a).sum(-1)], -1)
        x = self.embed(torch.cat([batch.x, counts], -1)).tanh()
        real = batch.mask[..., None]
        pooled = {"first": x[:, 0], "sum": (x * real).sum(1), "mean": (x * real).sum(1) / real.sum(1)}
        return self.head(pooled[self.pool])


def factory(in_dim, out_dim, pool="sum", scale=1):
    return Triangles(in_dim, out_dim, pool, scale)
"""
MINE = "--model mine=mine.py:factory"
HEXAGON_AND_TRIANGLES = "cycle:6 EwCW"


@pytest.fixture
def lgpe(lgpe, monkeypatch):
    """The command line beside mine.py. Its jobs stay in this process, where PyTorch is loaded already."""
    from lgpe_cli.wl.method import Test

    Path("mine.py").write_text(SOURCE)
    monkeypatch.setattr(Test, "has_user_file", False)
    return lambda line, *more, **keywords: lgpe(f"{line} --jobs 1", *more, **keywords)


def factory(in_dim, out_dim, pool="sum"):
    scope = {}
    exec(SOURCE, scope)
    return scope["factory"](in_dim, out_dim, pool)


def test_a_model_is_a_test_on_pairs_and_their_line_graphs(lgpe):
    Path("pairs.g6").write_text("EhEG\nEwCW\nCs\nCw\n")  # The claw and a triangle have one line graph.
    ran = lgpe(f"run-pairs pairs.g6 {MINE} --test mine --line-graph 0 --line-graph 1 --per-pair --format csv")
    assert ran.column("distinguished") == ["true", "true", "true", "false"]
    assert set(ran.column("evidence")) == {"generic"}
    assert "its count is a ceiling" in lgpe(f"run-pairs pairs.g6 {MINE} --test mine --test 3-wl --matrix").out


def test_compare_names_the_submodule_after_which_the_difference_is_lost(lgpe):
    ran = lgpe(f"compare cycle:3 EwCW {MINE} --model-arg pool=mean --test mine --format csv")
    assert ran.column("distinguished") == ["false"]
    assert ran.column("note") == [
        "the graphs last differ after the submodule embed (Linear), and no longer after head (Linear)"
    ]


def test_several_encodings_give_a_model_several_names(lgpe):
    options = "--model rpe-gt --layers 1 --width 4 --pe adj --pe spd --test adj-rpe-gt --test spd-rpe-gt"
    assert lgpe(f"compare {HEXAGON_AND_TRIANGLES} {options} --format csv").column("distinguished") == ["false", "true"]


def test_a_census_takes_no_shortcut_by_size(lgpe):
    Path("cycles.g6").write_text("Bw\nEwCW\nEhEG\nCl\n")
    assert lgpe(f"census cycles.g6 {MINE} --model-arg pool=mean --test mine --members --format csv").column(
        "members"
    ) == ["0 1", "2 3"]


def test_a_hunt_keeps_only_pairs_that_floats_separate_too(lgpe):
    Path("pair.g6").write_text("EhEG\nEwCW\n")
    hunt = f"hunt pair.g6 {MINE} --test mine --against 1-wl"
    assert lgpe(hunt).out.split() == ["EhEG", "EwCW"]
    faint = lgpe(f"{hunt} --model-arg scale=1e-30")
    assert faint.out == ""
    assert "1 pair not ruled out for the model, but not confirmed in its own precision" in faint.err
    assert lgpe(f"hunt pair.g6 {MINE} --model-arg scale=0 --test 3-wl --against mine").out.split() == ["EhEG", "EwCW"]


def test_a_saved_run_is_reused_until_the_model_changes(lgpe):
    Path("pair.g6").write_text("EhEG\nEwCW\n")

    def verdict(options=""):
        assert lgpe(f"run-pairs pair.g6 {MINE} --test mine --per-pair --out out.csv {options}").status == 0
        return Path("out.csv").read_text().splitlines()[1].split(",")[4]

    assert (verdict(), verdict("--model-arg scale=0")) == ("true", "false")
    Path("mine.py").write_text(SOURCE.replace("scale=1", "scale=0"))
    assert verdict() == "false"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (f"{MINE} --test mine --model-arg pool=first", "mine depends on the order of the nodes"),
        (f"{MINE} --test mine --rounds 2", "--rounds does not apply to a model"),
        (f"{MINE} {MINE}", "mine names two of your"),
        ("--test 3-wl --layers 2", "--layers applies only with --model"),
        ("--model ppgn --model-arg readout=sum", "readout would change nothing: ppgn has only activation, gain"),
        ("--model gin --pe spd", "gin takes no --pe or an absolute encoding"),
    ],
)
def test_a_model_that_cannot_be_a_test_is_refused_in_one_line(options, message, lgpe):
    assert message in lgpe(f"compare {HEXAGON_AND_TRIANGLES} {options}").refusal()


def test_a_model_from_a_file_runs_in_a_worker_that_cannot_see_the_file(tmp_path):
    from lgpe_cli.ceiling.as_test import model_methods
    from lgpe_cli.datasets.sources import Sources
    from lgpe_cli.formats import ReadOptions
    from lgpe_cli.models.options import ModelOptions
    from lgpe_cli.questions.pairs.verdicts import run_pairs
    from lgpe_cli.questions.plan import Plan
    from lgpe_cli.runs.jobs import Execution
    from lgpe_cli.wl.tests import parse_test

    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "mine.py").write_text(SOURCE)
    test = parse_test("mine", model_methods([("mine", f"{folder}/mine.py:factory")], ModelOptions()))
    shutil.rmtree(folder)
    pair = Sources(ReadOptions()).pair(*HEXAGON_AND_TRIANGLES.split())
    (finding,), _ = run_pairs([pair], Plan.of([test]), Execution(jobs=1))
    assert test.has_user_file
    assert finding.verdict.distinguished is True


def test_python_takes_a_factory_and_leaves_the_callers_module_and_random_state_alone():
    module = factory(1, 16, "mean")
    before, state = module.embed.weight.clone(), torch.get_rng_state()
    found = lgpe_cli.census(["cycle:3", "EwCW", "cycle:6"], "mine", model={"mine": lambda in_dim, out_dim: module})
    assert (found.members, found.evidence) == ([[0, 1]], "generic")
    assert module.training and torch.equal(module.embed.weight, before)
    assert torch.equal(torch.get_rng_state(), state)
    with pytest.raises(InputError, match="or the object itself, not int"):
        lgpe_cli.compare("cycle:3", "EwCW", "mine", model={"mine": 3})


def test_an_encoding_in_floats_makes_the_evidence_numeric():
    own = {"ape": {"third": lambda a: np.linalg.matrix_power(a, 3).diagonal() / 3}, "pe": "third"}
    table = lgpe_cli.run_pairs(
        [("cycle:3", "EwCW")], "mine", model={"mine": factory}, model_arg={"pool": "mean"}, **own
    )
    assert (table["distinguished"][0], table["evidence"][0]) == (False, "numeric")
