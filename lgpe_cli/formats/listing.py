"""What a file or an object lists, and the one set of rules that makes a simple graph of it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import Attributes, choose_labels, find_key
from lgpe_cli.formats.labels import Column, label_values, objects, parse_label
from lgpe_cli.formats.notes import Caveat, counted, listed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.formats.plain_edges import listed_both_ways, listed_once
from lgpe_cli.graphs.collection import groups
from lgpe_cli.graphs.graph import Graph, as_objects, label_codes, pick
from lgpe_cli.graphs.reals import finely_rounded
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.graphs.undirected import with_reverse_arcs
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option


class Direction(Enum):
    DIRECTED = auto()
    UNDIRECTED = auto()
    UNSTATED = auto()  # Undirected, unless the user says that the rows are arcs.
    BY_SYMMETRY = auto()  # The entries of a matrix: undirected if each has its mirror image.

    @classmethod
    def stated(cls, directed: bool) -> "Direction":
        return cls.DIRECTED if directed else cls.UNDIRECTED


@dataclass(frozen=True)
class Listing:
    """Edges as listed: `ends` may repeat and loop. `lines` has the line of each, and `two_way` marks the undirected
    edges of a graph that also has arcs. `whole` has the attributes of the graph as a whole."""

    source: str
    n: int
    ends: np.ndarray
    direction: Direction
    nodes: Attributes = field(default_factory=Attributes)
    edges: Attributes = field(default_factory=Attributes)
    names: Column | None = None
    lines: Column | None = None
    two_way: np.ndarray | None = None
    notes: Sequence[str] = ()
    whole: Mapping[str, Any] = field(default_factory=dict)
    tensors: Tensors | None = None
    task_arrays: Mapping[str, np.ndarray] = field(default_factory=dict)

    def error(self, edge: int, cause: str) -> InputError:
        place = self.source if self.lines is None else f"{self.source}, line {self.lines[edge]}"
        u, v = (excerpt(v if self.names is None else self.names[v]) for v in self.ends[edge])
        return InputError(f"{place}: the edge from {u} to {v} {cause}")


def assemble(listing: Listing, options: ReadOptions) -> tuple[Graph, list[str]]:
    """The graph, and notes on everything that was used, merged or dropped to make it."""
    if listing.tensors is None or options.ignore_labels:
        return _simple_graph(listing, options)
    tensors = listing.tensors.without([*options.target_keys, options.node_target or ""])
    arc_count = tensors.arc_count
    if options.directed is False:
        tensors = with_reverse_arcs(tensors)
    graph, notes = _simple_graph(listing, replace(options, simplify=True) if options.for_models else options)
    if options.for_models:
        how = "with the missing reverse arcs" if tensors.arc_count > arc_count else "as they are"
        notes = [*listing.notes, f"a model gets {listed(['edge_index', *tensors.attributes])} {how}"]
    return replace(graph, tensors=tensors), notes


def _simple_graph(listing: Listing, options: ReadOptions) -> tuple[Graph, list[str]]:
    notes = list(listing.notes)
    dropped: list[str] = []
    edges = _settle_weights(listing, options, dropped)
    node_labels = choose_labels(listing.nodes, "node", options, listing.source, notes)
    labels = choose_labels(edges, "edge", options, listing.source, notes) if len(listing.ends) else None
    if not dropped and (graph := _plain_graph(listing, options, node_labels, labels)):
        return graph, notes + _direction_note(listing.direction, graph.directed, options, mirrored=0)
    rows = _without_loops(listing, options, dropped)
    ends, labels = listing.ends[rows], pick(labels, rows)
    codes = _codes(labels, ends, listing.n)

    arcs = _keys(ends, listing.n)
    symmetric = listing.direction is Direction.BY_SYMMETRY and _is_symmetric(ends, codes, listing.n)
    stated = listing.direction is Direction.DIRECTED or (listing.direction is Direction.BY_SYMMETRY and not symmetric)
    directed = stated if options.directed is None else options.directed
    if directed and (listing.direction is Direction.UNDIRECTED or listing.two_way is not None):
        return _simple_graph(_as_arcs(listing), options)
    keys = arcs if directed else _keys(np.sort(ends, axis=1), listing.n)
    _, first, edge = np.unique(keys, return_index=True, return_inverse=True)

    # A row that mirrors an earlier one, label and all, is the same edge. Any other repeat is a parallel edge.
    clashes = codes != codes[first][edge]
    parallel = clashes | _repeats(arcs) if len(first) < len(rows) else clashes
    if parallel.any():
        if not options.simplify:
            how = "with another label" if clashes[parallel.argmax()] else "again"
            raise listing.error(
                rows[parallel.argmax()], f"is listed {how}; {option(simplify=True)} merges parallel edges"
            )
        dropped.append(counted(int(parallel.sum()), "parallel edge"))
    if labels is not None:
        labels = _merged_labels(labels, first, edge, clashes, notes)

    mirrored = len(rows) - len(first) - int(parallel.sum())
    notes += _direction_note(listing.direction, stated, options, mirrored)
    notes += [f"dropped {', '.join(dropped)}"] if dropped else []
    return Graph.from_edges(listing.n, ends[first], directed, node_labels, labels, listing.names), notes


def _plain_graph(
    listing: Listing, options: ReadOptions, node_labels: np.ndarray | None, labels: np.ndarray | None
) -> Graph | None:
    """The graph, if it is simple as it stands and has the direction that its source states."""
    directed = listing.direction is Direction.DIRECTED
    if options.directed not in (None, directed) or listing.two_way is not None:
        return None
    if listing.direction is Direction.BY_SYMMETRY:
        edges = listed_both_ways(listing.ends, listing.n, labels)
    else:
        edges = listed_once(listing.ends, listing.n, directed)
    if edges is None:
        return None
    n = int(listing.n)
    return Graph(
        n, edges.ends, directed, as_objects(node_labels, n), pick(labels, edges.rows), as_objects(listing.names, n)
    )


def _codes(labels: np.ndarray | None, ends: np.ndarray, n: int) -> np.ndarray:
    """Number the labels of the rows. The two arcs of an edge may have real labels that differ by a rounding error."""
    codes = label_codes(labels, len(ends))
    if labels is None:
        return codes
    _, first, edge = np.unique(_keys(np.sort(ends, axis=1), n), return_index=True, return_inverse=True)
    return codes if np.array_equal(codes, codes[first][edge]) else label_codes(finely_rounded(labels), len(ends))


def _keys(ends: np.ndarray, n: int) -> np.ndarray:
    return ends[:, 0].astype(np.int64) * n + ends[:, 1]


def _repeats(keys: np.ndarray) -> np.ndarray:
    repeats = np.ones(len(keys), bool)
    repeats[np.unique(keys, return_index=True)[1]] = False
    return repeats


def _is_symmetric(ends: np.ndarray, codes: np.ndarray, n: int) -> bool:
    def distinct(keys: np.ndarray) -> np.ndarray:
        entries = np.column_stack([keys, codes])[np.lexsort((codes, keys))]
        return entries[np.diff(entries, axis=0, prepend=-1).any(axis=1)]

    return np.array_equal(distinct(_keys(ends, n)), distinct(_keys(ends[:, ::-1], n)))


def _as_arcs(listing: Listing) -> Listing:
    """Add the reverse of each undirected edge, unless that is listed as an undirected edge too."""
    ends = listing.ends
    two_way = np.arange(len(ends)) if listing.two_way is None else np.flatnonzero(listing.two_way)
    back = two_way[~np.isin(_keys(ends[two_way, ::-1], listing.n), _keys(ends[two_way], listing.n))]
    rows = np.concatenate([np.arange(len(ends)), back])
    columns = {key: [column[row] for row in rows] for key, column in listing.edges.columns.items()}
    return replace(
        listing,
        ends=np.concatenate([ends, ends[back, ::-1]]),
        direction=Direction.DIRECTED,
        edges=replace(listing.edges, columns=columns),
        lines=None if listing.lines is None else np.asarray(listing.lines)[rows],
        two_way=None,
        notes=[*listing.notes, "each undirected edge is read as two arcs"],
    )


def _without_loops(listing: Listing, options: ReadOptions, dropped: list[str]) -> np.ndarray:
    loops = listing.ends[:, 0] == listing.ends[:, 1]
    if loops.any():
        if not options.simplify:
            raise listing.error(int(loops.argmax()), f"is a self-loop; {option(simplify=True)} drops self-loops")
        dropped.append(counted(int(loops.sum()), "self-loop"))
    return np.flatnonzero(~loops)


def _settle_weights(listing: Listing, options: ReadOptions, dropped: list[str]) -> Attributes:
    """The edge attributes without the weights, unless those were asked for as labels. A missing weight is 1."""
    if options.edge_label is None and not any(map(_is_weight, listing.edges.columns)):
        return listing.edges
    columns = dict(listing.edges.columns)
    wanted = {find_key(name, columns) for name in options.label_keys("edge")}
    if options.asks_for("edge", "weight") and not find_key("weight", columns) and (key := find_key("weights", columns)):
        columns["weight"] = columns.pop(key)
        wanted.add("weight")
    for key in list(filter(_is_weight, columns)):
        column = columns.pop(key)
        if key not in wanted and _are_ones(column):
            continue
        weights = _weights(column)
        weights[np.equal(weights, np.array(None))] = 1
        heavy = np.flatnonzero(weights != 1)
        if key in wanted:
            if (word := next((e for e in heavy.tolist() if isinstance(weights[e], str)), None)) is not None:
                raise listing.error(word, f"has the weight {excerpt(weights[word])}, which is not a plain number")
            columns[key] = weights if len(heavy) else np.full(len(weights), None)
        elif len(heavy) and options.simplify:
            dropped.append("the weights")
        elif len(heavy):
            way_out = f"{option(simplify=True)} drops weights, and {option(edge_label='weight')} uses them as labels"
            raise listing.error(int(heavy[0]), f"has the weight {excerpt(weights[heavy[0]])}; {way_out}")
    if options.asks_for("edge", "weight") and not find_key("weight", columns) and not listing.edges.chosen:
        columns["weight"] = np.full(len(listing.ends), None)
    return replace(listing.edges, columns=columns)


def _is_weight(key: str) -> bool:
    return key.casefold() in ("weight", "weights")


def _are_ones(column: Column) -> bool:
    """A quick answer for the entries of an adjacency matrix."""
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf" and column.ndim == 1 and (column == 1).all()


def _weights(column: Column) -> np.ndarray:
    """A weight is a number, even where a file declares it to be text."""
    weights = label_values(column)
    if str in set(map(type, weights)):
        return objects(parse_label(weight) if isinstance(weight, str) else weight for weight in weights)
    return weights


def _merged_labels(
    labels: np.ndarray, first: np.ndarray, edge: np.ndarray, clashes: np.ndarray, notes: list[str]
) -> np.ndarray:
    """A label for each edge. Keeping one of several would depend on the order of the rows, so it gets them all."""
    merged = labels[first]
    rows = np.flatnonzero(np.isin(edge, edge[clashes]))
    for group in groups(edge[rows]):
        distinct: set[Hashable] = set(labels[rows[group]])
        merged[edge[rows[group[0]]]] = tuple(sorted(distinct, key=repr))
    if len(rows):
        notes.append("a merged edge is labelled with all the labels of its parts")
    return merged


def _direction_note(direction: Direction, stated: bool, options: ReadOptions, mirrored: int) -> list[str]:
    directed = stated if options.directed is None else options.directed
    if stated and options.directed is None and direction is Direction.BY_SYMMETRY:
        cause = "some arc has no reverse with the same label"
        return [
            Caveat(f"read as arcs, since {cause}; the graph is directed ({option(directed=False)} ignores direction)")
        ]
    if directed:
        return [f"directed ({option(directed=False)} ignores direction)"]
    if stated:
        return ["direction ignored"]
    twice = f"{counted(mirrored, 'edge')} listed in both directions and counted once"
    if direction is Direction.UNSTATED:
        return [f"undirected{f', with {twice}' if mirrored else ''} ({option(directed=True)} reads each row as an arc)"]
    return [twice] if mirrored and direction is Direction.UNDIRECTED else []
