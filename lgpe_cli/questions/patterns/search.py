"""Answer each question by a theorem, or else try pairs until one is a witness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from lgpe_cli.graphs.patterns import Pattern
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.questions.patterns.pairs import candidates
from lgpe_cli.questions.patterns.questions import Count, Question
from lgpe_cli.questions.patterns.theorems import proved_about
from lgpe_cli.questions.patterns.trial import (
    EQUAL,
    SEPARATED,
    UNDECIDED,
    Clash,
    GraphPair,
    require_same_nodes,
    try_pair,
)
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.tests import Test

YES = "yes"
NO = "no"
NO_WITNESS = "no witness found"

_GROWTH = 8
"""Each wave tries so many times more pairs for a question than the last. The first pair is usually the witness."""
_WORTH_WORKERS = 1e8
"""A wave that costs less is over before workers would have started."""


@dataclass
class Answer:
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
class Search:
    """The answers for one test after one chain of transforms, and the pairs that the open ones have yet to try."""

    test: Test
    chain: Chain
    answers: dict[Question, Answer] = field(default_factory=dict)
    untried: dict[Question, Iterator[GraphPair | None]] = field(default_factory=dict)
    separated: set[GraphPair] = field(default_factory=set)


def inquire(patterns: Sequence[Pattern], plan: Plan, execution: Execution) -> tuple[list[Search], list[Result]]:
    """An inquiry for each case of the plan, and the jobs' results behind them. All patterns are rooted, or none."""
    if patterns[0].rooted:
        for chain in plan.chains:
            require_same_nodes(chain)
    inquiries = [_begin(test, chain, plan.settings.rounds, patterns) for test, chain in plan.cases]
    results: list[Result] = []
    width = 1
    while any(inquiry.untried for inquiry in inquiries):
        results += _wave(inquiries, width, plan, execution)
        width *= _GROWTH
    return inquiries, results


def _begin(test: Test, chain: Chain, rounds: int | None, patterns: Sequence[Pattern]) -> Search:
    proved = proved_about(test, chain, rounds)

    def is_counted(image: Pattern) -> bool:
        return bool(proved.statements((image, Count.HOMOMORPHISMS)))

    inquiry = Search(test, chain)
    for pattern in patterns:
        for count in Count:
            theorems = proved.statements((pattern, count))
            inquiry.answers[pattern, count] = Answer(theorems)
            if not theorems:
                inquiry.untried[pattern, count] = candidates(pattern, is_counted)
    return inquiry


def _wave(inquiries: list[Search], width: int, plan: Plan, execution: Execution) -> list[Result]:
    """Try the next `width` pairs of each open question. One job runs a test on a pair, for all questions that ask."""
    turns = [_next_pairs(inquiry, width) for inquiry in inquiries]
    asking: dict[tuple[int, GraphPair], list[Question]] = {}
    for i, own in enumerate(turns):
        for question, pair in own:
            asking.setdefault((i, pair), []).append(question)
    jobs = [_job(inquiries[i], pair, questions, plan) for (i, pair), questions in asking.items()]
    if execution.jobs is None and not execution.scheduler and sum(job.cost for job in jobs) < _WORTH_WORKERS:
        execution = replace(execution, jobs=1)
    results = run_jobs(jobs, execution)

    outcomes = {}
    for ((i, pair), questions), result in zip(asking.items(), results, strict=True):
        for question, outcome in zip(questions, result.value or [UNDECIDED] * len(questions), strict=True):
            outcomes[i, question, pair] = outcome
    for i, own in enumerate(turns):
        for question, pair in own:
            _record(inquiries[i], question, pair, outcomes[i, question, pair])
    return results


def _next_pairs(inquiry: Search, width: int) -> list[tuple[Question, GraphPair]]:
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


def _job(inquiry: Search, pair: GraphPair, questions: list[Question], plan: Plan) -> Job:
    test, chain = inquiry.test, inquiry.chain
    nodes = min(chain.rough_nodes(pair[0]), 1e9)
    return Job(
        f"{plan.identity(test, chain)} {pair[0].digest()} {pair[1].digest()} {questions}",
        try_pair,
        (test, chain, plan.settings, pair, questions),
        cost=float(nodes) ** min(test.power + 1, 8) + len(questions) * pair[0].n ** 3,
        isolate=test.has_user_file or chain.has_user_file,
    )


def _record(inquiry: Search, question: Question, pair: GraphPair, outcome: str | dict) -> None:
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
