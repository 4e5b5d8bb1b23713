"""Fetch a data file once, verify it, and keep it in the data folder."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any

from lgpe_cli.errors import RunError
from lgpe_cli.files import checksum


def data_folder(given: Path | None = None) -> Path:
    import platformdirs

    return Path(given or os.environ.get("LGPE_DATA") or platformdirs.user_cache_dir("lgpe"))


def fetch(name: str, url: str, sha256: str | None, data_dir: Path | None, source: str | None = None) -> Path:
    """The path of a file such as `brec/basic.npy`, taken from `source`, the mirror or `url` unless it is there."""
    target = data_folder(data_dir) / name
    if target.is_file() and sha256 in (None, checksum(target)):
        return target
    import pooch

    origin = _origin(name, url, source or os.environ.get("LGPE_DATA_MIRROR"))
    downloader = pooch.HTTPDownloader(timeout=30) if "://" in origin else _copy
    pooch.get_logger().setLevel(logging.WARNING)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:  # pooch verifies a temporary file beside the target, and only then renames it.
        pooch.retrieve(origin, sha256, target.name, target.parent, downloader=downloader)
    except ValueError as error:
        cause = "it has the wrong checksum" if "hash" in str(error) else str(error)
        raise _failure(origin, cause, url, target) from error
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or "the connection failed"
        raise _failure(origin, cause, url, target) from error
    return target


def _origin(name: str, url: str, source: str | None) -> str:
    if not source:
        return url
    source = source.removeprefix("file://")
    if "://" in source:
        return f"{source.rstrip('/')}/{name}"
    beside = Path(source, Path(name).name)
    return str(beside if beside.is_file() else Path(source, name))


def _failure(origin: str, cause: str, url: str, target: Path) -> RunError:
    what = "it" if origin == url else url
    return RunError(f"cannot take {origin} ({cause}); fetch {what} into {target.parent}, or name a copy with --from")


def _copy(origin: str, output: str, _: Any) -> None:
    shutil.copyfile(origin, output)
