import networkx as nx
import numpy as np
import pytest
from reference import as_graph

from lgpe_cli.formats import read
from lgpe_cli.formats.graph6 import parse
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.properties import strongly_regular_parameters
from lgpe_cli.graphs.symmetry import group_order, isomorphic, isomorphism_classes
from lgpe_cli.support.errors import InputError


def named(spec, seed=0):
    return families.named(spec, np.random.default_rng(seed), lambda base: named(base)[0])


def count_classes(graphs):
    return len(set(isomorphism_classes(Collection.of(graphs))))


@pytest.mark.parametrize(
    ("spec", "expected"),
    {
        "cycle:6": nx.cycle_graph(6),
        "path:0": nx.empty_graph(0),
        "path:5": nx.path_graph(5),
        "complete:5": nx.complete_graph(5),
        "empty:3": nx.empty_graph(3),
        "star:4": nx.star_graph(4),
        "claw": nx.star_graph(3),
        "complete-bipartite:2,3": nx.complete_bipartite_graph(2, 3),
        "grid:3,4": nx.grid_2d_graph(3, 4),
        "prism:5": nx.circular_ladder_graph(5),
        "wheel:5": nx.wheel_graph(6),
        "hypercube:4": nx.hypercube_graph(4),
        "petersen": nx.petersen_graph(),
        "circulant:8,1,4,7": nx.circulant_graph(8, [1, 4]),
        "csl:3,11": nx.circulant_graph(11, [1, 3]),
        "cayley:4,6,0,1,1,0": nx.grid_2d_graph(4, 6, periodic=True),
        "paley:13": nx.circulant_graph(13, [1, 3, 4]),
    }.items(),
)
def test_classic_graphs_match_networkx(spec, expected):
    assert isomorphic(named(spec)[0], as_graph(expected).unlabelled())


