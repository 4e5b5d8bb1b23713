"""What an audit found, as a table, a sentence and a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.scores import shown
from lgpe_cli.questions.plan import Depth
from lgpe_cli.wl.method import Test

if TYPE_CHECKING:
    from matplotlib.figure import Figure


RowFigures = dict[str, Any]
"""The `evidence`, and either a `note` on why nothing is decided, or the `classes`, `failures` and `scores`."""

ISOMORPHISM = "isomorphism"
CAVEAT = "these are bounds on fitting the data, and say nothing of generalising"
_SCORES = ("best_accuracy", "best_auc", "best_mae", "best_rmse")
_HEADLINES = ("best_auc", "best_accuracy", "best_mae")
_COSTS = (
    ("m", ("1-wl",)),
    ("Σd²", ()),  # Message passing on the line graph, whose edges number about the sum of the squared degrees.
    ("m", ("ψ+adj-wl",)),
    ("m + ld", ("ncn",)),
    ("m + l", ("elph:k",)),
    ("ls", ("seal:h",)),
    ("lsd", ("lglp:h",)),
    ("n²", ("ψ", "ψ-wl", "ψ-2wl")),
    ("nm", ("swl-vs", "swl-sv", "pswl", "gswl", "sswl", "lfwl", "slfwl")),
    ("m²", ("i2-wl",)),
    ("n³", ("3-wl",)),
)
"""What a layer takes in a model that a test bounds, cheapest first, counting what is computed beforehand.

There are n nodes, m edges and l links; d is a degree, and s the edges of the subgraph at a link.
"""
_ON_LINE_GRAPH = 1
_MARKERS = "osD^vP<X>"
_MOST_MARKED_ROUNDS = 30


@dataclass(frozen=True)
class AuditRow:
    test: Test | None
    """None for isomorphism."""
    chain: Chain
    rounds: int | None
    figures: RowFigures
    depth: Depth = field(default_factory=Depth)
    """A model's layers, if it has a row for each of several numbers."""

    @property
    def name(self) -> str:
        name = self.depth.label(self.test.name) if self.test else ISOMORPHISM
        return f"{name} on {self.chain.notation}" if self.chain.changes_graphs else name

    @property
    def is_decided(self) -> bool:
        return "classes" in self.figures

    @property
    def is_model(self) -> bool:
        return bool(self.test and self.test.method.model)

    @property
    def measures(self) -> dict[str, float]:
        """What it is judged by: its scores, or with no targets its classes."""
        return self.figures["scores"] or {"classes": self.figures["classes"]}

    def reaches(self, limit: "AuditRow") -> bool:
        return self.is_decided and all(self.shortfall(limit, name) <= 0 for name in limit.measures)

    def shortfall(self, limit: "AuditRow", name: str) -> float:
        reached, best = self.measures[name], limit.measures[name]
        if math.isclose(reached, best, rel_tol=1e-12):
            return 0
        return reached - best if name in ("best_mae", "best_rmse") else best - reached


