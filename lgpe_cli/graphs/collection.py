"""Many graphs in a few flat arrays, so that a million small ones cost no Python object each."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.graphs.graph import Graph, join_labels, label_codes, pick


@dataclass(frozen=True, eq=False)
class Collection:
    """A sequence of graphs. Graph i has the nodes `node_ptr[i]:node_ptr[i+1]` and edges `edge_ptr[i]:edge_ptr[i+1]`.

    `edges` numbers nodes within each graph, and is ordered as `Graph.edges` is. `targets` holds a label for each
    graph. `notes` tells the user how the source was understood: the labels and direction used, and what was dropped.
    """

    node_ptr: np.ndarray
    edge_ptr: np.ndarray
    edges: np.ndarray
    directed: np.ndarray
    node_labels: np.ndarray | None = None
    edge_labels: np.ndarray | None = None
    names: np.ndarray | None = None
    targets: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    last_line: int | None = None
    """Where the last graph stands, in a file that has a graph a line."""
    node_targets: np.ndarray | None = None
    """What is to be predicted for each node, or None where that is not known. It is never a label."""
    graph_names: np.ndarray | None = None
    """What the source calls each graph."""
    smiles: np.ndarray | None = None
    """For molecules, the SMILES of each: as the source has it, or else RDKit's."""
    target_names: tuple[str, ...] = ()
    """The columns or attributes that `targets` come from. Several make each target a tuple; None is a missing value."""
    tensors: np.ndarray | None = None
    """The `Graph.tensors` of each graph."""
    task_arrays: np.ndarray | None = None
    """For each graph, a dictionary of the links and masks that it came with, such as `edge_label_index`."""
    splits: np.ndarray | None = None
    """The split of each graph, such as "train", if the user named that column of a table."""
    numbers: np.ndarray | None = None
    """The number of each graph among those that were read, if a task has chosen among them."""
    has_skipped_rows: bool = False
    """Whether the source has rows that gave no graph, so that the two are numbered differently."""

    @classmethod
    def of(cls, graphs: Iterable[Graph], targets: np.ndarray | None = None, notes: Iterable[str] = ()) -> Collection:
        graphs = list(graphs)
        nodes, edges = [g.n for g in graphs], [g.m for g in graphs]
        return cls(
            pointers(nodes),
            pointers(edges),
            np.concatenate([np.empty((0, 2), np.int32), *(g.edges for g in graphs)]),
            np.array([g.directed for g in graphs], bool),
            join_labels([g.node_labels for g in graphs], nodes),
            join_labels([g.edge_labels for g in graphs], edges),
            join_labels([g.names for g in graphs], nodes),
            targets,
            tuple(notes),
            tensors=np.array([g.tensors for g in graphs]) if any(g.tensors for g in graphs) else None,
        )

    @classmethod
    def from_dense(cls, a: np.ndarray) -> Collection:
        """Undirected graphs from a batch (b, n, n) of symmetric adjacency matrices."""
        b, n, _ = a.shape
        owner, u, v = np.nonzero(np.triu(a))
        edges = np.column_stack([u, v]).astype(np.int32)
        return cls(np.arange(b + 1) * n, pointers(np.bincount(owner, minlength=b)), edges, np.zeros(b, bool))

    def __len__(self) -> int:
        return len(self.directed)

    def __repr__(self) -> str:
        return f"Collection({len(self)} graphs)"

    def __getitem__(self, i: int) -> Graph:
        i = range(len(self))[i]
        nodes, edges = slice(*self.node_ptr[i : i + 2]), slice(*self.edge_ptr[i : i + 2])
        extras = _given(self.node_labels, nodes), _given(self.edge_labels, edges), _given(self.names, nodes)
        return Graph(
            int(nodes.stop - nodes.start), self.edges[edges], bool(self.directed[i]), *extras, pick(self.tensors, i)
        )

    def __iter__(self) -> Iterator[Graph]:
        return (self[i] for i in range(len(self)))

    @property
    def sizes(self) -> np.ndarray:
        return self.node_ptr[1:] - self.node_ptr[:-1]

    @property
    def labelled(self) -> bool:
        return self.node_labels is not None or self.edge_labels is not None

    def take(self, index: np.ndarray) -> Collection:
        """The graphs with the given numbers."""
        (node_ptr, nodes), (edge_ptr, edges) = ranges(self.node_ptr, index), ranges(self.edge_ptr, index)
        extras = pick(self.node_labels, nodes), pick(self.edge_labels, edges), pick(self.names, nodes)
        taken = Collection(node_ptr, edge_ptr, self.edges[edges], self.directed[index], *extras, notes=self.notes)
        return replace(
            taken.described_as(self, index),
            node_targets=pick(self.node_targets, nodes),
            tensors=pick(self.tensors, index),
            task_arrays=pick(self.task_arrays, index),
        )

    def described_as(self, other: Collection, index: np.ndarray | slice = slice(None)) -> Collection:
        """With the targets, names and SMILES of the graphs `index` of another collection."""
        return replace(
            self,
            targets=pick(other.targets, index),
            graph_names=pick(other.graph_names, index),
            smiles=pick(other.smiles, index),
            target_names=other.target_names,
            splits=pick(other.splits, index),
            numbers=pick(other.numbers, index),
            has_skipped_rows=other.has_skipped_rows,
        )

    def number_of(self, i: int) -> int:
        """The number by which the user knows graph i."""
        return i if self.numbers is None else int(self.numbers[i])

    def digest(self) -> str:
        """A checksum of the graphs as numbered here, with their labels and targets."""
        labels = [None if x is None else x.tolist() for x in (self.node_labels, self.edge_labels, self.targets)]
        checksum = hashlib.sha256(repr((len(self), labels)).encode())
        for array in (self.node_ptr, self.edge_ptr, self.edges, self.directed):
            checksum.update(array.tobytes())
        for tensors in () if self.tensors is None else self.tensors:
            checksum.update(tensors.digest().encode() if tensors else b"none")
        return checksum.hexdigest()

    def node_codes(self) -> np.ndarray:
        """The label of every node, numbered by value across the graphs."""
        return label_codes(self.node_labels, self.node_ptr[-1])

    def arcs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Every arc's graph, tail, head and label code. An undirected edge is two arcs."""
        owner = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.edge_ptr))
        codes = label_codes(self.edge_labels, len(owner))
        back = ~self.directed[owner] if self.directed.any() else slice(None)
        u, v = self.edges.T
        owner, u, v, codes = (np.concatenate([x, y[back]]) for x, y in ((owner, owner), (u, v), (v, u), (codes, codes)))
        return owner, u, v, codes

    def dense(self) -> np.ndarray:
        """The (b, n, n) uint8 adjacency matrices of graphs that all have n nodes."""
        n = self.node_ptr[1]
        a = np.zeros((len(self), n, n), np.uint8)
        a[self.arcs()[:3]] = 1
        return a


def pointers(sizes: Iterable[int] | np.ndarray) -> np.ndarray:
    """Where each of several consecutive ranges starts, and where the last one ends."""
    sizes = np.asarray(sizes, np.int64)
    ptr = np.zeros(sizes.size + 1, np.int64)
    sizes.cumsum(out=ptr[1:])
    return ptr


def groups(keys: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def recurring(classes: np.ndarray) -> np.ndarray:
    """The positions of the class numbers that occur more than once."""
    return np.flatnonzero(np.bincount(classes)[classes] > 1)


def ranges(ptr: np.ndarray, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some of the ranges that `ptr` marks out: their pointers when put together, and all their positions."""
    starts = ptr[:-1][index]
    sizes = ptr[1:][index] - starts
    new = pointers(sizes)
    return new, np.arange(new[-1]) + np.repeat(starts - new[:-1], sizes)


def _given(values: np.ndarray | None, part: slice) -> np.ndarray | None:
    return None if values is None or all(value is None for value in values[part]) else values[part]
