"""The Python functions on NetworkX's graphs, on `Data` and on files, beside what a user would call instead.

Our times include reading and checking the input. The baselines for 1-WL stop after three rounds, and give no witness.
"""

import json
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lgpe_cli.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import torch
from timing import least_seconds
from torch_geometric.data import Data
from torch_geometric.nn import WLConv
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_networkx
from transforms import as_data, molecule

import lgpe_cli
from lgpe_cli.output.tables import Row, Table, render

Job = tuple[str, Callable[[], object], Callable[[], object]]
"""Its name, our call and the baseline."""

MANY = 300
SMALL_CALLS = 20
ENOUGH_SECONDS = 0.3
FORMATS: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "s6": (nx.write_sparse6, nx.read_sparse6),
    "graphml": (nx.write_graphml, nx.read_graphml),
    "gml": (nx.write_gml, nx.read_gml),
    "edgelist": (partial(nx.write_edgelist, data=False), nx.read_edgelist),
    "gexf": (nx.write_gexf, nx.read_gexf),
    "net": (nx.write_pajek, nx.read_pajek),
    "csv": (
        lambda g, path: nx.to_pandas_edgelist(g).to_csv(path, index=False),
        lambda path: nx.from_pandas_edgelist(pd.read_csv(path)),
    ),
    "mtx": (
        lambda g, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(g)),
        lambda path: nx.from_scipy_sparse_array(scipy.io.mmread(path)),
    ),
    "json": (
        lambda g, path: path.write_text(json.dumps(nx.node_link_data(g))),
        lambda path: nx.node_link_graph(json.loads(path.read_text())),
    ),
}
"""By extension, the usual writer and reader."""
WRITTEN = ("s6", "graphml", "edgelist", "csv")

graph_hash = nx.weisfeiler_lehman_graph_hash
node_hashes = nx.weisfeiler_lehman_subgraph_hashes


def each(function: Callable[[Any], object], graphs: list[Any]) -> Callable[[], object]:
    return lambda: list(map(function, graphs))


def repeat(call: Callable[[], object], times: int) -> None:
    for _ in range(times):
        call()


def with_atoms(g: nx.Graph) -> Data:
    return Data(x=torch.randint(9, (len(g), 1)), edge_index=as_data(g).edge_index)


def wl_conv(graphs: list[Data]) -> None:
    layers = [WLConv() for _ in range(3)]
    for data in graphs:
        colours = data.x[:, 0] if data.x.shape[1] == 1 else torch.unique(data.x, dim=0, return_inverse=True)[1]
        for layer in layers:
            colours = layer(colours, data.edge_index)


def on_small() -> Iterator[Job]:
    pair = [molecule(25, seed) for seed in (0, 1)]
    g, data = pair[0], list(map(with_atoms, pair))
    yield "compare, NetworkX", partial(lgpe_cli.compare, *pair, "1-wl"), each(graph_hash, pair)
    yield "compare, Data", partial(lgpe_cli.compare, *data, "1-wl"), partial(wl_conv, data)
    yield "colours, NetworkX", partial(lgpe_cli.colours, g), lambda: pd.DataFrame(node_hashes(g))
    yield "encode spd, NetworkX", partial(lgpe_cli.encode, g, "spd"), partial(nx.floyd_warshall_numpy, g)
    yield "encode rwse, Data", partial(lgpe_cli.encode, data[0], "rwse:20"), partial(AddRandomWalkPE(20), data[0])
    yield "line_graph, NetworkX", partial(lgpe_cli.line_graph, g), partial(nx.line_graph, g)


def on_many(folder: Path) -> Iterator[Job]:
    graphs = [molecule(15 + seed % 21, seed) for seed in range(MANY)]
    data, path = list(map(with_atoms, graphs)), folder / "many.g6"
    lgpe_cli.write_graphs(graphs, path)
    converted = each(partial(to_networkx, node_attrs=["x"], to_undirected=True), data)
    yield "read_graphs, Data", partial(lgpe_cli.read_graphs, data), converted
    for name, function in (("run_pairs", lgpe_cli.run_pairs), ("census", lgpe_cli.census)):
        yield f"{name}, NetworkX", partial(function, graphs, "1-wl"), each(graph_hash, graphs)
        yield f"{name}, Data", partial(function, data, "1-wl"), partial(wl_conv, data)
        yield f"{name}, file", partial(function, path, "1-wl"), lambda: list(map(graph_hash, nx.read_graph6(path)))
    yield "census of nodes, NetworkX", partial(lgpe_cli.census, graphs, level="node"), each(node_hashes, graphs)
    yield "colours, NetworkX", partial(lgpe_cli.colours, graphs), each(node_hashes, graphs)
    yield "encode spd, NetworkX", partial(lgpe_cli.encode, graphs, "spd"), each(nx.floyd_warshall_numpy, graphs)
    yield "encode rwse, Data", partial(lgpe_cli.encode, data, "rwse:20"), each(AddRandomWalkPE(20), data)
    yield "line_graph, NetworkX", partial(lgpe_cli.line_graph, graphs), each(nx.line_graph, graphs)


def on_large(folder: Path) -> Iterator[Job]:
    g = nx.powerlaw_cluster_graph(3000, 3, 0.3, seed=0)
    copy = nx.relabel_nodes(g, dict(enumerate(np.random.default_rng(0).permutation(len(g)).tolist())))
    words = [Data(x=(torch.rand(len(g), 100) < 0.05).float(), edge_index=as_data(g).edge_index)]
    yield "compare, NetworkX", partial(lgpe_cli.compare, g, copy, "1-wl"), each(graph_hash, [g, copy])
    yield "census of nodes, NetworkX", partial(lgpe_cli.census, [g], level="node"), partial(node_hashes, g)
    yield "census of nodes, Data", partial(lgpe_cli.census, words, level="node"), partial(wl_conv, words)
    yield "colours, NetworkX", partial(lgpe_cli.colours, g), partial(node_hashes, g)
    yield "line_graph, NetworkX", partial(lgpe_cli.line_graph, g), partial(nx.line_graph, g)
    for extension, (write, read) in FORMATS.items():
        path = folder / f"large.{extension}"
        write(g, path)
        yield f"read_graphs, .{extension}", partial(lgpe_cli.read_graphs, path), partial(read, path)
        if extension in WRITTEN:
            yield f"write_graphs, .{extension}", partial(lgpe_cli.write_graphs, g, path), partial(write, g, path)


def rows(folder: Path) -> Iterator[Row]:
    sections = (("small", on_small(), SMALL_CALLS), ("many", on_many(folder), 1), ("large", on_large(folder), 1))
    for size, jobs, calls in sections:
        for job, *sides in jobs:
            loops = [partial(repeat, side, calls) for side in sides]
            own, baseline = (seconds / calls for seconds in least_seconds(loops, ENOUGH_SECONDS))
            times = {"lgpe ms": round(1000 * own, 2), "baseline ms": round(1000 * baseline, 2)}
            yield {"job": job, "input": size, **times, "ratio": round(baseline / own, 2)}


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        print(f"## functions\n\n{render(Table(list(rows(Path(folder)))), 'markdown')}")
