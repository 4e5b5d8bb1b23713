"""The text of DGCNN's and EXP's data sets.

It has the number of graphs; for each graph its number of nodes and its class; and for each node its label, its
degree, its neighbours and any real-valued features.
"""

from collections.abc import Hashable

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect_union
from lgpe_cli.formats.labels import objects, parse_label
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import excerpt


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    lines = Lines.of(data, source)
    (count,) = lines[:1].table(1, np.int64)[0].tolist()
    sizes: list[int] = []
    targets: list[Hashable] = []
    names: list[int] = []
    edge_lines: list[int] = []
    ends: list[tuple[int, int]] = []
    labels: list[Hashable] = []
    features: list[Hashable] = []
    at = 1
    while at < len(lines):
        fields = lines.texts[at].split()
        if len(fields) != 2 or not _is_count(fields[0]):
            raise lines.error(at, f"expected a graph's number of nodes and class, found {excerpt(lines.texts[at])}")
        n, start = int(fields[0]), len(labels)
        if at + n >= len(lines):
            raise lines.error(-1, f"the file ends inside graph {len(sizes)}, which has {counted(n, 'node')}")
        for v, i in enumerate(range(at + 1, at + 1 + n)):
            label, neighbours, rest = _node(lines, i, n)
            labels.append(label)
            features.append(rest or None)
            ends += [(start + v, start + w) for w in neighbours]
            edge_lines += [lines.numbers[i]] * len(neighbours)
        names += range(n)
        sizes.append(n)
        targets.append(parse_label(fields[1]))
        at += 1 + n
    if len(sizes) != count:
        raise lines.error(-1, f"the first line promises {counted(count, 'graph')}, but the file has {len(sizes):,}")

    columns = {"label": labels, "attributes": features} if any(features) else {"label": labels}
    nodes = Attributes(columns, frozenset({"attributes"}))
    edges = np.array(ends, np.int64).reshape(-1, 2)
    listing = Listing(source, len(labels), edges, Direction.UNSTATED, nodes, names=names, lines=edge_lines)
    owner = np.repeat(np.arange(count), np.array(sizes, int))
    return collect_union(listing, owner, count, objects(targets), options, source)


def _node(lines: Lines, i: int, n: int) -> tuple[Hashable, list[int], tuple[Hashable, ...]]:
    """A node's label, neighbours and features."""
    label, *fields = lines.texts[i].split()
    degree = int(fields[0]) if fields and _is_count(fields[0]) else len(fields)
    neighbours = [int(field) for field in fields[1 : 1 + degree] if _is_count(field)]
    if not fields or len(neighbours) != degree or max(neighbours, default=0) >= n:
        expected = f"a label, a degree, and as many neighbours from 0..{n - 1}"
        raise lines.error(i, f"expected {expected}, found {excerpt(lines.texts[i])}")
    return parse_label(label), neighbours, tuple(map(parse_label, fields[1 + degree :]))


def _is_count(field: str) -> bool:
    return field.isdecimal() and len(field) < 19
