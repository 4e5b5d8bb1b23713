"""Families of graphs among which to hunt, as streams of batches in order of size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, count, islice

import numpy as np

from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.wl.duplicates import duplicates
from lgpe_cli.wl.fingerprint import fingerprints
from lgpe_cli.wl.tests import Settings, wl

LIFT_CYCLES = 9
"""The most independent cycles in a base graph, which then has 2⁹ lifts."""
_BATCH = 16_384
_SAMPLE = 512


@dataclass(frozen=True)
class CandidateBatch:
    """Graphs of `nodes` nodes that are compared with each other. A worker builds them as `build(*arguments)`."""

    nodes: int
    build: Callable[..., Collection]
    arguments: tuple[object, ...]


@cache
def connected_graphs(n: int, cycles: int | None = None) -> Collection:
    """All connected graphs on n nodes up to isomorphism, with at most so many independent cycles; the sparsest first.

    Each arises from a smaller one by adding a node, since some node is no cut node.
    """
    if n == 1:
        return Collection.of([families.empty(1)])
    smaller, subsets = connected_graphs(n - 1, cycles), _bits(n - 1)[1:]
    edges = np.diff(smaller.edge_ptr)[:, None] + subsets.sum(axis=1, dtype=np.int64)
    old, new = np.nonzero(edges - n + 1 <= (n**2 if cycles is None else cycles))
    order = np.argsort(edges[old, new], kind="stable")
    a = np.zeros((len(old), n, n), np.uint8)
    a[:, :-1, :-1], a[:, -1, :-1], a[:, :-1, -1] = smaller.dense()[old[order]], subsets[new[order]], subsets[new[order]]
    return _distinct(a)


def _distinct(a: np.ndarray) -> Collection:
    graphs = Collection.from_dense(a)
    coarse = np.unique(fingerprints(wl(1), graphs, Settings()), return_inverse=True)[1]
    return graphs.take(np.unique(duplicates(graphs, coarse)))


def two_lifts(bases: Collection) -> Collection:
    """Every 2-lift of each connected base, up to isomorphism: the edges of a spanning tree need no twist."""
    from scipy.sparse.csgraph import breadth_first_tree

    lifts = []
    for base in bases:
        tree = breadth_first_tree(base.sparse(), 0).toarray()
        u, v = base.edges.T
        free = (tree + tree.T)[u, v] == 0
        twists = np.zeros((2 ** int(free.sum()), base.m), np.int64)
        twists[:, free] = _bits(int(free.sum()))
        a, which = np.zeros((len(twists), 2 * base.n, 2 * base.n), np.uint8), np.arange(len(twists))[:, None]
        a[which, 2 * u, 2 * v + twists] = a[which, 2 * u + 1, 2 * v + 1 - twists] = 1
        lifts.append(a | a.swapaxes(1, 2))
    return _distinct(np.concatenate(lifts))


def _bits(width: int) -> np.ndarray:
    return (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(np.uint8)


def all_graphs(n: int) -> Collection:
    """All graphs on n nodes up to isomorphism: a graph or its complement is connected."""
    a = connected_graphs(n).dense()
    return _distinct(np.concatenate([a, 1 - a - np.eye(n, dtype=np.uint8)]))


def _small(seed: int) -> Iterator[CandidateBatch]:
    return (CandidateBatch(n, all_graphs, (n,)) for n in range(2, 9))


def furer_nodes(base: Graph) -> int:
    """The size of Fürer's graphs over a base without isolated nodes."""
    return int((2 ** (base.degrees() - 1)).sum())


def _twisted_pairs(construction: Callable[[Graph], tuple[Graph, Graph]], bases: Collection) -> Collection:
    return Collection.of(g for base in bases for g in construction(base))


def _twisted(construction: Callable[[Graph], tuple[Graph, Graph]], links: int) -> Iterator[CandidateBatch]:
    by_size: dict[int, list[Graph]] = {}
    for base in (base for n in range(3, 8) for base in connected_graphs(n)):
        by_size.setdefault(furer_nodes(base) + links * base.m, []).append(base)
    for nodes, bases in sorted(by_size.items()):
        yield CandidateBatch(nodes, _twisted_pairs, (construction, Collection.of(bases)))


def _lifts(seed: int) -> Iterator[CandidateBatch]:
    """The base graphs include the subdivisions of multigraphs, such as the triangle with tripled edges."""
    for n in range(3, 10):
        bases = connected_graphs(n, LIFT_CYCLES)
        batch = np.cumsum(2 ** (np.diff(bases.edge_ptr) - n + 1)) // _BATCH
        for part in np.unique(batch):
            yield CandidateBatch(2 * n, two_lifts, (bases.take(np.flatnonzero(batch == part)),))


def _cayley_graphs(a: int, b: int, seed: int) -> Collection:
    """Cayley graphs of Z_a × Z_b: all that have up to half of the steps if those are few, and a sample otherwise."""
    steps = [(x, y) for x in range(a) for y in range(b) if (0, 0) < (x, y) <= (-x % a, -y % b)]
    generator_sets = [
        list(generators)
        for size in range(1, len(steps) // 2 + 1)
        for generators in islice(combinations(steps, size), _SAMPLE + 1)
    ]
    if len(generator_sets) > _SAMPLE:
        rng = np.random.default_rng([seed, a, b])
        generator_sets = [[steps[i] for i in rng.permutation(len(steps))[: rng.integers(2, 6)]] for _ in range(_SAMPLE)]
    return Collection.of(families.cayley([a, b], generators) for generators in generator_sets)


def _circulant(seed: int) -> Iterator[CandidateBatch]:
    return (CandidateBatch(n, _cayley_graphs, (n, 1, seed)) for n in count(5))


def _cayley(seed: int) -> Iterator[CandidateBatch]:
    return (
        CandidateBatch(n, _cayley_graphs, (n // b, b, seed)) for n in count(8) for b in range(2, n) if n % b**2 == 0
    )


def _regular_graphs(n: int, degree: int, seed: int) -> Collection:
    rng = np.random.default_rng([seed, n, degree])
    return Collection.of(families.random_regular(n, degree, rng) for _ in range(_SAMPLE // 2))


def _regular(seed: int) -> Iterator[CandidateBatch]:
    return (CandidateBatch(n, _regular_graphs, (n, d, seed)) for n in count(6) for d in (2, 3, 4) if n * d % 2 == 0)


HUNTED_FAMILIES: dict[str, Callable[[int], Iterator[CandidateBatch]]] = {
    "small": _small,
    "furer": lambda seed: _twisted(families.furer_pair, 0),
    "cfi": lambda seed: _twisted(families.cfi_pair, 4),
    "lifts": _lifts,
    "circulant": _circulant,
    "cayley": _cayley,
    "regular": _regular,
}
