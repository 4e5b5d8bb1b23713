"""What an audit found, as a table and a sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.layout import laid_out
from lgpe_cli.questions.census.leaks import NOT_RULED_OUT
from lgpe_cli.questions.census.scores import ERRORS, SCORES, headline_of, shown
from lgpe_cli.questions.plan import Depth
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.method import Test

RowFigures = dict[str, Any]
"""The `evidence`, and either a `note` on why nothing is decided, or else the numbers.

Those are `classes`, `failures`, `scores`, `shuffled` and `seen`.
"""

ISOMORPHISM = "isomorphism"
CAVEAT = "these are bounds on fitting the data, and say nothing of generalising"
_SAID_ELSEWHERE = ("line_graph", "transform", "layers", "items")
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
_NEAR = 0.9
"""Shuffled targets come near a score if they get this share of its gain over one answer for all items."""
_KINDS_OF_BOUND = {"trained": "the bound for the weights", "numeric": "the numeric estimate of the ceiling"}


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
    def kind_of_bound(self) -> str:
        """What a model's row is."""
        return _KINDS_OF_BOUND.get(self.figures.get("evidence", ""), "the ceiling")

    @property
    def measures(self) -> dict[str, float]:
        """What it is judged by: its scores, or with no targets its classes."""
        return self.figures["scores"] or {"classes": self.figures["classes"]}

    def is_stable_repeat_of(self, above: "AuditRow | None") -> bool:
        return above is not None and self.rounds is None and (self.name, self.figures) == (above.name, above.figures)

    def reaches(self, limit: "AuditRow") -> bool:
        return self.is_decided and all(self.shortfall(limit, name) <= 0 for name in limit.measures)

    def shortfall(self, limit: "AuditRow", name: str) -> float:
        reached, best = self.measures[name], limit.measures[name]
        if math.isclose(reached, best, rel_tol=1e-12):
            return 0
        return reached - best if name in ERRORS else best - reached


