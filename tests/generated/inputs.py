"""Small pairs of graphs, and the tensors that a model gets of them."""

from dataclasses import dataclass

import networkx as nx
import torch
from torch_geometric.data import Data
from torch_geometric.utils import dense_to_sparse, to_dense_adj

_EIGENVECTORS = 2


def _union(*graphs):
    return nx.disjoint_union_all(graphs)


_IRREGULAR = nx.Graph([(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 2), (1, 3), (2, 6), (3, 4), (4, 6), (5, 6), (2, 5)])


@dataclass(frozen=True)
class Drawing:
    """A graph with one numbering, in one pose."""

    graph: nx.Graph
    order: tuple[int, ...] | None = None
    """The node that comes at each place, if the graph is renumbered."""
    is_moved: bool = False
    """Whether its positions are turned and shifted."""


PAIRS = {
    "a hexagon and two triangles": (nx.cycle_graph(6), _union(nx.cycle_graph(3), nx.cycle_graph(3))),
    "regular of degrees 2 and 3": (nx.cycle_graph(6), nx.complete_bipartite_graph(3, 3)),
    "cycles of two sizes": (nx.cycle_graph(4), nx.cycle_graph(5)),
    "alike for one round": (nx.path_graph(5), _union(nx.path_graph(2), nx.cycle_graph(3))),
    "alike for two rounds": (nx.path_graph(7), _union(nx.path_graph(4), nx.cycle_graph(3))),
    "a star and a triangle with a lone node": (nx.star_graph(3), _union(nx.cycle_graph(3), nx.path_graph(1))),
}
PAIRS = {name: (Drawing(first), Drawing(second)) for name, (first, second) in PAIRS.items()}
PAIRS["moved"] = Drawing(nx.path_graph(4)), Drawing(nx.path_graph(4), is_moved=True)
PAIRS["renumbered"] = Drawing(_IRREGULAR), Drawing(_IRREGULAR, order=(4, 6, 1, 5, 0, 3, 2))

EXAMPLES = [Drawing(nx.bull_graph()), Drawing(nx.path_graph(3)), Drawing(nx.wheel_graph(7))]
"""The user's own graphs, for `like`."""


def _random_walks(adjacency):
    """The chance of being back after 2 to 5 steps. Its last digits depend on the numbering."""
    step = adjacency / adjacency.sum(1, keepdim=True).clamp(min=1)
    return torch.stack([torch.linalg.matrix_power(step, steps).diagonal() for steps in range(2, 6)], 1)


FEATURES = {
    "ones": lambda adjacency: adjacency.new_ones(len(adjacency), 2),
    "tenths of the degree": lambda adjacency: (adjacency * 0.1).sum(1, keepdim=True),
    "random walks": _random_walks,
    "categories": lambda adjacency: adjacency.sum(1).long() % 2,
}

_POINTS = [[0, 0, 0], [1, 0, 0], [1, 2, 0], [0, 1, 1], [-1, 1, 2], [-2, 0, 1], [0, -1, -1]]
POSITIONS = {
    "whole": (1.0, [[0, 1, 0], [0, 0, 1], [1, 0, 0]], [2, -1, 3]),
    "rounded": (0.7, [[2 / 3, -1 / 3, 2 / 3], [2 / 3, 2 / 3, -1 / 3], [-1 / 3, 2 / 3, 2 / 3]], [10.1, -3.3, 0.7]),
}
"""The scale of the points, and the rotation and shift of a moved copy."""


@dataclass(frozen=True)
class Inputs:
    """Which tensors a model reads."""

    features: str
    has_weights: bool
    positions: str | None
    has_links: bool
    has_eigenvectors: bool

    @property
    def encoding(self):
        """The option `pe`, by which lgpe adds the eigenvectors itself."""
        return f"lappe:{_EIGENVECTORS}" if self.has_eigenvectors else ()

    def encoded_data(self, drawing, dtype=torch.float32):
        """All that the model reads. Plain PyTorch computes its own eigenvectors, of the least eigenvalues above 0."""
        data = self.data(drawing, dtype)
        if self.has_eigenvectors:
            adjacency = to_dense_adj(data.edge_index, max_num_nodes=data.num_nodes)[0].double()
            values, vectors = torch.linalg.eigh(adjacency.sum(1).diag() - adjacency)
            kept = (values > 1e-9).nonzero()[:_EIGENVECTORS, 0]
            data.ape, data.eigenvalues = vectors[:, kept].to(dtype), values[kept].to(dtype).repeat(data.num_nodes, 1)
        return data

    def data(self, drawing, dtype=torch.float32):
        """All real numbers are computed in `dtype`, after any renumbering, and so carry its rounding."""
        order = list(drawing.order or range(len(drawing.graph)))
        adjacency = torch.tensor(nx.to_numpy_array(drawing.graph, nodelist=order), dtype=dtype)
        data = Data(x=FEATURES[self.features](adjacency), edge_index=dense_to_sparse(adjacency)[0])
        if self.has_weights:
            totals = data.x.reshape(len(order), -1).to(dtype).sum(1)
            data.edge_weight = (1 + totals[data.edge_index].sum(0)) / 3
        if self.positions:
            scale, rotation, shift = (torch.tensor(part, dtype=dtype) for part in POSITIONS[self.positions])
            points = scale * torch.tensor(_POINTS, dtype=dtype)[order]
            data.pos = points @ rotation + shift if drawing.is_moved else points
        if self.has_links:
            data.edge_label_index = torch.tensor([[order.index(node) for node in ends] for ends in ([0, 0], [1, 2])])
            data.edge_label = torch.tensor([1.0, 0.0])
        return data
