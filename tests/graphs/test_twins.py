import math

import numpy as np
import pytest

from lgpe_cli.graphs import families, twins
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.symmetry import (
    automorphism_generators,
    canonical_form,
    group_order,
    isomorphism_classes,
)

KINDS = [(directed, labelled) for directed in (False, True) for labelled in (False, True)]
NEVER = math.inf


def with_twins(rng, directed, labelled, n):
    """Copy nodes at random, so that twins of twins arise, and then perhaps spoil one entry."""
    colours = 2 if labelled else 1
    a = rng.integers(colours + 1, size=(2, 2))
    labels = rng.integers(colours, size=2)
    while len(a) < n:
        order = [*range(len(a)), original := rng.integers(len(a))]
        a, labels = a[np.ix_(order, order)], labels[order]
        a[original, -1] = a[-1, original] = rng.integers(colours + 1)
        np.fill_diagonal(a, 0)
        if rng.random() < 0.2:
            a[tuple(rng.integers(len(a), size=2))] = rng.integers(colours + 1)
    np.fill_diagonal(a, 0)
    edges = np.argwhere(a if directed else np.triu(a))
    return Graph.from_edges(n, edges, directed, *((labels, a[tuple(edges.T)]) if labelled else ())).shuffled(rng)


def size_of_group(generators):
    identity = tuple(range(generators.shape[1]))
    found, newest = {identity}, [identity]
    while newest:
        products = {tuple(product) for p in generators for product in p[np.array(newest)].tolist()}
        newest = list(products - found)
        found |= products
    return len(found)


def answers(graphs, monkeypatch, min_nodes):
    monkeypatch.setattr(twins, "MIN_NODES", min_nodes)
    return isomorphism_classes(Collection.of(graphs)).tolist(), [int(group_order(g)) for g in graphs]


@pytest.mark.parametrize(("directed", "labelled"), KINDS)
def test_collapsing_twins_changes_no_answer_of_plain_bliss(directed, labelled, monkeypatch):
    rng = np.random.default_rng(0)
    graphs = [with_twins(rng, directed and i % 4 > 0, labelled, n) for n in (3, 4, 5, 7, 14) for i in range(30)]
    graphs += [g.shuffled(rng) for g in graphs[::2]]
    assert answers(graphs, monkeypatch, 1) == answers(graphs, monkeypatch, NEVER)


@pytest.mark.parametrize(("directed", "labelled"), KINDS)
def test_the_generators_are_automorphisms_and_generate_them_all(directed, labelled, monkeypatch):
    rng = np.random.default_rng(1)
    for n in (3, 4, 5, 7) * 8:
        g = with_twins(rng, directed, labelled, n)
        g = disjoint_union([g, g]).shuffled(rng) if n < 5 and g.m else g
        _, (expected,) = answers([g], monkeypatch, NEVER)
        monkeypatch.setattr(twins, "MIN_NODES", 1)
        generators = automorphism_generators(g)
        assert all(g.relabelled(p).digest() == g.digest() for p in generators)
        assert size_of_group(generators) == expected


@pytest.mark.parametrize(("directed", "labelled"), KINDS)
def test_hashes_that_collide_change_no_answer(directed, labelled, monkeypatch):
    rng = np.random.default_rng(2)
    graphs = [with_twins(rng, directed, labelled, 6) for _ in range(40)]
    graphs += [g.shuffled(rng) for g in graphs]
    monkeypatch.setattr(twins, "_random_words", lambda rng, size: rng.integers(6, size=size, dtype=np.uint64))
    assert answers(graphs, monkeypatch, 1) == answers(graphs, monkeypatch, NEVER)


def test_a_canonical_form_goes_by_the_values_of_the_colours():
    star = families.star(50)
    forms = [canonical_form(star, np.arange(star.n) == marked) for marked in (0, 1, 2)]
    assert forms[0] != forms[1] == forms[2]
    for g in (star, families.cycle(4)):
        assert len({canonical_form(g, np.full(g.n, colour)) for colour in (-1, 0, 2**40)}) == 3


def test_twins_of_twins_are_counted_without_being_multiplied_out():
    triangles = disjoint_union([families.complete(3)] * 500 + [families.path(4), families.empty(40000)])
    assert str(group_order(triangles)) == "2 * 3!^500 * 500! * 40000!"
    assert int(group_order(families.star(4000))) == math.factorial(families.star(4000).m)


def test_a_census_finds_two_large_stars_isomorphic(lgpe, tmp_path):
    (tmp_path / "stars.s6").write_text(lgpe("generate star 10000 --format sparse6").out * 2)
    assert lgpe("census stars.s6 --test 1-wl --format csv").column("isomorphic_pairs") == ["1"]
