"""The measurements that bench.py runs in a process each: `parts.py NAME ARGUMENT...` prints CPU seconds."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import numpy as np

import lgpe_cli
from lgpe_cli.datasets import brec
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats import write
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import group_order
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.support.usercode import UserCode
from lgpe_cli.wl import three
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import Settings, parse_test, wl

RNG = np.random.default_rng(0)
EXAMPLE_RULE = Path(__file__).parents[1] / "examples" / "my_rule.py"
WARM_UP_STEP = 50
"""Every so many pairs of BREC run before the clock starts, to load the kernels."""


def seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def prepare() -> None:
    """Fetch BREC, and compile the kernels of the commands that are timed whole."""
    one_of_each_part = {pair.part: pair for pair in brec.load()}
    for pair in one_of_each_part.values():
        for name, times in (("4-wl", 0), ("3-wl", 1), ("rd-wl", 0)):
            decide(parse_test(name), pair.a, pair.b, chain=Chain(times))
    decide(wl(1), families.path(1000), families.cycle(1000))
    lgpe_cli.encode("grid:50,50", "rwse")
    load_census()


def load_census() -> None:
    lgpe_cli.census(["cycle:6", "cycle:6", "prism:3"])
    lgpe_cli.census(["path:300", "cycle:300", "cycle:300"])


def print_blas_share(job: Callable[[], object]) -> None:
    """The seconds of a job's second run, and those of its matrix products."""
    job()
    product = three.product
    in_blas = []
    with patch.object(three, "product", lambda *matrices: in_blas.append(seconds(lambda: product(*matrices)))):
        print(seconds(job), sum(in_blas))


def blas_on_line_graphs() -> None:
    pairs = [pair for pair in brec.load() if pair.part == "4vtx"]
    print_blas_share(lambda: [decide(wl(3), pair.a, pair.b, chain=Chain(1)) for pair in pairs])


def blas_on_asymmetric() -> None:
    """A random regular graph and its relabelling, so that refinement runs to the end on every pair of nodes."""
    g = families.random_regular(1000, 4, RNG)
    assert int(group_order(g)) == 1
    print_blas_share(lambda: decide(wl(3), g, g.shuffled(RNG), Settings(shortcuts=False)))


def on_brec(*names: str) -> None:
    """The seconds of all the tests, and the pairs that each one separates."""
    pairs = brec.load()
    rule = rule_method("example-rule", UserCode.load(f"{EXAMPLE_RULE}:local_two_wl"))
    tests = [parse_test(name, [rule]) for name in names]

    def counts(chosen: list[Pair]) -> list[int]:
        settings = Settings(memory=2e9)
        return [sum(bool(decide(test, pair.a, pair.b, settings).distinguished) for pair in chosen) for test in tests]

    counts(pairs[::WARM_UP_STEP])
    start = time.process_time()
    found = counts(pairs)
    print(time.process_time() - start, *found)


def molecules() -> list[nx.Graph]:
    """Trees of 9 to 37 nodes with up to three more edges, like the molecules of ZINC."""
    graphs = [nx.random_labeled_tree(int(n), seed=i) for i, n in enumerate(RNG.normal(23, 4.5, 10_000).clip(9, 37))]
    for g in graphs:
        g.add_edges_from(RNG.permutation(len(g))[:6].reshape(3, 2).tolist())
    return graphs


def encoding_seconds(graphs: list[nx.Graph], name: str) -> float:
    ours = Collection.of(Graph.from_edges(len(g), list(g.edges)) for g in graphs)
    lgpe_cli.encode(ours[0], name)
    return seconds(lambda: lgpe_cli.encode(ours, name))


def rwse() -> None:
    from torch_geometric.transforms import AddRandomWalkPE
    from torch_geometric.utils import from_networkx

    graphs = molecules()
    transform = AddRandomWalkPE(20)
    data = list(map(from_networkx, graphs))
    print(encoding_seconds(graphs, "rwse"), seconds(lambda: list(map(transform, data))))


def rd() -> None:
    graphs = molecules()
    print(encoding_seconds(graphs, "rd"), seconds(lambda: list(map(nx.resistance_distance, graphs))))


def write_small(count: str, path: str) -> None:
    """Random graphs of 8 to 12 nodes, each edge with chance 0.4."""
    with Path(path).open("wb") as stream:
        for n in range(8, 13):
            bits = np.zeros((int(count) // 5, -(-n * (n - 1) // 12) * 6), np.uint8)
            bits[:, : n * (n - 1) // 2] = RNG.random((len(bits), n * (n - 1) // 2)) < 0.4
            text = bits.reshape(len(bits), -1, 6) @ 2 ** np.arange(5, -1, -1) + 63
            stream.write(np.pad(text, ((0, 0), (1, 1)), constant_values=(n + 63, 10)).astype(np.uint8).tobytes())


def census(path: str) -> None:
    load_census()
    print(seconds(lambda: lgpe_cli.census(path).failures))


def networkx_census(path: str) -> None:
    import warnings

    warnings.simplefilter("ignore")
    print(seconds(lambda: set(map(nx.weisfeiler_lehman_graph_hash, nx.read_graph6(path)))))


def random_sparse(nodes: int, edges: int) -> Graph:
    ends = np.unique(np.sort(RNG.integers(nodes, size=(edges + 1000, 2))), axis=0)
    return Graph.from_edges(nodes, RNG.permutation(ends[ends[:, 0] < ends[:, 1]])[:edges])


def write_large(kind: str, path: str) -> None:
    """A graph and its relabelling, so that refinement runs to the end."""
    g = families.path(100_000) if kind == "path" else random_sparse(250_000, 1_000_000)
    Path(path).write_bytes(write([g, g.shuffled(RNG)], "sparse6"))


def line() -> None:
    g = random_sparse(50_000, 200_000)
    theirs = g.to_networkx()
    lgpe_cli.line_graph("claw")
    print(seconds(lambda: lgpe_cli.line_graph(g)), seconds(lambda: nx.line_graph(theirs)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
