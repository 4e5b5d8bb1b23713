"""Pajek and node-link JSON. NetworkX parses them, and we refuse what it would misread in silence."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.labels import Column, parse_label
from lgpe_cli.formats.objects import networkx_listing
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.text import Lines, decode
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt, require_memory

# What NetworkX's readers raise on a damaged file, beside their own errors.
_DAMAGED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RuntimeError, StopIteration, NameError)
_PAJEK_STYLES = frozenset(
    "x_fact y_fact phi r q ic bc bw lc la lr lphi fos font s_size url w c p s a ap l lp h1 h2 a1 k1 a2 k2".split()  # noqa: SIM905
)
_PAJEK_REMARK = re.compile(r"\s*(%|#+(\s|$)|##|/\*|\*network|\*description)", re.IGNORECASE)
_PAJEK_DATA = re.compile(r"\s*([0-9]|\*(vertices|edges|arcs|matrix))", re.IGNORECASE)
_BYTES_PER_VERTEX = 2000  # In NetworkX's dictionaries, which it copies once.
# What Gephi and D3 leave in a JSON file of their layouts.
_LAYOUT_KEYS = ("index", "vx", "vy")
_KEY = "\0key"


@contextmanager
def _parsing(source: str, format: str) -> Iterator[Any]:
    import networkx as nx

    try:
        yield nx
    except InputError:
        raise
    except (*_DAMAGED, nx.NetworkXException) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())[:100]
        raise InputError(f"{source}: not valid {format}: {cause or 'it ends early'}") from error


def read_pajek(data: bytes, source: str, options: ReadOptions) -> Collection:
    n, texts = _pajek_sections(Lines.of(data, source))
    with _parsing(source, "Pajek") as nx:
        g = nx.parse_pajek(texts)
    for name, attributes in g.nodes.items():
        if "id" not in attributes:
            raise _undeclared(name, source)
    if len(g) != n:
        raise InputError(f"{source}: two vertices have the same label; give each its own")
    for attributes in (*g.nodes.values(), *(edge[2] for edge in g.edges(data=True))):
        attributes.update({key: parse_label(text) for key, text in attributes.items() if isinstance(text, str)})
    listing = networkx_listing(g, source)
    # NetworkX finds a vertex's further attributes only after two coordinates and a shape.
    styles = _PAJEK_STYLES if "shape" in listing.nodes.columns else listing.nodes.columns.keys()
    nodes = replace(listing.nodes, aside=listing.nodes.aside.union(styles))
    edges = replace(listing.edges, aside=listing.edges.aside | _PAJEK_STYLES)
    return collect([replace(listing, nodes=nodes, edges=edges)], options, source)


def _pajek_sections(lines: Lines) -> tuple[int, list[str]]:
    """The number of vertices, and the text as NetworkX needs it: a line for each vertex, and one list of edges."""
    lines = lines.keep(not _PAJEK_REMARK.match(text) for text in lines.texts)
    # What comes before the vertices, such as `*Date`, describes the network.
    lines = lines[next((i for i, text in enumerate(lines.texts) if _PAJEK_DATA.match(text)), 0) :]
    texts = [text.strip() for text in lines.texts]
    if not texts or not (size := re.match(r"(?i)\*vertices\s+([0-9]{1,30})", texts[0])):
        raise InputError(
            f"{lines.source}, line {lines.numbers[0] if texts else 1}: expected '*Vertices' and their number"
        )
    n = int(size[1])
    require_nodes(n, f"{lines.source}, line {lines.numbers[0]}")
    require_memory(lines.source, _BYTES_PER_VERTEX * n)
    marks = [i for i, text in enumerate(texts) if text.startswith("*")] + [len(texts)]
    sections = [(start, stop) for start, stop in pairwise(marks[1:]) if stop > start + 1]
    start, stop = sections[0] if sections else (0, 0)
    for i, _ in sections:
        if i != start or texts[i].split()[0].lower() not in ("*edges", "*arcs"):
            raise lines.error(i, f"only one list of *Edges or *Arcs is read, and not {excerpt(texts[i])}")
    if short := [i for i in range(start + 1, stop) if len(texts[i].split()) < 2]:
        raise lines.error(short[0], "1 field, but an edge needs two nodes")
    given = {text.split()[0]: text for text in texts[1 : marks[1]] if len(text.split()) > 1}
    vertices = [given.get(str(v), f"{v} {v}") for v in range(1, n + 1)]
    return n, [f"*Vertices {n}", *vertices, *(texts[start:stop] or ["*Edges"])]


def read_node_link(data: bytes, source: str, options: ReadOptions) -> Collection:
    with _parsing(source, "node-link JSON") as nx, warnings.catch_warnings(action="ignore", category=FutureWarning):
        document = json.loads(decode(data, source))
        # NetworkX has called the edges both `links` and `edges`.
        listed = document["links"] if "links" in document else document["edges"]
        document = (
            _from_graphology(document, listed) if _names_by_key(document, listed) else document | {"edges": listed}
        )
        # NetworkX would merge edges that have the same key.
        edges = [{_KEY if name == "key" else name: value for name, value in edge.items()} for edge in document["edges"]]
        g = nx.node_link_graph(document | {"links": edges, "edges": edges, "multigraph": True})
    if len(g) > len(document["nodes"]):
        raise _undeclared(list(g)[-1], source)
    if len(g) < len(document["nodes"]):
        raise InputError(f"{source}: two nodes have the same id")
    listing = networkx_listing(g, source)
    nodes = replace(listing.nodes, aside=listing.nodes.aside.union(_LAYOUT_KEYS))
    columns = {"key" if name == _KEY else name: column for name, column in listing.edges.columns.items()}
    aside = listing.edges.aside.union(_LAYOUT_KEYS)
    if "key" in columns and _are_identifiers(columns["key"], document.get("multigraph")):
        aside |= {"key"}
    return collect([replace(listing, nodes=nodes, edges=Attributes(columns, aside))], options, source)


def _names_by_key(document: dict[str, Any], edges: list[dict[str, Any]]) -> bool:
    """Whether the edges name their ends by the nodes' `key`, as Graphology's and Sigma's do."""
    if not all("key" in node and "id" not in node for node in document["nodes"]):
        return False
    keys = {str(node["key"]) for node in document["nodes"]}
    ends = [edge[end] for edge in edges for end in ("source", "target")]
    return all(isinstance(end, str) or str(end) in keys for end in ends)


