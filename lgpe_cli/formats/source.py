"""The bytes of a file, a pipe or standard input, gzipped or not."""

import gzip
import io
import sys
import zlib
from pathlib import Path

from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.files import note_input

_CHUNK = 2**24
WORKING_COPIES = 8


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def content(path: str | Path) -> bytes:
    """Reads once and never seeks, as a pipe requires."""
    name = source_name(path)
    if str(path) != "-":
        note_input(Path(path))
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read()
        else:
            require_memory(name, WORKING_COPIES * Path(path).stat().st_size)
            data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{name}: {(error.strerror or 'cannot be read').lower()}") from error
    return unpacked(data, name)


def unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    chunks = []
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while chunk := stream.read(_CHUNK):
                chunks.append(chunk)
                require_memory(f"{name}, once unpacked,", WORKING_COPIES * stream.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip data is truncated or damaged") from error
    return b"".join(chunks)