@pytest.mark.parametrize(
    ("spec", "parameters"),
    {
        "shrikhande": (16, 6, 2, 2),
        "rook:5": (25, 8, 3, 2),
        "triangular:8": (28, 12, 6, 4),
        **{f"chang:{i}": (28, 12, 6, 4) for i in (1, 2, 3)},
        **{f"paley:{q}": (q, q // 2, q // 4 - 1, q // 4) for q in (5, 9, 17, 25, 49, 81, 125)},
        "latin:5": (25, 12, 5, 6),
        "random-latin:7": (49, 18, 7, 6),
    }.items(),
)
def test_strongly_regular_families_have_their_parameters(spec, parameters):
    assert strongly_regular_parameters(named(spec)[0]) == parameters


def test_graphs_that_share_parameters_are_not_isomorphic():
    assert [int(group_order(families.chang(i))) for i in (1, 2, 3)] == [384, 360, 96]
    assert not isomorphic(families.rook(4), families.shrikhande())
    assert count_classes(named("random-latin:5", seed)[0] for seed in range(30)) == 2


@pytest.mark.parametrize("family", ["cfi", "furer"])
@pytest.mark.parametrize("base", ["cycle:3", "complete:4", "wheel:4", "grid:2,3", "claw", "path:2"])
def test_a_twist_keeps_the_degrees_and_changes_the_graph(family, base):
    g, h = named(f"{family}:{base}")
    degrees = named(base)[0].degrees()
    assert g.n == h.n == (2 ** (degrees - 1)).sum() + (2 * degrees.sum() if family == "cfi" else 0)
    assert not isomorphic(g, h)
    assert degrees.min() == 1 or sorted(g.degrees()) == sorted(h.degrees())


def test_the_furer_pair_over_k4_is_the_rook_and_shrikhande_graphs():
    assert all(map(isomorphic, named("furer:complete:4"), (families.rook(4), families.shrikhande())))


def test_every_cfi_pair_of_brec_is_ours_over_some_small_base(samples):
    bases = [as_graph(g) for g in nx.graph_atlas_g()[7:] if nx.is_connected(g) and min(d for _, d in g.degree) > 1]
    theirs = list(read(samples / "brec/cfi.npy"))
    shapes = {(g.n, g.m) for g in theirs}
    ours = [g for base in bases for g in families.cfi_pair(base) if (g.n, g.m) in shapes]
    numbers = isomorphism_classes(Collection.of([*theirs, *ours]))
    assert set(numbers[:200]) <= set(numbers[200:])


def test_csl_is_the_published_data_set(samples):
    published = read(samples / "csl/csl.g6")
    for i, skip in enumerate((2, 3, 4, 5, 6, 9, 11, 12, 13, 16)):
        assert isomorphic(families.csl(skip), published[15 * i])


def test_the_li_pair_is_the_published_one():
    published = parse([b"QpcQIJ?_?go@@G@GG@A?OCG?O_?", b"QpcQIIO_AGo@@G@GA@?_OOG@?_?"], "text")
    assert all(map(isomorphic, families.li_pair(3), published))
    assert not isomorphic(*families.li_pair(4))


@pytest.mark.parametrize(("n", "d"), [(1, 0), (10, 3), (10, 9), (30, 27), (200, 6)])
def test_random_regular_graphs_are_regular(n, d):
    assert named(f"random-regular:{n},{d}")[0].degrees().tolist() == [d] * n


def test_a_lift_covers_its_base_with_direction_and_labels():
    base = Graph.from_edges(3, [(0, 1), (1, 0), (2, 1)], True, "abc", "xyz")
    lift = families.random_lift(base, 4, np.random.default_rng(0))
    images = [(*lift.node_labels[edge], label) for edge, label in zip(lift.edges, lift.edge_labels, strict=True)]
    assert sorted(images) == sorted([("a", "b", "x"), ("b", "a", "y"), ("c", "b", "z")] * 4)
    assert lift.degrees().tolist() == [1] * 12


@pytest.mark.parametrize("spec", ["random-regular:20,3", "random-latin:6", "random-lift:grid:3,4,3"])
def test_the_seed_decides_a_random_graph(spec):
    assert named(spec, 1)[0].digest() == named(spec, 1)[0].digest() != named(spec, 2)[0].digest()


def test_other_names_are_no_family():
    assert named("Bw") is named("graphs.g6:3") is None
    with pytest.raises(InputError, match="choose from: cfi"):
        families.build("cif", [], np.random.default_rng(0), named)


@pytest.mark.parametrize(
    "spec",
    [
        *("cycle", "cycle:2", "cycle:x", "cycle:3,4", "petersen:1", "chang:4", "paley:7", "paley:21", "csl:40"),
        *("circulant:5,5", "cayley:3,3,1", "random-regular:5,3", "cfi:empty:3", "cfi:complete:99", "furer:star:999"),
    ],
)
def test_bad_parameters_are_refused(spec):
    with pytest.raises(InputError, match=spec.split(":")[0]):
        named(spec)


@pytest.mark.parametrize("family", [f for f in families.FAMILIES.values() if f.parameters], ids=lambda f: f.name)
def test_every_family_builds_or_refuses_at_any_size(family):
    def attempt(number):
        arguments = ["claw" if parameter == "BASE" else str(number) for parameter in family.parameters]
        try:
            return families.build(family.name, arguments, np.random.default_rng(0), lambda base: named(base)[0])
        except InputError:
            return None

    for number in range(-2, 6):
        built = attempt(number)
        assert built is None or len(built) == 1 + family.pair
    assert family.parameters == ["BASE"] or attempt(10**12) is attempt(-(10**30)) is attempt(10**90) is None


def test_in_the_pyrochlore_lattice_each_node_joins_two_tetrahedra():
    (g,) = named("pyrochlore:13,1,3,9")
    cliques = list(nx.find_cliques(g.to_networkx()))
    assert {len(clique) for clique in cliques} == {4} and np.bincount(np.ravel(cliques)).tolist() == [2] * 52
