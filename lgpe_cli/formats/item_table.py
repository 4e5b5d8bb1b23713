"""The graphs, nodes or links to predict, with any targets and splits: from a file, a `DataFrame` or a sequence."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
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
from lgpe_cli.formats.split_column import take_split_column
from lgpe_cli.formats.table import TextTable, read_table
from lgpe_cli.formats.targets import choose_targets
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.options import as_list
from lgpe_cli.support.spelling import option

_NO_GRAPH_COLUMN = "a table of graphs needs a column headed 'graph'"


@dataclass(frozen=True)
class Listed:
    """Each row of `items` is a graph, and for nodes or links one or two of its nodes."""

    items: np.ndarray
    targets: np.ndarray | None
    notes: tuple[str, ...]
    splits: np.ndarray | None = None
    """The split that each row names, if the user named that column."""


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
        table, notes = _of_file(given, names, arity, wanted, options)
    else:
        table, notes = _of_object(given)
    if not len(table.places):
        raise InputError(f"{table.source}: lists no {'node' if arity == 1 else 'link'}")
    graph_column = _graph_column(table.header)
    owners = _owners(table, graph_column, len(graphs))

    def names_nodes(column: int) -> bool:
        nodes = list(map(names.node, owners[:SAMPLE_ROWS], table.columns[column]))
        return 2 * nodes.count(None) < len(nodes)

    named_keys = {key.casefold() for key in (*options.target_keys, options.split_column) if key}
    asked_for = [j for j in range(len(table.columns)) if _heading(table, j).casefold() in named_keys]
    free = [j for j in range(len(table.columns)) if j not in (graph_column, *asked_for)]
    columns = item_columns.ItemColumns(table.source, table.header, table.columns, free, names_nodes)
    node_columns = _node_columns(table, columns, arity, wanted)
    # Where the columns were not named, a bad cell may show that they are the wrong ones.
    advice = f"; if the nodes are elsewhere, {item_columns.advice(arity)}" if len(free) > arity and not wanted else ""
    items = np.column_stack([owners, *(_nodes(table, j, owners, names, advice) for j in node_columns)])
    return _with_other_columns(table, items, (graph_column, *node_columns), options, notes, advice)


def read_graph_items(
    given: Any, options: ReadOptions, read_graphs: Callable[[ReadOptions], Collection]
) -> tuple[Collection, Listed]:
    """The graphs, and those that a table lists. Targets or a split that it has no column for come with the graphs."""
    if options.item_columns is not None:
        raise InputError(f"{option('item_columns')} is for nodes and links; graphs are listed in a column 'graph'")
    table, notes = _of_graph_file(given, options) if isinstance(given, str | Path) else _of_object(given, "graph")
    if not len(table.places):
        raise InputError(f"{table.source}: lists no graph")
    graph_column = _graph_column(table.header) if table.header else 0
    if graph_column is None:
        raise _wrong_level(table.source, _NO_GRAPH_COLUMN)
    if item_columns.heads_nodes(table.header):
        raise _wrong_level(table.source, "it has columns of nodes")
    headings = [_heading(table, j) for j in range(len(table.columns))]
    has_targets = any(find_key(key, headings) for key in options.target_keys)
    has_split = find_key(options.split_column or "", filter(None, headings)) is not None
    graphs = read_graphs(
        replace(
            options,
            target=None if has_targets else options.target,
            split_column=None if has_split else options.split_column,
        )
    )
    if len(graphs) == 1:
        raise _wrong_level(table.source, "there is only one graph to list")
    if graphs.has_skipped_rows:
        cause = "rows were skipped, so its numbers may count the rows or the molecules"
        raise InputError(f"{table.source}: {cause}; put its columns into the table of molecules")
    of_table = replace(
        options,
        target=options.target if has_targets else None,
        split_column=None if graphs.splits is not None else options.split_column,
    )
    items = np.array(_owners(table, graph_column, len(graphs)), np.int64)[:, None]
    return graphs, _with_other_columns(table, items, [graph_column], of_table, notes, guess=not options.target_keys)


def _with_other_columns(
    table: _Table,
    items: np.ndarray,
    item_places: Sequence[int | None],
    options: ReadOptions,
    notes: list[str],
    advice: str = "",
    guess: bool = True,
) -> Listed:
    """The items with their targets and splits, from the columns that do not name them."""
    cells = {
        _heading(table, j): [cell if isinstance(cell, str) else label_text(label_value(cell)) for cell in column]
        for j, column in enumerate(table.columns)
        if j not in item_places
    }
    splits, others = take_split_column(cells, options, table.source)
    _require_distinct_items(table, items, splits, advice)
    targets, _, told = choose_targets(others, options, table.source, table.error, guess)
    return Listed(items, targets, prefixed(table.source, [*notes, *told]), splits)


def _graph_column(header: Sequence[str]) -> int | None:
    return next((j for j, word in enumerate(header) if word.strip().casefold() == "graph"), None)


def _wrong_level(source: str, cause: str) -> InputError:
    levels = f"{option(level='node')} or {option(level='link')}"
    return InputError(f"{source}: {cause}; for nodes or links, pass {levels}")


def _of_graph_file(path: str | Path, options: ReadOptions) -> tuple[_Table, list[str]]:
    lines = Lines.of(content(path), source_name(path), options.text_encoding)
    if not lines:
        return _Table(lines.source, [], [], []), []
    table = read_table(lines, None, lambda fields: _graph_column(fields) is not None)
    _require_no_item_in_comments(table, lambda name: False)
    header = headers.indexed_header(table, None) or table.rows.row(0)
    if _graph_column(header) is None:
        raise _wrong_level(lines.source, _NO_GRAPH_COLUMN)
    return _under_header(table.rows, header, lines.source), table.notes


def _of_file(
    path: str | Path, names: _Names, arity: int, wanted: list[str], options: ReadOptions
) -> tuple[_Table, list[str]]:
    source = source_name(path)
    lines = Lines.of(content(path), source, options.text_encoding)
    if not lines:
        return _Table(source, [], [], []), []

    def has_named_headings(fields: list[str]) -> bool:
        return _has_headings(fields, wanted) or _has_headings(fields, as_list(options.split_column))

    table = read_table(lines, None, lambda fields: item_columns.is_header(fields) or has_named_headings(fields))
    _require_no_item_in_comments(table, lambda name: names.node(0, name) is not None)
    rows = table.rows
    header = headers.indexed_header(table, None) or []
    if not header and (has_named_headings(rows.row(0)) or _starts_with_header(rows, names, arity)):
        header = rows.row(0)
    return _under_header(rows, header, source), table.notes


def _under_header(rows: Rows, header: list[str], source: str) -> _Table:
    """The first row is the header, unless that is empty. Files that were joined repeat it."""
    if header:
        rows = rows[1:]
        repeated = [i for i in np.flatnonzero(rows.column(0) == header[0]).tolist() if rows.row(i) == header]
        rows = rows[np.delete(np.arange(len(rows)), repeated)]
    if header and rows.width > len(header):
        raise rows.error(int(rows.sizes.argmax()), f"has {rows.width} fields, and the header only {len(header)}")
    columns = [rows.column(j).tolist() for j in range(max(rows.width, len(header)))]
    return _Table(source, header, columns, rows.numbers)


def _starts_with_header(rows: Rows, names: _Names, arity: int) -> bool:
    """A first row that names a node is an item. One that names none may still be an item that is misspelt."""
    first, below = rows.row(0), rows[1:][:SAMPLE_ROWS]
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


def _require_no_item_in_comments(table: TextTable, names_item: Callable[[str], bool]) -> None:
    """A spreadsheet's `#N/A`, or a node such as `#ai`, starts its row as a comment does."""
    for i, text in enumerate(table.comments.texts):
        first = "".join(split(text, table.rows.delimiter)[:1])
        if len(first) > 1 and (first.casefold() in ALWAYS_MISSING or names_item(first)):
            cause = "a comment or an item? Put a space after the mark of a comment, or quotes around the name"
            raise table.comments.error(i, cause)


