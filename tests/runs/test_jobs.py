"""Runs that last: each test here interrupts a real process."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading

import joblib
import pytest
from sample_jobs import crash_if, gone, greedy, ids_in, wait_for

from lgpe_cli.runs.jobs import Execution, Job, as_completed, raise_failures, run_jobs
from lgpe_cli.runs.stopping import GIVEN_UP
from lgpe_cli.runs.store import Store
from lgpe_cli.runs.worker import NOT_BEGUN
from lgpe_cli.support.errors import RunError

# Paths of 3 to 10 nodes, each against itself. The link `trap` says what happens at the path of 5:
# unlike a file that is read, it does not make saved results stale.
ENCODING = """
import os, signal, time
from pathlib import Path
from sibling import square

def encode(a):
    folder = Path(FOLDER)
    with (folder / "calls").open("a") as calls:
        print(len(a), file=calls)
    trap = os.readlink(folder / "trap") if len(a) == 5 and (folder / "trap").is_symlink() else ""
    if trap == "hang":
        (folder / "worker").write_text(f"{os.getpid()} {os.getppid()}")
        while (folder / "trap").is_symlink():
            time.sleep(0.02)
    if trap.startswith("die"):
        if trap == "die once":
            (folder / "trap").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    if trap == "raise":
        raise ValueError("not this one")
    print("chatter")
    return square(a)
