"""The tables of text that are no edge lists: adjacency matrices, adjacency lists, and a saved `edge_index`."""

import re
from dataclasses import replace

import numpy as np

from lgpe_cli.formats import arrays, headers, producers
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.fields import SPACES, Rows, are_numbers, is_entry, is_number
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.names import number_nodes, unless_plain, whole_numbers
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.table import COMMENT_MARKS, TextTable, read_table
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import excerpt, require_memory
from lgpe_cli.support.spelling import option

_COLON = re.compile(r"[^:]+:(?:[\s\[][^:]*)?|\s*[0-9]+:[^:]*")
_PADDING = ("", "NA", "nan")  # What spreadsheets, R and NumPy fill short rows with.


def read_matrix(data: bytes, source: str, options: ReadOptions) -> Collection:
    if data.startswith(arrays.NPY_SIGNATURE):
        return arrays.read_npy(data, source, options)
    lines = Lines.of(data, source)
    if all(re.fullmatch("[01]+", text.strip()) for text in lines.texts):
        lines = replace(lines, texts=[" ".join(text) for text in lines.texts])
    return matrix_graphs(read_table(lines, options.header), options)


def is_named_matrix(header: list[str], rows: Rows) -> bool:
    """Whether a table whose rows bear its columns' names has words for names, and numbers for entries."""
    entries = rows[1:].without_first_column()
    return len(entries) > 1 and not any(map(is_entry, header[1:])) and all(map(is_entry, set(entries.row(0))))


def matrix_graphs(table: TextTable, options: ReadOptions) -> Collection:
    """A square of numbers, with or without a row of names above it and a column of names before it."""
    if len(table.rows) > 2 and table.rows.row(0) == [str(len(table.rows) - 1)]:
        table = replace(table, rows=table.rows[1:])  # The number of nodes.
        options = replace(options, header=None)
    rows = table.rows
    column_names = _column_names(table, options.header)
    rows = rows[1:] if column_names else rows
    n = len(rows)
    row_names = None
    if rows.width == n + 1 or len(column_names) == n + 1:
        row_names = rows.column(0).tolist()
        column_names = column_names[-n:]
        rows = rows.without_first_column()
    # Under names, a spreadsheet may leave the zeros blank.
    uneven = rows.sizes > n if row_names and column_names else rows.sizes != n
    repeated = any(len(set(names)) != n for names in (row_names, column_names) if names)
    if not n or uneven.any() or repeated:
        at = int(np.argmax(rows.sizes != rows.sizes[0])) + bool(column_names) if n else 0
        found = f"{counted(len(table.rows), 'row')}, and this one has {counted(table.rows.sizes[at], 'field')}"
        raise table.rows.error(at, f"an adjacency matrix is square, with at most one name a node; this has {found}")

    matrix = _entries(rows)
    if row_names and set(row_names) == set(column_names):
        place = {name: j for j, name in enumerate(column_names)}
        matrix = matrix[:, [place[name] for name in row_names]]
    elif row_names and set(row_names) & set(column_names) and not are_numbers(row_names):
        raise table.rows.error(0, "the rows and the columns have different names")
    listing = arrays.matrix_listing(matrix, rows.source)
    names = row_names or column_names
    plain = not names or headers.numbers_columns(names)
    listing = replace(
        listing, names=None if plain else names, lines=rows.numbers[listing.ends[:, 0]], notes=table.notes
    )
    return collect([listing], options, rows.source)


def _column_names(table: TextTable, headed: bool | None) -> list[str]:
    first = table.rows.row(0)
    if headed is None:
        words = not any(map(is_entry, first[1:] or first))
        corner = not first[0] or (not is_entry(first[0]) and len(first) == len(table.rows))
        headed = words or corner or len(first) == len(table.rows) - 1
    return first if headed else []


def _entries(rows: Rows) -> np.ndarray:
    n = len(rows)
    require_memory(rows.source, 8 * n * n)
    matrix = np.zeros((n, n))
    for i in range(n):
        cells = rows.row(i)
        values = {cell: parse_label(cell.replace(",", ".")) if cell else 0 for cell in set(cells)}
        for cell, value in values.items():
            if not isinstance(value, int | float):
                raise rows.error(i, f"the entry {excerpt(cell)} is not a number")
        matrix[i, : len(cells)] = np.array([values[cell] for cell in cells], float)
    return matrix


def has_colons(rows: Rows) -> bool:
    """Whether every row is like `1: 2 3`."""
    return all(_COLON.fullmatch(" ".join(rows.row(i))) for i in range(len(rows)))


