import csv
import io
import itertools
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from lgpe_cli.cli.main import _app
from lgpe_cli.formats import write
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.questions.census.scores import best_accuracy
from lgpe_cli.support.errors import InputError
from lgpe_cli.training import paired
from lgpe_cli.training import trials as training
from lgpe_cli.training.prediction import stratified_folds
from lgpe_cli.training.statistic import Judgement

app = _app(["brec", "pairs", "csl", "zinc"])
DENSE = f"{Path(__file__).parents[2] / 'examples' / 'dense_model.py'}:factory"
COLUMNS = "model,pe,line_graph,seed,part,pairs,distinguished,before_training,ceiling,above_ceiling,unreliable"
COUNTS = ("distinguished", "before_training", "ceiling", "above_ceiling")
TINY_ZINC = "--model rpe-gt --pe rd --layers 1 --width 8 --data molecules --data-dir cache"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Work in a folder with `pairs.g6`, which only 3-WL and only 4-WL separate, and a few molecules."""
    monkeypatch.chdir(tmp_path)
    graphs = [families.cycle(6), disjoint_union([families.cycle(3)] * 2), families.shrikhande(), families.rook(4)]
    Path("pairs.g6").write_bytes(write(Collection.of(graphs), "graph6"))
    Path("molecules").mkdir()
    for name, sizes in (("train", [3, 4, 5, 6] * 2), ("val", [3, 7]), ("test", [8, 8])):
        arcs = [families.path(n).arcs() for n in sizes]
        ends, ptrs = np.concatenate(arcs).T, {"node_ptr": pointers(sizes), "edge_ptr": pointers(list(map(len, arcs)))}
        atoms = np.zeros(sum(sizes), int)
        np.savez(f"molecules/{name}.npz", atom_type=atoms, edge_index=ends, bond_type=ends.min(0) % 2, y=sizes, **ptrs)


def train(command):
    result = CliRunner().invoke(app, ["train", *command.split(), "--format", "csv"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return table(result.stdout), result.stderr


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def pairs(options):
    return train(f"pairs pairs.g6 --epochs 1 --jobs 1 {options}")


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def test_counts_have_the_promised_columns_and_a_row_for_each_line_graph_and_seed():
    rows, _ = pairs("--model ppgn --line-graph 0 --line-graph 1 --seeds 2 --seed 7")
    assert ",".join(rows[0]).startswith(COLUMNS)
    assert [pick(row, "line_graph", "seed", "part", *COUNTS) for row in rows] == [
        (times, seed, "total", count, count, count, "") for times, count in ("01", "12") for seed in "78"
    ]


def test_pairs_above_the_ceiling_are_skipped_except_in_an_audit_or_the_published_protocol():
    skipped, audited, published = (
        pairs(f"--model ppgn --per-pair {options}")[0][1] for options in ("", "--audit", "--preset paper")
    )
    assert pick(skipped, "t2", "above_ceiling", "note") == ("", "", "skipped: above the ceiling")
    assert pick(audited, "above_ceiling", "statistic", "dtype") == ("false", "floored", "float64")
    assert pick(published, "above_ceiling", "statistic", "dtype") == ("false", "published", "float32")
    assert max(map(float, pick(published, "t2", "t2_reliability"))) < 72.34


@pytest.mark.parametrize(
    "options", ["--model ppgn", "--model rpe-gt --pe rd --preset paper", "--model ppgn --epochs 0"]
)
def test_leaving_out_the_untrained_count_changes_nothing_else(options):
    both, trained_only = (pairs(f"{options} --per-pair {switch}")[0] for switch in ("", "--no-untrained"))
    same = ("distinguished", "t2", "t2_reliability", "epochs", "loss")
    assert [pick(row, *same) for row in trained_only] == [pick(row, *same) for row in both]
    assert [row["before_training"] for row in trained_only] == ["", ""]
    (total,), _ = pairs(f"{options} --no-untrained")
    assert total["before_training"] == ""


def test_a_false_positive_counts_above_the_ceiling_and_never_as_distinguished(monkeypatch):
    always = Judgement(1e9, 1.0, True, False)
    monkeypatch.setattr(paired, "compare", lambda *_: paired.Outcome(always, always, 1, 0.0))
    (row,), messages = pairs("--model ppgn --audit")
    assert pick(row, *COUNTS, "raw_count") == ("1", "1", "1", "1", "2")
    assert "false positive of the protocol; pair 1" in messages


def test_a_claimed_ceiling_skips_and_subtracts_nothing_and_lists_the_pairs_above_it():
    (row,), messages = pairs(f"--model {DENSE} --ceiling 1-wl --model-arg width=4")
    assert pick(row, *COUNTS) == ("1", "1", "0", "1")
    assert "above the ceiling; pair 0" in messages


def test_a_users_model_gets_the_ceiling_of_its_exact_run_and_nothing_is_skipped():
    rows, _ = pairs(f"--model mine={DENSE} --width 4 --per-pair")
    assert [pick(row, "model", "ceiling", "ceiling_test", "above_ceiling", "status") for row in rows] == [
        ("mine", "true", "mine", "false", "done"),
        ("mine", "false", "mine", "false", "done"),
    ]


def test_a_model_that_has_no_exact_run_is_trained_without_a_ceiling():
    source = "import torch\nclass M(torch.nn.Linear):\n    def forward(self, b):\n"
    Path("first.py").write_text(source + "        return super().forward(b.adjacency[:, 0, 1:2])\n")
    (row,), messages = pairs("--model first.py:M --model-arg in_features=1 --model-arg out_features=16")
    assert pick(row, "ceiling", "ceiling_test", "undecided") == ("", "", "0")
    assert "no ceiling: " in messages


def test_on_csl_a_users_model_gets_the_ceiling_of_its_exact_run():
    (row,), _ = train(f"csl --model mine={DENSE} --width 4 --layers 1 --seeds 1 --epochs 0 --jobs 1")
    assert pick(row, "ceiling", "classes", "ceiling_test") == ("20.0", "2", "mine")


def test_a_users_rule_can_be_the_claimed_ceiling():
    Path("rule.py").write_text("def degrees(g):\n    for v in g:\n        yield v, len(g[v])\n")
    (row,), _ = pairs("--model ppgn --rule degrees=rule.py:degrees --ceiling degrees")
    assert pick(row, *COUNTS, "ceiling_test") == ("1", "1", "0", "1", "degrees")


def test_a_model_without_noise_is_never_silently_missed():
    source = "import torch\nclass M(torch.nn.Module):\n    def forward(self, b):\n        a = b.adjacency\n"
    source += "        return (a @ a * a).sum((1, 2))[:, None].repeat(1, 16)\ndef f(in_dim, out_dim): return M()\n"
    Path("exact.py").write_text(source)
    (ours,), _ = pairs("--model exact.py:f --ceiling none")
    (theirs,), messages = pairs("--model exact.py:f --ceiling none --preset paper")
    assert ours["distinguished"] == "1"
    assert pick(theirs, "distinguished", "missed") == ("0", "1")
    assert "the published T² is blind; pair 0" in messages


def test_a_users_encoding_sets_the_ceiling():
    Path("mine.py").write_text("def walks(a):\n    return a @ a * a\n")
    (row,), _ = pairs("--model rpe-gt --rpe mine=mine.py:walks --pe mine")
    assert pick(row, "distinguished", "ceiling", "ceiling_test") == ("1", "1", "mine-wl")


def test_a_pair_that_lacks_memory_is_undecided():
    (row, _), _ = pairs("--model ppgn --width 2000 --memory 200MB --per-pair")
    assert pick(row, "distinguished", "ceiling") == ("", "true")
    assert "memory" in row["note"]


def test_a_second_run_reuses_the_journal_only_for_the_same_settings(monkeypatch):
    pairs("--model ppgn --out counts.csv")
    first, calls, compare = Path("counts.csv").read_text(), [], paired.compare
    monkeypatch.setattr(paired, "compare", lambda *arguments: calls.append(1) or compare(*arguments))
    pairs("--model ppgn --out counts.csv")
    assert (Path("counts.csv").read_text(), calls) == (first, [])
    pairs("--model ppgn --out counts.csv --layers 2")
    assert calls == [1]


def test_the_table_for_people_shows_the_ceiling_and_names_the_statistic():
    result = CliRunner().invoke(app, "train pairs pairs.g6 --model gin --jobs 1")
    assert "ceiling 1-wl" in result.stdout
    assert "floor under the covariance" in result.stdout


def test_a_transform_comes_before_the_model_and_its_ceiling():
    rows, _ = pairs("--model ppgn --transform none --transform complement,line")
    assert [pick(row, "transform", "distinguished", "ceiling") for row in rows] == [
        ("none", "1", "1"),
        ("complement,line", "2", "2"),
    ]


def test_a_budget_takes_the_smallest_pair_first_and_a_larger_one_goes_on(monkeypatch):
    graphs = [families.cycle(9), families.path(9), families.cycle(4), families.path(4)]
    Path("pairs.g6").write_bytes(write(Collection.of(graphs), "graph6"))
    monkeypatch.setattr(training, "time", SimpleNamespace(process_time=itertools.count(0, 60).__next__))

    def statuses(minutes):
        _, messages = pairs(f"--model gin --per-pair --budget {minutes} --out rows.csv")
        return [row["status"] for row in table(Path("rows.csv").read_text())], "1 of 2 not begun" in messages

    assert statuses(1) == statuses(1) == (["not begun", "done"], True)
    assert statuses(2) == (["done", "done"], False)


@pytest.mark.parametrize(
    ("options", "statuses"),
    [("--preset paper", ["not begun", "done"]), ("--ceiling 1-wl", ["done", "not begun"])],
    ids=["proven", "claimed"],
)
def test_a_budget_leaves_the_pairs_above_a_proven_ceiling_to_the_last(monkeypatch, options, statuses):
    graphs = [families.cycle(6), disjoint_union([families.cycle(3)] * 2), families.cycle(9), families.path(9)]
    Path("pairs.g6").write_bytes(write(Collection.of(graphs), "graph6"))
    monkeypatch.setattr(training, "time", SimpleNamespace(process_time=itertools.count(0, 60).__next__))
    rows, _ = pairs(f"--model gin --per-pair --budget 1 {options}")
    assert [row["status"] for row in rows] == statuses


def test_with_several_seeds_people_get_one_row_for_each_named_model():
    options = "--model strong=ppgn --model gin --seeds 2 --epochs 0 --jobs 1 --format markdown"
    lines = CliRunner().invoke(app, f"train pairs pairs.g6 {options}").stdout.splitlines()
    assert lines[0] == "| model | pe | on | total (2) | best | best seed | ceiling | unreliable |"
    assert lines[2:5] == [
        "| strong | none | G | 1.0 ± 0.0 | 1 | 0 | 1 | 0 |",
        "| gin | none | G | 0.0 ± 0.0 | 0 | 0 | 0 | 0 |",
        "",
    ]


def test_the_loss_threshold_and_the_weight_decay_reach_the_training():
    def first_pair(options):
        return pairs(f"--pairs 0 --model gin --pe rwse:3 --epochs 3 --per-pair {options}")[0][0]

    stopped, plain, decayed = map(first_pair, ("--loss-threshold 2", "--loss-threshold 0", "--weight-decay 100"))
    assert (stopped["epochs"], plain["epochs"]) == ("1", "3")
    assert decayed["t2"] != first_pair("")["t2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--device abacus", "cannot use the device"),
        ("--model-arg heads", "KEY=VALUE"),
        ("--budget 0", "positive number of minutes"),
        ("--model gin=ppgn", "two models have the name gin"),
        ("--model =ppgn", "NAME=SOURCE"),
        ("--model-arg heads=2", "heads would change nothing: gin has only readout"),
        ("--preset best", "unknown preset"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        pairs(f"--model gin {options}")


def test_without_torch_the_command_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from lgpe_cli.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "train", "csl", "--model", "gin"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (2, "lgpe: training needs PyTorch: pip install 'lgpe[train]'\n")


def test_folds_are_stratified_and_differ_by_seed():
    targets = np.arange(150) // 15
    folds = stratified_folds(targets, 0)
    assert set(np.bincount(5 * targets + folds)) == {3}
    assert (folds != stratified_folds(targets, 1)).any()


def test_the_best_accuracy_takes_the_majority_in_each_class():
    assert best_accuracy(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1])) == 0.75


def test_on_csl_a_model_reaches_its_ceiling():
    options = "--pe rwse:12 --pe degree --model ape-gt --seeds 1 --epochs 3 --width 16 --learning-rate 0.02"
    rows, _ = train(f"csl {options} --jobs 1")
    assert [pick(row, "ceiling", "classes") for row in rows] == [("100.0", "10"), ("10.0", "1")]
    assert float(rows[0]["accuracy"]) > 90
    assert rows[1]["accuracy"] == "10.0"


def test_molecules_of_ones_own_are_named_labelled_as_shortened_and_set_beside_the_mean():
    (plain,), messages = train(f"zinc {TINY_ZINC} --epochs 2 --jobs 1 --curve curve.csv")
    (bonds,), _ = train(f"zinc {TINY_ZINC} --epochs 2 --jobs 1 --bonds")
    assert pick(plain, "data", "bonds", "shortened", "baseline") == ("molecules", "false", "true", "3.5")
    assert "bond types are left out" in messages
    assert int(bonds["parameters"]) > int(plain["parameters"])
    curve = table(Path("curve.csv").read_text())
    assert [pick(row, "epoch", "val_baseline") for row in curve] == [(epoch, "2.0") for epoch in "012"]
    assert len(list(Path("cache/encodings").iterdir())) == 1


def test_a_run_that_is_killed_resumes_from_its_last_epoch():
    command = f"zinc {TINY_ZINC} --epochs 60 --jobs 1 --out errors.csv"
    start = [sys.executable, "-m", "lgpe_cli", "train", *command.split()]
    with subprocess.Popen(start, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "epoch 2/60" in line)
        process.send_signal(signal.SIGKILL)
    _, messages = train(command)
    (unbroken,), _ = train(command.removesuffix("--out errors.csv"))
    (resumed,) = table(Path("errors.csv").read_text())
    assert "epoch 2/60" not in messages
    times = {"seconds": "", "cpu_seconds": ""}
    assert resumed | times == unbroken | times


def test_a_budget_shortens_a_run_on_molecules_and_a_larger_one_ends_as_an_unbroken_run():
    command = f"zinc {TINY_ZINC} --epochs 3 --jobs 1"
    (unbroken,), _ = train(command)
    train(f"{command} --budget 1e-9 --out zinc.csv")
    (cut,) = table(Path("zinc.csv").read_text())
    assert pick(cut, "epochs_run", "note") == ("1", "shortened: the budget was spent after 1 of 3 epochs")
    _, progress = train(f"{command} --budget 10 --out zinc.csv")
    (resumed,) = table(Path("zinc.csv").read_text())
    assert "epoch 1/3" not in progress
    assert pick(resumed, "epochs_run", "test_mae") == ("3", unbroken["test_mae"])


def test_a_run_that_resumes_on_another_device_names_both(monkeypatch):
    command = f"zinc {TINY_ZINC} --epochs 2 --jobs 1 --out zinc.csv"
    train(f"{command} --budget 1e-9")
    monkeypatch.setattr("lgpe_cli.training.supervised.hardware", lambda device: "a GPU")
    train(command)
    (resumed,) = table(Path("zinc.csv").read_text())
    assert resumed["device"] == "a GPU+cpu"
