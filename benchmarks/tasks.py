"""Audits as whole commands: of 10,000 molecules, and of the nodes and links of a graph the size of ogbn-arxiv."""

import csv
import os
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from timing import median, row, timed

from lgpe_cli.output.tables import Row

AUDIT = [sys.executable, "-m", "lgpe_cli", "audit", "--format", "csv", "--jobs", "1"]
PARTS = [sys.executable, __file__]
NODES, EDGES_PER_NODE, FEATURES, CLASSES, LINKS = 170_000, 7, 128, 40, 100_000
LINK_TESTS = [word for test in ("1-wl", "ncn", "elph:2", "seal:1") for word in ("--test", test)]
PATIENT = ("--timeout", 3600)
"""The default limit is in seconds on the clock, which a busy machine stretches."""
MOLECULE_DEPTH = 2


def tasks(folder: Path) -> Iterator[Row]:
    timed(PARTS, "write", folder, 1000)
    timed(AUDIT, folder / "plain.npz", "--level", "link", *LINK_TESTS)  # This compiles the kernels.
    yield from _molecules()
    timed(PARTS, "write", folder, NODES)
    for name, job in (("features", f"{FEATURES} real features"), ("plain", "no features")):
        line = (folder / f"{name}.npz", "--level", "node", "--test", "1-wl", *PATIENT)
        yield _row(f"{NODES:,} nodes with {job}, 1-wl at all depths", line, 30, 2000)
    line = (folder / "plain.npz", "--level", "link", "--items", folder / "links.csv", *LINK_TESTS, *PATIENT)
    yield _row(f"{LINKS:,} links, 1-wl, ncn, elph:2 and seal:1 at all depths", line, 90, 3000)


def _molecules() -> Iterator[Row]:
    path = Path(os.environ.get("LGPE_DATA_MIRROR", ""), "zinc-standin", "train.npz")
    if not path.is_file():
        yield {"job": "10,000 molecules", "result": "LGPE_DATA_MIRROR has no zinc-standin/train.npz"}
        return
    timed(AUDIT, path, *PATIENT)  # This compiles the kernels.
    theirs = float(timed(PARTS, "networkx", path).output)
    job = "10,000 molecules, 1-wl at all depths, against NetworkX's hashes"
    yield _row(job, (path, "--test", "1-wl"), 1.5, baseline=theirs, runs=3)
    yield _row("10,000 molecules, the whole audit", (path,), 8)


def _row(
    job: str, line: tuple, seconds: float, megabytes: int | None = None, baseline: float | None = None, runs: int = 1
) -> Row:
    done = median(timed(AUDIT, *line) for _ in range(runs))
    rows = list(csv.DictReader(done.output.splitlines()))
    result = f"{len(rows)} rows, {sum(not own['classes'] for own in rows)} undecided"
    return row(job, done.cpu, baseline, done.megabytes, result) | {"target s": seconds, "target MB": megabytes}


def write(folder: str, nodes: str) -> None:
    """A preferential-attachment graph with and without features, and links of which half are its edges."""
    import igraph
    import numpy as np

    n, rng = int(nodes), np.random.default_rng(0)
    random.seed(0)
    edges = np.array(igraph.Graph.Barabasi(n, EDGES_PER_NODE).get_edgelist())
    graph = {"edge_index": np.concatenate([edges, edges[:, ::-1]]).T, "y": rng.integers(CLASSES, size=n)}
    np.savez(Path(folder, "plain.npz"), **graph)
    np.savez(Path(folder, "features.npz"), **graph, x=rng.standard_normal((n, FEATURES), np.float32))
    half = LINKS * n // NODES // 2
    starts = rng.integers(n, size=half)
    others = np.column_stack([starts, (starts + rng.integers(1, n, size=half)) % n])
    links = np.column_stack([np.concatenate([rng.choice(edges, half, replace=False), others]), np.repeat([1, 0], half)])
    np.savetxt(Path(folder, "links.csv"), links, "%d", ",", header="source,target,label", comments="")


def networkx(path: str) -> None:
    """The CPU seconds that NetworkX takes to hash the molecules, once they are built, at the depths that they need."""
    import networkx as nx

    from lgpe_cli import read_graphs

    graphs = [g.to_networkx() for g in read_graphs(path)]
    start = time.process_time()
    for g in graphs:
        nx.weisfeiler_lehman_subgraph_hashes(g, "label", "label", MOLECULE_DEPTH, include_initial_labels=True)
    print(time.process_time() - start)


if __name__ == "__main__":
    {"write": write, "networkx": networkx}[sys.argv[1]](*sys.argv[2:])
