"""Start tasks as workers become free, each with its share of the memory."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Protocol

from lgpe_cli.runs.worker import Assignment, Attempt, Result
from lgpe_cli.support.clock import CLOCK

MOST_AT_ONCE = 4096
"""The default on a cluster, since each running task has a thread here that waits for it."""
_LOOK_AGAIN_SECONDS = 1
"""How soon the slots that a cluster gains are used."""
_ROUNDING = 1e-9
"""Equal shares may add up to a little more than the whole."""

NOT_BEGUN = Result(note="the time was up")


class Place(Protocol):
    """This machine, or a cluster."""

    def slots(self) -> int: ...

    def run(self, task: Assignment, memory: float | None, at_once: int) -> Attempt: ...


@dataclass(frozen=True)
class _Started:
    position: int
    at_once: int
    wall_time: float


class Dispatcher:
    """Runs up to `most` tasks at once, which share `memory` equally. Without it, each machine shares out its own.

    `is_late` is asked before each task starts, and if so its result is `NOT_BEGUN`.
    """

    def __init__(self, place: Place, most: int, memory: float | None, is_late: Callable[[], bool]) -> None:
        self._place = place
        self._most = most
        self._memory = memory
        self._is_late = is_late
        self._running: dict[Future[Attempt], _Started] = {}
        self._excused_until = -math.inf

    def one_by_one(self, tasks: Iterable[Assignment]) -> Iterator[tuple[int, Result]]:
        """Each task's position and result. They run from this thread, which Ctrl-C reaches."""
        for position, task in enumerate(tasks):
            if self._is_late():
                yield position, NOT_BEGUN
                continue
            attempt = self._place.run(task, self._memory, 1)
            CLOCK.set_back(attempt.uncounted)
            yield position, attempt.result

    def side_by_side(self, tasks: Iterable[Assignment]) -> Iterator[tuple[int, Result]]:
        """Each task's position and result, in the order in which they finish."""
        threads = ThreadPoolExecutor(self._most)
        try:
            for position, task in enumerate(tasks):
                while not self._has_room(at_once := min(self._most, self._place.slots())):
                    yield from self._finished()
                if self._is_late():
                    yield position, NOT_BEGUN
                    continue
                share = None if self._memory is None else self._memory / at_once
                future = threads.submit(self._place.run, task, share, at_once)
                self._running[future] = _Started(position, at_once, time.perf_counter())
            while self._running:
                yield from self._finished()
        finally:
            threads.shutdown(wait=False)  # Closing the place ends what still runs.

    def _has_room(self, at_once: int) -> bool:
        """Tasks that started before a cluster grew hold larger shares than a new one would get."""
        held = sum(1 / started.at_once for started in self._running.values())
        memory_left = self._memory is None or held + 1 / at_once < 1 + _ROUNDING
        return len(self._running) < at_once and memory_left

    def _finished(self) -> Iterator[tuple[int, Result]]:
        for future in wait(self._running, _LOOK_AGAIN_SECONDS, FIRST_COMPLETED).done:
            started = self._running.pop(future)
            attempt = future.result()
            self._excuse(started.wall_time, started.wall_time + attempt.uncounted)
            yield started.position, attempt.result

    def _excuse(self, start: float, end: float) -> None:
        """Keep a worker's start-up off the deadline. Workers that start up together are excused once."""
        if end > self._excused_until:
            CLOCK.set_back(end - max(start, self._excused_until))
            self._excused_until = end
