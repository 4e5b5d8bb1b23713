"""The check `repeatable`: one input gives one output, whatever ran before, and training changes nothing but weights."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.checks import locating
from lgpe_cli.checks.bench import ROUNDING, SMALLEST_CHANGE, Bench, Gap, gap_between, with_weights
from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.runner import NoExactRun, Runner
from lgpe_cli.models.weights import MOVES, NO_MOVE, RUNNING_STATISTICS
from lgpe_cli.residues.values import ExactRun

CHECK = "repeatable"

_TRAINING_PASSES = 3
_FAR = 10**6
"""How far a long training might take a number that a few passes have changed."""
_OWN_TO_PYTORCH = set(vars(nn.Module()))

State = dict[tuple[str, str], Any]
"""The numbers and tensors that the submodules keep beside their weights, by submodule and name."""


def stateless(bench: Bench) -> Finding:
    """The part about evaluation. If the exact run is at a loss on this model, `bench` is told why."""
    runner = bench.runner
    graphs = _first_graphs(bench)
    if not graphs:
        return Finding(CHECK, Result.NOT_RUN, remark="the model gave no finite output on any graph that was tried")
    graph, *others = graphs
    (tensors,) = runner.with_values([graph])
    for move in bench.moves[:2]:
        new = runner.fresh()
        new.move_weights(move)
        first = new.floats([tensors])[0]
        if gap := _clear_gap(first, new, tensors):
            witness = Witness(
                (graph,), "it runs again: it draws random numbers in evaluation mode, or keeps a state", "run it twice"
            )
            where = locating.first_at_fault(new, (graph,), (graph,), locating.are_close)
            return Finding(CHECK, Result.FAILS, "numeric", gap.size, where, with_weights(witness, move))
        for other in others:
            used = runner.fresh()
            used.move_weights(move)
            used.floats(runner.with_values([other]))
            if gap := _clear_gap(first, used, tensors):
                words = f"{describe(other)} ran before: it keeps a cache, as GCNConv(cached=True) does"
                witness = Witness(
                    (graph, other), words, "run the first on a new model, and on one that has run the second"
                )
                return Finding(
                    CHECK,
                    Result.FAILS,
                    "numeric",
                    gap.size,
                    _keepers(_state(runner.fresh().module), used),
                    with_weights(witness, move),
                )
    bench.no_exact_run = bench.no_exact_run or _why_no_exact_run(bench)
    return _holds(bench)


def unchanged_by_training(bench: Bench) -> Finding:
    """The part about training: a few passes in training mode, and then what many might do."""
    graph = bench.probes[0]
    trained = bench.runner.fresh()
    trained.floats(trained.with_values([graph]))
    before = _state(trained.module)
    for _ in range(_TRAINING_PASSES):
        _train(trained, bench.probes[:2]) or _train(trained, [graph])
    changed = _changed(before, _state(trained.module))
    names = ", ".join(".".join(filter(None, key)) for key in changed)
    steps: list[tuple[str, Callable[[], None]]] = [(f"{_TRAINING_PASSES} passes", lambda: None)]
    if changed:
        steps.append(("many passes", lambda: _push(trained.module, changed)))
    for passes, step in steps:
        step()
        with suppress(ModelFailed):  # A pushed number may be out of its range.
            if found := _differs_after_training(bench, trained, graph):
                words = f"{passes} in training mode have run and the weights are put back"
                recipe = f"run it before and after {passes} in training mode, with the same weights"
                return replace(found, where=names or found.where, witness=Witness((graph,), words, recipe))
    return _holds(bench)


def _holds(bench: Bench) -> Finding:
    if bench.no_exact_run:
        return Finding(CHECK, Result.HOLDS, "numeric", remark=f"there is no exact run: {bench.no_exact_run}")
    return Finding(CHECK, Result.HOLDS, "exact")


def _first_graphs(bench: Bench) -> list[Graph]:
    """Two graphs that a new module takes, or one. `Bench.probes` would run them all on one module."""
    taken = []
    for graphs in (bench.samples.probes, lambda: bench.samples.own_graphs(2)):
        for graph in graphs():
            if replace(bench, runner=bench.runner.fresh()).taken([graph]):
                taken.append(graph)
            if len(taken) == 2:
                return taken
        if taken:
            break
    return taken


def _clear_gap(expected: np.ndarray, runner: Runner, graph: Tensors) -> Gap | None:
    try:
        gap = gap_between(expected, runner.floats([graph])[0])
    except ModelFailed:
        return Gap(np.inf, 1)
    return gap if gap.share > ROUNDING else None


def _why_no_exact_run(bench: Bench) -> str:
    """A second module has the same residues but other floats. If its words differ, floats got past the exact run."""
    runner, second = bench.runner, bench.runner.fresh()
    second.move_weights(MOVES[1])
    for one in (runner, second):
        one.draw_weights(bench.draws)
    reason = ""
    for graph in runner.with_codes(bench.probes[:3], bench.rng)[0]:
        try:
            words = [
                one.exact([graph], ExactRun(bench.draws), placeholder)[0]
                for placeholder, one in enumerate((runner, second))
            ]
        except (NoExactRun, ModelFailed) as stop:
            reason = reason or str(stop)
            continue
        return "" if np.array_equal(words[0], words[1]) else "it takes values from outside PyTorch's operators"
    return reason


def _train(runner: Runner, graphs: Sequence[Graph]) -> bool:
    """One pass forward and backward. Training has its own messages, and what it wrote before a failure counts."""
    try:
        with runner.precision(), torch.enable_grad():
            output = runner.model.output(runner.result(runner.with_values(graphs), training=True))
            with suppress(RuntimeError):
                output.sum().backward()
    except ModelFailed:
        return False
    return True


def _differs_after_training(bench: Bench, trained: Runner, graph: Graph) -> Finding | None:
    runner = bench.runner
    agree = None
    if not bench.no_exact_run:
        coded = runner.with_codes([graph], bench.rng)[0]
        with suppress(NoExactRun):
            for one in (runner, trained):
                one.draw_weights(bench.draws)
            agree = np.array_equal(bench.words(coded)[0], trained.exact(coded, ExactRun(bench.draws))[0])
    if agree:
        return None
    tensors = runner.with_values([graph])
    for move in (NO_MOVE, *MOVES[:2]):
        for one in (runner, trained):
            one.move_weights(move)
        gap = gap_between(runner.floats(tensors)[0], trained.floats(tensors)[0])
        if gap.share > (ROUNDING if agree is None else SMALLEST_CHANGE):
            return Finding(CHECK, Result.FAILS, "numeric" if agree is None else "exact", gap.size)
    if agree is False:
        bench.no_exact_run = "training changes more than its weights, though by less than floats show"
    return None


def _state(module: nn.Module) -> State:
    found = {}
    for prefix, part in module.named_modules():
        buffers = [(name, x) for name, x in part.named_buffers(recurse=False) if name not in RUNNING_STATISTICS]
        for name, value in (*buffers, *vars(part).items()):
            if name not in _OWN_TO_PYTORCH and value is not None:
                found[prefix, name] = (value, _version(value)) if isinstance(value, Tensor) else value
    return found


def _version(tensor: Tensor) -> Any:
    """What shows a write in place, also one through `.data`."""
    return tensor.detach().to_dense().numpy(force=True).tobytes(), 0 if tensor.is_inference() else tensor._version


def _changed(before: State, after: State) -> list[tuple[str, str]]:
    def same(old: Any, new: Any) -> bool:
        if isinstance(new, tuple) and isinstance(old, tuple) and len(old) == len(new):
            return all(map(same, old, new))
        return old is new or (isinstance(new, int | float | bytes | str) and type(old) is type(new) and old == new)

    return [key for key, value in after.items() if key not in before or not same(before[key], value)]


def _keepers(before: State, used: Runner) -> str:
    """Where a module that has run keeps tensors that a new one does not have."""
    kept = [key for key, value in _state(used.module).items() if key not in before and isinstance(value, tuple)]
    return ", ".join(".".join(filter(None, key)) for key in kept)


def _push(module: nn.Module, changed: Sequence[tuple[str, str]]) -> None:
    for prefix, name in changed:
        part = module.get_submodule(prefix)
        value = getattr(part, name)
        if type(value) in (int, float):
            setattr(part, name, value + _FAR)
        elif isinstance(value, Tensor) and value.layout == torch.strided and value.dtype != torch.bool:
            setattr(part, name, value.detach() + _FAR)
