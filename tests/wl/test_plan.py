from itertools import combinations_with_replacement

import numpy as np
import pytest

from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.wl import partition
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.partition import RunItself, is_quicker_than_bliss
from lgpe_cli.wl.tests import Settings, wl
from lgpe_cli.wl.transformed import Transformed

ROOK = f.rook(6)
TWISTED = f.cfi_pair(f.complete(4))


def goes_first(g):
    return is_quicker_than_bliss([RunItself(wl(4))], Transformed.unchanged(Collection.of([g, g])), Settings())


def test_a_test_goes_before_the_check_for_isomorphism_only_on_regular_graphs_with_few_orbits():
    assert goes_first(ROOK)
    assert not goes_first(f.path(40))
    assert not goes_first(f.random_regular(100, 4, np.random.default_rng(0)))


@pytest.mark.parametrize("memory", [2e9, 1e5])
@pytest.mark.parametrize(
    "pair",
    [(ROOK, ROOK.shuffled(np.random.default_rng(0))), TWISTED, (line_graph(f.rook(4)), line_graph(f.shrikhande()))],
)
def test_which_of_the_two_goes_first_changes_no_verdict(monkeypatch, pair, memory):
    verdicts = []
    for first in (True, False):
        monkeypatch.setattr(partition, "is_quicker_than_bliss", lambda *_, first=first: first)
        verdicts.append(decide(wl(4), *pair, Settings(memory=memory)))
    assert verdicts[0] == verdicts[1]


def test_counting_triples_tells_apart_only_what_4_wl_does():
    rng = np.random.default_rng(0)
    graphs = [f.rook(6), line_graph(f.shrikhande()), line_graph(f.rook(4)), *TWISTED, *f.cfi_pair(f.prism(3))]
    graphs += [disjoint_union([g, h]) for g, h in combinations_with_replacement([f.rook(4), f.shrikhande()], 2)]
    notes = set()
    for g, h in combinations_with_replacement(graphs, 2):
        found = decide(wl(4), g, h.shuffled(rng))
        assert found.distinguished == decide(wl(4), g, h, Settings(shortcuts=False)).distinguished
        notes.add(found.note)
    assert "already by the common neighbours of triples" in notes
