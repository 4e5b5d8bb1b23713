"""Which files are a user's own, and which of them their code has read.

A saved result holds only while those files stay as they were. They show only as the code runs: it may import through
`sys.path`, or read its depth from `config.json`. So a worker listens to Python's audit events, which tell of both.
No event tells of a file that a compiled library opens, so such files are found by their names in the user's code.
"""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType
from typing import Any

from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.files import checksum

_LIBRARY_ROOTS = (Path(__file__).parents[1], Path(os.__file__).parent)
"""The folders of lgpe and of Python's standard library."""
_INSTALLED = {"site-packages", "dist-packages"}
_SYSTEM_ROOTS = ("/dev", "/proc", "/sys")
_CACHES = {"__pycache__", "lgpe-kernels"}
_READ_BY_COMPILED_CODE = (
    *(".h5", ".hdf5", ".nc", ".safetensors", ".pt", ".pth", ".onnx"),
    *(".parquet", ".feather", ".arrow", ".lmdb", ".mdb", ".duckdb", ".sdf", ".mol"),
)

_STAMP = "size and time"
"""Stands in for the checksum of a file that is only named. It may be a large data set, which the run never reads."""
_MISSING = "missing"
_CHANGED = "changed during the run"
"""These two stand in for a checksum. No file ever matches the second."""


@lru_cache(maxsize=4096)
def is_library(filename: str) -> bool:
    """Whether a file belongs to Python, to lgpe or to an installed package. So does code without a file."""
    path = Path(filename)
    return (
        filename.startswith("<")
        or any(path.is_relative_to(root) for root in _LIBRARY_ROOTS)
        or not _INSTALLED.isdisjoint(path.parts)
    )


def is_unchanged(file: str, known_checksum: str) -> bool:
    return (_stamp(file) if known_checksum.startswith(_STAMP) else _checksum(file)) == known_checksum


def _stamp(file: str) -> str:
    with suppress(OSError):
        status = os.stat(file)
        return f"{_STAMP} {status.st_size} {status.st_mtime_ns}"
    return _MISSING


def _constants(code: CodeType) -> Iterator[Any]:
    """Those of a module's code, and of the functions and classes in it."""
    pending: list[Any] = [code]
    while pending:
        constant = pending.pop()
        if isinstance(constant, CodeType | tuple):
            pending += constant.co_consts if isinstance(constant, CodeType) else constant
        else:
            yield constant


def _checksum(file: str) -> str:
    with suppress(OSError):
        if os.path.isfile(file):
            return checksum(Path(file))
    return _MISSING


class FilesRead:
    """The checksums of the files that a user's code has opened in this process, each as it was then."""

    def __init__(self) -> None:
        self.checksums: dict[str, str] = {}
        self._versions: dict[str, tuple[int, int] | None] = {}
        self._ignored: set[str] = set()
        self._being_checked: set[str] = set()
        self._calls_running = 0
        self._first_folder = ""

    def listen(self) -> None:
        """Begin to record. An audit hook cannot be removed, so this is for a worker, and not for a user's process."""
        self._first_folder = os.getcwd()
        sys.addaudithook(self._on_event)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Within the block, whatever is opened counts as opened by the user's code."""
        self._calls_running += 1
        try:
            yield
        finally:
            self._calls_running -= 1

    def ignore(self, files: Iterable[Path]) -> None:
        """Leave out files whose content is already part of each job's identity."""
        self._ignored.update(map(str, files))

    def watch_named(self, values: Iterable[Any], folder: str = "") -> None:
        """Record each file for a compiled library that one of these values names, from here or from this folder."""
        names = [value for value in values if isinstance(value, str) and value.endswith(_READ_BY_COMPILED_CODE)]
        for file in (os.path.join(start, name) for name in names for start in {"", folder}):
            if self._first_folder and os.path.isfile(file) and self._is_input(file):
                self.checksums.setdefault(os.path.abspath(file), _stamp(file))

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._calls_running:
            return
        if event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            self._on_open(os.fsdecode(path), flags)
        elif event == "import" and arguments[1]:  # Only a compiled module is announced with its file.
            self._on_open(arguments[1], os.O_RDONLY)
        elif event == "sqlite3.connect" and os.path.isfile(arguments[0]):
            self._on_open(os.fsdecode(arguments[0]), os.O_RDONLY)
        elif event == "exec" and not is_library(arguments[0].co_filename):
            self.watch_named(_constants(arguments[0]), os.path.dirname(arguments[0].co_filename))

    def _on_open(self, file: str, flags: int) -> None:
        if file.endswith(".pyc"):  # If an import finds bytecode, it does not open the source.
            with suppress(ValueError):
                file = source_from_cache(file)
        # A relative name stays so, since a later run in another folder would open another file.
        if not os.path.isabs(file) and os.getcwd() != self._first_folder:
            file = os.path.abspath(file)
        if flags & (os.O_TRUNC | os.O_EXCL):  # From now on it holds what the code itself wrote.
            self._ignored.add(os.path.abspath(file))
        elif not flags & os.O_WRONLY and file not in self._being_checked and self._is_input(file):
            self._record(file)

    def _is_input(self, file: str) -> bool:
        path = Path(os.path.abspath(file))
        is_system = any(path.is_relative_to(root) for root in _SYSTEM_ROOTS) and not path.is_relative_to("/dev/shm")
        is_pythons = file in sys.path or not _CACHES.isdisjoint(path.parts)
        return not (is_library(str(path)) or is_system or is_pythons or str(path) in self._ignored)

    def _record(self, file: str) -> None:
        version = None
        with suppress(OSError, ValueError):
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):  # To read a pipe would be to empty it.
                return
            version = (status.st_mtime_ns, status.st_size)
        if file in self._versions and self._versions[file] == version:
            return
        self._being_checked.add(file)  # Taking the checksum opens the file again.
        with CLOCK.stopped():
            found = _checksum(file)
        self._being_checked.discard(file)
        self._versions[file] = version
        if self.checksums.get(file, _STAMP).startswith(_STAMP):
            self.checksums[file] = found
        elif self.checksums[file] != found:
            self.checksums[file] = _CHANGED


FILES_READ = FilesRead()
