"""The steps that settle a test on some graphs, cheap sound ones first."""

from collections.abc import Sequence
from dataclasses import dataclass

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.orbits import least_in_orbit
from lgpe_cli.wl.fingerprint import TRIPLE_NODES
from lgpe_cli.wl.hierarchy import weaker_names
from lgpe_cli.wl.method import Settings, Test
from lgpe_cli.wl.tests import wl
from lgpe_cli.wl.transformed import Transformed
from lgpe_cli.wl.tuples import MAX_NODES

_FEW_NODES = 24
"""Up to this size BLISS and the test are both quick, and nothing is gained by sparing either."""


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
