"""Word that a kernel is being compiled, on its way from the compiler to whoever tells the user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[], None]] = []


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
