"""A child process that runs one call at a time. Compiled code cannot be interrupted, but a process can be killed."""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import IO, Any

from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.errors import InputError, RunError, TooLarge, memory_size, raise_if_interrupted
from lgpe_cli.support.remarks import collecting_remarks, report_compiling
from lgpe_cli.support.threads import ONE_THREAD
from lgpe_cli.support.usercode import explain

_POLL_SECONDS = 0.05
"""How soon a worker is stopped once nobody waits for its result, or it has outgrown its memory."""

_LIBRARY_BYTES = 750e6
"""A worker may always take so much, since PyTorch and the compiler alone come near it."""


@dataclass(frozen=True)
class Result:
    """A job's value, or None with the reason in `note`."""

    value: Any = None
    seconds: float = 0.0
    note: str = ""
    failed: bool = False
    """Whether the job died, as against running out of time or memory."""
    needs: float = 0
    """The memory that it lacked, in bytes."""
    refusal: bool = False
    """Whether `note` tells of bad input, which stops the whole run."""
    imported: dict[str, str] = field(default_factory=dict)
    """The checksums of the files that the user's code imported or read. A saved result holds only while they stay."""
    remarks: Sequence[str] = ()
    """What the job has to tell the user."""


NOT_BEGUN = Result(note="the time was up")


@dataclass(frozen=True)
class Limits:
    """A job has `timeout` seconds less those already `spent`. With `isolate`, its memory is watched too."""

    timeout: float | None
    spent: float
    isolate: bool


@dataclass(frozen=True)
class Attempt:
    result: Result
    uncounted: float = 0
    """The seconds that the worker took to start, import and compile."""
    died: bool = False
    """Whether the worker died by itself, as against being stopped at a limit."""


def call(function: Callable[[], Any]) -> Result:
    start = CLOCK.now()
    try:
        with collecting_remarks() as remarks:
            return Result(function(), CLOCK.now() - start, remarks=remarks or ())
    except TooLarge as error:
        return Result(note=str(error), needs=error.needed)
    except MemoryError:
        return Result(note="ran out of memory")
    except InputError as error:
        return Result(note=str(error), refusal=True)
    except (Exception, SystemExit) as error:
        raise_if_interrupted(error)
        return Result(note=str(error) if isinstance(error, RunError) else explain(error), failed=True)


class Compiling:
    """The child's word that it compiles a kernel."""


Message = bool | Compiling | Result


class _Silence(Enum):
    BUSY = auto()
    DEAD = auto()


class Worker:
    """The parent's side of `child.serve`.

    Under a timeout the child sends True when its clock starts to run, and False when it stops. At last it sends the
    `Result`. A second, idle process guards it: deep in compiled code, a child cannot notice that its parent was killed.
    """

    def __init__(self) -> None:
        self._process = _python("from lgpe_cli.runs.child import serve; serve()", subprocess.PIPE)
        pid = self._process.pid
        self._guard = _python(
            f"sys.stdin.read(); import site; site.main(); from {__name__} import kill_family; kill_family({pid})",
            subprocess.DEVNULL,
            "-S",  # The guard starts sooner without the installed packages, which it seldom comes to need.
        )
        self._messages: queue.SimpleQueue[Message | _Silence] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: bytes, limits: Limits, memory: float, abandoned: Callable[[], bool]) -> Attempt:
        """Run a packed `job(memory=bytes)` in the child, which is stopped at a limit or once `abandoned()`."""
        assert self._process.stdin
        start = time.perf_counter()
        with suppress(OSError):  # A dead child is noticed below.
            # The job stays packed, so that the child reads all of a request even if it cannot make sense of it.
            pickle.dump((job, memory, bool(limits.timeout)), self._process.stdin)
            self._process.stdin.flush()
        result, counted = self._wait(limits, memory, abandoned)
        return Attempt(result, time.perf_counter() - start - counted, died=result.failed and not self.alive)

    def stop(self) -> None:
        self._guard.kill()
        if self.alive:
            kill_family(self._process.pid)
        for process in (self._guard, self._process):
            process.wait()
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()

    def _wait(self, limits: Limits, memory: float, abandoned: Callable[[], bool]) -> tuple[Result, float]:
        """The result, and the seconds for which the child's clock ran."""
        allowed = limits.timeout - limits.spent if limits.timeout else math.inf
        counted = 0.0
        running = False
        while counted < allowed:
            start = time.perf_counter()
            message = self._receive(min(allowed - counted, _POLL_SECONDS) if running else _POLL_SECONDS)
            if running:
                counted += time.perf_counter() - start
            if isinstance(message, Result):
                return message, max(counted, message.seconds)
            if message is _Silence.DEAD or abandoned():
                self.stop()
                return Result(note=f"the worker died with status {self._process.returncode}", failed=True), counted
            # Our own code checks before it allocates. A user's can only be watched.
            if (
                limits.isolate
                and message is _Silence.BUSY
                and (used := self._bytes_in_use()) > max(memory, _LIBRARY_BYTES)
            ):
                self.stop()
                return Result(
                    note=f"stopped for using more memory than the limit of {memory_size(memory)}", needs=used
                ), counted
            if isinstance(message, bool):
                running = message
            if isinstance(message, Compiling):
                report_compiling()
        self.stop()
        return Result(seconds=limits.timeout or 0, note=f"timed out after {limits.timeout:g} s"), counted

    def _bytes_in_use(self) -> int:
        import psutil

        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def _receive(self, seconds: float) -> Message | _Silence:
        try:
            return self._messages.get(timeout=seconds)
        except queue.Empty:
            return _Silence.BUSY if self.alive else _Silence.DEAD

    def _listen(self, replies: IO[bytes]) -> None:
        try:
            with replies, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._messages.put(pickle.load(replies))
        finally:
            self._messages.put(_Silence.DEAD)


class Pool:
    """Workers that are started as they are needed and then used again. Any thread may run a job."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def run(self, job: bytes, limits: Limits, memory: float, abandoned: Callable[[], bool]) -> Attempt:
        """A worker may be killed through no fault of its job, which therefore gets a second one."""
        attempt = self._try(job, limits, memory, abandoned)
        if attempt.died and not abandoned():
            attempt = self._try(job, limits, memory, abandoned)
        return attempt

    def stop_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().stop()

    def _try(self, job: bytes, limits: Limits, memory: float, abandoned: Callable[[], bool]) -> Attempt:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = Worker()
        try:
            attempt = worker.run(job, limits, memory, abandoned)
        except BaseException:
            worker.stop()
            raise
        if worker.alive:
            self._idle.put(worker)
        else:
            worker.stop()
        return attempt


def kill_family(pid: int) -> None:
    """Kill a worker, and whatever a user's code has started in it."""
    import psutil

    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        for process in [worker, *worker.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def _python(statements: str, stdout: int, *flags: str) -> subprocess.Popen[bytes]:
    """Start this Python, on this search path. Ctrl-C is for the parent to handle."""
    setup = f"import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = {sys.path!r}"
    command = [sys.executable, "-P", *flags, "-c", f"{setup}; {statements}"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, env=os.environ | ONE_THREAD)
