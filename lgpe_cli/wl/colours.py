"""The colours that a test gives to nodes, pairs of nodes and links, comparable between graphs of any sizes.

A test that reaches the whole graph runs on one size at a time. The others run on the disjoint union, or on graphs that
are padded to one size with isolated nodes.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import zip_longest

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order, renumbered
from lgpe_cli.encodings.any_size import FlatCodes, flat_codes
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.graphs.orbits import unordered
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.support.errors import InputError, require_memory, unknown
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colouring import row_multisets
from lgpe_cli.wl.links.methods import on_links
from lgpe_cli.wl.method import Extent, LinkProblem, Problem, Reach, Settings, Test
from lgpe_cli.wl.refine import Refined, Stop, wanted_rounds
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
    LINK = "link"

    @classmethod
    def parse(cls, name: str, valid: Sequence["Level"]) -> "Level":
        if name.lower() not in valid:
            raise unknown("level", name, valid)
        return cls(name.lower())

    @property
    def arity(self) -> int:
        """How many nodes name an item of this level."""
        return min(list(Level).index(self), 2)

    def items(self, graphs: Collection) -> np.ndarray:
        """How many items each graph has. Links come from a list instead."""
        return graphs.sizes**self.arity


@dataclass(frozen=True)
class Colours:
    """A colour for each listed link; or for each node, or each ordered pair row by row, of each graph in turn.

    They count from 0 in order of appearance.
    """

    numbers: np.ndarray
    numeric: bool = False
    doubtful: bool = False
    """Whether the colours change with the tolerance for floating-point noise."""
    confirmed: np.ndarray | None = None
    """For a model's ceiling, the coarser colours that random weights separate in floats too."""
    note: str = ""
    """For a model, the graphs on which it fails, or why it leaves the colours in doubt."""
    failed_graphs: tuple[int, ...] = ()
    """For a model, the graphs on which it raises or is not finite. The numbers of their items mean nothing."""
    without_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a model on typed graphs, the nodes of each type that it returns no rows for. Their numbers mean nothing."""

    def require_rows_for(self, nodes: np.ndarray | None = None) -> None:
        """For these nodes, or for all."""
        for node_type, members in self.without_rows.items():
            if nodes is None or np.isin(members, nodes).any():
                cause = f"nodes of the type {node_type} are items, and the model returns no rows for them"
                way_out = f"return a dictionary by type, as {option('call')} can, or list others in {option('items')}"
                raise NoColours(f"{cause}; {way_out}")


@dataclass(frozen=True)
class _Wanted:
    """Which colours are asked for, and how the test is to run."""

    test: Test
    level: Level
    links: np.ndarray | None
    settings: Settings
    rng: np.random.Generator
    stop: Stop


def stable_colours(
    test: Test, graphs: Collection, level: Level, settings: Settings, links: np.ndarray | None = None
) -> Colours:
    """Under a test on pairs, a node u has the colour {{c(u, v) : v}}, and a link uv has {{c(u, v), c(v, u)}}.

    Under a test on nodes a link has {{c(u), c(v)}}. Each row of `links` is a graph and two of its nodes.
    """
    if not test.method.model or not graphs.node_ptr[-1]:
        return next(_colours(test, graphs, level, settings, links, Stop.WHEN_STABLE))
    if level is Level.PAIR:
        raise NoColours(f"{test.name} is a model, which gives no colours to pairs of nodes")
    model, settings = test.method.model, settings.with_memory()
    test.require_meaning(bool(graphs.directed.any()))
    found = model.node_classes(graphs, settings) if links is None else model.link_classes(graphs, links, settings)
    return Colours(
        found.classes,
        found.numeric,
        found.doubtful,
        found.confirmed,
        found.note,
        found.failed_graphs,
        found.without_rows,
    )


def colours_by_round(
    test: Test, graphs: Collection, level: Level, settings: Settings, links: np.ndarray | None = None
) -> Iterator[Colours]:
    """From one run, what `stable_colours` gives with 0 rounds, with 1, and so on. The last holds from there on."""
    return _colours(test, graphs, level, settings, links, Stop.AT_START)


def nodes_in_union(graphs: Collection, items: np.ndarray) -> np.ndarray:
    """From rows of a graph and some of its nodes, those nodes as numbered through all graphs."""
    return graphs.node_ptr[items[:, :1]] + items[:, 1:]


def in_step(*series: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Like `zip`, but a series that has ended keeps its last value."""
    latest: list[np.ndarray] = []
    for values in zip_longest(*series):
        latest = [latest[i] if value is None else value for i, value in enumerate(values)]
        yield latest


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


def _colours(
    test: Test, graphs: Collection, level: Level, settings: Settings, links: np.ndarray | None, stop: Stop
) -> Iterator[Colours]:
    if level is not Level.LINK or not test.method.links:
        test.require_meaning(bool(graphs.directed.any()))
    if not graphs.node_ptr[-1]:
        yield Colours(np.zeros(0, np.int32))
        return
    settings = settings.with_memory()
    items = level.items(graphs).sum() if links is None else len(links)
    require_memory(f"a colour for each {level}", _BYTES_PER_ITEM * float(items), settings.memory)
    wanted = _Wanted(test, level, links, settings, np.random.default_rng(settings.seed), stop)
    stack = test.computed_stack
    codes = flat_codes(stack, graphs, wanted.rng, settings.memory) if stack else [None]
    rounded = roundings(graphs) if has_reals(graphs) else None
    series = [_numbers(wanted, rounded.coarse if rounded else graphs, codes[0])]
    if len(codes) > 1 or (rounded and not rounded.agree):
        series.append(_numbers(wanted, rounded.fine if rounded else graphs, codes[-1]))
    for found in in_step(*series):
        yield Colours(found[0], rounded is not None or len(codes) > 1, not np.array_equal(found[0], found[-1]))