@dataclass(frozen=True)
class Audit:
    items: int
    """How many are scored: the test items, or without a split all."""
    level: Level
    is_split: bool
    rows: Sequence[AuditRow]
    """The first is that of isomorphism."""
    leak: str
    """A sentence, if there is a leak."""
    blind_scores: dict[str, float]
    """The best scores of one answer for all items."""

    @property
    def headline(self) -> str:
        """The one column that the sentence and the picture go by."""
        return headline_of(self.blind_scores) or "classes"

    def table(self) -> Table:
        """For people, a row's name has its transforms and layers, and the sentence the number of items."""
        scores = [name for name in SCORES if name in self.blind_scores]
        rows = with_layers_last([self._row(row, scores) for row in self.rows])
        for_people = [
            {column: value for column, value in cells.items() if column not in _SAID_ELSEWHERE} | {"test": row.name}
            for above, row, cells in zip([None, *self.rows], self.rows, rows, strict=False)
            if not row.is_stable_repeat_of(above)
        ]
        return laid_out(Table(rows, for_people, self.conclusion()))

    def conclusion(self) -> str:
        """Any leak, and then one sentence, whose clauses end with semicolons."""
        limit, *others = self.rows
        if limit.is_decided:
            tests = [row for row in others if not row.is_model]
            clauses = [f"Isomorphism allows {self._figure(limit)} on {self.scope}{self._aside_on_shuffles(limit)}"]
            clauses += self._about_tests(tests) if tests else []
            clauses += [self._about_model(row) for row in others if row.is_model]
        else:
            clauses = [f"Isomorphism is undecided, so no row is known to be the best possible on {self.scope}"]
            clauses += [NOT_RULED_OUT] if self.is_split and self.level is Level.GRAPH else []
            clauses += [self._about_model(row) for row in others if row.is_model and not row.is_decided]
        if self.blind_scores and not self.is_split:
            clauses.append("pooled scores do not bound a test split")
        return f"{self.leak} {'; '.join([*clauses, CAVEAT])}.".lstrip()

    @property
    def scope(self) -> str:
        """The items that the rows are about."""
        if self.is_split:
            return f"the {counted(self.items, f'test {self.level}')}"
        return f"all {counted(self.items, self.level)} pooled"

    def _aside_on_shuffles(self, row: AuditRow) -> str:
        shuffled = row.figures["shuffled"]
        return "" if shuffled is None else f" ({shown(self.headline, shuffled)} with shuffled targets)"

    def _about_shuffles(self, row: AuditRow) -> list[str]:
        """A score says little if shuffled targets come near it."""
        if (shuffled := row.figures["shuffled"]) is None:
            return []
        blind, score = self.blind_scores[self.headline], row.measures[self.headline]
        clause = f"that row allows {self.headline} {shown(self.headline, shuffled)} with shuffled targets"
        if math.isclose(score, blind) or abs(shuffled - blind) < _NEAR * abs(score - blind):
            return [clause]
        return [f"{clause}, so its score mostly says that the {self.level}s differ, and ranks no models"]

    def _row(self, row: AuditRow, scores: Sequence[str]) -> Row:
        figures, shuffled = row.figures, row.figures.get("shuffled")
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
            **({"shuffled": None if shuffled is None else shown(self.headline, shuffled)} if scores else {}),
            **({"seen": figures.get("seen")} if self.is_split else {}),
        }

    def _about_tests(self, rows: Sequence[AuditRow]) -> list[str]:
        def expense(row: AuditRow) -> tuple[int, float]:
            assert row.test
            return layer_cost(row.test, row.chain).rank, math.inf if row.rounds is None else row.rounds

        limit, decided = self.rows[0], sorted((row for row in rows if row.is_decided), key=expense)
        noun = "test" if len(decided) == len(rows) else "decided test"
        if not decided:
            return ["no test was decided"]
        if enough := [row for row in decided if row.reaches(limit)]:
            clauses = [f"the cheapest {noun} that equals it is {_with_depth(enough[0])}"]
            clauses += self._about_shuffles(enough[0])
            cheapest = next(row for row in decided if row.shortfall(limit, self.headline) <= 0)
            if cheapest is not enough[0]:
                clauses.append(f"in {self.headline} alone, {_with_depth(cheapest)} already equals isomorphism")
            return clauses
        nearest = min(decided, key=lambda row: row.shortfall(limit, self.headline))
        figure = self._figure(nearest, self._first_gap(nearest)[0])
        depths = [row.rounds for row in rows if row.rounds is not None]
        within = f" within {counted(max(depths), 'round')}" if len(depths) == len(rows) else ""
        clause = f"no {noun} here equals it{within}, and the nearest is {_with_depth(nearest)}, with {figure}"
        return [clause, *self._about_shuffles(nearest)]

    def _about_model(self, row: AuditRow) -> str:
        if row.figures.get("failed_graphs"):
            return f"{row.name} has no score: it {row.figures['note']}"
        if not row.is_decided:
            return f"{row.name} is undecided"
        subject = f"{row.kind_of_bound} of {row.name}"
        name, gap = self._first_gap(row)
        figure = self._figure(row, name) + (self._aside_on_shuffles(row) if name == self.headline else "")
        if gap < 0:
            who = "it" if row.figures.get("confirmed") == row.figures["classes"] else "its exact run"
            return f"{subject} passes isomorphism, with {figure}, as {who} tells isomorphic items apart"
        if gap > 0:
            amount = f"{gap:,}" if name == "classes" else f"{gap:.3g}"
            return f"{subject} stays {amount} short of isomorphism, with {figure}"
        return f"{subject} equals isomorphism"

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
    name = "ψ+adj-wl" if test.method.name == "1-wl" and test.stack else test.method.name
    known = (LayerCost(rank, text) for rank, (text, names) in enumerate(_COSTS) if name in names)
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
