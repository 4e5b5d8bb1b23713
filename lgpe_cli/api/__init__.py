"""The Python interface. A graph may be a NetworkX graph, a NumPy or SciPy matrix, a PyG `Data`, or a `Graph`."""

from lgpe_cli.api.checking import check
from lgpe_cli.api.graphs import catalogue, download, encode, generate, inspect, line_graph, read_graphs, write_graphs
from lgpe_cli.api.pairs import compare, demo, dimension, run_benchmarks, run_brec, run_pairs
from lgpe_cli.api.research import hierarchy, hunt, patterns, place, report, verify
from lgpe_cli.api.results import Census, Comparison
from lgpe_cli.api.tasks import audit, census, colours, run_csl
from lgpe_cli.api.training import train_brec, train_csl, train_pairs, train_zinc
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph

__all__ = [
    "Census",
    "Collection",
    "Comparison",
    "Graph",
    "audit",
    "catalogue",
    "census",
    "check",
    "colours",
    "compare",
    "demo",
    "dimension",
    "download",
    "encode",
    "generate",
    "hierarchy",
    "hunt",
    "inspect",
    "line_graph",
    "patterns",
    "place",
    "read_graphs",
    "report",
    "run_benchmarks",
    "run_brec",
    "run_csl",
    "run_pairs",
    "train_brec",
    "train_csl",
    "train_pairs",
    "train_zinc",
    "verify",
    "write_graphs",
]
