"""Isomorphism and automorphisms: twins are collapsed, and BLISS does the rest. All respect direction and labels."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lgpe_cli.graphs import bliss
from lgpe_cli.graphs.bliss import Coloured, to_igraph
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph, label_codes
from lgpe_cli.graphs.twins import Collapse, collapse_twins
from lgpe_cli.support.errors import require_memory

_SHUFFLES = 2
"""A swap and a cycle generate all permutations of a class, but their short products are far from random."""


@dataclass(frozen=True)
class GroupOrder:
    """The number of automorphisms: `rest`, times k! for each class of k twins. `twins` counts the classes by k."""

    rest: int
    twins: Counter[int]

    def __int__(self) -> int:
        return self.rest * math.prod(math.factorial(k) ** classes for k, classes in self.twins.items())

    def __str__(self) -> str:
        """The product, unevaluated, such as `2 * 3!^500 * 40000!`."""
        factors = [f"{k}!" if classes == 1 else f"{k}!^{classes}" for k, classes in sorted(self.twins.items())]
        return " * ".join(factors if factors and self.rest == 1 else [str(self.rest), *factors])

    def log10(self) -> float:
        from_twins = sum(classes * math.lgamma(k + 1) for k, classes in self.twins.items())
        return math.log10(self.rest) + from_twins / math.log(10)


def automorphism_generators(g: Graph) -> np.ndarray:
    """Generators of the automorphism group, one permutation a row."""
    (coloured,) = _coloured(Collection.of([g]))
    rounds, rest = collapse_twins(coloured)
    generators = bliss.generators(rest)
    for collapse in reversed(rounds):
        generators = _before_collapse(generators, collapse)
    return generators


def group_order(g: Graph) -> GroupOrder:
    (coloured,) = _coloured(Collection.of([g]))
    rounds, rest = collapse_twins(coloured)
    twins = Counter(size for collapse in rounds for size in collapse.sizes[collapse.sizes > 1].tolist())
    return GroupOrder(bliss.count(rest), twins)


def orbit_representatives(generators: np.ndarray) -> np.ndarray:
    """The first node of each orbit."""
    n = generators.shape[1]
    rows, moved = np.nonzero(generators != np.arange(n))
    moves = to_igraph(n, np.column_stack([moved, generators[rows, moved]]))
    return np.unique(moves.connected_components().membership, return_index=True)[1]


def canonical_form(g: Graph, colours: np.ndarray) -> bytes:
    """Equal exactly for isomorphic graphs, with these integer colours of the nodes in place of any labels."""
    return bytes([g.directed]) + _canonical_form(Coloured(g.edges, g.directed, np.asarray(colours, np.int64)))


def isomorphism_classes(graphs: Collection) -> np.ndarray:
    """A number for each graph, equal exactly for isomorphic ones."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(_canonical_form(g), len(seen)) for g in _coloured(graphs)], np.int64)


def isomorphic(g: Graph, h: Graph) -> bool:
    return g.n == h.n and (g.digest() == h.digest() or bool(isomorphism_classes(Collection.of([g, h]))[1] == 0))


def has_induced(g: Graph, pattern: Graph) -> bool:
    """Whether some nodes of an undirected graph induce `pattern`. Labels play no part."""
    large, small = (to_igraph(x.n, x.edges) for x in (g, pattern))
    return pattern.n <= g.n and large.subisomorphic_lad(small, induced=True)


def _coloured(graphs: Collection) -> Iterator[Coloured]:
    """Labels are numbered across the collection. Beside a directed graph, an undirected edge is two arcs."""
    directed = bool(graphs.directed.any())
    node_codes = graphs.node_codes()
    edge_codes = label_codes(graphs.edge_labels, len(graphs.edges))
    for i, g in enumerate(graphs):
        edges = g.arcs() if directed else g.edges
        colours = node_codes[graphs.node_ptr[i] : graphs.node_ptr[i + 1]]
        edge_colours = None
        if graphs.edge_labels is not None:
            edge_colours = np.resize(edge_codes[graphs.edge_ptr[i] : graphs.edge_ptr[i + 1]], len(edges))
        yield Coloured(edges, directed, colours, edge_colours)


def _canonical_form(g: Coloured) -> bytes:
    """The legends, which say what the colours of the last quotient stand for, and then its own form."""
    rounds, rest = collapse_twins(g)
    lengths = np.array([len(rounds), *(len(collapse.legend) for collapse in rounds)], np.int64)
    legends = [collapse.legend.astype(np.int64).tobytes() for collapse in rounds]
    return b"".join([lengths.tobytes(), *legends, bliss.canonical_form(rest)])


def _before_collapse(generators: np.ndarray, collapse: Collapse) -> np.ndarray:
    """From generators for the quotient, those for the graph: the same, lifted, and permutations within classes.

    One class of each orbit is enough, since the lifted generators carry its permutations to the others.
    """
    n = len(collapse.classes)
    members = np.argsort(collapse.classes, kind="stable")
    starts = pointers(collapse.sizes)
    chosen = [c for c in orbit_representatives(generators).tolist() if collapse.sizes[c] > 1]
    rng = np.random.default_rng(0)
    classes = (members[starts[c] : starts[c + 1]] for c in chosen)
    moves = [(twins, images) for twins in classes for images in _permutations(twins, rng)]

    shape = (len(generators) + len(moves), n)
    require_memory("listing the automorphisms", np.int32().itemsize * math.prod(shape))
    lifted = np.empty(shape, np.int32)
    place_in_class = np.argsort(members) - starts[collapse.classes]
    for row, generator in zip(lifted, generators, strict=False):
        row[:] = members[starts[generator[collapse.classes]] + place_in_class]
    for row, (twins, images) in zip(lifted[len(generators) :], moves, strict=True):
        row[:] = np.arange(n)
        row[twins] = images
    return lifted


def _permutations(twins: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Rearrangements that generate all."""
    yield np.roll(twins, 1)
    if len(twins) > 2:
        yield np.concatenate([twins[1::-1], twins[2:]])
    if len(twins) > 3:
        yield from (rng.permutation(twins) for _ in range(_SHUFFLES))
