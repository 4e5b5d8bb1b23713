"""A graph as the tests on cells start from it: the types of its nodes, and its links with their kinds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lgpe_cli.graphs.collection import pointers
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.method import Extent, Problem, Test
from lgpe_cli.wl.refine import Refinement
from lgpe_cli.wl.structure import BYTES_PER_CELL, Structure, refine_structures
from lgpe_cli.wl.types import link_list, node_types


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
