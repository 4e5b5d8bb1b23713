"""The table of `lgpe inspect`."""

from collections.abc import Iterable
from typing import Any

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.properties import describe
from lgpe_cli.graphs.symmetry import group_order
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import require_memory

COLUMNS = (
    *("graph", "nodes", "edges", "directed", "components", "regular", "strongly_regular", "distance_regular"),
    *("is_line_graph", "automorphisms", "degree", "srg_parameters", "isoregular", "claw_free", "cut_edges", "note"),
)
MAX_DIGITS = 100_000
"""Writing a number out takes quadratic time, so a longer count of automorphisms is left as a product of factorials."""
_QUICK_NODES = 50_000
"""On a larger graph BLISS may not heed Ctrl-C for minutes, so it runs in a worker."""

# About twice the measured peaks. A node with edges enters Python's sets and igraph; an isolated one only arrays.
_BYTES_PER_NODE = 100
_BYTES_PER_NODE_WITH_EDGES = 700
_BYTES_PER_EDGE = 250


def inspect_all(graphs: Iterable[Graph], execution: Execution) -> tuple[Table, list[Result]]:
    """A row for each graph. Automorphisms come last, so that the rest is kept if they run out of time."""
    graphs = list(graphs)
    described = run_jobs([Job("", _properties, (g,)) for g in graphs], execution, "graphs")
    counts = {
        i: Job("", _automorphisms, (graphs[i],), isolate=graphs[i].n > _QUICK_NODES, spent=result.seconds)
        for i, result in enumerate(described)
        if result.value
    }
    counted = dict(zip(counts, run_jobs(list(counts.values()), execution, "automorphisms"), strict=True))
    rows = [_row(i, g, described[i], counted.get(i, Result())) for i, g in enumerate(graphs)]
    return Table(rows, _upright(rows[0]) if len(rows) == 1 else None), [*described, *counted.values()]


def _properties(g: Graph, memory: float) -> dict[str, Any]:
    with_edges = min(g.n, 2 * g.m)
    needed = _BYTES_PER_NODE * g.n + _BYTES_PER_NODE_WITH_EDGES * with_edges + _BYTES_PER_EDGE * g.m
    require_memory("inspecting this graph", needed, memory)
    return describe(g)


def _automorphisms(g: Graph, memory: float) -> int | str:
    order = group_order(g)
    return int(order) if order.log10() < MAX_DIGITS else str(order)


def _row(number: int, g: Graph, described: Result, counted: Result) -> Row:
    known = {"graph": number, "nodes": g.n, "edges": g.m, "directed": g.directed}
    automorphisms = {"automorphisms": counted.value, "note": described.note or counted.note}
    return dict.fromkeys(COLUMNS) | known | (described.value or {}) | automorphisms


def _upright(row: Row) -> list[Row]:
    hidden = ("graph",) if row["note"] else ("graph", "note")
    return [{"property": name, "value": value} for name, value in row.items() if name not in hidden]
