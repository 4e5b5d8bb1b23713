"""GML. NetworkX's reader refuses repeated edges, and igraph's drops lists of values; neither keeps line numbers."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from html import unescape
from typing import Any

from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.labels import label_value, label_values, parse_label
from lgpe_cli.formats.listing import Listing
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.records import Records
from lgpe_cli.formats.text import decode
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt

_TOKEN = re.compile(r'\n|#.*|"[^"]*"|[\[\]"]|[^\s\[\]"]+')
_KEY = re.compile(r"[^\W\d]\w*")
_MAX_DEPTH = 50
_STRUCTURE = ("node", "edge", "directed", "multigraph")

# Each key with its line and its value, which is a number, text or another such list.
_Entries = list[tuple[str, int, Any]]


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    entries = _entries(decode(data, source), source)
    graphs = [value for key, _, value in entries if key.lower() == "graph" and isinstance(value, list)]
    return collect((_listing(graph, source) for graph in graphs), options, source)


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] not in "\n#":
            yield token, line
        line += token.count("\n")


def _entries(text: str, source: str) -> _Entries:
    stack: list[_Entries] = [[]]
    parse = cache(parse_label)
    key, line = None, 1
    for token, line in _tokens(text):
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and _KEY.fullmatch(token):
            key = token
        elif key is None or token in ("]", '"'):
            expected = "a key" if key is None else f"a value for {excerpt(key)}"
            raise InputError(f"{source}, line {line}: expected {expected}, found {excerpt(token)}")
        elif token == "[":
            if len(stack) > _MAX_DEPTH:
                raise InputError(f"{source}, line {line}: lists are nested more than {_MAX_DEPTH} deep")
            stack[-1].append((key, line, []))
            stack.append(stack[-1][-1][2])
            key = None
        else:
            stack[-1].append((key, line, unescape(token[1:-1]) if token[0] == '"' else parse(token)))
            key = None
    if key is not None or len(stack) > 1:
        raise InputError(f"{source}, line {line}: the file ends inside {excerpt(key or stack[-2][-1][0])}")
    return stack[0]


def _listing(graph: _Entries, source: str) -> Listing:
    records = Records(source, whole=_attributes([entry for entry in graph if entry[0] not in _STRUCTURE]))
    for key, line, value in graph:
        if key == "directed":
            if _number(value) not in (0, 1):
                raise InputError(f"{source}, line {line}: 'directed' must be 0 or 1")
            records.directed = bool(_number(value))
    for key, line, value in graph:
        if key not in ("node", "edge"):
            continue
        if not isinstance(value, list):
            raise InputError(f"{source}, line {line}: expected a list in brackets after {key!r}")
        data = _attributes(value)
        if key == "node":
            records.add_node(_number(data.pop("id", None)), data, line)
            continue
        tail, head = (_number(data.pop(end, None)) for end in ("source", "target"))
        data.pop("key", None)  # NetworkX numbers the edges of a multigraph.
        if "weight" not in data and isinstance(data.get("value"), int | float):
            data["weight"] = data.pop("value")  # The name that Newman's networks use.
        records.add_edge(tail, head, records.directed, data, line)
    return _named_by_labels(records.listing())


def _number(value: Any) -> Hashable:
    """Some programs put identifiers in quotes."""
    if isinstance(value, str):
        return parse_label(value)
    return value if isinstance(value, int) else label_value(value)


def _named_by_labels(listing: Listing) -> Listing:
    """In GML `label` is where a node's name goes, whatever it looks like. One that repeats is still no name."""
    labels = label_values(listing.nodes.columns.get("label", []))
    if not listing.n or len(set(labels) - {None}) < listing.n:
        return listing
    return replace(listing, nodes=replace(listing.nodes, aside=listing.nodes.aside | {"label"}), names=labels)


def _attributes(entries: _Entries) -> dict[str, Any]:
    """A key that is repeated stands for the list of its values."""
    lists: dict[str, list[Any]] = {}
    for key, _, value in entries:
        if value != "_networkx_list_start":
            lists.setdefault(key, []).append(_attributes(value) if isinstance(value, list) else value)
    return {key: values[0] if len(values) == 1 else values for key, values in lists.items()}
