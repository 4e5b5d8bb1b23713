"""Lists of links, in which a row is an undirected graph of a collection and two of its nodes."""

from dataclasses import replace

import numpy as np

from lgpe_cli.graphs.collection import Collection, groups, pointers
from lgpe_cli.graphs.graph import pick


def drawn_links(graphs: Collection, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """So many edges, and as many non-edges or all that there are; and which of these links are edges."""
    edges = _pair_numbers(graphs, _edges_as_links(graphs))
    rows = _row_starts(graphs)
    absent = int(rows[-1]) - len(edges)
    ranks = rng.choice(absent, min(count, absent), replace=False)
    non_edges = ranks + np.searchsorted(edges - np.arange(len(edges)), ranks, side="right")
    pairs = np.concatenate([np.sort(rng.choice(edges, count, replace=False)), np.sort(non_edges)])
    node = np.searchsorted(rows, pairs, side="right") - 1
    owner = np.searchsorted(graphs.node_ptr, node, side="right") - 1
    u = node - graphs.node_ptr[owner]
    return np.column_stack([owner, u, u + 1 + pairs - rows[node]]), np.arange(len(pairs)) < count


def are_edges(graphs: Collection, links: np.ndarray) -> np.ndarray:
    """For each link, whether its graph has it as an edge."""
    return np.isin(_pair_numbers(graphs, links), _pair_numbers(graphs, _edges_as_links(graphs)))


def without_links(graphs: Collection, links: np.ndarray) -> Collection:
    """Less the edges that are among the links, and less their arcs in any tensors."""
    edges = _edges_as_links(graphs)
    kept = ~np.isin(_pair_numbers(graphs, edges), _pair_numbers(graphs, links))
    tensors = None if graphs.tensors is None else graphs.tensors.copy()
    for own in groups(links[:, 0]) if tensors is not None else ():
        graph = links[own[0], 0]
        if tensors is not None and (old := tensors[graph]) is not None:
            arcs, listed = (np.sort(ends, axis=1) @ [old.n, 1] for ends in (old.edge_index.T, links[own, 1:]))
            tensors[graph] = old.with_arcs_in(np.flatnonzero(~np.isin(arcs, listed)))
    return replace(
        graphs,
        edge_ptr=pointers(np.bincount(edges[kept, 0], minlength=len(graphs))),
        edges=graphs.edges[kept],
        edge_labels=pick(graphs.edge_labels, kept),
        tensors=tensors,
    )


def _edges_as_links(graphs: Collection) -> np.ndarray:
    return np.column_stack([np.repeat(np.arange(len(graphs)), np.diff(graphs.edge_ptr)), graphs.edges])


def _pair_numbers(graphs: Collection, links: np.ndarray) -> np.ndarray:
    """The place of each link among the pairs u < v of all graphs, in lexicographic order."""
    u, v = np.sort(links[:, 1:], axis=1).T
    return _row_starts(graphs)[graphs.node_ptr[links[:, 0]] + u] + v - u - 1


def _row_starts(graphs: Collection) -> np.ndarray:
    """For each node u of each graph in turn, the place of its first pair u < v."""
    return pointers(np.repeat(graphs.node_ptr[1:], graphs.sizes) - np.arange(graphs.node_ptr[-1]) - 1)
