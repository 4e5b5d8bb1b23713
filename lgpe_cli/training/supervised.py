"""Training on labelled graphs, with a checkpoint after each epoch: the loop behind CSL and ZINC."""

import copy
import math
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Batch
from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic
from lgpe_cli.support.user_files import FILES_READ, is_unchanged
from lgpe_cli.training.devices import gpu_memory_errors, hardware
from lgpe_cli.training.footprint import Footprint
from lgpe_cli.training.network import Trainable, evaluate, seeded
from lgpe_cli.training.optimiser import Optimiser

_FORMAT = 1
_POOL = 16  # Batches that are drawn together and then sorted by size, to save padding.

EPOCHS_BEFORE_CEILING = 100
"""A fit runs so many epochs before a ceiling below 1 may stop it, so that a model that passes its ceiling shows."""


@dataclass(frozen=True)
class Task:
    """Graphs with their encodings and targets: integers from 0 to classify, floats to regress. The rest are indices."""

    graphs: Sequence[Graph]
    values: Sequence[np.ndarray]
    targets: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    ceiling: float = 1.0
    """The highest accuracy that the model can have on the validation graphs."""

    @property
    def classes(self) -> int:
        return int(self.targets.max()) + 1 if self.targets.dtype.kind == "i" else 0


@dataclass(frozen=True)
class Fit:
    """Scores are the accuracy or the mean absolute error. Epoch 0 of the `curve` is the untrained model."""

    parameters: int
    before: float
    test: float
    best_epoch: int
    curve: list[dict[str, Any]]
    shortened: bool
    """Whether it stopped at its budget, or at a ceiling below 1, which rounding might have let a later epoch pass."""


@gpu_memory_errors()
def fit(
    spec: ModelSpec,
    task: Task,
    keys: tuple[int, ...] = (0,),
    device: str = "cpu",
    memory: float | None = None,
    checkpoint: Path | None = None,
    report: Callable[[dict[str, Any]], None] = lambda epoch: None,
    cpu_budget: float = math.inf,
) -> Fit:
    """Train, and test the first epoch that is best on the validation graphs, or the last if there are none.

    So a classifier stops at a validation accuracy of 1, where no later epoch can change the result, or at its ceiling.
    Each epoch has its own seed, so a run that resumes from `checkpoint` ends as an unbroken one does.
    No epoch begins once the earlier ones have taken `cpu_budget` seconds.
    """
    spec.require_all_visible(task.graphs)
    recipe, sizes = spec.recipe, np.array([max(1, g.n) for g in task.graphs])
    features = Features.of(task.graphs, task.values, spec.encoding, task.train, recipe.standardise)
    shape = features.shape(task.classes or 1)
    footprint = Footprint.of(spec, shape, int(sizes.max()))
    footprint.require_room(min(recipe.batch, len(sizes)), len(sizes), device, memory)
    trainable = Trainable.of(spec, task.graphs, features, shape.out, device)
    with seeded(spec, *keys):
        data = trainable.batch(task.graphs, task.values)
    targets = torch.as_tensor(task.targets if task.classes else task.targets.astype(recipe.dtype), device=device)

    def take(index: np.ndarray) -> tuple[Batch, Tensor]:
        chosen = torch.as_tensor(index).to(device, non_blocking=True)
        return data.take(chosen, int(sizes[index].max())), targets[chosen]

    def score(index: np.ndarray) -> float:
        index = index[np.argsort(sizes[index], kind="stable")]
        out = np.concatenate([evaluate(model, take(part)[0]) for part in _chunks(index, recipe.batch)])
        truth = task.targets[index]
        return float(np.mean(out.argmax(1) == truth if task.classes else np.abs(out[:, 0] - truth)))

    def record(epoch: int, loss: float | None, stopwatch: Callable[[], dict[str, float]]) -> None:
        validation = score(task.validation) if len(task.validation) else None
        where_and_when = {"device": hardware(device), **stopwatch()}
        state["curve"].append({"epoch": epoch, "loss": loss, "validation": validation, **where_and_when})
        best = _best_validation(state)
        if not epoch or validation is None or (validation > best if task.classes else validation < best):
            state.update(best_epoch=epoch, best=copy.deepcopy(model.state_dict()))

    with seeded(spec, *keys):
        model = trainable.network()
        state: dict[str, Any] = {"format": _FORMAT, "before": score(task.test), "curve": [], "best_epoch": 0}
        record(0, None, lambda: {"seconds": 0.0, "cpu_seconds": 0.0})
    if not any(p.requires_grad for p in model.parameters()):
        raise InputError(f"{spec.model} has no parameters to train")
    optimiser = Optimiser(model, recipe, len(_chunks(task.train, recipe.batch)))
    imported = dict(FILES_READ.checksums) if spec.has_user_code else {}
    if checkpoint and checkpoint.exists():
        state = _restore(checkpoint, model, optimiser, device) or state
    for epoch in range(len(state["curve"]), recipe.epochs + 1):
        if _is_settled(task, _best_validation(state), epoch - 1) or state["curve"][-1]["cpu_seconds"] >= cpu_budget:
            break
        stopwatch = _stopwatch(state["curve"][-1])
        with seeded(spec, *keys, epoch) as rng:
            batches = _batches(task.train, sizes, recipe, rng)
            loss = _epoch(model, optimiser, map(take, batches), bool(task.classes))
            record(epoch, loss, stopwatch)
        if checkpoint:
            with atomic(checkpoint) as stream:
                progress = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "imported": imported}
                torch.save(state | progress, stream)
        report(state["curve"][-1])
    model.load_state_dict(state["best"])
    with seeded(spec, *keys):
        test = score(task.test)
    parameters = sum(p.numel() for p in model.parameters())
    perfect = bool(task.classes) and _best_validation(state) == 1
    shortened = len(state["curve"]) <= recipe.epochs and not perfect
    return Fit(parameters, state["before"], test, state["best_epoch"], state["curve"], shortened)


