"""Structural properties. They concern nodes and edges alone, and no labels."""

from collections.abc import Iterator
from itertools import combinations, islice, takewhile
from typing import Any

import numpy as np

from lgpe_cli.graphs.bliss import to_igraph
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.root import is_line_graph
from lgpe_cli.graphs.symmetry import automorphism_generators, orbit_representatives
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

# Up to four nodes, the degrees of a graph determine it.
MAX_ISOREGULAR = 4
_BLOCK = 2**20  # Entries of a work array.
_USE_SYMMETRY = 200  # The number of nodes beyond which finding the orbits saves time.
_FEW_NODES = 200  # Up to this size, building one of SciPy's sparse matrices takes longer than the work.
_DENSE = 40  # With fewer pairs of nodes to an edge, dense products are the quicker.

Isoregular = dict[tuple[int, ...], int]


def describe(g: Graph) -> dict[str, Any]:
    """The properties that `lgpe inspect` shows. One that has no meaning for g, or a value that g lacks, is None."""
    undirected = not g.directed
    proper = undirected and g.n > 0
    regular = is_regular(g) if g.n else None
    srg = strongly_regular_parameters(g) if proper else None
    line = is_line_graph(g) if undirected else None
    return {
        "nodes": g.n,
        "edges": g.m,
        "directed": g.directed,
        "components": _count_components(g),
        "regular": regular,
        "strongly_regular": srg is not None if proper else None,
        "distance_regular": is_distance_regular(g) if proper else None,
        "is_line_graph": line,
        "degree": int(g.degrees()[0]) if regular else None,
        "srg_parameters": srg,
        "isoregular": isoregularity(g) if proper else None,
        "claw_free": (line or is_claw_free(g)) if undirected else None,
        "cut_edges": len(cut_edges(g)) if undirected else None,
    }


def _count_components(g: Graph) -> int:
    if g.n <= _FEW_NODES:
        return len(to_igraph(g.n, g.edges).connected_components())
    return int(g.components().max()) + 1


def is_regular(g: Graph) -> bool:
    """Whether all degrees are equal; in a directed graph, all in-degrees and out-degrees."""
    degrees = g.degrees()
    if g.directed:
        degrees = np.concatenate([degrees, np.bincount(g.edges[:, 1], minlength=g.n)])
    return bool((degrees == degrees[:1]).all())


def strongly_regular_parameters(g: Graph) -> tuple[int, int, int, int] | None:
    """(n, k, λ, μ) if g is k-regular, adjacent nodes have λ common neighbours and other pairs have μ.

    Complete, edgeless and disconnected graphs qualify. A parameter that no pair of nodes defines is 0.
    """
    _require_undirected(g, "strong regularity")
    if not is_regular(g):
        return None
    k = int(g.degrees().max(initial=0))
    if _is_cliques(g):
        return g.n, k, max(k - 1, 0), 0
    layers = _intersection_numbers(g) if g.n <= k * k + 1 else None
    if layers is None or len(layers) != 3:
        return None
    return g.n, k, layers[1][1], layers[2][0]


def is_distance_regular(g: Graph) -> bool:
    """Whether g is connected, and how many neighbours of v are nearer to u, and as near, depends only on d(u, v)."""
    _require_undirected(g, "distance-regularity")
    if g.n == 0 or not is_regular(g) or g.components().any():
        return False
    return g.m <= g.n or _is_cliques(g) or _intersection_numbers(g) is not None


def _is_cliques(g: Graph) -> bool:
    """Whether a regular graph is a disjoint union of complete graphs."""
    return g.m == 0 or bool((np.bincount(g.components()) == g.degrees().max(initial=0) + 1).all())


def _intersection_numbers(g: Graph) -> list[tuple[int, int]] | None:
    """(c_i, a_i) for each distance i, if the regular graph g is distance-regular."""
    dense = g.n**2 < _DENSE * g.m
    a = (g.dense() if dense else g.sparse()).astype(np.float32)
    first = _layers(a, np.arange(1))
    if first is None:
        return None
    sources = _orbit_representatives(g) if g.n > _USE_SYMMETRY and not dense else np.arange(g.n)
    return first if all(_layers(a, block) == first for block in _blocks(sources, g.n)) else None


def _layers(a: Any, sources: np.ndarray) -> list[tuple[int, int]] | None:
    """Search breadth-first from all the sources at once, for as long as each layer has one c and one a."""
    layer = np.arange(a.shape[0])[:, None] == sources
    seen, behind, numbers = layer.copy(), np.zeros(1), []
    while layer.any():
        counts = a @ layer.astype(np.float32)
        within = counts[layer]
        if np.ptp(behind) or np.ptp(within):
            return None
        numbers.append((int(behind[0]), int(within[0])))
        layer = (counts > 0) & ~seen
        behind = counts[layer]
        seen |= layer
    return numbers if seen.all() else None


def _orbit_representatives(g: Graph) -> np.ndarray:
    return orbit_representatives(automorphism_generators(g.unlabelled()))


