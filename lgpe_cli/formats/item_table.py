"""A list of the nodes or links to predict, with any targets: from a file, a `DataFrame` or a sequence."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.formats import headers
from lgpe_cli.formats.fields import SAMPLE_ROWS, Rows, are_numbers, is_number
from lgpe_cli.formats.labels import label_text, label_value, parse_label
from lgpe_cli.formats.names import unguarded
from lgpe_cli.formats.notes import prefixed
from lgpe_cli.formats.source import content, source_name
from lgpe_cli.formats.table import read_table
from lgpe_cli.formats.targets import choose_targets
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_NODE_HEADINGS = tuple(
    re.compile(words, re.IGNORECASE) for words in (r"(node|vertex)[ _.-]?(id|name|index|idx)?", r"id", r"name")
)
_UNNAMED = re.compile(r"|#|index|unnamed: 0", re.IGNORECASE)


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


def read_items(given: Any, graphs: Collection, arity: int, wanted: Sequence[str], encoding: str | None) -> Listed:
    """`arity` is 1 for nodes and 2 for links, and `wanted` names the columns of targets."""
    names = _Names(graphs)
    table, notes = _of_file(given, names, arity, encoding) if isinstance(given, str | Path) else _of_object(given)
    if not len(table.places):
        raise InputError(f"{table.source}: lists no {'node' if arity == 1 else 'link'}")
    graph_column = next((j for j, word in enumerate(table.header) if word.casefold() == "graph"), None)
    node_columns = _node_columns(table, arity, graph_column)
    owners = _owners(table, graph_column, len(graphs))
    items = np.column_stack([owners, *(_nodes(table, j, owners, names) for j in node_columns)])
    _require_distinct_nodes(table, items)
    others = {
        _heading(table, j): [cell if isinstance(cell, str) else label_text(label_value(cell)) for cell in column]
        for j, column in enumerate(table.columns)
        if j not in (graph_column, *node_columns)
    }
    targets, _, told = choose_targets(others, wanted, table.source, table.error)
    return Listed(items, targets, prefixed(table.source, [*notes, *told]))


def _of_file(path: str | Path, names: _Names, arity: int, encoding: str | None) -> tuple[_Table, list[str]]:
    source = source_name(path)
    lines = Lines.of(content(path), source, encoding)
    if not lines:
        return _Table(source, [], [], []), []
    table = read_table(lines, None, _names_the_items)
    rows = table.rows
    header = headers.indexed_header(table, None) or (rows.row(0) if _starts_with_header(rows, names, arity) else [])
    if header:
        rows = rows[1:]
        repeated = [i for i in np.flatnonzero(rows.column(0) == header[0]).tolist() if rows.row(i) == header]
        rows = rows[np.delete(np.arange(len(rows)), repeated)]
    if header and rows.width > len(header):
        raise rows.error(int(rows.sizes.argmax()), f"has {rows.width} fields, and the header only {len(header)}")
    columns = [rows.column(j).tolist() for j in range(max(rows.width, len(header)))]
    return _Table(source, header, columns, rows.numbers), table.notes


def _names_the_items(fields: list[str]) -> bool:
    named = any(heading.fullmatch(word) for heading in _NODE_HEADINGS for word in fields)
    return named or headers.end_columns(fields) is not None


def _starts_with_header(rows: Rows, names: _Names, arity: int) -> bool:
    """A first row that names a node is an item. One that names none may still be an item that is misspelt."""
    first, below = rows.row(0), rows[1:][:SAMPLE_ROWS]
    if len(first) > arity and headers.numbers_columns(first) and first[-1] not in below.column(len(first) - 1):
        cause = "these may be the numbers that pandas gives to columns"
        raise rows.error(0, f"{cause}; put a header of words at the top, such as node,y or source,target,y")
    if any(map(is_number, first)):
        return False
    if any(are_numbers(below.column(j)) for j, word in enumerate(first) if word):
        return True
    return _names_the_items(first) and all(names.node(0, word) is None for word in first[:arity])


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


def _node_columns(table: _Table, arity: int, graph_column: int | None) -> Sequence[int]:
    """Those whose headings say so, or else the first."""
    ends = headers.end_columns(table.header) if table.header else None
    if arity == 2 and ends:
        return ends
    for heading in _NODE_HEADINGS if arity == 1 else ():
        if named := [j for j, word in enumerate(table.header) if heading.fullmatch(word)]:
            return named[:1]
    if ends and not headers.is_letter_pair(table.header):
        raise InputError(f"{table.source}: lists links; pass {option(level='link')}")
    free = [j for j in range(len(table.columns)) if j != graph_column]
    if len(free) < arity:
        raise table.error(0, f"a link needs two nodes; for a list of nodes, pass {option(level='node')}")
    may_be_index = table.header and _UNNAMED.fullmatch(table.header[0]) and len(free) > arity
    if may_be_index and arity == 2:
        return free[1:3]
    if may_be_index and len(free) > 2 and headers.counts_rows(list(map(str, table.columns[0]))):
        raise InputError(f"{table.source}: the first column may hold nodes or count rows; head the nodes with 'node'")
    return free[:arity]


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


def _nodes(table: _Table, column: int, owners: list[int], names: _Names) -> np.ndarray:
    cells = table.columns[column]
    nodes = list(map(names.node, owners, cells))
    if None in nodes:
        i = nodes.index(None)
        raise table.error(
            i, "a node is missing" if cells[i] in ("", None) else f"the graph has no node {excerpt(cells[i])}"
        )
    return np.array(nodes, np.int64)


def _require_distinct_nodes(table: _Table, items: np.ndarray) -> None:
    """A node in several rows has several labels, which are not rival answers to one question."""
    if items.shape[1] == 3:
        for i in np.flatnonzero(items[:, 1] == items[:, 2])[:1].tolist():
            raise table.error(i, "the link joins a node to itself")
        return
    first = np.unique(items, axis=0, return_index=True)[1]
    for i in np.setdiff1d(np.arange(len(items)), first)[:1].tolist():
        raise table.error(i, "this node is listed again; give each node one row, with a column for each target")


def _heading(table: _Table, j: int) -> str:
    """A repeated name gets its position, so that neither column hides the other."""
    if not table.header:
        return f"column{j + 1}"
    name = table.header[j]
    return f"{name} ({j + 1})" if name and table.header.count(name) > 1 else name
