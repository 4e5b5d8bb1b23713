"""Two graphs' labels are isomorphic just if some renumbering takes the tensors of one to those of the other."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from lgpe_cli import census
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.graphs.tensors import Tensors

N = 3
TRIANGLE = Graph.from_edges(N, [(0, 1), (1, 2), (0, 2)])
ATTRIBUTES = {
    "a root": lambda rng: {"graph_attributes": {"root_index": rng.integers(N, size=2)}},
    "a face": lambda rng: {"graph_attributes": {"face": rng.integers(N, size=(3, 1))}},
    "weighted further edges": lambda rng: {
        "graph_attributes": {"far_index": rng.integers(N, size=(2, 2)), "far_weight": np.array([1, 2])}
    },
    "a pointer from each node": lambda rng: {"nodes": {"next_index": rng.integers(N, size=(N, 1))}},
}


def same_labels(a, b):
    return isomorphic(*labelled_by_tensors(Collection.of([replace(TRIANGLE, tensors=x) for x in (a, b)])))


@pytest.mark.parametrize("kind", ATTRIBUTES)
def test_an_index_is_followed(kind):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        a, b = (Tensors(N, TRIANGLE.edge_index(), **ATTRIBUTES[kind](rng)).with_sorted_arcs() for _ in range(2))
        copies = {a.relabelled(np.array(new)).with_sorted_arcs().digest() for new in permutations(range(N))}
        assert same_labels(a, b) == (b.digest() in copies)
        assert same_labels(a, a.relabelled(rng.permutation(N)))
        seen.add(b.digest() in copies)
    assert seen == {True, False}


def test_further_edges_may_come_in_any_order():
    edges = np.array([[0, 1], [1, 2]])
    a, b = (Tensors(N, TRIANGLE.edge_index(), graph_attributes={"far_index": x}) for x in (edges, edges[:, ::-1]))
    assert same_labels(a, b)


def test_a_vector_of_each_graph_labels_no_nodes_where_the_sizes_happen_to_agree():
    torch = pytest.importorskip("torch")
    from torch_geometric.data import Data

    def star(n, centre):
        arcs = torch.tensor([[centre, v] for v in range(n) if v != centre]).T
        return Data(edge_index=torch.cat([arcs, arcs.flip(0)], 1), num_nodes=n, field=torch.tensor([1.0, 0, 0]))

    assert census([star(3, 0), star(3, 1), star(5, 0)]).members == [[0, 1]]


def test_a_matrix_of_pairs_is_followed():
    def with_ones_at(*places):
        near = np.zeros((5, 5), int)
        near[tuple(zip(*places, strict=True))] = 1
        return replace(Graph.from_edges(5, []), tensors=Tensors(5, np.empty((2, 0), int), pairs={"near": near}))

    chain, other_chain, fork = with_ones_at((0, 1), (1, 2)), with_ones_at((4, 2), (2, 3)), with_ones_at((0, 1), (0, 2))
    first, second, third = labelled_by_tensors(Collection.of([chain, other_chain, fork]))
    assert (isomorphic(first, second), isomorphic(first, third)) == (True, False)
