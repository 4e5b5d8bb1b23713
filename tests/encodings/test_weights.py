from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

from lgpe_cli import InputError, encode, read_graphs
from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.graphs.graph import Graph

PATH = np.array([[0, 1, 0], [1, 0, 3], [0, 3, 0]])
RETURNS = [0.25, 1, 0.75]
WEIGHTED = [name for name, encoding in ENCODINGS.items() if encoding.weighted]


def short(name):
    return f"{name}:3" if ENCODINGS[name].valid_numbers else name


def random_weights(n, share, directed, seed):
    """Tenths from 0.1 to 2.9, so that some degrees are below 1. The last node is isolated."""
    rng = np.random.default_rng(seed)
    a = rng.integers(1, 30, (n, n)) / 10 * (rng.random((n, n)) < share)
    np.fill_diagonal(a, 0)
    a[-1] = a[:, -1] = 0
    return a if directed else np.triu(a) + np.triu(a).T


def by_formula(name, a):
    """The channels, as a list of matrices."""
    eye, d = np.eye(len(a)), np.diag(a.sum(axis=1))
    inverse = np.linalg.pinv(d)
    plain = {"adj": a, "adj-rw": inverse @ a, "adj-sym": inverse**0.5 @ a @ inverse**0.5, "lap": d - a}
    plain |= {"lap-rw": eye - plain["adj-rw"], "lap-sym": eye - plain["adj-sym"], "identity": eye, "degree": d}
    if name in plain:
        return [plain[name]]
    if name in ("rwse", "rrwp") or name.endswith("-powers"):
        m = plain.get(name.removesuffix("-powers"), plain["adj-rw"])
        return [np.linalg.matrix_power(m, i) for i in range(name == "rwse", 4)]
    if name == "magnetic":
        mean = (a + a.T) / 2
        m = np.diag(mean.sum(axis=1)) - np.exp(0.5j * np.pi * np.sign(a.T - a)) * mean
        return [m.real, m.imag]

    def squared(m):
        return np.maximum(np.diag(m)[:, None] + np.diag(m) - 2 * m, 0)

    pinv = np.linalg.pinv(d - a, rcond=1e-12)
    null = eye - pinv @ (d - a)
    heat = [scipy.linalg.expm(-t * (d - a)) - null for t in (1, 2, 3)]
    return {
        "pinv": [pinv],
        "rd": [np.where(null > 1e-6, squared(pinv), np.inf)],
        "biharmonic": [squared(pinv @ pinv) ** 0.5],
        "heat": heat,
        "hkdiag": heat,
        "diffusion": [squared(m) ** 0.5 for m in heat],
    }[name]


@pytest.mark.parametrize("name", [name for name in WEIGHTED if name not in ("lappe", "lappe-sym", "eigenspaces")])
def test_every_weighted_form_agrees_with_the_formula(name):
    encoding = ENCODINGS[name]
    for seed, (n, share) in enumerate([(7, 0.3), (7, 0.9), (8, 0.3), (8, 0.9), (70, 0.03), (70, 0.04)]):
        a = random_weights(n, share, encoding.directed and seed % 2 == 1, seed)
        expected = np.dstack(by_formula(name, a))
        expected = np.diagonal(expected).T if encoding.absolute else expected
        np.testing.assert_allclose(encode(a, short(name)), expected, atol=1e-7)
        if encoding.fractions and n < 10:
            exact = encode(a, short(name), exact=True)
            assert all(isinstance(x, Fraction) or x == np.inf for x in exact.flat)
            np.testing.assert_allclose(exact.astype(float), expected, atol=1e-9)


@pytest.mark.parametrize(("n", "share"), [(20, 0.2), (80, 0.05), (400, 0.006), (400, 0.03)])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_eigenvectors_and_resistances_follow_weights_of_any_size(n, share, unit):
    a = random_weights(n, share, False, 0)
    lap = np.diag(a.sum(axis=1)) - a
    values = np.linalg.eigvalsh(lap)
    vectors = encode(unit * a, "lappe:4")
    np.testing.assert_allclose(lap @ vectors, vectors * values[values > 1e-9][:4], atol=1e-8)
    if n == 20:
        for name in ("rd", "pinv"):
            np.testing.assert_allclose(unit * encode(unit * a, name), encode(a, name), atol=1e-9)
        distinct = np.unique(values.round(10))
        np.testing.assert_allclose(encode(unit * a, "eigenspaces") @ distinct, lap, atol=1e-8)