def _from_graphology(document: dict[str, Any], listed: list[dict[str, Any]]) -> dict[str, Any]:
    """The document as NetworkX writes it. In a mixed graph, an edge is an arc unless it says otherwise."""

    def flat(item: dict[str, Any], *dropped: str) -> dict[str, Any]:
        own = {name: value for name, value in item.items() if name not in ("attributes", *dropped)}
        return {f"attributes.{k}" if k in own else k: v for k, v in item.get("attributes", {}).items()} | own

    kind = document.get("options", {}).get("type", "directed" if document.get("directed") else "undirected")
    directed = kind == "directed" or (kind == "mixed" and not all(edge.get("undirected") for edge in listed))
    edges = []
    for edge in listed:
        tail, head = str(edge["source"]), str(edge["target"])
        ends = [(tail, head), (head, tail)] if directed and edge.get("undirected") else [(tail, head)]
        edges += [flat(edge, "undirected") | {"source": u, "target": v} for u, v in ends]
    nodes = [flat(node, "key") | {"id": str(node["key"])} for node in document["nodes"]]
    multigraph = True if "options" in document else document.get("multigraph")
    return document | {"nodes": nodes, "edges": edges, "directed": directed, "multigraph": multigraph}


def _are_identifiers(keys: Column, multigraph: bool | None) -> bool:
    """Keys tell a multigraph's edges apart. Where the file does not say whether it is one, they do if none repeats."""
    given = [str(key) for key in keys if key is not None]
    return len(set(given)) == len(given) if multigraph is None else bool(multigraph)


def _undeclared(name: Any, source: str) -> InputError:
    return InputError(f"{source}: an edge names the node {excerpt(name)}, which is not declared")
