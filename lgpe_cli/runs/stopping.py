"""When a run starts no more jobs: its time is up, it has enough results, or its workers keep dying."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable

from lgpe_cli.runs.worker import NOT_BEGUN, Attempt, Result
from lgpe_cli.support.clock import CLOCK

DEATHS_IN_A_ROW = 3
GIVEN_UP = Result(note=f"not tried, since the worker died on {DEATHS_IN_A_ROW} such jobs in a row", failed=True)

Enough = Callable[[Collection[Result]], bool]


class StopRule:
    """Is told of each job as it ends, and asked about each job just before it starts. Any thread may do either.

    `deadline` is a `CLOCK.now()`. `enough` is given the results so far, of which the `saved` ones are the first.
    Deaths are counted apart for each series of jobs, so that one model's crashes do not stop the other tests.
    """

    def __init__(self, deadline: float | None, enough: Enough = lambda _: False, saved: Iterable[Result] = ()) -> None:
        self._deadline = math.inf if deadline is None else deadline
        self._enough = enough
        self._results = list(saved)
        self._deaths: Counter[Hashable] = Counter()
        self._excused_until = -math.inf
        self._lock = threading.Lock()

    def reason_to_skip(self, series: Hashable) -> Result | None:
        """The result of a job that must not start; None if it may."""
        with self._lock:
            if CLOCK.now() > self._deadline or self._enough(self._results):
                return NOT_BEGUN
            return GIVEN_UP if self._deaths[series] >= DEATHS_IN_A_ROW else None

    def record(self, series: Hashable, attempt: Attempt, started: float) -> None:
        """`started` is a `time.perf_counter()`."""
        with self._lock:
            self._deaths[series] = self._deaths[series] + 1 if attempt.died else 0
            if not attempt.result.needs:  # Such a job may run again, with more memory.
                self._results.append(attempt.result)
            self._excuse(started, started + attempt.uncounted)

    def forget_deaths(self) -> None:
        self._deaths.clear()

    def _excuse(self, start: float, end: float) -> None:
        """Keep a worker's start-up off the deadline. Workers that start up together are excused once."""
        if end > self._excused_until:
            CLOCK.set_back(end - max(start, self._excused_until))
            self._excused_until = end
