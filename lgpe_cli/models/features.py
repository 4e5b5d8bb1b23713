"""The labels and encodings of graphs as numbers, and the dense batches of our own networks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import FloatEncoding, Spectrum
from lgpe_cli.networks.batch import Batch, Shape
from lgpe_cli.support.errors import InputError


@dataclass(frozen=True)
class Features:
    """What all the graphs of one task share: a number for each label, and a centre and scale for each channel.

    Being shared, these constants cannot tell one graph from another.
    """

    node_labels: dict[Hashable, int]
    edge_labels: dict[Hashable, int]
    absolute: bool
    centre: np.ndarray
    scale: np.ndarray
    size: np.ndarray  # The largest finite magnitude.
    infinite: np.ndarray  # The channels that hold infinities. Each gets one more channel, which marks them.
    nodes: float

    @classmethod
    def of(
        cls,
        graphs: Sequence[Graph],
        values: Sequence[np.ndarray],
        encoding: FloatEncoding | None,
        fit: Iterable[int] = (),
        standardise: bool = True,
    ) -> Features:
        """Standardise by the graphs numbered in `fit`, or by all."""
        # Graphs without nodes show no width. Any will do for them, and a `Spectrum` needs 2.
        widths = sorted({v.shape[-1] for v in values if len(v)}) or [2 if encoding else 0]
        if len(widths) > 1:
            raise InputError(f"a model needs a fixed number of channels, and this encoding has {widths}")
        rows = [v.reshape(-1, widths[0]) if v.size else np.empty((0, widths[0])) for v in values]
        fit = list(fit) or range(len(graphs))
        centre, scale, size = _moments(np.concatenate([rows[i] for i in fit]))
        if not standardise:
            centre[:] = 0
            scale[:] = 1
        elif isinstance(encoding, Spectrum):  # The eigenvectors must stay orthonormal.
            centre[0] = 0
            scale[0] = 1
        return cls(
            _numbered(label for g in graphs for label in ([None] if g.node_labels is None else g.node_labels)),
            _numbered(x for g in graphs if g.edge_labels is not None for x in g.edge_labels if x is not None),
            encoding is None or encoding.absolute,
            centre,
            scale,
            size,
            np.flatnonzero(np.any([np.isinf(r).any(0) for r in rows], 0)),
            max(1.0, float(np.mean([graphs[i].n for i in fit]))),
        )

    def in_natural_order(self) -> Features:
        """With 2 before 10, as in the one-hot features on which a user has trained.

        `of` orders the labels as text, and the weights in a stored checkpoint of `lgpe train` rest on that.
        """
        return replace(self, node_labels=_by_value(self.node_labels), edge_labels=_by_value(self.edge_labels))

    def shape(self, out: int) -> Shape:
        channels = len(self.centre) + len(self.infinite)
        ape, rpe = (channels, 0) if self.absolute else (0, channels)
        return Shape(max(1, len(self.node_labels)), len(self.edge_labels), ape, rpe, out, self.nodes)

    def batch(self, graphs: Sequence[Graph], values: Sequence[np.ndarray], dtype: str, device: str) -> Batch:
        b, n, shape = len(graphs), max(1, *(g.n for g in graphs)), self.shape(0)
        mask = np.arange(n) < np.array([g.n for g in graphs])[:, None]
        x, ape = (np.zeros((b, n, c), dtype) for c in (shape.x, shape.ape))
        edge_labels, rpe = (np.zeros((b, n, n, c), dtype) for c in (shape.edge_labels, shape.rpe))
        adjacency = np.zeros((b, n, n), dtype)
        for i, (g, value) in enumerate(zip(graphs, values, strict=True)):
            if not g.n:
                continue
            u, v = g.arcs().T
            adjacency[i, u, v] = 1
            x[i, : g.n], edge_labels[i, u, v] = self.one_hot(g)
            (ape[i, : g.n] if self.absolute else rpe[i, : g.n, : g.n])[...] = self.standardised(value, g.n)
        arrays = {"mask": mask, "x": x, "adjacency": adjacency, "edge_labels": edge_labels, "ape": ape, "rpe": rpe}
        return Batch(**{name: torch.from_numpy(array).to(device) for name, array in arrays.items()}, graphs=())

    def one_hot(self, g: Graph) -> tuple[np.ndarray, np.ndarray]:
        """The labels of the nodes, and of the arcs in the order of `Graph.arcs`."""
        nodes = _codes(g.node_labels, self.node_labels, g.n)[:, None] == np.arange(max(1, len(self.node_labels)))
        edges = _codes(g.edge_labels, self.edge_labels, g.m)[:, None] == np.arange(len(self.edge_labels))
        return nodes.astype(float), np.concatenate([edges] * (1 if g.directed else 2)).astype(float)

    def standardised(self, value: np.ndarray, n: int) -> np.ndarray:
        if not n:
            return np.zeros((0,) * (1 if self.absolute else 2) + (len(self.centre) + len(self.infinite),))
        z = (value - self.centre) / self.scale
        if not len(self.infinite):
            return z
        return np.concatenate([np.where(np.isinf(z), 0, z), (np.sign(z) * np.isinf(z))[..., self.infinite]], -1)


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, spread and size of each column's finite values. Mere rounding noise is not blown up to a spread."""
    finite = np.isfinite(rows)
    rows, count = np.where(finite, rows, 0), np.maximum(finite.sum(0), 1)
    size = np.abs(rows).max(0, initial=0)
    size[size < 1e-10] = 1
    mean = (rows / size).sum(0) / count
    spread = np.sqrt((finite * (rows / size - mean) ** 2).sum(0) / count)
    return mean * size, np.maximum(spread, 1e-2) * size, size


def _numbered(labels: Iterable[Hashable]) -> dict[Hashable, int]:
    return {label: i for i, label in enumerate(sorted(set(labels), key=repr))}


def _by_value(numbers: dict[Hashable, int]) -> dict[Hashable, int]:
    """The labels numbered anew: those that are numbers by their size, and then the others as they stood."""
    labels = sorted(numbers, key=lambda label: label if isinstance(label, int | float) else np.inf)
    return {label: i for i, label in enumerate(labels)}


def _codes(labels: np.ndarray | None, numbers: dict[Hashable, int], size: int) -> np.ndarray:
    if labels is None:
        return np.full(size, numbers.get(None, -1))
    return np.array([numbers.get(label, -1) for label in labels.tolist()], int)
