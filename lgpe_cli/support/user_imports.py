"""Importing a user's file: without a trace in the caller's process, and not in silence if it never ends."""

import os
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType

from lgpe_cli.support.user_files import is_library

PATIENCE_SECONDS = 4
"""An import is told of once it has been seen running twice, this far apart."""
_STDOUT, _STDERR = 1, 2

_imports_told: set[str] = set()


class ImportScope:
    """What a user's file needs of the process, and what it changes there: `sys.path`, its modules, the current folder.

    All of that holds only while the scope is entered. So a project's `utils` and the caller's own never meet.
    """

    def __init__(self, search_path: list[str], module_names: Iterable[str]) -> None:
        self._search_path = search_path
        self._module_names = set(module_names)
        self._modules: dict[str, ModuleType] = {}
        self._current_folder: str | None = None

    def enter(self) -> dict[str, ModuleType]:
        """Enter the scope for good. Returns the modules of the same names that had to make way."""
        namesakes = [name for name in self._module_names if _is_users_module(sys.modules.get(name))]
        hidden = {name: sys.modules.pop(name) for name in namesakes}
        sys.modules.update(self._modules)
        sys.path[:0] = self._search_path
        if self._current_folder:
            os.chdir(self._current_folder)
        return hidden

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Within the block, the code also sees no arguments of a command, and cannot write to standard output."""
        path_before, argv_before, folder_before = sys.path[:], sys.argv, os.getcwd()
        hidden = self.enter()
        module_count = len(sys.modules)
        sys.argv = argv_before[:1]
        try:
            with _output_to_standard_error():
                yield
        finally:
            added = [entry for entry in sys.path if entry not in path_before]
            own_entries = (entry for entry in sys.path if entry in self._search_path or entry in added)
            self._search_path = list(dict.fromkeys(own_entries))
            if len(sys.modules) > module_count:  # New modules stand at the end.
                self._module_names.update(filter(self._is_own, list(islice(sys.modules, module_count, None))))
            own = [name for name in self._module_names if _is_users_module(sys.modules.get(name))]
            self._modules = {name: sys.modules.pop(name) for name in own}
            sys.modules.update(hidden)
            sys.path[:] = path_before + [entry for entry in added if is_library(str(entry))]  # Its library stays too.
            sys.argv = argv_before
            if os.getcwd() != folder_before:
                self._current_folder = os.getcwd()
                os.chdir(folder_before)

    def _is_own(self, name: str) -> bool:
        """Whether a module came from this scope's folders. A library stays, since few can be imported twice."""
        package = name.partition(".")[0]
        return _is_users_module(sys.modules[name]) and PathFinder.find_spec(package, self._search_path) is not None


def _is_users_module(module: ModuleType | None) -> bool:
    spec = getattr(module, "__dict__", {}).get("__spec__")  # To ask a lazy module itself would be to load it.
    if spec is None:
        return False
    if spec.has_location:
        return not is_library(spec.origin)
    is_plain_folder = spec.origin is None and spec.submodule_search_locations is not None
    return is_plain_folder and not any(map(is_library, spec.submodule_search_locations))


@contextmanager
def _output_to_standard_error() -> Iterator[None]:
    """Compiled code and child processes write to the descriptor, whatever `sys.stdout` is."""
    with ExitStack() as cleanup:
        with suppress(OSError):  # One of the two streams is closed.
            saved = os.dup(_STDOUT)
            cleanup.callback(os.close, saved)
            cleanup.callback(os.dup2, saved, _STDOUT)
            os.dup2(_STDERR, _STDOUT)
        yield


@contextmanager
def telling_slow_imports() -> Iterator[None]:
    """Within the block, say so if this thread lingers in the import of a user's file. No timeout counts imports."""
    done = threading.Event()
    threading.Thread(target=_watch_imports, args=(threading.get_ident(), done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _watch_imports(thread: int, done: threading.Event) -> None:
    last_seen = None
    while not done.wait(PATIENCE_SECONDS):
        frame = _innermost_import(sys._current_frames().get(thread))
        if frame and frame is last_seen:
            _tell_slow_import(frame)
        last_seen = frame


def _innermost_import(frame: FrameType | None) -> FrameType | None:
    """The frame of the file that is being imported, unless that is a library's."""
    for outer, _ in traceback.walk_stack(frame) if frame else ():
        if outer.f_code.co_name == "<module>" and not outer.f_code.co_filename.startswith("<"):
            is_import = outer.f_globals.get("__name__") != "__main__"
            return outer if is_import and not is_library(outer.f_code.co_filename) else None
    return None


def _tell_slow_import(frame: FrameType) -> None:
    file = frame.f_code.co_filename
    if file not in _imports_told:
        _imports_told.add(file)
        advice = 'if it is a script, put its work under `if __name__ == "__main__":`'
        print(f"lgpe: still importing {Path(file).name}, at line {frame.f_lineno}; {advice}", file=sys.stderr)
