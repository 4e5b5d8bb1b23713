"""The sections that set a published figure beside ours from the same protocol, and then the exact ceiling."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from lgpe_cli.datasets.brec import GROUPS, PARTS
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report import published
from lgpe_cli.papers.report.content import Content
from lgpe_cli.papers.report.results import ABSENT, NO_RESULT, NOT_RUN, Results, heading, size, total, where

_PAIR_FILES = "Each pair's verdict is in `learned/paper/`."
_TOLERANCE = 0.1  # Of a column's pairs: how far one seed of ours may lie from the published mean.
_WITHIN_A_TENTH = (
    '"Within a tenth" asks, for each part, whether our count and theirs differ by at most a tenth of its pairs; a part '
    "is open if that depends on pairs without a verdict."
)
_PLUS = "A + marks a count that lacks the verdicts of some pairs under the ceiling."
_CSL_CLASSES = 10
# The exact test that bounds a transformer on each encoding.
_CEILINGS = {
    "rd": "rd-wl",
    "spd": "spd-wl",
    "spe": "eigenspaces-wl",
    "adj-powers": "adj-powers-wl",
    "adj": "adj-wl",
    "rwse": "rwse",
    "hkdiag": "hkdiag",
    "none": "1-wl",
}


@dataclass(frozen=True)
class Cell:
    """A published count on some parts of BREC, with our runs on those parts and their exact ceiling."""

    parts: Sequence[str]
    published: float
    done: pd.DataFrame
    ceiling: str
    cut_short: bool = False
    """Whether a run's budget was spent before some pair under the ceiling."""

    @classmethod
    def of(cls, parts: Sequence[str], published: float, runs: pd.DataFrame, exact: pd.DataFrame) -> "Cell":
        in_parts = runs[runs["part"].isin(parts)]
        cut_short = not where(in_parts, status="not begun", ceiling=True).empty
        return cls(parts, published, where(in_parts, status="done"), total(exact, parts), cut_short)

    @property
    def ours(self) -> int:
        return int(self.done["raw_count"].sum())

    @property
    def left(self) -> int:
        """The pairs without a verdict that could still count: those under the ceiling, if it is known."""
        if self.ceiling.isdigit():
            return int(self.ceiling) - int(self.done["ceiling"].sum())
        return size(self.parts) - len(self.done)

    @property
    def agrees(self) -> bool | None:
        """Whether our count is near the published one; None if that depends on the pairs that are left."""
        low = self.published - _TOLERANCE * size(self.parts)
        high = self.published + _TOLERANCE * size(self.parts)
        most = self.ours + self.left
        if low <= self.ours and most <= high:
            return True
        return False if most < low or self.ours > high else None

    def __str__(self) -> str:
        ours = f"{self.ours}+" if self.left else str(self.ours)
        return f"{self.published:g} / {ours if len(self.done) else ABSENT} / {self.ceiling}"


def line_graph_table(results: Results) -> Content:
    """Yang and Huang's Table 1"""
    exact = results.exact()
    runs = results.published_protocol("ppgn*")
    columns = GROUPS["yang-huang"]
    rows = []
    for (test, times), counts in published.LINE_GRAPH_TESTS.items():
        own = where(exact, test=test, line_graph=times)
        row: Row = {"method": test, "on": Chain(times).notation}
        for (name, parts), count in zip(columns.items(), counts, strict=True):
            row[heading(name, parts)] = f"{count} / {total(own, parts)}"
        rows.append(row)
    for times, counts in published.LINE_GRAPH_PPGN.items():
        own = where(runs, line_graph=times)
        bound = where(exact, test="3-wl", line_graph=times)
        cells = {
            name: Cell.of(parts, count, own, bound)
            for (name, parts), count in zip(columns.items(), counts, strict=True)
        }
        rows.append({"method": "ppgn", "on": Chain(times).notation} | _shown(cells) | _summary(cells))
    yield (
        "Pairs distinguished: published / ours, and for PPGN its exact ceiling. PPGN runs under `--preset paper` with "
        f"one seed. {_PLUS} {_WITHIN_A_TENTH} {_PAIR_FILES}"
    )
    yield Table(rows)


def brec_models(results: Results) -> Content:
    """Black et al.'s Tables 3 and 4: transformers on BREC"""
    exact = results.exact()
    runs = results.published_protocol("brec-*")
    columns = GROUPS["black"] | {"total": tuple(PARTS)}
    rows = []
    for (model, pe), percents in published.BREC_PERCENT.items():
        own = where(runs, model=model, pe=pe, line_graph=0)
        bound = where(exact, test=_CEILINGS[pe], line_graph=0)
        cells = {
            name: Cell.of(parts, round(percent * size(parts) / 100, 1), own, bound)
            for (name, parts), percent in zip(columns.items(), percents, strict=True)
        }
        by_part = {name: cells[name] for name in GROUPS["black"]}
        rows.append({"model": model, "pe": pe} | _shown(cells) | _summary(by_part))
    yield (
        "Pairs distinguished: published / ours / exact ceiling. Theirs are means of five seeds, and ours have one, "
        "under `--preset paper`. A row takes `basic`, `regular`, `extension`, the `cfi` pairs under its ceiling and "
        "six others, until its budget is spent: from the smallest up, with those above the ceiling last, since they "
        "can only add false positives. "
        f"{_PLUS} {_WITHIN_A_TENTH} {_PAIR_FILES}"
    )
    yield Table(rows)


