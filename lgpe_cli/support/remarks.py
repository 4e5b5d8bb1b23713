"""What a job has to tell the user beside its result, such as how a model was called.

A job makes a remark wherever it learns something. Its result carries them home, and the command tells each once.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_remarks: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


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


def remarks_so_far() -> tuple[str, ...]:
    return tuple(_remarks.get() or ())
