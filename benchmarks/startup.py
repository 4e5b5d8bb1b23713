"""Whole commands on small input, where the start is most of the time, beside a script that uses NetworkX."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

from timing import median, row, timed

from lgpe_cli.output.tables import Row

LGPE = [sys.executable, "-m", "lgpe_cli"]
RUNS = 3
PREAMBLE = "import sys, warnings, networkx as nx; warnings.simplefilter('ignore'); gs = nx.read_graph6(sys.argv[1])"
HASHES = "print(len(set(map(nx.weisfeiler_lehman_graph_hash, gs))))"
JOBS = (
    ("compare {} --test 1-wl", HASHES),
    ("census {}", HASHES),
    ("colours {} --test 1-wl", "print(list(map(nx.weisfeiler_lehman_subgraph_hashes, gs)))"),
    ("encode {} --pe spd", "print(list(map(nx.floyd_warshall_numpy, gs)))"),
    ("line-graph {}", "print([nx.to_graph6_bytes(nx.line_graph(g)) for g in gs])"),
    ("inspect {}", "print([(nx.is_strongly_regular(g), nx.is_distance_regular(g), list(nx.bridges(g))) for g in gs])"),
    ("dimension {}", None),
)
"""Each command, and what a script would do with the same file."""


def startup(folder: Path) -> Iterator[Row]:
    pair = folder / "pair.g6"
    pair.write_text("".join(f"{timed(LGPE, 'generate', name).output}\n" for name in ("petersen", "prism:5")))
    first = timed(LGPE, "compare", "shrikhande", "rook:4", environment={"NUMBA_CACHE_DIR": mkdtemp(dir=folder)})
    yield row("compare shrikhande rook:4, first run", first.cpu, megabytes=first.megabytes)
    for line, script in JOBS:
        ours = median(timed(LGPE, *(word.format(pair) for word in line.split())) for _ in range(RUNS))
        program = [sys.executable, "-c", f"{PREAMBLE}; {script}"]
        theirs = median(timed(program, pair) for _ in range(RUNS)).cpu if script else None
        yield row(line.format("PAIR"), ours.cpu, theirs, ours.megabytes)
