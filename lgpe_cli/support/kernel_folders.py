"""Where compiled kernels are kept.

Numba notices an edit only in a kernel's own file, though callees and constants from other files are compiled in. So
each module has a folder that is named for its source, and for that of the modules with kernels that it imports.
A kernel must take nothing from any other module of ours.
"""

import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

KEPT_VERSIONS = 4
"""So many folders stay for each module, since several installs may share the user's cache."""
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.01
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

_digests: dict[str, str] = {}
"""Of the modules that hold kernels. Each is entered as it is imported, and so before those that import it."""


def note_source(function: Callable[..., Any]) -> str | None:
    """The digest of all that may be compiled into `function`, or None if it has no file."""
    try:
        source = Path(function.__code__.co_filename).read_text(encoding="utf-8")
    except OSError:
        return None
    imported = [_digests[module] for module in _imported_modules(source) if module in _digests]
    digest = _digests[function.__module__] = _digest(source, *imported)
    return digest


def folders_for(function: Callable[..., Any], digest: str | None, chosen_root: str, options: str) -> Iterator[Path]:
    """The folders that may hold this version of a kernel, the best first. Each is made when it is asked for."""
    if digest is None:
        return
    for root in _roots(Path(function.__code__.co_filename).parent, chosen_root):
        version = root / "lgpe-kernels" / function.__module__ / digest
        with suppress(OSError):  # It is there already, or cannot be made.
            version.mkdir(parents=True)
            _remove_old_versions(version.parent)
        if os.path.isdir(version):
            yield version / _digest(options)


@contextmanager
def locked(folder: str | None, name: str) -> Iterator[None]:
    """The system frees the lock of a process that dies. For one that is only suspended, the wait has an end."""
    with ExitStack() as files:
        if folder:
            with suppress(OSError):  # Without a lock, each worker compiles for itself.
                file = files.enter_context(Path(folder, f"{name}.lock").open("a"))
                give_up = time.monotonic() + _PATIENCE_SECONDS
                while not _try_lock(file) and time.monotonic() < give_up:
                    time.sleep(_POLL_SECONDS)
        yield


def _imported_modules(source: str) -> Iterator[str]:
    """Each name that is imported may be a module itself."""
    for module, names in _IMPORT.findall(source):
        yield module
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


def _roots(source_folder: Path, chosen_root: str) -> Iterator[Path]:
    if chosen_root:
        yield Path(chosen_root)
    yield source_folder / "__pycache__"
    import platformdirs

    yield platformdirs.user_cache_path("lgpe")


def _remove_old_versions(module_folder: Path) -> None:
    newest_first = sorted(module_folder.iterdir(), key=os.path.getmtime, reverse=True)
    for folder in newest_first[KEPT_VERSIONS:]:
        shutil.rmtree(folder, ignore_errors=True)


def _try_lock(file: IO[str]) -> bool:
    if sys.platform == "win32":  # It has no such locks.
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
