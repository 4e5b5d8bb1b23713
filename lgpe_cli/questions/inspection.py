"""The table of `lgpe inspect`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.properties import describe
from lgpe_cli.graphs.symmetry import group_order
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:  # The encodings import Numba, which takes longer than inspecting a small graph.
    from lgpe_cli.encodings.stack import Member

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


def inspect_all(graphs: Iterable[Graph], execution: Execution, pe: str | None = None) -> tuple[Table, list[Result]]:
    """A row for each graph. Automorphisms come last, so that the rest is kept if they run out of time."""
    encoding = None if pe is None else _eigenvector_encoding(pe)
    graphs = list(graphs)
    described = run_jobs([Job("", _properties, (g, encoding)) for g in graphs], execution, "graphs")
    counts = {
        i: Job("", _automorphisms, (graphs[i],), isolate=graphs[i].n > _QUICK_NODES, spent=result.seconds)
        for i, result in enumerate(described)
        if result.value
    }
    counted = dict(zip(counts, run_jobs(list(counts.values()), execution, "automorphisms"), strict=True))
    rows = [_row(i, g, described[i], counted.get(i, Result())) for i, g in enumerate(graphs)]
    if encoding:
        rows = [row | {"spectrum": row.get("spectrum")} for row in rows]
        remark([_shares(rows, encoding)])
    return Table(rows, _upright(rows[0]) if len(rows) == 1 else None), [*described, *counted.values()]


def _eigenvector_encoding(pe: str) -> "Member":
    from lgpe_cli.encodings.stack import parse_stack

    first, *further = parse_stack(pe).members
    if further or first.encoding.defines_test:
        raise InputError(f"inspect takes {option(pe='lappe:k')} or {option(pe='lappe-sym:k')}, not {pe}")
    return first


def _shares(rows: Sequence[Row], encoding: "Member") -> str:
    counts = Counter(row["spectrum"] for row in rows)
    meanings = {
        "simple": "a solver chooses only signs",
        "repeated": "also bases",
        "cut": "also a part of an eigenspace",
    }
    shares = (
        f"{counts[name]:,} {name} ({counts[name] / max(1, len(rows)):.1%}; {meaning})"
        for name, meaning in meanings.items()
    )
    return f"the spectra under {encoding.name}:{encoding.k}: {', '.join(shares)}"


def _properties(g: Graph, encoding: "Member | None", memory: float) -> dict[str, Any]:
    with_edges = min(g.n, 2 * g.m)
    needed = _BYTES_PER_NODE * g.n + _BYTES_PER_NODE_WITH_EDGES * with_edges + _BYTES_PER_EDGE * g.m
    require_memory("inspecting this graph", needed, memory)
    if encoding is None:
        return describe(g)
    from lgpe_cli.encodings.stack import eigenvectors_of

    return describe(g) | {"spectrum": eigenvectors_of(g, encoding).spectrum}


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
