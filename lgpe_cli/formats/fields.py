"""Splitting lines of text into rows of fields."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.errors import InputError

SPACES = " "
SAMPLE_ROWS = 10_000
"""Enough rows to see what the names in a column look like."""
DELIMITERS = ("\t", ";", ",", "|")
DECIMAL_COMMA = re.compile(r"-?[0-9]+,(?![0-9]{3}$)[0-9]+|-?(0|[0-9]{4,}),[0-9]+")
_QUOTED = re.compile(r'"[^"]*"')
# Two numbers, or two words and a number with a decimal comma, with only white space between them.
_SPACED = re.compile(r"[0-9]+(,[0-9]+)* +[0-9]+(,[0-9]+)*(\s|$)|[^\s,;]+ +[^\s,;]+ +-?[0-9]+,[0-9]+$")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Rows:
    """Row i stands on line `numbers[i]`, and has `sizes[i]` fields from `cells[starts[i]]` on.

    Empty fields at the end of a row are not counted. The last of the `cells` is empty, and stands in for them.
    """

    source: str
    delimiter: str
    cells: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, part: slice | np.ndarray) -> Rows:
        return replace(self, numbers=self.numbers[part], starts=self.starts[part], sizes=self.sizes[part])

    @property
    def width(self) -> int:
        return int(self.sizes.max(initial=0))

    def row(self, i: int) -> list[str]:
        return self.cells[self.starts[i] : self.starts[i] + self.sizes[i]].tolist()

    def column(self, j: int) -> np.ndarray:
        return self.cells[np.where(self.sizes > j, self.starts + j, -1)]

    def without_first_column(self) -> Rows:
        return replace(self, starts=self.starts + 1, sizes=np.maximum(self.sizes - 1, 0))

    def error(self, i: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.numbers[i]}: {cause}")


def find_delimiter(texts: Sequence[str]) -> str:
    """The first mark that most lines have outside quotes. Failing that, white space."""
    plain = [_QUOTED.sub("q", text).strip() for text in texts]
    if all(_SPACED.match(text) for text in plain):
        return SPACES
    if any("\t" in text for text in plain) and not any(set(text) & set(";,|") for text in plain):
        # Tabs and spaces are mixed freely, unless there are spaces inside the names.
        same_width = len({len(text.split()) for text in plain}) == 1
        return SPACES if same_width and not all("\t" in text for text in plain) else "\t"
    # A line of one word, such as a node without neighbours, speaks for no mark.
    several = [text for text in plain if re.search(r"[\s;,|]", text)]
    return next((mark for mark in DELIMITERS if 2 * sum(mark in text for text in several) >= len(several)), SPACES)


def split(text: str, delimiter: str) -> list[str]:
    """The fields of one line up to its last filled one; none if its quotes do not pair up."""
    try:
        fields = [cell.strip() for cell in next(_parsed([text], delimiter, '"' in text))]
    except csv.Error:
        return []
    while fields and not fields[-1]:
        fields.pop()
    return fields


def split_rows(lines: Lines, delimiter: str) -> Rows:
    """The fields of all lines, without any empty columns on the left. A quoted field may span lines."""
    cells: list[str] = []
    counts: list[int] = []
    first_lines = [0]
    quoted = any('"' in text for text in lines.texts)
    parser = _parsed(lines.texts, delimiter, quoted)
    try:
        for row in parser:
            cells += row
            counts.append(len(row))
            if quoted:
                first_lines.append(getattr(parser, "line_num", 0))
    except csv.Error as error:
        raise lines.error(first_lines[-1], "a quoted field is not closed, or is too long") from error
    if quoted or delimiter != SPACES:
        cells = list(map(str.strip, cells))
    flat = np.array([*cells, ""], object)
    starts = pointers(counts)
    filled = np.flatnonzero(flat != "")
    last_filled = np.concatenate([[-1], filled])[np.searchsorted(filled, starts[1:])]
    sizes = np.maximum(last_filled + 1 - starts[:-1], 0)
    numbers = lines.numbers[first_lines[:-1]] if quoted else lines.numbers
    rows = Rows(lines.source, delimiter, flat, numbers, starts[:-1], sizes)[sizes > 0]
    while rows and not any(rows.column(0)):
        rows = rows.without_first_column()
    return rows


def _parsed(texts: Iterable[str], delimiter: str, quoted: bool) -> Iterator[list[str]]:
    if not quoted:
        return map(str.split, texts) if delimiter == SPACES else (text.split(delimiter) for text in texts)
    if delimiter == SPACES:
        texts = (text.strip().replace("\t", " ") for text in texts)
    else:
        before_delimiter = re.compile(rf'("[^"]*") *(?={re.escape(delimiter)}|$)|("[^"]*")')
        texts = (before_delimiter.sub(r"\1\2", text) if '" ' in text else text for text in texts)
    return csv.reader((text + "\n" for text in texts), delimiter=delimiter, skipinitialspace=True, strict=True)


def join(fields: Iterable[str], delimiter: str) -> str:
    """The line that `split` reads back."""
    return delimiter.join(text if re.fullmatch(r"[\w.+-]+", text) else _quoted(text, delimiter) for text in fields)


def _quoted(text: str, delimiter: str) -> str:
    return '"' + text.replace('"', '""') + '"' if text or delimiter == SPACES else ""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_entry(cell: str) -> bool:
    """Whether a cell can be an entry of an adjacency matrix."""
    return is_number(cell) or cell.lower() in ("", "true", "false")


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether the cells hold numbers and nothing else. Some may be empty."""
    filled = set(cells) - {""}
    return bool(filled) and all(map(is_number, filled))
