"""The checks `inputs` and `weights`: what never reaches the output."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from lgpe_cli.checks.bench import Bench, gap_between
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.batches import FOR_FLOATS, FOR_RESIDUES, run_each
from lgpe_cli.models.weights import MOVES
from lgpe_cli.residues import shadows

_FLOAT_TRIES = 8
_NO_GRADIENT = 1e-13

Change = Callable[[Tensors], Tensors]


def unread_inputs(bench: Bench, names: Sequence[str]) -> Finding:
    """Those of these attributes, the encoding or the arcs themselves, if other values give the same output."""
    unread = [name for name in names if _ignores(bench, partial(_with_other, name=name, rng=bench.rng))]
    if _ignores(bench, _with_other_arcs) and bench.runner.inputs.spec.encoding is None:
        unread.append("edge_index")
    if ignores_encoding(bench):
        unread.append(f"the encoding {bench.runner.inputs.spec.pe}")
    return _finding("inputs", bench, unread, "other values give the same output")


def ignores_encoding(bench: Bench) -> bool:
    inputs = bench.runner.inputs
    if inputs.spec.encoding is None:
        return False
    name = "ape" if inputs.features.absolute else "rpe"
    return _ignores(bench, lambda graph: _with_column(graph, name, 2 * graph.attributes[name] + 1))


def unread_weights(bench: Bench) -> Finding:
    """Parameters that never reach the output. Gradients name the suspects, and residues clear or convict them."""
    suspects = _without_gradient(bench, 2 if not bench.no_exact_run else _FLOAT_TRIES)
    if suspects is None:
        if bench.no_exact_run:
            return Finding("weights", Result.NOT_RUN, remark="the model has neither gradients nor an exact run")
        suspects = [name for name, x in bench.runner.module.named_parameters() if x.is_floating_point()]
    if suspects and not bench.no_exact_run:
        coded = bench.runner.with_codes(bench.probes, bench.rng)[0]
        bench.runner.draw_weights(bench.draws)
        suspects = _unread_among(bench, suspects, coded, run_each(coded, bench.words, bench.room(FOR_RESIDUES)))
    return _finding("weights", bench, suspects, "these parameters never reach the output")


def _finding(check: str, bench: Bench, unread: list[str], remark: str) -> Finding:
    evidence = "numeric" if bench.no_exact_run else "exact"
    if not unread:
        return Finding(check, Result.HOLDS, evidence)
    return Finding(check, Result.NOTE, evidence, where=", ".join(unread), remark=remark)


def _ignores(bench: Bench, change: Change) -> bool:
    """Whether the change leaves each output as it is. One that changes no graph shows nothing."""
    runner = bench.runner
    graphs = runner.with_values(bench.probes) if bench.no_exact_run else runner.with_codes(bench.probes, bench.rng)[0]
    changed = list(map(change, graphs))
    if all(one.digest() == other.digest() for one, other in zip(graphs, changed, strict=True)):
        return False
    if not bench.no_exact_run:
        runner.draw_weights(bench.draws)
        return _agree(*(run_each(own, bench.words, bench.room(FOR_RESIDUES)) for own in (graphs, changed)))
    for move in MOVES[:_FLOAT_TRIES]:
        runner.move_weights(move)
        if not _agree(*(run_each(own, runner.floats, bench.room(FOR_FLOATS)) for own in (graphs, changed))):
            return False
    return True


def _agree(first: Sequence[object], second: Sequence[object]) -> bool:
    ran = [(a, b) for a, b in zip(first, second, strict=True) if isinstance(a, np.ndarray)]
    return bool(ran) and all(isinstance(b, np.ndarray) and gap_between(a, b).size == 0 for a, b in ran)


def _with_other(graph: Tensors, name: str, rng: np.random.Generator) -> Tensors:
    """Integers may index a table, so they only become 0, or 1 where they were 0."""
    column = graph.attributes[name]
    if column.dtype.kind == "f":
        return _with_column(graph, name, column + rng.integers(1, 4, column.shape) / 4)
    return _with_column(graph, name, (column == 0).astype(column.dtype))


def _with_column(graph: Tensors, name: str, column: np.ndarray) -> Tensors:
    kind = next(kind for kind in ("nodes", "arcs", "pairs", "whole") if name in getattr(graph, kind))
    changed: dict[str, Any] = {kind: {**getattr(graph, kind), name: column}}
    return replace(graph, **changed)


def _with_other_arcs(graph: Tensors) -> Tensors:
    """Without the arcs at node 0."""
    return graph.with_arcs_in(np.flatnonzero((graph.edge_index != 0).all(0)))


def _without_gradient(bench: Bench, tries: int) -> list[str] | None:
    """The parameters on which the output has no gradient at any of some weights; None if it has no gradients."""
    runner = bench.runner.fresh()
    parameters = {name: x.requires_grad_() for name, x in runner.module.named_parameters() if x.is_floating_point()}
    graphs = runner.with_values(bench.probes)
    unread = set(parameters)
    for move in MOVES[:tries]:
        runner.move_weights(move)
        for batch in [graphs] if bench.together else [[graph] for graph in graphs[:3]]:
            gradients = None
            with suppress(RuntimeError, ModelFailed), runner.precision(), torch.enable_grad():
                output = runner.model.output(runner.result(batch))
                direction = torch.from_numpy(np.asarray(bench.rng.normal(size=output.shape)))
                gradients = torch.autograd.grad(output, list(parameters.values()), direction, allow_unused=True)
            if gradients is None:
                return None if parameters else []
            reached = (g is not None and not (g.to_dense().abs() <= _NO_GRADIENT).all() for g in gradients)
            unread -= {name for name, has in zip(parameters, reached, strict=True) if has}
    return [name for name in parameters if name in unread]


def _unread_among(bench: Bench, names: list[str], coded: list[Tensors], expected: Sequence[object]) -> list[str]:
    """Give these parameters other residues. If an output changes, halve them."""
    bench.runner.draw_weights(bench.draws)
    for name in names:
        shadows.make_weight(bench.runner.module.get_parameter(name), f"other {name}", bench.draws)
    if _agree(expected, run_each(coded, bench.words, bench.room(FOR_RESIDUES))):
        return names
    halves = [names[: len(names) // 2], names[len(names) // 2 :]] if len(names) > 1 else []
    return [name for half in halves for name in _unread_among(bench, half, coded, expected)]
