"""An audit as a picture. Scores pile up at the top, so each test has a panel of its own, and no line hides another."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from lgpe_cli.formats.notes import counted
from lgpe_cli.questions.audit.report import Audit, AuditRow
from lgpe_cli.questions.census.scores import ERRORS, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ACROSS = 4
_PANEL_INCHES = (2.7, 2.3)
_LEAST_WIDTH_INCHES = 7.5
_CHARACTERS_PER_INCH = 13.5
_LINES_PER_INCH = 6
_LONGEST_TITLE = 700
_MOST_MARKED_ROUNDS = 15
_BLUE, _ORANGE = "#0072B2", "#E69F00"
_SCORE: dict[str, Any] = {"color": _BLUE, "linewidth": 1.3, "markersize": 5, "zorder": 3}
_SHUFFLED: dict[str, Any] = {"color": _ORANGE, "alpha": 0.4, "linewidth": 6, "solid_capstyle": "round", "zorder": 1}
_LIMIT: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": "--", "zorder": 2}
_BLIND: dict[str, Any] = {"color": "grey", "linewidth": 1, "linestyle": ":", "zorder": 2}


def draw_audit(audit: Audit) -> "Figure":
    """The score against the depth, under the audit's sentence.

    The axis reaches to the score of one answer for all, so that a small difference looks small.
    """
    from matplotlib.figure import Figure

    panels = [list(rows) for _, rows in groupby(audit.rows[1:], key=lambda row: row.name)] or [list(audit.rows)]
    down = -(-len(panels) // _MOST_ACROSS)
    across = -(-len(panels) // down)
    width = max(_LEAST_WIDTH_INCHES, across * _PANEL_INCHES[0])
    title = textwrap.wrap(textwrap.shorten(audit.conclusion(), _LONGEST_TITLE), int(width * _CHARACTERS_PER_INCH))
    height = down * _PANEL_INCHES[1] + len(title) / _LINES_PER_INCH + 1
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle("\n".join(title), fontsize=9.5, parse_math=False, x=0.01, ha="left")
    deepest = max([1, *(row.rounds or 0 for row in audit.rows)])
    for i, rows in enumerate(panels):
        axes = figure.add_subplot(down, across, i + 1, sharey=figure.axes[0] if i else None)
        _draw_panel(axes, audit, rows, deepest)
        if i % across:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(audit.headline + (" (less is better)" if audit.headline in ERRORS else ""))
    legend = _legend(audit)
    columns = len(legend) if width > _LEAST_WIDTH_INCHES + 1 else 3
    figure.legend(handles=legend, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)
    return figure


def _draw_panel(axes: "Axes", audit: Audit, rows: Sequence[AuditRow], deepest: int) -> None:
    from matplotlib.ticker import MaxNLocator

    limit, measure, has_rounds = audit.rows[0], audit.headline, rows[0].test is not None and not rows[0].is_model
    kind = [rows[0].kind_of_bound] if rows[0].is_model and rows[0].is_decided else []
    axes.set_title("\n".join([rows[0].name, *kind, _outcome(audit, rows)]), fontsize=9, parse_math=False)
    axes.set_xlim(-0.06 * deepest, 1.06 * deepest)
    if has_rounds:
        axes.set_xlabel("rounds")
        axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True))
    else:
        axes.set_xticks([])
    axes.axhline(audit.blind_scores.get(measure, 1), **_BLIND)
    if limit.is_decided:
        axes.axhline(limit.measures[measure], **_LIMIT)
    # A stable row holds to the end of the axis, and a model's row all along it.
    by_depth = {deepest if row.rounds is None else row.rounds: row for row in rows if row.is_decided}
    if by_depth and not has_rounds:
        by_depth = {0: rows[0]} | by_depth
    axes.plot(list(by_depth), [row.measures[measure] for row in by_depth.values()], **_SCORE)
    if audit.blind_scores:
        lone_marker = "o" if len(by_depth) == 1 else ""
        axes.plot(
            list(by_depth),
            [row.figures["shuffled"] for row in by_depth.values()],
            marker=lone_marker,
            ms=11,
            **_SHUFFLED,
        )
    marked = [row for row in rows if row.is_decided and row.rounds is not None]
    for row in marked[:: -(-len(marked) // _MOST_MARKED_ROUNDS)] if marked else ():
        fill = _BLUE if limit.is_decided and row.shortfall(limit, measure) <= 0 else "white"
        axes.plot([row.rounds or 0], [row.measures[measure]], marker="o", markerfacecolor=fill, **_SCORE)


def _outcome(audit: Audit, rows: Sequence[AuditRow]) -> str:
    """What is too fine to read from the line: whether, and from where, it equals isomorphism."""
    limit, decided = audit.rows[0], [row for row in rows if row.is_decided]
    if not decided:
        return "no score" if rows[0].figures.get("failed_graphs") else "undecided"
    for row in decided if limit.is_decided else ():
        if (gap := row.shortfall(limit, audit.headline)) <= 0:
            verb = "passes" if gap < 0 else "equals"
            return f"{verb} isomorphism" + ("" if row.rounds is None else f" at {counted(row.rounds, 'round')}")
    last = f"{shown(audit.headline, decided[-1].measures[audit.headline]):,}"
    if not rows[-1].is_decided:
        return f"reaches {last}, then undecided"
    return f"{'stays short, at' if limit.is_decided and decided[-1].rounds is None else 'reaches'} {last}"


def _legend(audit: Audit) -> list[Any]:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], marker="o", markerfacecolor="white", label="bound", **_SCORE)]
    if audit.rows[0].is_decided:
        handles.append(Line2D([], [], marker="o", label="bound that equals isomorphism", **_SCORE))
        handles.append(Line2D([], [], label="isomorphism", **_LIMIT))
    if audit.blind_scores:
        handles.append(Line2D([], [], label="bound with shuffled targets", **_SHUFFLED))
    return [*handles, Line2D([], [], label="one answer for all", **_BLIND)]
