"""The tests of Black et al.: the bare multiset, RPE-augWL (Definition 3.3) and RPE-2-WL (Definition 3.4)."""

import numpy as np

from lgpe_cli.compiled import kernel
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.encodings.numbering import number
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl.refine import Colouring, Rule, product_miss, words


def node_types(graphs: Collection, codes: Codes | None) -> tuple[np.ndarray, int]:
    """Each node's label with its absolute encodings."""
    labels = graphs.node_codes().reshape(len(graphs), -1)
    return number(labels, codes.nodes) if codes else number(labels)


def arc_types(graphs: Collection) -> np.ndarray:
    """0 off the arcs, and on them a positive code of the label."""
    n = graphs.sizes[0]
    types = np.zeros((len(graphs), n, n), np.int32)
    owner, u, v, labels = graphs.arcs()
    types[owner, u, v] = labels + 1
    return types


def multiset_rule(graphs: Collection, codes: Codes) -> Rule:
    """The multiset of (X(v), φ(v)), or of (X(u), X(v), ψ(u, v))."""
    if codes.pairs is not None or graphs.edge_labels is not None:
        return _pair_rule(graphs, codes, refined=False)
    n = codes.nodes.shape[1]
    return Rule(Colouring.of(*node_types(graphs, codes)), None, 0, lambda g, i: (i,), lambda g: np.arange(n))


def augmented_rule(graphs: Collection, codes: Codes) -> Rule:
    """c(v) ← (c(v), {{(c(u), ψ(v, u)) : u}})."""
    n, relation = codes.nodes.shape[1], _relation(graphs, codes)
    values = int(relation.max()) + 1

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        return _row_sums(relation, state.members, words(rng, values), words(rng, state.count)[state.colours])

    start = Colouring.of(*node_types(graphs, codes))
    return Rule(start, fingerprints, product_miss(2, n), lambda g, i: (i,), lambda g: np.arange(n))


def two_wl_rule(graphs: Collection, codes: Codes) -> Rule:
    """c(u, v) ← (c(u, v), {{c(u, w) : w}}, {{c(w, v) : w}})."""
    return _pair_rule(graphs, codes, refined=True)


def _pair_rule(graphs: Collection, codes: Codes, refined: bool) -> Rule:
    n, nodes = codes.nodes.shape[1], node_types(graphs, codes)[0]

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        colours = state.colours.reshape(-1, n, n)
        rows, columns = (words(rng, state.count)[colours].sum(axis=axis, keepdims=True) for axis in (2, 1))
        return rows + columns

    relation = _relation(graphs, codes)
    if not refined:  # In the bare multiset an absolute member stays on the diagonal.
        relation = number(relation, np.eye(n, dtype=np.int32) * (codes.nodes[:, :, None] + 1) * codes.has_nodes)[0]
        nodes = node_types(graphs, None)[0]
    start = Colouring.of(*number(relation, nodes[:, :, None], nodes[:, None, :]))
    step = fingerprints if refined else None
    return Rule(start, step, product_miss(1, n), lambda g, i: divmod(i, n), lambda g: np.arange(n) * (n + 1))


def _relation(graphs: Collection, codes: Codes) -> np.ndarray:
    """ψ with the edge labels. An absolute member marks the diagonal, since its value off it is one of its own."""
    n = codes.nodes.shape[1]
    parts = [np.zeros((len(graphs), n, n), np.int32) if codes.pairs is None else codes.pairs]
    if graphs.edge_labels is not None:
        parts.append(np.maximum(arc_types(graphs), 1))
    if codes.has_nodes:
        parts.append(np.eye(n, dtype=np.int32))
    return parts[0] if len(parts) == 1 else number(*parts)[0]


@kernel
def _row_sums(relation: np.ndarray, members: np.ndarray, of_value: np.ndarray, of_node: np.ndarray) -> np.ndarray:
    sums = np.zeros_like(of_node)
    for i in range(len(members)):
        for v in range(relation.shape[1]):
            row, total = relation[members[i], v], np.uint64(0)
            for u in range(len(row)):
                total += of_value[np.uint32(row[u])] * of_node[i, u]
            sums[i, v] = total
    return sums