"""
RUN = "run-pairs pairs.g6 --rpe mine=code/mine.py:encode --test mine-wl --per-pair --out table.csv"


@pytest.fixture
def folder(tmp_path, lgpe):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "mine.py").write_text(f"FOLDER = {str(tmp_path)!r}\n{ENCODING}")
    (tmp_path / "code" / "sibling.py").write_text("def square(a):\n    return a @ a\n")
    (tmp_path / "pairs.g6").write_text("".join(lgpe(f"generate path {n}").out * 2 for n in range(3, 11)))
    return tmp_path


def start(line, folder, **options):
    command = [sys.executable, "-m", "lgpe_cli", *line.split()]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True, **options)


def sizes_computed(folder):
    calls = folder / "calls"
    sizes = set(map(int, calls.read_text().split())) if calls.exists() else set()
    calls.unlink(missing_ok=True)
    return sizes


def verdicts(folder):
    return [line.split(",")[4] for line in (folder / "table.csv").read_text().splitlines()[1:]]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_what_finished_and_resumes_to_the_same_table(folder, lgpe, how):
    (folder / "trap").symlink_to("hang")
    process = start(f"{RUN} --jobs 2", folder, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    worker, _ = ids_in(folder / "worker")
    wait_for(lambda: (folder / "table.csv.run.jsonl").read_text().count("\n") == 8)
    os.kill(process.pid, how)
    message = process.communicate(timeout=60)[1].replace("chatter\n", "")
    assert (process.returncode, message) == ((130, "lgpe: interrupted\n") if how == signal.SIGINT else (-how, ""))
    wait_for(lambda: gone(worker))
    assert not (folder / "table.csv").exists()
    (folder / "trap").unlink()
    sizes_computed(folder)
    assert lgpe(f"{RUN} --jobs 1").status == 0 and sizes_computed(folder) == {5}
    whole = lgpe(RUN.replace("--out table.csv", "--format csv")).rows
    resumed = lgpe(f"{RUN} --format json").status, json.loads((folder / "table.csv").read_text())
    assert [(str(r["pair"]), str(r["distinguished"]).lower()) for r in resumed[1]] == [
        (r["pair"], r["distinguished"]) for r in whole
    ]


def test_a_full_disk_loses_nothing_and_leaves_no_half_written_file(folder, lgpe):
    line = "run-pairs pairs.g6 --test 1-wl --per-pair --jobs 1 --out table.csv"
    expected = lgpe(line.replace("--out table.csv", "--format csv")).column("distinguished")

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

    process = start(line, folder, preexec_fn=fill_disk)
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and message.count("\n") == 1 and "cannot write" in message
    saved = (folder / "table.csv.run.jsonl").read_text()
    assert 1 < len([json.loads(entry) for entry in saved.splitlines()]) < 9
    assert lgpe(line).status == 0 and verdicts(folder) == expected
    journal = (folder / "table.csv.run.jsonl").read_text()
    assert journal.startswith(saved) and journal.count("\n") == 9 and not list(folder.glob(".*partial"))


@pytest.mark.parametrize(("trap", "cause"), [("die", "worker died"), ("raise", "ValueError at mine.py")])
def test_one_failing_pair_does_not_sink_the_others_and_is_tried_again(folder, lgpe, trap, cause):
    (folder / "trap").symlink_to(trap)
    ran = lgpe(f"{RUN} --jobs 1")
    assert ran.status == 1 and cause in ran.err and not ran.out
    assert verdicts(folder) == ["false", "false", "", *["false"] * 5]
    sizes_computed(folder)
    (folder / "trap").unlink()
    (folder / "trap").symlink_to("die once")
    assert lgpe(RUN).status == 0 and sizes_computed(folder) == {5} and verdicts(folder) == ["false"] * 8


def test_a_pair_out_of_time_is_undecided_until_it_gets_more(folder, lgpe):
    (folder / "trap").symlink_to("hang")
    assert lgpe(f"{RUN} --jobs 1 --timeout 3").status == 0 and verdicts(folder)[2] == ""
    assert "timed out after 3 s" in (folder / "table.csv").read_text()
    (folder / "trap").unlink()
    assert lgpe(RUN).status == 0 and verdicts(folder) == ["false"] * 8


def test_a_saved_result_is_reused_only_for_the_same_graphs_settings_and_code(folder, lgpe):
    def computed(extra=""):
        assert lgpe(f"{RUN} --jobs 1 --pairs 0-1 {extra}").status == 0
        return sizes_computed(folder)

    assert [computed(), computed(), computed("--rounds 1")] == [{3, 4}, set(), {3, 4}]
    (folder / "code" / "sibling.py").write_text("def square(a):\n    return a + a\n")
    assert computed() == {3, 4}
    (folder / "pairs.g6").write_text((folder / "pairs.g6").read_text().replace("Bg", "Bw", 1))
    assert computed() == {3} and verdicts(folder) == ["true", "false"]


def test_a_cluster_finishes_after_losing_a_worker_and_needs_no_shared_disk(folder, lgpe):
    from distributed import LocalCluster

    (folder / "trap").symlink_to("hang")
    # Importing the file deletes it, so only the client ever sees it on disk.
    (folder / "code" / "mine.py").write_text(
        (folder / "code" / "mine.py").read_text()
        + "\nimport shutil\nshutil.rmtree(FOLDER + '/code', ignore_errors=True)\n"
    )
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, local_directory=str(folder / "dask"), silence_logs=50) as cluster:
        process = start(f"{RUN} --scheduler {cluster.scheduler_address}", folder)
        child, dask_worker = ids_in(folder / "worker")
        assert dask_worker != process.pid and not (folder / "code").exists()
        os.kill(dask_worker, signal.SIGKILL)
        wait_for(lambda: gone(child))
        (folder / "trap").unlink()
        message = process.communicate(timeout=180)[1]
    assert process.returncode == 0, message
    assert verdicts(folder) == ["false"] * 8


def test_workers_share_the_memory_and_a_large_job_runs_alone():
    results = run_jobs([Job("", greedy, (needed,)) for needed in (10, 800, 400, 2000)], Execution(jobs=2, memory=1000))
    assert [result.value for result in results] == [500, 1000, 500, None]
    assert results[3].note == "this needs about 2 kB of memory; the limit is 1 kB"


def test_no_job_starts_once_the_results_are_enough_and_saved_ones_count(tmp_path):
    jobs = [Job(str(i), greedy, (0,)) for i in range(4)]
    execution = Execution(jobs=1, store=Store(tmp_path / "table.csv"))

    def begun(wanted):
        return [
            result is not NOT_BEGUN for result in run_jobs(jobs, execution, enough=lambda so_far: len(so_far) >= wanted)
        ]

    assert begun(2) == [True, True, False, False]
    assert begun(3) == [True, True, True, False]


def test_joblib_hands_out_the_jobs_and_minus_one_means_all_cores(monkeypatch):
    sizes = []
    hand_out = joblib.Parallel.__call__
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(
        joblib.Parallel, "__call__", lambda self, calls: sizes.append(self.n_jobs) or hand_out(self, calls)
    )
    results = run_jobs([Job("", greedy, (0,))] * 4, Execution(jobs=-1, memory=900))
    assert [result.value for result in results] == [300] * 4 and sizes == [3]


def test_side_by_side_a_job_that_has_just_ended_counts_as_a_result():
    results = run_jobs([Job("", greedy, (0,))] * 20, Execution(jobs=2), enough=lambda so_far: len(so_far) >= 5)
    assert sum(result is not NOT_BEGUN for result in results) in (5, 6)


@pytest.mark.filterwarnings("error")
def test_a_stream_is_read_by_the_calling_thread_and_never_far_ahead():
    readers = []

    def endless():
        while True:
            readers.append(threading.current_thread())
            yield Job("", greedy, (0,))

    arrivals = as_completed(endless(), Execution(jobs=2))
    assert sorted(next(arrivals)[0] for _ in range(6)) == list(range(6))
    arrivals.close()
    assert len(readers) <= 8 and set(readers) == {threading.current_thread()}


@pytest.mark.parametrize("workers", [1, 2])
def test_code_that_kills_every_worker_is_given_up_and_the_other_jobs_finish(tmp_path, workers):
    deadly = Job("", crash_if, (True, tmp_path / "deaths"), isolate=True)
    results = run_jobs([deadly, Job("", greedy, (0,))] * 100, Execution(jobs=workers))
    assert all(result.failed for result in results[::2]) and all(result.value for result in results[1::2])
    assert results[0].note == "the worker died with status -9" and results[100] is GIVEN_UP
    assert len((tmp_path / "deaths").read_text()) <= 16


def test_small_jobs_finish_though_all_the_large_ones_kill_their_workers(tmp_path):
    jobs = [Job("", crash_if, (size >= 10, tmp_path / "calls"), cost=size, isolate=True) for size in range(30)]
    results = run_jobs(jobs, Execution(jobs=1))
    assert [result.value for result in results] == ["done"] * 10 + [None] * 20
    with pytest.raises(RunError, match="15 jobs failed; the first: the worker died with status -9"):
        raise_failures(results[15:])
