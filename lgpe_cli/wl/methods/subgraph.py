"""The tests of subgraph networks, in which c(u, v) is the colour of v in the copy of the graph where u is marked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.encoding import diagonal, out_arcs
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.orbits import least_in_orbit
from lgpe_cli.support.compiled import kernel
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.colouring import Colouring, row_multisets
from lgpe_cli.wl.fingerprint import borrowed_hash
from lgpe_cli.wl.method import LARGE, Extent, Method, Problem, Reach, Test, Theorem, built_in
from lgpe_cli.wl.refine import Refinement, product_miss, words
from lgpe_cli.wl.types import atomic_types, link_types, node_types

_BYTES_PER_CELL = 100
_SYMMETRY_NODES = 40
"""Below this size BLISS costs more than it saves `i2-wl`."""


@dataclass(frozen=True)
class _Neighbours:
    """The links of graphs of one size: their kinds (b, n, n), and those of each node in compressed rows."""

    kinds: np.ndarray
    ptr: np.ndarray
    heads: np.ndarray

    @classmethod
    def of(cls, kinds: np.ndarray) -> "_Neighbours":
        ptr, heads = out_arcs(kinds)
        return cls(kinds, ptr, heads % kinds.shape[1])

    def sums(self, members: np.ndarray, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Σ weights[i, v, w] · x[i, w, :] over the neighbours w of v in the graph `members[i]`."""
        return _sums(self.ptr, self.heads, members, np.ascontiguousarray(weights), np.ascontiguousarray(x))


@dataclass(frozen=True)
class _Round:
    """The multisets that a round may add, each as a random image (b, n, n) for every pair (u, v)."""

    colours: np.ndarray
    count: int
    members: np.ndarray
    neighbours: _Neighbours
    rng: np.random.Generator

    def local(self) -> np.ndarray:
        """{{c(u, w) : w ∈ N(v)}}"""
        return self.neighbours.sums(self.members, self._of_links(), self._of_colours().mT).mT

    def local_in_roots(self) -> np.ndarray:
        """{{c(w, v) : w ∈ N(u)}}"""
        return self.neighbours.sums(self.members, self._of_links(), self._of_colours())

    def own_copy(self) -> np.ndarray:
        """c(v, v)"""
        return words(self.rng, self.count)[diagonal(self.colours)][:, None, :]

    def all_copies(self) -> np.ndarray:
        """{{c(w, v) : all w}}"""
        return self._of_colours().sum(axis=1, keepdims=True)

    def folklore_at_node(self) -> np.ndarray:
        """{{(c(u, w), c(w, v)) : w ∈ N[v]}}"""
        first, second = self._of_colours(), self._of_colours()
        return self.neighbours.sums(self.members, second.mT, first.mT).mT + first * diagonal(second)[:, None, :]

    def folklore_at_root(self) -> np.ndarray:
        """{{(c(u, w), c(w, v)) : w ∈ N[u]}}. The colours tell adjacency, so the two say as much as their union."""
        first, second = self._of_colours(), self._of_colours()
        return self.neighbours.sums(self.members, first, second) + diagonal(first)[:, :, None] * second

    def _of_colours(self) -> np.ndarray:
        return words(self.rng, self.count).take(self.colours)

    def _of_links(self) -> np.ndarray:
        kinds = self.neighbours.kinds[self.members]
        return words(self.rng, kinds.max() + 1).take(kinds)


Multiset = Callable[[_Round], np.ndarray]


def on_pairs(
    multisets: Sequence[Multiset], problem: Problem, from_adjacency: bool = False, pool_by_node: bool = False
) -> Refinement:
    """The readout is the multiset over u of the multisets over v, or with `pool_by_node` the other way round."""
    b, n = len(problem.graphs), problem.n
    neighbours = _Neighbours.of(link_types(problem.graphs))

    def as_stored(matrices: np.ndarray) -> np.ndarray:
        """A row of the colouring is pooled first. This is its own inverse."""
        return matrices.mT if pool_by_node else matrices

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        colours = as_stored(state.colours.reshape(-1, n, n))
        this_round = _Round(colours, state.count, state.members, neighbours, rng)
        return as_stored(reduce(np.add, (multiset(this_round) for multiset in multisets)))

    def locate(graph: int, cell: int) -> tuple[int, ...]:
        return divmod(cell, n)[::-1] if pool_by_node else divmod(cell, n)

    first = atomic_types(problem.graphs, problem.codes) if from_adjacency else _marked_copies(problem)
    colours, count = number(np.ascontiguousarray(as_stored(first)))
    rows = np.ones(b * n, np.int64)
    start = Colouring(colours.reshape(-1, n), count, np.arange(b), n * np.arange(b + 1), rows, rows.astype(bool))
    return Refinement(start, fingerprints, product_miss(2, n), locate, pair_colours=lambda _, own: as_stored(own))