def _blocks(items: np.ndarray, width: int) -> Iterator[np.ndarray]:
    step = max(1, _BLOCK // width)
    return (items[start : start + step] for start in range(0, len(items), step))


def isoregular_parameters(g: Graph, k: int) -> Isoregular | None:
    """The number of common neighbours for each induced subgraph of 1 to k nodes, which its sorted degrees name.

    None unless g is k-isoregular: 1-isoregular is regular, and 2-isoregular is strongly regular.
    """
    if not 0 <= k <= MAX_ISOREGULAR:
        raise InputError(f"k-isoregularity is computed for k from 0 to {MAX_ISOREGULAR}, not {k}")
    levels = list(islice(_isoregular_levels(g), k))
    return {kind: count for level in levels for kind, count in level.items()} if len(levels) == k else None


def isoregularity(g: Graph) -> int:
    """The largest k up to `MAX_ISOREGULAR` for which g is k-isoregular; 0 if it is not regular."""
    return sum(1 for _ in _isoregular_levels(g))


def _isoregular_levels(g: Graph) -> Iterator[Isoregular]:
    """The parameters for sets of 1, 2, … nodes, for as long as they exist."""
    _require_undirected(g, "isoregularity")
    if not is_regular(g):
        return
    yield {(0,): int(g.degrees()[0])} if g.n else {}
    if (srg := strongly_regular_parameters(g)) is None:
        return
    n, k, adjacent, apart = srg
    yield ({(1, 1): adjacent} if k else {}) | ({(0, 0): apart} if k < n - 1 else {})
    nodes, starts = _typical_nodes(g, multipartite=0 < k == apart)
    require_memory("checking isoregularity", 6 * len(nodes) * n)
    rows = g.sparse().astype(np.uint8)[nodes].toarray().view(bool)
    for size in range(3, MAX_ISOREGULAR + 1):
        if (level := _common_neighbours(rows, rows[:, nodes], starts, size)) is None:
            return
        yield level


def _typical_nodes(g: Graph, multipartite: bool) -> tuple[np.ndarray, int]:
    """Nodes of a strongly regular graph, and a number s: each small set has an image under some automorphism that
    lies among these nodes and holds one of the first s. Equal cliques and their complement need only a few nodes."""
    if g.m == 0:
        return np.arange(min(g.n, MAX_ISOREGULAR)), 1
    if multipartite:
        part = g.dense().argmin(axis=1)
    elif _is_cliques(g):
        part = g.components()
    else:
        starts = _orbit_representatives(g) if g.n > _USE_SYMMETRY else np.arange(g.n)
        return np.concatenate([starts, np.setdiff1d(np.arange(g.n), starts)]), len(starts)
    chosen = [np.flatnonzero(part == p)[:MAX_ISOREGULAR] for p in np.unique(part)[:MAX_ISOREGULAR]]
    return np.concatenate([np.arange(0), *chosen]), 1


def _common_neighbours(rows: np.ndarray, among: np.ndarray, starts: int, size: int) -> Isoregular | None:
    """Fixes all but the last two nodes of a set, and counts for all choices of those two by one matrix product."""
    pairs, base = list(combinations(range(size), 2)), rows.shape[1] + 1
    found: Isoregular = {}
    for fixed in takewhile(lambda nodes: nodes[0] < starts, combinations(range(len(rows) - 2), size - 2)):
        shared = rows[:, rows[list(fixed)].all(axis=0)].astype(np.float32)
        for block in _blocks(np.arange(fixed[-1] + 1, len(rows) - 1), len(rows)):
            later = np.arange(block[0] + 1, len(rows))
            members: list[Any] = [*fixed, block[:, None], later]
            pattern = sum(among[members[i], members[j]] * (1 << bit) for bit, (i, j) in enumerate(pairs))
            codes = pattern * base + (shared[block] @ shared[later].T).astype(np.int64)
            for code in np.flatnonzero(np.bincount(codes[block[:, None] < later])).tolist():
                edges, count = divmod(code, base)
                ends = [v for bit, pair in enumerate(pairs) if edges >> bit & 1 for v in pair]
                if found.setdefault(tuple(sorted(map(ends.count, range(size)))), count) != count:
                    return None
    return found


def is_claw_free(g: Graph) -> bool:
    """Whether no node has three neighbours that are not adjacent to each other."""
    _require_undirected(g, "being claw-free")
    degrees = g.degrees()
    # By Mantel's theorem, d nodes with no three apart have at least d(d - 2)/4 edges among them.
    if (degrees * (degrees - 2) > 4 * g.m).any():
        return False
    if g.n <= _FEW_NODES:
        small = g.dense()
        return not any(_has_three_apart(small[row][:, row]) for row in small[degrees > 2].view(bool))
    if is_line_graph(g):
        return True
    a = g.sparse()
    for v in np.flatnonzero(degrees > 2):
        around = a.indices[a.indptr[v] : a.indptr[v + 1]]
        if _has_three_apart(a[around][:, around].toarray()):
            return False
    return True


def _has_three_apart(a: np.ndarray) -> bool:
    apart = (1 - a - np.eye(len(a))).astype(np.float32)
    return bool((apart @ apart * apart).any())


def cut_edges(g: Graph) -> np.ndarray:
    """The edges that lie on no cycle, as rows of `g.edges`."""
    _require_undirected(g, "a cut edge")
    not_isolated, ends = np.unique(g.edges, return_inverse=True)
    return g.edges[sorted(to_igraph(len(not_isolated), ends.reshape(-1, 2)).bridges())]


def _require_undirected(g: Graph, what: str) -> None:
    if g.directed:
        raise InputError(f"{what} is defined for undirected graphs; {option(directed=False)} ignores direction")
