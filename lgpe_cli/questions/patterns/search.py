"""Answer each question by a theorem, or else try pairs until one is a witness."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.counting import Host, Uncountable
from lgpe_cli.graphs.patterns import Pattern
from lgpe_cli.graphs.transforms import LINE, Chain
from lgpe_cli.questions.pairs.verdicts import decide_case, rough_cost
from lgpe_cli.questions.patterns.pairs import GraphPair, candidates
from lgpe_cli.questions.patterns.questions import Count, CountQuestion, count_in
from lgpe_cli.questions.patterns.theorems import proved_about
from lgpe_cli.questions.plan import Case, Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.results import Evidence

YES = "yes"
NO = "no"
NO_WITNESS = "no witness found"

# What one pair shows about one question, if it is no witness.
UNDECIDED = "undecided"
SEPARATED = "separated"
EQUAL = "equal"

_GROWTH = 8
"""Each wave tries so many times more pairs for a question than the last. The first pair is usually the witness."""
_WORTH_WORKERS = 1e8
"""A wave that costs less is over before workers would have started."""


@dataclass(frozen=True)
class Clash:
    """Two things of one colour with different counts. `sides` says of each in which graph of the pair it lies."""

    sides: Sequence[int]
    nodes: Sequence[int] | None
    counts: Sequence[int]
    evidence: Evidence


@dataclass
class CountEvidence:
    """What is known of one question. It has theorems, or a witness, or neither."""

    theorems: list[str]
    witness: GraphPair | None = None
    clash: Clash | None = None
    decided: int = 0
    """The pairs that were shown to be no witness."""
    undecided: int = 0

    @property
    def word(self) -> str:
        if self.theorems:
            return YES
        return NO if self.witness else NO_WITNESS


@dataclass
class Inquiry:
    """The answers for one case, and the pairs that the open questions have yet to try."""

    case: Case
    answers: dict[CountQuestion, CountEvidence] = field(default_factory=dict)
    untried: dict[CountQuestion, Iterator[GraphPair | None]] = field(default_factory=dict)
    separated: set[GraphPair] = field(default_factory=set)


def inquire(patterns: Sequence[Pattern], plan: Plan, execution: Execution) -> tuple[list[Inquiry], list[Result]]:
    """An inquiry for each case of the plan, and the jobs' results behind them. All patterns are rooted, or none."""
    if patterns[0].rooted:
        for chain in plan.chains:
            require_same_nodes(chain)
    inquiries = [_begin_with_theorems(case, patterns) for case in plan.cases]
    results: list[Result] = []
    width = 1
    while any(inquiry.untried for inquiry in inquiries):
        results += _try_next_pairs(inquiries, width, execution)
        width *= _GROWTH
    return inquiries, results


def _begin_with_theorems(case: Case, patterns: Sequence[Pattern]) -> Inquiry:
    proved = proved_about(case.test, case.chain, case.settings.rounds)

    def is_counted(image: Pattern) -> bool:
        return bool(proved.statements((image, Count.HOMOMORPHISMS)))

    inquiry = Inquiry(case)
    for pattern in patterns:
        for count in Count:
            theorems = proved.statements((pattern, count))
            inquiry.answers[pattern, count] = CountEvidence(theorems)
            if not theorems:
                inquiry.untried[pattern, count] = candidates(pattern, is_counted)
    return inquiry


def _try_next_pairs(inquiries: list[Inquiry], width: int, execution: Execution) -> list[Result]:
    """Try the next `width` pairs of each open question. One job runs a test on a pair, for all questions that ask."""
    turns_by_inquiry = [_next_pairs(inquiry, width) for inquiry in inquiries]
    questions_by_job: dict[tuple[int, GraphPair], list[CountQuestion]] = {}
    for i, turns in enumerate(turns_by_inquiry):
        for question, pair in turns:
            questions_by_job.setdefault((i, pair), []).append(question)
    jobs = [_job(inquiries[i].case, pair, questions) for (i, pair), questions in questions_by_job.items()]
    if execution.jobs is None and not execution.scheduler and sum(job.cost for job in jobs) < _WORTH_WORKERS:
        execution = replace(execution, jobs=1)
    results = run_jobs(jobs, execution)

    outcomes = {}
    for ((i, pair), questions), result in zip(questions_by_job.items(), results, strict=True):
        for question, outcome in zip(questions, result.value or [UNDECIDED] * len(questions), strict=True):
            outcomes[i, question, pair] = outcome
    for i, turns in enumerate(turns_by_inquiry):
        for question, pair in turns:
            _record(inquiries[i], question, pair, outcomes[i, question, pair])
    return results


