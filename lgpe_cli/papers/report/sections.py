"""The sections on exact results."""

from pathlib import Path
from typing import Any

import pandas as pd

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.hierarchy import hierarchy_matrix, hierarchy_picture
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.claims.checker import FAILED
from lgpe_cli.papers.report.content import Content, Picture, as_table, link
from lgpe_cli.papers.report.results import BREC_SIZES, Results, read_csv, total, where

_SHORT = 24
"""A file with more rows than this, or in a folder of its own, is linked and not shown."""


def exact_counts(results: Results) -> Content:
    """Exact counts on BREC"""
    exact = results.exact()
    depths = sorted(set(exact["line_graph"].astype(int)) - {0})
    rows = []
    for test, own in exact.groupby("test"):
        row = {"test": test}
        row |= {f"{part} ({size})": total(where(own, line_graph=0), [part]) for part, size in BREC_SIZES.items()}
        for times in depths:
            deeper = where(own, line_graph=times)
            row[f"on {Chain(times).notation}"] = total(deeper, ["total"]) if len(deeper) else ""
        rows.append(row)
    if depths:
        yield "The last columns are totals on line graphs, where those were run. `brec-*.csv` has the parts."
    yield Table(rows)


def csl_classes(results: Results) -> Content:
    """Exact classes on CSL"""
    found = results.read("csl.csv", "test classes merged")
    yield "How many of the ten classes each test separates, and the skips that it merges."
    yield as_table(found[["test", "classes", "merged"]])


def dimensions(results: Results) -> Content:
    """The least k at which k-WL separates"""
    rows = []
    for (part, k), own in _dimensions(results, "brec-dimension.csv").groupby(["part", "shown"], sort=False):
        rows.append({"part": part, "dimension": k, "pairs": len(own), "ids": _ranges(own["pair"].tolist())})
    yield Table(rows)
    yield "CFI and Fürer pairs over small base graphs. A bound stands where time or memory ran out."
    twisted: dict[str, Row] = {}
    for own in _dimensions(results, "twisted-dimension.csv").sort_values(["line_graph", "pair"]).itertuples():
        construction, _, base = own.part.partition(":")
        twisted.setdefault(base, {"base": base})[f"{construction}, {Chain(int(own.line_graph)).notation}"] = own.shown
    yield Table(
        [
            {"base": base} | {key: row[key] for key in sorted(row, key=lambda k: (k[:3], len(k)))}
            for base, row in twisted.items()
        ]
    )


def hierarchy(results: Results) -> Content:
    """The hierarchy of the tests"""
    steps = as_table(results.read("hierarchy.csv", "weaker stronger relation source nodes witness")).rows
    if steps:
        yield (
            "The graphs are undirected, and a stack of powers stands for all its powers. "
            f"{link(Path('hierarchy.csv'))} has each theorem's source, and each witness in graph6."
        )
        yield Picture("hierarchy", "The tests in order of strength", hierarchy_picture(steps))
        yield hierarchy_matrix(steps)


def claims(results: Results) -> Content:
    """The papers' claims, checked by computation"""
    found = results.read("claims.csv", "claim source status statement graphs correction")
    if len(found):
        errata = where(found, status="erratum").rename(columns={"graphs": "counterexample"})
        failed = where(found, status=FAILED)
        yield (
            f"{link(Path('claims.csv'))} has all {len(found)} checks, of which {len(failed)} failed. They are "
            "evidence, not proof. These statements are false as printed, on the graphs given in graph6:"
        )
        yield as_table(errata[["source", "statement", "counterexample", "correction"]])


def hunts(results: Results) -> Content:
    """What the hunts searched"""
    found = results.read("hunt/*.csv", "test against source nodes graphs note")
    rows = []
    for (file, test, against), own in found.groupby(["file", "test", "against"], sort=False):
        searched = own[~own["source"].isin(["witness", "unsearched"])]
        rows.append(
            {
                "search": file,
                "separated by": test,
                "not by": against,
                "nodes": _ranges(sorted(set(searched["nodes"].astype(int)))),
                "graphs": int(searched["graphs"].sum()),
                "witness": "; ".join(where(own, source="witness")["note"]) or "none",
                "unsearched": "; ".join(where(own, source="unsearched")["note"]),
            }
        )
    if rows:
        yield Table(rows)


def other_files(results: Results) -> Content:
    """Other result files"""
    linked = []
    for path in sorted(set(results.folder.rglob("*.csv")) - results.used):
        frame, name = read_csv(path, dtype=str), path.relative_to(results.folder)
        if len(frame) <= _SHORT and len(name.parts) == 1:
            yield Table(as_table(frame).rows, caption=f"From {name}.")
        else:
            linked.append(f"- {link(name)}")
    if linked:
        yield "\n".join(linked)


def _dimensions(results: Results, name: str) -> pd.DataFrame:
    found = results.read(name, "pair part dimension line_graph at_least note").fillna({"part": ""})
    return found.assign(shown=[_dimension(row) for row in found.itertuples()])


def _dimension(row: Any) -> str:
    if pd.notna(row.dimension):
        return f"{row.dimension:.0f}"
    if pd.notna(row.at_least):
        return f"≥ {row.at_least:.0f}"
    return row.note


def _ranges(numbers: list[int]) -> str:
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(f"{a}–{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True))
