"""One pair as evidence: does the test leave together two graphs, or two nodes, whose counts differ?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.counting import Host, Uncountable
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.transforms import LINE, Chain
from lgpe_cli.questions.patterns.questions import Question, count_in
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.decide import decide_transformed, transform_pair
from lgpe_cli.wl.method import Evidence, Settings, Test

GraphPair = tuple[Graph, Graph]

UNDECIDED = "undecided"
SEPARATED = "separated"
EQUAL = "equal"


@dataclass(frozen=True)
class Clash:
    """Two things of one colour with different counts. `sides` says of each in which graph of the pair it lies."""

    sides: Sequence[int]
    nodes: Sequence[int] | None
    counts: Sequence[int]
    evidence: Evidence


@dataclass(frozen=True)
class _Colours:
    """The colours of the two graphs, or of one node from each of their orbits, and where each of those lies."""

    colours: np.ndarray
    sides: list[int]
    nodes: list[int] | None
    evidence: Evidence


def try_pair(
    test: Test, chain: Chain, settings: Settings, pair: GraphPair, questions: Sequence[Question], memory: float
) -> list[Any]:
    """For each question a `Clash` as a dictionary, or else `EQUAL`, `SEPARATED` or `UNDECIDED`."""
    settings = replace(settings, memory=memory)
    hosts = [Host(g) for g in pair]
    if questions[0][0].rooted:
        found = _node_colours(test, chain, settings, pair, hosts)
    else:
        found = _graph_colours(test, chain, settings, pair)
    if found is None:
        return [UNDECIDED] * len(questions)
    shared = [members for members in groups(found.colours) if len(members) > 1]
    if not shared:
        return [SEPARATED] * len(questions)
    return [_compare_counts(question, hosts, found, shared) for question in questions]


def require_same_nodes(chain: Chain) -> None:
    """Refuse a chain after which the nodes of G have no colours."""
    if chain.line_graphs or LINE in chain.transforms:
        raise InputError("the nodes of a line graph are not those of G, so it has no node level")
    for transform in chain.transforms:
        if transform.code_digest:
            raise InputError(f"transform {transform.name} need not keep the nodes of G, so it has no node level")


def _graph_colours(test: Test, chain: Chain, settings: Settings, pair: GraphPair) -> _Colours | None:
    verdict = decide_transformed(test, transform_pair(test, *pair, settings, chain), settings)
    if verdict.distinguished is None:
        return None
    return _Colours(np.array([0, int(verdict.distinguished)]), [0, 1], None, verdict.evidence)


def _node_colours(test: Test, chain: Chain, settings: Settings, pair: GraphPair, hosts: list[Host]) -> _Colours | None:
    """The transforms that get here keep the nodes of G, under their numbers."""
    graphs = chain.apply_all(Collection.of(pair), settings.memory)
    found = stable_colours(test, graphs, Level.NODE, settings)
    if found.doubtful or found.failed_graphs:
        return None
    sides = [side for side, host in enumerate(hosts) for _ in host.roots]
    nodes = [node for host in hosts for node in host.roots.tolist()]
    colours = found.numbers[graphs.node_ptr[sides] + nodes]
    return _Colours(colours, sides, nodes, "numeric" if found.numeric else test.method.evidence)


def _compare_counts(question: Question, hosts: list[Host], found: _Colours, shared: list[np.ndarray]) -> Any:
    try:
        counts = np.concatenate([count_in(host, question) for host in hosts])
    except Uncountable:
        return UNDECIDED
    for members in shared:
        others = members[counts[members] != counts[members[0]]]
        if len(others):
            both = [int(members[0]), int(others[0])]
            nodes = found.nodes and [found.nodes[i] for i in both]
            return asdict(Clash([found.sides[i] for i in both], nodes, counts[both].tolist(), found.evidence))
    return EQUAL
