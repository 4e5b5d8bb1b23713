"""DIMACS: `p KIND NODES EDGES`, then edges `e U V [WEIGHT]` or arcs `a U V [WEIGHT]`, and node labels `n V LABEL`."""

import re

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    lines = Lines.of(data, source)
    lines = Lines(source, [text.strip() for text in lines.texts], lines.numbers)
    lines = lines.keep(text[0] not in "c#%" for text in lines.texts)
    if not lines:
        raise InputError(f"{source}, line 1: no line 'p edge NODES EDGES'")
    problem = re.fullmatch(r"p\s+\w+\s+([0-9]{1,30})\s+([0-9]{1,30})", lines.texts[0])
    if problem is None:
        raise lines.error(0, f"expected 'p edge NODES EDGES', found {excerpt(lines.texts[0])}")
    n, m = int(problem[1]), int(problem[2])
    require_nodes(n, f"{source}, line {lines.numbers[0]}")

    body = lines[1:]
    edges = body.keep(text[0] != "n" for text in body.texts)
    # PACE's variant lists edges with no letter in front.
    mark = edges.texts[0][0] if edges and edges.texts[0][0] in "ea" else ""
    edges = _after(mark, edges)
    weighted = bool(edges) and len(edges.texts[0].split()) == 3
    rows = edges.table(2 + weighted)
    ends = edges.nodes(rows[:, :2], n)
    if len(ends) != m and not (len(ends) == 2 * m and len(np.unique(np.sort(ends, axis=1), axis=0)) == m):
        raise lines.error(-1, f"the header promises {counted(m, 'edge')}, but the file has {len(ends):,}")
    labels = _node_labels(_after("n", body.keep(text[0] == "n" for text in body.texts)), n)
    direction = Direction.DIRECTED if mark == "a" else Direction.UNSTATED
    weights = Attributes({"weight": rows[:, 2]} if weighted else {})
    listing = Listing(source, n, ends, direction, labels, weights, np.arange(1, n + 1), edges.numbers)
    return collect([listing], options, source)


def _after(mark: str, lines: Lines) -> Lines:
    """What follows the mark on each line."""
    for i, text in enumerate(lines.texts):
        if text == mark or not text.startswith(mark):
            raise lines.error(i, f"expected {mark!r} and two values, found {excerpt(text)}")
    return Lines(lines.source, [text[len(mark) :] for text in lines.texts], lines.numbers)


def _node_labels(lines: Lines, n: int) -> Attributes:
    if not lines:
        return Attributes()
    fields = [text.split(maxsplit=1) for text in lines.texts]
    nodes = lines.nodes(Lines(lines.source, [row[0] for row in fields], lines.numbers).table(1), n)
    labels = np.full(n, None)
    for i, ((v,), row) in enumerate(zip(nodes, fields, strict=True)):
        label = parse_label(row[1]) if len(row) == 2 else None
        if label is None or labels[v] not in (None, label):
            raise lines.error(i, f"node {v + 1} needs exactly one label")
        labels[v] = label
    return Attributes({"n": labels})
