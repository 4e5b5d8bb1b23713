"""How much memory this process may take: what the machine, its control groups and SLURM leave it."""

import os
from collections.abc import Iterator
from pathlib import Path

USABLE_SHARE = 0.8
"""Estimates of memory leave out libraries and small arrays, so some is kept back."""

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")
"""Two of cgroup v2, where a process above `high` is slowed to a crawl, and that of v1."""
_SLURM_UNIT = 2**20


def free_memory() -> int:
    """The default memory limit in bytes: most of what is free under the tightest limit above this process."""
    import psutil

    return int(USABLE_SHARE * min([psutil.virtual_memory().available, *_free_in_groups(), *_slurm_limits()]))


def _free_in_groups() -> Iterator[int]:
    for group in _groups():
        for name in _LIMIT_FILES:
            limit = _read(group / name).strip()
            if limit.isdigit():
                yield max(int(limit) - _used(group), 0)


def _groups() -> Iterator[Path]:
    """The folders of this process's memory groups and of all above them. In a container only the top may exist."""
    for line in _read(_MEMBERSHIPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == "" or "memory" in controllers.split(","):  # Version 2 names no controller.
            own = Path(path.lstrip("/"))
            yield from (_GROUPS / controllers / group for group in (own, *own.parents))


def _used(group: Path) -> int:
    """What a group's processes hold. Cached files do not count, since they give way."""
    counts = dict(line.split() for line in _read(group / "memory.stat").splitlines())
    return int(counts.get("anon") or counts.get("total_rss") or 0)


def _slurm_limits() -> Iterator[int]:
    """A site without control groups watches a job instead, and kills it. A request of 0 means the whole node."""
    cpus = _slurm_number("SLURM_CPUS_ON_NODE") or 1
    for limit in (_slurm_number("SLURM_MEM_PER_NODE"), _slurm_number("SLURM_MEM_PER_CPU") * cpus):
        if limit:
            yield limit * _SLURM_UNIT


def _slurm_number(name: str) -> int:
    text = os.environ.get(name, "")
    return int(text) if text.isdigit() else 0


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
