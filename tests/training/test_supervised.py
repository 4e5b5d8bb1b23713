import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lgpe_cli.graphs import families
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.training import supervised
from lgpe_cli.training.supervised import Task, fit

TINY = {"layers": 1, "width": 8, "heads": 2, "batch": 8, "learning_rate": 0.02, "dropout": 0.1}


def counting(epochs):
    """Learn a tenth of the number of edges of cycles, paths and wheels."""
    spec = ModelSpec.parse("zinc", "rpe-gt", "spd", changes=TINY | {"epochs": epochs})
    graphs = [family(n) for n in range(4, 12) for family in (families.cycle, families.path, families.wheel)]
    index = np.random.default_rng(0).permutation(len(graphs))
    targets = np.array([g.m / 10 for g in graphs])
    return spec, Task(graphs, encode(graphs, spec.encoding), targets, index[:16], index[16:20], index[20:])


def scores(done):
    return done.before, done.test, done.best_epoch, [(e["loss"], e["validation"]) for e in done.curve]


def test_training_beats_the_mean_and_validation_picks_the_epoch():
    spec, task = counting(40)
    done = fit(spec, task)
    assert done.test < np.abs(task.targets[task.test] - task.targets[task.train].mean()).mean() / 2
    assert done.best_epoch == np.argmin([epoch["validation"] for epoch in done.curve])


def test_the_score_is_that_of_the_best_epoch_not_the_last():
    spec, task = counting(8)
    targets = task.targets.copy()
    targets[task.validation] = -5
    done = fit(spec, replace(task, targets=targets, test=task.validation))
    assert done.best_epoch < 8
    assert done.test == done.curve[done.best_epoch]["validation"] < done.curve[-1]["validation"]


def test_the_test_targets_pick_nothing():
    spec, task = counting(4)
    targets = task.targets.copy()
    targets[task.test] += 100
    honest, spoiled = scores(fit(spec, task)), scores(fit(spec, replace(task, targets=targets)))
    assert honest[2:] == spoiled[2:]
    assert honest[1] != spoiled[1]


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(tmp_path):
    def interrupt(epoch):
        if epoch["epoch"] == 2:
            raise KeyboardInterrupt

    (spec, task), checkpoint, seen = counting(5), tmp_path / "run.pt", []
    with pytest.raises(KeyboardInterrupt):
        fit(spec, task, checkpoint=checkpoint, report=interrupt)
    resumed = fit(spec, task, checkpoint=checkpoint, report=lambda epoch: seen.append(epoch["epoch"]))
    assert seen == [3, 4, 5]
    assert scores(resumed) == scores(fit(spec, task))


def test_a_checkpoint_that_release_0_2_0_wrote_after_two_epochs_resumes(tmp_path):
    checkpoint = Path(shutil.copy(Path(__file__).parents[1] / "runs" / "stored-by-0.2.0" / "checkpoint.pt", tmp_path))
    seen = []
    resumed = fit(*counting(5), checkpoint=checkpoint, report=lambda epoch: seen.append(epoch["epoch"]))
    assert seen == [3, 4, 5]
    unbroken_in_that_release = [1.14943, 0.31271, 0.29144, 0.26387, 0.23204, 0.20603]
    assert [epoch["validation"] for epoch in resumed.curve] == pytest.approx(unbroken_in_that_release, abs=1e-3)


@pytest.mark.parametrize("content", [b"", b"not a checkpoint", b"cos\ngetcwd\n(tR."])
def test_a_foreign_checkpoint_is_refused_and_never_run(tmp_path, content):
    (tmp_path / "run.pt").write_bytes(content)
    with pytest.raises(InputError, match="no checkpoint of this run"):
        fit(*counting(1), checkpoint=tmp_path / "run.pt")


def classifying(epochs, ceiling=1.0):
    """Tell cycles from paths. With a constant encoding, nothing can pass an accuracy of a half."""
    spec = ModelSpec.parse("csl", "ape-gt", "degree", changes=TINY | {"epochs": epochs})
    graphs = [family(6) for _ in range(8) for family in (families.cycle, families.path)]
    values = encode(graphs, spec.encoding)
    if ceiling < 1:
        values = [np.ones_like(value) for value in values]
    index = np.arange(len(graphs))
    return spec, Task(graphs, values, index % 2, index[:8], index[8:12], index[12:], ceiling)


def test_a_classifier_stops_at_full_validation_accuracy_with_the_result_of_the_whole_run(monkeypatch):
    stopped = fit(*classifying(20))
    monkeypatch.setattr(supervised, "_is_settled", lambda *arguments: False)
    whole = fit(*classifying(20))
    assert len(stopped.curve) == stopped.best_epoch + 1 < len(whole.curve) == 21
    assert (stopped.test, stopped.best_epoch, stopped.shortened) == (whole.test, whole.best_epoch, False)


def test_a_lower_ceiling_stops_a_classifier_only_after_some_epochs_and_marks_it_as_shortened(monkeypatch):
    monkeypatch.setattr(supervised, "EPOCHS_BEFORE_CEILING", 4)
    stopped, too_short = fit(*classifying(20, ceiling=0.5)), fit(*classifying(4, ceiling=0.5))
    assert (stopped.test, len(stopped.curve), stopped.shortened) == (0.5, 5, True)
    assert (len(too_short.curve), too_short.shortened) == (5, False)


@pytest.mark.parametrize(("graphs", "sizes"), [(90, [32, 32, 26]), (65, [22, 22, 21])])
def test_published_batches_are_full_unless_that_leaves_one_graph(graphs, sizes):
    recipe = ModelSpec.parse("csl", "egn-ape-gt", "rd", "paper").recipe
    batches = supervised._batches(np.arange(graphs), np.ones(graphs), recipe, np.random.default_rng(0))
    assert [len(batch) for batch in batches] == sizes
