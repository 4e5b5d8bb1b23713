"""The claims of Black et al. on the values of resistance and of distance."""

from collections.abc import Hashable, Iterator
from itertools import product

import numpy as np

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.properties import cut_edges
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.papers.claims.claim import Case, Claim, collector
from lgpe_cli.papers.claims.corpus import Corpus
from lgpe_cli.papers.claims.strength import at_least
from lgpe_cli.wl.colours import stable_node_colours
from lgpe_cli.wl.tests import Settings, parse_test

CLAIMS: list[Claim] = []
claim = collector(CLAIMS, "Black et al.")


@claim("Definition 4.12", correction='Read "only if" for "if and only if": equal values imply equal adjacency.')
def awareness_as_printed(corpus: Corpus) -> Iterator[Case]:
    """SPD is combinatorially aware: two pairs have one distance if and only if both or neither are edges."""
    for g in _small(corpus):
        yield Case(len(set(_exact("spd", g)[(g.dense() == 0) & ~np.eye(g.n, dtype=bool)])) <= 1, (g,))


@claim("Example 3")
def distance_is_aware(corpus: Corpus) -> Iterator[Case]:
    """The distance is 1 exactly on the edges."""
    return (Case(np.array_equal(_exact("spd", g) == 1, g.dense()), (g,)) for g in _small(corpus))


@claim("Example 3", example=True)
def resistance_is_not_aware(corpus: Corpus) -> Iterator[Case]:
    """An edge and a non-edge can have one resistance."""
    for g in _small(corpus):
        rd = _exact("rd", g)
        yield Case(bool(set(rd[g.dense() == 1]) & set(rd[g.dense() == 0])), (g,))


@claim("Lemma B.11", correction="It holds for v ≠ u.")
def pseudoinverse_diagonal_as_printed(corpus: Corpus) -> Iterator[Case]:
    """Each row of L⁺ is zero, or L⁺(u,u) > L⁺(u,v) for all v."""
    for g in _small(corpus):
        yield Case(all(not row.any() or (row[u] > row).all() for u, row in enumerate(_exact("pinv", g))), (g,))


@claim("Lemma B.11")
def pseudoinverse_diagonal(corpus: Corpus) -> Iterator[Case]:
    """Each row of L⁺ is zero, or L⁺(u,u) > L⁺(u,v) for all v ≠ u."""
    for g in (g for g in corpus.plain if g.n <= 20):
        rows = enumerate(_exact("pinv", g))
        yield Case(all(not row.any() or (row[u] > np.delete(row, u)).all() for u, row in rows), (g,))


@claim("Lemma B.20")
def resistance_of_cut_edges(corpus: Corpus) -> Iterator[Case]:
    """An edge has resistance at most 1, and exactly 1 if and only if it is a cut edge."""
    for g in _small(corpus):
        along = _exact("rd", g)[tuple(g.edges.T)]
        yield Case((along <= 1).all() and np.array_equal(along == 1, _is_cut(g)), (g,))


@claim("Lemma B.21", correction="The three nodes must be distinct, and lie in one component.")
def resistance_adds_as_printed(corpus: Corpus) -> Iterator[Case]:
    """RD(u,v) + RD(v,w) = RD(u,w) if and only if v is a cut node between u and w."""
    return (Case(_adds_at_cut_nodes(g, distinct=False), (g,)) for g in corpus.connected if 2 <= g.n <= 5)


@claim("Lemma B.21")
def resistance_adds(corpus: Corpus) -> Iterator[Case]:
    """For distinct nodes of a connected graph, RD(u,v) + RD(v,w) = RD(u,w) exactly if v separates u from w."""
    return (Case(_adds_at_cut_nodes(g, distinct=True), (g,)) for g in corpus.connected if 3 <= g.n <= 10)


@claim("Theorem B.19")
def resistance_finds_cut_edges(corpus: Corpus) -> Iterator[Case]:
    """In connected graphs, two edges whose ends have the same RD-WL colours are both cut edges, or neither is."""
    graphs = corpus.connected
    for same in groups(np.array([g.n for g in graphs])):
        batch, seen = Collection.of(graphs[i] for i in same), dict[Hashable, tuple[bool, Graph]]()
        for g, colours in zip(batch, stable_node_colours(parse_test("rd-wl"), batch, Settings()), strict=True):
            for ends, cut in zip(np.sort(colours[g.edges]).tolist(), _is_cut(g).tolist(), strict=True):
                if earlier := seen.get(tuple(ends)):
                    yield Case(earlier[0] == cut, (earlier[1], g))
                seen[tuple(ends)] = cut, g


@claim("Theorem B.19")
def resistance_finds_block_tree(corpus: Corpus) -> Iterator[Case]:
    """Connected graphs that RD-WL does not tell apart have isomorphic block cut-edge trees."""
    graphs = corpus.connected
    trees = isomorphism_classes(Collection.of(map(_block_tree, graphs))).tolist()
    return at_least("rd-wl", dict(zip(graphs, trees, strict=True)).get, graphs)


def _small(corpus: Corpus) -> list[Graph]:
    return [g for g in corpus.connected if g.n <= 40]


def _exact(name: str, g: Graph) -> np.ndarray:
    fractions = ENCODINGS[name].fractions
    assert fractions
    return fractions(g.dense(), 0)[..., 0]


def _is_cut(g: Graph) -> np.ndarray:
    return np.isin(g.edges @ [g.n, 1], cut_edges(g) @ [g.n, 1])


def _block_tree(g: Graph) -> Graph:
    block = Graph.from_edges(g.n, g.edges[~_is_cut(g)]).components()
    return Graph.from_edges(block.max() + 1, block[g.edges[_is_cut(g)]])


def _adds_at_cut_nodes(g: Graph, distinct: bool) -> bool:
    rd = _exact("rd", g)
    for v in range(g.n):
        side = Graph.from_edges(g.n, g.edges[(g.edges != v).all(axis=1)]).components()
        for u, w in product(range(g.n), repeat=2):
            separates = v not in (u, w) and side[u] != side[w]
            if (len({u, v, w}) == 3 or not distinct) and (rd[u, v] + rd[v, w] == rd[u, w]) != separates:
                return False
    return True
