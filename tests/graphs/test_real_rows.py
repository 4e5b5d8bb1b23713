"""A `RealRow` must give whatever the plain tuple gives."""

import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data

import lgpe_cli
from lgpe_cli.graphs import real_rows
from lgpe_cli.graphs.real_rows import RealRow


def data(graph, x, **more):
    return Data(x=torch.as_tensor(x), edge_index=torch.tensor(list(graph.to_directed().edges)).T, **more)


def features(rng, n, width=40, kinds=3, noise=0.0):
    """A few kinds of sparse rows, which agree in their first columns."""
    rows = rng.random((kinds, width)) * (rng.random((kinds, width)) < 0.3) * (np.arange(width) > 8)
    return rows[rng.integers(kinds, size=n)] * (1 + noise * rng.normal(size=(n, width)))


def test_a_row_is_its_tuple_to_a_dictionary_and_to_a_reader():
    row, plain = RealRow(np.array([0.5, -0.0, 2, 0.25], np.float32)), (0.5, 0, 2, 0.25)
    assert {plain: 1}[row] == {row: 1}[plain] == {row: 1}[pickle.loads(pickle.dumps(row))] == 1
    assert (str(row), row[1:], row[2], tuple(row)) == (str(plain), plain[1:], 2, plain)
    other = RealRow(np.array([0.5, 0, 2, 0.75]))
    assert row != other and row != plain[:3] and row != 0.5 and repr(row) != repr(other)


@pytest.mark.parametrize("noise", [0, 1e-7, 1e-5, 1e-2])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("more", [{}, {"z": torch.arange(12) % 2}], ids=["alone", "with a second attribute"])
def test_every_answer_is_that_of_tuples(noise, dtype, more, monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    x = features(rng, 12, noise=noise).astype(dtype)
    graphs = [data(nx.cycle_graph(12), rows, **more) for rows in (x, np.roll(x, 2, axis=0), x[rng.permutation(12)])]

    def answers(row_type):
        (g,) = lgpe_cli.read_graphs(graphs[0], node_label=["x", *more])
        assert type(g.node_labels[0][0] if more else g.node_labels[0]) is row_type
        options = {"node_label": ["x", *more]}
        tables = [lgpe_cli.census(graphs, "1-wl", level=level, **options) for level in ("graph", "node")]
        tables += [lgpe_cli.census(graphs, "3-wl", line_graph=1, **options)]
        lgpe_cli.write_graphs(g, tmp_path / f"{row_type.__name__}.graphml")
        lgpe_cli.write_graphs(lgpe_cli.line_graph(g), tmp_path / f"{row_type.__name__}.csv")
        files = [path.read_text() for path in sorted(tmp_path.glob(f"{row_type.__name__}.*"))]
        verdict = lgpe_cli.compare(*graphs[:2], "1-wl", **options).distinguished
        return list(map(str, tables)), files, verdict, repr(g.to_networkx().nodes(data=True))

    compact = answers(RealRow)
    monkeypatch.setattr(real_rows, "_LEAST_WIDTH", 1000)
    assert compact == answers(tuple)


@pytest.mark.parametrize("level", ["node", "graph"])
@pytest.mark.parametrize("kinds", [100, 4000])
def test_a_census_takes_at_most_five_times_the_memory_of_wide_features(level, kinds):
    rng = np.random.default_rng(0)
    graph = data(nx.cycle_graph(1000), features(rng, 1000, 400, kinds, 1e-7).astype(np.float32))
    lgpe_cli.census(graph, "1-wl", level=level)
    tracemalloc.start()
    lgpe_cli.census(graph, "1-wl", level=level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * graph.x.nbytes
