"""The failures that users meet, each told in one line."""

from collections.abc import Iterable

from lgpe_cli.support.limits import free_memory

_EXCERPT_LENGTH = 40
_ALWAYS_FREE = 2**26
"""So few bytes are granted without a look at the machine, which would take longer than filling them."""


class InputError(ValueError):
    """Bad input. The command line prints the message and exits with status 2."""


class RunError(RuntimeError):
    """Good input on which the job failed. The command line prints the message and exits with status 1."""


class TooLarge(InputError):
    """A job that would not fit in memory, recognised before it allocates."""

    def __init__(self, what: str, needed: float, limit: float) -> None:
        super().__init__(what, needed, limit)
        self.what, self.needed, self.limit = what, needed, limit

    def __str__(self) -> str:
        return f"{self.what} needs about {memory_size(self.needed)} of memory; the limit is {memory_size(self.limit)}"


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(valid)}")


def excerpt(value: object) -> str:
    """A value as a message shows it: short, and on one line."""
    if isinstance(value, str):
        text = value.strip()
        return repr(text if len(text) <= _EXCERPT_LENGTH else text[:_EXCERPT_LENGTH] + "…")
    return " ".join(str(value).split())[:_EXCERPT_LENGTH]


def require_count(name: str, value: int) -> int:
    if value < 0 or value != int(value):
        raise InputError(f"{name} must be a whole number from 0 up, not {value}")
    return int(value)


def raise_if_interrupted(error: BaseException) -> None:
    """Ctrl-C inside compiled code, such as BLISS or a kernel, comes out wrapped in a SystemError. Unwrap it."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        cause = cause.__cause__


def require_memory(what: str, needed: float, limit: float | None = None) -> None:
    """Raise `TooLarge` unless `needed` bytes fit in `limit`, which defaults to most of the free memory."""
    if limit is None:
        if needed < _ALWAYS_FREE:
            return
        limit = free_memory()
    if needed > limit:
        raise TooLarge(what, needed, limit)


def memory_size(size: float) -> str:
    size = float(min(size, 10**300))
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"