def _shown(cells: dict[str, Cell]) -> Row:
    return {heading(name, cell.parts): str(cell) for name, cell in cells.items()}


def _summary(cells: dict[str, Cell]) -> Row:
    """Whether each column of a row is near the published count, and how far the row got."""
    done = pd.concat([cell.done for cell in cells.values()])
    if done.empty:
        return {"within a tenth": None, "how far it got": NO_RESULT}
    doubts = [f"not {name}" for name, cell in cells.items() if cell.agrees is False]
    doubts += [f"{name} open" for name, cell in cells.items() if cell.agrees is None]
    left = [
        f"{cell.left} of {name}" + (" (cut short by the budget)" if cell.cut_short else "")
        for name, cell in cells.items()
        if cell.left
    ]
    if left:
        remarks = [f"{len(done)} pairs of up to {done['nodes'].max():.0f} nodes", f"no verdict on {', '.join(left)}"]
    else:
        remarks = [f"{len(done)} pairs; none left under the ceiling"]
    for column, label in (("above_ceiling", "above the ceiling"), ("unreliable", "unreliable")):
        if count := int(done[column].sum()):
            remarks.append(f"{count} {label}")
    return {"within a tenth": ", ".join(doubts) or "yes", "how far it got": "; ".join(remarks)}


def gaps(results: Results) -> Content:
    """Changes to the published models"""
    changed = where(results.published_protocol("change-*"), status="done")
    if changed.empty:
        return
    unchanged = pd.concat([results.published_protocol("brec-*"), results.published_protocol("ppgn*")])
    same = ["model", "pe", "line_graph", "pair"]
    both = changed.merge(where(unchanged, status="done"), on=same, suffixes=("", "_published"))
    rows = [
        {
            "model": model,
            "pe": pe,
            "change": file.rpartition(".")[2].replace("+", ", "),
            "pairs": len(own),
            "as published": int(own["distinguished_published"].sum()),
            "changed": int(own["distinguished"].sum()),
            "exact ceiling": int(own["ceiling"].sum()),
            "false positives": _false_positives(where(changed, file=file)),
        }
        for (file, model, pe), own in both.groupby(["file", "model", "pe"])
    ]
    yield (
        "`--preset paper` with the settings that `change` names, and one seed. The three counts are of the pairs under "
        "the ceiling that both runs reached. The false positives are among those above it that the changed model met."
    )
    yield Table(rows)


def _false_positives(runs: pd.DataFrame) -> str | None:
    controls = where(runs, ceiling=False)
    return f"{int(controls['above_ceiling'].sum())} of {len(controls)}" if len(controls) else None


def csl(results: Results) -> Content:
    """Black et al.'s Tables 1 and 2: CSL"""
    exact = results.read("csl.csv", "test classes")
    runs = where(results.read("learned/paper/csl*.csv", "model pe accuracy ceiling preset epochs"), preset="paper")
    runs = runs.assign(pe=[name.partition(":")[0] for name in runs["pe"]])
    rows = []
    for (model, pe), accuracy in published.CSL_ACCURACY.items():
        classes = where(exact, test=_CEILINGS[pe])["classes"]
        ceiling = f"{100 * classes.iloc[0] / _CSL_CLASSES:g}" if len(classes) else NOT_RUN
        row: Row = {"model": model, "pe": pe, "published": accuracy, "ours": NO_RESULT, "exact ceiling": ceiling}
        if len(own := where(runs, model=model, pe=pe)):
            row |= _csl_cells(own.iloc[0])
        rows.append(row)
    yield (
        "Test accuracy in per cent. Ours is of one seed and five folds under `--preset paper`. A fold tests its first "
        "best epoch, so it stops once its validation accuracy is 100: no later epoch could change its result. A fold "
        "of an invariant model with a lower ceiling is cut short once it has reached that and run 100 epochs."
    )
    yield Table(rows)


def _csl_cells(run: pd.Series) -> Row:
    """What a run's file adds to its row. Older files lack some of these columns."""
    known = run.dropna()
    cells: Row = {"ours": "cut short, with folds unfinished"}
    if "accuracy" in known:
        cells["ours"] = f"{run['accuracy']:g}" + (" (cut short at its ceiling)" if known.get("shortened") else "")
    if "ceiling" in known:
        cells["exact ceiling"] = f"{run['ceiling']:g}"
    if "epochs_run" in known:
        cells["epochs of the longest fold"] = f"{run['epochs_run']:g} of {run['epochs']:g}"
    if "fold_accuracies" in known:
        cells["each fold"] = run["fold_accuracies"].replace(" ", ", ")
    return cells
