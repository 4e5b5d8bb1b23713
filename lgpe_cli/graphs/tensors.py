"""A graph as a model reads it: named, typed arrays for its nodes and arcs, under PyTorch Geometric's names."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

Columns = Mapping[str, np.ndarray]

_KINDS = ("nodes", "arcs", "pairs", "whole")
_FEW_NODES = 4


def holds_nodes(name: str) -> bool:
    """PyTorch Geometric's rule for the attributes that hold the numbers of nodes."""
    return "index" in name or name == "face"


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
    indices: Columns = field(default_factory=dict)
    """The numbers of nodes, as in `edge_label_index`."""
    whole: Columns = field(default_factory=dict)
    """What belongs to the graph as a whole."""

    @property
    def attributes(self) -> dict[str, np.ndarray]:
        """All but `edge_index`."""
        return {**self.nodes, **self.arcs, **self.pairs, **self.indices, **self.whole}

    def relabelled(self, new: np.ndarray) -> Tensors:
        """The same graph, in which node v has the number `new[v]`. The arcs keep their order."""
        old = np.argsort(new)
        return replace(
            self,
            edge_index=new[self.edge_index],
            nodes={name: column[old] for name, column in self.nodes.items()},
            pairs={name: column[np.ix_(old, old)] for name, column in self.pairs.items()},
            indices={name: new[column] for name, column in self.indices.items()},
        )

    def with_arcs_in(self, order: np.ndarray) -> Tensors:
        arcs = {name: column[order] for name, column in self.arcs.items()}
        return replace(self, edge_index=self.edge_index[:, order], arcs=arcs)

    def with_sorted_arcs(self, by_heads: bool = False) -> Tensors:
        first, second = self.edge_index[::-1] if by_heads else self.edge_index
        return self.with_arcs_in(np.argsort(first * self.n + second, kind="stable"))

    def with_nodes(self, **columns: np.ndarray) -> Tensors:
        return replace(self, nodes={**self.nodes, **columns})

    def with_kinds(self, kinds: Mapping[str, str]) -> Tensors:
        """With each of these attributes in the field of that name."""
        if not kinds:
            return self
        fields: dict[str, Any] = {kind: {} for kind in _KINDS}
        for kind in _KINDS:
            for name, column in getattr(self, kind).items():
                fields[kinds.get(name, kind)][name] = column
        return replace(self, **fields)

    def without(self, names: Sequence[str]) -> Tensors:
        """Less the attributes with these names, in any letter case."""
        unwanted = set(map(str.casefold, names))
        if unwanted.isdisjoint(map(str.casefold, [*self.nodes, *self.whole])):
            return self
        nodes, whole = (
            {k: x for k, x in own.items() if k.casefold() not in unwanted} for own in (self.nodes, self.whole)
        )
        return replace(self, nodes=nodes, whole=whole)

    def digest(self) -> str:
        """A checksum of all arrays as numbered here."""
        checksum = hashlib.sha256(str(self.n).encode())
        for name, array in sorted((self.attributes | {"edge_index": self.edge_index}).items()):
            checksum.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        return checksum.hexdigest()


def common_kinds(graphs: Sequence[Tensors]) -> dict[str, str]:
    """For each attribute that a coincidence of sizes may have misplaced, the field that fits it in all these graphs.

    Three coordinates on three nodes look like a matrix of pairs, and five properties of a graph like five nodes'.
    """
    seen: dict[str, set[str]] = {}
    for graph in graphs:
        for kind in _KINDS:
            for name in getattr(graph, kind):
                seen.setdefault(name, set()).add(kind)
    common = {}
    for name, kinds in seen.items():
        having = [graph for graph in graphs if name in graph.attributes]
        if len(kinds) > 1 or (kinds == {"pairs"} and max(graph.n for graph in having) <= _FEW_NODES):
            common[name] = next((kind for kind in _KINDS if _fits_all(name, kind, having)), "whole")
    return common


def _fits_all(name: str, kind: str, graphs: Sequence[Tensors]) -> bool:
    shapes = [graph.attributes[name].shape for graph in graphs]
    leading = [
        {"nodes": (g.n,), "arcs": g.edge_index.shape[1:], "pairs": (g.n, g.n), "whole": ()}[kind] for g in graphs
    ]
    rests = {shape[len(first) :] for shape, first in zip(shapes, leading, strict=True)}
    return len(rests) == 1 and all(shape[: len(first)] == first for shape, first in zip(shapes, leading, strict=True))
