"""What `--out FILE` keeps on disk.

FILE is the result. `FILE.run.json` tells how it was made, and by its checksum that FILE is ours to replace.
`FILE.run.jsonl` is the journal.
"""

import hashlib
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.files import atomic, checksum
from lgpe_cli.support.spelling import flag, option
from lgpe_cli.support.version import VERSION

FORMAT = 1
_PACKAGES = ("numpy", "scipy", "numba", "igraph", "networkx", "python-flint", "torch")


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
