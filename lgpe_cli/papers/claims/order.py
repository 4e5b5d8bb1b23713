"""The check of many theorems that each put one test below another."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.papers.claims.claim import Case
from lgpe_cli.papers.claims.corpus import is_connected
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.hierarchy import with_all_powers
from lgpe_cli.wl.method import Theorem
from lgpe_cli.wl.tests import Settings, parse_test

_MEMORY = 1e9
"""A test that needs more for the graphs of one size brings no cases of that size."""


def check_theorems(theorems: Sequence[Theorem], graphs: Sequence[Graph]) -> Iterator[Case]:
    """The cases are the pairs of one size that the stronger test leaves together; the weaker must do so too."""
    everything = Collection.of(graphs)
    distinct = np.unique(isomorphism_classes(everything), return_index=True)[1]
    for same in groups(everything.sizes[distinct]):
        if len(same) > 1:
            yield from _of_one_size(theorems, everything.take(distinct[same]))


def _of_one_size(theorems: Sequence[Theorem], graphs: Collection) -> Iterator[Case]:
    connected = np.flatnonzero([is_connected(g) for g in graphs])

    @cache
    def classify(name: str) -> np.ndarray | None:
        """Each test runs once, and with no shortcut, since those come from the theorems."""
        test = parse_test(with_all_powers(name, str(2 * graphs[0].n - 1)))
        try:
            return classes(test, graphs, Settings(memory=_MEMORY, shortcuts=False)).classes
        except TooLarge:
            return None

    for theorem in theorems:
        weak, strong = classify(theorem.weaker), classify(theorem.stronger)
        if weak is not None and strong is not None:
            index = connected if theorem.connected else np.arange(len(graphs))
            yield from _refines(strong, weak, index, graphs)
            if theorem.equal:
                yield from _refines(weak, strong, index, graphs)


def _refines(fine: np.ndarray, coarse: np.ndarray, index: np.ndarray, graphs: Collection) -> Iterator[Case]:
    """A case for each class of `fine` among the graphs at `index`: it must lie within one of `coarse`."""
    for group in groups(fine[index]):
        if len(group) > 1:
            first, *others = index[group].tolist()
            odd = [other for other in others if coarse[other] != coarse[first]]
            yield Case(not odd, (graphs[first], graphs[(odd or others)[0]]), len(group) * len(others) // 2)
