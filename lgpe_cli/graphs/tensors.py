"""A graph as a model reads it: named, typed arrays for its nodes and arcs, under PyTorch Geometric's names.

Each attribute has a *placement*, which says what it has a row for, and a *role*, which says what its values mean.
Together they say how it changes when the graph is renumbered, cut down or turned.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

Columns = Mapping[str, np.ndarray]

_PLACEMENTS = ("nodes", "arcs", "pairs", "graph_attributes")
_FEW_NODES = 4
_PAIR_WORDS = re.compile("adj|attn|attention|bias|dist|kernel|mask|matrix|pair|ppr|rpe|rrwp|spatial|spd", re.IGNORECASE)


class Role(StrEnum):
    POSITION = "position"
    """Turns and shifts with the graph."""
    VECTOR = "vector"
    """Turns, and does not shift."""
    EIGENVECTORS = "eigenvectors"
    """Has a column for each of the Laplacian's eigenvectors, whose signs and bases are a solver's choice."""
    NODE_INDEX = "node-index"
    """Holds the numbers of nodes."""
    ARC_INDEX = "arc-index"
    """Holds the numbers of arcs."""
    FEATURE = "feature"
    """Only moves along with its node or arc."""


DEFAULT_ROLES = {
    **dict.fromkeys(("pos", "positions", "coords"), Role.POSITION),
    **dict.fromkeys(("normal", "normals", "vel", "velocity", "shifts", "cell"), Role.VECTOR),
    **dict.fromkeys(("laplacian_eigenvector_pe", "EigVecs"), Role.EIGENVECTORS),
}
INDEX_ROLES = (Role.NODE_INDEX, Role.ARC_INDEX)
GEOMETRIC_ROLES = (Role.POSITION, Role.VECTOR)


def is_named_like_index(name: str) -> bool:
    """PyTorch Geometric's rule for the attributes that list the numbers of nodes along their last axis."""
    return "index" in name or name == "face"


def goes_with_list(name: str, list_name: str) -> bool:
    """Whether an attribute is named for the entries of a further list of nodes, other than `edge_index`.

    >>> [goes_with_list(name, "edge_index2") for name in ("edge_attr2", "edge_attr")]
    [True, False]
    >>> goes_with_list("angle", "angle_index")
    True
    """
    start, index, end = list_name.partition("index")
    is_further_list = index and start and list_name != "edge_index" and not is_named_like_index(name)
    return bool(is_further_list) and name.startswith(start.removesuffix("_")) and name.endswith(end)


def plain_name(name: str) -> str:
    """An attribute's name without the type in front of it, which it has in a typed graph: `x` for `paper.x`."""
    return name.rpartition(".")[2]


def role_of(name: str, holds_integers: bool, stated_roles: Mapping[str, Role]) -> Role:
    """The role that the user has stated for an attribute, or else the one that its name suggests."""
    name = name if name in stated_roles else plain_name(name)
    if name in stated_roles:
        return stated_roles[name]
    if holds_integers and is_named_like_index(name):
        return Role.NODE_INDEX
    if holds_integers and name == "shifts":  # They count images of the cell, and it is the cell that turns.
        return Role.FEATURE
    return DEFAULT_ROLES.get(name, Role.FEATURE)


