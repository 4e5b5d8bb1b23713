"""Train models to predict a graph's target: cross-validation on CSL, and regression on molecules."""

import hashlib
import math
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.models.encoded import encode, encode_cached
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.published.encodings import PublishedStack
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.scores import best_accuracy
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.allocator import reuse_memory
from lgpe_cli.training.trials import Study
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.tests import Settings

FOLDS = 5
PUBLISHED_EPOCHS = 1000
_CURVE = ("model", "pe", "bonds", "seed", "data", "epoch", "train_mae", "val_mae", "val_baseline")
_LONG = 100  # A fold of more epochs than this is worth checkpoints and a line of progress.


@dataclass(frozen=True)
class Data:
    """Graphs with their targets, and the numbers of those for training, validation and test."""

    graphs: Collection
    targets: np.ndarray
    splits: tuple[np.ndarray, np.ndarray, np.ndarray]
    ceiling: float = 1.0
    """The highest accuracy that the model can have on the validation graphs."""


@dataclass(frozen=True)
class Ceiling:
    """The classes of the test that bounds a model. It is `proven` if it is exact, and no mere claim of the user."""

    name: str
    classes: np.ndarray
    proven: bool


@dataclass(frozen=True)
class Workplace:
    """What a fit may use, none of which changes what an epoch computes."""

    cache: Path | None = None
    checkpoint: Path | None = None
    title: str | None = None
    cpu_budget: float = math.inf
    """In seconds. It can end a fit early, and a larger one goes on from the checkpoint."""


def stratified_folds(targets: np.ndarray, seed: int) -> np.ndarray:
    """Each graph's fold: the members of each class are shuffled, and dealt out in turn."""
    order = np.lexsort((np.random.default_rng(seed).random(len(targets)), targets))
    return np.argsort(order) % FOLDS


