"""The verdict of one test on one pair."""

from dataclasses import replace

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import least_size, line_graph
from lgpe_cli.graphs.reals import has_reals
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.support.errors import TooLarge, require_memory
from lgpe_cli.wl.method import Extent, Settings, Test
from lgpe_cli.wl.partition import partition
from lgpe_cli.wl.results import Verdict
from lgpe_cli.wl.run import least_memory
from lgpe_cli.wl.transformed import Transformed

DOUBTFUL = "the verdict changes with the tolerance for floating-point noise"
_QUICK_EDGES = 5e6
"""A line graph of this size is worth building for the shortcuts, even if the test itself will not fit."""


def decide(test: Test, g: Graph, h: Graph, settings: Settings | None = None, chain: Chain = UNCHANGED) -> Verdict:
    """Whether `test` tells apart what `chain` makes of g and h; undecided if that does not fit in memory.

    >>> from lgpe_cli.graphs.families import rook, shrikhande
    >>> from lgpe_cli.wl.tests import wl
    >>> decide(wl(3), rook(4), shrikhande(), chain=Chain(line_graphs=1)).distinguished
    True
    """
    settings = (settings or Settings()).with_memory()
    try:
        return decide_transformed(test, transform_pair(test, g, h, settings, chain), settings)
    except TooLarge as error:
        return Verdict(None, test.method.evidence, note=str(error))


def transform_pair(test: Test, g: Graph, h: Graph, settings: Settings, chain: Chain) -> Transformed:
    """The graphs to run `test` on. Raises `TooLarge` before it builds line graphs that the test could not take."""
    originals = Collection.of([g, h])
    if chain == UNCHANGED:
        return Transformed.unchanged(originals)
    test.check_chain(originals, chain)
    times = chain.line_graphs
    pair = [chain.before_line_graphs(one, settings.memory) for one in (g, h)]
    n, edges = max(least_size(one, times) for one in pair)
    if times and edges > _QUICK_EDGES and test.power > 1:
        extent = Extent(2, n, 2 * edges, any(one.labelled for one in pair))
        what = f"{test.name} on line graph {times}, with {n:.3g} nodes or more,"
        require_memory(what, least_memory(test, extent), settings.memory)
    return Transformed(Collection.of(line_graph(one, times, settings.memory) for one in pair), originals, chain)


def decide_transformed(test: Test, pair: Transformed, settings: Settings) -> Verdict:
    """`decide` for a caller that may have more memory to offer: it raises `TooLarge`."""
    if test.method.model:
        return test.method.model.verdicts([pair.graphs], settings)[0]
    test.require_meaning(bool(pair.graphs.directed.any()))
    first, second = pair.graphs.sizes.tolist()
    if first != second and test.method.counts_nodes:
        evidence = "numeric" if has_reals(pair.graphs) else test.method.evidence
        return Verdict(True, evidence, 0, f"{first} nodes against {second}", nodes=first)
    found = partition(test, pair, settings)
    undecided = Verdict(None, "numeric" if found.numeric else test.method.evidence, note=DOUBTFUL, nodes=first)
    if found.doubtful:
        return undecided
    apart = bool(found.classes[0] != found.classes[1])
    return replace(undecided, distinguished=apart, round=found.round, note=found.note, isomorphic=found.isomorphic)
