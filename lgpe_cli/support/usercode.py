"""A user's function, packed with the sibling files that it imports so that it runs on any worker."""

import atexit
import hashlib
import importlib
import importlib.util
import shutil
import sys
import tempfile
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from lgpe_cli.support.errors import InputError, RunError, raise_if_interrupted
from lgpe_cli.support.files import note_input
from lgpe_cli.support.imports import files_of, root_of, sources_of
from lgpe_cli.support.user_files import FILES_READ, is_library
from lgpe_cli.support.user_imports import ImportScope, telling_slow_imports

_GENERATED = ("_propagate", "_edge_updater")  # The ends of the names of modules that PyTorch Geometric writes.

_is_worker = False


@dataclass(frozen=True)
class UserCode:
    """`sources` maps paths below `folder` to their content. It is empty for a module of an installed package."""

    spec: str
    module: str
    attribute: str
    folder: Path
    sources: tuple[tuple[str, bytes], ...]
    digest: str

    @classmethod
    def load(cls, spec: str) -> "UserCode":
        """Read `my_file.py:function` or `package.module:function`."""
        where, _, attribute = spec.rpartition(":")
        if not where or not attribute.isidentifier():
            raise InputError(f"{spec!r} names no function; write my_file.py:function or package.module:function")
        if not where.endswith(".py"):
            folder, module = Path.cwd(), where
            sources = sources_of(folder, list(files_of(folder, module)))
        elif Path(where).is_file():
            file = Path(where).resolve()
            folder = root_of(file)
            module = ".".join(file.relative_to(folder).with_suffix("").parts)
            sources = sources_of(folder, [file] if folder == file.parent else list(files_of(folder, module)))
        else:
            raise InputError(f"{where}: no such file")
        for name, _ in sources:
            note_input(folder / name)
        content = sources or _installed_sources(module)
        digest = hashlib.sha256(repr((module, attribute, content)).encode()).hexdigest()
        return cls(spec, module, attribute, folder, sources, digest)

    def value(self) -> Any:
        return _import(self)[0]

    def scope(self) -> AbstractContextManager[None]:
        """The block within which the code can import its siblings."""
        return _import(self)[1].entered()

    def function(self) -> Callable[..., Any]:
        if not callable(function := self.value()):
            raise InputError(f"{self.spec}: there is no function {self.attribute!r}")
        return function

    @property
    def is_live(self) -> bool:
        """Whether it is an object of the running program, as against code from a file."""
        return False


@dataclass(frozen=True)
class LiveCode(UserCode):
    live: Callable[..., Any] = field(compare=False)
    """A worker gets a new copy with each job. The digest tells it that the copies are the same code."""

    @classmethod
    def of(cls, name: str, function: Callable[..., Any]) -> "LiveCode":
        """What the function does may change between calls, as in a notebook, so its digest never repeats."""
        if not callable(function):
            raise InputError(
                f"{name} must be a source such as my_file.py:name, or the object itself, not {type(function).__name__}"
            )
        return cls(name, "", "", Path(), (), uuid.uuid4().hex, function)

    def value(self) -> Any:
        return self.live

    def scope(self) -> AbstractContextManager[None]:
        return nullcontext()

    @property
    def is_live(self) -> bool:
        return True


def user_code(name: str, source: str | Callable[..., Any]) -> UserCode:
    return UserCode.load(source) if isinstance(source, str) else LiveCode.of(name, source)


def become_worker() -> None:
    """From now on, record the files that a user's code reads, and leave its modules in place once they are imported.

    A model is called from too many places to enter its scope at each, and so a model's file runs only in a worker.
    """
    global _is_worker
    _is_worker = True
    FILES_READ.listen()


