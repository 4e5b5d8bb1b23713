"""Where a model loses the difference between two graphs: by what each submodule returns, in any order."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from lgpe_cli.checks.locating import submodules
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.model import tensors_in
from lgpe_cli.models.runner import Runner
from lgpe_cli.residues.dispatch import fingerprint
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import ExactRun


@dataclass(frozen=True)
class Step:
    """One call of a submodule, with a fingerprint of the multiset of the floats that it returned."""

    name: str
    fingerprint: tuple[bytes, ...]


def last_difference(runner: Runner, first: Graph, second: Graph, rng: np.random.Generator) -> str:
    """For two graphs that the model does not distinguish, as a phrase."""
    draws = Draws(2, rng)
    runner.draw_weights(draws)
    ours, theirs = (_steps(runner, graph, draws) for graph in runner.with_codes([first, second], rng)[0])
    differing = _differing(ours, theirs)
    if not differing:
        return "the graphs differ after no submodule"
    last = differing[-1]
    after = f"and no longer after {ours[last + 1].name}" if last + 1 < len(ours) else "which is the last to run"
    return f"the graphs last differ after the submodule {ours[last].name}, {after}"


def _differing(ours: list[Step], theirs: list[Step]) -> list[int]:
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


def _by_name(steps: list[Step]) -> dict[str, list[tuple[bytes, ...]]]:
    calls = defaultdict(list)
    for step in steps:
        calls[step.name].append(step.fingerprint)
    return calls


def _steps(runner: Runner, graph: Tensors, draws: Draws) -> list[Step]:
    run, steps = ExactRun(draws), list[Step]()

    def record(name: str, module: nn.Module, arguments: Any, result: Any) -> None:
        steps.append(Step(name, tuple(fingerprint(tensor, run) for tensor in tensors_in([result]))))

    with ExitStack() as hooks:
        for name, part in submodules(runner.module).items():
            hooks.enter_context(part.register_forward_hook(partial(record, name)))
        runner.exact([graph], run)
    return steps
