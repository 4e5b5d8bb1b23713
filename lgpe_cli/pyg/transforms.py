"""Our encodings and the line graph, as transforms of PyTorch Geometric's `Data`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.transforms import BaseTransform

from lgpe_cli.encodings.adjacency import Adjacency, sort_arcs
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.values import encode_one, require_room
from lgpe_cli.formats.geometric import as_array
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import Graph, pick
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.graphs.reals import FINE
from lgpe_cli.pyg.batches import Part, is_batch, record_rows, rows_of_each_graph, split, whole_graph
from lgpe_cli.support.errors import InputError

_NUMPY_TYPES = {torch.float64: np.float64, torch.float16: np.float16}
"""The other precisions have the range of float32."""
_EDGE_TO_NODE = {"edge_attr": "x", "edge_weight": "node_weight"}


class AddEncoding(BaseTransform):
    """Add an encoding, or a stack of them, in PyTorch's default precision. It is not standardised.

    An absolute encoding becomes `ape`, (node, channel). A relative one becomes `rpe`, with a row for each ordered pair
    of nodes, and `rpe_index`, (2, pair), which names the pairs and is shifted in a batch as `edge_index` is.
    `attr_name` replaces `ape` or `rpe`, and `infinity` the distance between two components.

    The encodings from A, P and L use `edge_weight`, and the others refuse it. In a batch each graph gets its own.

    >>> path = Data(edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), num_nodes=3)
    >>> AddEncoding("spd")(path).rpe.view(3, 3)[0]
    tensor([0., 1., 2.])
    """

    def __init__(self, pe: str, attr_name: str | None = None, infinity: float = math.inf) -> None:
        self.stack = parse_stack(pe)
        if any(member.name == "eigenspaces" for member in self.stack.members):
            raise InputError("eigenspaces has a different number of channels on each graph, so it cannot be batched")
        self.attr_name = attr_name or ("ape" if self.stack.absolute else "rpe")
        self.infinity = infinity

    def forward(self, data: Data) -> Data:
        n, arcs = whole_graph(data)
        if is_batch(data, n):
            return self._add_to_batch(data)
        require_room(self.stack, (n,))
        values = self._values(n, arcs, _weights(data))
        return self._store(data, values, None if self.stack.absolute else _pairs(np.arange(n)))

    def _add_to_batch(self, data: Data) -> Data:
        parts, _ = split(data)
        sizes = [len(part.nodes) for part in parts]
        require_room(self.stack, sizes)
        weights = _weights(data)
        values = _joined([self._values(len(part.nodes), part.arcs, pick(weights, part.columns)) for part in parts])
        if self.stack.absolute:
            self._store(data, values[np.argsort(_joined([part.nodes for part in parts]))], None)
            rows = {self.attr_name: sizes}
        else:
            self._store(data, values, _joined([_pairs(part.nodes) for part in parts], axis=1))
            rows = {key: [n * n for n in sizes] for key in (self.attr_name, f"{self.attr_name}_index")}
        record_rows(data, rows, sizes)
        return data

    def _store(self, data: Data, values: np.ndarray, pairs: np.ndarray | None) -> Data:
        """`pairs`, (2, pair), names the nodes of each row of a relative encoding."""
        device = data.edge_index.device
        if pairs is not None:
            data[f"{self.attr_name}_index"] = torch.from_numpy(pairs).to(device)
        data[self.attr_name] = torch.from_numpy(values).to(device, torch.get_default_dtype())
        return data

    def _values(self, n: int, arcs: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """A row for each node of one graph, or for each ordered pair."""
        a = Adjacency.from_arcs(n, arcs, weights)
        if a.weighted:
            self.stack.require_weights_apply("delete edge_weight first")
        exact = encode_one(self.stack, a)
        dtype = torch.get_default_dtype()
        try:
            values = _cast(exact, _NUMPY_TYPES.get(dtype, np.float32))
        except FloatingPointError:
            raise InputError(f"{self.stack.name} overflows {dtype}; choose a lower power") from None
        if self.infinity != math.inf:
            values[values == math.inf] = self.infinity
        return values.reshape(-1, values.shape[-1])

    def __repr__(self) -> str:
        return f"AddEncoding({self.stack.name!r}, attr_name={self.attr_name!r}, infinity={self.infinity})"


class LineGraph(BaseTransform):
    """Replace a graph by its line graph. `x` is the old `edge_attr`, and `edge_attr` is the shared node's `x`.

    `edge_weight` becomes `node_weight`. The tensors named in `keep` stay, and so does whatever is no tensor. So does
    `y`, unless it has a row for each node of the first graph; a later graph that contradicts the first is refused.
    Other tensors describe the old nodes or edges, and are dropped. A graph that has each arc both ways is undirected,
    unless `directed` is set. A batch becomes the batch of its line graphs.

    >>> claw = Data(edge_index=torch.tensor([[0, 0, 0, 1, 2, 3], [1, 2, 3, 0, 0, 0]]), num_nodes=4)
    >>> LineGraph()(claw).edge_index.tolist()
    [[0, 0, 1, 1, 2, 2], [1, 2, 0, 2, 0, 1]]
    """

    def __init__(self, directed: bool = False, keep: Sequence[str] = ()) -> None:
        self.directed = directed
        self.keep = (keep,) if isinstance(keep, str) else tuple(keep)
        self._first_y: _FirstTargets | None = None

    def forward(self, data: Data) -> Data:
        parts, batched = split(data)
        on_edges = {key: data[key] for key in _EDGE_TO_NODE if key in data}
        lines = [_line(part, self.directed, on_edges) for part in parts]
        sizes = [len(line.old_arcs) for line in lines]
        ptr = pointers(sizes)
        device = data.edge_index.device

        edge_index = _joined([line.arcs + start for line, start in zip(lines, ptr, strict=False)], axis=1)
        old_arcs = torch.from_numpy(_joined([line.old_arcs for line in lines]))
        of_nodes = {_EDGE_TO_NODE[key]: values[old_arcs] for key, values in on_edges.items()}
        of_arcs = {"edge_index": torch.from_numpy(edge_index).to(device)}
        if data.x is not None:
            of_arcs["edge_attr"] = data.x[torch.from_numpy(_joined([line.shared_nodes for line in lines]))]

        self._drop_old(data, parts)
        data.update(of_nodes | of_arcs)
        data.num_nodes = int(ptr[-1])
        if batched:
            data.batch = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes)).to(device)
            if isinstance(data, Batch):
                data.ptr = torch.from_numpy(ptr).to(device)
            arc_counts = [len(line.shared_nodes) for line in lines]
            record_rows(data, dict.fromkeys(of_nodes, sizes) | dict.fromkeys(of_arcs, arc_counts), sizes)
        return data

    def _drop_old(self, data: Data, parts: list[Part]) -> None:
        for key, value in data.to_dict().items():
            if key in ("x", "edge_attr"):
                del data[key]
            elif key not in self.keep:
                describes_old = self._y_is_of_nodes(data, parts) if key == "y" else isinstance(value, Tensor)
                if describes_old:
                    del data[key]

    def _y_is_of_nodes(self, data: Data, parts: list[Part]) -> bool:
        """Whether `y` holds targets of the nodes. The first graph decides, so that a data set is treated alike."""
        if not getattr(data.y, "shape", ()):
            return False
        sizes = [len(part.nodes) for part in parts]
        rows = rows_of_each_graph(data, "y", sizes)
        fits_nodes = rows == sizes
        if self._first_y is None:
            self._first_y = _FirstTargets(of_nodes=fits_nodes and max(sizes) > 1, rows=rows[0])
        first = self._first_y
        if first.of_nodes and not fits_nodes:
            raise InputError(
                "y was dropped from the first graph, where it had a row for each node, but here it has not; "
                "if it belongs to whole graphs, use LineGraph(keep='y')"
            )
        if not first.of_nodes and fits_nodes and set(rows) != {first.rows}:
            raise InputError(
                "y was kept as the first graph's target, but here it has a row for each node; "
                "delete it first, or use LineGraph(keep='y')"
            )
        return first.of_nodes

    def __repr__(self) -> str:
        return f"LineGraph(directed={self.directed}, keep={self.keep})"


@dataclass(frozen=True)
class _FirstTargets:
    """What the first graph with a `y` showed of it: whether it is of the nodes, and its number of rows."""

    of_nodes: bool
    rows: int


@dataclass(frozen=True)
class _Line:
    """A line graph's arcs (2, m) in order, with the old node of each, and an old column for each new node."""

    arcs: np.ndarray
    shared_nodes: np.ndarray
    old_arcs: np.ndarray


