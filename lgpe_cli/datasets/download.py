"""Fetch a data file once, verify it, and keep it in the data folder."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from lgpe_cli.support.errors import RunError
from lgpe_cli.support.files import checksum, note_input, temporary_beside
from lgpe_cli.support.spelling import option

T = TypeVar("T")

RETRY_PAUSES = (1, 3)
"""The seconds before each further try, after a failure that may pass."""
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_SILENCE_SECONDS = 30
_CHUNK = 2**16


class Rejected(Exception):
    """A file is not the one that was wanted. The message says how it differs."""


class _Unavailable(Exception):
    def __init__(self, cause: str, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def data_folder(given: Path | None = None) -> Path:
    import platformdirs

    return Path(given or os.environ.get("LGPE_DATA") or platformdirs.user_cache_dir("lgpe"))


def fetch(name: str, url: str, sha256: str, data_dir: Path | None, source: str | None = None) -> Path:
    """The path of a file such as `brec/basic.npy`, taken from `source`, the mirror or `url` unless it is there."""

    def verify(path: Path) -> None:
        if checksum(path) != sha256:
            raise Rejected("it has the wrong checksum")

    target = data_folder(data_dir) / name
    if not target.is_file() or checksum(target) != sha256:
        _take(name, url, source, target, verify)
    note_input(target)
    return target


def fetch_and_read(name: str, url: str, read: Callable[[Path], T], data_dir: Path | None, source: str | None) -> T:
    """What `read` makes of a file that has no published checksum. It raises `Rejected` for the wrong file."""
    target = data_folder(data_dir) / name
    if target.is_file():
        try:
            return read(target)
        except Rejected as error:
            if not source:
                advice = f"move it away, or name a good copy with {option('source')}"
                raise RunError(f"cannot use {target} ({error}); {advice}") from error
    return _take(name, url, source, target, read)


def _take(name: str, url: str, source: str | None, target: Path, read: Callable[[Path], T]) -> T:
    """Copy or download the file. It becomes `target` only once `read` has accepted it."""
    origin = _origin(name, url, source or os.environ.get("LGPE_DATA_MIRROR"))
    with temporary_beside(target) as partial:
        try:
            if "://" in origin:
                _download(origin, partial)
            else:
                shutil.copyfile(origin, partial)
            found = read(partial)
        except (Rejected, _Unavailable, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            advice = (
                f"fetch {'it' if origin == url else url} into {target.parent}, or name a copy with {option('source')}"
            )
            raise RunError(f"cannot take {origin} ({cause}); {advice}") from error
        _set_aside(target, checksum(partial))
        partial.replace(target)
    return found


def _origin(name: str, url: str, source: str | None) -> str:
    if not source:
        return url
    source = source.removeprefix("file://")
    if "://" in source:
        address = urlsplit(source)
        return address._replace(path=f"{address.path.rstrip('/')}/{name}").geturl()
    beside = Path(source, Path(name).name)
    return str(beside if beside.is_file() else Path(source, name))


def _set_aside(target: Path, wanted: str) -> None:
    """The wrong file may be one that the user put there, so it is kept."""
    if target.is_file() and checksum(target) != wanted:
        names = (target.with_name(f"{target.name}.rejected-{number}") for number in count(1))
        kept = target.rename(next(path for path in names if not path.exists()))
        print(f"{target} was not the right file; it is now {kept.name}", file=sys.stderr)


def _download(url: str, path: Path) -> None:
    for pause in RETRY_PAUSES:
        try:
            return _download_once(url, path)
        except _Unavailable as error:
            if not error.may_pass:
                raise
        time.sleep(pause)
    _download_once(url, path)


def _download_once(url: str, path: Path) -> None:
    import requests

    try:
        with requests.get(url, stream=True, timeout=_SILENCE_SECONDS) as response, path.open("wb") as stream:
            if not response.ok:
                raise _Unavailable(f"HTTP {response.status_code}", response.status_code in _PASSING_STATUSES)
            stream.writelines(response.iter_content(_CHUNK))
    except requests.exceptions.SSLError as error:
        raise _Unavailable(f"no secure connection: {_root_cause(error)}") from error
    except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError) as error:
        raise _Unavailable(f"the connection failed: {_root_cause(error)}", may_pass=True) from error
    except requests.RequestException as error:
        raise _Unavailable(str(error)) from error


def _root_cause(error: BaseException) -> str:
    """Requests wraps the system's own words, such as "certificate has expired", in several layers."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return getattr(error, "strerror", None) or str(error)
