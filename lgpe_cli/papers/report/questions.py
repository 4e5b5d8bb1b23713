"""The sections on what tests can count, and on what they allow a model to reach."""

import pandas as pd

from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report.content import Content
from lgpe_cli.papers.report.results import Results

_COUNTS = "test nodes patterns homomorphisms subgraphs"
_AUDITS = {
    "mutag": ("MUTAG, with its labels", "best_auc"),
    "molecules": ("The stand-in's training molecules", "best_mae"),
    "bbbp": ("BBBP", "best_auc"),
    "clintox": ("ClinTox, its toxicity", "best_auc"),
    "esol": ("ESOL, the measured solubility", "best_mae"),
    "airports": ("The nodes of the US airports", "best_accuracy"),
    "power": ("Links of the power grid", "best_auc"),
    "router": ("Links of the router network", "best_auc"),
}
"""For each file, what it is about, and the score that its column `shuffled` is of."""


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


def audits(results: Results) -> Content:
    """The bounds that a test sets on real data"""
    found = {
        name: results.read(f"audits/{name}.csv", f"test line_graph rounds items {score}")
        for name, (_, score) in _AUDITS.items()
    }
    if any(map(len, found.values())):
        yield (
            "Each cell bounds the score on all items pooled, for any model that the test bounds. It does not bound a "
            "test split, and says nothing of generalising. In brackets is the same bound with shuffled targets. A row "
            "ends where further rounds change nothing."
        )
    for name, (about, score) in _AUDITS.items():
        if len(own := found[name]):
            yield f"{about}: `{score}` on {own['items'].iloc[0]:,} items."
            yield Table(_by_rounds(own, score))


def _by_rounds(audit: pd.DataFrame, score: str) -> list[Row]:
    depths = [f"round {rounds:g}" for rounds in sorted(set(audit["rounds"].dropna()))]
    rows: dict[str, Row] = {}
    for own in audit.to_dict("records"):
        test = own["test"] + (" on L(G)" if own["line_graph"] else "")
        row = rows.setdefault(test, {"test": test, **dict.fromkeys(depths)})
        column = "stable" if pd.isna(own["rounds"]) else f"round {own['rounds']:g}"
        row[column] = "?" if pd.isna(own[score]) else f"{own[score]:.6f}"
        if not pd.isna(own.get("shuffled")):  # Older files lack the column.
            row[column] += f" ({own['shuffled']:.4f})"
    return list(rows.values())


def _listed(counts: pd.Series) -> str:
    return ", ".join(f"{count:g}" for count in counts)
