"""Writing an edge list, with spaces as NetworkX reads it, or as a table for a spreadsheet."""

import unicodedata
from collections.abc import Hashable

import numpy as np

from lgpe_cli.formats.fields import DECIMAL_COMMA, SPACES, join
from lgpe_cli.formats.labels import label_text, label_value, parse_label
from lgpe_cli.formats.names import guarded, number_nodes
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.text import is_writable_name
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option


def write(graphs: Collection, delimiter: str = SPACES) -> str:
    """With spaces, comments hold the header and the direction. A table has a header, and Gephi's column `type`."""
    g = _only_graph(graphs)
    names = np.array([name if name.isdecimal() else join([name], delimiter) for name in _names(g)], object)
    columns = {"source": names[g.edges[:, 0]], "target": names[g.edges[:, 1]]}
    if g.edge_labels is not None:
        columns["label"] = np.array([join([_label(label)], delimiter) for label in g.edge_labels], object)
    if delimiter == SPACES:
        top = ["# directed"] if g.directed else []
        top.append(f"# {' '.join(columns)}")
    else:
        if g.directed:
            columns["type"] = np.full(g.m, "Directed", object)
        top = [delimiter.join(columns)]
    return "\n".join([*top, *map(delimiter.join, zip(*columns.values(), strict=True)), ""])


def _only_graph(graphs: Collection) -> Graph:
    if len(graphs) != 1:
        raise InputError(f"an edge list holds one graph, not {len(graphs):,}; write graph6, sparse6 or graphml")
    g = graphs[0]
    if g.n == 0:
        raise InputError("an edge list cannot hold the graph with no nodes; write graph6 or graphml")
    if g.node_labels is not None:
        raise InputError(
            f"an edge list cannot hold node labels; write graphml, or drop them with {option(ignore_labels=True)}"
        )
    if isolated := g.n - len(np.unique(g.edges)):
        raise InputError(f"an edge list cannot hold {counted(isolated, 'isolated node')}; write graph6 or graphml")
    return g


def _names(g: Graph) -> list[str]:
    """The names if they read back as distinct nodes and as no header; otherwise the numbers."""
    names = [] if g.names is None else [guarded(unicodedata.normalize("NFC", str(name)).strip()) for name in g.names]
    usable = all(map(is_writable_name, names)) and not {"source", "target"} & set(names)
    return names if usable and len(number_nodes(names, [])[0]) == g.n else [str(v) for v in range(g.n)]


def _label(label: Hashable) -> str:
    text = label_text(label_value(label))
    if text and (
        not is_writable_name(text) or DECIMAL_COMMA.fullmatch(text) or parse_label(text) != label_value(label)
    ):
        raise InputError(f"an edge list cannot hold the label {excerpt(label)}; write graphml")
    return guarded(text)
