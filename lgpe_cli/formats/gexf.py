"""GEXF 1.1 to 1.3. NetworkX's reader drops an edge's `kind`, and knows neither 1.3's types nor mixed graphs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.records import Records
from lgpe_cli.formats.xml_parser import XmlParser
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt

_TRUTH = {"true": True, "false": False, "1": True, "0": False}
_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("integer", "int", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
    "boolean": lambda text: _TRUTH[text.strip().lower()],
}
_STRUCTURE = {"node": ("id",), "edge": ("source", "target", "type")}
_DRAWING = ("color", "size", "position", "shape", "thickness")
_LINE = " line"  # No XML attribute can have this name.


@dataclass(frozen=True)
class _Attribute:
    title: str
    type: str
    default: str | None


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    graph = _parse(data, XmlParser(source, options)).find("graph")
    if graph is None:
        raise InputError(f"{source}: not valid GEXF: it has no <graph>")
    timed = any(value.keys() & {"start", "end", "timestamp"} for value in (x.attrib for x in graph.iter("attvalue")))
    if graph.get("mode") == "dynamic" or timed or graph.find(".//spell") is not None:
        raise InputError(f"{source}: the graph changes over time; export one moment of it")
    default = graph.get("defaultedgetype", "undirected")
    records = Records(source, directed=default == "directed")
    declared = _declared(graph, "node")
    parents = {inner: node.get("id") for node in graph.iter("node") for inner in node.findall("nodes/node")}
    for node in graph.iter("node"):
        values = _values(node, declared, source) | ({"pid": parents[node]} if node in parents else {})
        records.add_node(node.get("id"), values, _line(node))
    declared = _declared(graph, "edge")
    for edge in graph.iter("edge"):
        tail, head, kind = edge.get("source"), edge.get("target"), edge.get("type", default)
        if kind == "undirected" and tail and head:
            tail, head = sorted((tail, head))  # GEXF lists an edge once, so its reverse is a parallel edge.
        records.add_edge(tail, head, kind == "directed", _values(edge, declared, source), _line(edge))
    return collect([records.listing()], options, source)


def _parse(data: bytes, parser: XmlParser) -> Element:
    """The document without its namespaces, which differ by version, and with the line of each element."""
    builder = TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        builder.start(tag.rpartition(":")[2], attributes | {_LINE: str(parser.line)})

    parser.events.StartElementHandler = start
    parser.events.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.events.CharacterDataHandler = builder.data
    parser.parse(data)
    return builder.close()


def _line(element: Element) -> int:
    return int(element.attrib[_LINE])


def _declared(graph: Element, kind: str) -> dict[str, _Attribute]:
    found = {}
    for attribute in graph.findall(f"attributes[@class='{kind}']/attribute"):
        key = attribute.get("id", "")
        found[key] = _Attribute(attribute.get("title") or key, attribute.get("type", ""), attribute.findtext("default"))
    return found


def _values(element: Element, declared: dict[str, _Attribute], source: str) -> dict[str, Any]:
    """The attributes of a node or an edge: those that the file declares, and those that GEXF has built in."""
    place = f"{source}, line {_line(element)}"
    texts = {key: attribute.default for key, attribute in declared.items()}
    texts |= {value.get("for", value.get("id", "")): value.get("value") for value in element.findall("attvalues/*")}
    values: dict[str, Any] = {}
    for key, text in texts.items():
        if key not in declared and key != "weight":  # Gephi 0.7 leaves the weight undeclared.
            raise InputError(f"{place}: the attribute {excerpt(key)} is not declared")
        attribute = declared.get(key, _Attribute("weight", "double", None))
        try:
            if text is not None:
                values[attribute.title] = _typed(text, attribute.type)
        except (ValueError, KeyError):
            raise InputError(f"{place}: {excerpt(text)} is not of the type {excerpt(attribute.type)}") from None

    titles = {attribute.title for attribute in declared.values()}
    for key, text in element.items():
        if key == "weight":
            values[key] = parse_label(text)
        elif key not in (*_STRUCTURE[element.tag], _LINE) and not key.startswith("xmlns"):
            prefix = "" if key not in titles else "display " if key in ("label", "id") else f"{element.tag} "
            values[prefix + key] = text
    if drawing := {part.tag: _without_line(part) for part in element if part.tag in _DRAWING}:
        values["viz"] = drawing
    if parents := [parent.get("for") for parent in element.findall("parents/parent")]:
        values["parents"] = parents
    return values


def _without_line(element: Element) -> dict[str, str]:
    return {key: text for key, text in element.items() if key != _LINE}


def _typed(text: str, type: str) -> Any:
    if type.startswith("list") and (item := _TYPES.get(type.removeprefix("list"))):
        return [item(part) for part in text.strip(" []()").replace("|", ",").replace(";", ",").split(",") if part]
    return _TYPES[type](text) if type in _TYPES else text
