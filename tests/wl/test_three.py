import subprocess
import sys

import numpy as np
import pytest
import reference

from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl import three
from lgpe_cli.wl.colours import pair_colours
from lgpe_cli.wl.refine import Stop
from lgpe_cli.wl.run import run
from lgpe_cli.wl.tests import Settings, wl
from lgpe_cli.wl.transformed import Transformed


@pytest.mark.parametrize("rounds", [1, 2, None])
def test_symmetry_changes_no_colour_of_a_pair_in_any_round(monkeypatch, rounds):
    monkeypatch.setattr(three, "_CACHED_ENTRIES", 50)  # So that a product takes several blocks.
    rng = np.random.default_rng(0)
    crowd = [f.cycle(12), f.path(12), f.prism(6), f.grid(3, 4), f.complete(12), f.complete_bipartite(5, 7), f.empty(12)]
    crowd += [reference.random_graph(rng, 12, p) for p in (0.1, 0.2, 0.5, 0.9)]
    for graphs in (crowd, [f.empty(5)] * 2, [f.complete(5)] * 2):
        transformed = Transformed.unchanged(Collection.of(graphs))
        found = [run(wl(3), transformed, Settings(rounds=rounds, symmetry=s), Stop.WHEN_STABLE) for s in (True, False)]
        by_orbits, plain = (pair_colours(done, np.arange(len(graphs))).ravel().tolist() for done in found)
        assert len(set(zip(by_orbits, plain, strict=True))) == len(set(by_orbits)) == len(set(plain))


COUNT_GARBAGE = """
import gc
import sys

from lgpe_cli.graphs.families import cfi_pair, prism
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import wl

test, pair = wl(int(sys.argv[1])), cfi_pair(prism(4))
decide(test, *pair)
while gc.collect():  # What the imports and the compiler left.
    pass
gc.disable()
decide(test, *pair)
print(gc.collect())
"""


@pytest.mark.parametrize("k", [1, 3, 4])
def test_a_verdict_leaves_no_cycle_to_hold_its_arrays(k):
    """The collector counts for a whole process, so this needs one that no other test has used."""
    garbage = subprocess.check_output([sys.executable, "-c", COUNT_GARBAGE, str(k)], text=True)
    assert int(garbage) == 0
