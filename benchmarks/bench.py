"""Time lgpe against its speed targets, each beside its baseline in the same run."""

import argparse
import csv
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from startup import startup
from tasks import tasks
from timing import Timing, median, row, timed

from lgpe_cli.output.tables import Row, Table, render

HERE = Path(__file__).parent
LGPE = [sys.executable, "-m", "lgpe_cli"]
PARTS = [sys.executable, str(HERE / "parts.py")]
BASELINE = [sys.executable, str(HERE / "baseline.py")]
WL_ROWS = (("3-wl", 0), ("4-wl", 0), ("3-wl", 1))
"""Each test, with the number of line graphs taken before it."""
WL_RUNS = 3
SUBGRAPH_TESTS = ("swl-vs", "swl-sv", "pswl", "gswl", "sswl", "lfwl", "slfwl")
FAMILY_TARGETS = (
    ("the seven subgraph tests together", SUBGRAPH_TESTS, 7),
    ("3-lwl", ("3-lwl",), 15),
    ("graphlets:4+adj-wl", ("graphlets:4+adj-wl",), 10),
    ("the rule in examples/my_rule.py", ("example-rule",), 60),
)
"""Each job, its tests, and the CPU seconds that it may take on all of BREC."""
ENCODING_TESTS = (
    "spd-wl",
    "rd-wl",
    "heat-wl",
    "rrwp-wl",
    "adj-sym-powers-wl",
    "biharmonic-wl",
    "rd-2wl",
    "rwse",
    "hkdiag",
)


def total(timing: Timing) -> int:
    """The pairs that a command's table counts as distinguished."""
    return int(list(csv.DictReader(timing.output.splitlines()))[-1]["distinguished"])


def wl(folder: Path) -> Iterator[Row]:
    pairs = folder / "brec.g6"
    timed(LGPE, "line-graph", "brec", "--times", 0, "--out", pairs)
    timed(LGPE, "generate", "li", 3, "--out", folder / "small.g6")
    timed(BASELINE, "4-wl", 0, folder / "small.g6")  # This compiles its kernel.
    baselines = [timed(BASELINE, test, times, pairs) for test, times in WL_ROWS]
    yield from _wl_rows(baselines)
    yield from _wl_rows(baselines, "--no-shortcuts")
    for part, job in (("line_graphs", "the 945-node line graphs"), ("asymmetric", "1,000 nodes with no symmetry")):
        seconds, blas = map(float, timed(PARTS, f"blas_on_{part}").output.split())
        yield row(f"3-wl on {job}", seconds, result=f"{blas / seconds:.0%} inside BLAS")


def _wl_rows(baselines: list[Timing], *options: str) -> Iterator[Row]:
    seconds = 0.0
    for (test, times), theirs in zip(WL_ROWS, baselines, strict=True):
        line = ("run-brec", "--test", test, "--line-graph", times, "--jobs", 1, "--format", "csv", *options)
        ours = median(timed(LGPE, *line) for _ in range(WL_RUNS))
        seconds += ours.cpu
        job = " ".join([test, "on", "L(G)" if times else "G", *options])
        yield row(job, ours.cpu, theirs.cpu, ours.megabytes, f"{total(ours)}, baseline {theirs.output}")
    yield row(" ".join(["all three", *options]), seconds, sum(theirs.cpu for theirs in baselines))


def families(folder: Path) -> Iterator[Row]:
    for job, tests, target in FAMILY_TARGETS:
        done = timed(PARTS, "on_brec", *tests)
        seconds, *counts = done.output.split()
        yield row(job, float(seconds), megabytes=done.megabytes, result=", ".join(counts)) | {"target s": target}


def encodings(folder: Path) -> Iterator[Row]:
    for test in ENCODING_TESTS:
        seconds, found = timed(PARTS, "on_brec", test).output.split()
        yield row(f"{test} on BREC, after start-up", float(seconds), result=found)
    large = timed(LGPE, "run-brec", "--test", "rd-wl", "--line-graph", 1, "--pairs", 360, "--format", "csv")
    yield row("rd-wl on two 945-node line graphs", large.cpu, megabytes=large.megabytes, result=total(large))
    for name, other in (("rwse", "AddRandomWalkPE"), ("rd", "resistance_distance")):
        job = f"{name} of 10,000 molecule-sized graphs in one call of encode, against {other}"
        yield row(job, *map(float, timed(PARTS, name).output.split()))
    sparse = timed(LGPE, "encode", "grid:300,300", "--pe", "rwse", "--out", folder / "rwse.npz")
    yield row("rwse of a 90,000-node grid", sparse.cpu, megabytes=sparse.megabytes)