@dataclass(frozen=True, eq=False)
class Tensors:
    """`edge_index`, (2, arcs), may hold loops and repeated arcs. An undirected edge is two arcs."""

    n: int
    edge_index: np.ndarray
    nodes: Columns = field(default_factory=dict)
    """A row for each node, as in `x`."""
    arcs: Columns = field(default_factory=dict)
    """A row for each arc, as in `edge_attr`."""
    pairs: Columns = field(default_factory=dict)
    """A row and a column for each node."""
    graph_attributes: Columns = field(default_factory=dict)
    """What belongs to the graph as a whole, such as a lattice or a list of links."""
    stated_roles: Mapping[str, Role] = field(default_factory=dict)
    withheld: Mapping[str, np.ndarray | None] = field(default_factory=dict)
    """What no model gets, such as targets, as the user gave it: it is never renumbered. None for what is no array."""
    must_be_undirected: bool = False
    """Whether the user asked that direction be ignored."""
    data_class: type | None = None
    """The class of the user's `Data`, if its batches do not follow from the names and shapes of its attributes."""
    numpy_dtypes: Mapping[str, np.dtype] = field(default_factory=dict)
    """Of the attributes that the user's `Data` holds as NumPy arrays. A batch has a list of those, and no tensor."""

    @property
    def attributes(self) -> dict[str, np.ndarray]:
        """All but `edge_index`."""
        return {**self.nodes, **self.arcs, **self.pairs, **self.graph_attributes}

    @property
    def schema(self) -> tuple:
        """The types and relations of a typed graph."""
        return ()

    @property
    def has_x(self) -> bool:
        return "x" in self.nodes

    def with_constant_x(self, width: int) -> Tensors:
        """With ones for the nodes that have no `x`."""
        return self if self.has_x else self.with_nodes(x=np.ones((self.n, width)))

    def with_role(self, *roles: Role) -> dict[str, np.ndarray]:
        """The attributes that have one of these roles."""
        return {
            name: array
            for name, array in self.attributes.items()
            if role_of(name, array.dtype.kind in "iu", self.stated_roles) in roles
        }

    def with_roles(self, roles: Mapping[str, Role]) -> Tensors:
        return replace(self, stated_roles={**self.stated_roles, **roles})

    def with_attributes(self, changed: Columns) -> Tensors:
        """With new values for some of the attributes that it has."""
        if not changed:
            return self
        placed: dict[str, Any] = {
            placement: {name: changed.get(name, array) for name, array in getattr(self, placement).items()}
            for placement in _PLACEMENTS
        }
        return replace(self, **placed)

    def with_nodes(self, **columns: np.ndarray) -> Tensors:
        return replace(self, nodes={**self.nodes, **columns})

    def relabelled(self, new: np.ndarray) -> Tensors:
        """The same graph, in which node v has the number `new[v]`. The arcs keep their order."""
        return self._with_nodes_in(np.argsort(new), new)

    def with_arcs_in(self, order: np.ndarray) -> Tensors:
        """With these of its arcs, in this order."""
        arcs = {name: column[order] for name, column in self.arcs.items()}
        taken = replace(self, edge_index=self.edge_index[:, order], arcs=arcs)
        if Role.ARC_INDEX not in self.stated_roles.values():
            return taken
        return taken._renumbered(Role.ARC_INDEX, _new_numbers(order, self.edge_index.shape[1]))

    def with_sorted_arcs(self, by_target: bool = False) -> Tensors:
        first, second = self.edge_index[::-1] if by_target else self.edge_index
        in_order = self.with_arcs_in(np.argsort(first * self.n + second, kind="stable"))
        for name, arcs in self.further_arcs().items():
            in_order = in_order.with_entries_in(name, np.lexsort(arcs if by_target else arcs[::-1]))
        return in_order

    def companions(self, list_name: str) -> dict[str, np.ndarray]:
        """The attributes with a row for each entry of a list of nodes, as `edge_attr2` has for `edge_index2`."""
        count = self.graph_attributes[list_name].shape[-1]
        named = {name: x for name, x in self.graph_attributes.items() if goes_with_list(name, list_name)}
        return {name: x for name, x in named.items() if x.shape[:1] == (count,)}

    def further_arcs(self) -> dict[str, np.ndarray]:
        """The lists of arcs beside `edge_index`, such as `hop_edge_index`, whose order nothing else rests on."""
        lists: dict[str, np.ndarray] = {}
        for name, arcs in self.graph_attributes.items():
            if "edge_index" in name and arcs.shape[:-1] == (2,) and name in self.with_role(Role.NODE_INDEX):
                as_long = {key for key, x in self.graph_attributes.items() if arcs.shape[1] in x.shape}
                lists |= {name: arcs} if as_long <= {name, *self.companions(name)} else {}
        return lists

    def with_entries_in(self, list_name: str, order: np.ndarray) -> Tensors:
        """With these entries of a list of nodes and of its companions, in this order."""
        changed = {name: rows[order] for name, rows in self.companions(list_name).items()}
        return self.with_attributes(changed | {list_name: self.graph_attributes[list_name][..., order]})

    def subgraph(self, kept_nodes: np.ndarray) -> Tensors | None:
        """What these nodes induce, numbered in their order. A list of faces or links loses those that stick out.

        None if a node or an arc that stays points at one that does not, or if a listed node, such as a root, goes.
        """
        new = _new_numbers(kept_nodes, self.n)
        kept_arcs = np.flatnonzero((new[self.edge_index] >= 0).all(0))
        lists = {}
        for role, numbers in ((Role.NODE_INDEX, new), (Role.ARC_INDEX, _new_numbers(kept_arcs, self.arc_count))):
            for name, array in self.with_role(role).items():
                dangling = (array >= 0) & (_mapped(array, numbers) < 0)
                if name in self.graph_attributes and array.ndim > 1:
                    axis = array.ndim - 1 if is_named_like_index(name) else 0
                    other_axes = tuple(other for other in range(array.ndim) if other != axis)
                    stays = ~dangling.any(other_axes)
                    lists[name] = array.compress(stays, axis)
                    lists |= {key: rows[stays] for key, rows in self.companions(name).items()}
                elif dangling[kept_nodes if name in self.nodes else kept_arcs if name in self.arcs else ()].any():
                    return None
        return self.with_attributes(lists).with_arcs_in(kept_arcs)._with_nodes_in(kept_nodes, new)

    @property
    def arc_count(self) -> int:
        return self.edge_index.shape[1]

    def with_placements(self, placements: Mapping[str, str]) -> Tensors:
        """With each of these attributes in the field of that name."""
        if not placements:
            return self
        placed: dict[str, Any] = {placement: {} for placement in _PLACEMENTS}
        for placement in _PLACEMENTS:
            for name, array in getattr(self, placement).items():
                placed[placements.get(name, placement)][name] = array
        return replace(self, **placed)

    def without(self, names: Sequence[str]) -> Tensors:
        """With the attributes of nodes, or of the whole graph, withheld that have these names in any letter case."""
        unwanted = set(map(str.casefold, names))
        if unwanted.isdisjoint(plain_name(name).casefold() for name in [*self.nodes, *self.graph_attributes]):
            return self
        nodes, graph_attributes = (
            {name: array for name, array in columns.items() if plain_name(name).casefold() not in unwanted}
            for columns in (self.nodes, self.graph_attributes)
        )
        kept = replace(self, nodes=nodes, graph_attributes=graph_attributes)
        taken_out = {name: array for name, array in self.attributes.items() if name not in kept.attributes}
        return replace(kept, withheld={**self.withheld, **taken_out})

    def digest(self) -> str:
        """A checksum of all arrays as numbered here."""
        checksum = hashlib.sha256(str(self.n).encode())
        for name, array in sorted((self.attributes | {"edge_index": self.edge_index}).items()):
            checksum.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        return checksum.hexdigest()

    def _with_nodes_in(self, order: np.ndarray, new: np.ndarray) -> Tensors:
        """With these of its nodes, in this order. `new` has each node's place in it."""
        nodes = {name: column[order] for name, column in self.nodes.items()}
        pairs = {name: matrix[np.ix_(order, order)] for name, matrix in self.pairs.items()}
        taken = replace(self, n=len(order), edge_index=new[self.edge_index], nodes=nodes, pairs=pairs)
        return taken._renumbered(Role.NODE_INDEX, new)

    def _renumbered(self, role: Role, new: np.ndarray) -> Tensors:
        return self.with_attributes({name: _mapped(array, new) for name, array in self.with_role(role).items()})


