"""Pairs that take many rounds or long walks to separate, and what they show about code of a fixed depth."""

from collections.abc import Iterator, Sequence
from functools import cache

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.graph6 import to_sparse6
from lgpe_cli.graphs.families import path
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.transforms import virtual_node
from lgpe_cli.questions.hierarchy.evidence import Outcomes
from lgpe_cli.questions.hierarchy.suite import from_source
from lgpe_cli.wl.tests import Test

DEPTHS = (2, 3, 4, 6, 8, 16, 32)
_USUAL_STEPS = 20
"""The highest power of an encoding that is given no number, also inside a model."""
_MOST_STEPS = 64


@cache
def deep_pairs() -> tuple[Pair, ...]:
    return tuple(pair for depth in DEPTHS for pair in pairs_of_depth(depth))


def pairs_for_rounds(rounds: int) -> list[Pair]:
    """The deepest pairs that so many rounds of `1-wl` separate, after the usual ones that are less deep."""
    deepest = range(max(rounds - 2, 0), rounds) if rounds <= _MOST_STEPS else ()
    depths = sorted({*(depth for depth in DEPTHS if depth < rounds), *deepest})
    return [pair for depth in depths for pair in pairs_of_depth(depth)]


def pairs_of_depth(depth: int) -> list[Pair]:
    """Three pairs that so many rounds of `1-wl` confuse, and a few more separate.

    Two equal paths stand against two whose lengths differ by 2. Every small neighbourhood is as frequent in one graph
    as in the other, so no local feature tells them apart. Joined into a tree they are connected, and under a common
    neighbour their distances tell nothing either.
    """
    n = 2 * depth + 2
    paths = [disjoint_union([path(n), path(n)]), disjoint_union([path(n - 1), path(n + 1)])]
    trees = [_path_with_leaf(2 * n + 1, n), _path_with_leaf(2 * n + 1, n - 1)]
    return [Pair(0, f"{to_sparse6(a)} {to_sparse6(b)}", a, b) for a, b in (paths, map(virtual_node, paths), trees)]


def _path_with_leaf(n: int, at: int) -> Graph:
    return Graph.from_edges(n + 1, [*path(n).edges.tolist(), (at, n)])


def long_cycles(tests: Sequence[Test]) -> Iterator[Pair]:
    """Pairs that differ only round a cycle that is longer than the tests' walks. Every second one is connected."""
    members = [member for test in tests if test.stack for member in test.stack.members]
    longer = {member.k for member in members if _USUAL_STEPS < member.k <= _MOST_STEPS}
    for steps in sorted({_USUAL_STEPS, *longer}):
        yield from_source(f"furer:cycle:{2 * steps + 1}")
        rungs = 2 * steps + 2
        yield from_source(f"prism:{rungs} circulant:{2 * rungs},1,{rungs}")


def on_deep_pairs(outcomes: Outcomes) -> list[bool | None]:
    """The verdicts on those of the deep pairs that were tried."""
    deep = {pair.part for pair in deep_pairs()}
    return [found for pair, found in zip(outcomes.pairs, outcomes.separates, strict=True) if pair.part in deep]


def may_outlast(stable: Test, other: Test) -> bool:
    """Whether the first refines until nothing changes, and the second is a user's code, whose depth may be fixed."""
    refines = stable.method.name != "ψ" and not _is_model(stable)
    return refines and bool(other.method.code)


def depth_in_doubt(stable: Outcomes, other: Outcomes, deep_count: int) -> bool:
    """Whether to expect a pair that only `stable` separates, and that is deeper than those that `other` was seen to.

    A model has a last layer, however far it got. A rule is taken to have none if it separates all `deep_count` pairs.
    """
    gains_nothing_by_depth = set(on_deep_pairs(stable)) == {False}
    if gains_nothing_by_depth or not may_outlast(stable.test, other.test):
        return False
    return _is_model(other.test) or on_deep_pairs(other).count(True) < deep_count


def _is_model(test: Test) -> bool:
    return test.method.model is not None
