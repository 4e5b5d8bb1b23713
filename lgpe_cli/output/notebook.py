"""A result as a notebook shows it, and as `print` does. Text from a user's file stays text."""

import base64
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING, Any

from lgpe_cli.output.tables import Table, is_number_cell, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_MATHS = "tex2jax_ignore mathjax_ignore"
"""Without these classes, Jupyter typesets whatever stands between two dollar signs."""


def plain_table(table: Table) -> str:
    """The table and its caption, as the command prints them."""
    return render(table, "table").rstrip("\n")


def html_table(table: Table) -> str:
    """The table in its layout for people, and its caption."""
    rows = table.rows if table.shown is None else table.shown
    columns = list(dict.fromkeys(column for row in rows for column in row)) or table.columns
    head = "".join(_cell("th", column) for column in columns)
    body = "".join(f"<tr>{''.join(_cell('td', row.get(column)) for column in columns)}</tr>\n" for row in rows)
    caption = f"<p>{escape(table.caption)}</p>" if table.caption else ""
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>\n{caption}"


def plain_result(table: str, notes: Iterable[str]) -> str:
    """The notes go under the table, each on one line. No control character reaches the terminal."""
    lines = [*table.split("\n"), *notes]
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)


def html_result(table: str, notes: Iterable[str], figure: "Figure | None" = None) -> str:
    """`table` is HTML already. The notes and any figure go under it."""
    parts = [table, *(f"<div><small>{escape(note)}</small></div>" for note in notes)]
    if figure is not None:
        from lgpe_cli.output.pictures import image

        parts.append(f'<img alt="plot" src="data:image/png;base64,{base64.b64encode(image(figure, "png")).decode()}">')
    return "\n".join([f'<div class="{_NO_MATHS}">', *parts, "</div>"])


def _cell(tag: str, value: Any) -> str:
    text = "" if value is None else str(value)
    side = "right" if is_number_cell(value) else "left"
    return f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>'
