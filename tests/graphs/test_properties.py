from collections import defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from lgpe_cli.formats import ReadOptions, read
from lgpe_cli.graphs import families, properties
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.support.errors import InputError

ATLAS = [Graph.from_edges(len(g), list(g.edges)) for g in nx.graph_atlas_g()]


def complement(g):
    return Graph.from_adjacency(1 - g.dense() - np.eye(g.n, dtype=np.uint8))


@pytest.fixture(scope="module")
def regular():
    rng = np.random.default_rng(0)
    graphs = [families.petersen(), families.shrikhande(), families.rook(3), families.rook(4), families.paley(13)]
    graphs += [families.hypercube(4), families.prism(5), line_graph(families.petersen()), families.triangular(6)]
    graphs += [disjoint_union([families.complete(r)] * m) for m, r in ((5, 2), (2, 6), (3, 5))]
    graphs += [families.circulant(12, skips) for skips in combinations(range(1, 7), 2)]
    graphs += [g for g in ATLAS[1:] if np.ptp(g.degrees()) == 0]
    return [h.shuffled(rng) for g in graphs for h in (g, complement(g))]


@pytest.fixture(params=[0, 1000], ids=["by orbits", "by all nodes"])
def either_route(request, monkeypatch):
    monkeypatch.setattr(properties, "_USE_SYMMETRY", request.param)
    monkeypatch.setattr(properties, "_BLOCK", 100)


def literal_isoregular(g, k):
    a, found = g.dense(), defaultdict(set)
    for size in range(1, k + 1):
        for nodes in map(list, combinations(range(g.n), size)):
            found[tuple(sorted(a[nodes][:, nodes].sum(axis=0).tolist()))].add(int(a[nodes].all(axis=0).sum()))
    return None if any(len(counts) > 1 for counts in found.values()) else {t: c.pop() for t, c in found.items()}


def literal_distance_regular(g):
    d = nx.floyd_warshall_numpy(g.to_networkx())
    profiles = {(d[u, v], *sorted(zip(d[u], d[v], strict=True))) for u in range(g.n) for v in range(g.n)}
    return bool(np.isfinite(d).all()) and len(profiles) == len(np.unique(d))


@pytest.mark.usefixtures("either_route")
def test_isoregularity_follows_its_definition(regular):
    for g in [*regular, *ATLAS[:20]]:
        largest = 0
        while largest < 4 and (expected := literal_isoregular(g, largest + 1)) is not None:
            largest += 1
            assert properties.isoregular_parameters(g, largest) == expected
        assert properties.isoregularity(g) == largest
        assert (properties.isoregular_parameters(g, 4) is not None) == (largest == 4)


@pytest.mark.usefixtures("either_route")
def test_distance_regularity_follows_its_definition(regular):
    for g in [*regular, *ATLAS[1:53]]:
        assert properties.is_distance_regular(g) == literal_distance_regular(g)


@pytest.mark.usefixtures("either_route")
def test_sparse_distance_regular_graphs_are_recognised():
    assert properties.is_distance_regular(families.hypercube(8))
    assert not properties.is_distance_regular(families.prism(100))


@pytest.mark.parametrize(
    ("g", "expected"),
    [
        (families.cycle(5), (5, 2, 0, 1)),
        (families.complete(5), (5, 4, 3, 0)),
        (families.petersen(), (10, 3, 0, 1)),
        (disjoint_union([families.cycle(3)] * 2), (6, 2, 1, 0)),
        (families.empty(4), (4, 0, 0, 0)),
        (families.cycle(6), None),
        (disjoint_union([families.complete_bipartite(4, 4)] * 2), None),
    ],
)
def test_strong_regularity_allows_zeros_and_complete_and_disconnected_graphs(g, expected):
    assert properties.strongly_regular_parameters(g) == expected


def test_claws_and_cut_edges_follow_their_definitions():
    rng = np.random.default_rng(1)
    sparse = [Graph.from_edges(60, list(nx.gnm_random_graph(60, m, m).edges)) for m in range(40, 90, 3)]
    for g in (g.shuffled(rng) for g in [*ATLAS[::2], *sparse]):
        h = g.to_networkx()
        claws = (s for v in h for s in combinations(h[v], 3) if not any(h.has_edge(*e) for e in combinations(s, 2)))
        assert properties.is_claw_free(g) == (next(claws, None) is None)
        assert properties.cut_edges(g).tolist() == sorted(map(sorted, nx.bridges(h)))


def test_a_long_cycle_is_distance_regular():
    assert properties.describe(families.cycle(5000)) == {
        "nodes": 5000,
        "edges": 5000,
        "directed": False,
        "components": 1,
        "regular": True,
        "strongly_regular": False,
        "distance_regular": True,
        "is_line_graph": True,
        "degree": 2,
        "srg_parameters": None,
        "isoregular": 1,
        "claw_free": True,
        "cut_edges": 0,
    }


def test_properties_without_meaning_are_none():
    arcs = properties.describe(Graph.from_edges(3, [(0, 1), (1, 2), (2, 0)], directed=True))
    assert (arcs["regular"], arcs["degree"]) == (True, 1)
    assert arcs["strongly_regular"] is arcs["distance_regular"] is arcs["is_line_graph"] is arcs["cut_edges"] is None
    assert not properties.is_regular(Graph.from_edges(3, [(0, 1), (1, 0), (2, 0)], directed=True))
    nothing = properties.describe(families.empty(0))
    assert (nothing["components"], nothing["regular"], nothing["is_line_graph"]) == (0, None, True)


def test_questions_out_of_range_are_refused():
    with pytest.raises(InputError, match="from 0 to 4"):
        properties.isoregular_parameters(families.petersen(), 5)
    with pytest.raises(InputError, match="--undirected"):
        properties.cut_edges(Graph.from_edges(2, [(0, 1)], directed=True))


def test_the_published_strongly_regular_families_have_their_parameters(samples):
    graphs = read(samples / "collections/sr251256.g6")
    assert {properties.strongly_regular_parameters(g) for g in graphs} == {(25, 12, 5, 6)}


def test_a_large_network_is_described(samples):
    row = properties.describe(read(samples / "formats/wiki-Vote.txt", ReadOptions(directed=False))[0])
    assert (row["edges"], row["components"], row["is_line_graph"], row["cut_edges"]) == (100762, 24, False, 2306)
