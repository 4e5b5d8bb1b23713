"""Where one test sits among others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import counted
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.hierarchy.evidence import SuiteVerdicts, WitnessSearch, WitnessStatus, find_witness, run_suite
from lgpe_cli.questions.hierarchy.hierarchy import family_tests
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.questions.hierarchy.suite import as_graph6, deep_pairs, long_cycles, pairs_for_rounds, separating_pairs
from lgpe_cli.questions.plan import Depth, join_tables, require_rounds_apply
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.wl.tests import Test

DEFAULT_SECONDS = 10
"""For one pair. A built-in test with a large number, such as cycles:9, can take hours on a dense one."""

_RELATIONS = {
    (True, False): "stronger",
    (False, True): "weaker",
    (True, True): "incomparable",
    (False, False): "no difference found",
}
"""By whether there is a witness for the test, and one for the other."""
_HALF_RELATIONS = {"stronger": "not weaker", "weaker": "not stronger"}
"""What is left of a relation if a deeper pair is likely to refute it."""
_CAPTION = (
    "Each witness is a pair that only that side separates, written as lgpe compare takes it. "
    '"none exists" is a theorem; "none found" is only a search of {pairs}.'
)
_DEPTH_NOTE = (
    '"not weaker" and "not stronger": a test that runs to stability is likely to separate a pair that is too deep '
    "for a fixed number of layers, though none was found"
)


@dataclass(frozen=True)
class Scope:
    """Which graphs the question is about, and after how many rounds all but the models stop."""

    connected: bool = False
    max_nodes: int | None = None
    rounds: int | None = None

    def pairs(self, tests: Sequence[Test]) -> list[Pair]:
        """The smallest first."""
        suite = [*separating_pairs(), *self.deep_pairs(), *long_cycles(tests)]
        chosen = [pair for pair in suite if self.is_small(pair) and self._has_the_shape(pair)]
        if not chosen:
            raise InputError(f"no pair of the suite has as few nodes as {self.max_nodes}")
        return _numbered(sorted(chosen, key=lambda pair: pair.a.n), 0)

    def deep_pairs(self) -> list[Pair]:
        """Of any size."""
        pairs = deep_pairs() if self.rounds is None else pairs_for_rounds(self.rounds)
        return list(filter(self._has_the_shape, pairs))

    def is_small(self, pair: Pair) -> bool:
        return self.max_nodes is None or pair.a.n <= self.max_nodes

    def _has_the_shape(self, pair: Pair) -> bool:
        return not (self.connected and (pair.a.components().any() or pair.b.components().any()))


@dataclass(frozen=True)
class Standing:
    """How the test compares with one other."""

    against: Test
    only_test: WitnessSearch
    only_against: WitnessSearch
    depth_in_doubt: bool = False
    """Whether the side without a witness runs to stability, and the other may stop short on a deeper pair."""

    @property
    def relation(self) -> str:
        relation = _RELATIONS[self.only_test.witness is not None, self.only_against.witness is not None]
        return _HALF_RELATIONS.get(relation, relation) if self.depth_in_doubt else relation

    @property
    def proved(self) -> bool:
        """Whether no pair outside the suite can change the relation."""
        return WitnessStatus.NOT_FOUND not in (self.only_test.status, self.only_against.status)


@dataclass(frozen=True)
class Placement:
    test: Test
    scope: Scope
    standings: Sequence[Standing]
    outcomes: Sequence[SuiteVerdicts]
    """Those of the test, and then of each that it is set against."""
    refusal: str = ""
    """Why a user's code would not take the deep pairs above `max_nodes`."""

    @property
    def results(self) -> list[Result]:
        return [result for verdicts in self.outcomes for result in verdicts.results]

    def table(self) -> Table:
        kind = "connected pair" if self.scope.connected else "pair"
        caption = _CAPTION.format(pairs=counted(len(self.outcomes[0].pairs), kind))
        return Table(list(map(self._row, self.standings)), list(map(self._for_people, self.standings)), caption)

    def messages(self) -> Iterator[str]:
        """Why pairs were undecided: by the placed test, and by others whose verdicts might have given a witness."""
        in_doubt = [
            standing.against
            for standing in self.standings
            if standing.only_test.undecided or standing.only_against.undecided
        ]
        for verdicts in self.outcomes:
            if verdicts.doubts and (verdicts.test is self.test or any(verdicts.test is test for test in in_doubt)):
                pairs = counted(len(verdicts.doubts), "pair")
                yield f"{verdicts.test.name} left {pairs} undecided; the first: {verdicts.doubts[0]}"
        if self.refusal:
            yield f"the deeper pairs were not tried: {self.refusal}"
        if any(standing.relation in _HALF_RELATIONS.values() for standing in self.standings):
            yield _DEPTH_NOTE

    def _row(self, standing: Standing) -> Row:
        sides = (standing.only_test, standing.only_against)
        witnesses = [as_graph6(side.witness.a, side.witness.b) if side.witness else "" for side in sides]
        return {
            "test": self.test.name,
            "against": standing.against.name,
            "relation": standing.relation,
            "only_test": witnesses[0],
            "only_against": witnesses[1],
            "proved": standing.proved,
            "only_test_status": standing.only_test.status.value,
            "only_against_status": standing.only_against.status.value,
            "undecided": len(standing.only_test.undecided | standing.only_against.undecided),
            "source": "; ".join(dict.fromkeys(source for side in sides for source in side.proof or ())),
        }

    def _for_people(self, standing: Standing) -> Row:
        return {
            "test": self.test.name,
            "against": standing.against.name,
            "relation": standing.relation,
            "only_test": _in_words(standing.only_test),
            "only_against": _in_words(standing.only_against),
            "proved": standing.proved,
        }


