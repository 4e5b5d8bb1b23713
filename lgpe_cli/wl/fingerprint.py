"""A hash of each graph that equals for any two that a test cannot tell apart.

It uses no numbered colours, so it can be taken a chunk at a time and in any process. Unequal hashes prove that the
test separates two graphs; equal ones prove nothing, and leave them to the exact test. Labels are left out.
"""

import numpy as np

from lgpe_cli.compiled import kernel
from lgpe_cli.encodings.codes import memory, residues
from lgpe_cli.encodings.encoding import diagonal
from lgpe_cli.encodings.modular import Draw
from lgpe_cli.encodings.numbering import mix
from lgpe_cli.errors import require_memory
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.wl.tests import Settings, Test

_ROUNDS = 4
_PAIR_ROUNDS = 3
_TRIPLE_NODES = 100
_CHUNK_ENTRIES = 2**17


def fingerprints(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    rounds = _ROUNDS if settings.rounds is None else min(settings.rounds, _ROUNDS)
    if test.has_user_code or (test.kind == "folklore" and not settings.shortcuts):
        return graphs.sizes.astype(np.uint64)
    if test.stack is None or test.sparse:
        return _along_edges(graphs.node_ptr, graphs.edge_ptr, graphs.edges, graphs.directed, rounds)
    if test.kind == "nodes" and rounds == 0:
        return graphs.sizes.astype(np.uint64)
    # Unless ψ is pseudo-symmetric, ψ-2-WL cannot match a node's row with its column, and sees one round of ψ-WL only.
    rounds = 0 if test.kind == "multiset" or test.stack.absolute else min(rounds, 1) if test.kind == "pairs" else rounds
    result, draw = np.zeros(len(graphs), np.uint64), Draw(np.random.default_rng(settings.seed))
    for same in groups(graphs.sizes):
        n = int(graphs.sizes[same[0]])
        require_memory(f"{test.name} on {n} nodes", memory(test.stack, n, 1), settings.memory)
        for chunk in np.array_split(same, min(len(same), 1 + len(same) * n**2 // _CHUNK_ENTRIES)) if n else ():
            part = graphs.take(chunk)
            values = np.zeros((len(chunk), n, 1 if test.stack.absolute else n), np.uint64)
            for member in test.stack.members:
                target = values[..., 0] if test.stack.absolute else diagonal(values) if member.absolute else values
                target[:] = _mixed(target + residues(member, part, draw).view(np.uint64))
            result[chunk] = _over_pairs(values, rounds)
    return result


def folklore_fingerprint(test: Test, g: Graph, settings: Settings) -> np.uint64:
    """A costlier hash for 3-WL and up, which spares a large class of graphs from being held in memory together."""
    a = g.dense()
    colours = (a + 2 * a.T + 4 * np.eye(g.n, dtype=np.uint8)).astype(np.uint64)
    if test.k > 2 and settings.rounds is None and g.n <= _TRIPLE_NODES:  # Common neighbours of triples.
        common = ((a[:, None] * a).astype(np.float32) @ a.T.astype(np.float32)).astype(np.uint64)
        colours += _mixed(_mixed(64 * common + 8 * colours[:, None] + colours).sum(axis=-1))
    shift = np.uint64(64 - (53 - g.n.bit_length()) // 2)  # Leaves integers whose products sum exactly in float64.
    for _ in range(_PAIR_ROUNDS if settings.rounds is None else min(settings.rounds, _PAIR_ROUNDS)):
        x = _mixed(colours + np.uint64(1))
        colours = x + ((x >> shift).astype(float) @ (_mixed(x) >> shift).astype(float)).astype(np.uint64)
    return _mixed(colours).sum()


def _mixed(words: np.ndarray) -> np.ndarray:
    return mix(words.ravel()).reshape(words.shape)


@kernel
def _along_edges(
    node_ptr: np.ndarray, edge_ptr: np.ndarray, edges: np.ndarray, directed: np.ndarray, rounds: int
) -> np.ndarray:
    """Some rounds of colour refinement over out-neighbours."""
    result = np.zeros(len(directed), np.uint64)
    colours, sums = np.empty((2, np.diff(node_ptr).max()), np.uint64)
    for g in range(len(result)):
        n = node_ptr[g + 1] - node_ptr[g]
        colours[:n] = 1
        for _ in range(rounds):
            for v in range(n):
                sums[v] = mix(colours[v])
            for e in range(edge_ptr[g], edge_ptr[g + 1]):
                sums[edges[e, 0]] += colours[edges[e, 1]]
                if not directed[g]:
                    sums[edges[e, 1]] += colours[edges[e, 0]]
            for v in range(n):
                colours[v] = mix(sums[v])
        for v in range(n):
            result[g] += colours[v]
    return result


@kernel
def _over_pairs(values: np.ndarray, rounds: int) -> np.ndarray:
    """The multiset of the hashed values, or with rounds the colours of RPE-augWL."""
    result, n = np.zeros(len(values), np.uint64), values.shape[1]
    colours, sums = np.empty((2, n), np.uint64)
    for g in range(len(values)):
        colours[:] = 1
        for _ in range(max(rounds, 1)):
            for v in range(n):
                sums[v] = colours[v]
                for u in range(values.shape[2]):
                    sums[v] += mix(values[g, v, u] + colours[u])
            for v in range(n):
                colours[v] = mix(sums[v]) if rounds else sums[v]
        result[g] = colours.sum()
    return result
