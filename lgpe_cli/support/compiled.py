"""The decorators for compiled code, and its cache.

A first run waits for the compiler, whose time grows with the code that it is given. Each NumPy function in a kernel is
such code, even `np.zeros`. So the kernels that most commands need are plain loops over arrays that the caller makes.
"""

import hashlib
import inspect
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import IO, Any

import numba
import numpy as np
from numba.core import caching, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.hiding import hidden
from lgpe_cli.support.notice import report_compiling

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WITHOUT_ALLOCATION = _OPTIONS | {"_nrt": False, "no_rewrites": True}
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.02


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and cache beside the source or, in a read-only install, in the user's cache folder."""
    return _cached(function, _OPTIONS)


def loop(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array and returns none. It counts no references, and so compiles and runs sooner."""
    return _cached(function, _WITHOUT_ALLOCATION)


def helper(function: Callable[..., Any]) -> Any:
    """A step that is compiled into the kernels that call it. Like a `loop`, it makes no array and returns none."""
    return register_jitable(**_WITHOUT_ALLOCATION)(function)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    compiled = numba.njit(**options)(function)
    compiled.compile = partial(_load_or_compile, compiled)
    return compiled


def _load_or_compile(compiled: Any, signature: Any) -> Any:
    """The cache is opened only for the kernels that run. Its lock is held until this one is saved, or has failed."""
    with global_compiler_lock, ExitStack() as locks:
        with suppress(RuntimeError):  # Numba found no folder that it may write to.
            compiled._cache = _Cache(compiled.py_func, locks)
        if not isinstance(compiled._cache, _Cache):
            report_compiling()
        return type(compiled).compile(compiled, signature)


class _Cache(caching.FunctionCache):
    """Numba's cache notices an edit only in a kernel's own file, though constants and callees are compiled in.

    Here the name of a cached file depends on all of them. Each signature has files of its own too, and a lock: of the
    workers that need a kernel at the same time, one compiles it and the others load it.
    """

    def __init__(self, function: Callable[..., Any], locks: ExitStack) -> None:
        super().__init__(function)
        self._locks = locks

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._choose_files(sig, target_context.codegen())
        if found := self._load(sig, target_context):
            return found
        report_compiling()
        with suppress(OSError):  # Without a lock, each worker compiles for itself.
            self._locks.enter_context(_locked(Path(self.cache_path, f"{name}.lock")))
        if found := self._load(sig, target_context):
            return found
        # The compiler would import all of scipy.linalg, to learn whether np.convolve may use BLAS.
        with hidden("scipy.linalg.cython_blas"):
            import_module("numba.np.arraymath")
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        self._choose_files(sig, data.codegen)
        with suppress(OSError):  # A full disk costs only the time to compile again.
            super().save_overload(sig, data)

    def _load(self, signature: Any, target_context: Any) -> Any:
        """Numba's `load_overload` would first import all that its compiler needs, and compile its runtime, NRT."""
        saved = None
        with self._guard_against_spurious_io_errors():
            saved = self._cache_file.load(self._index_key(signature, target_context.codegen()))
        if saved is None:
            return None
        if b"NRT_" in pickle.dumps(saved[0]):  # The machine code calls the runtime.
            rtsys.initialize(target_context)
        return self._impl.rebuild(target_context, saved)

    def _choose_files(self, signature: Any, codegen: Any) -> str:
        package = self._py_func.__module__.partition(".")[0]
        parts = (
            _WITHOUT_ALLOCATION,
            signature,
            codegen.magic_tuple(),
            list(_ingredients(self._py_func, package, set())),
        )
        name = f"{self._impl.filename_base}.{hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, self._impl.locator.get_source_stamp())
        return name


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock of a process that dies. For one that is only suspended, the wait has an end."""
    with path.open("a") as file:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not _try_lock(file) and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)
        yield


def _try_lock(file: IO[str]) -> bool:
    if sys.platform == "win32":  # It has no such locks.
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _ingredients(value: Any, package: str, seen: set[Any]) -> Iterator[Any]:
    """Describe a value as the compiler sees it. Functions of `package` are followed into all that they name."""
    if callable(value):
        value = inspect.unwrap(value)
    if isinstance(value, FunctionType) and _is_within(value.__module__, package) and value not in seen:
        seen.add(value)
        yield from _ingredients((value.__code__, value.__defaults__, *_named_by(value, package)), package, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _ingredients(value.co_consts, package, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for member in value:
            yield from _ingredients(member, package, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, type):  # It may be a named tuple or an enumeration.
        yield value, getattr(value, "_fields", None), getattr(value, "__members__", None)
    elif callable(value) or isinstance(value, ModuleType):
        yield getattr(value, "__module__", None), getattr(value, "__name__", None)
    else:
        yield value


def _named_by(function: FunctionType, package: str) -> list[Any]:
    """The values in a function's closure, its globals, and what it may reach as `module.name` within `package`."""
    names = list(dict.fromkeys(_names(function.__code__)))
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__globals__[name] for name in names if name in function.__globals__]
    modules = set()
    for value in values:  # The list grows as modules are opened.
        if isinstance(value, ModuleType) and _is_within(value.__name__, package) and value not in modules:
            modules.add(value)
            values += [vars(value)[name] for name in names if name in vars(value)]
    return values


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_within(module: str | None, package: str) -> bool:
    return module is not None and module.partition(".")[0] == package


class _StopClock(event.Listener):
    def on_start(self, _: event.Event) -> None:
        CLOCK.stop()

    def on_end(self, _: event.Event) -> None:
        CLOCK.resume()


# Numba holds this lock whenever it compiles or loads from its cache, a user's kernels included.
event.register("numba:compiler_lock", _StopClock())
