"""GraphML. NetworkX's reader gives no line numbers, invents undeclared nodes and reads only the first graph."""

import re
from collections.abc import Hashable, Iterator
from html import escape
from typing import Any

import numpy as np

from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.labels import label_text, label_value, label_values, parse_label
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.records import Records
from lgpe_cli.formats.text import is_writable_name
from lgpe_cli.formats.xml_parser import XmlParser
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_PARENTS = {"graphml": "", "key": "graphml", "graph": "graphml", "node": "graph", "edge": "graph"}
_HARMLESS = ("desc", "port", "data", "default")
# GraphML has no type for tuples, or for a mixture of numbers and text. We spell those out, under keys with these ids.
_SPELLED_KEYS = {kind: f"{kind}_label" for kind in ("graph", "node", "edge")}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    reader = _Reader(source, options)
    reader.parse(data)
    return collect((graph.listing() for graph in reader.graphs), options, source)


class _Reader(XmlParser):
    """Turns the parser's events into records."""

    def __init__(self, source: str, options: ReadOptions) -> None:
        super().__init__(source, options)
        self.graphs: list[Records] = []
        self.names: dict[str, str] = {}
        self.text_keys: set[str] = set()
        self.defaults: dict[str, dict[str, Any]] = {"graph": {}, "node": {}, "edge": {}}
        self.open: list[tuple[str, dict[str, str]]] = [("", {})]
        self.inside_value = 0
        self.text: list[str] = []
        self.record: dict[str, Any] = {}
        self.events.StartElementHandler, self.events.EndElementHandler = self.start, self.end
        self.events.CharacterDataHandler = self.text.append

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, parent = tag.rpartition(":")[2], self.open[-1][0]
        self.open.append((tag, attributes))
        if self.inside_value:
            self.inside_value += 1
            if tag in ("NodeLabel", "EdgeLabel"):
                self.text.clear()
            return
        self.text.clear()
        if not parent and tag != "graphml":
            raise self.error(f"not GraphML: the document is <{tag}>")
        if tag in _HARMLESS:
            self.inside_value = 1
        elif _PARENTS.get(tag) != parent:
            raise self.error(f"<{tag}> inside <{parent}> is not supported")
        elif tag == "key":
            self.declare(attributes)
        elif tag == "graph":
            directed = self.directed(attributes.get("edgedefault"), False)
            self.graphs.append(Records(self.source, directed, whole=dict(self.defaults["graph"])))
        elif tag != "graphml":
            self.add(tag, attributes)

    def declare(self, attributes: dict[str, str]) -> None:
        key = attributes.get("id", "")
        self.names[key] = attributes.get("attr.name", "graphics" if "yfiles.type" in attributes else key)
        if attributes.get("attr.type", "string").lower() == "string" and key not in _SPELLED_KEYS.values():
            self.text_keys.add(key)

    def value(self, key: str, text: str) -> Hashable:
        return text if key in self.text_keys else parse_label(text)

    def add(self, tag: str, attributes: dict[str, str]) -> None:
        graph, self.record = self.graphs[-1], dict(self.defaults[tag])
        if tag == "node":
            graph.add_node(attributes.get("id"), self.record, self.line)
        else:
            directed = self.directed(attributes.get("directed"), graph.directed)
            graph.add_edge(attributes.get("source"), attributes.get("target"), directed, self.record, self.line)

    def directed(self, word: str | None, default: bool) -> bool:
        meaning = {"directed": True, "true": True, "1": True, "undirected": False, "false": False, "0": False}
        if word is not None and word.lower() not in meaning:
            raise self.error(f"{excerpt(word)} is no direction")
        return default if word is None else meaning[word.lower()]

    def end(self, _: str) -> None:
        (tag, attributes), (parent, outer) = self.open.pop(), self.open[-1]
        if not self.inside_value:
            return
        self.inside_value -= 1
        text = "".join(self.text)
        if self.inside_value:
            if tag in ("NodeLabel", "EdgeLabel"):  # Where yEd keeps a display name.
                self.record.setdefault("label", text.strip())
        elif tag == "data" and parent in self.defaults:
            key = attributes.get("key", "")
            record = self.graphs[-1].whole if parent == "graph" else self.record
            record[self.names.get(key, key)] = self.value(key, text)
        elif tag == "default" and parent == "key":
            key = outer.get("id", "")
            for kind, defaults in self.defaults.items():
                if outer.get("for", "all") in (kind, "all"):
                    defaults[self.names[key]] = self.value(key, text)


def write(graphs: Collection) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">']
    keys = {}
    for kind, labels in (("graph", graphs.targets), ("node", graphs.node_labels), ("edge", graphs.edge_labels)):
        if labels is not None:
            declared = _common_type(labels)
            keys[kind] = f"{kind}_{declared}" if declared else _SPELLED_KEYS[kind]
            key = f'id="{keys[kind]}" for="{kind}" attr.name="{kind}_label" attr.type="{declared or "string"}"'
            lines.append(f"  <key {key}/>")
    for i, g in enumerate(graphs):
        lines.append(f'  <graph edgedefault="{"directed" if g.directed else "undirected"}">')
        if graphs.targets is not None:
            lines.append(f"    {_data(keys['graph'], graphs.targets[i])}")
        lines += _elements(g, f"g{i}-" if len(graphs) > 1 else "", keys)
        lines.append("  </graph>")
    return "\n".join([*lines, "</graphml>", ""])


def _common_type(labels: np.ndarray) -> str | None:
    values = set(label_values(labels)) - {None}
    if all(isinstance(value, str) for value in values):
        return "string"
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return "long"
    if all(type(value) in (int, float) and abs(value) <= 2**53 for value in values):
        return "double"
    return None


def _elements(g: Graph, prefix: str, keys: dict[str, str]) -> Iterator[str]:
    names = [] if g.names is None else [str(name) for name in g.names]
    usable = len(set(names)) == g.n and all(map(is_writable_name, names))
    ids = [escape(f"{prefix}{name}") for name in (names if usable else range(g.n))]
    for v in range(g.n):
        data = "" if g.node_labels is None else _data(keys["node"], g.node_labels[v])
        yield f'    <node id="{ids[v]}">{data}</node>' if data else f'    <node id="{ids[v]}"/>'
    for e, (u, v) in enumerate(g.edges.tolist()):
        data = "" if g.edge_labels is None else _data(keys["edge"], g.edge_labels[e])
        start = f'    <edge source="{ids[u]}" target="{ids[v]}"'
        yield f"{start}>{data}</edge>" if data else f"{start}/>"


def _data(key: str, label: Any) -> str:
    label = label_value(label)
    if label is None:
        return ""
    spelled = key in _SPELLED_KEYS.values()
    text = label_text(label) if spelled else str(label)
    if _NOT_XML.search(text) or (spelled and parse_label(text) != label):
        raise InputError(f"GraphML cannot hold the label {excerpt(label)}; {option(ignore_labels=True)} drops labels")
    return f'<data key="{key}">{escape(text)}</data>'