def read_adjlist(data: bytes, source: str, options: ReadOptions) -> Collection:
    """A row for each node: its name, then its neighbours. An edge may stand in the rows of one end or of both."""
    table = read_table(_without_colons(Lines.of(data, source)), options.header)
    rows = _neighbour_rows(table, options.header)
    producers.refuse_program_text(table.rows)
    owners = rows.column(0).tolist()
    if table.titles and not are_numbers(owners):
        raise table.titles.error(0, "a title or a node? Start a title with '# ', or put the node on a later line")
    padding = set(_PADDING) - set(owners)
    neighbours = [[cell for cell in rows.row(i)[1:] if cell not in padding] for i in range(len(rows))]
    seen = set()
    for i, owner in enumerate(owners):
        if not owner or owner in seen:
            cause = f"a second row for the node {excerpt(owner)}" if owner else "the row names no node"
            raise rows.error(
                i, cause + (f"; pass {option(header=True)} if the first row is one" if owner == owners[0] else "")
            )
        if any(cell.startswith("{") for cell in neighbours[i]):
            raise rows.error(i, "NetworkX's multiline adjacency lists are not read; save GraphML or an edge list")
        seen.add(owner)

    notes = table.notes
    names, nodes = number_nodes(owners + [cell for row in neighbours for cell in row], notes)
    row_of_edge = np.repeat(np.arange(len(rows)), [len(row) for row in neighbours])
    ends = np.column_stack([nodes[row_of_edge], nodes[len(rows) :]])
    lines = rows.numbers[row_of_edge]
    listing = Listing(source, len(names), ends, Direction.UNSTATED, names=unless_plain(names), lines=lines, notes=notes)
    return collect([listing], options, source)


def _without_colons(lines: Lines) -> Lines:
    """Turn `a: b c`, `a: b, c` and `a: [b, c]` into fields."""
    body = lines.keep(not text.lstrip().startswith(COMMENT_MARKS) for text in lines.texts)
    if not all(_COLON.fullmatch(text) for text in body.texts):
        return lines
    between = "," if any("," in text for text in body.texts) else r"\s+"
    texts = []
    for text in body.texts:
        node, _, rest = text.partition(":")
        texts.append("\t".join([node.strip(), *re.split(between, rest.strip(" \t[];"))]))
    return replace(body, texts=texts)


def _neighbour_rows(table: TextTable, headed: bool | None) -> Rows:
    """The rows without any header, and without an index that only counts them."""
    rows, first = table.rows, table.rows.row(0)
    if headed is None and first[0] and len(rows) > 1 and len(first) > 1:
        elsewhere = set(rows.cells[rows.starts[1] :])
        numbered = headers.numbers_columns(first) and rows.delimiter != SPACES and first[0] not in elsewhere
        if numbered or (elsewhere.isdisjoint(first) and not are_numbers(first)):
            raise headers.refusal(rows, f"{excerpt(first[0])} occurs nowhere else")
    if not headed and (first[0] or headed is False):
        return rows
    rows = rows[1:]
    if first[0] or not headers.counts_rows(rows.column(0)):
        return rows
    # Under an empty name, 0, 1, 2, … are either the nodes, or pandas' index before them.
    index, after = (list(map(parse_label, rows.column(j))) for j in (0, 1))
    is_index = None not in after and len(set(after)) == len(after) and (index == after or not set(after) <= set(index))
    return rows.without_first_column() if is_index else rows


def read_edge_index(data: bytes, source: str, options: ReadOptions) -> Collection:
    """Two rows of node numbers, tails above heads, as text or as a NumPy array."""
    if data.startswith(arrays.NPY_SIGNATURE):
        return collect([arrays.edge_index_listing(arrays.load(data, source), source)], options, source)
    table = read_table(Lines.of(data, source), options.header)
    rows, first = table.rows, table.rows.row(0)
    if options.header or (options.header is None and len(rows) == 3 and _names_columns(first)):
        rows = rows[1:].without_first_column() if rows[1:].width > len(first) or not first[0] else rows[1:]
    if len(rows) != 2 or rows.sizes[0] != rows.sizes[1]:
        raise table.rows.error(
            -1, f"an edge_index has two rows of equal length; an edge list needs no {option('format')}"
        )
    numbers = whole_numbers(rows.row(0) + rows.row(1))
    if numbers is None:
        raise rows.error(0, "an edge_index holds whole numbers")
    return collect([arrays.edge_index_listing(numbers.reshape(2, -1), source)], options, source)


def _names_columns(row: list[str]) -> bool:
    return not row[0] or headers.numbers_columns(row) or not any(map(is_number, row))
