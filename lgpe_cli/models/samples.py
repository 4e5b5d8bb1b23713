"""Small graphs on which to try a model, with features of the kind that the user's graphs have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from lgpe_cli.graphs.acyclic import AcyclicShape
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import INDEX_ROLES, Role, Tensors, plain_name
from lgpe_cli.graphs.tied_attributes import counts_groups_of_nodes
from lgpe_cli.graphs.typed import TypedTensors
from lgpe_cli.models.inputs import FeatureSource, InputFormat, first_row, tensors_of
from lgpe_cli.models.row_pool import RowPool, random_rows
from lgpe_cli.models.typed import covering_graphs, nodes_of_a_part, typed_tensors_of, with_nodes_to_renumber

EdgeList = Sequence[tuple[int, int]]

TRIAL_GRAPHS = 4
"""On so many graphs a way to call a model is tried."""

_POOLED_GRAPHS = 64
_EXTRA_LINKS = 3
_SUBGRAPHS_OF_EACH_SIZE = 4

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
_TIES_ON_ALL_GRAPHS_UP_TO = 4
_LARGER_WITH_TIES = ((5, [(0, 1), (1, 2), (2, 3), (3, 4)]), (5, [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4)]))


@dataclass(frozen=True)
class Samples:
    """Each graph that it gives has the tensors that the model gets. The same request gives the same graphs."""

    inputs: InputFormat
    users_graphs: Sequence[Graph]
    """Some of the user's graphs, the smallest first, and always the largest."""
    _small_by_size: dict[int, list[Graph]] = field(default_factory=dict)

    @classmethod
    def of(cls, inputs: InputFormat, graphs: Sequence[Graph]) -> Samples:
        spread = dict.fromkeys(
            [*graphs[:: max(1, len(graphs) // _POOLED_GRAPHS)], max(graphs, key=lambda graph: graph.n)]
        )
        spread |= dict.fromkeys(covering_graphs(graphs) if inputs.template else ())
        return cls(inputs, sorted(spread, key=lambda graph: (graph.m == 0, graph.n)))

    @cached_property
    def probes(self) -> list[Graph]:
        """A few graphs of different sizes. The first is one on which nearly every model runs."""
        if self._rows_can_be_drawn:
            return [self._on_edges(n, edges) for n, edges in _PROBES]
        if self.inputs.template and not self.inputs.takes_only_users_graphs:
            return [self._typed_part(n, seed, of_every_relation=True) for seed, (n, _) in enumerate(_PROBES)]
        return [graph for seed, (n, _) in enumerate(_PROBES) for graph in self._subgraph(n, seed)]

    def trial_graphs(self) -> Iterator[Tensors]:
        """Ready for a run in floats. A model that works at all runs on one of them."""
        yield from self.inputs.for_floats(self.probes[:TRIAL_GRAPHS])
        yield from self.inputs.for_floats(self.own_graphs(1))

    def small_graphs(self, most_nodes: int) -> list[Graph]:
        """Every graph of up to so many nodes, or else some subgraphs of the user's; the smallest first."""
        return [graph for n in range(1, most_nodes + 1) for graph in self._graphs_of_size(n)]

    def _graphs_of_size(self, n: int) -> list[Graph]:
        if n in self._small_by_size:
            return self._small_by_size[n]
        if self._rows_can_be_drawn:
            graphs = [self._on_edges(n, edges) for size, edges in _all_graphs(self._marked_count, n) if size == n]
        else:
            seeds = range(_SUBGRAPHS_OF_EACH_SIZE)
            graphs = [graph for seed in seeds for graph in self._subgraph(n, seed, connected=seed % 2 == 0)]
        return self._small_by_size.setdefault(n, graphs)

    def varied_graphs(self, count: int) -> list[Graph]:
        """So many graphs of the first probe's size, each with other features; or else as many of the user's."""
        n, edges = _PROBES[0]
        if self.inputs.takes_only_users_graphs:
            return self.own_graphs(count)
        if self._rows_can_be_drawn:
            return [self._on_edges(n, edges, seed) for seed in range(count)]
        return [graph for seed in range(count) for graph in self._subgraph(n, seed)]

    def with_edges_of(self, graphs: Sequence[Graph]) -> list[Graph]:
        """These plain graphs with features, and all their edges; or none, if features cannot be drawn."""
        if not self._rows_can_be_drawn:
            return []
        return [self._on_edges(graph.n, graph.edges.tolist(), keeps_all=True) for graph in graphs]

    def graphs_with_ties(self) -> list[Graph]:
        """Small graphs with equal features on all nodes and on all arcs, but for positions and marked nodes."""
        graphs = []
        edge_lists = [*_all_graphs(self._marked_count, _TIES_ON_ALL_GRAPHS_UP_TO), *_LARGER_WITH_TIES]
        symmetric = [self._on_edges(n, edges) for n, edges in edge_lists] if self._rows_can_be_drawn else []
        for graph in self.probes if self.inputs.template else symmetric:
            tensors = tensors_of(graph)
            names = tensors.with_role(Role.FEATURE).keys() & {*tensors.nodes, *tensors.arcs}
            equal_rows = {name: first_row(tensors.attributes[name], len(tensors.attributes[name])) for name in names}
            if self._marked_count:  # They keep their rows, and all other nodes get the next.
                rows = np.minimum(np.arange(graph.n), self._marked_count)
                equal_rows |= {name: tensors.nodes[name][rows] for name in names & tensors.nodes.keys()}
            graphs.append(replace(graph, tensors=self.inputs.with_true_counts(tensors.with_attributes(equal_rows))))
        return graphs

    def own_graphs(self, count: int | None = None) -> list[Graph]:
        """The user's graphs as they are; or so many of the smallest, of different sizes if the model takes those."""
        chosen = list(self.users_graphs)
        if count is not None and not self.inputs.takes_only_users_graphs:
            first_of_size = {graph.n: graph for graph in reversed(chosen)}
            chosen = [graph for graph in chosen if first_of_size[graph.n] is graph]
        return list(map(self.prepared, chosen[:count]))

    def prepared(self, graph: Graph) -> Graph:
        """With the tensors that the model gets, and with random links if it takes links."""
        return self._with_random_links(self.inputs.with_tensors(graph))

    def with_other_features(self, graph: Graph) -> Graph:
        """A graph such as another data set would have: constant features can hide that a model mixes graphs."""
        tensors, rng = tensors_of(graph), np.random.default_rng(graph.n)
        if self.inputs.source is FeatureSource.EXAMPLE:
            drawn = random_rows([tensors_of(example).nodes for example in self.inputs.spec.examples], graph.n, rng)
            tensors = tensors.with_nodes(**{name: drawn[name] for name in tensors.nodes if name in drawn})
        real_x = {name: x for name, x in tensors.nodes.items() if plain_name(name) == "x" and x.dtype.kind == "f"}
        scaled = {name: np.where(_are_flags(x), x, x * rng.integers(1, 4, x.shape)) for name, x in real_x.items()}
        for name, array in tensors.with_role(Role.FEATURE, Role.VECTOR).items():
            is_real = array.dtype.kind == "f"
            if name in tensors.graph_attributes and not is_real and self._may_be_a_count(name):
                continue
            if name in tensors.graph_attributes:  # An integer may index a table, so it only becomes 0 or 1.
                scaled[name] = np.asarray(2 * array if is_real and array.any() else array == 0, array.dtype)
            elif name in tensors.arcs and is_real and not tensors.schema:
                same_both_ways = 1 + tensors.edge_index.sum(axis=0) % 3
                scaled[name] = (array.T * same_both_ways).T
        return replace(graph, tensors=tensors.with_attributes(scaled))

    def _may_be_a_count(self, name: str) -> bool:
        """Of an integer attribute of the whole graph. A count, as of fragments, cannot be changed by itself."""
        if name in self.inputs.counts or not self.inputs.can_be_cut or name.startswith(("num_", "n_")):
            return True
        return all(counts_groups_of_nodes(graph, name) for graph in self._pool)

    @cached_property
    def _pool(self) -> list[Tensors]:
        """The tensors that the model gets of the user's graphs, if those are their own."""
        if self.inputs.source is not FeatureSource.OWN_TENSORS:
            return []
        with_tensors = [graph for graph in self.users_graphs if graph.tensors]
        placed = [tensors_of(graph).with_placements(self.inputs.placements) for graph in with_tensors]
        return [tensors.with_roles(self.inputs.spec.roles) for tensors in placed]

    @cached_property
    def _rows(self) -> RowPool:
        return RowPool(self._pool)

    @property
    def _marked_count(self) -> int:
        """No drawn graph has fewer nodes."""
        return self._rows.marked_count if self._pool and self._rows_can_be_drawn else 0

    @cached_property
    def _rows_can_be_drawn(self) -> bool:
        """Types, and rows that speak of other nodes or arcs, have no meaning on another graph.

        Nor have the rows of two opposite arcs, if they differ, as the vectors along an edge do. A model that needs one
        size gets only the user's graphs: it might take twice as many nodes for two graphs.
        """
        if self.inputs.takes_only_users_graphs:
            return False
        if any(graph.directed and _has_each_arc_both_ways(graph) for graph in self.users_graphs if graph.tensors):
            return not self._pool
        has_ties = any(tensors.schema or tensors.pairs or tensors.with_role(*INDEX_ROLES) for tensors in self._pool)
        return self.inputs.can_be_cut and not has_ties

    def _on_edges(self, n: int, edges: EdgeList, seed: int = 0, keeps_all: bool = False) -> Graph:
        """With random features, and with directions if the user's graphs have some. A tree may cost edges."""
        ends = np.array(edges, int).reshape(-1, 2)
        rng = np.random.default_rng([seed, n, *ends.flat])
        shape = self.inputs.acyclic_shape
        if shape and keeps_all:
            shape = AcyclicShape(one_arc_leaves=False, one_arc_arrives=False)
        arcs = shape.arcs_along(ends) if shape else rng.permuted(ends, axis=1)
        graph = Graph.from_edges(n, arcs, any(own.directed for own in self.users_graphs))
        if self._pool:
            graph = replace(graph, tensors=self._drawn_tensors(graph, rng))
        else:
            node_labels = _random_labels(list(self.inputs.features.node_labels), n, rng)
            edge_labels = _random_labels(list(self.inputs.features.edge_labels), graph.m, rng)
            graph = replace(graph, node_labels=node_labels, edge_labels=edge_labels)
        return self.prepared(graph)

    def _drawn_tensors(self, graph: Graph, rng: np.random.Generator) -> Tensors:
        """Rows of the user's graphs. No two nodes get one position."""
        edge_index, arcs = self._rows.for_arcs(graph, rng)
        nodes = self._rows.for_nodes(graph.n, rng)
        drawn = replace(self._pool[rng.integers(len(self._pool))], n=graph.n, nodes=nodes, arcs=arcs)
        spread_out = {
            name: (points + rng.normal(size=points.shape)).astype(np.float32).astype(np.float64)
            for name, points in drawn.with_role(Role.POSITION).items()
            if len(np.unique(points, axis=0)) < len(points)
        }
        return self.inputs.with_true_counts(replace(drawn.with_attributes(spread_out), edge_index=edge_index))

    def _subgraph(self, n: int, seed: int, connected: bool = True) -> list[Graph]:
        """One of n nodes, if some graph of the user's has one. It lies around a node, or has nodes from all over."""
        if self.inputs.takes_only_users_graphs:
            return []
        if self.inputs.template:  # Each has a node of every type.
            return [self._typed_part(n + len(self.inputs.template.node_types) - 1, seed, of_every_relation=False)]
        rng = np.random.default_rng([seed, n])
        large_enough = [graph for graph in self.users_graphs if graph.n >= n]
        if not large_enough:
            return []
        graph = self.inputs.with_tensors(large_enough[rng.integers(len(large_enough))])
        order = nodes_around(graph, int(rng.integers(graph.n))) if connected else rng.permutation(graph.n)
        is_root = np.isin(order, _roots(tensors_of(graph)))
        part = self.inputs.subgraph(graph, np.sort(np.concatenate([order[is_root], order[~is_root]])[:n]))
        return [] if part is None else [self._with_random_links(part)]

    def _typed_part(self, n: int, seed: int, of_every_relation: bool) -> Graph:
        """A subgraph of about n nodes. Those `of_every_relation` come from each of the `covering_graphs` in turn."""
        rng = np.random.default_rng([seed, n])
        graph = self.users_graphs[int(rng.integers(len(self.users_graphs)))]
        if of_every_relation:
            graph = self._covering_graphs[seed % len(self._covering_graphs)]
        if all(typed_tensors_of(own).type_sizes().max(initial=0) < 2 for own in self._covering_graphs):
            graph = with_nodes_to_renumber(graph)
        part = self.inputs.subgraph(graph, nodes_of_a_part(typed_tensors_of(graph), n, rng, of_every_relation))
        assert part
        return self.inputs.with_tensors(part)

    @cached_property
    def _covering_graphs(self) -> list[Graph]:
        return covering_graphs(self.users_graphs)

    def _with_random_links(self, graph: Graph) -> Graph:
        if not self.inputs.has_links:
            return graph
        rng, n = np.random.default_rng([graph.n, graph.m]), max(graph.n, 1)
        sources = rng.integers(n, size=n + _EXTRA_LINKS if n > 1 else 0)
        targets = (sources + rng.integers(1, max(n, 2), size=len(sources))) % n
        return self.inputs.with_links(graph, np.stack([sources, targets]))


def _are_flags(x: np.ndarray) -> np.ndarray:
    """For each column of features that are not constant, whether it holds only 0 and 1. A model may ask which."""
    return np.isin(x, (0, 1)).all(axis=0) & (x != x[:1]).any()


def _roots(graph: Tensors) -> list[int]:
    """The nodes that attributes of the whole graph name one by one. No part of the graph can do without them."""
    named = [x for name, x in graph.with_role(Role.NODE_INDEX).items() if name in graph.graph_attributes]
    return [node for x in named if x.ndim < 2 for node in x.flat]


def _has_each_arc_both_ways(graph: Graph) -> bool:
    adjacency = graph.sparse()
    return not (adjacency != adjacency.T).nnz


def nodes_around(graph: Graph, centre: int) -> np.ndarray:
    """All nodes: first those of the centre's component, the nearest first, and then the rest.

    In a typed graph the nearest node of each type comes before all others.
    """
    reached = breadth_first_order(graph.sparse(), centre, directed=False, return_predecessors=False)
    order = np.concatenate([reached, np.setdiff1d(np.arange(graph.n), reached)])
    if not isinstance(graph.tensors, TypedTensors):
        return order
    first_of_types = np.unique(graph.tensors.type_of_node[order], return_index=True)[1]
    return np.concatenate([order[first_of_types], np.delete(order, first_of_types)])


def _random_labels(labels: list, count: int, rng: np.random.Generator) -> np.ndarray | None:
    if labels in ([], [None]):
        return None
    return np.fromiter((labels[i] for i in rng.integers(len(labels), size=count)), object, count)


def _all_graphs(fewest_nodes: int, most_nodes: int) -> list[tuple[int, EdgeList]]:
    return [(n, edges) for n, edges in _atlas() if max(1, fewest_nodes) <= n <= most_nodes]


@cache
def _atlas() -> list[tuple[int, EdgeList]]:
    from networkx import graph_atlas_g

    return [(len(graph), list(graph.edges)) for graph in graph_atlas_g()]
