"""Tables in every output format. Text from a user's file stays text in each."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from operator import add
from pathlib import Path
from typing import Any

from lgpe_cli.output.blocks import column_blocks, shared_out
from lgpe_cli.output.latex import tabular
from lgpe_cli.support.errors import InputError, unknown

Row = dict[str, Any]

LINE_WIDTH = 100
"""Of a plain table that goes to a pipe, a file or a notebook. A terminal has a width of its own."""
_GAP = 2
_NARROWEST_TEXT = 24
"""A column of longer cells may wrap, down to this width."""
_YES_NO = {True: "yes", False: "no"}
_NUMBER_CELL = re.compile(r"(≥ )?-?[\d.]+(e[-+]\d+)?(–\d+)?( [?±].*| \(\d+ undecided\))?")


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


def for_terminal(table: Table, line_width: int) -> str:
    return _plain(*_grid(table, for_people=True), line_width)


def is_number_cell(value: Any) -> bool:
    """Whether a cell is aligned as numbers are."""
    return bool(_NUMBER_CELL.fullmatch(_text(value)))


def without_empty_columns(rows: Sequence[Row]) -> list[Row]:
    filled = {column for row in rows for column, value in row.items() if _text(value)}
    return [{column: value for column, value in row.items() if column in filled} for row in rows]


def with_columns_last(rows: Sequence[Row], last: Sequence[str]) -> list[Row]:
    """Those of the columns `last` that some row has stand at the end of every row, in this order."""
    columns = dict.fromkeys(column for row in rows for column in row)
    order = [column for column in columns if column not in last] + [column for column in last if column in columns]
    return list(rows) if columns.keys().isdisjoint(last) else [dict.fromkeys(order) | row for row in rows]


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
    return all(row[i] is None or is_number_cell(row[i]) for row in rows)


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


def _plain(columns: list[str], rows: list[list[Any]], caption: str, line_width: int = LINE_WIDTH) -> str:
    """A table that is wider than a line wraps its long cells, then its headings, and then goes on in another block."""
    from rich.cells import cell_len

    headings = [_printable(column).replace(" (", "\n(") for column in columns]
    cells = [list(map(_printable, row)) for row in rows]
    cell_widths = [max((cell_len(row[i]) for row in cells), default=0) for i in range(len(columns))]

    def widths_for(headings: Sequence[str], longest_cell: float) -> list[int]:
        heading_widths = (max(map(cell_len, heading.split("\n"))) for heading in headings)
        return [int(max(1, min(max(pair), longest_cell))) for pair in zip(heading_widths, cell_widths, strict=True)]

    room = line_width + _GAP  # The last column has no gap after it.
    if sum(width + _GAP for width in widths_for(headings, _NARROWEST_TEXT)) > room:
        headings = list(map(_broken_heading, headings, cell_widths))
    least, most = widths_for(headings, _NARROWEST_TEXT), widths_for(headings, line_width)
    blocks = []
    for block in column_blocks(cells, [width + _GAP for width in least], room):
        widths = shared_out([least[i] for i in block], [most[i] for i in block], room - _GAP * len(block))
        are_numbers = [_is_number(rows, i) for i in block]
        lines = _lines_of_row([headings[i] for i in block], widths, are_numbers, at_bottom=True)
        lines.append("─" * (sum(widths) + _GAP * (len(widths) - 1)))
        for row in cells:
            lines += _lines_of_row([row[i] for i in block], widths, are_numbers)
        blocks.append("".join(f"{line}\n" for line in lines))
    caption_lines = _wrapped(_printable(caption), line_width) if caption else []
    return "\n".join(blocks) + "".join(f"{line}\n" for line in caption_lines)


def _lines_of_row(cells: list[str], widths: list[int], are_numbers: list[bool], at_bottom: bool = False) -> list[str]:
    """Numbers stand at the right of their column. A cell with fewer lines than others stands at the top or bottom."""
    from rich.cells import cell_len

    wrapped = list(map(_wrapped, cells, widths))
    height = max(map(len, wrapped), default=0)
    columns = []
    for lines, width, is_number in zip(wrapped, widths, are_numbers, strict=True):
        blank = [""] * (height - len(lines))
        lines = blank + lines if at_bottom else lines + blank
        margins = [" " * (width - cell_len(line)) for line in lines]
        columns.append(list(map(add, margins, lines) if is_number else map(add, lines, margins)))
    return [(" " * _GAP).join(parts).rstrip() for parts in zip(*columns, strict=True)]


def _wrapped(text: str, width: int) -> list[str]:
    if len(text) <= width and text.isascii() and "\n" not in text:
        return [text]
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(_console(), width, overflow="fold")]


@cache
def _console() -> Any:
    from rich.console import Console

    return Console(file=io.StringIO(), force_jupyter=False)


def _broken_heading(heading: str, width: int) -> str:
    """On several lines, where it is wider than its cells. An underscore stays at the end of its line."""
    words = re.findall(r"\(.*\)|[^\s_]*_|[^\s_]+", heading)
    return "\n".join(words) if max(map(len, heading.split("\n"))) > width else heading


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
