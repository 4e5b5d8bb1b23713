"""The pairs among which to look for a witness, in the order in which they are tried."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

from lgpe_cli.graphs import families
from lgpe_cli.graphs.corners import ADJACENCY, LAPLACIAN, LAPLACIAN_WITH_HUBS, RANDOM_WALK, corner_pair
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.patterns import ROOT, Pattern, images
from lgpe_cli.graphs.transforms import virtual_node
from lgpe_cli.questions.hierarchy.suite import separating_pairs
from lgpe_cli.questions.hunt.candidates import furer_nodes

GraphPair = tuple[Graph, Graph]

_MOST_FURER_NODES = 300
"""The complete graph of 7 nodes gives 224. That of 8 gives 512, in which counting it would take minutes."""
_CLIQUES = range(3, 7)
_CONED_NODES = 8
_CORNERS = (RANDOM_WALK, LAPLACIAN, LAPLACIAN_WITH_HUBS, ADJACENCY)
_RING_LENGTHS = (3, 4, 5)
_WHITNEYS_PAIR = disjoint_union([families.cycle(3), families.empty(1)]), families.claw()
"""It has one line graph, so as a witness it says nothing about the test, and comes last."""


def candidates(pattern: Pattern, is_counted: Callable[[Pattern], bool]) -> Iterator[GraphPair | None]:
    """Fürer's pairs over the images, largest first, and then the suite. None stands for a pair too large to try.

    A test that counts the homomorphisms of an image separates its pair, which is therefore left out.
    """
    open_images = [image for image in images(pattern) if not is_counted(image)]
    yield from map(_furer_pair, dict.fromkeys(image.unrooted for image in open_images))
    if pattern.rooted:
        yield from map(_furer_pair, map(_with_clique_at_root, open_images))
    yield from _suite()
    yield from (_under_clique(base, pattern.n - base) for base in _CLIQUES if base < pattern.n)
    yield _WHITNEYS_PAIR


@cache
def _furer_pair(base: Pattern) -> GraphPair | None:
    return families.furer_pair(base.graph) if furer_nodes(base.graph) <= _MOST_FURER_NODES else None


def _with_clique_at_root(pattern: Pattern) -> Pattern:
    """Where a test on pairs finds the twist, but not from the root, a K₄ there can hide it (Zhang et al. 2024, D.2)."""
    clique = combinations([ROOT, *range(pattern.n, pattern.n + 3)], 2)
    return Pattern.of(Graph.from_edges(pattern.n + 3, [*pattern.edges, *clique]))


@cache
def _suite() -> list[GraphPair]:
    pairs = [(pair.a, pair.b) for pair in separating_pairs()]
    pairs += [corner_pair([corner] * n) for corner in _CORNERS for n in _RING_LENGTHS]
    # A node that is joined to all makes room for larger patterns in a small pair.
    pairs += [(virtual_node(g), virtual_node(h)) for g, h in pairs if g.n == _CONED_NODES]
    # The first two have the same sums of degrees along their edges, and the last two the same return probabilities.
    pairs.append((_bicliques([(1, 4)] * 3), _bicliques([(2, 3)] * 2)))
    pairs.append((_bicliques([(3, 6)] * 2), _bicliques([(3, 3), (6, 6)])))
    distinct = {(g.digest(), h.digest()): (g, h) for g, h in pairs}
    return sorted(distinct.values(), key=lambda pair: pair[0].n)


def _bicliques(sides: list[tuple[int, int]]) -> Graph:
    return disjoint_union([families.complete_bipartite(*sizes) for sizes in sides])


@cache
def _under_clique(base: int, added: int) -> GraphPair:
    """Fürer's pair over a complete graph, with further nodes that are joined to all: room for a dense pattern."""
    first, second = families.furer_pair(families.complete(base))
    for _ in range(added):
        first, second = virtual_node(first), virtual_node(second)
    return first, second
