import subprocess
import sys

import pytest
import sample_jobs
from sample_jobs import gone, ids_in, wait_for

from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import NOT_BEGUN
from lgpe_cli.support.clock import CLOCK

PARENT = """
import sys
sys.path[:] = {path!r}
from sample_jobs import busy
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
run_jobs([Job("", busy, ("ids",), isolate=True)], Execution())
"""


def test_a_busy_worker_and_what_it_started_end_when_the_parent_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", PARENT.format(path=sys.path)], cwd=tmp_path) as parent:
        ids = ids_in(tmp_path / "ids")
        parent.kill()
    wait_for(lambda: all(map(gone, ids)))


def test_a_timeout_ends_the_worker_and_what_it_started(tmp_path):
    (result,) = run_jobs([Job("", sample_jobs.busy, (tmp_path / "ids",))], Execution(timeout=1))
    assert (result.note, result.failed) == ("timed out after 1 s", False)
    wait_for(lambda: all(map(gone, ids_in(tmp_path / "ids"))))


def test_compiling_and_importing_do_not_count_but_what_follows_does(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(1.5)\nVALUE = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    jobs = [
        Job("", sample_jobs.importing, ("slow_library",)),
        Job("", sample_jobs.slow_to_compile, (1.5, 0)),
        Job("", sample_jobs.slow_to_compile, (0, 600)),
    ]
    imported, compiled, late = run_jobs(jobs, Execution(jobs=1, timeout=1))
    assert (imported.value, compiled.value, late.note) == (2, 1, "timed out after 1 s")
    assert compiled.seconds < 1


def test_a_census_with_no_kernel_compiled_keeps_within_a_short_timeout(lgpe, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    assert lgpe("census cfi:complete:4 --timeout 2 --format csv").column("classes") == ["1"]
    assert list((tmp_path / "empty").rglob("*.nbi"))


@pytest.mark.parametrize("workers", [1, 2])
def test_starting_up_does_not_count_against_a_deadline(workers, tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(1.5)\nVALUE = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    jobs = [Job("", sample_jobs.importing, ("slow_library",), isolate=True)] * 4
    results = run_jobs(jobs, Execution(jobs=workers, deadline=CLOCK.now() + 1))
    assert [result.value for result in results] == [2] * 4
    assert run_jobs(jobs, Execution(jobs=workers, deadline=CLOCK.now() - 1)) == [NOT_BEGUN] * 4


@pytest.mark.parametrize("isolate", [False, True])
def test_a_job_that_leaves_the_program_has_failed(isolate):
    (result,) = run_jobs([Job("", sample_jobs.leave, (), isolate=isolate)], Execution())
    assert result.failed and "sys.exit(0)" in result.note
