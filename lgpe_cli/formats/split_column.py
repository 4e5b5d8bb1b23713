"""The column of a table that says which rows are for training and which for testing."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.labels import objects
from lgpe_cli.formats.notes import listed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.support.errors import InputError, excerpt

TRAIN, TEST = "train", "test"
_TRAIN_OR_TEST = re.compile(r"\W*(train|test)(ing)?([ _-]?set)?\W*")
_MOST_SPELLINGS = 20


def split_name(cell: str) -> str:
    """The split that a cell names, in one spelling.

    >>> split_name(" Training"), split_name("Test set."), split_name("VALID")
    ('train', 'test', 'valid')
    """
    text = unicodedata.normalize("NFKC", cell).strip().casefold()
    return match[1] if (match := _TRAIN_OR_TEST.fullmatch(text)) else text


def holds_splits(cells: Sequence[str]) -> bool:
    distinct = set(cells)
    return len(distinct) <= _MOST_SPELLINGS and {TRAIN, TEST} <= set(map(split_name, distinct))


def take_split_column(
    columns: Mapping[str, Sequence[str]], options: ReadOptions, source: str
) -> tuple[np.ndarray | None, Mapping[str, Sequence[str]]]:
    """Each row's split, if the user named that column, and the other columns."""
    if options.split_column is None:
        return None, columns
    key = find_key(options.split_column, columns)
    if key is None:
        found = listed(filter(None, columns)) or "none"
        raise InputError(f"{source}: there is no column {excerpt(options.split_column)} of splits; found: {found}")
    if any(find_key(name, columns) == key for name in options.target_keys):
        raise InputError(f"{source}: {excerpt(key)} cannot be both the split and a target")
    return objects(map(split_name, columns[key])), {name: cells for name, cells in columns.items() if name != key}
