"""The two jobs of an audit: the items that are isomorphic, and a test's figures at each depth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import renumbered
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.reals import has_reals
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.questions.census.census import pairs_within
from lgpe_cli.questions.census.isomorphic import first_isomorphic
from lgpe_cli.questions.census.scores import Scorer, scorer
from lgpe_cli.wl.classes import classes, classes_by_round
from lgpe_cli.wl.colours import Colours, Level, colours_by_round
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.tests import Settings, Test, wl

Figures = dict[str, Any]
"""The `evidence`, and either a `note` on why nothing is decided, or the `classes`, `failures` and `scores`."""


def isomorphism(task: Task, settings: Settings, by_tensors: bool, memory: float) -> dict[str, Any]:
    """For each item the first that is isomorphic to it, by the labels and, if asked, by the tensors too."""
    settings = Settings(settings.seed, memory=memory)
    within = np.zeros(len(task), np.int32)
    if task.level is Level.GRAPH:
        within = classes(wl(1), task.graphs, settings).classes
    first = first_isomorphic(task, within, settings)
    value = {"by_labels": first.tolist(), "evidence": "numeric" if has_reals(task.graphs) else "exact"}
    return value | {"by_tensors": first_isomorphic(task, first, settings, True).tolist()} if by_tensors else value


def depths(
    test: Test, task: Task, settings: Settings, chain: Chain, first: np.ndarray | None, memory: float
) -> list[Figures]:
    """From 0 rounds to the first depth that is as good as any. `first` has each item's first isomorphic one."""
    found: list[Figures] = []
    score = scorer(task.targets)
    for colours in _by_round(test, task, replace(settings, memory=memory), chain, first):
        if colours.doubtful:
            found.append({"note": colours.note} if colours.note else {"evidence": "numeric", "note": DOUBTFUL})
        elif found and found[-1].get("classes") == colours.numbers.max() + 1:
            found.append(found[-1])
        else:
            found.append(figures(score, colours.numbers, first, "numeric" if colours.numeric else "exact"))
        if found[-1].get("failures") == 0:
            break
    return found[: found.index(found[-1]) + 1] if "classes" in found[-1] else found


def figures(score: Scorer, labels: np.ndarray, first: np.ndarray | None, evidence: str) -> Figures:
    return {
        "classes": int(labels.max(initial=-1)) + 1,
        "failures": None if first is None else pairs_within(labels) - pairs_within(first),
        "scores": score(labels),
        "evidence": evidence,
    }


def _by_round(test: Test, task: Task, settings: Settings, chain: Chain, first: np.ndarray | None) -> Iterator[Colours]:
    if task.level is not Level.GRAPH:
        yield from map(task.of_items, colours_by_round(test, task.graphs, task.level, settings, task.links))
        return
    # One graph stands for its isomorphic copies, so that a run ends once the others are told apart.
    distinct, index = np.unique(np.arange(len(task)) if first is None else first, return_inverse=True)
    for own in classes_by_round(test, task.graphs.take(distinct), settings, chain):
        yield Colours(renumbered(own.classes[index]), own.numeric, own.doubtful, note=own.note)
