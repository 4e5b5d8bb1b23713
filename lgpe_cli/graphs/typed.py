"""The tensors of a typed graph, which is what PyTorch Geometric's `HeteroData` holds.

All nodes are numbered in one series, and all arcs stand in one `edge_index`, so a typed graph is renumbered and cut
down as any other is. A model sees only the order of the nodes within each type.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lgpe_cli.graphs.tensors import Columns, Tensors, plain_name
from lgpe_cli.support.errors import InputError

Relation = tuple[str, str, str]
"""The type of the sources, a name, and the type of the targets."""
StoreKey = str | Relation
"""A type of nodes or a relation, as in `data["paper"]` and `data["author", "writes", "paper"]`."""

NO_LINKS = "links between the types of a HeteroData are not supported; ask about its nodes, or about whole graphs"


def store_name(key: StoreKey) -> str:
    """As PyTorch Geometric spells it in the names of modules."""
    return key if isinstance(key, str) else "__".join(key)


def belongs_to(attribute: str, key: StoreKey) -> bool:
    return _owner(attribute) == store_name(key)


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedTensors(Tensors):
    """An attribute of a type or relation has a name such as `paper.x`, and rows for those nodes or arcs alone."""

    node_types: tuple[str, ...]
    relations: tuple[Relation, ...]
    type_of_node: np.ndarray
    """For each node, a position in `node_types`."""
    relation_of_arc: np.ndarray
    """For each arc, a position in `relations`."""

    @property
    def schema(self) -> tuple[StoreKey, ...]:
        return (*self.node_types, *self.relations)

    def members(self, key: StoreKey) -> np.ndarray:
        """The nodes of a type, or the arcs of a relation, in rising order."""
        if isinstance(key, str):
            return np.flatnonzero(self.type_of_node == self.node_types.index(key))
        return np.flatnonzero(self.relation_of_arc == self.relations.index(key))

    def type_sizes(self) -> np.ndarray:
        return np.bincount(self.type_of_node, minlength=len(self.node_types))

    def attributes_of(self, key: StoreKey) -> dict[str, np.ndarray]:
        """Those of one type or relation, by their plain names. With "" for a key, those of the whole graph."""
        return {plain_name(name): x for name, x in self.attributes.items() if belongs_to(name, key)}

    def as_mapping(self) -> dict[StoreKey, Any]:
        """What the constructor of `HeteroData` takes, but with arrays for tensors."""
        local_numbers = _ranks(self.type_of_node)
        stores: dict[StoreKey, Any] = {}
        for node_type, size in zip(self.node_types, self.type_sizes().tolist(), strict=True):
            store = self.attributes_of(node_type)
            stores[node_type] = store if "x" in store else {**store, "num_nodes": size}
        for relation in self.relations:
            edge_index = local_numbers[self.edge_index[:, self.members(relation)]]
            stores[relation] = {"edge_index": edge_index} | self.attributes_of(relation)
        return stores | dict(self.attributes_of("").items())

    def describe(self, in_full: bool) -> str:
        """For a message: how many nodes each type has, and the arcs of each relation or only their number."""
        sizes = zip(self.node_types, self.type_sizes().tolist(), strict=True)
        nodes = ", ".join(f"{size} of {node_type}" for node_type, size in sizes)
        if not in_full or not self.arc_count:
            return f"a graph of {self.n} nodes ({nodes}) and {self.arc_count or 'no'} arcs"
        stores, lists = self.as_mapping(), []
        for relation in self.relations:
            if arcs := [f"{u}→{v}" for u, v in stores[relation]["edge_index"].T.tolist()]:
                lists.append(f"{', '.join(arcs)} in {store_name(relation)}")
        return f"the graph of {self.n} nodes ({nodes}) with arcs {' and '.join(lists)}"

    def renumbering_by_type(self, new: np.ndarray) -> dict[str, list[int]]:
        """What giving node v the number `new[v]` does within each type. Types in which nothing moves are left out."""
        by_type = {node_type: np.argsort(np.argsort(new[self.members(node_type)])) for node_type in self.node_types}
        return {node_type: numbers.tolist() for node_type, numbers in by_type.items() if (np.diff(numbers) < 0).any()}

    @property
    def has_x(self) -> bool:
        return all(f"{node_type}.x" in self.nodes for node_type in self.node_types)

    def with_constant_x(self, width: int) -> TypedTensors:
        sizes = zip(self.node_types, self.type_sizes().tolist(), strict=True)
        ones = {f"{node_type}.x": np.ones((size, width)) for node_type, size in sizes}
        return replace(self, nodes={**ones, **self.nodes})

    def with_arcs_in(self, order: np.ndarray) -> TypedTensors:
        arcs = _taken(self.arcs, self.relations, self.relation_of_arc, order)
        edge_index, relation_of_arc = self.edge_index[:, order], self.relation_of_arc[order]
        return replace(self, edge_index=edge_index, arcs=arcs, relation_of_arc=relation_of_arc)

    def subgraph(self, kept_nodes: np.ndarray) -> Tensors | None:
        """None if a type would lose all its nodes, since a model may rely on each type that the user's graph has."""
        if len(np.unique(self.type_of_node[kept_nodes])) < np.count_nonzero(self.type_sizes()):
            return None
        return super().subgraph(kept_nodes)

    def doubled(self) -> TypedTensors:
        """Two copies side by side."""
        return replace(
            self,
            n=2 * self.n,
            edge_index=np.concatenate([self.edge_index, self.edge_index + self.n], axis=1),
            nodes={name: np.concatenate([column, column]) for name, column in self.nodes.items()},
            arcs={name: np.concatenate([column, column]) for name, column in self.arcs.items()},
            type_of_node=np.tile(self.type_of_node, 2),
            relation_of_arc=np.tile(self.relation_of_arc, 2),
        )

    def with_schema_of(self, template: TypedTensors) -> TypedTensors:
        """With the types, relations and attributes of a `common_template`, in its order."""
        type_numbers = np.array([template.node_types.index(key) for key in self.node_types], int)
        relation_numbers = np.array([template.relations.index(key) for key in self.relations], int)
        return replace(
            self,
            nodes={**template.nodes, **self.nodes},
            arcs={**template.arcs, **self.arcs},
            node_types=template.node_types,
            relations=template.relations,
            type_of_node=type_numbers[self.type_of_node],
            relation_of_arc=relation_numbers[self.relation_of_arc],
        )

    def digest(self) -> str:
        text = repr((super().digest(), self.schema)).encode()
        return hashlib.sha256(text + self.type_of_node.tobytes() + self.relation_of_arc.tobytes()).hexdigest()

    def _with_nodes_in(self, order: np.ndarray, new: np.ndarray) -> TypedTensors:
        nodes = _taken(self.nodes, self.node_types, self.type_of_node, order)
        edge_index, type_of_node = new[self.edge_index], self.type_of_node[order]
        return replace(self, n=len(order), edge_index=edge_index, nodes=nodes, type_of_node=type_of_node)


