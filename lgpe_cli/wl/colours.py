"""The colours that a test gives to nodes and to pairs of nodes, comparable between graphs of any sizes.

A test that reaches the whole graph runs on one size at a time. The others run on the disjoint union, or on graphs that
are padded to one size with isolated nodes.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, renumbered
from lgpe_cli.encodings.any_size import FlatCodes, flat_codes
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection, groups, pointers, ranges
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.support.errors import InputError, require_memory, unknown
from lgpe_cli.wl.colouring import row_multisets
from lgpe_cli.wl.method import Extent, Problem, Reach, Settings, Test
from lgpe_cli.wl.refine import Refined, Stop
from lgpe_cli.wl.run import solve
from lgpe_cli.wl.transformed import Transformed

_BYTES_PER_ITEM = 100
_PADDING = "a node that only pads"


class NoColours(InputError):
    """A test was asked for colours of a kind that it does not have."""


class Level(StrEnum):
    GRAPH = "graph"
    NODE = "node"
    PAIR = "pair"

    @classmethod
    def parse(cls, name: str, valid: Sequence["Level"]) -> "Level":
        if name.lower() not in valid:
            raise unknown("level", name, valid)
        return cls(name.lower())

    @property
    def arity(self) -> int:
        """How many nodes name an item of this level."""
        return list(Level).index(self)

    def items(self, graphs: Collection) -> np.ndarray:
        """How many items each graph has."""
        return graphs.sizes**self.arity


@dataclass(frozen=True)
class Colours:
    """A colour for each node, or each ordered pair row by row, of each graph in turn; from 0 in order of appearance."""

    numbers: np.ndarray
    numeric: bool = False
    doubtful: bool = False
    """Whether the colours change with the tolerance for floating-point noise."""
    confirmed: np.ndarray | None = None
    """For a model's ceiling, the coarser colours that random weights separate in floats too."""
    note: str = ""
    """For a model, the graphs on which it fails, or why it leaves the colours in doubt."""


def stable_colours(test: Test, graphs: Collection, level: Level, settings: Settings) -> Colours:
    """Under a test on pairs, the colour of a node u is {{c(u, v) : v}}."""
    test.require_meaning(bool(graphs.directed.any()))
    if not graphs.node_ptr[-1]:
        return Colours(np.zeros(0, np.int32))
    settings = settings.with_memory()
    if test.method.model:
        if level is not Level.NODE:
            raise NoColours(f"{test.name} is a model, which gives no colours to pairs of nodes")
        found = test.method.model.node_classes(graphs, settings)
        return Colours(found.classes, found.numeric, found.doubtful, found.confirmed, found.note)
    require_memory(f"a colour for each {level}", _BYTES_PER_ITEM * float(level.items(graphs).sum()), settings.memory)
    rng = np.random.default_rng(settings.seed)
    stack = test.computed_stack
    codes = flat_codes(stack, graphs, rng, settings.memory) if stack else [None]
    rounded = roundings(graphs) if has_reals(graphs) else None
    numbers = _numbers(test, rounded.coarse if rounded else graphs, codes[0], level, settings, rng)
    numeric = rounded is not None or len(codes) > 1
    if len(codes) == 1 and (rounded is None or rounded.agree):
        return Colours(numbers, numeric)
    finer = _numbers(test, rounded.fine if rounded else graphs, codes[-1], level, settings, rng)
    return Colours(numbers, numeric, doubtful=not np.array_equal(numbers, finer))


def stable_node_colours(test: Test, graphs: Collection, settings: Settings) -> list[np.ndarray]:
    """The colours of each graph's nodes.

    >>> from lgpe_cli.graphs.families import cycle, path
    >>> from lgpe_cli.wl.tests import wl
    >>> [own.tolist() for own in stable_node_colours(wl(1), Collection.of([cycle(3), cycle(4), path(3)]), Settings())]
    [[0, 0, 0], [0, 0, 0, 0], [1, 2, 1]]
    """
    return np.split(stable_colours(test, graphs, Level.NODE, settings).numbers, graphs.node_ptr[1:-1])


def pair_colours(done: Refined, graphs: np.ndarray) -> np.ndarray:
    """The final colours (b, n, n) of the pairs of some graphs of one size, given by their numbers."""
    assert done.refinement and done.refinement.pair_colours
    return np.stack([done.refinement.pair_colours(graph, _cells(done, graph)) for graph in graphs.tolist()])