@dataclass(frozen=True)
class _Copies:
    """The copies of one graph that `i2-wl` colours."""

    marks: np.ndarray
    """The two marked nodes of each. The first is a root: one node from each orbit."""
    weights: np.ndarray
    """The size of that orbit."""
    root_of: np.ndarray
    """Each node's root."""


def two_marks(problem: Problem) -> Refinement:
    """1-WL in a copy for each link uu′, with u and u′ marked apart; pooled by copy, and then by u.

    A node without links has one copy, in which it bears both marks.
    """
    b, n = len(problem.graphs), problem.n
    neighbours = _Neighbours.of(link_types(problem.graphs))
    groups = problem.generators(pays=n >= _SYMMETRY_NODES)
    copies = [_copies(neighbours.kinds[i], groups[i] if groups else None) for i in range(b)]
    ptr = pointers([len(own.marks) for own in copies])
    require_memory(problem.title, _BYTES_PER_CELL * n * ptr[-1], problem.memory)
    owner = np.repeat(np.arange(b), np.diff(ptr))
    first, second = np.concatenate([own.marks for own in copies]).T
    marked = _marked_copies(problem)
    colours, count = number(marked[owner, first], marked[owner, second])
    ends_pool = np.diff(owner * n + first, append=-1) != 0

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        of_colour, of_kind = words(rng, state.count), words(rng, neighbours.kinds.max() + 1)
        sums = np.empty(state.colours.shape, np.uint64)
        for i, graph in enumerate(state.members[:, None]):
            x = of_colour.take(state.colours[state.rows(i)].T)
            sums[state.rows(i)] = neighbours.sums(graph, of_kind.take(neighbours.kinds[graph]), x[None])[0].T
        return sums

    def locate(graph: int, cell: int) -> tuple[int, ...]:
        return (*copies[graph].marks[cell // n].tolist(), cell % n)

    def node_colours(graph: int, rows: np.ndarray) -> list[tuple[bytes, ...]]:
        pools: dict[int, list[bytes]] = {}
        for root, copy in zip(copies[graph].marks[:, 0].tolist(), row_multisets(rows), strict=True):
            pools.setdefault(root, []).append(copy)
        return [tuple(sorted(pools[root])) for root in copies[graph].root_of.tolist()]

    weights = np.concatenate([own.weights for own in copies])
    start = Colouring(colours, count, np.arange(b), ptr, weights, ends_pool)
    return Refinement(start, fingerprints, product_miss(2, n), locate, node_colours)


def _copies(kinds: np.ndarray, generators: np.ndarray | None) -> _Copies:
    root_of = np.arange(len(kinds)) if generators is None else least_in_orbit(generators)
    roots, sizes = np.unique(root_of, return_counts=True)
    seconds = kinds[roots] > 0
    isolated = np.flatnonzero(~seconds.any(axis=1))
    seconds[isolated, roots[isolated]] = True
    row, second = np.nonzero(seconds)
    return _Copies(np.column_stack([roots[row], second]), sizes[row], root_of)


def _marked_copies(problem: Problem) -> np.ndarray:
    """The first colour of v where u is marked: whether it is u, its type, and ψ(u, v)."""
    codes = problem.codes
    parts = [np.eye(problem.n, dtype=np.int32), node_types(problem.graphs, codes)[0][:, None, :]]
    if codes and codes.pairs is not None:
        parts.append(codes.pairs)
    return number(*parts)[0]


@kernel
def _sums(ptr: np.ndarray, heads: np.ndarray, members: np.ndarray, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    sums, n = np.zeros_like(x), x.shape[1]
    for i in range(len(members)):
        for v in range(n):
            row = sums[i, v]
            for link in range(ptr[members[i] * n + v], ptr[members[i] * n + v + 1]):
                weight, seen = weights[i, v, heads[link]], x[i, heads[link]]
                for j in range(len(row)):
                    row[j] += weight * seen[j]
    return sums


def _memory(test: Test, extent: Extent) -> float:
    return _BYTES_PER_CELL * extent.graphs * extent.nodes**2


_ZHANG = "Zhang et al. 2023"
_WALKS = "c(u,v) counts the weighted walks from u to v, and with c(v,v) a node sees its whole row"
_UNMARKED = "forgetting the marks leaves colour refinement"


def _method(
    name: str,
    formula: str,
    set_up: Callable[[Problem], Refinement],
    source: str,
    bounds: str,
    *theorems: Theorem,
    reach: Reach = Reach.COMPONENTS,
) -> Method:
    return built_in(
        name,
        formula,
        set_up,
        source=source,
        bounds=bounds,
        theorems=(Theorem("1-wl", name, _UNMARKED, directed=True), *theorems),
        reach=reach,
        memory=_memory,
        fingerprint=borrowed_hash,
        isomorphism_from=LARGE,
    )


METHODS = (
    _method(
        "swl-vs",
        "1-wl in the copy where u is marked: c(u,v) sees L = {{c(u,w) : w next to v}}; pooled over v, then u",
        partial(on_pairs, (_Round.local,)),
        _ZHANG,
        "NGNN over message passing, without resistances; DS-GNN with a node-based policy",
    ),
    _method(
        "swl-sv",
        "as swl-vs, but pooled over u, then v",
        partial(on_pairs, (_Round.local,), pool_by_node=True),
        _ZHANG,
        "the models of swl-vs with the pooling reversed",
        Theorem("swl-vs", "swl-sv", _ZHANG),
    ),
    _method(
        "pswl",
        "as swl-vs, and c(u,v) also sees c(v,v)",
        partial(on_pairs, (_Round.local, _Round.own_copy)),
        _ZHANG,
        "GNN-AK over message passing, without the context encoding",
        Theorem("swl-vs", "pswl", _ZHANG),
        Theorem("spd-wl", "pswl", _ZHANG),
        Theorem("rd-wl", "pswl", _ZHANG),
        *(Theorem(f"{name}-wl", "pswl", _WALKS) for name in ("eigenspaces", "adj-powers", "rrwp")),
    ),
    _method(
        "gswl",
        "as swl-vs, and c(u,v) also sees {{c(w,v) : all w}}",
        partial(on_pairs, (_Round.local, _Round.all_copies)),
        _ZHANG,
        "DSS-GNN and SUN with a node-based policy; GNN-AK over message passing, with the context encoding",
        Theorem("swl-sv", "gswl", _ZHANG),
        Theorem("pswl", "gswl", _ZHANG),
        reach=Reach.WHOLE_GRAPH,
    ),
    _method(
        "sswl",
        "as swl-vs, and c(u,v) also sees {{c(w,v) : w next to u}}",
        partial(on_pairs, (_Round.local, _Round.local_in_roots)),
        _ZHANG,
        "SSWL, SSWL+, Local 2-GNN",
        Theorem("gswl", "sswl", _ZHANG),
    ),
    _method(
        "lfwl",
        "c(u,v) starts from adjacency, and sees {{(c(u,w), c(w,v))}} over w in N[v]",
        partial(on_pairs, (_Round.folklore_at_node,), from_adjacency=True),
        _ZHANG,
        "Local 2-FGNN that takes the neighbours of v alone",
        Theorem("pswl", "lfwl", _ZHANG),
    ),
    _method(
        "slfwl",
        "as lfwl, over w in N[u] ∪ N[v]",
        partial(on_pairs, (_Round.folklore_at_node, _Round.folklore_at_root), from_adjacency=True),
        _ZHANG,
        "Local 2-FGNN",
        Theorem("sswl", "slfwl", _ZHANG),
        Theorem("lfwl", "slfwl", _ZHANG),
        Theorem("slfwl", "3-wl", _ZHANG),
    ),
    _method(
        "i2-wl",
        "1-wl with the two ends of an arc marked apart; pooled by arc, then by its tail",
        two_marks,
        "Huang et al. 2023",
        "I²-GNN without resistances or context pooling",
        Theorem("swl-vs", "i2-wl", "Huang et al. 2023"),
        Theorem("i2-wl", "3-lwl", "two places of a triple hold the marks, and the third runs colour refinement"),
        reach=Reach.WHOLE_GRAPH,
    ),
)
