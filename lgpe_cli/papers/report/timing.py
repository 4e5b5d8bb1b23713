"""The section on Yang and Huang's Figure 9: what a line graph costs in time."""

import pandas as pd

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.papers.report import figures
from lgpe_cli.papers.report.content import Content, Picture
from lgpe_cli.papers.report.results import BREC_SIZES, NO_RESULT, Results, heading, where

_PARTS = ["regular", "str", "4vtx"]


def timing(results: Results) -> Content:
    """Yang and Huang's Figure 9: time"""
    tests = results.read("timing-*.csv", "test line_graph part distinguished seconds").dropna(subset="distinguished")
    ppgn = where(results.published_protocol("ppgn*"), status="done")
    times = tests.assign(method=tests["test"], trained_only=False)
    if len(ppgn):
        ppgn = ppgn.assign(method="ppgn", seconds=ppgn["cpu_seconds"], trained_only=ppgn["before_training"].isna())
        times = pd.concat([times, ppgn]) if len(times) else ppgn
    times = times[times["part"].isin(_PARTS)]

    rows: list[Row] = []
    means = {}
    for (method, line_graphs), pairs in times.groupby(["method", "line_graph"]):
        on = Chain(int(line_graphs)).notation
        cells = {heading(part, [part]): _cell(where(pairs, part=part), part) for part in _PARTS}
        rows.append({"method": method, "on": on} | cells)
        means[f"{method} on {on}"] = pairs.groupby("part")["seconds"].mean().reindex(_PARTS)
    yield (
        "Mean seconds a pair, on one core. The WL tests run without shortcuts, with the core to themselves. PPGN's are "
        "the CPU times of the runs of Table 1, with training and the tests before and after it; theirs ran on a GPU."
    )
    yield Table(rows)
    if rows:
        yield Picture("time-by-part", "Seconds a pair, for each method", figures.time_by_part(pd.DataFrame(means).T))


def _cell(pairs: pd.DataFrame, part: str) -> str:
    if pairs.empty:
        return NO_RESULT
    remarks = [f"{len(pairs)} pairs"] if len(pairs) < BREC_SIZES[part] else []
    if pairs["trained_only"].any():
        remarks.append("no test before training")
    two_digits = float(f"{pairs['seconds'].mean():.2g}")
    return f"{two_digits:g}" + (f" ({'; '.join(remarks)})" if remarks else "")
