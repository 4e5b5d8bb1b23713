"""What a command costs, and the row that reports it."""

import math
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from lgpe_cli.output.tables import Row
from lgpe_cli.support.threads import ONE_THREAD

_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_MOST_RUNS = 9


@dataclass(frozen=True)
class Timing:
    cpu: float
    wall: float
    megabytes: int
    output: str


def timed(command: list[str], *more: object, cores: int = 1, environment: Mapping[str, str] | None = None) -> Timing:
    """The cost of a command with its children. `megabytes` is the peak of the largest process."""

    def pin() -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    arguments = [*command, *map(str, more)]
    variables = {**os.environ, **ONE_THREAD, **(environment or {})}
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=variables, preexec_fn=pin) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{shlex.join(arguments)} failed")
    megabytes = round(usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6)
    return Timing(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, megabytes, output.strip())


def least_seconds(sides: Sequence[Callable[[], object]], enough_seconds: float = 1) -> list[float]:
    """The quickest run of each side, in this process. The sides take turns, so that a busy machine slows all."""
    least, began = [math.inf] * len(sides), time.process_time()
    for run in range(_MOST_RUNS):
        for i, side in enumerate(sides):
            start = time.process_time()
            side()
            least[i] = min(least[i], time.process_time() - start)
        # A first run also pays for memory that the system has never handed out.
        if run and time.process_time() - began > enough_seconds:
            break
    return least


def median(timings: Iterable[Timing]) -> Timing:
    ordered = sorted(timings, key=lambda timing: timing.cpu)
    return ordered[len(ordered) // 2]


def row(job: str, ours: float, theirs: float | None = None, megabytes: int | None = None, result: object = "") -> Row:
    return {
        "job": job,
        "lgpe s": round(ours, 2),
        "baseline s": theirs and round(theirs, 2),
        "ratio": theirs and round(theirs / ours, 2),
        "peak MB": megabytes,
        "result": result,
    }