def _next_pairs(inquiry: Inquiry, width: int) -> list[tuple[CountQuestion, GraphPair]]:
    """Take pairs from each open question, and settle at once those that need no job."""
    turns = []
    for question, untried in list(inquiry.untried.items()):
        pairs = list(islice(untried, width))
        if not pairs:
            del inquiry.untried[question]
        for pair in pairs:
            if pair is None:
                inquiry.answers[question].undecided += 1
            elif pair in inquiry.separated:
                inquiry.answers[question].decided += 1
            else:
                turns.append((question, pair))
    return turns


def _job(case: Case, pair: GraphPair, questions: list[CountQuestion]) -> Job:
    cost = rough_cost(case.test, case.chain.rough_nodes(pair[0])) + len(questions) * pair[0].n ** 3
    return case.job(try_pair, f"{pair[0].digest()} {pair[1].digest()} {questions}", pair, questions, cost=cost)


def _record(inquiry: Inquiry, question: CountQuestion, pair: GraphPair, outcome: str | dict) -> None:
    answer = inquiry.answers[question]
    if outcome == SEPARATED:
        inquiry.separated.add(pair)
    if answer.witness:
        return
    if isinstance(outcome, dict):
        answer.clash = Clash(**outcome)
        first, second = answer.clash.sides
        answer.witness = pair[first], pair[second]
        del inquiry.untried[question]
    elif outcome in (SEPARATED, EQUAL):
        answer.decided += 1
    else:
        answer.undecided += 1


@dataclass(frozen=True)
class _PairColours:
    """The colours of the two graphs, or of one node from each of their orbits, and where each of those lies."""

    colours: np.ndarray
    sides: list[int]
    nodes: list[int] | None
    evidence: Evidence


def try_pair(case: Case, pair: GraphPair, questions: Sequence[CountQuestion], memory: float) -> list[Any]:
    """The job for one pair: does the test leave together two graphs, or two nodes, whose counts differ?

    For each question it gives a `Clash` as a dictionary, or else `EQUAL`, `SEPARATED` or `UNDECIDED`.
    """
    hosts = [Host(g) for g in pair]
    if questions[0][0].rooted:
        colouring = _node_colours(case, pair, hosts, memory)
    else:
        colouring = _graph_colours(case, pair, memory)
    if colouring is None:
        return [UNDECIDED] * len(questions)
    shared_classes = [members for members in groups(colouring.colours) if len(members) > 1]
    if not shared_classes:
        return [SEPARATED] * len(questions)
    return [_compare_counts(question, hosts, colouring, shared_classes) for question in questions]


def require_same_nodes(chain: Chain) -> None:
    """Refuse a chain after which the nodes of G have no colours."""
    if chain.line_graphs or LINE in chain.transforms:
        raise InputError("the nodes of a line graph are not those of G, so it has no node level")
    for transform in chain.transforms:
        if transform.code_digest:
            raise InputError(f"transform {transform.name} need not keep the nodes of G, so it has no node level")


def _graph_colours(case: Case, pair: GraphPair, memory: float) -> _PairColours | None:
    verdict = decide_case(case, *pair, memory)
    if verdict.distinguished is None:
        return None
    return _PairColours(np.array([0, int(verdict.distinguished)]), [0, 1], None, verdict.evidence)


def _node_colours(case: Case, pair: GraphPair, hosts: list[Host], memory: float) -> _PairColours | None:
    """The transforms that get here keep the nodes of G, under their numbers."""
    graphs = case.chain.apply_all(Collection.of(pair), memory)
    stable = stable_colours(case.test, graphs, Level.NODE, case.settings_within(memory))
    if stable.doubtful or stable.failed_graphs:
        return None
    sides = [side for side, host in enumerate(hosts) for _ in host.roots]
    nodes = [node for host in hosts for node in host.roots.tolist()]
    colours = stable.numbers[graphs.node_ptr[sides] + nodes]
    return _PairColours(colours, sides, nodes, "numeric" if stable.numeric else case.test.method.evidence)


def _compare_counts(
    question: CountQuestion, hosts: list[Host], colouring: _PairColours, shared_classes: list[np.ndarray]
) -> Any:
    try:
        counts = np.concatenate([count_in(host, question) for host in hosts])
    except Uncountable:
        return UNDECIDED
    for members in shared_classes:
        others = members[counts[members] != counts[members[0]]]
        if len(others):
            both = [int(members[0]), int(others[0])]
            nodes = colouring.nodes and [colouring.nodes[i] for i in both]
            return asdict(Clash([colouring.sides[i] for i in both], nodes, counts[both].tolist(), colouring.evidence))
    return EQUAL
