"""Run jobs in parallel, within limits of time and memory, saving each result as it arrives."""

import hashlib
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import islice
from typing import Any, Protocol

from lgpe_cli.runs.local import machine
from lgpe_cli.runs.progress import announce_compiling, progress
from lgpe_cli.runs.stopping import GIVEN_UP, Enough, StopRule
from lgpe_cli.runs.store import Journal, Store, open_journal
from lgpe_cli.runs.worker import Attempt, Limits, Result
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.files import note_input
from lgpe_cli.support.limits import free_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import current_spelling, flag
from lgpe_cli.support.user_files import is_unchanged
from lgpe_cli.support.version import VERSION

ALL_CORES = -1
_MOST_AT_ONCE = 4096
"""The default on a cluster, since each running job has a thread here that waits for it."""
_MOMENT_SECONDS = 0.05


@dataclass(frozen=True)
class Job:
    """`function(*arguments, memory=bytes)` returns a JSON value other than None, or raises `TooLarge`.

    `identity` must spell out all that the value depends on: a saved result is reused for an equal one.
    """

    identity: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    cost: float = 0
    """Costlier jobs start first."""
    isolate: bool = False
    """Whether it runs a user's code, which gets a process of its own even with one job at a time."""
    spent: float = 0
    """The seconds of the time limit that earlier jobs on the same pair have used."""
    series: str = ""
    """Jobs that run the same code share a name here. If their workers keep dying, the rest of them are given up."""


@dataclass(frozen=True)
class Execution:
    jobs: int | None = None
    """How many run at once. `ALL_CORES` and None both mean all, but a command may choose fewer for None."""
    scheduler: str | None = None
    timeout: float | None = None
    memory: float | None = None
    store: Store | None = None
    progress: bool = False
    deadline: float | None = None
    """A `CLOCK.now()` after which no job starts."""


class Place(Protocol):
    """This machine, or a cluster."""

    def slots(self) -> int: ...

    def run(self, job: Callable[..., Any], limits: Limits, memory: float | None, at_once: int) -> Attempt: ...


def run_jobs(
    jobs: Sequence[Job],
    execution: Execution,
    title: str = "pairs",
    enough: Enough = lambda _: False,
) -> list[Result]:
    """A result for each job. Bad input stops the run; any other failure is that job's alone.

    `enough` is asked before each job starts, with the results so far, saved ones included. If it says so, that job's
    result is `NOT_BEGUN`. Jobs of equal cost start in the order given.
    """
    with open_journal(execution.store) if execution.store else nullcontext() as journal:
        results = _saved_results(jobs, execution, journal) if journal else {}
        missing = {i: job for i, job in enumerate(jobs) if i not in results}
        runs_user_code = any(job.isolate for job in jobs)
        if any(jobs[i].isolate for i in results):  # We cannot see every file that a compiled library reads for them.
            remark(["saved results of your code were reused; delete the .run.jsonl file to compute them anew"])
        stop_rule = StopRule(execution.deadline, enough, results.values())
        with (
            announce_compiling(may_refuse=runs_user_code) if execution.progress else nullcontext(),
            progress(title, len(jobs), len(results), execution.progress) as advance,
            closing(_in_passes(missing, execution, stop_rule)) as arrivals,
        ):
            for i, result in arrivals:
                if journal:
                    _save(journal, jobs[i], execution, result)
                results[i] = result
                advance()
    for file in {file for result in results.values() for file in result.imported}:
        note_input(file)
    remark(text for result in results.values() for text in result.remarks)
    return [results[i] for i in range(len(jobs))]


