"""Molecules as SMILES: one a line, in a column of a table, or in a Python list or `DataFrame`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.fields import SPACES, Rows, is_number
from lgpe_cli.formats.headers import end_columns, indexed_header, is_letter_pair
from lgpe_cli.formats.molecule_table import MoleculeTable, collect_molecules, smiles_place, split_columns
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.smiles_syntax import headed_columns, likely_columns, looks_like_smiles
from lgpe_cli.formats.table import TextTable, read_table
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import excerpt
from lgpe_cli.support.spelling import option

_EXTENDED = re.compile(r'^\s*([^\s,;"]+[ \t]+\|[^\s|"][^|"]*\|)')
_FIRST_FIELD = re.compile(r'"([^"]*)"|[^\s,;]*')
_SAMPLE = 200
_WIDEST = 1000


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    lines = Lines.of(data, source)
    # The commas and bars of a CXSMILES part separate no fields.
    lines = replace(lines, texts=[_EXTENDED.sub(r'"\1"', text) for text in lines.texts])
    body = lines.keep(not text.lstrip().startswith("#") for text in lines.texts)
    one_a_line = options.header is False or not any(_has_heading(text) for text in body.texts[:_SAMPLE])
    if one_a_line and options.smiles_column is None and not options.target_keys and not options.split_column:
        return collect_molecules(_first_fields(body[bool(options.header) :]), options)
    return collect_molecules(_table(read_table(lines, options.header, partial(_is_header, options)), options), options)


def is_table_of_molecules(table: TextTable) -> bool:
    """Whether a table says that it holds molecules. One that only seems to is refused, as it may list edges too."""
    first, rows = table.rows.row(0), table.rows[:_SAMPLE]
    places, ends = headed_columns(first), end_columns(first)
    if places and not ends:
        return True
    if not places and (not ends or is_letter_pair(first)):
        places = likely_columns([rows.column(j).tolist() for j in range(min(rows.width, _WIDEST))])
    if not places:
        return False
    name = "".join(first[places[0] : places[0] + 1])
    named = re.fullmatch(r"\w+", name) and not looks_like_smiles(name)
    column = name if named else places[0] + 1
    ways = f"{option(smiles_column=column)} for a table of molecules, or {option(columns='A,B')} for an edge list"
    raise rows.error(0, f"the column {excerpt(column)} seems to hold SMILES; pass {ways}")


def from_texts(texts: Sequence[Any], options: ReadOptions) -> Collection:
    smiles = [text.strip() if isinstance(text, str) else "" for text in texts]
    return collect_molecules(MoleculeTable("SMILES", smiles, range(len(smiles)), "item"), options)


def from_frame(frame: Any, options: ReadOptions) -> Collection:
    """A pandas table, by the rules for a file with the same cells."""
    cells = frame.astype(object).where(frame.notna(), "")
    columns = [[str(cell).strip() for cell in column] for _, column in cells.items()]
    smiles, others = split_columns([str(name).strip() for name in frame.columns], columns, options, "DataFrame")
    return collect_molecules(MoleculeTable("DataFrame", smiles, list(frame.index), "row", others), options)


def _has_heading(text: str) -> bool:
    return bool(headed_columns(re.split(r'[\s,;|"]+', text)))


def _is_header(options: ReadOptions, fields: list[str]) -> bool:
    if options.smiles_column is None or str(options.smiles_column).isdecimal():
        return bool(headed_columns(fields))
    return find_key(str(options.smiles_column), fields) is not None


def _first_fields(lines: Lines) -> MoleculeTable:
    found = [_FIRST_FIELD.match(text.strip()) for text in lines.texts]
    smiles = [match[1] or match[0] for match in found if match]
    more = any(match and match[0] != match.string for match in found)
    notes = (
        [f"what follows each SMILES is not used ({option(target=2)} makes the second column a target)"] if more else []
    )
    return MoleculeTable(lines.source, smiles, lines.numbers.tolist(), notes=notes)


def _table(table: TextTable, options: ReadOptions) -> MoleculeTable:
    rows, notes = table.rows, table.notes
    headed = _is_headed(rows, options) if options.header is None else options.header
    if headed:
        first = rows.row(0)
        header = indexed_header(table, True) or first
        rows = rows[np.array([rows.row(i) != first for i in range(len(rows))])]  # Joined files repeat their header.
        _require_fit(rows, header)
        if not _is_header(options, first):
            notes.append(f"line {table.rows.numbers[0]} is read as a header")
    else:
        header = [str(j + 1) for j in range(min(rows.width, _WIDEST))]
    for i, text in enumerate(table.titles.texts):
        if looks_like_smiles(re.split(r"[\s,;]", text.strip())[0].strip('"')) and not headed:
            raise table.titles.error(i, "this line has other fields than those below it")
    columns = [rows.column(j).tolist() for j in range(len(header))]
    smiles, others = split_columns(header, columns, options, rows.source)
    return MoleculeTable(rows.source, smiles, rows.numbers.tolist(), columns=others, headed=headed, notes=notes)


def _is_headed(rows: Rows, options: ReadOptions) -> bool:
    """By its names, or by a word that stands above the molecules."""
    first = rows.row(0)
    if _is_header(options, first) or not str(options.smiles_column or 1).isdecimal():
        return True
    columns = [rows[:_SAMPLE].column(j).tolist() for j in range(min(rows.width, _WIDEST))]
    above = columns[smiles_place([str(j + 1) for j in range(len(columns))], columns, options, rows.source)][0]
    return bool(re.fullmatch(r"[\w ]+", above)) and not looks_like_smiles(above) and not any(map(is_number, first))


def _require_fit(rows: Rows, header: list[str]) -> None:
    """A field too many moves those after it. Only a name at the end of a line with spaces may run on."""
    if rows.delimiter == SPACES and re.search(r"(?i)name|id|title", header[-1]):
        return
    if len(wide := np.flatnonzero(rows.sizes > len(header))):
        found = f"{counted(rows.sizes[wide[0]], 'field')}, where the header has {len(header)}"
        raise rows.error(wide[0], f"{found}; quote a field that holds the separator")