def _line(part: Part, directed: bool, on_edges: dict[str, Tensor]) -> _Line:
    a, columns, reverses = sort_arcs(len(part.nodes), part.arcs)
    columns = part.columns[columns]
    directed = directed or a.directed
    edges = np.column_stack([a.tails, a.heads])
    if not directed:
        _require_one_value_an_edge(on_edges, columns, part.columns[reverses])
        once = a.tails < a.heads
        edges, columns = edges[once], columns[once]
    # As a label, the number of the shared node passes to each new edge. Both its arcs get it, hence the wrap.
    line = line_graph(Graph(a.n, edges, directed, part.nodes))
    shared_nodes = np.zeros(0, np.int64) if line.edge_labels is None else line.edge_labels
    new, order, _ = sort_arcs(line.n, line.arcs().T)
    return _Line(np.array([new.tails, new.heads]), shared_nodes.take(order, mode="wrap"), columns)


def _require_one_value_an_edge(on_edges: dict[str, Tensor], columns: np.ndarray, reverses: np.ndarray) -> None:
    for key, values in on_edges.items():
        forward, backward = values[torch.from_numpy(columns)], values[torch.from_numpy(reverses)]
        if torch.equal(forward, backward):
            continue
        if not values.is_floating_point() or not torch.allclose(forward, backward, FINE, 0, equal_nan=True):
            raise InputError(f"the two arcs of an edge differ in {key}; LineGraph(directed=True) gives each arc a node")


def _weights(data: Data) -> np.ndarray | None:
    weights = data.edge_weight
    if weights is None:
        return None
    arcs = data.edge_index.shape[1]
    if weights.shape not in ((arcs,), (arcs, 1)):
        raise InputError(f"edge_weight needs a number for each of {arcs} arcs, not the shape {tuple(weights.shape)}")
    return as_array(weights).astype(float).ravel()


@np.errstate(over="raise")
def _cast(values: np.ndarray, dtype: type) -> np.ndarray:
    return np.ascontiguousarray(values, dtype)


def _pairs(nodes: np.ndarray) -> np.ndarray:
    pairs = np.empty((2, len(nodes), len(nodes)), np.int64)
    pairs[0], pairs[1] = nodes[:, None], nodes
    return pairs.reshape(2, -1)


def _joined(arrays: list[np.ndarray], axis: int = 0) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis)
