"""The cycles and cliques of a graph. They can be exponentially many, so each search counts before it lists."""

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.compiled import kernel
from lgpe_cli.support.errors import TooLarge

MOST_STEPS = 2**31
"""How often one search may look at an edge: a few seconds' work."""
_NO_LIST = np.empty(0, np.int32)
_NO_COUNTS = np.empty((0, 0), np.int64)


class TooMany(TooLarge):
    """A search that was given up, so that only a floor on its cost is known."""

    def __str__(self) -> str:
        if self.needed:
            return f"{self.what} would need more memory than the limit of {self.limit / 1e9:.3g} GB"
        return f"{self.what} would take more than {MOST_STEPS:,} steps to find, which is the limit"


def cycles(g: Graph, longest: int, induced: bool, bytes_each: np.ndarray, memory: float) -> list[np.ndarray]:
    """For each length from 3 that occurs, its cycles as rows of nodes, each once. Direction is ignored.

    Raises `TooMany` unless they fit in `memory`, at `bytes_each[length]` for a cycle.

    >>> from lgpe_cli.graphs.families import complete
    >>> [len(found) for found in cycles(complete(4), 4, False, np.zeros(5), 1e9)]
    [4, 3]
    """
    order, ptr, heads = _by_degree(g, largest_first=True)
    longest = min(longest, g.n)
    counts = np.zeros(longest + 1, np.int64)
    steps = _search_cycles(ptr, heads, longest, induced, bytes_each, memory, counts, _NO_LIST, _NO_COUNTS)
    _require_finished(f"the cycles of up to {longest} of {g.n} nodes", steps, counts, bytes_each, memory)
    starts, found = _room_for(counts)
    _search_cycles(ptr, heads, longest, induced, bytes_each, np.inf, starts[:-1].copy(), found, _NO_COUNTS)
    return _by_size(order[found], starts)


def cycles_through_nodes(g: Graph, longest: int) -> np.ndarray:
    """How many cycles of each length from 3 to `longest` pass through each node: (n, longest − 2)."""
    order, ptr, heads = _by_degree(g, largest_first=True)
    counts, free = np.zeros(longest + 1, np.int64), np.zeros(longest + 1)
    through = np.zeros((g.n, longest + 1), np.int64)
    steps = _search_cycles(ptr, heads, longest, False, free, np.inf, counts, _NO_LIST, through)
    _require_finished(f"the cycles of up to {longest} of {g.n} nodes", steps, counts, free, np.inf)
    return through[np.argsort(order), 3:]


def cliques(g: Graph, bytes_each: np.ndarray, memory: float) -> list[np.ndarray]:
    """For each size from 3 that occurs, its cliques as sorted rows of nodes. The limit is as for `cycles`.

    A clique larger than `bytes_each` provides for has too many subsets for any memory.
    """
    order, ptr, heads = _by_degree(g, largest_first=False)
    tails = np.repeat(np.arange(g.n), np.diff(ptr))
    ptr, heads = pointers(np.bincount(tails[tails < heads], minlength=g.n)), heads[tails < heads]
    counts = np.zeros(len(bytes_each), np.int64)
    bytes_each = np.append(bytes_each[:-1], 2 * memory)
    steps = _search_cliques(ptr, heads, bytes_each, memory, counts, _NO_LIST)
    _require_finished(f"the cliques of a graph of {g.n} nodes", steps, counts, bytes_each, memory)
    starts, found = _room_for(counts)
    _search_cliques(ptr, heads, bytes_each, np.inf, starts[:-1].copy(), found)
    return [np.sort(rows, axis=1) for rows in _by_size(order[found], starts)]


def neighbour_lists(g: Graph) -> tuple[np.ndarray, np.ndarray]:
    """In compressed rows, each node's neighbours in either direction, in order."""
    u, v = g.edges.astype(np.int64).T
    tails, heads = np.divmod(np.unique(np.concatenate([u * g.n + v, v * g.n + u])), max(g.n, 1))
    return pointers(np.bincount(tails, minlength=g.n)), heads


