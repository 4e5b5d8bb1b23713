"""The transforms, called graph by graph on `Data`, beside what a user would call instead.

`transforms.py [FAMILY...]` takes other graphs than `molecule`.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

from lgpe_cli.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import networkx as nx
import numpy as np
import torch
from scipy.sparse import csgraph, csr_array
from timing import least_seconds
from torch_geometric import transforms
from torch_geometric.data import Data

from lgpe_cli.output.tables import Row, Table, render
from lgpe_cli.pyg import AddEncoding, LineGraph

Transform = Callable[[Data], Data]

GRAPHS = {25: 100, 200: 6, 3000: 1}
"""How many graphs there are of each size."""
SPARSE_NODES = 100
"""From this size on, the plain code for `rrwp` is quicker with a sparse matrix."""


def molecule(n: int, seed: int) -> nx.Graph:
    """A random tree, with an edge for every eighth node that closes a ring of five or six."""
    g, rng = nx.random_labeled_tree(n, seed=seed), np.random.default_rng(seed)
    for u in rng.permutation(n)[: n // 8].tolist():
        ends = [v for v, hops in nx.single_source_shortest_path_length(g, u, 5).items() if hops >= 4]
        g.add_edges_from((u, v) for v in ends[:1])
    return g


def nearest(n: int, seed: int) -> nx.Graph:
    """Random points in a square, each joined to its six nearest."""
    from scipy.spatial import KDTree

    points = np.random.default_rng(seed).random((n, 2))
    g = nx.empty_graph(n)
    g.add_edges_from((u, v) for u, *others in KDTree(points).query(points, 7)[1].tolist() for v in others)
    return g


FAMILIES: dict[str, Callable[[int, int], nx.Graph]] = {
    "molecule": molecule,
    "nearest": nearest,
    "small-world": lambda n, seed: nx.connected_watts_strogatz_graph(n, 4, 0.3, seed=seed),
    "scale-free": lambda n, seed: nx.barabasi_albert_graph(n, 2, seed=seed),
}


def as_data(g: nx.Graph) -> Data:
    arcs = torch.tensor(sorted(g.to_directed().edges)).T.contiguous()
    return Data(x=torch.ones(len(g), 4), edge_index=arcs, edge_attr=torch.ones(arcs.shape[1], 2))


class Plain(transforms.BaseTransform):
    """A few lines of NumPy or SciPy as a transform, with the output of `AddEncoding` and none of its checks."""

    def __init__(self, function: Callable[[np.ndarray, int], np.ndarray]) -> None:
        self.function = function

    def forward(self, data: Data) -> Data:
        n = data.num_nodes
        values = torch.from_numpy(self.function(data.edge_index.numpy(), n).astype(np.float32))
        if values.dim() == 2:
            data.ape = values
        else:
            data.rpe = values.view(n * n, -1)
            data.rpe_index = torch.from_numpy(np.indices((n, n)).reshape(2, -1))
        return data


def dense(arcs: np.ndarray, n: int) -> np.ndarray:
    a = np.zeros((n, n))
    a[arcs[0], arcs[1]] = 1
    return a


def laplacian(arcs: np.ndarray, n: int) -> np.ndarray:
    a = dense(arcs, n)
    return np.diag(a.sum(axis=1)) - a


def rrwp(arcs: np.ndarray, n: int) -> np.ndarray:
    a = dense(arcs, n)
    walk = a / a.sum(axis=1, keepdims=True)
    walk = csr_array(walk) if n >= SPARSE_NODES else walk
    powers = [np.eye(n)]
    for _ in range(8):
        powers.append(walk @ powers[-1])
    return np.stack(powers, axis=-1)


def rd(arcs: np.ndarray, n: int) -> np.ndarray:
    inverse = np.linalg.inv(laplacian(arcs, n) + 1 / n)
    own = inverse.diagonal()
    return (own[:, None] + own - 2 * inverse)[..., None]


def spd(arcs: np.ndarray, n: int) -> np.ndarray:
    return csgraph.shortest_path(csr_array((np.ones(arcs.shape[1]), arcs), (n, n)), unweighted=True)[..., None]


def hkdiag(arcs: np.ndarray, n: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(laplacian(arcs, n))
    return vectors[:, 1:] ** 2 @ np.exp(-np.outer(values[1:], np.arange(1, 21)))


JOBS: tuple[tuple[str, Transform, Transform, float], ...] = (
    ("rwse:20", AddEncoding("rwse:20"), transforms.AddRandomWalkPE(20), 5),
    ("LineGraph", LineGraph(), transforms.LineGraph(), 3),
    ("lappe:8", AddEncoding("lappe:8"), transforms.AddLaplacianEigenvectorPE(8, is_undirected=True), 2.5),
    ("lappe-sym:8", AddEncoding("lappe-sym:8"), transforms.AddLaplacianEigenvectorPE(8, is_undirected=True), 2.5),
    ("rrwp:8", AddEncoding("rrwp:8"), Plain(rrwp), 1),
    ("rd", AddEncoding("rd"), Plain(rd), 1),
    ("spd", AddEncoding("spd"), Plain(spd), 1),
    ("hkdiag:20", AddEncoding("hkdiag:20"), Plain(hkdiag), 1),
)
"""Each job, our transform, the baseline, and the least ratio of their times."""


def apply_to_all(transform: Transform, graphs: list[Data]) -> None:
    for data in graphs:
        transform(data)


def rows(family: str) -> Iterator[Row]:
    sized = {n: [as_data(FAMILIES[family](n, seed)) for seed in range(count)] for n, count in GRAPHS.items()}
    warm_up = [as_data(FAMILIES[family](n, 0)) for n in (25, 200, 520)]
    for job, ours, theirs, target in JOBS:
        for data in warm_up:
            ours(data), theirs(data)
        for n, graphs in sized.items():
            sides = [partial(apply_to_all, transform, graphs) for transform in (ours, theirs)]
            own, baseline = (seconds / len(graphs) for seconds in least_seconds(sides))
            times = {"lgpe ms": round(1000 * own, 3), "baseline ms": round(1000 * baseline, 3)}
            yield {
                "job": job,
                "family": family,
                "nodes": n,
                **times,
                "ratio": round(baseline / own, 1),
                "target": target,
            }


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "Sparse")
    table = Table([row for family in sys.argv[1:] or ["molecule"] for row in rows(family)])
    print(f"## transforms\n\n{render(table, 'markdown')}")