@dataclass(frozen=True)
class Placements:
    """A placement at each of one or more depths."""

    at: dict[Depth, Placement]

    @property
    def results(self) -> list[Result]:
        return [result for placement in self.at.values() for result in placement.results]

    def table(self) -> Table:
        return join_tables(list(self.at), [placement.table() for placement in self.at.values()])

    def messages(self) -> list[str]:
        return list(dict.fromkeys(text for placement in self.at.values() for text in placement.messages()))


def place_at_depths(
    tests_with: Callable[[int | None], Sequence[Test]],
    depths: Sequence[Depth],
    scope: Scope,
    seed: int,
    execution: Execution,
) -> Placements:
    """`tests_with` gives the test to be placed and then the others, with so many layers in any model."""
    placements = {}
    for depth in depths:
        test, *against = tests_with(depth.layers)
        placements[depth] = place_among(test, against, replace(scope, rounds=depth.rounds), seed, execution)
    return Placements(placements)


def place_among(test: Test, against: Sequence[Test], scope: Scope, seed: int, execution: Execution) -> Placement:
    """Set `test` against some others; if none are given, against one of each built-in family.

    >>> from lgpe_cli.wl.tests import parse_test
    >>> placement = place_among(parse_test("pswl"), [parse_test("swl-sv")], Scope(), 0, Execution(jobs=1))
    >>> placement.standings[0].relation
    'incomparable'
    """
    others = against or [other for other in family_tests() if other.digest != test.digest]
    others = list({other.digest: other for other in others}.values())
    tests = [test, *others]
    require_rounds_apply(tests, scope.rounds)
    execution = _with_time_limit(execution, tests)
    proofs = Proofs(tests, scope.connected, stable=scope.rounds is None)
    placement = _placement(run_suite(tests, scope.pairs(tests), seed, execution, rounds=scope.rounds), scope, proofs)

    # No small pair can show that a depth is fixed, so the larger deep pairs follow as needed, in steps of double size.
    larger = [pair for pair in scope.deep_pairs() if not scope.is_small(pair)]
    for _, step in groupby(larger, key=lambda pair: pair.a.n.bit_length()):
        if not _needs_deeper_pairs(placement):
            break
        try:
            pairs = _numbered(list(step), len(placement.outcomes[0].pairs))
            more = run_suite(tests, pairs, seed, execution, rounds=scope.rounds)
            raise_failures(result for verdicts in more for result in verdicts.results)
        except (InputError, RunError) as error:
            return replace(placement, refusal=str(error))
        placement = _placement(list(map(_joined, placement.outcomes, more)), scope, proofs)
    return placement