def _splits(folds: np.ndarray, tested: int, published: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The graphs for training, validation and test. Black et al. validate on the next fold, and we on none."""
    test = folds == tested
    validation = folds == (tested + 1) % FOLDS if published else np.zeros_like(test)
    return np.flatnonzero(~test & ~validation), np.flatnonzero(validation), np.flatnonzero(test)


def cross_validate(
    graphs: Collection, specs: Sequence[ModelSpec], study: Study, execution: Execution
) -> tuple[Table, list[Result]]:
    """Each model's test accuracy in per cent: the mean and spread of each seed's folds."""
    assert graphs.targets is not None
    targets = graphs.targets.astype(np.int64)
    digest = graphs.digest()
    execution = study.fitted(execution)
    ceilings = [_ceiling(spec, graphs, study, execution) for spec in specs]
    jobs = []
    for (spec, ceiling), seed, fold in product(zip(specs, ceilings, strict=True), study.seeds, range(FOLDS)):
        data = Data(graphs, targets, _splits(stratified_folds(targets, seed), fold, spec.recipe.published))
        validation = data.splits[1]
        if ceiling and ceiling.proven and len(validation):
            data = replace(data, ceiling=best_accuracy(ceiling.classes[validation], targets[validation]))
        title = f"seed {seed}, fold {fold}" if spec.recipe.epochs > _LONG else None
        jobs.append(_job(spec, data, digest, (seed, fold), study, execution, Workplace(title=title)))
    results = run_jobs(jobs, execution, "folds")
    each = len(study.seeds) * FOLDS
    rows = [
        _accuracy_row(spec, results[i * each : (i + 1) * each], _bound(ceiling, targets))
        for i, (spec, ceiling) in enumerate(zip(specs, ceilings, strict=True))
    ]
    shown = ("model", "pe", "seeds", "accuracy", "std", "before_training", "ceiling", "ceiling_test", "note")
    caption = f"Test accuracy in per cent, by stratified {FOLDS}-fold cross-validation; std is over seeds."
    return Table(rows, _columns(rows, shown), caption), results


def regress(
    splits: Sequence[Collection],
    name: str,
    specs: Sequence[ModelSpec],
    study: Study,
    execution: Execution,
    cache: Path | None = None,
    cpu_budget: float = math.inf,
) -> tuple[Table, Table, list[Result]]:
    """The test error of each model and seed at its best validation epoch, and the learning curves.

    `splits` are for training, validation and test, and `name` is what the tables call them.
    """
    graphs = Collection.of(g for split in splits for g in split)
    targets = np.concatenate([np.asarray(split.targets, float) for split in splits])
    train, validation, test = np.split(np.arange(len(graphs)), np.cumsum([len(split) for split in splits[:2]]))
    data = Data(graphs, targets, (train, validation, test))
    digest = replace(graphs, targets=targets).digest()
    errors = np.abs(targets - targets[train].mean())
    runs = list(product(specs, study.seeds))
    execution = study.fitted(execution)
    jobs = []
    for spec, seed in runs:
        place = Workplace(cache, title=f"seed {seed}", cpu_budget=cpu_budget)
        jobs.append(_job(spec, data, f"{digest} {len(train)} {len(test)}", (seed,), study, execution, place))
    results = run_jobs(jobs, replace(execution, progress=False), "runs")
    rows = []
    curves = []
    for (spec, seed), result in zip(runs, results, strict=True):
        head = {"model": spec.label, "pe": spec.pe, "bonds": graphs.edge_labels is not None, "seed": seed}
        rows.append(head | {"data": name} | _error_row(spec, result, float(errors[test].mean())))
        for epoch in result.value["curve"] if result.value else ():
            scores = {
                "train_mae": epoch["loss"],
                "val_mae": epoch["validation"],
                "val_baseline": errors[validation].mean(),
            }
            curves.append(head | {"data": name, "epoch": epoch["epoch"]} | _rounded(scores, 4))
    shown = ("model", "pe", "bonds", "seed", "parameters", "epochs", "val_mae", "test_mae", "baseline", "note")
    caption = f"Mean absolute error on {name}. The baseline predicts the mean of the training targets."
    return Table(rows, _columns(rows, shown), caption), Table(curves, columns=_CURVE), results


def train_graphs(
    spec: ModelSpec, data: Data, keys: tuple[int, ...], device: str, place: Workplace, memory: float
) -> Any:
    from lgpe_cli.training.devices import choose_device
    from lgpe_cli.training.supervised import Task, fit

    def report(epoch: Row) -> None:
        if place.title:
            validation = "" if epoch["validation"] is None else f", validation {epoch['validation']:.4f}"
            state = f"epoch {epoch['epoch']}/{spec.recipe.epochs}, loss {epoch['loss']:.4f}{validation}"
            print(f"{spec.label}, pe {spec.pe}, {place.title}: {state}, {epoch['seconds']:.0f} s", file=sys.stderr)

    reuse_memory()
    device = choose_device(device)
    graphs = list(data.graphs)
    encoding = spec.encoding
    if isinstance(encoding, PublishedStack) and len({graph.n for graph in graphs}) > 1:
        encoding = replace(encoding, exact_resistance=True)  # For the fast form that graphs of mixed sizes take.
    values = encode_cached(graphs, encoding, place.cache, memory) if place.cache else encode(graphs, encoding, memory)
    task = Task(graphs, values, data.targets, *data.splits, data.ceiling)
    done = fit(spec, task, keys, device, memory, place.checkpoint, report, place.cpu_budget)
    devices = {epoch["device"] for epoch in done.curve}  # A run may resume on another device.
    return asdict(done) | {"device": "+".join(sorted(devices))}


def _job(
    spec: ModelSpec,
    data: Data,
    digest: str,
    keys: tuple[int, ...],
    study: Study,
    execution: Execution,
    place: Workplace,
) -> Job:
    """A fit that has a title also has checkpoints, if there is a file to keep them beside."""
    identity = f"{spec.digest} {keys} {study.device} {digest}"
    if execution.store and place.title:
        path = execution.store.beside(".run.checkpoints") / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.pt"
        place = replace(place, checkpoint=path)
        # A run that timed out is not tried again unless its identity changes, as it must once it has got further.
        identity += f" {path.stat().st_mtime_ns}" if path.exists() else ""
    # A checkpoint holds under any ceiling and budget, but a finished fit does not.
    identity += f" {data.ceiling}" + (f" {place.cpu_budget}" if place.cpu_budget < math.inf else "")
    return Job(identity, train_graphs, (spec, data, keys, study.device, place), isolate=spec.has_user_code)


def _ceiling(spec: ModelSpec, graphs: Collection, study: Study, execution: Execution) -> Ceiling | None:
    test = study.ceiling(spec, list(graphs))
    if test:
        with study.allowing_refusal(test):
            found = classes(test, graphs, Settings(study.seeds[0], memory=execution.memory))
            if found.failed_graphs:
                raise InputError(f"{test.name} {found.note}")
            name = f"{test.name} (numeric)" if found.numeric else test.name
            return Ceiling(name, found.classes, proven=not study.claim and not found.numeric)
    return None


def _bound(ceiling: Ceiling | None, targets: np.ndarray) -> Row:
    if ceiling is None:
        return dict.fromkeys(("ceiling", "classes", "ceiling_test"))
    return {
        "ceiling": round(100 * best_accuracy(ceiling.classes, targets), 2),
        "classes": int(ceiling.classes.max()) + 1,
        "ceiling_test": ceiling.name,
    }


def _accuracy_row(spec: ModelSpec, results: Sequence[Result], bound: Row) -> Row:
    unfinished = [result.note for result in results if not result.value]
    done = [result.value for result in results if result.value]
    shortened = sum(fold["shortened"] for fold in done)
    scores = dict.fromkeys(("accuracy", "std", "before_training"))
    if unfinished:
        note = f"{len(unfinished)} of {len(results)} folds unfinished: {unfinished[0]}"
    else:
        after, before = (100 * np.reshape([r.value[key] for r in results], (-1, FOLDS)) for key in ("test", "before"))
        spread = after.mean(axis=1).std(ddof=1) if len(after) > 1 else None
        scores = _rounded({"accuracy": after.mean(), "std": spread, "before_training": before.mean()}, 2)
        note = f"shortened: {shortened} of {len(done)} folds stopped at the ceiling" if shortened else ""
        if bound["ceiling_test"] and scores["accuracy"] > bound["ceiling"]:
            note = "above the ceiling"
    head = {"model": spec.label, "pe": spec.pe, "seeds": len(results) // FOLDS}
    length = {
        "shortened": shortened > 0,
        "epochs_run": max((fold["curve"][-1]["epoch"] for fold in done), default=None),
        "fold_accuracies": " ".join(f"{100 * r.value['test']:.4g}" if r.value else "?" for r in results),
        "fold_epochs": " ".join(str(r.value["curve"][-1]["epoch"]) if r.value else "?" for r in results),
    }
    return head | scores | bound | _about(spec, results) | {"note": note} | length


def _error_row(spec: ModelSpec, result: Result, baseline: float) -> Row:
    done = result.value or {}
    epochs = done["curve"][-1]["epoch"] if done else spec.recipe.epochs
    validation = done["curve"][done["best_epoch"]]["validation"] if done else None
    scores = {"val_mae": validation, "test_mae": done.get("test"), "before_training": done.get("before")}
    remark = ""
    if epochs < spec.recipe.epochs:
        remark = f"shortened: the budget was spent after {epochs} of {spec.recipe.epochs} epochs"
    elif epochs < PUBLISHED_EPOCHS:
        remark = f"shortened: {epochs} of the published {PUBLISHED_EPOCHS} epochs"
    return {
        **_rounded(scores | {"baseline": baseline}, 4),
        "best_epoch": done.get("best_epoch"),
        "shortened": bool(remark),
        **_about(spec, [result]),
        "note": result.note or remark,
        "epochs_run": epochs if done else None,
    }


def _about(spec: ModelSpec, results: Sequence[Result]) -> Row:
    done = [result.value for result in results if result.value]
    last_epochs = [one["curve"][-1] for one in done]
    return {
        "parameters": done[0]["parameters"] if done else None,
        "preset": spec.preset,
        "epochs": spec.recipe.epochs,
        "batch": spec.recipe.batch,
        "device": "+".join(sorted({device for one in done for device in one["device"].split("+")})),
        "seconds": round(sum(epoch["seconds"] for epoch in last_epochs), 1),
        "cpu_seconds": round(sum(epoch.get("cpu_seconds", epoch["seconds"]) for epoch in last_epochs), 1),
    }


def _rounded(values: Row, digits: int) -> Row:
    return {key: None if value is None else round(float(value), digits) for key, value in values.items()}


def _columns(rows: Sequence[Row], keys: Sequence[str]) -> list[Row]:
    used = [key for key in keys if key != "note" or any(row[key] for row in rows)]
    return [{key: row[key] for key in used} for row in rows]
