"""The table of a census or an audit, as programs and as people get it."""

from collections.abc import Sequence
from dataclasses import replace

from lgpe_cli.output.tables import Row, Table, with_columns_last, without_empty_columns
from lgpe_cli.questions.census.scores import ERRORS, SCORES, headline_of

_LAST_COLUMNS = ("shuffled", "seen", "splits")


def laid_out(table: Table) -> Table:
    """Programs keep every column. People get those that say something, with four digits."""
    shown = table.rows if table.shown is None else table.shown
    return replace(table, rows=with_columns_last(table.rows, _LAST_COLUMNS), shown=rows_for_people(shown))


def rows_for_people(rows: Sequence[Row]) -> list[Row]:
    rows = without_empty_columns(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    headline = headline_of(columns)
    if headline == "best_auc":  # The errors of a target with two values say no more than its accuracy does.
        columns = [column for column in columns if column not in ERRORS]
    if not any(row.get("line_graph") for row in rows):
        columns = [column for column in columns if column != "line_graph"]
    for column, neighbour in (("shuffled", headline), ("seen", "failures")):
        if column in columns and neighbour in columns:
            columns.remove(column)
            columns.insert(columns.index(neighbour) + 1, column)
    return [{column: _cell(row.get(column), column, headline) for column in columns} for row in rows]


def four_digits(name: str, score: float) -> str:
    """A share to four places, or an error to four digits.

    >>> four_digits("best_auc", 0.5), four_digits("best_mae", 0.001483156), four_digits("best_rmse", 12345.6)
    ('0.5000', '0.001483', '12350')
    """
    return f"{float(f'{score:.4g}'):g}" if name in ERRORS else f"{score:.4f}"


def _cell(value: object, column: str, headline: str | None) -> object:
    name = headline if column == "shuffled" else column
    return four_digits(name, value) if name in SCORES and isinstance(value, float) else value
