from types import SimpleNamespace

import psutil
import pytest

from lgpe_cli.support import limits

GIB = 2**30
NO_LIMIT_IN_V1 = 9223372036854771712


@pytest.fixture
def free_gib(tmp_path, monkeypatch):
    """What is free on a machine of 100 GiB with the given control groups and variables."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GIB))
    monkeypatch.setattr(limits, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)

    def measure(files, **variables):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE"):
            monkeypatch.setenv(f"SLURM_{name}", str(variables.get(name, "")))
        return round(limits.free_memory() / limits.USABLE_SHARE / GIB, 3)

    return measure


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/", {}, 100),
        ("0::/", {"memory.max": 4 * GIB}, 4),
        ("0::/job/step", {"job/memory.max": 8 * GIB, "job/step/memory.max": "max", "other/memory.max": GIB}, 8),
        ("0::/job/step", {"job/memory.max": 8 * GIB, "job/step/memory.high": 6 * GIB}, 6),
        ("0::/job", {"job/memory.max": 8 * GIB, "job/memory.stat": f"anon {3 * GIB}\nfile {4 * GIB}"}, 5),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job/task\n0::/",
            {
                "memory/slurm/job/task/memory.limit_in_bytes": NO_LIMIT_IN_V1,
                "memory/slurm/job/memory.limit_in_bytes": 8 * GIB,
                "memory/slurm/job/memory.stat": f"rss 0\ntotal_rss {GIB}\ntotal_cache {4 * GIB}",
                "memory/other/memory.limit_in_bytes": GIB,
            },
            7,
        ),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 2 * GIB}, 2),
    ],
)
def test_the_tightest_control_group_above_the_process_counts(free_gib, memberships, files, expected):
    assert free_gib({"memberships": memberships, **files}) == expected


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({"MEM_PER_NODE": 4096}, 4), ({"MEM_PER_CPU": 2048, "CPUS_ON_NODE": 3}, 6), ({"MEM_PER_NODE": 0}, 100)],
)
def test_slurm_counts_without_control_groups(free_gib, variables, expected):
    assert free_gib({}, **variables) == expected
