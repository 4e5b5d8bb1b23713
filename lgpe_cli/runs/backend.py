"""The joblib backend through which several jobs run at once.

joblib's own backends cannot stop one job, and fail every job when one worker is killed. In this one, each running job
has a thread that waits for a worker process of ours, on this machine or on a cluster, and may kill it.
"""

import threading
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import Parallel, ParallelBackendBase, delayed

_LOOK_AGAIN_SECONDS = 1
"""How soon the slots that a cluster gains are used."""
_ROUNDING = 1e-9
"""Equal shares may add up to a little more than the whole."""

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def side_by_side(
    run: Callable[[Item, int], Outcome], batches: Iterable[Iterable[Item]], backend: "WorkerBackend"
) -> Generator[Outcome, None, None]:
    """Yield `run(item, at_once)` for each item, as they finish. `at_once` is how many items share the memory.

    The batches run one after another. This thread reads the next batch while the workers are busy with the present one.
    """

    def run_with_share(item: Item) -> Outcome:
        return run(item, backend.this_thread.at_once)

    upcoming = iter(batches)
    batch = next(upcoming, None)
    with Parallel(backend.most, backend, return_as="generator_unordered", batch_size=1) as parallel:
        while batch is not None:
            outcomes = parallel(delayed(run_with_share)(item) for item in batch)
            try:
                batch = next(upcoming, None)
                for outcome in outcomes:  # noqa: UP028 (`yield from` would close the outcomes, with the warning)
                    yield outcome
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib warns of any run that is stopped early.
                    outcomes.close()


class WorkerBackend(ParallelBackendBase):
    """Starts joblib's calls in order, each when a slot is free: at most `most` at once, and at most `slots()`.

    With `shares_memory` the running calls divide one amount of memory. Without it, each machine divides its own.
    """

    supports_retrieve_callback = True

    def __init__(self, slots: Callable[[], int], most: int, shares_memory: bool) -> None:
        super().__init__()
        self.most = most
        self.this_thread = threading.local()
        self._slots = slots
        self._shares_memory = shares_memory
        self._running: list[int] = []
        """For each running call, among how many the memory was divided when it started."""
        self._call_ended = threading.Condition()
        self._starter = ThreadPoolExecutor(1)
        self._runners = ThreadPoolExecutor(most)

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self.most

    def submit(self, func: Callable[[], Any], callback: Callable[[Future[Any]], None]) -> Future[Any]:
        future: Future[Any] = Future()
        future.add_done_callback(callback)
        self._starter.submit(self._start, func, future)
        return future

    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        return future.result()

    def terminate(self) -> None:
        """Start no more calls. Those that run end when the machine or the cluster is closed."""
        self._starter.shutdown(wait=False, cancel_futures=True)
        self._runners.shutdown(wait=False, cancel_futures=True)

    def _start(self, call: Callable[[], Any], future: Future[Any]) -> None:
        try:
            self._runners.submit(self._run, call, future, self._take_slot())
        except Exception as error:  # The cluster is lost, or the run is over.
            future.set_exception(error)

    def _run(self, call: Callable[[], Any], future: Future[Any], at_once: int) -> None:
        self.this_thread.at_once = at_once
        try:
            outcome = call()
        except BaseException as error:
            future.set_exception(error)
            self._free_slot(at_once)
        else:
            self._free_slot(at_once)  # The next call need not wait for joblib's bookkeeping.
            future.set_result(outcome)

    def _free_slot(self, at_once: int) -> None:
        with self._call_ended:
            self._running.remove(at_once)
            self._call_ended.notify()

    def _take_slot(self) -> int:
        """Wait for a free slot. Returns how many slots there are."""
        while True:
            at_once = min(self.most, self._slots())
            with self._call_ended:
                if self._has_room(at_once):
                    self._running.append(at_once)
                    return at_once
                self._call_ended.wait(_LOOK_AGAIN_SECONDS)

    def _has_room(self, at_once: int) -> bool:
        """Calls that started before a cluster grew hold larger shares of the memory than a new one would get."""
        held = sum(1 / divisor for divisor in self._running)
        memory_left = not self._shares_memory or held + 1 / at_once < 1 + _ROUNDING
        return len(self._running) < at_once and memory_left
