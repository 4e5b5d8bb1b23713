"""Run one test as it is defined, with no shortcut."""

from dataclasses import replace

import numpy as np

from lgpe_cli.encodings import codes
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.method import Extent, Problem, Settings, Test
from lgpe_cli.wl.refine import Refined, Refinement, Stop, refine
from lgpe_cli.wl.transformed import Transformed


def run(
    test: Test,
    transformed: Transformed,
    settings: Settings,
    stop: Stop = Stop.WHEN_APART,
    start: np.ndarray | None = None,
) -> Refined:
    """`start` holds pair colours that `test` is known to reach."""
    graphs, settings = transformed.graphs, settings.with_memory()
    problem = Problem(test, transformed, None, settings, np.random.default_rng(settings.seed), stop, start)
    require_memory(problem.title, least_memory(test, Extent.of(graphs)), settings.memory)
    if test.computed_stack is None:
        return solve(problem)
    found = None
    for finer in codes.refinements(test.computed_stack, graphs, problem.rng):
        latest = replace(solve(replace(problem, codes=finer)), numeric=finer.numeric)
        if found and finer.doubtful:
            return replace(found, doubtful=_class_count(latest) > _class_count(found))
        found = latest
        if stop is Stop.WHEN_APART and _class_count(found) == len(graphs):
            break
    assert found
    return found


def least_memory(test: Test, extent: Extent) -> float:
    """A floor on the bytes that `test` needs, its encodings included."""
    needed = codes.memory(test.computed_stack, extent.nodes, extent.graphs) if test.computed_stack else 0
    return needed + (test.method.cost.memory(test, extent) if test.method.cost.memory else 0)


def solve(problem: Problem) -> Refined:
    """Run the method on the codes that it is given."""
    prepared = problem.test.method.set_up(problem)
    if isinstance(prepared, Refinement):
        return refine(prepared, problem.rng, problem.settings.rounds, problem.stop)
    return prepared


def _class_count(found: Refined) -> int:
    return len(set(found.classes.tolist()))
