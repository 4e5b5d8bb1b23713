"""A command's table as a `DataFrame`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas

from lgpe_cli.output.notebook import html_result, html_table, plain_result, plain_table
from lgpe_cli.output.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 120
_END_ROWS = 5
"""A longer table shows so many at each end."""
_LARGEST = 2**63 - 1


@dataclass(frozen=True)
class _Layout:
    """How the command shows a frame, which is true for as long as the frame equals `data`."""

    table: Table
    data: pandas.DataFrame


class Frame(pandas.DataFrame):
    """A `DataFrame` with the columns of the command's CSV, which shows itself as the command does.

    Under the table stand its caption, the `attrs["notes"]` and any `figure`. What is derived from it is a plain
    `DataFrame`.
    """

    _metadata = ["figure", "_caption", "_layout"]  # noqa: RUF012 (pandas declares it so)
    figure: "Figure | None" = None
    _caption: str = ""
    _layout: _Layout | None = None

    def __repr__(self) -> str:
        table = self._for_people()
        return plain_result(super().__repr__() if table is None else plain_table(table), self._lines_under(table))

    def _repr_html_(self) -> str | None:
        table = self._for_people()
        html = super()._repr_html_() if table is None else html_table(table)
        return html and html_result(html, self._lines_under(table), self.figure)

    def _for_people(self) -> Table | None:
        return self._layout.table if self._layout and self.equals(self._layout.data) else None

    def _lines_under(self, table: Table | None) -> list[str]:
        lines = list(self.attrs.get("notes", ()))
        if table is None:
            return [self._caption, *lines] if self._caption else lines
        if table.shown is not None and {name for row in table.shown for name in row} != set(self.columns):
            lines.append(f"[as a DataFrame it has the columns {', '.join(self.columns)}]")
        return lines


def frame_of(table: Table, types: Mapping[str, str], figure: "Figure | None") -> Frame:
    names = list(dict.fromkeys(name for row in table.rows for name in row)) or table.columns
    frame = Frame({name: _column([row.get(name) for row in table.rows], types.get(name)) for name in names})
    frame.figure = figure
    frame._caption = table.caption
    frame._layout = _Layout(_abridged(table), frame.copy())
    return frame


def _abridged(table: Table) -> Table:
    """Unlike pandas, it leaves no column out."""
    shown = table.rows if table.shown is None else table.shown
    if len(shown) <= _MOST_ROWS:
        return table
    ends = [*shown[:_END_ROWS], dict.fromkeys(shown[0], "..."), *shown[-_END_ROWS:]]
    return replace(table, rows=(), shown=ends, caption=f"{len(shown):,} rows. {table.caption}".rstrip())


def _column(values: list[Any], dtype: str | None) -> Any:
    """Left to pandas, a gap would turn whole numbers into floats, and verdicts into objects."""
    kinds = set(map(type, values))
    if int in kinds and any(type(value) is int and abs(value) > _LARGEST for value in values):
        dtype = "object"
    elif kinds == {int, type(None)}:
        dtype = "Int64"
    elif kinds == {bool, type(None)}:
        dtype = "boolean"
    return values if values and dtype is None else pandas.Series(values, dtype=dtype)
