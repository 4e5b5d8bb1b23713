"""The Python interface. A graph may be a NetworkX graph, a NumPy or SciPy matrix, a PyG `Data`, or a `Graph`."""

from lgpe_cli.api.auditing import audit
from lgpe_cli.api.checking import check
from lgpe_cli.api.graphs import encode, line_graph, read_graphs, write_graphs
from lgpe_cli.api.questions import census, colours, compare, patterns, place, run_pairs
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.census.census import Census
from lgpe_cli.questions.pairs.comparison import Comparison

__all__ = [
    "Census",
    "Collection",
    "Comparison",
    "Graph",
    "audit",
    "census",
    "check",
    "colours",
    "compare",
    "encode",
    "line_graph",
    "patterns",
    "place",
    "read_graphs",
    "run_pairs",
    "write_graphs",
]
