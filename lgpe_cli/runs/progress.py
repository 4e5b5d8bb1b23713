"""What the user sees of a run: the progress bar, and the reason why a first run waits."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial

from lgpe_cli.support.remarks import on_compiling

COMPILING = "lgpe: compiling what this job needs; that takes some seconds, the first time only"
_FIRST_TIME = threading.Lock()
"""Taken by whoever says so first, and never given back."""


def announce_compiling(may_refuse: bool) -> AbstractContextManager[None]:
    """Within the block, say on standard error when kernels are compiled, once for the process.

    A script counts on a refusal being the only line. So while input may still be refused, only a terminal is told.
    """
    is_ours = sys.stderr is sys.__stderr__  # If not, a program that calls the command has taken it over.
    if is_ours and (sys.stderr.isatty() or not may_refuse):
        return on_compiling(_say_compiling)
    return nullcontext()


def _say_compiling() -> None:
    if _FIRST_TIME.acquire(blocking=False):
        with suppress(OSError):
            print(COMPILING, file=sys.stderr, flush=True)


@contextmanager
def progress(title: str, total: int | None, done: int, wanted: bool) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Gives the function that advances it."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield partial(bar.advance, bar.add_task(title, total=total, completed=done))
