"""Run jobs on a Dask cluster. Each of its threads lends its job to a worker process of ours on that machine."""

import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import distributed
from distributed.comm import get_address_host

from lgpe_cli.runs.packing import pack
from lgpe_cli.runs.worker import Attempt, Limits, Pool, Result
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.limits import USABLE_SHARE, free_memory
from lgpe_cli.support.spelling import flag
from lgpe_cli.support.usercode import explain
from lgpe_cli.support.version import VERSION

CONNECT_SECONDS = 10
_SURVEY_SECONDS = 1
"""How often to ask which workers there are, since they come and go."""

_POOL = Pool()
"""The processes of the Dask worker that has imported this module."""


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    with _without_logs():
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}") from error
        try:
            yield Cluster(client, address)
        finally:
            with suppress(OSError):
                client.close()


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._threads: dict[str, int] = {}
        self._surveyed = float("-inf")
        self._waiting = False
        self._lock = threading.Lock()

    def slots(self) -> int:
        """How many jobs can run at once. Waits until that is at least one."""
        while not (threads := self._survey()):
            time.sleep(_SURVEY_SECONDS)
        return sum(threads.values())

    def run(self, job: Callable[..., Any], limits: Limits, memory: float | None, at_once: int) -> Attempt:
        """Run one of `at_once` jobs, with at most `memory`. One that runs alone goes to the largest worker."""
        sharing: Counter[str] = Counter()
        for worker, threads in self._survey().items():
            sharing[get_address_host(worker)] += threads
        arguments = (VERSION, pack(job), limits, memory, at_once, sharing)
        with self._one_line_errors():
            where = self._largest_worker() if at_once == 1 else {}
            future = self._client.submit(_run_here, *arguments, pure=False, **where)
            while True:
                try:
                    return future.result(timeout=_SURVEY_SECONDS)
                except TimeoutError:
                    self._survey()
                except distributed.KilledWorker:
                    return Attempt(Result(note="each Dask worker that took it died", failed=True), died=True)

    def _largest_worker(self) -> dict[str, Any]:
        answers = self._client.run(_allowance, on_error="ignore")
        return {"workers": [max(answers, key=answers.get)], "allow_other_workers": True} if answers else {}

    def _survey(self) -> dict[str, int]:
        """The threads of each Dask worker. Says so, once, when there are none."""
        with self._lock, self._one_line_errors():
            if time.monotonic() - self._surveyed >= _SURVEY_SECONDS:
                self._threads = self._client.nthreads()
                self._surveyed = time.monotonic()
                if not self._threads and not self._waiting:
                    print(f"waiting for a worker to join the scheduler at {self._address}", file=sys.stderr)
                self._waiting = not self._threads
            return self._threads

    @contextmanager
    def _one_line_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, RunError):
            raise
        except Exception as error:
            if self._client.status != "running" or isinstance(error, OSError | CancelledError):
                cause = f"lost the scheduler at {self._address}; with {flag('out')}, the same command resumes"
            else:
                cause = f"the cluster cannot run a job ({explain(error)}); every machine needs lgpe {VERSION}"
            raise RunError(cause) from error


def _run_here(
    version: str, job: bytes, limits: Limits, memory: float | None, at_once: int, sharing: Counter[str]
) -> Attempt:
    """On a Dask worker: run the job within its share of this worker's and this machine's memory."""
    worker = distributed.get_worker()
    if version != VERSION:
        raise InputError(f"the Dask worker at {worker.address} has lgpe {VERSION}, and this machine {version}")
    on_worker = min(worker.state.nthreads, at_once)
    on_machine = min(max(sharing[get_address_host(worker.address)], on_worker), at_once)
    share = min(_allowance(worker) / on_worker, free_memory() / on_machine, memory or float("inf"))
    state = worker.state.tasks[worker.get_current_task()]
    return _POOL.run(job, limits, share, abandoned=lambda: state.state == "cancelled")


def _allowance(dask_worker: Any) -> float:
    """The memory that a Dask worker has for all its threads. Dask fills in an argument of this name."""
    stated = dask_worker.memory_manager.memory_limit or float("inf")
    return min(USABLE_SHARE * stated, free_memory())


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs a traceback for each connection that breaks, where one line says it all."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)