def _stopwatch(last_epoch: dict[str, Any]) -> Callable[[], dict[str, float]]:
    """Reads the time that has passed and the CPU time, both counted on from those of the last epoch."""
    wall_start = time.perf_counter() - last_epoch["seconds"]
    cpu_start = time.process_time() - last_epoch["cpu_seconds"]
    return lambda: {"seconds": time.perf_counter() - wall_start, "cpu_seconds": time.process_time() - cpu_start}


def _best_validation(state: dict[str, Any]) -> Any:
    """The best score so far, or None without validation graphs."""
    return state["curve"][state["best_epoch"]]["validation"]


def _is_settled(task: Task, best: float | None, epochs_run: int) -> bool:
    """Whether no later epoch can have a better validation accuracy."""
    if not task.classes or best is None:
        return False
    return best == 1 or (best == task.ceiling and epochs_run >= EPOCHS_BEFORE_CEILING)


def _chunks(index: np.ndarray, size: int) -> list[np.ndarray]:
    """Batches of at most `size`, as even as can be: a last batch of one graph would break batch normalisation."""
    return np.array_split(index, -(-len(index) // size))


def _batches(index: np.ndarray, sizes: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch's batches. The published ones are full but for the last, and ours hold graphs of about one size."""
    size = recipe.batch
    index = rng.permutation(index)
    if recipe.published:
        leaves_one_graph = len(index) % size == 1
        return _chunks(index, size) if leaves_one_graph else np.split(index, range(size, len(index), size))
    index = index[np.lexsort((sizes[index], np.arange(len(index)) // (_POOL * size)))]
    batches = _chunks(index, size)
    return [batches[i] for i in rng.permutation(len(batches))]


def _epoch(model: nn.Module, optimiser: Optimiser, batches: Iterator[tuple[Batch, Tensor]], classify: bool) -> float:
    model.train()
    losses = []
    for batch, targets in batches:
        out = model(batch)
        loss = nn.functional.cross_entropy(out, targets) if classify else nn.functional.l1_loss(out[:, 0], targets)
        optimiser.step(loss)
        losses.append(loss.detach())
    mean = torch.stack(losses).mean().item()
    optimiser.end_epoch(mean)
    return mean


def _restore(path: Path, model: nn.Module, optimiser: Optimiser, device: str) -> dict[str, Any] | None:
    """The saved state, or None if it is of code that has been edited since."""
    try:
        state = torch.load(path, map_location=device, weights_only=True)
        if state["format"] != _FORMAT:
            raise ValueError(state["format"])
        if not all(is_unchanged(*file) for file in state.get("imported", {}).items()):
            return None
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        for epoch in state["curve"]:  # The checkpoints of 0.3.0 have only the time that passed, and name no device.
            epoch.setdefault("cpu_seconds", epoch["seconds"])
            epoch.setdefault("device", hardware(device))
    except (RuntimeError, ValueError, LookupError, TypeError, EOFError, OSError, pickle.UnpicklingError):
        raise InputError(f"{path} is no checkpoint of this run; delete it to start again") from None
    return state
