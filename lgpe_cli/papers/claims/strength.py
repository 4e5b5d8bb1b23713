"""Comparisons of two ways to classify graphs, which is what most claims come to."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.papers.claims.claim import Case
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.tests import Settings, parse_test

Classifier = str | Callable[[Graph], Hashable]
"""An invariant, or a test's name in which `{k}` stands for 2n − 1."""


def at_least(strong: Classifier, weak: Classifier, graphs: Sequence[Graph], *custom: UserEncoding) -> Iterator[Case]:
    """The cases are the pairs of one size that `strong` leaves together; `weak` must leave them together too."""
    for same in groups(np.array([g.n for g in graphs], np.int64)):
        own = [graphs[i] for i in same]
        together = [[own[i] for i in group] for group in groups(classify(strong, own, *custom)) if len(group) > 1]
        found = iter(classify(weak, [g for group in together for g in group], *custom).tolist())
        for group in together:
            labels = [next(found) for _ in group]
            other = next((i for i, label in enumerate(labels) if label != labels[0]), None)
            yield Case(other is None, (group[0], group[other or 1]), len(group) * (len(group) - 1) // 2)


def equal(first: Classifier, second: Classifier, graphs: Sequence[Graph], *custom: UserEncoding) -> Iterator[Case]:
    yield from at_least(first, second, graphs, *custom)
    yield from at_least(second, first, graphs, *custom)


def separated(cases: Iterator[Case]) -> Iterator[Case]:
    """Turn "at least as strong" into the search for an example against it."""
    return (case._replace(holds=not case.holds) for case in cases)


def classify(classifier: Classifier, graphs: Sequence[Graph], *custom: UserEncoding) -> np.ndarray:
    """Number graphs of one size by class, with no shortcut: those are among the claims."""
    if isinstance(classifier, str) and graphs:
        test = parse_test(classifier.format(k=2 * graphs[0].n - 1), custom)
        return classes(test, Collection.of(graphs), Settings(shortcuts=False)).classes
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(classifier(g), len(seen)) for g in graphs if callable(classifier)], np.int64)
