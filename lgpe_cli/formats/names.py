"""The nodes that the cells of a table name."""

import re
import unicodedata
from collections.abc import Hashable

import numpy as np

from lgpe_cli.formats.fields import is_number
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.support.errors import excerpt

_PLAIN_NUMBERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17}),)*+")
_FORMULA = re.compile(r"'*[=+\-@]")


def number_nodes(cells: list[str], notes: list[str]) -> tuple[list[Hashable], np.ndarray]:
    """The names, and each cell's node. Whole numbers are numbered by size, and other names as they appear."""
    if (numbers := whole_numbers(cells)) is not None:
        names, nodes = np.unique(numbers, return_inverse=True)
        return names.tolist(), nodes
    seen: dict[str, int] = {}
    nodes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.int64)
    spellings: dict[str, str] = {}
    for name in seen:
        plain = unicodedata.normalize("NFKC", name).casefold().lstrip("0").rstrip(".")
        if (earlier := spellings.setdefault(plain, name)) != name:
            notes.append(f"{excerpt(earlier)} and {excerpt(name)} are read as different nodes")
            break
    return list(map(unguarded, seen)), nodes


def whole_numbers(texts: list[str]) -> np.ndarray | None:
    """The values of names that are all whole numbers, however they are spelled: 7, 7.0 or 7e0."""
    if texts and not is_number(texts[0]):
        return None
    joined = ",".join(texts)
    if _PLAIN_NUMBERS.fullmatch(joined + ",") and joined.count(",") + 1 == len(texts):
        return np.fromstring(joined, np.int64, sep=",")
    values = {}
    for text in dict.fromkeys(texts):
        value = parse_label(text)
        if type(value) is not int or abs(value) >= 2**53 or text[0] in "[+":
            return None
        values[text] = value
    return np.array([values[text] for text in texts], np.int64)


def unless_plain(names: list[Hashable]) -> list[Hashable] | None:
    """The names 0, 1, 2, … are no names."""
    return None if names == list(range(len(names))) else names


def guarded(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text
