"""The line graphs of many small graphs, built as one: L(G + H) is L(G) + L(H), with the nodes in that order."""

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import line_graph


def line_graphs_at_once(graphs: Collection, memory: float | None = None) -> Collection:
    """Of undirected graphs. It spares the calls for each graph, and takes the memory of building them all."""
    edges = graphs.edges + np.repeat(graphs.node_ptr[:-1], np.diff(graphs.edge_ptr))[:, None].astype(np.int32)
    union = line_graph(Graph(int(graphs.node_ptr[-1]), edges, False, graphs.node_labels, graphs.edge_labels), 1, memory)
    node_ptr = graphs.edge_ptr
    edge_ptr = np.searchsorted(union.edges[:, 0], node_ptr)
    edges = union.edges - np.repeat(node_ptr[:-1], np.diff(edge_ptr))[:, None].astype(np.int32)
    return Collection(node_ptr, edge_ptr, edges, graphs.directed, union.node_labels, union.edge_labels)
