"""A list of the nodes or links to predict, with any targets: from a file, a `DataFrame` or a sequence."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.formats import headers, item_columns
from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.fields import SAMPLE_ROWS, Rows, is_number, split
from lgpe_cli.formats.labels import label_text, label_value, parse_label
from lgpe_cli.formats.missing import ALWAYS_MISSING, DOUBTFUL_WORDS, MISSING_AMONG_NUMBERS
from lgpe_cli.formats.names import unguarded
from lgpe_cli.formats.notes import prefixed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.source import content, source_name
from lgpe_cli.formats.table import TextTable, read_table
from lgpe_cli.formats.targets import choose_targets
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option


@dataclass(frozen=True)
class Listed:
    """Each row of `items` is a graph and one or two of its nodes."""

    items: np.ndarray
    targets: np.ndarray | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Table:
    """Row i stands at the line, or other `unit`, `places[i]`. `header` is empty if there is none."""

    source: str
    header: list[str]
    columns: Sequence[Sequence[Any]]
    places: Sequence[Any] | np.ndarray
    unit: str = "line"

    def error(self, i: int, cause: str) -> InputError:
        return InputError(f"{self.source}, {self.unit} {self.places[i]}: {cause}")


class _Names:
    """Finds a node by its name, which a file can only spell."""

    def __init__(self, graphs: Collection) -> None:
        self._graphs = graphs
        self._known: dict[int, dict[Hashable, int]] = {}

    def node(self, graph: int, name: Any) -> int | None:
        if graph not in self._known:
            g = self._graphs[graph]
            names = range(g.n) if g.names is None else g.names.tolist()
            self._known[graph] = {str(own): v for v, own in enumerate(names)} | {own: v for v, own in enumerate(names)}
        known = self._known[graph]
        if not isinstance(name, str):
            name = label_value(name)
            return known.get(name, known.get(str(name)))
        return known[name] if name in known else known.get(unguarded(name), known.get(str(parse_label(name))))


def read_items(given: Any, graphs: Collection, arity: int, options: ReadOptions) -> Listed:
    """`arity` is 1 for nodes and 2 for links."""
    names = _Names(graphs)
    wanted = item_columns.wanted_item_columns(options.item_columns, arity)
    if isinstance(given, str | Path):
        table, notes = _of_file(given, names, arity, wanted, options.text_encoding)
    else:
        table, notes = _of_object(given)
    if not len(table.places):
        raise InputError(f"{table.source}: lists no {'node' if arity == 1 else 'link'}")
    graph_column = next((j for j, word in enumerate(table.header) if word.casefold() == "graph"), None)
    owners = _owners(table, graph_column, len(graphs))

    def names_nodes(column: int) -> bool:
        nodes = list(map(names.node, owners[:SAMPLE_ROWS], table.columns[column]))
        return 2 * nodes.count(None) < len(nodes)

    target_keys = set(map(str.casefold, options.target_keys))
    asked_for = [j for j in range(len(table.columns)) if _heading(table, j).casefold() in target_keys]
    free = [j for j in range(len(table.columns)) if j not in (graph_column, *asked_for)]
    columns = item_columns.ItemColumns(table.source, table.header, table.columns, free, names_nodes)
    node_columns = _node_columns(table, columns, arity, wanted)
    # Where the columns were not named, a bad cell may show that they are the wrong ones.
    advice = f"; if the nodes are elsewhere, {item_columns.advice(arity)}" if len(free) > arity and not wanted else ""
    items = np.column_stack([owners, *(_nodes(table, j, owners, names, advice) for j in node_columns)])
    _require_distinct_nodes(table, items, advice)
    others = {
        _heading(table, j): [cell if isinstance(cell, str) else label_text(label_value(cell)) for cell in column]
        for j, column in enumerate(table.columns)
        if j not in (graph_column, *node_columns)
    }
    targets, _, told = choose_targets(others, options, table.source, table.error)
    return Listed(items, targets, prefixed(table.source, [*notes, *told]))


def _of_file(
    path: str | Path, names: _Names, arity: int, wanted: list[str], encoding: str | None
) -> tuple[_Table, list[str]]:
    source = source_name(path)
    lines = Lines.of(content(path), source, encoding)
    if not lines:
        return _Table(source, [], [], []), []
    table = read_table(lines, None, lambda fields: item_columns.is_header(fields) or _has_headings(fields, wanted))
    _require_no_item_in_comments(table, names)
    rows = table.rows
    header = headers.indexed_header(table, None) or []
    if not header and _starts_with_header(rows, names, arity, wanted):
        header = rows.row(0)
    if header:
        rows = rows[1:]
        repeated = [i for i in np.flatnonzero(rows.column(0) == header[0]).tolist() if rows.row(i) == header]
        rows = rows[np.delete(np.arange(len(rows)), repeated)]
    if header and rows.width > len(header):
        raise rows.error(int(rows.sizes.argmax()), f"has {rows.width} fields, and the header only {len(header)}")
    columns = [rows.column(j).tolist() for j in range(max(rows.width, len(header)))]
    return _Table(source, header, columns, rows.numbers), table.notes


def _starts_with_header(rows: Rows, names: _Names, arity: int, wanted: list[str]) -> bool:
    """A first row that names a node is an item. One that names none may still be an item that is misspelt."""
    first, below = rows.row(0), rows[1:][:SAMPLE_ROWS]
    if _has_headings(first, wanted):
        return True
    if len(first) > arity and headers.numbers_columns(first) and first[-1] not in below.column(len(first) - 1):
        cause = "these may be the numbers that pandas gives to columns"
        raise rows.error(0, f"{cause}; put a header of words at the top, such as node,y or source,target,y")
    if any(map(is_number, first)):
        return False
    for j, word in enumerate(first):
        is_value = word.casefold() in MISSING_AMONG_NUMBERS | DOUBTFUL_WORDS or names.node(0, word) is not None
        if not is_value and _mostly_numbers(below.column(j)):
            return True
    has_usual_words = item_columns.is_header(first) or any(map(item_columns.heads_a_column, first[1:]))
    return has_usual_words and all(names.node(0, word) is None for word in first)


def _mostly_numbers(cells: np.ndarray) -> bool:
    filled = [cell for cell in cells if cell.casefold() not in MISSING_AMONG_NUMBERS]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _require_no_item_in_comments(table: TextTable, names: _Names) -> None:
    """A spreadsheet's `#N/A`, or a node such as `#ai`, starts its row as a comment does."""
    for i, text in enumerate(table.comments.texts):
        first = "".join(split(text, table.rows.delimiter)[:1])
        if len(first) > 1 and (first.casefold() in ALWAYS_MISSING or names.node(0, first) is not None):
            cause = "a comment or an item? Put a space after the mark of a comment, or quotes around the name"
            raise table.comments.error(i, cause)