def _new_numbers(order: np.ndarray, count: int) -> np.ndarray:
    """For each of so many nodes or arcs, its place in `order`, or -1."""
    new = np.full(count, -1)
    new[order] = np.arange(len(order))
    return new


def _mapped(numbers: np.ndarray, new: np.ndarray) -> np.ndarray:
    """A number that names nothing, such as -1 for padding, stays as it is."""
    mapped = numbers.copy()
    valid = (numbers >= 0) & (numbers < len(new))
    mapped[valid] = new[numbers[valid]]
    return mapped


def common_placements(graphs: Sequence[Tensors]) -> dict[str, str]:
    """For each attribute that a coincidence of sizes may have misplaced, the field that fits it in all these graphs.

    Three coordinates on three nodes look like a matrix of pairs, and five properties of a graph like five nodes'.
    """
    seen: dict[str, set[str]] = {}
    for graph in graphs:
        for placement in _PLACEMENTS:
            for name in getattr(graph, placement):
                seen.setdefault(name, set()).add(placement)
    common = {}
    for name, placements in seen.items():
        if len(placements) == 1 and placements != {"pairs"}:
            continue
        having = [graph for graph in graphs if name in graph.attributes]
        is_tiny = max(graph.n for graph in having) <= _FEW_NODES
        if len(placements) > 1 or is_tiny or not _seems_about_pairs(name, having):
            fitting = (placement for placement in _PLACEMENTS if _fits_all(name, placement, having))
            common[name] = next(fitting, "graph_attributes")
    return common


def _seems_about_pairs(name: str, graphs: Sequence[Tensors]) -> bool:
    """For arrays of n rows and columns. If all graphs have one size, these may be n features, as 20 steps of a walk."""
    if _PAIR_WORDS.search(name) or len({graph.n for graph in graphs}) > 1:
        return True
    return all(
        x.ndim > 2 or np.allclose(x, x.T, equal_nan=True) or len(np.unique(x.diagonal())) == 1
        for x in (graph.pairs[name] for graph in graphs)
    )


_LEADING_AXES: dict[str, Callable[[Tensors], tuple[int, ...]]] = {
    "nodes": lambda graph: (graph.n,),
    "arcs": lambda graph: (graph.arc_count,),
    "pairs": lambda graph: (graph.n, graph.n),
    "graph_attributes": lambda graph: (),
}


def _fits_all(name: str, placement: str, graphs: Sequence[Tensors]) -> bool:
    row_shapes = set()
    for graph in graphs:
        shape, leading = graph.attributes[name].shape, _LEADING_AXES[placement](graph)
        if shape[: len(leading)] != leading:
            return False
        row_shapes.add(shape[len(leading) :])
    return len(row_shapes) == 1
