"""Tables in every output format. Text from a user's file stays text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lgpe_cli.output.latex import tabular
from lgpe_cli.support.errors import InputError, unknown

Row = dict[str, Any]

_YES_NO = {True: "yes", False: "no"}
_NUMBER_CELL = re.compile(r"(≥ )?-?[\d.]+(–\d+)?( [?±].*| \(\d+ undecided\))?")


@dataclass(frozen=True)
class Table:
    """`shown` is the layout for the terminal, Markdown and LaTeX, where it differs from that for CSV, TSV and JSON."""

    rows: Sequence[Row]
    shown: Sequence[Row] | None = None
    caption: str = ""
    columns: Sequence[str] = ()
    """The heading of a table that may have no rows."""


def tally_parts(rows: Iterable[Row], keys: Sequence[str], tally: Callable[[Sequence[Row]], Row]) -> list[Row]:
    """Sum up the pairs' rows for each value of `keys`: by named part, and then as the part `total`."""
    cases: dict[tuple[Any, ...], dict[str, list[Row]]] = {}
    for row in rows:
        cases.setdefault(tuple(row[key] for key in keys), {}).setdefault(row["part"], []).append(row)
    table = []
    for case, parts in cases.items():
        everything = [row for own in parts.values() for row in own]
        for part, own in [*((part, own) for part, own in parts.items() if part), ("total", everything)]:
            table.append(dict(zip(keys, case, strict=True)) | {"part": part} | tally(own))
    return table


def by_part(rows: Iterable[Row], keys: Sequence[str], cell: Callable[[Row], Any]) -> list[Row]:
    """Turn counts into a row for each value of `keys` and a column for each part, headed by its number of pairs."""
    wide: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        own = wide.setdefault(tuple(row[key] for key in keys), {key: row[key] for key in keys})
        own[f"{row['part']} ({row['pairs']})"] = cell(row)
    return list(wide.values())


def render(table: Table, format: str) -> str:
    return FORMATS[format](*_grid(table, for_people=format not in _FOR_PROGRAMS))


def choose_format(given: str | None, out: Path | None) -> str:
    """The format that was asked for, or else the one that the extension names; the plain table if it names none."""
    if given is not None:
        if given.lower() not in FORMATS:
            raise unknown("format", given, FORMATS)
        return given.lower()
    extension = out.suffix.lower() if out else ""
    if extension in _FOREIGN_EXTENSIONS:
        raise InputError(f"{out}: lgpe writes no table as {extension}; choose from: {', '.join(_EXTENSIONS)}, .txt")
    return _EXTENSIONS.get(extension, "table")


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = "", separator: str = ",") -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_inert(value) if isinstance(value, str) else _text(value) for value in row] for row in rows)
    return stream.getvalue()


def markdown_text(value: Any) -> str:
    text = _printable(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", lambda match: "\\" + match[0], text)


def unguarded(text: str) -> str:
    """A cell of our CSV files without the apostrophe that kept a spreadsheet from running it."""
    return text[1:] if text.startswith("'") and _inert(text[1:]) == text else text


def rich_table(table: Table) -> Any:
    return _rich(*_grid(table, for_people=True))


def _grid(table: Table, for_people: bool) -> tuple[list[str], list[list[Any]], str]:
    rows = table.shown if for_people and table.shown is not None else table.rows
    columns = list(dict.fromkeys(column for row in rows for column in row)) or list(table.columns)
    return columns, [[row.get(column) for column in columns] for row in rows], table.caption


def _text(value: Any) -> str:
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    formula = re.match(r"\s*[=+\-@]|[\t\r]", text) and not re.fullmatch(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?", text)
    return f"'{text}" if formula else text


def _printable(value: Any) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], _text(value))


def _is_number(rows: list[list[Any]], i: int) -> bool:
    return all(row[i] is None or _NUMBER_CELL.fullmatch(_text(row[i])) for row in rows)


def _json(columns: list[str], rows: list[list[Any]], caption: str) -> str:
    lines = (json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False, default=str) for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _markdown(columns: list[str], rows: list[list[Any]], caption: str) -> str:
    rule = ["---:" if _is_number(rows, i) else "---" for i in range(len(columns))]
    lines = [list(map(markdown_text, columns)), rule, *(list(map(markdown_text, row)) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + (f"\n{markdown_text(caption)}\n" if caption else "")


def _latex(columns: list[str], rows: list[list[Any]], caption: str) -> str:
    filled = [i for i in range(len(columns)) if any(_text(row[i]) for row in rows)] or range(len(columns))
    cells = [[_YES_NO[row[i]] if isinstance(row[i], bool) else _printable(row[i]) for i in filled] for row in rows]
    numbers = [_is_number(rows, i) for i in filled]
    return tabular([_printable(columns[i]) for i in filled], cells, numbers, _printable(caption))


def _rich(columns: list[str], rows: list[list[Any]], caption: str) -> Any:
    from rich import box
    from rich.console import Group
    from rich.table import Table as RichTable
    from rich.text import Text

    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, column in enumerate(columns):
        heading = Text(_printable(column).replace(" (", "\n("))
        table.add_column(heading, justify="right" if _is_number(rows, i) else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable(value)) for value in row))
    return Group(table, Text(_printable(caption))) if caption else table


def _plain(columns: list[str], rows: list[list[Any]], caption: str) -> str:
    from rich.console import Console

    stream = io.StringIO()
    Console(file=stream, width=10_000, color_system=None).print(_rich(columns, rows, caption))
    return "".join(line.rstrip() + "\n" for line in stream.getvalue().splitlines())


FORMATS: dict[str, Callable[[list[str], list[list[Any]], str], str]] = {
    "table": _plain,
    "csv": csv_text,
    "tsv": partial(csv_text, separator="\t"),
    "markdown": _markdown,
    "latex": _latex,
    "json": _json,
}
_FOR_PROGRAMS = ("csv", "tsv", "json")
_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
    ".json": "json",
}
_FOREIGN_EXTENSIONS = (
    *(".xlsx", ".xls", ".ods", ".docx", ".html", ".htm", ".xml", ".yaml", ".yml", ".jsonl", ".ndjson"),
    *(".npy", ".npz", ".parquet", ".feather", ".h5", ".hdf5", ".mat", ".pkl", ".pickle", ".pt", ".sqlite", ".db"),
    *(".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gz", ".bz2", ".xz", ".zst", ".zip"),
)
"""These promise a format that other programs would fail to find in the file."""
