"""The check `strength`: how many rounds of `1-wl` a model matches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

from lgpe_cli.checks.finding import Finding, Result, describe
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.hierarchy.suite import from_source, pairs_of_depth, separating_pairs
from lgpe_cli.wl.method import Settings
from lgpe_cli.wl.tests import wl
from lgpe_cli.wl.witness import explain

if TYPE_CHECKING:
    from lgpe_cli.checks.tester import ModelTester

NEEDED_FIRST = ("repeatable", "node-order")
MOST_ROUNDS = 12
_ROUNDS_OF_ONE_RUN = (range(1, 5), range(5, 8), range(8, MOST_ROUNDS + 1))
"""Each run has an overhead for every operator, and most models lose a pair within the first."""
_MOST_NODES = 16
"""Of the suite's pairs, only the small ones are tried, so that a library can afford the check."""
_TRIED_FOR_A_WIN = 8
_MOST_TRIES = 16
"""Settings of the weights for each pair. The first pair that is too deep for floats uses them all."""
_OF_TWO_SIZES = "cycle:3 cycle:6"
_OF_TWO_DEGREES = "cycle:6 complete-bipartite:3,3"
"""Any normalisation by degrees loses this pair."""
_OF_TWO_COUNTS = "D_? DQ?"
"""One edge and two, among five nodes: the same colours in other numbers, which a maximum over the nodes loses."""
_OF_HIGH_DEGREES = "complete:10 I]~v~z~~o"
"""The degrees 9 and 8, which a low cap on the degree makes equal."""

Separates = Callable[[Sequence[tuple[Graph, Graph]]], list[bool | None]]


def strength_finding(tester: "ModelTester", findings: dict[str, Finding]) -> Finding:
    """A pair counts only if floats confirm it. Where the model's precision costs it rounds, both counts are given."""
    from lgpe_cli.ceiling.plain_pairs import separates, why_no_verdicts
    from lgpe_cli.ceiling.required_checks import CheckedModel
    from lgpe_cli.models.outputs import RowKind

    if refusal := why_no_verdicts(tester, findings):
        return refusal
    model, _ = tester.model.with_outputs_for(RowKind.GRAPH)
    checked = CheckedModel(replace(tester, model=model, examples=()), most_tries=_MOST_TRIES)
    rounds, lost, is_undecided = _first_loss(partial(separates, checked))
    parts = [f"matches {counted(rounds, 'round')} of 1-wl" + ("" if lost else " or more")]
    if is_undecided and model.own_dtype != model.dtype:
        wide_rounds, _, _ = _first_loss(partial(separates, checked.in_float64()), rounds + 1)
        parts[0] += f" in {model.precision_name}, and {wide_rounds} in float64" if wide_rounds > rounds else ""

    beyond = [from_source(_OF_TWO_SIZES), *_pairs_by_round()[None][:_TRIED_FOR_A_WIN]]
    counts_nodes, *wins = separates(checked, [(pair.a, pair.b) for pair in beyond])
    if counts_nodes is False:
        parts[0] += f" on graphs of one size, but loses {_OF_TWO_SIZES}"
    if lost:
        parts.append(f"{'is undecided on' if is_undecided else 'loses'} {_in_words(lost)}")
    won = next((pair for pair, is_won in zip(beyond[1:], wins, strict=True) if is_won), None)
    parts.append(f"wins {_in_words(won)}" if won else "wins no pair that 1-wl loses")
    evidence = "numeric" if checked.no_exact_run else "generic"
    return Finding(Result.NOTE if lost else Result.HOLDS, evidence, remark="; ".join(parts))


def _first_loss(separates: Separates, first_round: int = 1) -> tuple[int, Pair | None, bool]:
    """The rounds that are matched, the first pair that is not separated, and whether that one is only undecided."""
    for round, verdicts in _verdicts_by_round(separates, first_round):
        for missed in (False, None):
            if missed in verdicts:
                return round - 1, _pairs_by_round()[round][verdicts.index(missed)], missed is None
    return MOST_ROUNDS, None, False


def _in_words(pair: Pair) -> str:
    """As `lgpe compare` takes it, and then as a person would say it."""
    first, second = describe(pair.a), describe(pair.b)
    return f"{pair.part}, {first} against {'another' if first == second else second}"


def _verdicts_by_round(separates: Separates, first_round: int) -> Iterator[tuple[int, list[bool | None]]]:
    """The pairs go by the round in which `1-wl` separates them."""
    by_round = _pairs_by_round()
    for run in _ROUNDS_OF_ONE_RUN:
        if rounds := range(max(run.start, first_round), run.stop):
            verdicts = iter(separates([(pair.a, pair.b) for round in rounds for pair in by_round[round]]))
            for round in rounds:
                yield round, list(islice(verdicts, len(by_round[round])))


def pairs_of_every_depth(rounds: int) -> list[Pair]:
    """For each round up to this one, pairs that `1-wl` separates no sooner."""
    deep = [pair for depth in range(rounds) for pair in pairs_of_depth(depth)]
    return [*map(from_source, (_OF_TWO_DEGREES, _OF_TWO_COUNTS, _OF_HIGH_DEGREES)), *deep]


@cache
def _pairs_by_round() -> dict[int | None, list[Pair]]:
    """The smallest first. Under None stand those that `1-wl` never separates."""
    small = [pair for pair in separating_pairs() if pair.a.n <= _MOST_NODES]
    by_round: dict[int | None, list[Pair]] = {}
    for pair in sorted([*pairs_of_every_depth(MOST_ROUNDS), *small], key=lambda pair: pair.a.n):
        verdict = explain(wl(1), pair.a, pair.b, Settings())
        by_round.setdefault(verdict.round if verdict.distinguished else None, []).append(pair)
    return by_round
