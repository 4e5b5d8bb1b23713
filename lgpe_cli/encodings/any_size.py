"""A stack's values as integer codes that compare between graphs of different sizes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime, Unlucky, draws_needed
from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.encodings.codes import memory, residues
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.graphs.collection import Collection, groups, pointers, ranges
from lgpe_cli.support.errors import require_memory


@dataclass(frozen=True)
class FlatCodes:
    """A code for each node of each graph in turn, and if a member is relative, for each pair, row by row."""

    nodes: np.ndarray
    pairs: np.ndarray | None

    def take(self, sizes: np.ndarray, index: np.ndarray) -> "FlatCodes":
        """The codes of some of the graphs, given the sizes of all."""
        pairs = None if self.pairs is None else self.pairs[ranges(pointers(sizes**2), index)[1]]
        return FlatCodes(self.nodes[ranges(pointers(sizes), index)[1]], pairs)


def flat_codes(stack: Stack, graphs: Collection, rng: np.random.Generator, limit: float | None) -> list[FlatCodes]:
    """The exact codes; or, if a user's encoding returns floats, those of a coarse and of a fine tolerance."""
    sizes, counts = np.unique(graphs.sizes, return_counts=True)
    require_memory(stack.name, sum(map(memory, [stack] * len(sizes), sizes, counts)), limit)
    pairs = None if stack.absolute else np.zeros((graphs.sizes**2).sum(), np.int32)
    exact = FlatCodes(np.zeros(graphs.node_ptr[-1], np.int32), pairs)
    measured: list[tuple[Member, list[np.ndarray]]] = []
    for member in stack.members:
        if member.encoding.measured:
            by_tolerance = member.encoding.measured([g.dense() for g in graphs if g.n], rng)
            measured.append((member, [_flat(member, each_graph) for each_graph in by_tolerance]))
        else:
            for channel in _channels(member, len(stack.members), graphs, rng):
                exact = _refined(exact, member, channel)
    coarse = fine = exact
    for member, groupings in measured:
        coarse = _refined(coarse, member, groupings[0])
    if all(len(groupings) == 1 for _, groupings in measured):
        return [coarse]
    for member, groupings in measured:
        fine = _refined(fine, member, groupings[-1])
    return [coarse, fine]


def _refined(codes: FlatCodes, member: Member, values: np.ndarray) -> FlatCodes:
    if member.absolute:
        return replace(codes, nodes=number(codes.nodes, values)[0])
    assert codes.pairs is not None
    return replace(codes, pairs=number(codes.pairs, values)[0])


def _flat(member: Member, each_graph: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([member.oriented(codes[None]).ravel() for codes in each_graph])


def _channels(member: Member, members: int, graphs: Collection, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Flat arrays that together tell all unequal values apart. All sizes share each draw."""
    batches = [same for same in groups(graphs.sizes) if graphs.sizes[same[0]]]
    ptr = pointers(graphs.sizes if member.absolute else graphs.sizes**2)
    order = ranges(ptr, np.concatenate(batches))[1]
    for _ in range(draws_needed(int(graphs.sizes.max()), member.k, members) if member.encoding.random else 1):
        for each_batch in zip(*_one_draw(member, [graphs.take(same) for same in batches], rng), strict=True):
            channel = np.empty(ptr[-1], np.int64)
            channel[order] = np.concatenate([codes.ravel() for codes in each_batch])
            yield channel


def _one_draw(member: Member, batches: list[Collection], rng: np.random.Generator) -> list[list[np.ndarray]]:
    while True:
        draw = RandomPrime(rng)
        with suppress(Unlucky):
            return [residues(member, batch, draw) for batch in batches]
