"""Run jobs on this machine."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from lgpe_cli.runs.worker import Attempt, Limits, Pool, call


@contextmanager
def machine(jobs: int | None) -> Iterator["Machine"]:
    """Room for `jobs` jobs at once, by default one for each core. All workers stop at the end of the block."""
    if jobs is None:
        from joblib import cpu_count  # It heeds a container's quota as well as the cores that we are bound to.

        jobs = cpu_count()
    opened = Machine(jobs)
    try:
        yield opened
    finally:
        opened.close()


class Machine:
    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._pool = Pool()
        self._closed = threading.Event()

    def slots(self) -> int:
        return self._jobs

    def run(self, job: Callable[..., Any], limits: Limits, memory: float | None, at_once: int) -> Attempt:
        """Run one of `at_once` jobs. One that runs alone, with no reason to be killed, needs no worker."""
        assert memory is not None
        if at_once == 1 and not limits.timeout and not limits.isolate:
            return Attempt(call(partial(job, memory=memory)))
        from lgpe_cli.runs.packing import pack  # A run without workers never waits for cloudpickle's import.

        attempt = self._pool.run(pack(job), limits, memory, abandoned=self._closed.is_set)
        if self._closed.is_set():
            self._pool.stop_idle()
        return attempt

    def close(self) -> None:
        self._closed.set()
        self._pool.stop_idle()