def common_template(graphs: Sequence[TypedTensors]) -> TypedTensors:
    """A graph with no nodes that has the types, relations and attributes of all these, in the order of first sight."""
    nodes = {name: column[:0] for graph in graphs for name, column in graph.nodes.items()}
    arcs = {name: column[:0] for graph in graphs for name, column in graph.arcs.items()}
    for graph in graphs:
        for name in sorted({*nodes, *arcs} - graph.attributes.keys()):
            if any(belongs_to(name, key) and len(graph.members(key)) for key in graph.schema):
                raise InputError(f"some graphs have {name} and others do not")
    return TypedTensors(
        0,
        np.empty((2, 0), int),
        nodes,
        arcs,
        node_types=tuple(dict.fromkeys(key for graph in graphs for key in graph.node_types)),
        relations=tuple(dict.fromkeys(key for graph in graphs for key in graph.relations)),
        type_of_node=np.empty(0, int),
        relation_of_arc=np.empty(0, int),
    )


def _owner(name: str) -> str:
    """The name of the type or relation that an attribute belongs to."""
    return name.rpartition(".")[0]


def _ranks(groups: np.ndarray) -> np.ndarray:
    """For each entry, how many before it are in the same group."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def _taken(columns: Columns, keys: Sequence[StoreKey], groups: np.ndarray, order: np.ndarray) -> Columns:
    """The rows that these nodes, or arcs, have in each column. `groups` has the place of each one's key in `keys`."""
    if not columns:
        return columns
    rows, taken_groups = _ranks(groups)[order], groups[order]
    group_of = {store_name(key): group for group, key in enumerate(keys)}
    return {name: column[rows[taken_groups == group_of[_owner(name)]]] for name, column in columns.items()}