def _numbers(
    test: Test, graphs: Collection, codes: FlatCodes | None, level: Level, settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    method = test.method
    if method.reach is Reach.ONE_COMPONENT:
        return _of_batch(test, _as_one(graphs), codes, level, settings, rng)
    if method.reach is Reach.COMPONENTS or settings.rounds == 0 or not method.counts_nodes:
        return _of_batch(test, graphs, codes, level, settings, rng)
    ptr = pointers(level.items(graphs))
    numbers, count = np.empty(ptr[-1], np.int64), 0
    for same in groups(graphs.sizes):
        if graphs.sizes[same[0]]:
            own = _of_batch(test, graphs.take(same), codes and codes.take(graphs.sizes, same), level, settings, rng)
            numbers[ranges(ptr, same)[1]] = count + own
            count += int(own.max()) + 1
    return renumbered(numbers)


def _of_batch(
    test: Test, graphs: Collection, codes: FlatCodes | None, level: Level, settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    sizes = graphs.sizes
    if test.method.cost.memory:
        what = f"{test.name} on {len(graphs):,} graphs of up to {sizes.max():,} nodes"
        require_memory(what, test.method.cost.memory(test, Extent.of(graphs)), settings.memory)
    transformed = Transformed.unchanged(_padded(graphs) if test.method.counts_nodes else graphs)
    padded_codes = _padded_codes(test, codes, sizes) if codes else None
    done = solve(Problem(test, transformed, padded_codes, settings, rng, Stop.WHEN_STABLE))
    real = [(graph, n) for graph, n in enumerate(sizes.tolist()) if n]
    if level is Level.NODE:
        return in_order(colour for graph, n in real for colour in _of_nodes(test, done, graph, n))
    return renumbered(np.concatenate([_of_pairs(test, done, graph, n).ravel() for graph, n in real]))


def _of_nodes(test: Test, done: Refined, graph: int, n: int) -> Sequence[Hashable]:
    if done.refinement and done.refinement.node_colours:
        return done.refinement.node_colours(graph, _cells(done, graph))[:n]
    if done.refinement and done.refinement.pair_colours:
        return row_multisets(_of_pairs(test, done, graph, n))
    raise NoColours(f"{test.name} gives no colours to nodes; a rule needs a cell v for each node")


def _of_pairs(test: Test, done: Refined, graph: int, n: int) -> np.ndarray:
    if done.refinement and done.refinement.pair_colours:
        return done.refinement.pair_colours(graph, _cells(done, graph))[:n, :n]
    raise NoColours(f"{test.name} gives no colours to pairs of nodes; use a test on pairs, such as adj-2wl or 3-wl")


def _cells(done: Refined, graph: int) -> np.ndarray:
    assert done.last
    return done.last.colours[done.last.rows(int(np.searchsorted(done.last.members, graph)))]


def _as_one(graphs: Collection) -> Collection:
    """The disjoint union, in which an undirected edge is two arcs if any graph is directed."""
    directed = bool(graphs.directed.any())
    return Collection.of([disjoint_union([g.as_directed() if directed else g for g in graphs])])


def _padded(graphs: Collection) -> Collection:
    real = _real_nodes(graphs.sizes)
    if real.all():
        return graphs
    labels = np.full(real.shape, _PADDING, object)
    labels[real] = graphs.node_codes()
    return replace(graphs, node_ptr=real.shape[1] * np.arange(len(graphs) + 1), node_labels=labels.ravel(), names=None)


def _padded_codes(test: Test, codes: FlatCodes, sizes: np.ndarray) -> Codes:
    assert test.computed_stack
    real = _real_nodes(sizes)
    nodes = np.zeros(real.shape, np.int32)
    nodes[real] = codes.nodes
    pairs = None
    if codes.pairs is not None:
        pairs = np.zeros((*real.shape, real.shape[1]), np.int32)
        pairs[real[:, :, None] & real[:, None, :]] = codes.pairs
    return Codes(nodes, pairs, has_nodes=any(member.absolute for member in test.computed_stack.members))


def _real_nodes(sizes: np.ndarray) -> np.ndarray:
    return np.arange(sizes.max()) < sizes[:, None]
