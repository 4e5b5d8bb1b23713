"""The patterns to ask about, and the two ways to count them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.counting import Host
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.patterns import Pattern, rootings
from lgpe_cli.questions.hunt.candidates import connected_graphs
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colours import Level

DEFAULT_TESTS = ("1-wl", "3-wl")
DEFAULT_NODES = 5
MOST_LISTED_NODES = 7
"""There are 11,117 connected graphs of 8 nodes, and most of their Fürer pairs are large."""
MOST_PATTERN_NODES = 10
"""The images come from the partitions of the nodes, and 10 nodes have 115,975."""


class Count(StrEnum):
    HOMOMORPHISMS = "homomorphisms"
    SUBGRAPHS = "subgraphs"


CountQuestion = tuple[Pattern, Count]
"""Whether a test has this count of this pattern."""


@dataclass(frozen=True)
class NamedPattern:
    """A pattern under the name that a table gives it. `root` is a node of the graph that the name stands for."""

    name: str
    pattern: Pattern
    root: int | None


def count_in(host: Host, question: CountQuestion) -> np.ndarray:
    pattern, count = question
    return host.subgraphs(pattern) if count is Count.SUBGRAPHS else host.homomorphisms(pattern)


def chosen_patterns(
    nodes: int | None, sources: Sequence[tuple[str | None, Collection]] | None, level: str
) -> list[NamedPattern]:
    """The graphs of some sources, each of which may have a name; or else all patterns of up to `nodes` nodes."""
    rooted = Level.parse(level, (Level.GRAPH, Level.NODE)) is Level.NODE
    if sources is None:
        return all_patterns(DEFAULT_NODES if nodes is None else nodes, rooted)
    if nodes is not None:
        raise InputError("give either a number of nodes or patterns, not both")
    patterns = [named for source, graphs in sources for named in _given_patterns(source, graphs, rooted)]
    if not patterns:
        raise InputError("there are no patterns")
    return patterns


def all_patterns(nodes: int, rooted: bool) -> list[NamedPattern]:
    """The connected patterns of 2 to `nodes` nodes, named in graph6.

    >>> [named.name for named in all_patterns(3, rooted=False)]
    ['A_', 'Bo', 'Bw']
    """
    if nodes not in range(2, MOST_LISTED_NODES + 1):
        raise InputError(
            f"all patterns can be listed for 2 to {MOST_LISTED_NODES} nodes, not {nodes}; "
            f"a single pattern may have up to {MOST_PATTERN_NODES}"
        )
    graphs = (g for n in range(2, int(nodes) + 1) for g in connected_graphs(n))
    return [named for g in graphs for named in _with_each_root(to_graph6(g), g, rooted)]


def _given_patterns(source: str | None, graphs: Collection, rooted: bool) -> list[NamedPattern]:
    """The graphs of one source. A single one is named as the source is, and otherwise each in graph6."""
    patterns = []
    for i, graph in enumerate(graphs):
        source_name = source if len(graphs) == 1 else None
        _require_pattern(graph, source_name or (f"graph {i} of {source}" if source else "a graph that you gave"))
        patterns += _with_each_root(source_name or to_graph6(graph), graph, rooted)
    return patterns


def _with_each_root(name: str, graph: Graph, rooted: bool) -> list[NamedPattern]:
    if not rooted:
        return [NamedPattern(name, Pattern.of(graph), None)]
    return [NamedPattern(name, pattern, root) for pattern, root in rootings(graph).items()]


def _require_pattern(graph: Graph, name: str) -> None:
    if not 2 <= graph.n <= MOST_PATTERN_NODES:
        raise InputError(f"a pattern has 2 to {MOST_PATTERN_NODES} nodes, and {name} has {graph.n}")
    if graph.directed:
        raise InputError(f"a pattern is undirected, and {name} is not; pass {option(directed=False)}")
    if graph.labelled:
        raise InputError(f"a pattern has no labels, and {name} has some; pass {option(ignore_labels=True)}")
    if graph.components().any():
        raise InputError(f"a pattern is connected, and {name} is not")
