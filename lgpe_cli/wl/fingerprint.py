"""A hash of each graph that equals for any two that a test cannot tell apart.

It uses no numbered colours, so it can be taken a chunk at a time and in any process. Unequal hashes prove that the
test separates two graphs; equal ones prove nothing, and leave them to the exact test. Labels are left out.
"""

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime
from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.encodings.codes import memory, residues
from lgpe_cli.encodings.encoding import diagonal
from lgpe_cli.encodings.stack import Stack
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.compiled import loop
from lgpe_cli.support.errors import require_memory
from lgpe_cli.wl.hashing import along_edges, mixed, over_pairs, refine_hashes
from lgpe_cli.wl.method import Settings, Test

_BYTES_PER_PAIR = 64
_ROUNDS = 4
_PAIR_ROUNDS = 3
TRIPLE_NODES = 100
_CHUNK_ENTRIES = 2**17
_PAIR_TYPES = np.uint64(8)
_EXACT_BITS = 53
"""Of a float64."""


def fingerprints(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """The method's hash. One that has none leaves all graphs together, or all of one size if it counts nodes."""
    method = test.method
    hashes = (
        method.shortcuts.fingerprint(test, graphs, settings)
        if method.shortcuts.fingerprint
        else np.zeros(len(graphs), np.uint64)
    )
    return hashes + graphs.sizes.astype(np.uint64) if method.counts_nodes else hashes


def colour_refinement_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    start = np.ones(graphs.node_ptr[-1], np.uint64)
    colours = refine_hashes(start, along_edges(graphs), _rounds(settings, _ROUNDS))
    sums_before = np.zeros(len(colours) + 1, np.uint64)
    np.cumsum(colours, out=sums_before[1:])
    return np.diff(sums_before[graphs.node_ptr])


def borrowed_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """Colour refinement's hash, for a test that keeps up with it round by round. That is a shortcut."""
    if not settings.shortcuts:
        return np.zeros(len(graphs), np.uint64)
    return colour_refinement_hash(test, graphs, settings)


def encoding_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """Some rounds of ψ-WL, or with no rounds the multiset of values. A user's encoding has no residues to hash."""
    stack = test.stack
    result = np.zeros(len(graphs), np.uint64)
    if stack is None or test.has_user_encoding:
        return result
    rounds = 0 if stack.absolute else _rounds(settings, _ROUNDS)
    draw = RandomPrime(np.random.default_rng(settings.seed))
    for same in groups(graphs.sizes):
        n = int(graphs.sizes[same[0]])
        require_memory(f"{test.name} on {n} nodes", memory(stack, n, 1), settings.memory)
        if n:
            for chunk in np.array_split(same, min(len(same), 1 + len(same) * n**2 // _CHUNK_ENTRIES)):
                result[chunk] = _hash_of_values(_hashed_values(stack, graphs.take(chunk), draw), rounds)
    return result


def _hashed_values(stack: Stack, graphs: Collection, draw: RandomPrime) -> np.ndarray:
    """A word for each pair of nodes, (b, n, n); or for each node, (b, n, 1), if the stack is absolute."""
    n = int(graphs.sizes[0])
    values = np.zeros((len(graphs), n, 1 if stack.absolute else n), np.uint64)
    for member in stack.members:
        target = values
        if member.absolute:
            target = values[..., 0] if stack.absolute else diagonal(values)
        for channel in residues(member, graphs, draw):
            target[:] = mixed(target + channel.view(np.uint64))
    return values


def _hash_of_values(values: np.ndarray, rounds: int) -> np.ndarray:
    """The multiset of the hashed values, or with rounds the colours of RPE-augWL."""
    if not rounds:
        return values.sum(axis=(1, 2))
    return refine_hashes(np.ones(values.shape[:2], np.uint64), over_pairs(values), rounds).sum(axis=1)


def _rounds(settings: Settings, most: int) -> int:
    return most if settings.rounds is None else min(settings.rounds, most)


def folklore_hash(test: Test, g: Graph, settings: Settings) -> np.uint64:
    """A costlier hash for 3-WL and up, which spares a large class of graphs from being held in memory together."""
    require_memory(f"{test.name} on {g.n} nodes", _BYTES_PER_PAIR * g.n**2, settings.memory)
    a = g.dense()
    types = (1 + a + 2 * a.T + 4 * np.eye(g.n, dtype=np.uint8)).astype(np.uint64)
    if test.power > 2 and settings.rounds is None and g.n <= TRIPLE_NODES:
        types += _common_neighbours_of_triples(a, types)
    return mixed(refine_hashes(types, _over_walks, _rounds(settings, _PAIR_ROUNDS))).sum()


def _common_neighbours_of_triples(a: np.ndarray, types: np.ndarray) -> np.ndarray:
    """For each (u, v), a hash of {{(common neighbours of u, v and w, types of (u, w) and (v, w)) : w}}."""
    n = len(a)
    rows = a.astype(np.float32)
    common = (rows[:, None] * rows).reshape(n * n, n) @ rows.T
    sums = np.empty((n, n), np.uint64)
    _sum_triples(common.reshape(n, n, n), types, sums)
    return mixed(sums)


@loop
def _sum_triples(common: np.ndarray, types: np.ndarray, sums: np.ndarray) -> None:
    for u in range(len(types)):
        for v in range(len(types)):
            total = np.uint64(0)
            for w in range(len(types)):
                count = np.uint64(np.int32(common[u, v, w]))
                total += mix((count * _PAIR_TYPES + types[u, w]) * _PAIR_TYPES + types[v, w])
            sums[u, v] = total


def _over_walks(colours: np.ndarray) -> np.ndarray:
    """What a pair (u, v) sees in 3-WL, {{(c(u, w), c(w, v)) : w}}, as a matrix product."""
    bits = (_EXACT_BITS - len(colours).bit_length()) // 2  # Integers this short have products that sum exactly.
    shift = np.uint64(64 - bits)
    left = mixed(colours)
    right = mixed(left)
    return ((left >> shift).astype(float) @ (right >> shift).astype(float)).astype(np.uint64)
