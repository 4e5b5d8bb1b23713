"""The verdict of one test on one pair."""

from dataclasses import dataclass

from lgpe_cli.errors import TooLarge, require_memory
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import least_size, line_graph
from lgpe_cli.wl import higher
from lgpe_cli.wl.partition import Batch, least_memory, partition, with_memory
from lgpe_cli.wl.tests import Settings, Test

DOUBTFUL = "the verdict changes with the tolerance for floating-point noise"
_QUICK_EDGES = 5e6
"""A line graph of this size is worth building for the shortcuts, even if the test itself will not fit."""


@dataclass(frozen=True)
class Verdict:
    """`distinguished` is None for an undecided pair."""

    distinguished: bool | None
    evidence: str = "exact"
    round: int | None = None
    note: str = ""


def decide(test: Test, g: Graph, h: Graph, settings: Settings | None = None, times: int = 0) -> Verdict:
    """Whether `test` tells the `times`-fold line graphs of g and h apart; undecided if that does not fit in memory."""
    try:
        return verdict(test, g, h, settings, times)
    except TooLarge as error:
        return Verdict(None, note=str(error))


def verdict(test: Test, g: Graph, h: Graph, settings: Settings | None = None, times: int = 0) -> Verdict:
    """`decide` for a caller that may have more memory to offer: it raises `TooLarge`."""
    settings = with_memory(settings or Settings())
    batch = prepare(test, g, h, settings, times)
    if isinstance(batch, Verdict):
        return batch
    found = partition(test, batch, settings)
    evidence = "numeric" if found.numeric else "exact"
    if found.doubtful:
        return Verdict(None, evidence, note=DOUBTFUL)
    apart = bool(found.classes[0] != found.classes[1])
    return Verdict(apart, evidence, found.round, found.note)


def prepare(test: Test, g: Graph, h: Graph, settings: Settings, times: int) -> Batch | Verdict:
    """The graphs to run `test` on, or the verdict if their sizes settle it."""
    if test.stack:
        test.stack.require_meaning(g.directed or h.directed)
    graphs = roots = Collection.of([g, h])
    if times:
        n, edges = max(least_size(g, times), least_size(h, times))
        if edges > _QUICK_EDGES and not test.sparse:
            if test.k > 2:
                higher.check_size(n, test.k, settings.memory or 0)
            what = f"{test.name} on line graph {times}, with {n:.3g} nodes or more,"
            require_memory(what, least_memory(test, n, 2 * edges, roots), settings.memory)
        graphs = Collection.of(line_graph(x, times, settings.memory) for x in (g, h))
    if graphs.sizes[0] != graphs.sizes[1]:
        return Verdict(True, round=0, note=f"{graphs.sizes[0]} nodes against {graphs.sizes[1]}")
    return Batch(graphs, roots, times)
