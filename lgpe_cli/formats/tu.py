"""TU data sets: all graphs as one block-diagonal matrix, with a file for each kind of label."""

from dataclasses import replace

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect_union
from lgpe_cli.formats.folders import Folder
from lgpe_cli.formats.labels import label_values
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import Caveat
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError

ARCS = "_A.txt"
PARTS = ("A", "graph_*", "node_*", "edge_*")


def read(folder: Folder, options: ReadOptions) -> Collection:
    prefixes = folder.prefixes(ARCS)
    if len(prefixes) != 1:
        raise InputError(f"{folder.source}: a TU folder has one file NAME_A.txt, but this one has {len(prefixes)}")
    (prefix,) = prefixes
    indicator, arcs = folder.lines(f"{prefix}_graph_indicator.txt"), folder.edge_lines(prefix + ARCS)
    if not indicator or not arcs:
        needed = "the files NAME_A.txt and NAME_graph_indicator.txt, neither empty"
        raise InputError(f"{folder.source}: a TU data set needs {needed}")
    owner = _owners(indicator)
    n, count = len(owner), int(owner.max()) + 1
    ends = arcs.nodes(arcs.table(2), n)
    if len(across := np.flatnonzero(owner[ends[:, 0]] != owner[ends[:, 1]])):
        raise arcs.error(across[0], "the edge joins nodes of two different graphs")
    nodes = _attributes(folder, prefix, "node", n, options)
    edges = _attributes(folder, prefix, "edge", len(ends), options)

    # Classes are in graph_labels, and the targets of a regression in graph_attributes.
    files = [name for key in ("labels", "attributes") if (name := f"{prefix}_graph_{key}.txt") in folder.files]
    targets = label_values(folder.column(files[0], count, "graph")) if files else None
    notes = [Caveat("not used as targets: 'graph_attributes'")] if len(files) > 1 else []
    names = np.arange(1, n + 1)
    listing = Listing(arcs.source, n, ends, Direction.BY_SYMMETRY, nodes, edges, names, arcs.numbers, notes=notes)
    graphs = collect_union(listing, owner, count, targets, options, folder.source)
    return replace(graphs, graph_names=np.arange(1, count + 1))


def _owners(indicator: Lines) -> np.ndarray:
    """The graph of each node, from 0."""
    owner = indicator.table(1, np.int64)[:, 0] - 1
    if len(bad := np.flatnonzero((owner < 0) | (owner >= len(owner)))):
        raise indicator.error(bad[0], f"graph {owner[bad[0]] + 1} is not one of 1..{len(owner)}")
    return owner


def _attributes(folder: Folder, prefix: str, kind: str, size: int, options: ReadOptions) -> Attributes:
    """Discrete labels count. Real-valued attributes count on request, as in the field's benchmarks."""
    names = {key: f"{prefix}_{kind}_{key}.txt" for key in ("labels", "attributes")}
    return folder.attributes(names, {"attributes"}, size, kind, options)
