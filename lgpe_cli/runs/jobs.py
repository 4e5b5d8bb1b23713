"""Run jobs in parallel, within limits of time and memory, saving each result as it arrives."""

import hashlib
import time
from collections.abc import Callable, Collection, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

from lgpe_cli.runs.dispatch import MOST_AT_ONCE, Dispatcher, Place
from lgpe_cli.runs.journal import Journal, open_journal
from lgpe_cli.runs.local import machine
from lgpe_cli.runs.progress import announce_compiling, progress
from lgpe_cli.runs.store import Store
from lgpe_cli.runs.worker import Assignment, Result
from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.limits import free_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import current_spelling, flag
from lgpe_cli.support.usercode import is_unchanged
from lgpe_cli.support.version import VERSION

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


@dataclass(frozen=True)
class Execution:
    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    memory: float | None = None
    store: Store | None = None
    progress: bool = False
    deadline: float | None = None
    """A `CLOCK.now()` after which no job starts."""


def run_jobs(
    jobs: Sequence[Job],
    execution: Execution,
    title: str = "pairs",
    enough: Callable[[Collection[Result]], bool] = lambda _: False,
) -> list[Result]:
    """A result for each job. Bad input stops the run; any other failure is that job's alone.

    `enough` is asked before each job starts, with the results so far, saved ones included. If it says so, that job's
    result is `NOT_BEGUN`. Jobs of equal cost start in the order given.
    """
    with open_journal(execution.store) if execution.store else nullcontext() as journal:
        results = _saved_results(jobs, execution, journal) if journal else {}
        missing = {i: job for i, job in enumerate(jobs) if i not in results}
        runs_user_code = any(job.isolate for job in jobs)
        with (
            announce_compiling(may_refuse=runs_user_code) if execution.progress else nullcontext(),
            progress(title, len(jobs), len(results), execution.progress) as advance,
            closing(_shared_then_alone(missing, execution, lambda: enough(results.values()))) as arrivals,
        ):
            for i, result in arrivals:
                if journal:
                    _save(journal, jobs[i], execution, result)
                results[i] = result
                advance()
    remark(text for result in results.values() for text in result.remarks)
    return [results[i] for i in range(len(jobs))]


def as_completed(
    jobs: Iterable[Job],
    execution: Execution,
    alone: bool = False,
    count: int | None = None,
    enough: Callable[[], bool] = lambda: False,
) -> Generator[tuple[int, Result, bool], None, None]:
    """Yield (position, result, whether running alone would give it more memory) for a stream of `count` jobs."""
    if count == 0:
        return

    def is_late() -> bool:
        return (execution.deadline is not None and CLOCK.now() > execution.deadline) or enough()

    call = current_spelling()
    tasks = (
        Assignment(partial(call, job.function, *job.arguments), execution.timeout, job.spent, job.isolate)
        for job in jobs
    )
    workers = 1 if alone or count == 1 else execution.jobs
    with _open_place(execution.scheduler, workers) as place:
        memory = execution.memory
        if not execution.scheduler:  # A cluster's size and memory are known only as its workers join.
            workers = place.slots()
            memory = memory or _free_memory_in(time.monotonic() // _MOMENT_SECONDS)
        most = min(workers or MOST_AT_ONCE, count or MOST_AT_ONCE)
        dispatcher = Dispatcher(place, most, memory, is_late)
        shared = most > 1
        for position, result in dispatcher.side_by_side(tasks) if shared else dispatcher.one_by_one(tasks):
            if result.refusal:
                raise InputError(result.note)
            remark(result.remarks)
            yield position, result, shared


def raise_failures(results: Iterable[Result]) -> None:
    notes = [result.note for result in results if result.failed]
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


def _shared_then_alone(
    jobs: dict[int, Job], execution: Execution, enough: Callable[[], bool]
) -> Generator[tuple[int, Result], None, None]:
    """Each job has an equal share of the memory. One that needs more runs afterwards, alone, with all of it."""
    pending = sorted(jobs, key=lambda i: -jobs[i].cost)
    for alone in (False, True):
        too_large = []
        arrivals = as_completed([jobs[i] for i in pending], execution, alone=alone, count=len(pending), enough=enough)
        with closing(arrivals):
            for position, result, shared in arrivals:
                if result.needs and shared:
                    too_large.append(pending[position])
                else:
                    yield pending[position], result
        pending = sorted(too_large)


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
