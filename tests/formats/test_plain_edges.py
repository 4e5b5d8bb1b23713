"""The quick ways into a graph give what the full rules give."""

import networkx as nx
import numpy as np
import pytest

import lgpe_cli
from lgpe_cli.formats import ReadOptions, listing
from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.labels import label_value, label_values
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.objects import networkx_listing

LABELS = (1, True, 2, "a", None, (1, 2), 0.1, 0.1 + 1e-12)


def random_listing(rng):
    """Mostly a simple graph, and sometimes one with a loop, a repeat, a missing reverse or a clash of labels."""
    n = int(rng.integers(1, 7))
    ends = np.argwhere(np.triu(rng.random((n, n)) < 0.5, 1))
    labels = rng.integers(len(LABELS), size=len(ends))
    direction = rng.choice(list(Direction))
    if direction is Direction.BY_SYMMETRY or rng.random() < 0.2:
        ends, labels = np.concatenate([ends, ends[:, ::-1]]), np.tile(labels, 2)
    if rng.random() < 0.2:
        ends, labels = np.concatenate([ends, rng.integers(n, size=(1, 2))]), np.append(labels, 0)
    if rng.random() < 0.3:
        labels[:1] ^= 1
    order = rng.permutation(len(ends))
    columns = {"kind": [LABELS[i] for i in labels[order]]} if rng.random() < 0.7 else {}
    if rng.random() < 0.2:
        columns["weight"] = np.where(rng.random(len(ends)) < 0.1, 2.0, 1.0)
    nodes = Attributes({"atom": rng.integers(2, size=n)})
    return Listing("here", n, ends[order], direction, nodes, Attributes(columns), list("abcdef"[:n]))


def outcome(given, options):
    try:
        g, notes = listing.assemble(given, options)
    except lgpe_cli.InputError as error:
        return str(error)
    return g.digest(), g.names.tolist(), [(type(note), note) for note in notes]


@pytest.mark.parametrize("directed", [None, True, False])
@pytest.mark.parametrize("simplify", [False, True])
def test_a_listing_gives_the_same_graph_notes_or_refusal_without_the_quick_way(monkeypatch, directed, simplify):
    rng, options = np.random.default_rng(0), ReadOptions(directed=directed, simplify=simplify)
    listings = [random_listing(rng) for _ in range(300)]
    quick = [outcome(given, options) for given in listings]
    monkeypatch.setattr(listing, "_plain_graph", lambda *_: None)
    monkeypatch.setattr(listing, "_are_ones", lambda _: False)
    assert quick == [outcome(given, options) for given in listings]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(6,), (6, 1), (6, 3), (6, 2, 2), (0, 3)])
@pytest.mark.parametrize("odd", [0, -0.0, 0.1, np.nan, np.inf, 2.0**53, -1e30])
def test_an_array_has_the_labels_of_its_rows(dtype, shape, odd):
    column = np.random.default_rng(0).integers(-2, 3, shape).astype(dtype)
    with np.errstate(over="ignore"):
        column.reshape(-1)[:1] = odd
    assert repr(label_values(column).tolist()) == repr([label_value(row) for row in column.tolist()])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_networkx_graph_and_its_views_are_listed_as_networkx_lists_them(kind):
    rng = np.random.default_rng(0)
    g = kind((f"n{u}", f"n{v}", {"k": i} if i % 3 else {}) for i, (u, v) in enumerate(rng.integers(12, size=(40, 2))))
    for view in (g, g.subgraph(list(g)[::-2]), g.subgraph([]), nx.reverse_view(g) if g.is_directed() else g):
        found = networkx_listing(view, "here")
        labels = found.edges.columns.get("k", [])
        rows = [(found.names[u], found.names[v], k) for (u, v), k in zip(found.ends, labels, strict=True)]
        assert rows == list(view.edges(data="k"))
