"""What a job has to tell the user beside its result.

A job makes a remark wherever it learns something, such as how a model was called. Its result carries the remarks
home, and the command tells each once. Word that a kernel is being compiled cannot wait, and goes to listeners at once.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_remarks: ContextVar[list[str] | None] = ContextVar("remarks", default=None)
_listeners: list[Callable[[], None]] = []


@contextmanager
def collecting_remarks() -> Iterator[list[str]]:
    """The list that gets each distinct remark made within the block."""
    made: list[str] = []
    token = _remarks.set(made)
    try:
        yield made
    finally:
        _remarks.reset(token)


def remark(texts: Iterable[str]) -> None:
    made = _remarks.get()
    if made is not None:
        made += [text for text in dict.fromkeys(texts) if text not in made]


@contextmanager
def on_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `listener` before each kernel is compiled, here or in a worker."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def report_compiling() -> None:
    for listener in _listeners:
        listener()
