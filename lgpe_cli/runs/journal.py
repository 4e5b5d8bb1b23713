"""The journal `FILE.run.jsonl`: the header of `FILE.run.json`, then a line for each job as it finishes."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

from lgpe_cli.runs.store import Store, read_header, writing
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic

_OPTIONAL = {"imported", "remarks"}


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