def _by_degree(g: Graph, largest_first: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes sorted by degree, and the neighbour lists in that numbering. It keeps a search from circling a hub."""
    degrees = np.bincount(g.edges.ravel(), minlength=g.n)
    order = np.argsort(-degrees if largest_first else degrees, kind="stable").astype(np.int32)
    renumbered = Graph(g.n, np.argsort(order)[g.edges], g.directed)
    return order, *neighbour_lists(renumbered)


def _require_finished(what: str, steps: int, counts: np.ndarray, bytes_each: np.ndarray, memory: float) -> None:
    needed = float(counts @ bytes_each[: len(counts)])
    if needed > memory:
        raise TooMany(what, needed, memory)
    if steps > MOST_STEPS:
        raise TooMany(what, 0, memory)


def _room_for(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the rows of each size start in one flat list of nodes, and that list."""
    starts = pointers(counts * np.arange(len(counts)))
    return starts, np.empty(starts[-1], np.int32)


def _by_size(found: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    sizes = np.flatnonzero(np.diff(starts)).tolist()
    return [found[starts[size] : starts[size + 1]].reshape(-1, size) for size in sizes]


@kernel
def _record(path: np.ndarray, size: int, places: np.ndarray, found: np.ndarray) -> None:
    """List the first nodes of `path` at the next place for their size; with no list, only count them."""
    if len(found):
        for i in range(size):
            found[places[size] + i] = path[i]
        places[size] += size
    else:
        places[size] += 1


@kernel
def _search_cycles(
    ptr: np.ndarray,
    heads: np.ndarray,
    longest: int,
    induced: bool,
    bytes_each: np.ndarray,
    memory: float,
    places: np.ndarray,
    found: np.ndarray,
    through: np.ndarray,
) -> int:
    """Grow paths from each node over later ones, until done or out of memory or steps. Returns the steps."""
    n = len(ptr) - 1
    path, cursor = np.empty(longest + 1, np.int64), np.empty(longest + 1, np.int64)
    next_to_start, on_path = np.full(n, -1), np.zeros(n, np.bool_)
    next_to_path = np.zeros(n, np.int32)  # Not counting the start.
    steps, needed = 0, 0.0
    for start in range(n if longest >= 3 else 0):
        for i in range(ptr[start], ptr[start + 1]):
            next_to_start[heads[i]] = start
        path[0], cursor[0], depth = start, ptr[start], 0
        while depth >= 0:
            u = path[depth]
            if cursor[depth] == ptr[u + 1]:
                if induced and depth:
                    steps += 2 * _count_neighbours(ptr, heads, u, -1, next_to_path)
                on_path[u] = False
                depth -= 1
                if steps > MOST_STEPS or needed > memory:
                    return steps
                continue
            w = heads[cursor[depth]]
            cursor[depth] += 1
            steps += 1
            if w <= start or on_path[w] or next_to_path[w] > 1:
                continue
            path[depth + 1], size = w, depth + 2
            closes = depth > 0 and next_to_start[w] == start
            if closes and path[1] < w:  # One of the two directions.
                _record(path, size, places, found)
                needed += bytes_each[size]
                steps += size
                for i in range(size if len(through) else 0):
                    through[path[i], size] += 1
            if size < longest and not (induced and closes):
                depth += 1
                cursor[depth], on_path[w] = ptr[w], True
                if induced:
                    _count_neighbours(ptr, heads, w, 1, next_to_path)
    return steps


@kernel
def _search_cliques(
    ptr: np.ndarray, later: np.ndarray, bytes_each: np.ndarray, memory: float, places: np.ndarray, found: np.ndarray
) -> int:
    """Grow cliques from each node over its `later` neighbours, as `_search_cycles` grows paths."""
    n = len(ptr) - 1
    clique, cursor = np.empty(len(bytes_each), np.int64), np.empty(len(bytes_each), np.int64)
    next_to_clique = np.zeros(n, np.int32)
    steps, needed = 0, 0.0
    for start in range(n):
        clique[0], cursor[0], size = start, ptr[start], 1
        _count_neighbours(ptr, later, start, 1, next_to_clique)
        while size:
            u = clique[size - 1]
            if cursor[size - 1] == ptr[u + 1]:
                steps += 3 * _count_neighbours(ptr, later, u, -1, next_to_clique)
                size -= 1
                continue
            w = later[cursor[size - 1]]
            cursor[size - 1] += 1
            if next_to_clique[w] == size:
                clique[size], cursor[size] = w, ptr[w]
                size += 1
                _count_neighbours(ptr, later, w, 1, next_to_clique)
                if size >= 3:
                    _record(clique, size, places, found)
                    needed += bytes_each[size]
                if steps > MOST_STEPS or needed > memory:
                    return steps
    return steps


@kernel
def _count_neighbours(ptr: np.ndarray, heads: np.ndarray, u: int, change: int, counts: np.ndarray) -> int:
    for i in range(ptr[u], ptr[u + 1]):
        counts[heads[i]] += change
    return ptr[u + 1] - ptr[u]
