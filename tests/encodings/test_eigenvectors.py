from collections import Counter

import networkx as nx
import numpy as np
import pytest

from lgpe_cli import encode, read_graphs
from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.eigenvectors import laplacian_eigenvectors
from lgpe_cli.graphs import families as f


def with_tails(g, length, copies):
    """Equal paths that hang from one node give an eigenvalue `copies` − 1 times."""
    for copy in range(copies):
        nx.add_path(g, [0, *((copy, step) for step in range(length))])
    return nx.convert_node_labels_to_integers(g)


GRAPHS = {
    "path": f.path(5),
    "grid": f.grid(9, 9),
    "large grid": f.grid(20, 20),
    "cycle": f.cycle(600),
    "star": f.star(400),
    "regular": f.random_regular(600, 4, np.random.default_rng(0)),
    "hypercube": nx.hypercube_graph(9),
    "torus": nx.grid_graph((7, 7, 7), periodic=True),
    "scale-free": nx.barabasi_albert_graph(500, 3, seed=0),
    "scale-free with tails": with_tails(nx.barabasi_albert_graph(500, 3, seed=0), 2, 6),
    "tree with tails": with_tails(nx.balanced_tree(3, 5), 9, 5),
    "bipartite": nx.complete_bipartite_graph(20, 300),
    "windmill": nx.windmill_graph(40, 10),
    "complete": nx.complete_graph(310),
    "components": nx.disjoint_union_all([nx.cycle_graph(320), nx.empty_graph(2), nx.cycle_graph(320)]),
    "isolated nodes": nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2)),
    "empty": f.empty(3),
}


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("normalised", [False, True])
def test_the_least_eigenvalues_come_with_all_their_copies_and_the_same_on_every_call(name, normalised):
    (g,) = read_graphs(GRAPHS[name])
    laplacian = encode(g, "lap-sym" if normalised else "lap")[..., 0]
    positive = np.linalg.eigvalsh(laplacian)
    positive = positive[positive > 1e-9]
    for k in (1, 3, 9):
        found = laplacian_eigenvectors(g, k, normalised)
        kept = min(k, len(positive))
        np.testing.assert_allclose(found.values, np.pad(positive[:k], (0, k - kept)), atol=1e-10)
        np.testing.assert_allclose(laplacian @ found.vectors, found.vectors * found.values, atol=1e-9)
        np.testing.assert_allclose(found.vectors.T @ found.vectors, np.diag(np.arange(k) < kept), atol=1e-10)
        assert np.flatnonzero(found.same_as_next).tolist() == np.flatnonzero(np.diff(positive)[:k] < 1e-6).tolist()
    assert np.array_equal(encode(g, "lappe-sym:9" if normalised else "lappe:9"), found.vectors)


@pytest.mark.parametrize("n", [20, 400])
def test_the_normalised_laplacian_takes_weights(n):
    rng = np.random.default_rng(0)
    g = f.random_regular(n, 6, rng)
    a = Adjacency.of(g, rng.uniform(0.1, 10, g.m))
    found = laplacian_eigenvectors(a, 4, normalised=True)
    laplacian = np.eye(n) - a.dense() / np.sqrt(np.outer(a.degrees, a.degrees))
    np.testing.assert_allclose(laplacian @ found.vectors, found.vectors * np.linalg.eigvalsh(laplacian)[1:5], atol=1e-9)


def test_more_close_eigenvalues_than_a_block_of_vectors_holds_are_parted():
    (g,) = read_graphs(nx.cartesian_product(nx.complete_graph(20), nx.complete_graph(20)))
    a = Adjacency.of(g, 1 + 1e-7 * np.random.default_rng(0).random(g.m))
    expected = np.linalg.eigvalsh(a.dense_laplacian())[1:9]
    np.testing.assert_allclose(laplacian_eigenvectors(a, 8).values, expected, rtol=0, atol=1e-11)


def test_a_spectrum_is_simple_repeated_or_cut():
    assert [laplacian_eigenvectors(f.cycle(6), k).spectrum for k in (1, 2, 3, 5, 8)] == ["cut", "repeated"] * 2 + [
        "repeated"
    ]
    assert {laplacian_eigenvectors(g, 8).spectrum for g in (f.path(4), f.path(30), f.empty(2))} == {"simple"}


def test_brec_has_107_simple_pairs_139_repeated_and_154_cut(brec_pairs):
    kinds = ["simple", "repeated", "cut"]
    worse = (max((laplacian_eigenvectors(g, 8).spectrum for g in (p.a, p.b)), key=kinds.index) for p in brec_pairs)
    assert Counter(worse) == {"simple": 107, "repeated": 139, "cut": 154}