@contextmanager
def running_user_code(
    heading: str,
    failure: type[Exception] = RunError,
    passing: tuple[type[BaseException], ...] = (),
    code: UserCode | Callable[..., Any] | None = None,
) -> Iterator[None]:
    """Every call of a user's code goes through here. What it prints goes to standard error, away from the result.

    An exception becomes a `failure` of one line that starts with `heading`, such as "encoding mine failed". Our own
    errors, a lack of memory and the types in `passing` are left as they are. `sys.exit` is a `RunError` whatever its
    status, since the work was not done. Given the `code` that runs, the block is within its scope.
    """
    scope = code.scope() if isinstance(code, UserCode) else nullcontext()
    try:
        with scope, redirect_stdout(sys.stderr), _without_bytecode(), FILES_READ.recording():
            yield
    except (InputError, RunError, MemoryError):
        raise
    except passing:
        raise
    except SystemExit as error:
        raise RunError(f"{heading}: {explain(error)}") from error
    except Exception as error:
        raise_if_interrupted(error)
        raise failure(f"{heading}: {explain(error)}") from error


def explain(error: BaseException) -> str:
    """One line on an exception from a user's code, with the last line of their own that it passed through."""
    at = place(error, _runs_library_file)
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r}){at}"
    return f"{type(error).__name__}{at}: {' '.join(str(error).split())}"


def place(error: BaseException, is_library_frame: Callable[[FrameType], bool]) -> str:
    """` at file:line`, for the innermost line of the user's own code that the error passed through, if there is one."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not is_library_frame(frame) and not frame.f_globals.get("__name__", "").endswith(_GENERATED):
            return f" at {Path(frame.f_code.co_filename).name}:{line}"
    return ""


def _runs_library_file(frame: FrameType) -> bool:
    return is_library(frame.f_code.co_filename)


@cache
def _import(code: UserCode) -> tuple[Any, ImportScope]:
    folder = code.folder if _is_on_disk(code) else _unpack(code.sources)
    FILES_READ.ignore(folder / name for name, _ in code.sources)
    scope = ImportScope([str(folder)] if code.sources else [], _module_names(code))
    importlib.invalidate_caches()
    with scope.entered(), telling_slow_imports(), running_user_code(f"{code.spec} cannot be imported", InputError):
        if code.spec.rpartition(":")[0].endswith(".py") and f"{code.module}.py" in dict(code.sources):
            module = _import_file(f"_user_{code.digest[:12]}", folder / f"{code.module}.py")
        else:
            module = importlib.import_module(code.module)
    if _is_worker:
        scope.enter()
    if not hasattr(module, code.attribute):
        raise InputError(f"{code.spec}: there is no function or other object {code.attribute!r}")
    return getattr(module, code.attribute), scope


def _is_on_disk(code: UserCode) -> bool:
    files = ((code.folder / name, text) for name, text in code.sources)
    return all(path.is_file() and path.read_bytes() == text for path, text in files)


def _module_names(code: UserCode) -> Iterator[str]:
    """The names of the code's modules, and of the packages above them."""
    for file, _ in code.sources:
        parts = file.removesuffix(".py").removesuffix("/__init__").split("/")
        yield from (".".join(parts[: depth + 1]) for depth in range(len(parts)))


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """A cached .pyc goes by the second and the size, and would hide a quick edit."""
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _import_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _unpack(sources: tuple[tuple[str, bytes], ...]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="lgpe-user-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name, text in sources:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
    return folder


def _installed_sources(module: str) -> tuple[tuple[str, bytes], ...]:
    top = module.partition(".")[0]
    spec = importlib.util.find_spec(top) if top.isidentifier() else None
    if spec is None:
        raise InputError(f"there is no module {top!r}; for a file, write my_file.py:function")
    if spec.submodule_search_locations:
        files = sorted(path for folder in spec.submodule_search_locations for path in Path(folder).rglob("*.py"))
        return tuple((path.name, path.read_bytes()) for path in files)
    origin = Path(spec.origin or "")
    if origin.suffix == ".py" and not is_library(str(origin)):
        return sources_of(origin.parent, [origin])
    return ((origin.name, origin.read_bytes() if origin.is_file() else b""),)
