import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sample_jobs
from distributed import LocalCluster
from sample_jobs import gone, ids_in, wait_for

from lgpe_cli.runs import cluster as cluster_module
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.limits import USABLE_SHARE

GB = 10**9
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
CLIENT = """
import sys
sys.path[:] = {path!r}
from sample_jobs import busy
from lgpe_cli.cli.process import one_line_failures
from lgpe_cli.runs import cluster
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
cluster.CONNECT_SECONDS = 3
with one_line_failures():
    run_jobs([Job("", busy, ({ids!r},))] * {count}, Execution(scheduler={address!r}))
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One worker, with one thread and 1 GB."""
    folder = str(tmp_path_factory.mktemp("dask"))
    with LocalCluster(n_workers=1, threads_per_worker=1, memory_limit=GB, local_directory=folder, **LOOPBACK) as made:
        yield made


def client(address, ids, count=1):
    script = CLIENT.format(path=sys.path, ids=str(ids), address=address, count=count)
    return subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("count", "jobs"), [(1, None), (3, None), (3, 1)])
def test_a_cluster_of_one_thread_runs_the_jobs_itself(cluster, count, jobs):
    results = run_jobs([Job("", sample_jobs.parent, ())] * count, Execution(jobs, cluster.scheduler_address))
    assert [result.value for result in results] == [cluster.workers[0].pid] * count


def test_no_job_gets_more_memory_than_its_worker_has(cluster):
    jobs = [Job("", sample_jobs.greedy, (needed,)) for needed in (1, 7 * GB)]
    small, large = run_jobs(jobs, Execution(16, cluster.scheduler_address, memory=112 * GB))
    assert small.value == USABLE_SHARE * GB
    assert large.note == "this needs about 7 GB of memory; the limit is 800 MB"


def test_a_worker_with_another_lgpe_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "VERSION", "0.0.1")
    with pytest.raises(InputError, match=r"has lgpe .*, and this machine 0\.0\.1"):
        run_jobs([Job("", sample_jobs.parent, ())], Execution(scheduler=cluster.scheduler_address))


def test_a_job_on_the_cluster_ends_when_its_client_is_killed(cluster, tmp_path):
    with client(cluster.scheduler_address, tmp_path / "ids") as process:
        ids = ids_in(tmp_path / "ids")
        process.kill()
    wait_for(lambda: all(map(gone, ids)))


def test_a_run_says_that_it_waits_for_workers_and_gives_a_large_job_a_whole_one(tmp_path, capfd):
    # The worker is a process of its own: inside this one, it would count the memory of earlier tests, and pause.
    options = {"local_directory": str(tmp_path), **LOOPBACK}
    jobs = [Job("", sample_jobs.greedy, (needed,)) for needed in (1, 0.7 * GB)]
    with (
        ThreadPoolExecutor() as thread,
        LocalCluster(n_workers=0, threads_per_worker=2, memory_limit=GB, **options) as empty,
    ):
        results = thread.submit(run_jobs, jobs, Execution(scheduler=empty.scheduler_address))
        wait_for(lambda: "waiting for a worker to join" in capfd.readouterr().err)
        empty.scale(1)
        assert [result.value for result in results.result()] == [USABLE_SHARE * GB / 2, USABLE_SHARE * GB]


SERVER = f"""
import sys
from distributed import LocalCluster
with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp://", **{LOOPBACK}) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


def test_a_scheduler_that_dies_is_told_in_one_line(tmp_path):
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}{SERVER}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        process = client(server.stdout.readline().strip(), tmp_path / "ids", count=3)
        wait_for((tmp_path / "ids").exists)
        server.kill()
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and message.count("\n") == 1 and "lost the scheduler" in message
