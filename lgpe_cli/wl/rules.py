"""A user's rule: a function that yields each cell of a graph, its first colour, and the multisets that it sees."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, excerpt, require_memory
from lgpe_cli.support.usercode import UserCode, running_user_code
from lgpe_cli.wl.method import About, Code, Method, Problem
from lgpe_cli.wl.refine import Refined, Stop, refine
from lgpe_cli.wl.structure import BYTES_PER_CELL, BYTES_PER_ENTRY, Relation, Structure, refine_structures, rows_of

_MOST_RELABELLINGS = 8
_CHECKED_ENTRIES = 40_000
"""On small graphs one relabelling is often a symmetry, so they get several, with up to this many entries in all."""
_BYTES_PER_LISTED_CELL = 400
_BYTES_PER_LISTED_MEMBER = 250
"""While a graph's cells and members are still Python objects."""
_CELLS_BETWEEN_CHECKS = 256
_FORM = "yield cell, first colour, multiset, multiset, …"


def rule_method(name: str, code: UserCode | Callable[..., Any]) -> Method:
    if not re.fullmatch(r"[A-Za-z_][\w-]*", name):
        raise InputError(f"{name!r} cannot name a rule: it is not a plain word")
    digest = code.digest if isinstance(code, UserCode) else str(id(code))
    return Method(name, About("a user's rule"), partial(_run, code), code=Code(digest, isinstance(code, UserCode)))


