"""A stack's values on several graphs as integer codes, equal exactly where the values are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.arithmetic.modular import RandomPrime, Unlucky, draws_needed
from lgpe_cli.arithmetic.numbering import split
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.graphs.collection import Collection

SPARSE_NODES = 512
"""From this size on, an absolute encoding takes its sparse form."""


@dataclass(frozen=True)
class Codes:
    """`nodes` (b, n) codes the absolute members, and `pairs` (b, n, n) the relative ones if there are any."""

    nodes: np.ndarray
    pairs: np.ndarray | None
    has_nodes: bool
    """Whether there is an absolute member."""
    numeric: bool = False
    """Whether floating-point values were grouped by a tolerance."""
    doubtful: bool = False
    """Whether that tolerance was so fine that a split may be noise."""


def refinements(stack: Stack, graphs: Collection, rng: np.random.Generator) -> Iterator[Codes]:
    """Yield ever finer codes for graphs of one size. A caller that has its split may stop; the last codes are exact.

    The arrays are refined in place, so each must be used before the next is asked for.
    """
    b, n = len(graphs), int(graphs.sizes[0])
    arrays = {True: np.zeros((b, n), np.int32)} | ({} if stack.absolute else {False: np.zeros((b, n, n), np.int32)})
    counts = dict.fromkeys(arrays, 1)

    def absorb(values: list[tuple[Member, np.ndarray]]) -> bool:
        before = dict(counts)
        for member, codes in values:
            counts[member.absolute] = split(arrays[member.absolute], counts[member.absolute], codes)
        return counts != before

    exact = [m for m in stack.members if m.encoding.exact]
    random = [m for m in exact if m.encoding.random]
    measured = [(m, m.encoding.measured(list(graphs.dense()), rng)) for m in stack.members if m.encoding.measured]
    numeric = any(len(codes) > 1 for _, codes in measured)
    absorb([(m, m.oriented(np.stack(codes[0]))) for m, codes in measured] + _draw(exact, graphs, rng))
    result = Codes(arrays[True], arrays.get(False), any(m.absolute for m in stack.members), numeric)
    yield result
    for _ in range(draws_needed(n, max(m.k for m in random), len(random)) - 1 if random else 0):
        if absorb(_draw(random, graphs, rng)):
            yield result
    if absorb([(m, m.oriented(np.stack(codes[-1]))) for m, codes in measured]):
        yield replace(result, doubtful=True)


def residues(member: Member, graphs: Collection, draw: RandomPrime) -> list[np.ndarray]:
    """A built-in member's exact form on graphs of one size: one or more channels, each (b, n) or (b, n, n)."""
    encoding = member.encoding
    assert encoding.exact
    if encoding.sparse_exact and graphs.sizes[0] >= SPARSE_NODES:
        codes = np.stack([encoding.sparse_exact(g, member.k, draw) for g in graphs])
    else:
        codes = member.oriented(encoding.exact(graphs.dense(), member.k, draw))
    return list(np.moveaxis(codes, -1, 0)) if member.absolute and codes.ndim == 3 else [codes]


def memory(stack: Stack, n: float, graphs: int) -> float:
    """Roughly the most bytes that `refinements` holds, with a colour for every entry."""
    dense = [m for m in stack.members if not m.encoding.sparse_exact or n < SPARSE_NODES]
    entries = float(n) ** 2 * graphs
    each = sum(m.encoding.bytes_per_entry for m in dense)
    return (each + (40 if stack.absolute else 72)) * entries if dense else 1200.0 * n + 40 * n * graphs


def _draw(members: list[Member], graphs: Collection, rng: np.random.Generator) -> list[tuple[Member, np.ndarray]]:
    while members:
        try:
            draw = RandomPrime(rng)
            return [(member, channel) for member in members for channel in residues(member, graphs, draw)]
        except Unlucky:
            continue
    return []
