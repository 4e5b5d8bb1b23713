"""The decorators for compiled code.

A first run waits for the compiler, whose time grows with the code that it is given. Each NumPy function in a kernel is
such code, even `np.zeros`. So the kernels that most commands need are plain loops over arrays that the caller makes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.kernel_folders import folders_for, locked, note_source
from lgpe_cli.support.remarks import report_compiling

_CONFIG: Any = numba.config
if _CONFIG.DISABLE_JIT:  # The kernels rely on the overflow of machine integers, and so cannot run as plain Python.
    raise InputError("NUMBA_DISABLE_JIT is set, but lgpe needs Numba's compiler; unset it")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WITHOUT_ALLOCATION = _OPTIONS | {"_nrt": False, "no_rewrites": True}
"""`_nrt` is the option that Numba documents, with `register_jitable`, for code that allocates nothing."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or, in a read-only install, in the user's cache folder."""
    return _shared(function, _OPTIONS)


def loop(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array and returns none. It counts no references, and so compiles and runs sooner."""
    return _shared(function, _WITHOUT_ALLOCATION)


def helper(function: Callable[..., Any]) -> Any:
    """A step that is compiled into the kernels that call it. Like a `loop`, it makes no array and returns none."""
    note_source(function)
    return register_jitable(**_WITHOUT_ALLOCATION)(function)


def _shared(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    compiled = _cached(function, options, note_source(function))
    compiled.compile = partial(_in_turn, compiled.compile, compiled.stats.cache_path, function.__name__)
    return compiled


def _cached(function: Callable[..., Any], options: dict[str, Any], digest: str | None) -> Any:
    """Cache in the first of our folders that can be written, or nowhere: in its own, Numba may find a stale kernel."""
    for folder in folders_for(function, digest, _CONFIG.CACHE_DIR, repr(options)):
        with _caching_in(folder), suppress(RuntimeError):  # Numba found no folder at all.
            compiled = numba.njit(cache=True, **options)(function)
            if Path(compiled.stats.cache_path).is_relative_to(folder):
                return compiled
    return numba.njit(**options)(function)


@contextmanager
def _caching_in(folder: Path) -> Iterator[None]:
    """Numba reads this setting as it decorates a function. A user's own functions keep the user's folder."""
    usual = _CONFIG.CACHE_DIR
    _CONFIG.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        _CONFIG.CACHE_DIR = usual


def _in_turn(load_or_compile: Callable[[Any], Any], folder: str | None, name: str, signature: Any) -> Any:
    """Of the workers that need a kernel at the same time, one compiles it and the others load it.

    Without the lock, two that save different signatures at once could also pair one's index with the other's code.
    """
    with CLOCK.stopped():
        _start_numba()
        with locked(folder, name), event.install_listener("numba:compile", _Announce()):
            with suppress(OSError):  # On a full disk the kernel is compiled but not saved. Asking again returns it.
                return load_or_compile(signature)
            return load_or_compile(signature)


@cache
def _start_numba() -> None:
    """A process's first kernel waits for most of Numba's imports. No other worker should wait with it, for a lock."""
    with suppress(OSError):
        _cached(_nothing, _WITHOUT_ALLOCATION, "constant")()


def _nothing() -> None:
    pass


class _Announce(event.Listener):
    def on_start(self, _: event.Event) -> None:
        report_compiling()

    def on_end(self, _: event.Event) -> None:
        pass


class _StopClock(event.Listener):
    def on_start(self, _: event.Event) -> None:
        CLOCK.stop()

    def on_end(self, _: event.Event) -> None:
        CLOCK.resume()


# Numba holds this lock whenever it compiles or loads from its cache, a user's kernels included.
event.register("numba:compiler_lock", _StopClock())
