"""Which counts in a graph are linear combinations of counts in its line graph.

A connected pattern of up to m nodes lands in L(G) on a connected set of up to m edges of G. So its count is a linear
combination of the numbers of copies in G of the connected graphs with up to m edges, as is any count in G of a pattern
with up to m edges. Such a combination is known by its values on those graphs themselves. An identity that holds on
these few therefore holds on all graphs.
"""

from collections.abc import Sequence
from functools import cache

from lgpe_cli.graphs.counting import Host
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.questions.hunt.candidates import connected_graphs
from lgpe_cli.questions.patterns.questions import Question, count_in

MOST_EDGES = 6
"""The m above. There are 52 such graphs, and 142 patterns to count in their line graphs."""


class Span:
    """The linear combinations of some counts in L(G), and with `nodes` of its number of nodes.

    The patterns have up to `MOST_EDGES` nodes, and no root.
    """

    def __init__(self, counts: Sequence[Question], nodes: bool) -> None:
        self._rows = [_values(question, line_graphs=1) for question in counts]
        if nodes:
            self._rows.append([g.m for g in _small_graphs()])
        self._rank = _rank(self._rows)

    def __contains__(self, question: Question) -> bool:
        """Whether a count in G is among them."""
        if len(question[0].edges) > MOST_EDGES:
            return False
        return _rank([*self._rows, _values(question, line_graphs=0)]) == self._rank


@cache
def _values(question: Question, line_graphs: int) -> list[int]:
    return [count_in(host, question)[0] for host in _hosts(line_graphs)]


@cache
def _hosts(line_graphs: int) -> list[Host]:
    return [Host(line_graph(g, line_graphs)) for g in _small_graphs()]


@cache
def _small_graphs() -> list[Graph]:
    """A connected graph of n nodes and c independent cycles has n − 1 + c edges."""
    return [g for n in range(2, MOST_EDGES + 2) for g in connected_graphs(n, MOST_EDGES - (n - 1))]


def _rank(rows: list[list[int]]) -> int:
    from flint import fmpz_mat

    return int(fmpz_mat(rows).rank()) if rows else 0
