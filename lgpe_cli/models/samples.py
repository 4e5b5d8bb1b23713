"""Small graphs on which to try a model, with features of the kind that the user's graphs have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Columns, Tensors
from lgpe_cli.models.inputs import Inputs, Origin, tensors_of

_POOLED_GRAPHS = 64
_EXTRA_LINKS = 3

# Their counts of nodes, of arcs and of links all differ. One ends in a lone node, which a careless count loses.
_PROBES = (
    (5, [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (1, 3)]),
    (7, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (1, 5), (2, 4), (1, 3)]),
    (3, [(0, 1), (1, 2)]),
    (4, [(0, 1), (1, 2), (0, 2)]),
    (5, [(0, 1), (1, 2), (2, 3), (3, 4)]),
    (2, [(0, 1)]),
    (12, [(0, v) for v in range(1, 8)] + [(v, v + 1) for v in range(1, 11)] + [(3, 9), (6, 11)]),
)
_SYMMETRIC = (
    (3, [(0, 1), (1, 2)]),
    (4, [(0, 1), (1, 2), (2, 3), (0, 3)]),
    (5, [(0, 1), (1, 2), (2, 3), (3, 4)]),
    (5, [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4)]),
)


@dataclass(frozen=True)
class Samples:
    """Each graph that it makes has been `given` its tensors."""

    inputs: Inputs
    own: Sequence[Graph]
    """Some of the user's graphs, the smallest first."""
    rng: np.random.Generator

    @classmethod
    def of(cls, inputs: Inputs, graphs: Sequence[Graph]) -> "Samples":
        spread = graphs[:: max(1, len(graphs) // _POOLED_GRAPHS)]
        return cls(inputs, sorted(spread, key=lambda graph: (graph.m == 0, graph.n)), np.random.default_rng(0))

    def probes(self) -> list[Graph]:
        """A few graphs of different sizes. The first is one on which nearly every model runs."""
        return [self.on_edges(n, edges) for n, edges in _PROBES]

    def all_up_to(self, nodes: int) -> Iterator[Graph]:
        """Every graph of up to so many nodes, which is at most 7; the smallest first."""
        return (self.on_edges(n, edges) for n, edges in _atlas(nodes))

    def with_ties(self) -> list[Graph]:
        """Paths and cycles whose nodes, and whose arcs, all have the same features, but for their positions."""
        graphs = []
        for given in (self.on_edges(n, edges) for n, edges in _SYMMETRIC):
            tensors = tensors_of(given)
            nodes = {name: x if name == "pos" else first_row(x, given.n) for name, x in tensors.nodes.items()}
            arcs = {name: first_row(x, len(x)) for name, x in tensors.arcs.items()}
            graphs.append(replace(given, tensors=replace(tensors, nodes=nodes, arcs=arcs)))
        return graphs

    def own_graphs(self, count: int) -> list[Graph]:
        """The smallest of the user's graphs, of different sizes."""
        by_size = {graph.n: graph for graph in reversed(self.own)}
        chosen = [graph for graph in self.own if by_size[graph.n] is graph][:count]
        return [self._with_links(self.inputs.given(graph)) for graph in chosen]

    def on_edges(self, n: int, edges: Sequence[tuple[int, int]]) -> Graph:
        """With random features, and random directions if the user's graphs have directions."""
        ends = self.rng.permuted(np.array(edges, int).reshape(-1, 2), axis=1)
        graph = Graph.from_edges(n, ends, any(graph.directed for graph in self.own))
        if self.inputs.origin is Origin.OWN:
            graph = replace(graph, tensors=self._drawn_tensors(graph))
        else:
            features = self.inputs.features
            node_labels, edge_labels = (
                self._labels(list(features.node_labels), n),
                self._labels(list(features.edge_labels), graph.m),
            )
            graph = replace(graph, node_labels=node_labels, edge_labels=edge_labels)
        return self._with_links(self.inputs.given(graph))

    def with_other_features(self, given: Graph) -> Graph:
        """A graph such as another data set would have: constant features can hide that a model mixes graphs."""
        tensors = tensors_of(given)
        if self.inputs.origin is Origin.EXAMPLE:
            examples = [tensors_of(example).nodes for example in self.inputs.spec.usage.like]
            drawn = self._rows(examples, given.n)
            tensors = tensors.with_nodes(**{name: drawn[name] for name in tensors.nodes if name in drawn})
        x = tensors.nodes.get("x")
        if x is not None and x.dtype.kind == "f":
            tensors = tensors.with_nodes(x=x * self.rng.integers(1, 4, x.shape))
        return replace(given, tensors=tensors)

    def _with_links(self, given: Graph) -> Graph:
        if not self.inputs.form.links:
            return given
        tails = self.rng.integers(max(given.n, 1), size=given.n + _EXTRA_LINKS if given.n > 1 else 0)
        heads = (tails + self.rng.integers(1, max(given.n, 2), size=len(tails))) % max(given.n, 1)
        return self.inputs.with_links(given, np.stack([tails, heads]))

    def _drawn_tensors(self, graph: Graph) -> Tensors:
        """Rows of the user's graphs. The two arcs of an edge get the same."""
        pool = [own.tensors.with_kinds(self.inputs.kinds) for own in self.own if own.tensors is not None]
        of_edges = self._rows([tensors.arcs for tensors in pool], graph.m)
        arcs = {name: rows if graph.directed else np.concatenate([rows, rows]) for name, rows in of_edges.items()}
        nodes = self._rows([tensors.nodes for tensors in pool], graph.n)
        whole = pool[self.rng.integers(len(pool))].whole
        return Tensors(graph.n, graph.arcs().T.astype(np.int64), nodes, arcs, whole=whole)

    def _rows(self, tables: Sequence[Columns], count: int) -> dict[str, np.ndarray]:
        """Random rows of one table. They repeat only if they must, since two nodes cannot share a position."""
        lengths = np.array([min(map(len, table.values()), default=0) for table in tables])
        if not lengths.any():
            return {name: np.zeros((count, *rows.shape[1:]), rows.dtype) for name, rows in tables[0].items()}
        chosen = self.rng.choice(np.flatnonzero(lengths >= min(count or 1, lengths.max())))
        rows = self.rng.choice(lengths[chosen], count, replace=lengths[chosen] < count)
        return {name: column[rows] for name, column in tables[chosen].items()}

    def _labels(self, labels: list, count: int) -> np.ndarray | None:
        if labels in ([], [None]):
            return None
        return np.fromiter((labels[i] for i in self.rng.integers(len(labels), size=count)), object, count)


def first_row(column: np.ndarray, times: int) -> np.ndarray:
    return np.repeat(column[:1], times, axis=0)


@cache
def _atlas(nodes: int) -> list[tuple[int, list[tuple[int, int]]]]:
    from networkx import graph_atlas_g

    return [(len(g), list(g.edges)) for g in graph_atlas_g() if 0 < len(g) <= nodes]