def as_completed(
    jobs: Iterable[Job],
    execution: Execution,
    alone: bool = False,
    count: int | None = None,
    stop_rule: StopRule | None = None,
) -> Generator[tuple[int, Result, bool], None, None]:
    """Yield (position, result, whether running alone would give it more memory) for a stream of `count` jobs."""
    if count == 0:
        return
    stop_rule = stop_rule or StopRule(execution.deadline)
    workers = None if execution.jobs == ALL_CORES else execution.jobs
    if alone or count == 1:
        workers = 1
    with _open_place(execution.scheduler, workers) as place:
        memory = execution.memory
        if not execution.scheduler:  # A cluster's size and memory are known only as its workers join.
            workers = place.slots()
            memory = memory or _free_memory_in(time.monotonic() // _MOMENT_SECONDS)
        most = min(workers or _MOST_AT_ONCE, count or _MOST_AT_ONCE)
        spelled = current_spelling()

        def run(numbered: tuple[int, Job], at_once: int) -> tuple[int, Result]:
            position, job = numbered
            series = (job.isolate, job.series)
            if skipped := stop_rule.reason_to_skip(series):
                return position, skipped
            function = partial(spelled, job.function, *job.arguments)
            limits = Limits(execution.timeout, job.spent, job.isolate)
            started = time.perf_counter()
            attempt = spelled(place.run, function, limits, memory / at_once if memory else memory, at_once)
            stop_rule.record(series, attempt, started)
            return position, attempt.result

        if most == 1:  # As joblib would with one job at a time, but without the wait for its import.
            outcomes = (run(numbered, 1) for numbered in enumerate(jobs))
        else:
            from lgpe_cli.runs.backend import WorkerBackend, side_by_side

            batches = [enumerate(jobs)] if count else _one_for_each_slot(enumerate(jobs), place, most)
            outcomes = side_by_side(run, batches, WorkerBackend(place.slots, most, shares_memory=memory is not None))
        with closing(outcomes):
            for position, result in outcomes:
                if result.refusal:
                    raise InputError(result.note)
                remark(result.remarks)
                yield position, result, most > 1


def raise_failures(results: Iterable[Result]) -> None:
    tried_first = sorted(results, key=lambda result: result is GIVEN_UP)
    notes = [result.note for result in tried_first if result.failed]
    if len(notes) == 1:
        raise RunError(f"1 job failed: {notes[0]}")
    if notes:
        raise RunError(f"{len(notes)} jobs failed; the first: {notes[0]}")


@lru_cache(maxsize=1)
def _free_memory_in(moment: float) -> int:
    """Asking the system takes longer than a job on a small pair, so a loop of such calls shares an answer."""
    return free_memory()


def _open_place(scheduler: str | None, jobs: int | None) -> AbstractContextManager[Place]:
    if not scheduler:
        return machine(jobs)
    if not find_spec("distributed"):
        raise InputError(f"{flag('scheduler')} needs Dask: pip install 'lgpe[cluster]'")
    from lgpe_cli.runs.cluster import connect

    return connect(scheduler)


def _one_for_each_slot(
    stream: Iterator[tuple[int, Job]], place: Place, most: int
) -> Iterator[Iterable[tuple[int, Job]]]:
    """A stream of unknown length in small batches. joblib would read far ahead, in threads that Ctrl-C cannot reach."""
    while batch := list(islice(stream, min(most, place.slots()))):
        yield batch


def _in_passes(
    jobs: dict[int, Job], execution: Execution, stop_rule: StopRule
) -> Generator[tuple[int, Result], None, None]:
    """Run the jobs in up to three passes.

    1. All of them, the costliest first, each with an equal share of the memory.
    2. Those that were given up as workers kept dying, now the cheapest first: perhaps only large jobs kill a worker.
    3. Those that need more than their share of the memory, each alone.
    """
    given_up: list[int] = []
    too_large: list[int] = []

    def one_pass(order: list[int], alone: bool, may_give_up: bool) -> Iterator[tuple[int, Result]]:
        stop_rule.forget_deaths()
        with closing(as_completed([jobs[i] for i in order], execution, alone, len(order), stop_rule)) as arrivals:
            for position, result, shared in arrivals:
                if result.needs and shared:
                    too_large.append(order[position])
                elif result is GIVEN_UP and not may_give_up:
                    given_up.append(order[position])
                else:
                    yield order[position], result

    yield from one_pass(sorted(jobs, key=lambda i: -jobs[i].cost), alone=False, may_give_up=False)
    yield from one_pass(sorted(given_up, key=lambda i: (jobs[i].cost, -i)), alone=False, may_give_up=True)
    yield from one_pass(sorted(too_large), alone=True, may_give_up=True)


def _saved_results(jobs: Sequence[Job], execution: Execution, journal: Journal) -> dict[int, Result]:
    found = (journal.saved.get(_key(job)) or journal.saved.get(_timeout_key(job, execution)) for job in jobs)
    saved = {i: result for i, result in enumerate(found) if result}
    versions = {file for result in saved.values() for file in result.imported.items()}
    edited = {version for version in versions if not is_unchanged(*version)}
    return {i: result for i, result in saved.items() if edited.isdisjoint(result.imported.items())}


def _save(journal: Journal, job: Job, execution: Execution, result: Result) -> None:
    """A job that failed, lacked memory or never began is not saved, and so is tried again."""
    if result.value is not None:
        journal.add(_key(job), result)
    elif result.seconds:
        journal.add(_timeout_key(job, execution), result)


def _key(job: Job) -> str:
    return hashlib.sha256(f"{VERSION} {job.function.__name__} {job.identity}".encode()).hexdigest()[:32]


def _timeout_key(job: Job, execution: Execution) -> str:
    """Running out of time holds only for the same limits."""
    return f"{_key(job)} {execution.timeout} {execution.memory}"
