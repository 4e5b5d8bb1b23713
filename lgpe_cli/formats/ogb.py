"""The raw folders of the Open Graph Benchmark: all edges in one list, numbered within each graph, and the counts."""

from dataclasses import replace

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect_union
from lgpe_cli.formats.folders import Folder
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted, listed
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.support.errors import InputError

NODE_COUNTS = "num-node-list.csv"


def read(folder: Folder, options: ReadOptions) -> Collection:
    prefixes = folder.prefixes(NODE_COUNTS)
    prefix = prefixes[0] if len(prefixes) == 1 else ""
    edges = folder.edge_lines(prefix + "edge.csv")
    node_counts, edge_counts = folder.lines(prefix + NODE_COUNTS), folder.lines(prefix + "num-edge-list.csv")
    if edges is None or not node_counts or not edge_counts:
        needed = "one raw/ with edge.csv.gz, num-node-list.csv.gz and num-edge-list.csv.gz"
        raise InputError(f"{folder.source}: an OGB folder has {needed}")
    sizes, lengths = _counts(node_counts), _counts(edge_counts)
    if len(lengths) != len(sizes) or sum(lengths.tolist()) != len(edges):
        claimed = f"{counted(len(lengths), 'graph')} with {counted(sum(lengths.tolist()), 'edge')}"
        raise edge_counts.error(-1, f"{claimed}, but the other files have {len(sizes):,} and {len(edges):,}")
    n = sum(sizes.tolist())
    require_nodes(n, node_counts.source)
    ends = edges.table(2)
    owner = np.repeat(np.arange(len(sizes)), lengths)
    if len(bad := np.flatnonzero(((ends < 0) | (ends >= sizes[owner, None]) | (ends % 1 != 0)).any(axis=1))):
        raise edges.error(bad[0], f"graph {owner[bad[0]]} has only the nodes 0..{sizes[owner[bad[0]]] - 1}")

    if f"{prefix}node-label.csv" in folder.files and not options.asks_for("node", "node-label"):
        options = replace(options, node_target=options.node_target or "node-label")
    starts = pointers(sizes)[:-1]
    node_data = _attributes(folder, prefix, "node", n, options)
    edge_data = _attributes(folder, prefix, "edge", len(ends), options)
    names = np.arange(n) - np.repeat(starts, sizes)
    tensors = (
        None
        if options.ignore_labels
        else _tensors(folder, prefix, sizes, lengths, ends, (node_data, edge_data), options)
    )
    if options.for_models:
        options = replace(options, simplify=True)
    ends = ends.astype(np.int64) + starts[owner, None]
    listing = Listing(edges.source, n, ends, Direction.UNSTATED, node_data, edge_data, names, edges.numbers)
    labels = prefix + "graph-label.csv"
    targets = folder.targets(labels, len(sizes), "graph", options) if labels in folder.files else None
    graphs = collect_union(
        listing, np.repeat(np.arange(len(sizes)), sizes), len(sizes), targets, options, folder.source
    )
    if tensors is None or not options.for_models:
        return replace(graphs, tensors=tensors)
    gets = f"{folder.source}: a model gets {listed(['edge_index', *tensors[0].attributes])} as OGB's loader makes them"
    return replace(graphs, tensors=tensors, notes=(gets,))


def _tensors(
    folder: Folder,
    prefix: str,
    sizes: np.ndarray,
    lengths: np.ndarray,
    ends: np.ndarray,
    read: tuple[Attributes, Attributes],
    options: ReadOptions,
) -> np.ndarray:
    """Each graph's `x` and `edge_attr`. An undirected edge that is listed once becomes two arcs."""
    x = _features(folder, prefix, "node", sizes, read[0], options)
    edge_attr = _features(folder, prefix, "edge", lengths, read[1], options)
    tails, heads = (ends.astype(np.int64) + np.repeat(pointers(sizes)[:-1], lengths)[:, None]).T
    has_reverse = np.isin(heads * sizes.sum() + tails, tails * sizes.sum() + heads)
    one_way = np.split(~has_reverse & (not options.directed), pointers(lengths)[1:-1])
    graphs = np.empty(len(sizes), object)
    for i, (n, own) in enumerate(
        zip(sizes.tolist(), np.split(ends.astype(np.int64), pointers(lengths)[1:-1]), strict=True)
    ):
        rows = np.arange(len(own))
        lacking = rows[one_way[i]]
        edge_index = np.concatenate([own, own[lacking, ::-1]]).T
        arcs = {"edge_attr": edge_attr[i][np.concatenate([rows, lacking])]} if edge_attr else {}
        graphs[i] = Tensors(n, edge_index, {"x": x[i]} if x else {}, arcs, must_be_undirected=options.directed is False)
    return graphs


def _features(
    folder: Folder, prefix: str, kind: str, counts: np.ndarray, read: Attributes, options: ReadOptions
) -> list[np.ndarray]:
    """The rows of each graph, if there are any. They have been `read` already, unless other labels were asked for."""
    key = f"{kind}-feat"
    if key not in read.columns or key == (options.node_target or "").casefold():
        return []
    rows = (
        folder.column(f"{prefix}{key}.csv", int(counts.sum()), kind) if options.label_keys(kind) else read.columns[key]
    )
    return np.split(np.asarray(rows), pointers(counts)[1:-1])


def _counts(lines: Lines) -> np.ndarray:
    counts = lines.table(1, np.int64)[:, 0]
    if counts.min() < 0:
        raise lines.error(int(counts.argmin()), "a count is negative")
    return counts


def _attributes(folder: Folder, prefix: str, kind: str, size: int, options: ReadOptions) -> Attributes:
    """The features are labels. Other files, such as node_year, count on request."""
    keys = [name[len(prefix) : -len(".csv")] for name in folder.files if name.startswith(prefix + kind)]
    names = {key.casefold(): f"{prefix}{key}.csv" for key in keys if key not in (kind, "")}
    return folder.attributes(names, set(names) - {f"{kind}-feat"}, size, kind, options)
