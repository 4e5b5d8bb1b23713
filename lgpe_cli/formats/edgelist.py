"""Edge lists: a row for each edge, with its two ends and any weight and labels."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lgpe_cli.formats import adjacency, headers, layout, producers, smiles
from lgpe_cli.formats.attributes import Attributes, columns, display_keys, find_key
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.fields import DECIMAL_COMMA, SPACES, Rows, are_numbers, is_number, split
from lgpe_cli.formats.labels import Column, parse_label
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.names import number_nodes, unguarded, unless_plain
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.table import TextTable, read_table
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import excerpt, require_memory
from lgpe_cli.support.spelling import option

_ROW_NUMBER = re.compile(r"#|edge|(edge|row)?[ _]?(id|idx|index|no\.?|number)|unnamed: [0-9]+", re.IGNORECASE)
# What R and pandas call a column that was given no name.
_DEFAULT_NAME = re.compile(r"[VX]?[0-9]+")
_BYTES_PER_CELL = 32  # Short rows are filled up, so a few long ones can cost more than the file.


@dataclass(frozen=True)
class _Edges:
    """The rows that are edges, the header above them if any, and the places of the two ends."""

    rows: Rows
    header: list[str]
    places: tuple[int, int]


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    """Read a table as an edge list, unless its header shows it to be an adjacency matrix or a list of molecules."""
    if options.smiles_column is not None and options.columns is None:
        return smiles.read(data, source, options)
    lines, dictionaries = producers.without_python_syntax(Lines.of(data, source))
    wanted = layout.wanted_columns(options.columns)
    table = read_table(lines, options.header, partial(_names_the_ends, wanted))
    first = table.rows.row(0)
    if not wanted and options.header is not False and not dictionaries:
        header = headers.indexed_header(table, options.header) or first
        if headers.repeats_in_first_column(header, table.rows[1:]) and adjacency.is_named_matrix(header, table.rows):
            return adjacency.matrix_graphs(table, options)
    if not wanted and not dictionaries and smiles.is_table_of_molecules(table):
        return smiles.read(data, source, options)
    edges = _find_edges(table, wanted, options.header, bool(dictionaries))
    return collect([_listing(table, edges, dictionaries)], options, source)


def _names_the_ends(wanted: list[str], fields: list[str]) -> bool:
    if names := [word for word in wanted if not word.isdecimal()]:
        return all(find_key(name, fields) for name in names)
    return headers.end_columns(fields) is not None


def _find_edges(table: TextTable, wanted: list[str], headed: bool | None, from_networkx: bool) -> _Edges:
    rows = table.rows
    if from_networkx and rows.width > 2:
        raise rows.error(int(rows.sizes.argmax()), "more than two names come before the dictionary; quote the names")
    if from_networkx:
        return _Edges(rows, [], (0, 1))
    if not wanted:
        if producers.arrow(rows):
            return _Edges(rows, [], (0, 2))
        if adjacency.has_colons(rows):
            raise rows.error(
                0, f"each line has a node and a colon; pass {option(format='adjlist')} for an adjacency list"
            )
        producers.refuse_program_text(rows)

    header, rows, doubt = _find_header(table, wanted, headed)
    if wanted:
        places = layout.chosen_places(wanted, rows, header)
    else:
        places = layout.implied_places(rows, header, producers.says_edge_list(table))
    if doubt:
        raise headers.refusal(rows, doubt)
    return _Edges(rows, header, places)


def _find_header(table: TextTable, wanted: list[str], headed: bool | None) -> tuple[list[str], Rows, str]:
    """The header if there is one, the other rows, and any cause to doubt that the first of those is an edge."""
    rows, first = table.rows, table.rows.row(0)
    below = _without_repeated_header(rows)[1:]
    if indexed := headers.indexed_header(table, headed):
        return indexed, below, ""
    if headed is None and not all(map(str.isdecimal, wanted)):
        headed = True
    if not headed and not headers.end_columns(first) and (commented := producers.commented_header(table)):
        return commented, rows, ""
    doubt = ""
    if headed is None:
        places = layout.chosen_places(wanted, rows, []) if wanted else headers.end_columns(first) or (0, 1)
        headed, doubt = headers.judge_first_row(_without_repeated_header(rows), places)
    if headed and not below:
        raise rows.error(0, "no edges follow the header")
    return (first, below, "") if headed else ([], rows, doubt)


def _without_repeated_header(rows: Rows) -> Rows:
    """Files that were joined repeat their header."""
    first = rows.row(0)
    if not headers.end_columns(first):
        return rows
    keep = np.ones(len(rows), bool)
    for i in np.flatnonzero(rows.column(0) == first[0])[1:]:
        keep[i] = rows.row(i) != first
    return rows[keep]


def _listing(table: TextTable, edges: _Edges, dictionaries: dict[int, dict[str, object]]) -> Listing:
    rows, notes = edges.rows, table.notes
    tails, heads = (rows.column(j) for j in edges.places)
    if len(blank := np.flatnonzero((tails == "") | (heads == ""))):
        raise rows.error(blank[0], "an edge needs two nodes, but one is empty")
    names, ends = number_nodes(np.column_stack([tails, heads]).ravel().tolist(), notes)
    _check_skipped_lines(table, edges, names)
    notes += producers.check_claims(table.comments, len(names), len(rows))
    if len(rows) < len(table.rows):
        names += _nodes_without_edges(table, edges, names)
        if not headers.end_columns(edges.header):
            notes.append(f"line {table.rows.numbers[0]} is read as a header")

    arrow = producers.arrow(rows) if edges.places == (0, 2) else None
    attributes, aside = _attributes(edges, skip=1 if arrow else None)
    arcs = _pop_directions(attributes)
    directed = (arrow in ("->", "→") or producers.says_directed(table)) if arcs is None else bool(arcs.any())
    if dictionaries:
        attributes |= columns([dictionaries[number] for number in rows.numbers.tolist()])
    return Listing(
        rows.source,
        len(names),
        ends.reshape(-1, 2),
        Direction.DIRECTED if directed else Direction.UNSTATED,
        edges=Attributes(attributes, display_keys(attributes) | aside),
        names=unless_plain(names),
        lines=rows.numbers,
        two_way=~arcs if arcs is not None and directed and not arcs.all() else None,
        notes=notes,
    )


def _check_skipped_lines(table: TextTable, edges: _Edges, names: list[Hashable]) -> None:
    """Refuse to skip a comment or a title that could be an edge: one with as many fields, which names a node."""
    if not table.comments and not table.titles:
        return
    nodes = set(map(str, names))
    width = max(edges.rows.width, *(j + 1 for j in edges.places))

    def could_be_edge(text: str) -> bool:
        row = split(text, edges.rows.delimiter)
        ends = [row[j] for j in edges.places] if len(row) == width else []
        # `#nodes 5` is a remark and `#0,1` an edge that was struck out, but a spreadsheet's `#N/A,5` is neither.
        if edges.rows.delimiter == SPACES or are_numbers(end.lstrip("#%/") for end in ends):
            ends = [end for end in ends if not is_number(end)]
        return not nodes.isdisjoint(ends)

    for i, text in enumerate(table.titles.texts):
        if could_be_edge(text):
            raise table.titles.error(
                i, f"a title or an edge? Pass {option(header=False)} for an edge, or start a title with '# '"
            )
    for i, text in enumerate(table.comments.texts):
        if not re.match(r"\s*[#%/]+\s", text) and could_be_edge(text):
            cause = "a comment or an edge? Put a space after the mark of a comment, or quotes around the name"
            raise table.comments.error(i, cause)


def _nodes_without_edges(table: TextTable, edges: _Edges, names: list[Hashable]) -> list[Hashable]:
    """A header that counts the nodes and the edges also tells of isolated nodes."""
    n = headers.counted_nodes(table.rows, edges.places)
    if n is None or headers.numbers_columns(table.rows.row(0)):
        return []
    require_nodes(n, f"{table.rows.source}, line {table.rows.numbers[0]}")
    known = {parse_label(str(name)) for name in names}
    return [v for v in (range(n) if 0 in known else range(1, n + 1)) if v not in known]


def _attributes(edges: _Edges, skip: int | None) -> tuple[dict[str, Column], frozenset[str]]:
    """The other columns that hold something, by name; and the names of those that only identify the rows."""
    attributes: dict[str, Column] = {}
    aside = set()
    require_memory(edges.rows.source, _BYTES_PER_CELL * len(edges.rows) * edges.rows.width)
    for j in range(edges.rows.width):
        if j in edges.places or j == skip:
            continue
        cells = edges.rows.column(j)
        if not (distinct := set(cells) - {""}):
            continue
        name = "".join(edges.header[j : j + 1])
        key = _column_name(edges, j, distinct)
        if key in attributes:
            raise edges.rows.error(0, f"two columns are named {excerpt(key)}")
        attributes[key] = _values(cells, distinct)
        in_front = j < min(edges.places)
        is_index = in_front and (not name or headers.counts_rows(cells))
        if is_index or (_ROW_NUMBER.fullmatch(name) and len(distinct) == len(cells)):
            aside.add(key)
    return attributes, frozenset(aside)


def _column_name(edges: _Edges, j: int, distinct: set[str]) -> str:
    """Numbers without a name of their own, right after the ends, are the weight."""
    name = "".join(edges.header[j : j + 1])
    if name and not _DEFAULT_NAME.fullmatch(name):
        return name
    if j == max(edges.places) + 1 and any(map(is_number, distinct)) and not find_key("weight", edges.header):
        return "weight"
    return name or f"column{j + 1}"


def _values(cells: np.ndarray, distinct: set[str]) -> Column:
    """Numbers may have a decimal comma, unless the column could as well have commas between thousands."""
    no_points = all(is_number(cell) and "." not in cell for cell in distinct)
    commas = no_points and any(map(DECIMAL_COMMA.fullmatch, distinct))
    values = {cell: parse_label(cell.replace(",", ".") if commas else unguarded(cell)) for cell in distinct}
    return list(map(values.get, cells.tolist()))


def _pop_directions(attributes: dict[str, Column]) -> np.ndarray | None:
    """Which rows are arcs, if a column says so as Gephi's `Type` does."""
    key = find_key("type", attributes)
    if key is None or not {str(cell).casefold() for cell in attributes[key]} <= {"directed", "undirected"}:
        return None
    return np.array([cell.casefold() == "directed" for cell in attributes.pop(key)])
