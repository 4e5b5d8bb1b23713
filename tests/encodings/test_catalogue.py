from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import reference
import scipy.linalg

from lgpe_cli import encode, read_graphs
from lgpe_cli.arithmetic.modular import RandomPrime
from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.encodings.codes import refinements
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.support.errors import InputError

EXACT = [name for name, encoding in ENCODINGS.items() if encoding.exact]
COUNTING = ("cycles", "graphlets", "ball")


def short(name):
    if name in COUNTING:
        return f"{name}:4"
    return f"{name}:6" if ENCODINGS[name].default else name


def six_node_graphs(name):
    rng = np.random.default_rng(0)
    graphs = [disjoint_union([f.path(3), f.empty(1), f.path(2)]), f.star(5), f.cycle(6), f.empty(6)]
    graphs += [disjoint_union([f.cycle(4), f.empty(2)]), disjoint_union([f.star(4), f.empty(1)])]
    return graphs + [reference.random_graph(rng, 6, 0.5, ENCODINGS[name].directed and i % 2 == 1) for i in range(4)]


@pytest.mark.parametrize("name", [name for name in EXACT if name not in COUNTING])
def test_every_form_agrees_with_the_formula_in_high_precision(name):
    graphs = six_node_graphs(name)
    expected = [list(reference.values(short(name), g).values()) for g in graphs]
    *_, codes = refinements(parse_stack(short(name)), Collection.of(graphs), np.random.default_rng(0))
    found = (codes.nodes if ENCODINGS[name].absolute else codes.pairs).ravel().tolist()
    flat = [value for own in expected for value in own]
    assert len(set(found)) == len(set(flat)) == len(set(zip(found, flat, strict=True)))
    for g, own in zip(graphs, expected, strict=True) if name != "eigenspaces" else ():
        np.testing.assert_allclose(encode(g, short(name)).reshape(len(own), -1), np.array(own, float), atol=1e-7)
        if ENCODINGS[name].fractions:
            exact = encode(g, short(name), exact=True).ravel()
            assert all(
                x == y or (isinstance(x, Fraction) and abs(x - y) < 1e-39)
                for x, y in zip(exact, np.ravel(own), strict=True)
            )


@pytest.mark.parametrize("name", EXACT)
def test_every_encoding_commutes_with_relabelling(name):
    new = np.random.default_rng(1).permutation(6)
    for g in six_node_graphs(name):
        moved = encode(g.relabelled(new), short(name))[new]
        np.testing.assert_allclose(
            moved if ENCODINGS[name].absolute else moved[:, new], encode(g, short(name)), atol=1e-7
        )


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("n", [0, 1, 3])
def test_graphs_without_edges_are_ordinary_input(name, n):
    values = encode(f.empty(n), short(name))
    assert values.shape[:-1] == (n,) * (2 - ENCODINGS[name].absolute) and not np.isnan(values).any()
    if ENCODINGS[name].fractions:
        assert np.array_equal(encode(f.empty(n), short(name), exact=True).astype(float), values)


def test_floating_point_forms_agree_with_other_libraries_and_closed_forms():
    g = nx.connected_watts_strogatz_graph(12, 4, 0.4, seed=0)
    table, lap = nx.resistance_distance(g), nx.laplacian_matrix(g).toarray()
    np.testing.assert_allclose(encode(g, "rd")[..., 0], [[table[u][v] for v in g] for u in g], atol=1e-12)
    np.testing.assert_allclose(encode(g, "heat:2")[..., 1], scipy.linalg.expm(-2 * lap) - 1 / 12, atol=1e-12)
    assert encode(f.cycle(9), "rd", exact=True)[0, :, 0].tolist() == [Fraction(d * (9 - d), 9) for d in range(9)]
    tree = nx.random_labeled_tree(15, seed=0)
    assert np.array_equal(encode(tree, "rd", exact=True), encode(tree, "spd", exact=True))


def test_eigenspaces_rebuild_the_laplacian_from_their_labels():
    (values,) = encode_all(parse_stack("eigenspaces"), Collection.of([f.petersen()]))
    assert values.channels == ("0", "2", "5")
    np.testing.assert_allclose(values.array @ [0, 2, 5], encode(f.petersen(), "lap")[..., 0], atol=1e-12)


def test_an_isolated_node_never_returns_and_components_are_infinitely_far_apart():
    assert encode("B_", "rwse:4").tolist() == [[0, 1, 0, 1], [0, 1, 0, 1], [0, 0, 0, 0]]
    assert encode(disjoint_union([f.path(2)] * 2), "rd")[0, :, 0].tolist() == [0, 1, np.inf, np.inf]


def test_lappe_is_repeatable_padded_and_tells_of_repeated_eigenvalues():
    first, second = (encode_all(parse_stack("lappe:3"), read_graphs("Cl"))[0] for _ in range(2))
    assert np.array_equal(first.array, second.array) and "eigenvalue 2 is repeated" in first.note
    np.testing.assert_allclose(first.array.sum(axis=0), 0, atol=1e-12)
    assert [encode(text, "lappe:8").any(axis=0).tolist().count(True) for text in ("Bg", "@")] == [2, 0]


@pytest.mark.parametrize("name", [name for name, encoding in ENCODINGS.items() if encoding.sparse_floating])
def test_the_sparse_form_of_an_encoding_equals_the_dense_one(name):
    rng, encoding = np.random.default_rng(2), ENCODINGS[name]
    graphs = [
        disjoint_union([f.grid(3, 50), f.empty(2), f.star(9)]),
        reference.random_graph(rng, 150, 0.02, encoding.directed),
    ]
    for g, k in zip(graphs, (3, 4) if name in COUNTING else (7, 20), strict=True):
        found = encoding.sparse_floating(Adjacency.of(g), k)
        np.testing.assert_allclose(found, encoding.floating(g.dense()[None], k)[0], atol=1e-11)
        if encoding.sparse_exact:
            draw = RandomPrime(rng)
            assert np.array_equal(encoding.sparse_exact(g, k, draw), encoding.exact(g.dense()[None], k, draw)[0])


def test_a_stack_of_absolute_and_relative_members_marks_the_diagonal():
    assert encode("A_", "degree+spd").tolist() == [[[1, 1, 0], [0, 0, 1]], [[0, 0, 1], [1, 1, 0]]]


def test_overflow_and_irrational_fractions_are_refused():
    with pytest.raises(InputError, match="overflows"):
        encode("complete:9", "adj-powers:500")
    with pytest.raises(InputError, match="irrational"):
        encode("complete:9", "heat", exact=True)