def test_a_very_weak_edge_gives_the_right_heat_and_no_wrong_resistance():
    a = np.zeros((4, 4))
    a[[0, 1, 2], [1, 2, 3]] = 1, 1e-20, 1
    a += a.T
    lap = np.diag(a.sum(axis=1)) - a
    np.testing.assert_allclose(encode(a, "heat:1")[..., 0], scipy.linalg.expm(-lap) - 1 / 4, atol=1e-12)
    for name in ("rd", "pinv"):
        with pytest.raises(InputError, match="too uneven"):
            encode(a, name)
    assert encode(a, "rd", exact=True)[0, 3, 0] == 10**20 + 2


def test_weights_come_from_matrices_networkx_and_files(lgpe, tmp_path):
    g = nx.from_numpy_array(PATH)
    nx.set_edge_attributes(g, {(0, 1): 7, (1, 2): 5}, "kind")
    nx.write_edgelist(g, "g.txt")
    nx.write_graphml(g, "g.graphml")
    nx.write_gml(g, "g.gml")
    np.save("g.npy", PATH)
    (tmp_path / "g.csv").write_text("source,target,Weight\n0,1,\n1,2,3\n")
    files = ["g.txt", "g.graphml", "g.gml", "g.npy", "g.csv"]
    for source in [PATH, PATH / 10, scipy.sparse.csr_array(PATH), g, *files]:
        assert encode(source, "rwse:2")[:, 1] == pytest.approx(RETURNS)
    for file in files:
        assert lgpe(f"encode {file} --pe rwse:2 --exact").column("value")[1::2] == ["1/4", "1", "3/4"]
    mixed = encode(["g.txt", "path:3", g], "rwse:2")
    np.testing.assert_allclose([values[:, 1] for values in mixed], [RETURNS, [0.5, 1, 0.5], RETURNS])


def test_simplify_drops_the_weights_unless_they_are_named(lgpe, tmp_path):
    (tmp_path / "g.txt").write_text("source target weight\n0 1 1\n1 2 3\n2 2 5\n")
    line = "encode g.txt --pe degree --exact --simplify"
    assert lgpe(line).column("value") == ["1", "2", "1"]
    assert lgpe(f"{line} --edge-label weight").column("value") == ["1", "4", "3"]
    assert "line graph has none" in lgpe(f"{line} --edge-label weight --line-graph 1").err


def test_labels_are_no_weights():
    g = Graph.from_edges(3, [(0, 1), (1, 2)], edge_labels=[1, 3])
    for several in ([g], iter([g]), read_graphs([g])):
        assert encode(several, "degree")[0][:, 0].tolist() == [1, 2, 1]
    assert encode(g, "degree")[:, 0].tolist() == [1, 2, 1]
    assert encode(g, "degree", edge_label="weight")[:, 0].tolist() == [1, 4, 3]


@pytest.mark.parametrize("name", [*sorted(ENCODINGS.keys() - set(WEIGHTED)), "mine"])
def test_any_other_encoding_refuses_weights(name):
    pe, own = short(name) if name in ENCODINGS else name, {"mine": np.asarray}
    with pytest.raises(InputError, match=f"{name} takes no weights.*simplify=True"):
        encode(PATH, pe, rpe=own)
    assert np.array_equal(encode(PATH, pe, rpe=own, simplify=True), encode(PATH > 0, pe, rpe=own))


@pytest.mark.parametrize("weight", [-1, float("inf"), "heavy", (1, 2)])
def test_a_weight_must_be_one_finite_number_from_zero_up(weight):
    with pytest.raises(InputError, match="has the weight"):
        encode(nx.Graph([(0, 1, {"weight": weight})]), "rwse")


def test_a_weight_is_exact_as_it_is_written():
    assert encode(PATH / 10, "rd", exact=True)[0, 2, 0] == Fraction(40, 3)


def test_a_column_called_weights_holds_weights_too(lgpe, tmp_path):
    (tmp_path / "path.csv").write_text("source,target,weights\na,b,1\nb,c,3\n")
    values = lgpe("encode path.csv --pe rwse:2").column("value")
    assert [float(value) for value in values[1::2]] == pytest.approx([0.25, 1, 0.75])
