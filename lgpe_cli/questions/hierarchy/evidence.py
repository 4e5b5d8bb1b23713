"""What the suite and the theorems show about two tests: a witness, a proof that there is none, or neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.questions.pairs.verdicts import UNCONFIRMED, decide_case
from lgpe_cli.questions.plan import Case, run_cases
from lgpe_cli.runs.jobs import Execution, Job
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import RunError
from lgpe_cli.support.limits import free_memory
from lgpe_cli.wl.hierarchy import with_all_powers
from lgpe_cli.wl.tests import Settings, Test, parse_test

DEFAULT_MEMORY = 2e9
"""The suite's graphs are small. A test that needs more than this on a pair would take minutes there."""


class WitnessStatus(StrEnum):
    WITNESS = "witness"
    IMPOSSIBLE = "impossible"
    NOT_FOUND = "not found"


@dataclass(frozen=True)
class SuiteVerdicts:
    """What one test makes of each pair of the suite."""

    test: Test
    pairs: Sequence[Pair]
    results: Sequence[Result]

    @property
    def separates(self) -> list[bool | None]:
        """None for an undecided pair."""
        return [result.value["separates"] if result.value else None for result in self.results]

    @property
    def doubts(self) -> list[str]:
        """Why each undecided pair is so."""
        undecided = [result for result, verdict in zip(self.results, self.separates, strict=True) if verdict is None]
        return [result.value["note"] if result.value else result.note for result in undecided]


@dataclass(frozen=True)
class WitnessSearch:
    """Whether there is a pair that one test separates and another does not."""

    witness: Pair | None
    proof: Sequence[str] | None
    """The sources of the theorems by which there is none."""
    undecided: frozenset[int]
    """The ids of the pairs that might be witnesses, had both tests been decided."""

    @property
    def status(self) -> WitnessStatus:
        if self.witness:
            return WitnessStatus.WITNESS
        return WitnessStatus.IMPOSSIBLE if self.proof else WitnessStatus.NOT_FOUND


def run_suite(
    tests: Sequence[Test],
    pairs: Sequence[Pair],
    seed: int,
    execution: Execution,
    all_powers: bool = False,
    rounds: int | None = None,
) -> list[SuiteVerdicts]:
    """Each test on each pair. With `all_powers`, a built-in stack of powers takes as many as decide the rest."""
    digests = [pair.digest() for pair in pairs]

    def jobs_of(case: Case) -> list[Job]:
        jobs = []
        for pair, digest in zip(pairs, digests, strict=True):
            test = parse_test(with_all_powers(case.test.name, str(2 * pair.a.n))) if all_powers else case.test
            jobs.append(replace(case, test=test).job(separation, digest, pair.a, pair.b))
        return jobs

    cases = [Case(test, settings=Settings(seed, None if test.method.model else rounds)) for test in tests]
    memory = execution.memory or min(DEFAULT_MEMORY, free_memory())
    results_by_test = run_cases(cases, jobs_of, replace(execution, memory=memory), "verdicts")
    return [SuiteVerdicts(test, pairs, results) for test, results in zip(tests, results_by_test, strict=True)]


def separation(case: Case, a: Graph, b: Graph, memory: float) -> dict[str, bool | str | None]:
    """The verdict, but undecided where a model's "distinguished" is not borne out by a run in floats."""
    verdict = decide_case(case, a, b, memory)
    if verdict.confirmed is False:
        return {"separates": None, "note": UNCONFIRMED}
    return {"separates": verdict.distinguished, "note": verdict.note}


def find_witness(one: SuiteVerdicts, other: SuiteVerdicts, proofs: Proofs) -> WitnessSearch:
    """Look for the first pair that `one` separates and `other` does not, and for a proof that there is none."""
    verdicts = list(zip(one.pairs, one.separates, other.separates, strict=True))
    witness = next((pair for pair, by_one, by_other in verdicts if by_one is True and by_other is False), None)
    proof = proofs.sources(one.test, other.test)
    if witness and proof:
        raise RunError(
            f"{one.test.name} separates {witness.part} and {other.test.name} does not, against a theorem "
            f"({'; '.join(proof)}); this is a fault in lgpe"
        )
    if witness or proof:
        return WitnessSearch(witness, proof, frozenset())
    undecided = frozenset(
        pair.id for pair, by_one, by_other in verdicts if by_one is not False and by_other is not True
    )
    return WitnessSearch(None, None, undecided)
