"""The tests of Black et al.: the bare multiset, RPE-augWL (Definition 3.3) and RPE-2-WL (Definition 3.4)."""

from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.compiled import loop
from lgpe_cli.wl import sparse
from lgpe_cli.wl.colouring import Colouring
from lgpe_cli.wl.fingerprint import colour_refinement_hash, encoding_hash
from lgpe_cli.wl.method import Extent, Problem, Reach, Settings, Takes, Test, built_in
from lgpe_cli.wl.refine import Fingerprints, Refined, Refinement, on_nodes, product_miss, words
from lgpe_cli.wl.types import arc_types, node_types

_SOURCE = "Black et al. 2024"
_BYTES_PER_VALUE = 12
_BYTES_PER_COLOURED_PAIR = 60


def multiset(problem: Problem) -> Refinement:
    """The multiset of (X(v), φ(v)), or of (X(u), X(v), ψ(u, v)), in which an absolute member stays on the diagonal."""
    graphs, codes, n = problem.graphs, problem.codes, problem.n
    assert codes
    if codes.pairs is None and graphs.edge_labels is None:
        return on_nodes(Colouring.of(*node_types(graphs, codes)))
    values = _relation(graphs, codes)
    if codes.has_nodes:
        values = number(values, np.eye(n, dtype=np.int32) * (codes.nodes[:, :, None] + 1))[0]
    refinement = _on_pairs(values, node_types(graphs, None)[0], None)
    return replace(refinement, node_colours=lambda graph, colours: colours.reshape(n, n).diagonal().tolist())


def augmented(problem: Problem) -> Refinement:
    """c(v) ← (c(v), {{(c(u), ψ(v, u)) : u}})."""
    assert problem.codes
    relation = _relation(problem.graphs, problem.codes)
    values = int(relation.max()) + 1

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        sums = np.empty(state.colours.shape, np.uint64)
        _row_sums(relation, state.members, words(rng, values), words(rng, state.count)[state.colours], sums)
        return sums

    start = Colouring.of(*node_types(problem.graphs, problem.codes))
    return on_nodes(start, fingerprints, product_miss(2, problem.n))


def message_passing(problem: Problem) -> Refined:
    """RPE-augWL on `adj`, which needs only the edges: the rest of a row follows from the histogram."""
    return sparse.refine_sparse(problem.graphs, problem.codes, False, problem.settings.rounds, problem.stop)


def two_wl(problem: Problem) -> Refinement:
    """c(u, v) ← (c(u, v), {{c(u, w) : w}}, {{c(w, v) : w}})."""
    graphs, codes, n = problem.graphs, problem.codes, problem.n
    assert codes

    def fingerprints(state: Colouring, rng: np.random.Generator) -> np.ndarray:
        colours = state.colours.reshape(-1, n, n)
        rows = words(rng, state.count)[colours].sum(axis=2, keepdims=True)
        columns = words(rng, state.count)[colours].sum(axis=1, keepdims=True)
        return rows + columns

    return _on_pairs(_relation(graphs, codes), node_types(graphs, codes)[0], fingerprints)


def _on_pairs(values: np.ndarray, nodes: np.ndarray, fingerprints: Fingerprints | None) -> Refinement:
    n = nodes.shape[1]
    return Refinement(
        Colouring.of(*number(values, nodes[:, :, None], nodes[:, None, :])),
        fingerprints,
        product_miss(1, n),
        lambda graph, cell: divmod(cell, n),
        pair_colours=lambda graph, colours: colours.reshape(n, n),
    )


def _relation(graphs: Collection, codes: Codes) -> np.ndarray:
    """ψ with the edge labels. An absolute member marks the diagonal, since its value off it is one of its own."""
    n = codes.nodes.shape[1]
    parts = [np.zeros((len(graphs), n, n), np.int32) if codes.pairs is None else codes.pairs]
    if graphs.edge_labels is not None:
        parts.append(np.maximum(arc_types(graphs), 1))
    if codes.has_nodes:
        parts.append(np.eye(n, dtype=np.int32))
    return parts[0] if len(parts) == 1 else number(*parts)[0]


@loop
def _row_sums(
    relation: np.ndarray, members: np.ndarray, of_value: np.ndarray, of_node: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(members)):
        for v in range(relation.shape[1]):
            row = relation[members[i], v]
            total = np.uint64(0)
            for u in range(len(row)):
                total += of_value[np.uint32(row[u])] * of_node[i, u]
            sums[i, v] = total


def _multiset_memory(test: Test, extent: Extent) -> float:
    if test.stack and test.stack.absolute and not extent.edge_labels:
        return 0
    return _pair_memory(test, extent)


def _augmented_memory(test: Test, extent: Extent) -> float:
    return _BYTES_PER_VALUE * extent.graphs * extent.nodes**2


def _pair_memory(test: Test, extent: Extent) -> float:
    return _BYTES_PER_COLOURED_PAIR * extent.graphs * extent.nodes**2


def _multiset_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    return encoding_hash(test, graphs, replace(settings, rounds=0))


def _augmented_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    if settings.rounds == 0:  # A relative encoding enters with the first round.
        return np.zeros(len(graphs), np.uint64)
    return encoding_hash(test, graphs, settings)


def _two_wl_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """Unless ψ is pseudo-symmetric, ψ-2-WL cannot match a node's row with its column, and sees one round of ψ-WL."""
    return encoding_hash(test, graphs, replace(settings, rounds=0 if settings.rounds == 0 else 1))


METHODS = (
    built_in(
        "ψ",
        "the multiset of the encoding's values, as in rwse or spd+rd",
        multiset,
        source=_SOURCE,
        bounds="transformers that see the edges only through an invariant absolute encoding",
        reach=Reach.COMPONENTS,
        memory=_multiset_memory,
        fingerprint=_multiset_hash,
        screen_from=None,
    ),
    built_in(
        "ψ+adj-wl",
        "message passing from an absolute encoding, as in rwse+adj-wl",
        message_passing,
        source=_SOURCE,
        bounds="GIN with an invariant absolute encoding; GSN-v, but not GSN-e, which counts on edges",
        takes=Takes.ADJACENCY,
        reach=Reach.ONE_COMPONENT,
        power=1,
        memory=sparse.memory,
        fingerprint=colour_refinement_hash,
        screen_from=None,
    ),
    built_in(
        "ψ-wl",
        "RPE-augWL: c(v) ← (c(v), {{(c(u), ψ(v,u)) : u}}), as in rd-wl",
        augmented,
        source=_SOURCE,
        bounds=(
            "transformers that see the edges only through ψ; without edge features, Graphormer (spd-wl) and "
            "Graphormer-GD (spd+rd-wl); k-hop networks with the shortest-path kernel, but not KP-GNN (spd:k-wl)"
        ),
        memory=_augmented_memory,
        fingerprint=_augmented_hash,
    ),
    built_in(
        "ψ-2wl",
        "RPE-2-WL: c(u,v) ← (c(u,v), {{c(u,w) : w}}, {{c(w,v) : w}}), from ψ",
        two_wl,
        source=_SOURCE,
        bounds="2-EGNs on a pseudo-symmetric encoding that marks the diagonal, as in rd+identity-2wl",
        memory=_pair_memory,
        fingerprint=_two_wl_hash,
        screen_from=None,
    ),
)