def _run(code: UserCode | Callable[..., Any], problem: Problem) -> Refined:
    """Refine the graphs beside relabellings of themselves, which must stay in their classes."""
    builder = _Builder(problem.test.name, code, problem.memory)
    graphs, rounds = list(problem.graphs), problem.settings.rounds
    structures = [builder.structure(g) for g in graphs]
    relabellings = int(np.clip(_CHECKED_ENTRIES // max(builder.entries, 1), 1, _MOST_RELABELLINGS))
    copies = [builder.structure(g.shuffled(problem.rng)) for _ in range(relabellings) for g in graphs]
    checked = refine(refine_structures(structures + copies, "cell"), problem.rng, rounds)
    classes = checked.classes.reshape(-1, len(graphs))
    if len(odd := np.flatnonzero((classes != classes[0]).any(axis=0))):
        raise InputError(
            f"rule {problem.test.name} tells a graph of {graphs[odd[0]].n} nodes from its own relabelling; "
            "its cells and colours must not depend on the numbers or the order of the nodes"
        )
    if problem.stop is Stop.WHEN_APART:
        return Refined(classes[0], checked.round)
    return refine(refine_structures(structures, "cell"), problem.rng, rounds, problem.stop)


@dataclass
class _Place:
    """The multisets that stand at one place in the cells' lists: whose they are, their sizes, and their members."""

    targets: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    members: list[Any] = field(default_factory=list)


@dataclass
class _Listing:
    """What a rule yielded for one graph."""

    cells: list[Any] = field(default_factory=list)
    colours: list[Any] = field(default_factory=list)
    multisets: list[int] = field(default_factory=list)
    places: list[_Place] = field(default_factory=list)


@dataclass
class _Builder:
    """Turns what a rule yields into structures, with one table of first colours and one budget of memory."""

    name: str
    code: UserCode | Callable[..., Any]
    memory: float
    colour_codes: dict[Hashable, int] = field(default_factory=dict)
    cells: int = 0
    entries: int = 0

    def structure(self, g: Graph) -> Structure:
        listing = self._ask(g)
        try:
            index = {cell: i for i, cell in enumerate(listing.cells)}
            first = [self.colour_codes.setdefault(colour, len(self.colour_codes)) for colour in listing.colours]
        except TypeError as error:
            raise self._refusal(f"yields a cell or a colour that is not hashable ({error}); use tuples") from None
        if len(index) < len(listing.cells):
            twice = next(cell for i, cell in enumerate(listing.cells) if index[cell] != i)
            raise self._refusal(f"yields the cell {excerpt(twice)} twice")
        every = np.arange(len(index))
        # A cell with an empty multiset differs from one with none.
        relations = [Relation("multisets", rows_of(every), np.array(listing.multisets, np.int32).reshape(-1, 1))]
        for number, place in enumerate(listing.places):
            relations += self._relations(number, place, index)
        self.cells += len(index)
        self.entries += sum(relation.rows.size for relation in relations)
        structure = Structure(np.array(first, np.int64).reshape(-1, 1), relations, partial(self._cell_name, g))
        return _with_nodes_and_pairs(structure, g.n, index)

    def _cell_name(self, g: Graph, cell: int) -> str:
        """Asks the rule again, since keeping every cell of every graph would take most of the memory."""
        return excerpt(self._ask(g).cells[cell])

    def _ask(self, g: Graph) -> _Listing:
        function = self.code.function() if isinstance(self.code, UserCode) else self.code
        with running_user_code(f"rule {self.name} failed on a graph of {g.n} nodes", code=self.code):
            return self._listed(function(g.to_networkx()))

    def _listed(self, yielded: Any) -> _Listing:
        if not isinstance(yielded, Iterable):
            raise self._refusal(f"returns {excerpt(yielded)}; it must {_FORM}")
        listing = _Listing()
        for number, item in enumerate(yielded):
            if not isinstance(item, tuple | list) or len(item) < 2:
                raise self._refusal(f"yields {excerpt(item)}; it must {_FORM}")
            cell, colour, *multisets = item
            listing.cells.append(cell)
            listing.colours.append(colour)
            listing.multisets.append(len(multisets))
            while len(listing.places) < len(multisets):
                listing.places.append(_Place())
            for place, multiset in zip(listing.places, multisets, strict=False):
                before = len(place.members)
                place.members += multiset if type(multiset) is list else self._members(cell, multiset)
                place.targets.append(number)
                place.sizes.append(len(place.members) - before)
            if number % _CELLS_BETWEEN_CHECKS == 0:
                self._require_memory(listing)
        return listing

    def _members(self, cell: Any, multiset: Any) -> Iterable[Any]:
        if isinstance(multiset, Counter):
            return multiset.elements()
        if isinstance(multiset, str) or not isinstance(multiset, Iterable):
            raise self._refusal(f"gives the cell {excerpt(cell)} the multiset {excerpt(multiset)}; use a list of cells")
        return multiset

    def _relations(self, number: int, place: _Place, index: dict[Hashable, int]) -> list[Relation]:
        """One relation for each length of the members. A cell alone is a list of one."""
        targets = np.repeat(np.array(place.targets, np.int32), place.sizes)
        if list not in set(map(type, place.members)):
            return [Relation((number, 1), rows_of(targets, self._numbers(place.members, index)))]
        members = [member if type(member) is list else [member] for member in place.members]
        lengths = np.fromiter(map(len, members), np.int64, len(members))
        sources = self._numbers([cell for member in members for cell in member], index)
        starts = np.cumsum(lengths) - lengths
        relations = []
        for length in np.unique(lengths).tolist():
            own = lengths == length
            columns = (sources[starts[own] + i] for i in range(length))
            relations.append(Relation((number, length), rows_of(targets[own], *columns)))
        return relations

    def _numbers(self, cells: list[Any], index: dict[Hashable, int]) -> np.ndarray:
        try:
            return np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
        except KeyError as error:
            raise self._refusal(
                f"names the unknown cell {excerpt(error.args[0])}; yield every cell, and put cells that are seen "
                "together in a list"
            ) from None
        except TypeError as error:
            raise self._refusal(f"has a member that is no cell and no list of cells ({error})") from None

    def _require_memory(self, listing: _Listing) -> None:
        members = sum(len(place.members) for place in listing.places)
        listed = _BYTES_PER_LISTED_CELL * len(listing.cells) + _BYTES_PER_LISTED_MEMBER * members
        built = BYTES_PER_CELL * self.cells + BYTES_PER_ENTRY * self.entries
        require_memory(f"rule {self.name}, as far as it got,", listed + built, self.memory)

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"rule {self.name} {cause}")


def _with_nodes_and_pairs(structure: Structure, n: int, index: dict[Hashable, int]) -> Structure:
    """A rule colours nodes if it has a cell v for each node, and pairs if it has a cell (u, v) for each pair."""
    if all(v in index for v in range(n)):
        owners = np.full(len(index), -1)
        owners[[index[v] for v in range(n)]] = np.arange(n)
        structure = replace(structure, owners=owners)
    if len(index) >= n * n:
        cells = np.fromiter((index.get(pair, -1) for pair in product(range(n), repeat=2)), np.int32, n * n)
        if (cells >= 0).all():
            structure = replace(structure, pair_cells=cells.reshape(n, n))
    return structure
