"""The check `strength`: how many rounds of `1-wl` a model matches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.hierarchy.depth import pairs_of_depth
from lgpe_cli.questions.hierarchy.suite import from_source, separating_pairs
from lgpe_cli.wl.method import Settings
from lgpe_cli.wl.tests import wl
from lgpe_cli.wl.witness import explain

MOST_ROUNDS = 12
_ROUNDS_OF_ONE_RUN = (range(1, 5), range(5, 8), range(8, MOST_ROUNDS + 1))
"""Each run has an overhead for every operator, and most models lose a pair within the first."""
_MOST_NODES = 16
"""Of the suite's pairs, only the small ones are tried, so that a library can afford the check."""
_TRIED_FOR_A_WIN = 8
_OF_TWO_SIZES = "cycle:3 cycle:6"
_OF_TWO_DEGREES = "cycle:6 complete-bipartite:3,3"
"""Any normalisation by degrees loses this pair."""

Separates = Callable[[Sequence[tuple[Graph, Graph]]], list[bool | None]]


@dataclass(frozen=True)
class Strength:
    rounds: int
    """It separates each pair of one size that so many rounds do."""
    lost: Pair | None
    """The first pair that `1-wl` separates and the model does not."""
    in_doubt: bool
    """Whether that pair is only undecided."""
    won: Pair | None
    """A pair that the model separates and `1-wl` never does."""
    counts_nodes: bool

    @property
    def sentence(self) -> str:
        parts = [f"matches {counted(self.rounds, 'round')} of 1-wl" + ("" if self.lost else " or more")]
        if not self.counts_nodes:
            parts[0] += f" on graphs of one size, but loses {_OF_TWO_SIZES}"
        if self.lost:
            parts.append(f"{'is undecided on' if self.in_doubt else 'loses'} {self.lost.part}")
        parts.append(f"wins {self.won.part}" if self.won else "wins no pair that 1-wl loses")
        return "; ".join(parts)


def strength(separates: Separates) -> Strength:
    """The pairs go by the round in which `1-wl` separates them, until one is lost."""
    by_round = _pairs_by_round()
    beyond = [from_source(_OF_TWO_SIZES), *by_round[None][:_TRIED_FOR_A_WIN]]
    counts_nodes, *wins = separates([(pair.a, pair.b) for pair in beyond])
    won = next((pair for pair, found in zip(beyond[1:], wins, strict=True) if found), None)
    for round, verdicts in _verdicts_by_round(separates):
        for missed in (False, None):
            if missed in verdicts:
                lost = by_round[round][verdicts.index(missed)]
                return Strength(round - 1, lost, missed is None, won, counts_nodes is not False)
    return Strength(MOST_ROUNDS, None, False, won, counts_nodes is not False)


def _verdicts_by_round(separates: Separates) -> Iterator[tuple[int, list[bool | None]]]:
    by_round = _pairs_by_round()
    for rounds in _ROUNDS_OF_ONE_RUN:
        verdicts = iter(separates([(pair.a, pair.b) for round in rounds for pair in by_round[round]]))
        for round in rounds:
            yield round, list(islice(verdicts, len(by_round[round])))


def pairs_of_every_depth(rounds: int) -> list[Pair]:
    """For each round up to this one, pairs that `1-wl` separates no sooner."""
    return [from_source(_OF_TWO_DEGREES), *(pair for depth in range(rounds) for pair in pairs_of_depth(depth))]


@cache
def _pairs_by_round() -> dict[int | None, list[Pair]]:
    """The smallest first. Under None stand those that `1-wl` never separates."""
    small = [pair for pair in separating_pairs() if pair.a.n <= _MOST_NODES]
    by_round: dict[int | None, list[Pair]] = {}
    for pair in sorted([*pairs_of_every_depth(MOST_ROUNDS), *small], key=lambda pair: pair.a.n):
        verdict = explain(wl(1), pair.a, pair.b, Settings())
        by_round.setdefault(verdict.round if verdict.distinguished else None, []).append(pair)
    return by_round