def _numbers(wanted: _Wanted, graphs: Collection, codes: FlatCodes | None) -> Iterator[np.ndarray]:
    """The colours at the last round, or at each."""
    test, settings, links = wanted.test, wanted.settings, wanted.links
    if links is not None and (of_links := on_links(test)):
        problem = _link_problem(wanted, links, graphs, codes)
        yield from map(renumbered, of_links(problem))
    elif test.method.reach is Reach.ONE_COMPONENT:
        if links is not None:
            wanted = replace(wanted, links=np.column_stack([0 * links[:, 0], nodes_in_union(graphs, links)]))
        yield from _of_batch(wanted, _as_one(graphs), codes)
    elif (
        test.method.reach is Reach.COMPONENTS
        or settings.rounds == 0
        or not test.method.counts_nodes
        or not np.ptp(graphs.sizes)
    ):
        yield from _of_batch(wanted, graphs, codes)
    else:
        if wanted.stop is Stop.AT_START:
            yield from _of_batch(replace(wanted, settings=replace(settings, rounds=0)), graphs, codes)
        yield from _size_by_size(wanted, graphs, codes)


def _size_by_size(wanted: _Wanted, graphs: Collection, codes: FlatCodes | None) -> Iterator[np.ndarray]:
    """From the first round on, in which each colour tells the number of nodes."""
    links = wanted.links
    owners = np.repeat(np.arange(len(graphs)), wanted.level.items(graphs)) if links is None else links[:, 0]
    places = groups(graphs.sizes[owners])
    series = []
    for place in places:
        same, owner = np.unique(owners[place], return_inverse=True)
        own = wanted if links is None else replace(wanted, links=np.column_stack([owner, links[place, 1:]]))
        found = list(_of_batch(own, graphs.take(same), codes and codes.take(graphs.sizes, same)))
        series.append(found[1:] or found)
    for each_size in in_step(*series):
        numbers, count = np.empty(len(owners), np.int64), 0
        for place, colours in zip(places, each_size, strict=True):
            numbers[place] = count + colours
            count += int(colours.max()) + 1
        yield renumbered(numbers)


def _of_batch(wanted: _Wanted, graphs: Collection, codes: FlatCodes | None) -> Iterator[np.ndarray]:
    test, settings, sizes = wanted.test, wanted.settings, graphs.sizes
    if test.method.cost.memory:
        what = f"{test.name} on {len(graphs):,} graphs of up to {sizes.max():,} nodes"
        require_memory(what, test.method.cost.memory(test, Extent.of(graphs)), settings.memory)
    transformed = Transformed.unchanged(_padded(graphs) if test.method.counts_nodes else graphs)
    padded_codes = _padded_codes(test, codes, sizes) if codes else None
    done = solve(Problem(test, transformed, padded_codes, settings, wanted.rng, wanted.stop))
    each = wanted_rounds(done, wanted.rng, settings.rounds, wanted.stop)
    series = (_read(wanted, graphs, found) for found in each)
    # A run that has only one result gives up its memory before the next run starts.
    return series if wanted.stop is Stop.AT_START else iter(list(series))


def _link_problem(wanted: _Wanted, links: np.ndarray, graphs: Collection, codes: FlatCodes | None) -> LinkProblem:
    union = _as_one(graphs)
    return LinkProblem(
        wanted.test,
        Transformed.unchanged(union),
        _padded_codes(wanted.test, codes, union.sizes) if codes else None,
        wanted.settings,
        wanted.rng,
        wanted.stop,
        links=nodes_in_union(graphs, links),
        sizes=graphs.sizes[links[:, 0]],
    )


def _read(wanted: _Wanted, graphs: Collection, done: Refined) -> np.ndarray:
    test, links = wanted.test, wanted.links
    real = [(graph, n) for graph, n in enumerate(graphs.sizes.tolist()) if n]
    if wanted.level is Level.PAIR:
        return renumbered(np.concatenate([_of_pairs(test, done, graph, n).ravel() for graph, n in real]))
    if links is not None and _is_on_pairs(test, done):
        ends = np.empty((len(links), 2), np.int64)
        for own in groups(links[:, 0]):
            graph, (u, v) = int(links[own[0], 0]), links[own, 1:].T
            pairs = _of_pairs(test, done, graph, int(graphs.sizes[graph]))
            ends[own, 0], ends[own, 1] = pairs[u, v], pairs[v, u]
        return renumbered(unordered(ends))
    nodes = in_order(colour for graph, n in real for colour in _of_nodes(test, done, graph, n))
    return nodes if links is None else renumbered(unordered(nodes[nodes_in_union(graphs, links)]))


def _is_on_pairs(test: Test, done: Refined) -> bool:
    """A bare absolute encoding has cells for pairs only to count the labels of the edges."""
    is_bare_absolute = test.method.name == "ψ" and test.stack is not None and test.stack.absolute
    return bool(done.refinement and done.refinement.pair_colours) and not is_bare_absolute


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
    if len(graphs) == 1:
        return graphs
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
