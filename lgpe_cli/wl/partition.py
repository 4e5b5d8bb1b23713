"""Split graphs into the classes that a test cannot tell apart.

`plan` lists the steps, cheap sound ones first, and `partition` follows them.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.orbits import least_in_orbit
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.wl.colours import pair_colours
from lgpe_cli.wl.duplicates import first_alike
from lgpe_cli.wl.fingerprint import TRIPLE_NODES, folklore_hash
from lgpe_cli.wl.hierarchy import weaker_names
from lgpe_cli.wl.method import Settings, Test
from lgpe_cli.wl.results import Partition
from lgpe_cli.wl.run import run
from lgpe_cli.wl.tests import wl
from lgpe_cli.wl.transformed import Transformed
from lgpe_cli.wl.tuples import MAX_NODES

_FEW_NODES = 24
"""Up to this size BLISS and the test are both quick, and nothing is gained by sparing either."""
ISOMORPHIC = "isomorphic"


@dataclass(frozen=True)
class TryWeaker:
    """A cheaper test, whose "distinguished" proves that of the test."""

    test: Test
    gives_start: bool = False
    """Whether the later steps start from its stable colours."""


@dataclass(frozen=True)
class CountTriples:
    """The test's costlier hash, which counts the common neighbours of triples. Unequal hashes prove "distinguished"."""

    test: Test


@dataclass(frozen=True)
class CheckIsomorphism:
    """Isomorphic graphs are not distinguished."""

    of_originals: bool
    """The originals are cheaper, but may differ where the transformed graphs agree, as in Whitney's theorem."""


@dataclass(frozen=True)
class RunItself:
    test: Test


Step = TryWeaker | CountTriples | CheckIsomorphism | RunItself


def plan(test: Test, n: int, directed: bool, settings: Settings) -> list[Step]:
    if not settings.shortcuts:
        return [RunItself(test)]
    method = test.method
    # The theorems compare stable colours, so they say nothing about a given round.
    weaker = [] if settings.rounds is not None else _proved_weaker(test, n, directed)
    steps: list[Step] = [
        TryWeaker(one, method.shortcuts.warm_start and one.power == 2) for one in weaker if one.power <= 2
    ]
    if method.shortcuts.sees_triples and test.power > 2 and weaker and _FEW_NODES < n <= TRIPLE_NODES:
        steps.append(CountTriples(test))
    if method.shortcuts.isomorphism_from is not None and method.shortcuts.isomorphism_from <= n <= MAX_NODES:
        # Above triples it takes the graphs themselves, so that a climb through all k ends on isomorphic ones.
        steps.append(CheckIsomorphism(of_originals=test.power <= 3))
    steps += [TryWeaker(one) for one in weaker if one.power > 2]
    return [*steps, RunItself(test)]


def is_quicker_than_bliss(steps: Sequence[Step], pair: Transformed, settings: Settings) -> bool:
    """Whether the steps should go before the check for isomorphism, which they spare if they tell a pair apart.

    Regular graphs give BLISS nothing to start from, and with few orbits they are the quickest to test.
    """
    n = int(pair.graphs.sizes[0])
    match steps:
        case [RunItself(test)] if len(pair) == 2 and n > _FEW_NODES:
            most_orbits = test.method.shortcuts.quick_work // n**test.power
        case _:
            return False
    if not most_orbits or test.stack or settings.symmetry is False:
        return False
    if not all_regular(pair.originals):
        return False
    return all(len(set(least_in_orbit(group).tolist())) <= most_orbits for group in pair.generators())


def all_regular(graphs: Collection) -> bool:
    return all(len(set(g.degrees().tolist())) <= 1 for g in graphs)


def _proved_weaker(test: Test, n: int, directed: bool) -> list[Test]:
    """Those of 1-wl, 3-wl, 4-wl, … that are worth trying first, and that the theorems put below `test`."""
    candidates = [wl(k) for k in range(3, min(test.power, n) + 1)] if n <= MAX_NODES else []
    if test.method.shortcuts.screen_from is not None and n >= test.method.shortcuts.screen_from:
        candidates.insert(0, wl(1))
    if not candidates:
        return []
    proved = weaker_names(test, directed)
    return [candidate for candidate in candidates if candidate.name in proved]


@dataclass(frozen=True)
class _Open:
    """Graphs that are still to be settled, their classes so far, and the pair colours to start from, if any."""

    transformed: Transformed
    classes: np.ndarray
    start: np.ndarray | None = None

    def take(self, index: np.ndarray) -> "_Open":
        start = None if self.start is None else self.start[index]
        return _Open(self.transformed.take(index), self.classes[index], start)


