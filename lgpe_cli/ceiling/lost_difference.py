"""Where a model loses the difference between two graphs: by what each submodule returns, in any order."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from lgpe_cli.checks.submodules import submodules
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import float_tensors
from lgpe_cli.residues.dispatch import fingerprint
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import ExactRun


@dataclass(frozen=True)
class SubmoduleCall:
    """One call of a submodule, with a fingerprint of the multiset of the floats that it returned."""

    name: str
    fingerprint: tuple[bytes, ...]


def last_difference(model: Model, first: Graph, second: Graph, rng: np.random.Generator) -> str:
    """For two graphs that the model does not distinguish, as a phrase."""
    draws = Draws(2, rng)
    model.draw_weights(draws)
    ours, theirs = (
        _submodule_calls(model, graph, draws) for graph in model.inputs.for_residues([first, second], rng)[0]
    )
    differing = _differing(ours, theirs)
    if not differing:
        return "the graphs differ after no submodule"
    last = differing[-1]
    after = f"and no longer after {ours[last + 1].name}" if last + 1 < len(ours) else "which is the last to run"
    return f"the graphs last differ after the submodule {ours[last].name}, {after}"


def _differing(ours: list[SubmoduleCall], theirs: list[SubmoduleCall]) -> list[int]:
    """The positions of our steps that have no equal counterpart."""
    our_calls, their_calls = _by_name(ours), _by_name(theirs)
    # A loop over the nodes makes the same calls in another order, which is no difference.
    names = {name for name, calls in our_calls.items() if sorted(calls) != sorted(their_calls[name])}
    positions = []
    for i, step in enumerate(ours):
        counterpart = their_calls[step.name].pop(0) if their_calls[step.name] else None
        if step.name in names and step.fingerprint != counterpart:
            positions.append(i)
    return positions


def _by_name(steps: list[SubmoduleCall]) -> dict[str, list[tuple[bytes, ...]]]:
    calls = defaultdict(list)
    for step in steps:
        calls[step.name].append(step.fingerprint)
    return calls


def _submodule_calls(model: Model, graph: Tensors, draws: Draws) -> list[SubmoduleCall]:
    run, steps = ExactRun(draws), list[SubmoduleCall]()

    def record(name: str, module: nn.Module, arguments: Any, result: Any) -> None:
        steps.append(SubmoduleCall(name, tuple(fingerprint(tensor, run) for tensor in float_tensors([result]))))

    with ExitStack() as hooks:
        for name, part in submodules(model.module).items():
            hooks.enter_context(part.register_forward_hook(partial(record, name)))
        model.residues([graph], run)
    return steps
