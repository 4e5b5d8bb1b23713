"""The sections on the default preset, whose networks show that a ceiling can be attained in floating point."""

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Table
from lgpe_cli.papers.report.content import Content, as_table
from lgpe_cli.papers.report.results import TRAINED, Results, where

_COUNTS = ["pairs", "before_training", "distinguished", "ceiling", "above_ceiling", "unreliable", "undecided"]


def witnesses(results: Results) -> Content:
    """Untrained witnesses: the default networks"""
    counts = results.read("learned/brec-*.csv", TRAINED)
    if len(counts):
        totals = where(counts, part="total")
        by_seed = totals.groupby(["model", "pe", "line_graph", "seed"])[_COUNTS].sum()
        means = by_seed.groupby(["model", "pe", "line_graph"]).mean().round(1).reset_index()
        rows = [
            {
                "model": own.model,
                "pe": own.pe,
                "on": Chain(int(own.line_graph)).notation,
                "pairs": f"{own.pairs:g}",
                "untrained": f"{own.before_training:g}",
                "trained": f"{own.distinguished:g}",
                "exact ceiling": f"{own.ceiling:g}",
            }
            for own in means.itertuples()
        ]
        yield (
            "These networks reproduce no published result. Most have sines of high gain, which act as a hash. They "
            "run in float64 under our own statistic, skip the pairs above the ceiling, and had their settings chosen "
            "on BREC. They show that each ceiling can be attained in floating point, without training."
        )
        yield Table(rows)
    accuracies = results.read("learned/csl*.csv", "model pe seeds accuracy std ceiling")
    if len(accuracies):
        yield "Small networks of the same kind, trained for a few epochs on CSL: test accuracy in per cent."
        yield as_table(accuracies[["model", "pe", "seeds", "accuracy", "std", "ceiling"]])


def other_trainings(results: Results) -> Content:
    """Other training runs on BREC: audits, and one change at a time"""
    totals = where(results.read("learned/*.csv", TRAINED), part="total")
    totals = totals[~totals["file"].str.startswith("brec-")]
    if len(totals):
        grouped = totals.groupby(["file", "model", "pe", "line_graph", "preset"], sort=False)[_COUNTS]
        yield "Means over seeds. An audit also runs the pairs above the ceiling, and so has `above_ceiling`."
        yield as_table(grouped.mean().round(1).reset_index())
