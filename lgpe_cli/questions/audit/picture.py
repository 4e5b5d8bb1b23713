"""The score against the depth, with a line for each test, under the line of isomorphism."""

from itertools import cycle, groupby

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lgpe_cli.questions.audit.rows import CAVEAT, Audit

_MARKERS = "osD^vP<X>"
_MOST_MARKED_ROUNDS = 30


def draw_audit(audit: Audit) -> Figure:
    """A model has no rounds, and so is a level line."""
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
