"""The sections on what tests can count, and on what they allow a model to reach."""

import pandas as pd

from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report.content import Content
from lgpe_cli.papers.report.results import Results

_COUNTS = "test nodes patterns homomorphisms subgraphs"
_FLOORS = (
    ("mutag", "best_accuracy", "MUTAG, with its labels: the best accuracy."),
    (
        "molecules",
        "best_mae",
        "The stand-in's 10,000 training molecules, with atoms and bonds: the least mean absolute error.",
    ),
)


def patterns(results: Results) -> Content:
    """Patterns that a test can count"""
    found = results.read("patterns/*.csv", _COUNTS)
    if not len(found):
        return
    sizes = ", ".join(map(str, sorted(set(found["nodes"].astype(int)))))
    yield (
        f"Connected patterns of {sizes} nodes, as far as a row goes, for which no two graphs show that the test "
        "cannot count them. The CSV files in `patterns/` also say how many a theorem proves. The first rows have the "
        "shape of Zhang et al.'s Tables 4 and 5."
    )
    rows: dict[str, Row] = {}
    for file in sorted(set(found["file"]), key=lambda file: (file.startswith("encodings"), len(file))):
        level = "node" if file.endswith("-nodes") else "graph"
        for test, own in found[found["file"] == file].groupby("test", sort=False):
            for kind in ("homomorphisms", "subgraphs"):
                rows.setdefault(test, {"test": test})[f"{level}: {kind}"] = _listed(own[kind])
    yield Table(list(rows.values()))


def floors(results: Results) -> Content:
    """The best that a test allows on real data"""
    for name, column, caption in _FLOORS:
        found = results.read(f"floors/{name}-*.csv", f"test {column}")
        rows: dict[str, Row] = {}
        for test, file, score in zip(found["test"], found["file"], found[column], strict=True):
            rounds = file.removeprefix(f"{name}-")
            rows.setdefault(test, {"test": test})[f"round {rounds}" if rounds.isdigit() else rounds] = f"{score:.3g}"
        if rows:
            yield caption
            yield Table(list(rows.values()))


def _listed(counts: pd.Series) -> str:
    return ", ".join(f"{count:g}" for count in counts)