@dataclass(frozen=True)
class Audit:
    items: int
    rows: Sequence[AuditRow]
    """The first is that of isomorphism."""

    @property
    def headline(self) -> str:
        """The one column that the sentence and the picture go by."""
        return next((name for name in _HEADLINES if name in self._scores()), "classes")

    def table(self) -> Table:
        scores = self._scores()
        return Table(with_layers_last([self._row(row, scores) for row in self.rows]), caption=self.conclusion())

    def conclusion(self) -> str:
        limit, *others = self.rows
        if not limit.is_decided:
            return f"Isomorphism is undecided, so no row is known to be the best possible; {CAVEAT}."
        tests = [row for row in others if not row.is_model]
        clauses = [self._about_tests(tests)] if tests else []
        clauses += [self._about_model(row) for row in others if row.is_model]
        start = f"Isomorphism allows {self._figure(limit)}"
        return "; ".join([start, *clauses, CAVEAT]) + "."

    def _scores(self) -> list[str]:
        return [name for name in _SCORES if any(name in row.figures.get("scores", ()) for row in self.rows)]

    def _row(self, row: AuditRow, scores: Sequence[str]) -> Row:
        figures = row.figures
        return {
            "test": row.test.name if row.test else ISOMORPHISM,
            "line_graph": row.chain.line_graphs,
            "rounds": row.rounds,
            "cost": layer_cost(row.test, row.chain).text if row.test else "",
            "items": self.items,
            "classes": figures.get("classes"),
            "failures": figures.get("failures"),
            **{name: shown(name, figures["scores"][name]) if row.is_decided else None for name in scores},
            "evidence": figures.get("evidence"),
            "note": figures.get("note", "") if row.is_decided else f"undecided: {figures['note']}",
            **row.chain.column,
            **({"confirmed": figures["confirmed"]} if "confirmed" in figures else {}),
            **row.depth.columns,
        }

    def _about_tests(self, rows: Sequence[AuditRow]) -> str:
        def expense(row: AuditRow) -> tuple[int, float]:
            assert row.test
            return layer_cost(row.test, row.chain).rank, math.inf if row.rounds is None else row.rounds

        limit, decided = self.rows[0], sorted((row for row in rows if row.is_decided), key=expense)
        noun = "row" if len(decided) == len(rows) else "decided row"
        if not decided:
            return "no test was decided"
        if enough := [row for row in decided if row.reaches(limit)]:
            return f"the cheapest {noun} that equals it is {_with_depth(enough[0])}"
        nearest = min(decided, key=lambda row: row.shortfall(limit, self.headline))
        figure = self._figure(nearest, self._first_gap(nearest)[0])
        return f"no {noun} equals it, and the nearest is {_with_depth(nearest)}, with {figure}"

    def _about_model(self, row: AuditRow) -> str:
        if failed := row.figures.get("failed_graphs"):
            return f"{row.name} has no score, since it failed on {counted(failed, 'graph')}"
        if not row.is_decided:
            return f"{row.name} is undecided"
        bound = "the bound for the weights" if row.figures["evidence"] == "trained" else "the ceiling"
        subject = f"{bound} of {row.name}"
        name, gap = self._first_gap(row)
        if gap < 0:
            return f"{subject} passes it, with {self._figure(row, name)}, as it tells isomorphic items apart"
        if gap > 0:
            amount = f"{gap:,}" if name == "classes" else f"{gap:.3g}"
            return f"{subject} stays {amount} short of it, with {self._figure(row, name)}"
        return f"{subject} equals it"

    def _first_gap(self, row: AuditRow) -> tuple[str, float]:
        """A measure in which the row differs from isomorphism, if any, and how far it falls short there."""
        limit = self.rows[0]
        gaps = ((name, row.shortfall(limit, name)) for name in (self.headline, *limit.measures))
        return next(((name, gap) for name, gap in gaps if gap), (self.headline, 0))

    def _figure(self, row: AuditRow, name: str = "") -> str:
        name = name or self.headline
        if name == "classes":
            return f"{row.measures[name]:,} class{'' if row.measures[name] == 1 else 'es'}"
        return f"{name} {shown(name, row.measures[name])}"


def with_layers_last(rows: Sequence[Row]) -> list[Row]:
    """If some rows have a model's layers, all get that column, as their last."""
    if not any("layers" in row for row in rows):
        return list(rows)
    blank_row = {column: None for row in rows for column in row if column != "layers"} | {"layers": None}
    return [blank_row | row for row in rows]


def _with_depth(row: AuditRow) -> str:
    return row.name if row.rounds is None else f"{row.name} at {counted(row.rounds, 'round')}"


class LayerCost(NamedTuple):
    rank: int
    text: str


def layer_cost(test: Test, chain: Chain) -> LayerCost:
    """Blank and last for a user's code, and for a test whose cost depends on what the graphs contain."""
    known = (LayerCost(rank, text) for rank, (text, names) in enumerate(_COSTS) if test.method.name in names)
    cost = LayerCost(len(_COSTS), "") if test.method.code else next(known, LayerCost(len(_COSTS), ""))
    if test.method.name == "k-wl" and not test.method.code:
        cost = cost._replace(text=f"n^{test.number}")
    if not chain.changes_graphs:
        return cost
    if cost.rank == 0 and chain.notation == "L(G)":
        return LayerCost(_ON_LINE_GRAPH, _COSTS[_ON_LINE_GRAPH][0])
    return LayerCost(
        cost.rank + len(_COSTS) * max(chain.line_graphs, 1), cost.text and f"{cost.text} of {chain.notation}"
    )


def draw_audit(audit: Audit) -> "Figure":
    """The score against the depth, with a line for each test. Isomorphism and models have no rounds, and are level."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    measure = audit.headline
    decided = [row for row in audit.rows if row.is_decided]
    deepest = max([1, *(row.rounds or 0 for row in decided)])
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.add_subplot()
    lines, names = [], []
    for (name, group), marker in zip(groupby(decided, key=lambda row: row.name), cycle(_MARKERS), strict=False):
        rows = list(group)
        last = rows[-1].measures[measure]
        if rows[0].test is None:
            lines.append(axes.axhline(last, color="black", linewidth=2, zorder=1))
        elif rows[0].is_model:
            lines += axes.plot([0, deepest], [last, last], linestyle="--")
        else:
            points = {deepest if row.rounds is None else row.rounds: row.measures[measure] for row in rows}
            shape = marker if deepest <= _MOST_MARKED_ROUNDS else ""
            lines += axes.plot(list(points), list(points.values()), marker=shape, fillstyle="none")
        names.append(name.replace("$", r"\$"))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="rounds", ylabel=measure)
    axes.set_title(f"{audit.items:,} items; {CAVEAT}", fontsize=9)
    figure.legend(lines, names, loc="outside right center", frameon=False)
    return figure
