"""A structure is cells, their first colours, and relations between them. One kernel refines any of them.

The built-in tests make theirs from a `Skeleton`: the types of a graph's nodes, and its links with their kinds.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from lgpe_cli.arithmetic.modular import Field, add, multiply
from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import groups, pointers
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.compiled import kernel
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.colouring import MERSENNE, Colouring
from lgpe_cli.wl.method import Extent, Problem, Test
from lgpe_cli.wl.refine import Refinement, words
from lgpe_cli.wl.types import link_list, node_types

BYTES_PER_CELL = 96
"""Colours, fingerprints and the table that numbers them."""
BYTES_PER_ENTRY = 12
"""An entry of a relation, with the copies that are made while it is built."""
_RESIDUE_BITS = 60


@dataclass(frozen=True)
class Relation:
    """By a row (target, source₁, …, sourceᵣ), the target sees the colours of the sources together.

    A cell sees one multiset for each `name`. `labels` has a row of codes for each row, which are seen with it.
    """

    name: Hashable
    rows: np.ndarray
    labels: np.ndarray | None = None


@dataclass(frozen=True)
class Spans:
    """By a row (target, start, stop), the target sees each cell from start to stop − 1, at the cost of one."""

    name: Hashable
    rows: np.ndarray


@dataclass(frozen=True)
class Structure:
    """What a test makes of one graph. A first colour is a row of codes, and all codes compare across graphs."""

    first_colours: np.ndarray
    relations: Sequence[Relation | Spans]
    locate: Callable[[int], tuple[int, ...] | str]
    """The nodes of a cell, or else its name."""
    owners: np.ndarray | None = None
    """For each of the first cells its node, or −1. A node's colour is the multiset of the colours that it owns."""
    pair_cells: np.ndarray | None = None
    """The cell that holds each ordered pair's colour, (n, n)."""


def refine_structures(structures: Sequence[Structure], noun: str) -> Refinement:
    """A row adds to its target the product of a random residue for its relation, for each label and for each source."""
    relations = [relation for structure in structures for relation in structure.relations]
    names = {name: i for i, name in enumerate(dict.fromkeys(relation.name for relation in relations))}
    sources = max((relation.rows.shape[1] - 1 for relation in relations), default=0)
    labels = [r.labels for r in relations if isinstance(r, Relation) and r.labels is not None and r.labels.size]
    label_codes = max((int(own.max()) + 1 for own in labels), default=0)
    label_places = max((own.shape[1] for own in labels), default=0)

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        of_name = _residues(rng, len(names))
        of_colour = _residues(rng, state.count, sources)
        of_label = _residues(rng, label_codes, label_places)
        colours, sums = state.colours.ravel(), np.zeros(len(state.colours), np.int64)
        for i, graph in enumerate(state.members):
            cells = state.rows(i)
            for relation in structures[graph].relations:
                _add(relation, of_name[names[relation.name]], of_label, of_colour, colours[cells], sums[cells])
        return sums.view(np.uint64)

    def node_colours(graph: int, colours: np.ndarray) -> list[Hashable]:
        owners = structures[graph].owners
        assert owners is not None
        owned = np.flatnonzero(owners >= 0)
        return [tuple(sorted(colours[owned[cells], 0].tolist())) for cells in groups(owners[owned])]

    def pair_colours(graph: int, colours: np.ndarray) -> np.ndarray:
        return colours.ravel()[structures[graph].pair_cells]

    first, count = number(*np.concatenate([structure.first_colours for structure in structures]).T)
    ptr = pointers([len(structure.first_colours) for structure in structures])
    return Refinement(
        Colouring(first.reshape(-1, 1), count, np.arange(len(structures)), ptr, np.ones(len(first), np.int64)),
        fingerprints,
        (1 + label_places + sources) / 2**_RESIDUE_BITS,  # The degree of the polynomial, by Schwartz and Zippel.
        lambda graph, cell: structures[graph].locate(cell),
        node_colours if all(structure.owners is not None for structure in structures) else None,
        pair_colours if all(structure.pair_cells is not None for structure in structures) else None,
        noun,
    )