def partition(test: Test, transformed: Transformed, settings: Settings) -> Partition:
    """The classes of some graphs, which have one size if the test counts nodes."""
    if has_reals(transformed.graphs):
        found = _with_tolerance(test, transformed, settings)
    else:
        found = _with_equal_labels(test, transformed, settings)
    if not found.doubtful or _one_class(found):
        return found
    # The values or the noise of other classes may have bridged a gap, so each class is tried again by itself.
    within = np.zeros(len(transformed), np.int32)
    doubtful = False
    for part in groups(found.classes):
        if len(part) > 1:
            own = partition(test, transformed.take(part), settings)
            within[part] = own.classes
            doubtful |= own.doubtful
    return replace(found, classes=number(found.classes, within)[0], doubtful=doubtful)


def _with_tolerance(test: Test, transformed: Transformed, settings: Settings) -> Partition:
    """A split under the coarse tolerance is real. A further one under the fine tolerance is in doubt."""
    rounded = roundings(transformed.graphs)
    found = replace(_with_equal_labels(test, transformed.with_labels_of(rounded.coarse), settings), numeric=True)
    if rounded.agree:
        return found
    if not _one_class(found):
        return replace(found, doubtful=True)
    finer = _with_equal_labels(test, transformed.with_labels_of(rounded.fine), settings)
    return replace(finer, classes=found.classes, numeric=True, doubtful=finer.doubtful or not _one_class(finer))


def _one_class(found: Partition) -> bool:
    return bool((found.classes == found.classes[0]).all())


def _with_equal_labels(test: Test, transformed: Transformed, settings: Settings) -> Partition:
    graphs = transformed.graphs
    together = np.zeros(len(graphs), np.int32)
    n = int(graphs.sizes.max())
    if n == 0:
        return Partition(together, note=ISOMORPHIC, isomorphic=True)
    settings = settings.with_memory()
    steps = plan(test, n, bool(graphs.directed.any()), settings)
    return _follow(steps, _Open(transformed, together), settings)


def _follow(steps: Sequence[Step], graphs: _Open, settings: Settings) -> Partition:
    match steps[0]:
        case TryWeaker() as step:
            return _try_weaker(step, steps[1:], graphs, settings)
        case CountTriples(test):
            return _count_triples(test, steps[1:], graphs, settings)
        case CheckIsomorphism() as step:
            return _check_isomorphism(step, steps[1:], graphs, settings)
        case RunItself(test):
            return _run_itself(test, graphs, settings)


def _try_weaker(step: TryWeaker, later: Sequence[Step], graphs: _Open, settings: Settings) -> Partition:
    done = run(step.test, graphs.transformed, settings, start=graphs.start)
    classes = number(graphs.classes, done.classes)[0]
    shared = recurring(classes)
    if not len(shared):
        return Partition(classes, note=f"already by {step.test.name}")
    left = replace(graphs, classes=classes).take(shared)
    if step.gives_start:
        left = replace(left, start=pair_colours(done, shared))
    return _merged(classes, shared, _follow(later, left, settings))


def _count_triples(test: Test, later: Sequence[Step], graphs: _Open, settings: Settings) -> Partition:
    """Most regular graphs that 3-wl leaves together are strongly regular, and most of those differ in these counts."""
    classes = graphs.classes
    if all_regular(graphs.transformed.graphs):
        with suppress(TooLarge):
            hashes = np.array([folklore_hash(test, g, settings) for g in graphs.transformed.graphs])
            classes = number(classes, hashes)[0]
    shared = recurring(classes)
    if not len(shared):
        return Partition(classes, note="already by the common neighbours of triples")
    return _merged(classes, shared, _follow(later, replace(graphs, classes=classes).take(shared), settings))


def _check_isomorphism(step: CheckIsomorphism, later: Sequence[Step], graphs: _Open, settings: Settings) -> Partition:
    tried = None
    if is_quicker_than_bliss(later, graphs.transformed, settings):
        with suppress(TooLarge):
            tried = _follow(later, graphs, settings)
    if tried and not _one_class(tried):
        return tried
    compared = graphs.transformed.originals if step.of_originals else graphs.transformed.graphs
    first = first_alike(isomorphism_classes(compared))
    distinct = np.flatnonzero(first == np.arange(len(first)))
    shared = distinct[recurring(graphs.classes[distinct])]
    if not len(shared):
        return Partition(graphs.classes, note=ISOMORPHIC, isomorphic=True)
    found = _merged(graphs.classes, shared, tried or _follow(later, graphs.take(shared), settings))
    return replace(found, classes=found.classes[first])


def _run_itself(test: Test, graphs: _Open, settings: Settings) -> Partition:
    done = run(test, graphs.transformed, settings, start=graphs.start)
    classes = number(graphs.classes, done.classes)[0]
    found = Partition(classes, done.round, done.reason, numeric=done.numeric, doubtful=done.doubtful)
    if graphs.start is not None:
        return replace(found, round=None, note="started from 3-wl's colours")
    return found


def _merged(classes: np.ndarray, index: np.ndarray, found: Partition) -> Partition:
    """`classes`, split further by what was `found` among the graphs at `index`."""
    within = np.zeros(len(classes), np.int32)
    within[index] = found.classes
    return replace(found, classes=number(classes, within)[0])
