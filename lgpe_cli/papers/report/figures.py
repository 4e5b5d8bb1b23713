"""The report's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.papers.report.published import ZINC_EPOCHS
from lgpe_cli.papers.report.results import where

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


def trained_against_ceiling(means: pd.DataFrame) -> Figure:
    """The default networks on G."""
    means = where(means, line_graph=0).sort_values(["ceiling", "distinguished"])
    figure, axes = _axes(7.5, 1.4 + 0.36 * len(means))
    y = np.arange(len(means))
    axes.barh(y, means["ceiling"], 0.8, color="#EEEEEE", edgecolor="#444444", label="exact ceiling")
    axes.barh(y + 0.13, means["distinguished"], 0.24, color=_COLOURS[0], label="trained")
    axes.barh(y - 0.13, means["before_training"], 0.24, color=_COLOURS[1], label="untrained")
    names = [own.model if own.pe == "none" else f"{own.model}, {own.pe}" for own in means.itertuples()]
    axes.set_yticks(y, names, parse_math=False)
    axes.set(xlabel="BREC pairs distinguished, of 400", xlim=(0, 400))
    axes.legend(loc="lower right", frameon=False)
    return figure


def time_against_size(timing: pd.DataFrame) -> Figure:
    """Only the pairs on which the test itself ran: one that a weaker test settled says nothing of its cost."""
    figure, axes = _axes(7, 4.4)
    ran = timing[~timing["note"].fillna("").str.startswith("already")]
    for colour, ((test, times), own) in zip(_COLOURS, ran.groupby(["test", "line_graph"]), strict=False):
        axes.scatter(
            own["nodes"], own["seconds"], s=12, alpha=0.6, color=colour, label=f"{test} on {Chain(int(times)).notation}"
        )
    axes.set(xscale="log", yscale="log", xlabel="nodes", ylabel="seconds for one BREC pair")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.legend(frameon=False)
    return figure


def learning_curves(curves: pd.DataFrame) -> Figure:
    """A panel for each set of molecules, without and with bond features."""
    panels = list(curves.groupby(["data", "bonds"]))
    encodings = list(dict.fromkeys(curves["pe"]))
    figure = Figure(figsize=(4.3 * len(panels), 4), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, ((data, bonds), runs) in zip(all_axes, panels, strict=True):
        for (_, model, pe, _), own in runs.groupby(["file", "model", "pe", "seed"], sort=False):
            colour = _COLOURS[encodings.index(pe) % len(_COLOURS)]
            line = "-" if model == "rpe-gt" else "--"
            axes.plot(own["epoch"], own["val_mae"], label=f"{model}, {pe}", color=colour, linestyle=line)
        baseline = runs["val_baseline"].iloc[0]
        axes.axhline(baseline, color="black", linestyle=":", label="predict the mean")
        axes.set(xlabel="epoch", ylabel="validation MAE", ylim=(0, 1.15 * baseline))
        title = f"{data}, with bonds" if bonds else f"{data}, without bonds"
        if runs["epoch"].max() < ZINC_EPOCHS:
            title += ", shortened"
        axes.set_title(title, parse_math=False)
        axes.locator_params(axis="x", integer=True)
        axes.legend(frameon=False, fontsize=8, loc="lower left", ncols=2)
    return figure
