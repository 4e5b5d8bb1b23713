"""What the suite and the theorems show about two tests: a witness, a proof that there is none, or neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.transforms import UNCHANGED
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import RunError
from lgpe_cli.support.limits import free_memory
from lgpe_cli.wl.decide import decide_transformed, transform_pair
from lgpe_cli.wl.hierarchy import with_all_powers
from lgpe_cli.wl.tests import Settings, Test, parse_test

DEFAULT_MEMORY = 2e9
"""The suite's graphs are small. A test that needs more than this on a pair would take minutes there."""
UNCONFIRMED = "not ruled out for the model, but not confirmed in its own precision"


class Status(StrEnum):
    WITNESS = "witness"
    IMPOSSIBLE = "impossible"
    NOT_FOUND = "not found"


@dataclass(frozen=True)
class Outcomes:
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
        undecided = [result for result, found in zip(self.results, self.separates, strict=True) if found is None]
        return [result.value["note"] if result.value else result.note for result in undecided]


@dataclass(frozen=True)
class Evidence:
    """Whether there is a pair that one test separates and another does not."""

    witness: Pair | None
    proof: Sequence[str] | None
    """The sources of the theorems by which there is none."""
    undecided: frozenset[int]
    """The ids of the pairs that might be witnesses, had both tests been decided."""

    @property
    def status(self) -> Status:
        if self.witness:
            return Status.WITNESS
        return Status.IMPOSSIBLE if self.proof else Status.NOT_FOUND


def run_suite(
    tests: Sequence[Test],
    pairs: Sequence[Pair],
    seed: int,
    execution: Execution,
    all_powers: bool = False,
    rounds: int | None = None,
) -> list[Outcomes]:
    """Each test on each pair. With `all_powers`, a built-in stack of powers takes as many as decide the rest."""
    digests = [pair.digest() for pair in pairs]
    jobs = []
    for test in tests:
        for pair, digest in zip(pairs, digests, strict=True):
            own = parse_test(with_all_powers(test.name, str(2 * pair.a.n))) if all_powers else test
            limit = None if own.method.model else rounds
            identity, arguments = f"{own.digest} {seed} {limit} {digest}", (own, pair.a, pair.b, Settings(seed, limit))
            jobs.append(Job(identity, separation, arguments, isolate=own.has_user_file))
    memory = execution.memory or min(DEFAULT_MEMORY, free_memory())
    results = run_jobs(jobs, replace(execution, memory=memory), "verdicts")
    return [Outcomes(test, pairs, results[i * len(pairs) : (i + 1) * len(pairs)]) for i, test in enumerate(tests)]


def separation(test: Test, g: Graph, h: Graph, settings: Settings, memory: float) -> dict[str, bool | str | None]:
    """The verdict, but undecided where a model's "distinguished" is not borne out by a run in floats."""
    settings = replace(settings, memory=memory)
    verdict = decide_transformed(test, transform_pair(test, g, h, settings, UNCHANGED), settings)
    if verdict.confirmed is False:
        return {"separates": None, "note": UNCONFIRMED}
    return {"separates": verdict.distinguished, "note": verdict.note}


def only(one: Outcomes, other: Outcomes, proofs: Proofs) -> Evidence:
    """The evidence on pairs that `one` separates and `other` does not. The first of them is the witness."""
    verdicts = list(zip(one.pairs, one.separates, other.separates, strict=True))
    witness = next((pair for pair, own, others in verdicts if own is True and others is False), None)
    proof = proofs.sources(one.test, other.test)
    if witness and proof:
        raise RunError(
            f"{one.test.name} separates {witness.part} and {other.test.name} does not, against a theorem "
            f"({'; '.join(proof)}); this is a fault in lgpe"
        )
    if witness or proof:
        return Evidence(witness, proof, frozenset())
    undecided = frozenset(pair.id for pair, own, others in verdicts if own is not False and others is not True)
    return Evidence(None, None, undecided)
