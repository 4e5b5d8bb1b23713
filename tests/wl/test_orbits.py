from itertools import product

import networkx as nx
import numpy as np
import pytest

from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.symmetry import automorphism_generators
from lgpe_cli.wl.orbits import orbits


@pytest.mark.parametrize("g", [f.petersen(), f.path(5), f.hypercube(3), f.furer_pair(f.cycle(4))[0]])
def test_the_tree_has_one_tuple_for_each_orbit_with_its_size(g):
    group = list(nx.vf2pp_all_isomorphisms(g.to_networkx(), g.to_networkx()))
    true = {frozenset(tuple(p[v] for v in t) for p in group) for t in product(range(g.n), repeat=3)}
    tree = orbits(automorphism_generators(g), np.zeros(g.n, np.int32), 3, 2, np.random.default_rng(0), 1e9)
    weights = dict(zip(map(tuple, tree.tuples.tolist()), tree.weights.tolist(), strict=True))
    assert len(weights) == len(true)
    assert all(sum(weights.get(t, 0) for t in orbit) == len(orbit) for orbit in true)