def graphs(folder: Path) -> Iterator[Row]:
    for count in (10_000, 100_000, 1_000_000):
        timed(PARTS, "write_small", count, path := folder / f"{count}.g6")
        theirs = float(timed(PARTS, "networkx_census", path).output) if count == 100_000 else None
        inner = timed(PARTS, "census", path)
        yield row(f"1-wl census of {count:,} graphs, with reading", float(inner.output), theirs, inner.megabytes)
        if theirs:
            whole = timed(LGPE, "census", path, "--format", "csv")
            yield row("the same as a command, with start-up", whole.cpu, theirs, whole.megabytes)
    for kind, job in (("random", "two graphs of a million edges"), ("path", "two paths of 100,000 nodes")):
        timed(PARTS, "write_large", kind, path := folder / f"{kind}.s6")
        pair = timed(LGPE, "run-pairs", path, "--test", "1-wl", "--format", "csv")
        yield row(f"1-wl on {job}", pair.cpu, megabytes=pair.megabytes, result=total(pair))
    yield row("line graph of 200,000 edges, against NetworkX", *map(float, timed(PARTS, "line").output.split()))


def research(folder: Path) -> Iterator[Row]:
    limits = ("--memory", "8GB", "--format", "csv")
    done = timed(LGPE, "dimension", "--brec", *limits, cores=2)
    settled = sum(bool(pair["dimension"]) for pair in csv.DictReader(done.output.splitlines()))
    yield row("dimension of BREC, two workers", done.cpu, megabytes=done.megabytes, result=f"{settled} settled")
    done = timed(LGPE, "run-brec", "--test", "4-wl", "--line-graph", 1, *limits, cores=2)
    yield row("4-wl on L(G), two workers", done.cpu, megabytes=done.megabytes, result=total(done))


def scaling(folder: Path) -> Iterator[Row]:
    """Seconds by the clock, with one job, with two, and on two Dask workers that are already running."""
    from distributed import LocalCluster

    jobs = {
        "4-wl on BREC's line graphs": ("--test", "4-wl", "--line-graph", 1),
        "a GPS on BREC": ("--model", f"gps={HERE / 'real_size_models.py'}:Gps", "--test", "gps"),
    }
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder, "memory_limit": "8GB"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        places = {
            "one job": ("--jobs", 1),
            "two jobs": ("--jobs", 2),
            "two Dask workers": ("--scheduler", cluster.scheduler_address),
        }
        for job, arguments in jobs.items():
            done = {
                place: timed(LGPE, "run-brec", *arguments, *option, "--format", "csv", cores=2)
                for place, option in places.items()
            }
            seconds = {f"{place} s": round(timing.wall, 1) for place, timing in done.items()}
            yield {"job": job, **seconds, "results": [total(timing) for timing in done.values()]}


TABLES: dict[str, Callable[[Path], Iterator[Row]]] = {
    section.__name__: section for section in (startup, wl, families, encodings, graphs, tasks, research, scaling)
}
SCRIPTS = ("functions", "transforms", "models")
"""These need PyTorch, and print tables of their own."""
SECTIONS = (*TABLES, *SCRIPTS)


def report(section: str) -> str:
    if section in SCRIPTS:
        return timed([sys.executable, str(HERE / f"{section}.py")]).output
    with tempfile.TemporaryDirectory() as folder:
        rows = list(TABLES[section](Path(folder)))
    return f"## {section}\n\n{render(Table(rows), 'markdown')}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    sections = parser.parse_args().sections or SECTIONS
    if set(sections) - set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    timed(PARTS, "prepare")
    for section in sections:
        print(report(section), flush=True)


if __name__ == "__main__":
    main()
