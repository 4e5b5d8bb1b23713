"""The hierarchy with a placed test in it."""

from collections.abc import Hashable
from itertools import permutations

import networkx as nx

from lgpe_cli.output.diagram import Arrow, Box, Diagram, Style
from lgpe_cli.questions.hierarchy.place import Placement
from lgpe_cli.questions.hierarchy.proofs import Proofs

_TEST = -1
"""The key of the placed test. The others go by the positions of their standings."""
_COLOUR = "#D55E00"


def diagram(placement: Placement) -> Diagram:
    """Theorems order the other tests, and the placed one joins those that are next to it."""
    name, standings = placement.test.name, placement.standings
    styles = {
        "weaker": Style("#FBE3B3", "#B07A00", f"stronger than {name}"),
        "not stronger": Style("#FDF3DE", "#B07A00", f"separates a pair that {name} does not"),
        "no difference found": Style("#FFFFFF", _COLOUR, f"no difference from {name} found"),
        "incomparable": Style("#E4E4E4", "#888888", f"incomparable with {name}"),
        "not weaker": Style("#EDF6FC", "#0072B2", f"confuses a pair that {name} separates"),
        "stronger": Style("#D3E8F6", "#0072B2", f"weaker than {name}"),
    }
    boxes: dict[Hashable, Box] = {_TEST: Box([name], Style("#FFB98A", _COLOUR, bold=True))}
    for relation, style in styles.items():
        boxes |= {
            i: Box([standing.against.name], style)
            for i, standing in enumerate(standings)
            if standing.relation == relation
        }

    order = _by_theorems(placement)
    _add_test(order, placement, proved=True)
    proved = list(nx.transitive_reduction(order).edges)
    _add_test(order, placement, proved=False)
    unproved = [step for step in nx.transitive_reduction(order).edges if step not in proved]
    arrows = [Arrow(tail, head) for tail, head in proved if _TEST not in (tail, head)]
    arrows += [Arrow(tail, head, colour=_COLOUR) for tail, head in proved if _TEST in (tail, head)]
    arrows += [Arrow(tail, head, dashed=True, colour=_COLOUR) for tail, head in unproved]
    solid = "to a test that is at least as strong, by a theorem (a stack of powers stands for all its powers)"
    return Diagram(boxes, arrows, solid, dashed="to one that is stronger on all pairs that were tried")


def _by_theorems(placement: Placement) -> nx.DiGraph:
    tests = [standing.against for standing in placement.standings]
    proofs = Proofs(tests, placement.scope.connected, all_powers=True, stable=placement.scope.rounds is None)
    order = nx.DiGraph()
    order.add_nodes_from([*range(len(tests)), _TEST])
    for weaker, stronger in permutations(range(len(tests)), 2):
        if proofs.sources(tests[weaker], tests[stronger]):
            _add_unless_cyclic(order, weaker, stronger)
    return order


def _add_test(order: nx.DiGraph, placement: Placement, proved: bool) -> None:
    """Add the placed test's relations that are proved, or else those that are not."""
    for i, standing in enumerate(placement.standings):
        if standing.proved == proved and standing.relation == "stronger":
            _add_unless_cyclic(order, i, _TEST)
        if standing.proved == proved and standing.relation == "weaker":
            _add_unless_cyclic(order, _TEST, i)


def _add_unless_cyclic(order: nx.DiGraph, tail: int, head: int) -> None:
    """Equal tests would close a cycle, and so can relations that rest on undecided pairs."""
    if not nx.has_path(order, head, tail):
        order.add_edge(tail, head)
