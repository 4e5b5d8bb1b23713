"""The sections that set a published figure beside ours from the same protocol, and then the exact ceiling."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from lgpe_cli.datasets.brec import GROUPS, PARTS
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report import figures, published
from lgpe_cli.papers.report.content import Content, Picture
from lgpe_cli.papers.report.results import NOT_RUN, Results, heading, size, total, where

_ABSENT = "–"
_PAIR_FILES = "Each pair's verdict is in [learned/paper/](learned/paper/)."
_TOLERANCE = 0.1  # Of a column's pairs: how far one seed of ours may lie from the published mean.
_TIE = 0.05  # Errors on molecules that differ by less than this share name no winner.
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

    @classmethod
    def of(cls, parts: Sequence[str], published: float, runs: pd.DataFrame, exact: pd.DataFrame) -> "Cell":
        return cls(parts, published, where(runs[runs["part"].isin(parts)], status="done"), total(exact, parts))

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
        return f"{self.published:g} / {ours if len(self.done) else _ABSENT} / {self.ceiling}"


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
        f"one seed, and a + marks a count with pairs under the ceiling still to run. {_PAIR_FILES}"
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
        f"A + marks a count with pairs under the ceiling still to run. {_PAIR_FILES}"
    )
    yield Table(rows)


def _shown(cells: dict[str, Cell]) -> Row:
    return {heading(name, cell.parts): str(cell) for name, cell in cells.items()}


def _summary(cells: dict[str, Cell]) -> Row:
    """Whether each column of a row is near the published count, and how far the row got."""
    done = pd.concat([cell.done for cell in cells.values()])
    if done.empty:
        return {"within a tenth": None, "how far it got": NOT_RUN}
    doubts = [f"not {name}" for name, cell in cells.items() if cell.agrees is False]
    doubts += [f"{name} open" for name, cell in cells.items() if cell.agrees is None]
    left = [f"{cell.left} of {name}" for name, cell in cells.items() if cell.left]
    if left:
        remarks = [f"{len(done)} pairs of up to {done['nodes'].max():.0f} nodes", f"left: {', '.join(left)}"]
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
        row: Row = {"model": model, "pe": pe, "published": accuracy, "ours": NOT_RUN, "exact ceiling": ceiling}
        if len(own := where(runs, model=model, pe=pe)):
            row |= _csl_cells(own.iloc[0])
        rows.append(row)
    yield (
        "Test accuracy in per cent. Ours is of one seed and five folds under `--preset paper`. A fold tests its first "
        "best epoch, so it stops once its validation accuracy is 100: no later epoch could change its result. A fold "
        "of an invariant model with a lower ceiling stops once it has reached that and run 100 epochs, and its cell "
        "is marked as shortened."
    )
    yield Table(rows)


def _csl_cells(run: pd.Series) -> Row:
    """What a run's file adds to its row. Files of version 0.2.0 lack `shortened` and `epochs_run`."""
    if pd.isna(run["accuracy"]):
        return {"ours": "unfinished"}
    known = run.dropna()
    cells: Row = {"ours": f"{run['accuracy']:g}" + (" (shortened)" if known.get("shortened") else "")}
    if "ceiling" in known:
        cells["exact ceiling"] = f"{run['ceiling']:g}"
    if "epochs_run" in known:
        cells["epochs of the longest fold"] = f"{run['epochs_run']:g} of {run['epochs']:g}"
    return cells


def zinc(results: Results) -> Content:
    """Black et al.'s Table 5: molecules"""
    columns = "model pe bonds data preset epochs parameters test_mae baseline"
    runs = results.read("learned/**/zinc*.csv", columns).dropna(subset="test_mae")
    full = where(runs, data="ZINC-12k", preset="paper", epochs=published.ZINC_EPOCHS)
    if len(full):
        yield from _at_full_length(full)
    yield from _shortened(runs.drop(full.index))
    curves = results.read("learned/**/zinc*.csv", "model pe bonds seed data epoch val_mae val_baseline")
    if len(curves):
        yield Picture("learning-curves", "Validation error after each epoch", figures.learning_curves(curves))


def _at_full_length(runs: pd.DataFrame) -> Content:
    rows = []
    for position, model in enumerate(published.ZINC_MODELS):
        row: Row = {"model": model}
        for (pe, bonds), errors in published.ZINC_ERROR.items():
            ours = _error(where(runs, model=model, pe=pe, bonds=bonds))
            row[_zinc_column(pe, bonds)] = f"{errors[position]:.3f} / {ours}"
        rows.append(row)
    yield f"Test MAE after 1,000 epochs on ZINC-12k: published / ours. {_ABSENT} is {NOT_RUN}."
    yield Table(rows)


def _shortened(runs: pd.DataFrame) -> Content:
    """For each kind of run that is not the published one, which model wins each of the published columns."""
    for (data, preset), own in runs.groupby(["data", "preset"]):
        columns = {_zinc_column(pe, bonds): where(own, pe=pe, bonds=bonds) for pe, bonds in published.ZINC_ERROR}
        rows: list[Row] = [
            {"model": model} | {name: _error(where(column, model=model)) for name, column in columns.items()}
            for model in published.ZINC_MODELS
        ]
        rows.append({"model": "lower error"} | {name: _winner(column) for name, column in columns.items()})
        rows.append({"model": "epochs"} | {name: _listed(column["epochs"]) for name, column in columns.items()})
        yield "**Shortened runs, which are no ZINC-12k results.** They can show an order, but not the published sizes."
        mean = f"Predicting the mean gives {own['baseline'].iloc[0]:.3f}."
        tie = f"Errors within {_TIE:.0%} of each other are a tie."
        yield Table(rows, caption=f"Test MAE on {data}, under the preset {preset}. {mean} {tie}")


def _zinc_column(pe: str, bonds: bool) -> str:
    return f"{pe}, bonds" if bonds else pe


def _error(runs: pd.DataFrame) -> str:
    return f"{runs['test_mae'].mean():.3f}" if len(runs) else _ABSENT


def _winner(runs: pd.DataFrame) -> str | None:
    errors = runs.groupby("model")["test_mae"].mean()
    if len(errors) < 2:
        return None
    return str(errors.idxmin()) if errors.min() < (1 - _TIE) * errors.max() else "a tie"


def _listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, dict.fromkeys(values)))
