"""A quick look at as many of the user's graphs as time allows. A fault may need a tie or a zero that just one has.

The checks try a few graphs with care. The others run here, in floats, and only the suspects get that care too.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from lgpe_cli.checks.comparison import TrialsOf, compare, disagreeing_in_floats
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph

_GRAPHS_AT_ONCE = 32
_MOST_SUSPECTS = 8

CasesOf = Callable[[list[Graph]], list[Case]]


def screen(
    tester: ModelTester, graphs: Sequence[Graph], suspects_among: CasesOf, seconds: float = 0.5
) -> tuple[list[Case], str]:
    """The suspects; and a remark, if time ran out before the last of the graphs."""
    suspects: list[Case] = []
    remaining, deadline = list(graphs), time.process_time() + seconds
    while remaining and time.process_time() < deadline and len(suspects) < _MOST_SUSPECTS:
        suspects += suspects_among(list(map(tester.samples.prepared, remaining[:_GRAPHS_AT_ONCE])))
        del remaining[:_GRAPHS_AT_ONCE]
    return suspects, f"there was no time for {len(remaining):,} of your graphs" if remaining else ""


def one_by_one(graphs: list[Graph]) -> list[Case]:
    return [(graph,) for graph in graphs]


def also_on_other_examples(
    tester: ModelTester, finding: Finding, trials_of: TrialsOf, cases_of: CasesOf = one_by_one
) -> Finding:
    """For a symmetry that holds so far: its failure on one more of the user's graphs, or else this finding."""
    if finding.result is not Result.HOLDS:
        return finding

    def suspects_among(graphs: list[Graph]) -> list[Case]:
        return disagreeing_in_floats(tester, cases_of(graphs), trials_of)

    suspects, scope = screen(tester, tester.screened_examples, suspects_among)
    if suspects and (on_suspects := compare(tester, suspects, trials_of).finding).fails:
        return on_suspects
    return replace(finding, remark="; ".join(filter(None, [finding.remark, scope])))