def _placement(outcomes: Sequence[SuiteVerdicts], scope: Scope, proofs: Proofs) -> Placement:
    placed, *others = outcomes
    deep_count = len(scope.deep_pairs())
    standings = []
    for other in others:
        only_placed, only_other = find_witness(placed, other, proofs), find_witness(other, placed, proofs)
        with_witness, without = (placed, other) if only_placed.witness else (other, placed)
        in_doubt = scope.rounds is None and _depth_in_doubt(without, with_witness, deep_count)
        standings.append(Standing(other.test, only_placed, only_other, in_doubt))
    return Placement(placed.test, scope, standings, outcomes)


def _needs_deeper_pairs(placement: Placement) -> bool:
    """Whether a user's code has separated every deep pair so far, against a stable test that still has no witness."""
    placed, *others = placement.outcomes
    for other, standing in zip(others, placement.standings, strict=True):
        for stable, user_code, search in ((placed, other, standing.only_test), (other, placed, standing.only_against)):
            if not search.witness and _may_outlast(stable.test, user_code.test) and all(_on_deep_pairs(user_code)):
                return True
    return False


def _numbered(pairs: Sequence[Pair], first: int) -> list[Pair]:
    return [replace(pair, id=i) for i, pair in enumerate(pairs, first)]


def _joined(first: SuiteVerdicts, second: SuiteVerdicts) -> SuiteVerdicts:
    return SuiteVerdicts(first.test, [*first.pairs, *second.pairs], [*first.results, *second.results])


def _with_time_limit(execution: Execution, tests: Sequence[Test]) -> Execution:
    """The families are quick on the whole suite, and a user's code takes the time that it needs."""
    families = {test.digest for test in family_tests()}
    only_families = all(test.digest in families for test in tests)
    has_user_code = any(test.has_user_encoding or test.method.code for test in tests)
    if execution.timeout or only_families or has_user_code:
        return execution
    return replace(execution, timeout=DEFAULT_SECONDS)


def _in_words(search: WitnessSearch) -> str:
    if search.witness:
        return search.witness.part
    if search.proof:
        return "none exists"
    return f"none found, {len(search.undecided)} undecided" if search.undecided else "none found"


def _on_deep_pairs(verdicts: SuiteVerdicts) -> list[bool | None]:
    """The verdicts on those of the deep pairs that were tried."""
    deep = {pair.part for pair in deep_pairs()}
    return [separates for pair, separates in zip(verdicts.pairs, verdicts.separates, strict=True) if pair.part in deep]


def _may_outlast(stable: Test, other: Test) -> bool:
    """Whether the first refines until nothing changes, and the second is a user's code, whose depth may be fixed."""
    refines = stable.method.name != "ψ" and not _is_model(stable)
    return refines and bool(other.method.code)


def _depth_in_doubt(stable: SuiteVerdicts, other: SuiteVerdicts, deep_count: int) -> bool:
    """Whether to expect a pair that only `stable` separates, and that is deeper than those that `other` was seen to.

    A model has a last layer, however far it got. A rule is taken to have none if it separates all `deep_count` pairs.
    """
    gains_nothing_by_depth = set(_on_deep_pairs(stable)) == {False}
    if gains_nothing_by_depth or not _may_outlast(stable.test, other.test):
        return False
    return _is_model(other.test) or _on_deep_pairs(other).count(True) < deep_count


def _is_model(test: Test) -> bool:
    return test.method.model is not None
