"""The graphs on which claims are checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product

import numpy as np

from lgpe_cli.datasets import suite
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.symmetry import isomorphism_classes

MAX_NODES = 200
"""Claims that run dense tests leave out larger graphs."""
MAX_EDGES = 5_000


@dataclass(frozen=True)
class Corpus:
    """No two graphs of one field are isomorphic, and they come in order of size."""

    plain: Sequence[Graph]
    """Undirected and without labels."""
    featured: Sequence[Graph]
    """Undirected, with node labels."""
    directed: Sequence[Graph]
    notes: Sequence[str] = ()

    @property
    def undirected(self) -> list[Graph]:
        return [*self.plain, *self.featured]

    @property
    def connected(self) -> list[Graph]:
        return [g for g in self.plain if is_connected(g)]

    def digest(self) -> str:
        return Collection.of([*self.undirected, *self.directed]).digest()


def is_connected(g: Graph) -> bool:
    return g.n > 0 and not g.components().any()


def build(extra: Sequence[Graph] = (), seed: int = 0) -> Corpus:
    """All graphs of 1 to 7 nodes, their small labellings, all digraphs of up to 4 nodes, the families, and `extra`."""
    from networkx.generators.atlas import graph_atlas_g

    atlas = [Graph.from_edges(len(g), list(g.edges)) for g in graph_atlas_g()[1:]]
    given = [replace(g, edge_labels=None, names=None) for g in extra if 0 < g.n <= MAX_NODES and g.m <= MAX_EDGES]
    undirected = [g for g in given if not g.directed]
    plain = [*atlas, *_families(atlas, np.random.default_rng(seed)), *(g.unlabelled() for g in undirected)]
    featured = [
        Graph.from_edges(g.n, g.edges, node_labels=labels)
        for g in atlas
        if g.n <= 5 or (g.n == 6 and np.ptp(g.degrees()) == 0)
        for labels in product("ab", repeat=g.n)
    ]
    directed = [
        Graph.from_edges(n, np.array(list(permutations(range(n), 2)))[list(chosen)], directed=True)
        for n in (2, 3, 4)
        for chosen in product((False, True), repeat=n * (n - 1))
    ]
    directed += [
        Graph.from_edges(n, [(v, (v + step) % n) for v in range(n) for step in steps], directed=True)
        for n in (6, 7, 8)
        for size in (1, 2, 3)
        for steps in combinations(range(1, n), size)
    ]
    notes = ["the claims are about graphs without edge labels, so those are left out"]
    notes *= any(g.edge_labels is not None for g in extra)
    if len(given) < len(extra):
        notes.append(
            f"left out {len(extra) - len(given)} graphs: empty, or above {MAX_NODES} nodes or {MAX_EDGES} edges"
        )
    featured += [g for g in undirected if g.labelled]
    return Corpus(_distinct(plain), _distinct(featured), _distinct(directed + [g for g in given if g.directed]), notes)


def _families(atlas: list[Graph], rng: np.random.Generator) -> Iterable[Graph]:
    """Graphs that the strong tests fail on, without which a comparison of two tests would have no cases."""
    for base in (g for g in atlas if 3 <= g.n <= 6 and is_connected(g) and g.degrees().max() <= 4):
        yield from families.furer_pair(base)
        yield from families.cfi_pair(base) if base.n <= 4 else ()
    yield from (g for pair in suite.load() for g in (pair.a, pair.b))
    yield from families.li_pair(3)
    yield from (families.csl(skip) for skip in (6, 16))
    yield from (families.paley(q) for q in (9, 13, 17, 25))
    yield from (families.latin(5), families.random_latin(5, rng), families.triangular(5), families.hypercube(4))
    yield from (disjoint_union([g] * 3) for g in (families.cycle(3), families.cycle(4), families.complete(4)))
    yield from (families.random_regular(n, 3, rng) for n in (8, 10, 12) for _ in range(10))
    yield from (families.random_lift(families.complete(4), 3, rng) for _ in range(10))


def _distinct(graphs: list[Graph]) -> list[Graph]:
    first = np.unique(isomorphism_classes(Collection.of(graphs)), return_index=True)[1]
    return sorted((graphs[i] for i in first), key=lambda g: (g.n, g.m))
