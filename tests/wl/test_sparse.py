import numpy as np
import pytest
import reference

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl import sparse
from lgpe_cli.wl.refine import Stop
from lgpe_cli.wl.types import link_list, node_types

KINDS = [(False, False), (True, False), (False, "nodes"), (False, "both"), (True, "both")]


def same_partition(first, second):
    pairs = set(zip(first.ravel().tolist(), second.ravel().tolist(), strict=True))
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def by_definition(start, links, rounds):
    colours = start.ravel().tolist()
    for _ in range(rounds):
        seen = [[] for _ in colours]
        for u, v, kind in zip(*(column.tolist() for column in links), strict=True):
            seen[u].append((kind, colours[v]))
        names = {}
        colours = [names.setdefault((c, *sorted(s)), len(names)) for c, s in zip(colours, seen, strict=True)]
    return np.array(colours)


@pytest.mark.parametrize(("directed", "labels"), KINDS)
def test_the_worklist_separates_in_the_round_that_the_definition_does(directed, labels):
    for g, h in reference.close_pairs(0, 100, range(4, 14), directed, labels):
        found = sparse.refine_sparse(Collection.of([g, h]), None, True, None, Stop.WHEN_APART)
        assert found.round == reference.colour_refinement(g, h)


@pytest.mark.parametrize("both_ways", [True, False])
@pytest.mark.parametrize(("directed", "labels"), KINDS)
def test_every_round_has_the_colours_of_the_definition(directed, labels, both_ways):
    rng = np.random.default_rng(0)
    for n in range(1, 40, 2):
        graphs = Collection.of(reference.random_graph(rng, n, 2 / n, directed, labels) for _ in range(3))
        start, links = node_types(graphs, None)[0], link_list(graphs, both_ways)
        for rounds in (0, 1, 2, 3, None):
            found = sparse.refine_sparse(graphs, None, both_ways, rounds, Stop.WHEN_STABLE).last
            expected = by_definition(start, links, 3 * n if rounds is None else rounds)
            assert found.count == len(np.unique(expected))
            assert same_partition(found.colours, expected)
