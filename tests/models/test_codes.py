import networkx as nx
import numpy as np
import pytest

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import encode, encoding_codes

GRAPHS = [Graph.from_edges(len(g), list(g.edges)) for g in nx.graph_atlas_g()[1:53]]
NAMES = [
    name if encoding.valid_numbers is None else f"{name}:{3 if 3 in encoding.valid_numbers else 1}"
    for name, encoding in ENCODINGS.items()
    if encoding.exact and not encoding.single
]


@pytest.mark.parametrize("name", [*NAMES, "spd+degree"])
def test_equal_codes_mean_equal_floats_also_between_graphs_of_different_sizes(name):
    stack = parse_stack(name)
    codes = np.concatenate([each.ravel() for each in encoding_codes(stack, GRAPHS, np.random.default_rng(0))[0]])
    floats = np.concatenate([each.reshape(-1, each.shape[-1]) for each in encode(GRAPHS, stack)])
    _, first, position = np.unique(codes, return_index=True, return_inverse=True)
    assert np.allclose(floats, floats[first[position]])
    assert len(first) < len(codes)
