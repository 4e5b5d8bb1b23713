"""A stack's values on each graph of a collection, for people to read."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from lgpe_cli.encodings.adjacency import Adjacency
from lgpe_cli.encodings.codes import SPARSE_NODES
from lgpe_cli.encodings.encoding import Values
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

_BYTES_PER_FRACTION = 200
_BYTES_PER_FLOAT = 16
_WORKING_BYTES_PER_PAIR = 64
_BATCH_ENTRIES = 2**16
"""Graphs of one size are encoded together, in batches small enough to stay in the processor's cache."""


def encode_all(
    stack: Stack, graphs: Collection, exact: bool = False, weights: np.ndarray | None = None
) -> list[Values]:
    """Floating-point values, or with `exact` the fractions of a rational encoding. `weights` has one for each edge."""
    stack.require_meaning(bool(graphs.directed.any()))
    if weights is not None:
        stack.require_weights_apply(f"{option(simplify=True)} drops them")
    require_room(stack, graphs.sizes.tolist(), exact)
    each = [_member_values(member, graphs, exact, weights) for member in stack.members]
    return each[0] if len(each) == 1 else [_join(stack, parts) for parts in zip(*each, strict=True)]


def encode_one(stack: Stack, a: Adjacency) -> np.ndarray:
    """Floating-point values, by the way that is quickest for a single graph."""
    stack.require_meaning(a.directed)
    if len(stack.members) == 1:
        return _floating(stack.members[0], a)
    return stack.join([_floating(member, a)[None] for member in stack.members])[0]


def require_room(stack: Stack, sizes: Sequence[int], exact: bool = False) -> None:
    """Refuse graphs of these sizes if their values would not fit in memory."""
    entries = sum(sizes) if stack.absolute else sum(n * n for n in sizes)
    require_memory(stack.name, (_BYTES_PER_FRACTION if exact else _BYTES_PER_FLOAT) * entries * stack.rough_channels)


def _member_values(member: Member, graphs: Collection, exact: bool, weights: np.ndarray | None) -> list[Values]:
    def adjacency(i: int) -> Adjacency:
        own = None if weights is None else weights[graphs.edge_ptr[i] : graphs.edge_ptr[i + 1]].astype(float)
        return Adjacency.of(graphs[i], own)

    if exact:
        return [_fractions(member, adjacency(i)) for i in range(len(graphs))]
    if member.encoding.single:
        return [_single(member, adjacency(i)) for i in range(len(graphs))]
    arrays: dict[int, np.ndarray] = {}
    for same in groups(graphs.sizes):
        n = int(graphs.sizes[same[0]])
        if weights is not None or n >= SPARSE_NODES:
            arrays.update((i, _floating(member, adjacency(i))) for i in same.tolist())
            continue
        for batch in np.array_split(same, min(len(same), 1 + len(same) * n**2 // _BATCH_ENTRIES)):
            taken = graphs if len(batch) == len(graphs) else graphs.take(batch)
            arrays.update(zip(batch.tolist(), member.floating(taken.dense()), strict=True))
    channels = _channels(member, arrays[0]) if arrays else ()
    return [Values(arrays[i], channels) for i in range(len(graphs))]


def _floating(member: Member, a: Adjacency) -> np.ndarray:
    encoding = member.encoding
    if encoding.single:
        return _single(member, a).array
    if encoding.sparse_floating and (array := encoding.sparse_floating(a, member.k)) is not None:
        return array.swapaxes(0, 1) if member.transposed else array
    require_memory(member.name, _WORKING_BYTES_PER_PAIR * a.n**2)
    return member.floating(a.dense()[None])[0]


def _single(member: Member, a: Adjacency) -> Values:
    assert member.encoding.single
    values = member.encoding.single(a, member.k)
    return Values(member.oriented(values.array[None])[0], values.channels, values.note)


def _fractions(member: Member, a: Adjacency) -> Values:
    fractions = member.encoding.fractions
    if fractions is None:
        raise InputError(
            f"{member.name} has irrational values, so it cannot be written as fractions; leave out {option(exact=True)}"
        )
    require_memory(str(member), _BYTES_PER_FRACTION * (member.k + 1) * a.n**2)
    matrix = np.frompyfunc(_as_written, 1, 1)(a.dense()) if a.weighted else a.dense()
    array = member.oriented(fractions(matrix, member.k)[None])[0]
    return Values(array, _channels(member, array))


def _as_written(weight: float) -> Fraction:
    """0.1 is a tenth, and not the float that is nearest to it."""
    return Fraction(repr(weight))


def _channels(member: Member, array: np.ndarray) -> tuple[str, ...]:
    named = member.encoding.channels
    return tuple(map(str, named(member.k) if named else range(array.shape[-1])))


def _join(stack: Stack, parts: tuple[Values, ...]) -> Values:
    channels = []
    for member, part in zip(stack.members, parts, strict=True):
        channels += [f"{member}[{channel}]" for channel in part.channels]
        if member.absolute and not stack.absolute:
            channels.append(f"{member}[diagonal]")
    note = "; ".join(part.note for part in parts if part.note)
    return Values(stack.join([part.array[None] for part in parts])[0], tuple(channels), note)
