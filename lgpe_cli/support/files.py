"""Writing files whole or not at all, never over an input, and recognising them later."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from lgpe_cli.support.errors import InputError

_INPUT = "an input"
_uses: ContextVar[dict[Hashable, tuple[str, str]] | None] = ContextVar("uses", default=None)
"""For each file of the running command, what it serves as and the name that it was given by."""


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a stream whose content replaces `path` only if the block ends without an error."""
    path = path.resolve()
    with temporary_beside(path) as partial:
        with partial.open("wb") as stream:
            with suppress(OSError):  # A private file stays private.
                shutil.copymode(path, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)


@contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """An unused name in the folder of `path`. Whatever still has it at the end of the block is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def one_use_each() -> Iterator[None]:
    """Within the block, refuse a file that is noted as an input and an output, or as two outputs, in any order."""
    token = _uses.set({})
    try:
        yield
    finally:
        _uses.reset(token)


def note_input(path: str | Path) -> None:
    """Whatever reads a user's file calls this first."""
    _note(path, _INPUT)


def note_output(path: Path, option: str) -> None:
    _note(path, f"written by {option}")


def _note(path: str | Path, use: str) -> None:
    uses = _uses.get()
    if uses is None:
        return
    first_use, first_name = uses.setdefault(_identity(path), (use, str(path)))
    if first_use != use:
        alias = "" if os.path.abspath(first_name) == os.path.abspath(path) else f", as {path},"
        raise InputError(f"{first_name} is {first_use} and{alias} also {use}; write to another file")


def _identity(path: str | Path) -> Hashable:
    """The same for all names of one file, links included."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
