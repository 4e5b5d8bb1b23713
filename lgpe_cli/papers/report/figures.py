"""The report's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lgpe_cli.papers.report.published import ZINC_EPOCHS

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")


def _axes(width: float, height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def line_graph_gain(counts: pd.DataFrame) -> Figure:
    """For each test, its count `before` and `after` the line graph, and how far the `undecided` pairs might take it."""
    counts = counts.sort_values(["before", "after"])
    figure, axes = _axes(9, 4.2)
    x = np.arange(len(counts))
    axes.vlines(x, counts["before"], counts["after"], color="#BBBBBB", zorder=1)
    axes.vlines(
        x, counts["after"], counts["after"] + counts["undecided"], color=_COLOURS[1], linestyle=":", label="undecided"
    )
    axes.scatter(x, counts["before"], color=_COLOURS[0], s=46, label="on G")
    axes.scatter(x, counts["after"], color=_COLOURS[1], s=22, label="on L(G)")
    axes.set_xticks(x, counts.index, rotation=60, ha="right", rotation_mode="anchor", fontsize=8, parse_math=False)
    axes.set(ylabel="BREC pairs distinguished, of 400", ylim=(-10, 400))
    axes.legend(frameon=False, loc="lower right")
    return figure


def time_by_part(seconds: pd.DataFrame) -> Figure:
    """Yang and Huang's Figure 9. `seconds` has a row for each method, and a column for each part of BREC."""
    figure, axes = _axes(8, 4)
    x = np.arange(len(seconds.columns))
    width = 0.8 / len(seconds)
    for i, (method, row) in enumerate(seconds.iterrows()):
        axes.bar(x - 0.4 + (i + 0.5) * width, row, width, color=_COLOURS[i % len(_COLOURS)], label=method)
    axes.set_xticks(x, seconds.columns)
    axes.set(yscale="log", ylabel="mean seconds for one pair")
    figure.legend(frameon=False, loc="outside right upper")
    return figure


def learning_curves(curves: pd.DataFrame) -> Figure:
    """A panel for each set of molecules, without and with bond features, and for `small` models apart."""
    panels = list(curves.groupby(["small", "data", "bonds"]))
    encodings = list(dict.fromkeys(curves["pe"]))
    figure = Figure(figsize=(4.3 * len(panels), 4), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, ((small, data, bonds), runs) in zip(all_axes, panels, strict=True):
        for (_, model, pe, _), own in runs.groupby(["file", "model", "pe", "seed"], sort=False):
            colour = _COLOURS[encodings.index(pe) % len(_COLOURS)]
            line = "-" if model == "rpe-gt" else "--"
            axes.plot(own["epoch"], own["val_mae"], label=f"{model}, {pe}", color=colour, linestyle=line)
        baseline = runs["val_baseline"].iloc[0]
        axes.axhline(baseline, color="black", linestyle=":", label="predict the mean")
        axes.set(xlabel="epoch", ylabel="validation MAE", ylim=(0, 1.15 * baseline))
        title = f"{data}, with bonds" if bonds else f"{data}, without bonds"
        if small or runs["epoch"].max() < ZINC_EPOCHS:
            title += ", shortened"
        axes.set_title(title, parse_math=False)
        axes.locator_params(axis="x", integer=True)
        axes.legend(frameon=False, fontsize=8, loc="lower left", ncols=2)
    return figure
