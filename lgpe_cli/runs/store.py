"""What `--out FILE` keeps on disk.

FILE is the result. `FILE.run.json` tells how it was made, and by its checksum that FILE is ours to replace.
`FILE.run.jsonl` is the journal: the header of `FILE.run.json`, then a line for each job as it finishes.
"""

import hashlib
import json
import os
import platform
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO

from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.files import atomic, checksum
from lgpe_cli.support.spelling import flag, option
from lgpe_cli.support.version import VERSION

FORMAT = 1
_PACKAGES = ("numpy", "scipy", "numba", "igraph", "networkx", "python-flint", "torch")
_OPTIONAL = {"imported", "remarks"}


@dataclass(frozen=True)
class Store:
    path: Path
    command: str = ""
    seed: int = 0
    force: bool = False
    option: str = flag("out")
    """The option that named the file."""

    def beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    @property
    def record_path(self) -> Path:
        return self.beside(".run.json")

    @property
    def journal_path(self) -> Path:
        return self.beside(".run.jsonl")

    def check(self) -> list[str]:
        """Refuse, before any work, to replace a file that we did not write. Returns the checksum of one that we did."""
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is not a plain file; {self.option} takes a file's name")
        known = [] if self.force else self._recorded_checksums()
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        found = checksum(self.path)
        if found not in known and not self.force:
            advice = f"choose another {self.option}, or pass {option(force=True)}"
            raise InputError(f"{self.path} exists and is not as lgpe wrote it; {advice}")
        return [found]

    def write(self, content: bytes) -> None:
        old = self.check()
        new = hashlib.sha256(content).hexdigest()
        # While the file is being replaced the record vouches for both versions, so a kill at any moment is harmless.
        with writing(self.path):
            with atomic(self.path) as stream:
                stream.write(content)
                stream.flush()
                self._record([new, *old])
            self._record([new])

    def header(self) -> dict[str, Any]:
        """How the result is made."""
        versions = {"lgpe": VERSION, "python": platform.python_version()}
        for package in _PACKAGES:
            with suppress(metadata.PackageNotFoundError):
                versions[package] = metadata.version(package)
        return {"lgpe_format": FORMAT, "command": self.command, "seed": self.seed, "versions": versions}

    def _record(self, checksums: list[str]) -> None:
        with atomic(self.record_path) as stream:
            stream.write(json.dumps(self.header() | {"sha256": checksums}, indent=1).encode() + b"\n")

    def _recorded_checksums(self) -> list[str]:
        if not self.record_path.exists():
            return []
        checksums = read_header(self.record_path, self.record_path.read_bytes()).get("sha256")
        return checksums if isinstance(checksums, list) else []


def read_header(path: Path, text: bytes) -> dict[str, Any]:
    try:
        header = json.loads(text)
        newer = header["lgpe_format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is not a file of lgpe's; move it away, or write somewhere else") from None
    if newer:
        raise InputError(f"{path} has format {header['lgpe_format']}, from a newer lgpe; upgrade to use it")
    return header


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Tell a failure to write in one line."""
    try:
        yield
    except OSError as error:
        advice = "what was saved is kept, and the same command resumes"
        raise RunError(f"cannot write {path}: {error.strerror}; {advice}") from error


@dataclass(frozen=True)
class Journal:
    path: Path
    saved: dict[str, Result]
    stream: BinaryIO

    def add(self, key: str, result: Result) -> None:
        fields = {name: value for name, value in asdict(result).items() if value or name not in _OPTIONAL}
        self.append(json.dumps({"key": key, "result": fields, "crc32": _crc(fields)}).encode() + b"\n")

    def append(self, text: bytes) -> None:
        """Write all of the text or, on a full disk, none."""
        size = os.fstat(self.stream.fileno()).st_size
        with writing(self.path):
            try:
                while text:
                    text = text[self.stream.write(text) :]
            except OSError:
                self.stream.truncate(size)
                raise


@contextmanager
def open_journal(store: Store) -> Iterator[Journal]:
    path = store.journal_path
    if not path.exists() or not path.stat().st_size:
        with writing(path), atomic(path) as stream:
            stream.write(json.dumps(store.header()).encode() + b"\n")
    content = path.read_bytes()
    saved = _read(path, content.splitlines())
    with writing(path):
        stream = path.open("ab", buffering=0)
    with stream:
        journal = Journal(path, saved, stream)
        if not content.endswith(b"\n"):
            journal.append(b"\n")
        yield journal


def _read(path: Path, lines: list[bytes]) -> dict[str, Result]:
    read_header(path, lines[0])
    saved = {}
    for number, line in enumerate(lines[1:], 2):
        try:
            entry = json.loads(line)
        except ValueError:  # A line torn by a power cut is computed again.
            continue
        if not _is_sound(entry):
            raise InputError(f"{path}, line {number}: not as lgpe wrote it; delete the line to compute its job again")
        saved[entry["key"]] = Result(**entry["result"])
    return saved


def _is_sound(entry: Any) -> bool:
    """Whether a line has our fields and, unless lgpe 0.1.0 wrote it without one, the right checksum."""
    match entry:
        case {"key": str(), "result": dict(fields), **rest}:
            return fields.keys() | _OPTIONAL == vars(Result()).keys() and rest in ({}, {"crc32": _crc(fields)})
    return False


def _crc(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields).encode())