def rows_of(*columns: np.ndarray) -> np.ndarray:
    """The rows of a relation, from arrays that broadcast together."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.int32).reshape(-1, len(columns))


def _residues(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return (words(rng, *shape) >> np.uint64(64 - _RESIDUE_BITS)).view(np.int64)


def _add(
    relation: Relation | Spans,
    of_name: int,
    of_label: np.ndarray,
    of_colour: np.ndarray,
    colours: np.ndarray,
    sums: np.ndarray,
) -> None:
    if isinstance(relation, Spans):
        _add_spans(relation.rows, of_name, of_colour, colours, sums, MERSENNE)
    else:
        labels = np.empty((0, 0), np.int32) if relation.labels is None else relation.labels
        _add_products(relation.rows, labels, of_name, of_label, of_colour, colours, sums, MERSENNE)


@kernel
def _add_products(
    rows: np.ndarray,
    labels: np.ndarray,
    of_name: int,
    of_label: np.ndarray,
    of_colour: np.ndarray,
    colours: np.ndarray,
    sums: np.ndarray,
    f: Field,
) -> None:
    for row in range(len(rows)):
        product = of_name
        for place in range(labels.shape[1]):
            product = multiply(product, of_label[labels[row, place], place], f)
        for place in range(rows.shape[1] - 1):
            product = multiply(product, of_colour[colours[rows[row, place + 1]], place], f)
        sums[rows[row, 0]] = add(sums[rows[row, 0]], product, f)


@kernel
def _add_spans(
    rows: np.ndarray, of_name: int, of_colour: np.ndarray, colours: np.ndarray, sums: np.ndarray, f: Field
) -> None:
    before = np.zeros(len(colours) + 1, np.int64)
    for cell in range(len(colours)):
        before[cell + 1] = add(before[cell], multiply(of_name, of_colour[colours[cell], 0], f), f)
    for row in range(len(rows)):
        target, start, stop = rows[row, 0], rows[row, 1], rows[row, 2]
        sums[target] = add(sums[target], add(before[stop], f[0] - before[start], f), f)


@dataclass(frozen=True)
class Skeleton:
    """The links are sorted, and go both ways along each edge or arc. Types and kinds compare across graphs."""

    graph: Graph
    types: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    kinds: np.ndarray
    """The edge's label, and in a directed graph which way it points."""
    labelled: bool
    """Whether any of the graphs has links of several kinds."""

    @property
    def ptr(self) -> np.ndarray:
        """Where each node's links start."""
        return pointers(np.bincount(self.tails, minlength=self.graph.n))

    def link(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The numbers of the links from u to v."""
        n = np.int64(self.graph.n)
        return np.searchsorted(self.tails * n + self.heads, u * n + v)


def skeletons(problem: Problem) -> list[Skeleton]:
    graphs, n = problem.graphs, problem.n
    types = node_types(graphs, problem.codes)[0]
    u, v, kinds = link_list(graphs)
    order = np.lexsort((v, u))
    u, v, kinds = u[order], v[order], kinds[order]
    starts = np.searchsorted(u, graphs.node_ptr)
    labelled = bool(kinds.any())
    found = []
    for i, g in enumerate(graphs):
        own = slice(starts[i], starts[i + 1])
        found.append(Skeleton(g, types[i], u[own] % n, v[own] % n, kinds[own], labelled))
    return found


def refine_cells(build: Callable[[Skeleton, int, float], Structure], noun: str, problem: Problem) -> Refinement:
    """Refine the structure that `build` makes of each skeleton, given the test's number and a share of the memory."""
    share = problem.memory / len(problem.graphs)
    structures = [build(skeleton, problem.test.number, share) for skeleton in skeletons(problem)]
    require_memory(problem.title, BYTES_PER_CELL * sum(len(one.first_colours) for one in structures), problem.memory)
    return refine_structures(structures, noun)


def least_memory(test: Test, extent: Extent) -> float:
    """For a cell on each node and each link."""
    return BYTES_PER_CELL * (extent.graphs * extent.nodes + 2 * extent.edges)
