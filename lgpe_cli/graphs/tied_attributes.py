"""Attributes that are tied to a graph's nodes or arcs, and so would be false of a part of it."""

from collections.abc import Sequence

import numpy as np

from lgpe_cli.graphs.tensors import INDEX_ROLES, Tensors

_FEW_NODES = 4
"""In one graph of up to so many nodes, a charge or a class may equal a count by chance."""


def true_counts(graph: Tensors) -> dict[str, int | np.ndarray]:
    """What an attribute may count, by a name for it."""
    leaving, arriving = (np.bincount(ends, minlength=graph.n) for ends in graph.edge_index)
    return {"nodes": graph.n, "arcs": graph.arc_count, "out-degrees": leaving, "in-degrees": arriving}


def counting_attributes(graphs: Sequence[Tensors]) -> dict[str, str]:
    """Those that hold one of the `true_counts` in every graph, each with the name of that count."""
    counts = _stored_degrees(graphs)
    for name, first in _without_lists(graphs[0]).items():
        is_telling = len(graphs) > 1 or graphs[0].n > _FEW_NODES or name.startswith("n")
        if first.size == 1 and first.dtype.kind in "iu" and is_telling:
            values = [graph.graph_attributes.get(name, np.empty(0)).ravel().tolist() for graph in graphs]
            if values == [[graph.n] for graph in graphs]:
                counts[name] = "nodes"
            elif values == [[graph.arc_count] for graph in graphs]:
                counts[name] = "arcs"
    return counts


def _stored_degrees(graphs: Sequence[Tensors]) -> dict[str, str]:
    """A compiled kernel may take them for the lengths of its rows, and read out of bounds if they are false."""
    degrees = {}
    integers = [name for name, array in graphs[0].nodes.items() if array.dtype.kind in "iu" and array.any()]
    for name in set(integers) - {"x", "z"}:
        for kind in ("in-degrees", "out-degrees"):
            if all(np.array_equal(graph.nodes.get(name, ()), true_counts(graph)[kind]) for graph in graphs):
                degrees[name] = kind
    return degrees


def counts_groups_of_nodes(graph: Tensors, name: str) -> bool:
    """Whether this attribute of the whole graph is the number of groups, such as residues, that another numbers."""
    numberings = [array for array in graph.nodes.values() if array.ndim == 1 and array.dtype.kind in "iu"]
    count = graph.graph_attributes.get(name, np.empty(0)).ravel().tolist()
    return any(count == [numbers.max(initial=0) + 1] for numbers in numberings)


def has_unknown_rows(graphs: Sequence[Tensors]) -> bool:
    """Whether some attribute has rows for other things than the nodes, the arcs or a list that it is named for.

    Its shape then differs among the graphs, as that of the features of a molecule's fragments does.
    """
    shapes = {(name, array.shape) for graph in graphs for name, array in _without_lists(graph).items()}
    return len(shapes) > len({name for name, _ in shapes})


def flat_matrices(graphs: Sequence[Tensors]) -> list[str]:
    """The attributes with n² rows in graphs of several sizes, and with no list that says whose rows they are."""
    lists = (array for graph in graphs for array in graph.with_role(*INDEX_ROLES).values())
    if len({graph.n for graph in graphs}) < 2 or any(array.shape[-1:] == (graphs[-1].n ** 2,) for array in lists):
        return []
    squares = [{name for name, x in graph.graph_attributes.items() if x.shape[:1] == (graph.n**2,)} for graph in graphs]
    return sorted(set.intersection(*squares))


def _without_lists(graph: Tensors) -> dict[str, np.ndarray]:
    """The attributes of the whole graph, but for its lists of nodes or arcs and their companions."""
    lists = [name for name in graph.with_role(*INDEX_ROLES) if graph.graph_attributes.get(name, np.array(0)).ndim]
    listed = {*lists, *(name for list_name in lists for name in graph.companions(list_name))}
    return {name: array for name, array in graph.graph_attributes.items() if name not in listed}