def _has_headings(fields: list[str], wanted: list[str]) -> bool:
    """Whether a row has the words by which the user named the columns of nodes."""
    words = [word for word in wanted if not is_number(word)]
    return bool(words) and all(find_key(word, fields) for word in words)


def _of_object(given: Any) -> tuple[_Table, list[str]]:
    if hasattr(given, "to_frame"):  # A column of targets, by node.
        given = given.to_frame().rename_axis(["node"] if given.index.nlevels == 1 else ["source", "target"])
        given = given.reset_index()
    if hasattr(given, "columns"):
        cells = given.astype(object).where(given.notna(), None).to_numpy().T.tolist()
        return _Table("items", list(map(str, given.columns)), cells, given.index.tolist(), "row"), []
    if isinstance(given, dict) or not isinstance(given, Iterable):
        raise InputError(f"items is a file, a table, a list or the name of a mask, not {type(given).__name__}")
    if getattr(given, "ndim", 0) == 2 and getattr(given, "shape", [0])[0] == 2:
        raise InputError("items: an array of two rows may hold its links as rows or as columns; pass a list of pairs")
    rows = given.tolist() if hasattr(given, "tolist") else list(given)
    rows = [list(row) if isinstance(row, list | tuple) else [row] for row in rows]
    if len(set(map(len, rows))) > 1:
        raise InputError("items: the rows differ in length")
    return _Table("items", [], list(zip(*rows, strict=True)), range(len(rows)), "row"), []


def _node_columns(table: _Table, columns: item_columns.ItemColumns, arity: int, wanted: list[str]) -> list[int]:
    if wanted:
        return item_columns.chosen_columns(columns, wanted)
    if len(columns.free) < arity:
        cause = f"a link needs two nodes; for a list of nodes, pass {option(level='node')}"
        raise table.error(0, cause if arity == 2 else "no column is left for the nodes")
    return [item_columns.node_column(columns)] if arity == 1 else item_columns.link_columns(columns)


def _owners(table: _Table, column: int | None, graphs: int) -> list[int]:
    if column is None:
        if graphs > 1:
            raise InputError(f"{table.source}: there are {graphs:,} graphs, so it needs a column headed 'graph'")
        return [0] * len(table.places)
    owners = [parse_label(str(cell)) for cell in table.columns[column]]
    for i, owner in enumerate(owners):
        if type(owner) is not int or not 0 <= owner < graphs:
            raise table.error(i, f"there is no graph {excerpt(owner)}; they count from 0 to {graphs - 1}")
    return owners  # type: ignore[return-value]


def _nodes(table: _Table, column: int, owners: list[int], names: _Names, advice: str) -> np.ndarray:
    cells = table.columns[column]
    nodes = list(map(names.node, owners, cells))
    if None in nodes:
        i = nodes.index(None)
        cause = "a node is missing" if cells[i] in ("", None) else f"the graph has no node {excerpt(cells[i])}"
        raise table.error(i, cause + advice)
    return np.array(nodes, np.int64)


def _require_distinct_nodes(table: _Table, items: np.ndarray, advice: str) -> None:
    """A node in several rows has several labels, which are not rival answers to one question."""
    if items.shape[1] == 3:
        for i in np.flatnonzero(items[:, 1] == items[:, 2])[:1].tolist():
            raise table.error(i, "the link joins a node to itself" + advice)
        return
    first = np.unique(items, axis=0, return_index=True)[1]
    for i in np.setdiff1d(np.arange(len(items)), first)[:1].tolist():
        raise table.error(
            i, "this node is listed again; give each node one row, with a column for each target" + advice
        )


def _heading(table: _Table, j: int) -> str:
    """A repeated name gets its position, so that neither column hides the other."""
    if not table.header:
        return f"column{j + 1}"
    name = table.header[j]
    return f"{name} ({j + 1})" if name and table.header.count(name) > 1 else name
