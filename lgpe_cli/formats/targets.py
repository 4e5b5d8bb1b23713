"""What is to be predicted for each row of a table: which columns, and the values that their cells spell."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.fields import DECIMAL_COMMA, is_number
from lgpe_cli.formats.labels import objects, parse_label
from lgpe_cli.formats.missing import (
    ALWAYS_MISSING,
    DOUBTFUL_WORDS,
    MISSING_AMONG_NUMBERS,
    named_values,
    usual_spellings,
)
from lgpe_cli.formats.notes import Caveat, listed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.split_column import holds_splits
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

RowError = Callable[[int, str], InputError]

_IDENTIFIER = re.compile(
    r"|#|(.*[ _.-])?(c?id|idx|index|name|num|no|smiles|inchi(_?key)?|cas|iupac|title|split|fold)|unnamed: [0-9]+",
    re.IGNORECASE,
)
# Commas between thousands, points between thousands, and spaces or apostrophes between thousands.
_COMMAS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_POINTS = re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")
_GAP = re.compile(r"(?<=[0-9])[\s'’](?=[0-9]{3}(?![0-9]))")


def choose_targets(
    columns: Mapping[str, Sequence[str]], options: ReadOptions, source: str, error: RowError, guess: bool = True
) -> tuple[np.ndarray | None, tuple[str, ...], list[str]]:
    """The targets, as tuples if there are several; their columns; and notes.

    With none asked for and leave to `guess`, a column that stands alone beside the identifiers is the target.
    """
    wanted, named = options.target_keys, options.missing_texts
    split_keys = [key for key, cells in columns.items() if key and holds_splits(cells)]
    candidates = {key: cells for key, cells in columns.items() if key not in split_keys}
    keys = [_column(name, columns, source) for name in wanted] or (_evident(candidates, named) if guess else [])
    keys = list(dict.fromkeys(keys))
    notes: list[str] = [f"targets from {listed(keys)}"] if keys else []
    if unused := [key for key in candidates if key and key not in keys]:
        note = f"not used: {', '.join(map(repr, unused))} ({option(target='KEY')} makes one a target)"
        notes.append(note if wanted else Caveat(note))
    for key in (key for key in split_keys if key not in keys):
        notes.append(f"not used: {excerpt(key)} (a census or an audit takes it as {option(split=key)})")
    values = [target_values(key, columns[key], named, error) for key in keys]
    if not values:
        return None, (), notes
    return objects(values[0] if len(values) == 1 else zip(*values, strict=True)), tuple(keys), notes


def _column(name: str, columns: Mapping[str, Sequence[str]], source: str) -> str:
    key = find_key(name, columns)
    if key is None:
        found = ", ".join(map(repr, filter(None, columns))) or "none"
        raise InputError(f"{source}: there is no column {excerpt(name)} of targets; found: {found}")
    if not _given(columns[key], ALWAYS_MISSING):
        raise InputError(f"{source}: the column {excerpt(key)} has no values")
    return key


def _evident(columns: Mapping[str, Sequence[str]], named: Sequence[str]) -> list[str]:
    """The only column that could be the target. Many words that never repeat are names."""
    keys = [
        key
        for key, cells in columns.items()
        if not _IDENTIFIER.fullmatch(key) and _given(cells, ALWAYS_MISSING | {"na"})
    ]
    if len(keys) != 1:
        return []
    cells = _given(columns[keys[0]], MISSING_AMONG_NUMBERS | DOUBTFUL_WORDS, named)
    numeric = [_is_numeric(cell) for cell in cells]
    classes = not any(numeric) and len(set(cells)) < max(len(cells), 3)
    return keys if all(numeric) or classes else []


def _given(cells: Sequence[str], spellings: frozenset[str], named: Sequence[str] = ()) -> list[str]:
    """The cells that are missing neither by one of the usual `spellings`, nor by being `named`."""
    by_name = named_values(named)
    return [cell for cell in cells if cell.casefold() not in spellings and cell not in by_name]


def _plain(cell: str) -> str:
    return _GAP.sub("", cell.replace("−", "-"))


def _is_numeric(cell: str) -> bool:
    cell = _plain(cell)
    return is_number(cell) or bool(_COMMAS.fullmatch(cell) or _POINTS.fullmatch(cell))


def target_values(key: str, cells: Sequence[str], named: Sequence[str], error: RowError) -> list[Hashable]:
    """Numbers, or else classes. A missing value is None."""

    def refusal(cell: str, cause: str) -> InputError:
        return error(list(cells).index(cell), f"the target {excerpt(cell)} in {excerpt(key)} {cause}")

    distinct = list(dict.fromkeys(cells))
    given = _given(distinct, usual_spellings(True, named), named)
    numbers = _numbers([cell for cell in given if _is_numeric(cell)], refusal)
    words = [cell for cell in given if not isinstance(numbers.get(cell), int | float)]
    if words and any(isinstance(value, float) for value in numbers.values()):
        raise refusal(
            words[0], f"is no number, as others are; write a number, or name it with {option(missing='TEXT')}"
        )
    spellings: dict[Hashable, str] = {}
    for word in words:
        earlier = spellings.setdefault(unicodedata.normalize("NFKC", word).casefold().rstrip("."), word)
        if parse_label(earlier) != parse_label(word):
            raise refusal(word, f"may be the class {excerpt(earlier)}; spell them alike, or give them different names")
    classes = _given(distinct, usual_spellings(False, named), named) if words else []
    values = {cell: parse_label(cell) for cell in classes}
    return list(map((values | numbers).get, cells))


def _numbers(cells: list[str], refusal: Callable[[str, str], InputError]) -> dict[str, Hashable]:
    """The values of a column in which some cell must show what its commas mean."""
    texts = {cell: _plain(cell) for cell in cells}
    with_comma = [cell for cell in cells if "," in cell]
    grouped = [text for text in texts.values() if not is_number(text)]
    if not with_comma and not grouped:
        table = {}
    elif any(map(_COMMAS.fullmatch, grouped)) and all(_COMMAS.fullmatch(texts[cell]) for cell in with_comma):
        table = {",": ""}
    elif _has_decimal_commas(list(texts.values()), grouped):
        table = {".": "", ",": "."}
    else:
        cause = "is ambiguous, as a comma or a point may mark thousands or decimals; write numbers as 1200 or 1.2"
        raise refusal((with_comma or cells)[0], cause)
    return {cell: parse_label(text.translate(str.maketrans(table))) for cell, text in texts.items()}


def _has_decimal_commas(texts: list[str], grouped: list[str]) -> bool:
    if grouped:
        return all(_POINTS.fullmatch(text) for text in texts if "." in text or text in grouped)
    mantissas = (re.split("[eE]", text.lstrip("+"))[0] for text in texts)
    return not any("." in text for text in texts) and any(map(DECIMAL_COMMA.fullmatch, mantissas))