def _has_headings(fields: list[str], wanted: list[str]) -> bool:
    """Whether a row has the words by which the user named some columns."""
    words = [word for word in wanted if not is_number(word)]
    return bool(words) and all(find_key(word, fields) for word in words)


def _of_object(given: Any, item: str = "node") -> tuple[_Table, list[str]]:
    if hasattr(given, "to_frame"):  # A column of targets, by item.
        given = given.to_frame().rename_axis([item] if given.index.nlevels == 1 else ["source", "target"])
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
            cause = "the graph's number is missing" if owner is None else f"there is no graph {excerpt(owner)}"
            raise table.error(i, f"{cause}; they count from 0 to {graphs - 1}")
    return owners  # type: ignore[return-value]


def _nodes(table: _Table, column: int, owners: list[int], names: _Names, advice: str) -> np.ndarray:
    cells = table.columns[column]
    nodes = list(map(names.node, owners, cells))
    if None in nodes:
        i = nodes.index(None)
        cause = "a node is missing" if cells[i] in ("", None) else f"the graph has no node {excerpt(cells[i])}"
        raise table.error(i, cause + advice)
    return np.array(nodes, np.int64)


def _require_distinct_items(table: _Table, items: np.ndarray, splits: np.ndarray | None, advice: str) -> None:
    """A node or a graph in several rows has several labels, which are not rival answers to one question.

    It may stand once in each split, as that is a leak for the audit to report.
    """
    if items.shape[1] == 3:
        for i in np.flatnonzero(items[:, 1] == items[:, 2])[:1].tolist():
            raise table.error(i, "the link joins a node to itself" + advice)
        return
    noun = "graph" if items.shape[1] == 1 else "node"
    first = np.unique(np.column_stack([items, label_codes(splits, len(items))]), axis=0, return_index=True)[1]
    for i in np.setdiff1d(np.arange(len(items)), first)[:1].tolist():
        cause = f"this {noun} is listed again; give each {noun} one row, with a column for each target"
        raise table.error(i, cause + advice)


def _heading(table: _Table, j: int) -> str:
    """A repeated name gets its position, so that neither column hides the other."""
    if not table.header:
        return f"column{j + 1}"
    name = table.header[j]
    return f"{name} ({j + 1})" if name and table.header.count(name) > 1 else name
