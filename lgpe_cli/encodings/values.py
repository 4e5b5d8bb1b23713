"""A stack's values on each graph of a collection, for people to read."""

from fractions import Fraction

import numpy as np

from lgpe_cli.encodings.codes import SPARSE_NODES
from lgpe_cli.encodings.encoding import Values
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.errors import InputError, require_memory
from lgpe_cli.graphs.collection import Collection, groups

_BATCH_ENTRIES = 2**16
"""Graphs of one size are encoded together, in batches small enough to stay in the processor's cache."""


def encode_all(stack: Stack, graphs: Collection, exact: bool = False, seed: int = 0) -> list[Values]:
    """Floating-point values, or with `exact` the fractions of a rational encoding."""
    stack.require_meaning(bool(graphs.directed.any()))
    entries = (graphs.sizes.astype(float) ** (1 if stack.absolute else 2)).sum()
    require_memory(stack.name, (200 if exact else 16) * entries * sum(m.k + 1 for m in stack.members))
    each = [_member_values(member, graphs, exact, np.random.default_rng(seed)) for member in stack.members]
    return each[0] if len(each) == 1 else [_join(stack, parts) for parts in zip(*each, strict=True)]


def _member_values(member: Member, graphs: Collection, exact: bool, rng: np.random.Generator) -> list[Values]:
    if member.user:
        return [_user_values(member, g.dense(), exact, rng) for g in graphs]
    encoding, k = member.builtin, member.k
    if exact and not encoding.fractions:
        raise InputError(
            f"{member.name} has irrational values, so it cannot be written as fractions; leave out --exact"
        )
    if encoding.single:
        return [encoding.single(g, k) for g in graphs]
    arrays: dict[int, np.ndarray] = {}
    for same in groups(graphs.sizes):
        n = int(graphs.sizes[same[0]])
        if encoding.sparse_floating and n >= SPARSE_NODES and not exact:
            arrays.update((i, encoding.sparse_floating(graphs[i], k)) for i in same.tolist())
            continue
        require_memory(str(member), (200 * (k + 1) if exact else 64) * n**2)
        for batch in np.array_split(same, min(len(same), 1 + len(same) * n**2 // _BATCH_ENTRIES)):
            a = graphs.take(batch).dense()
            if exact and encoding.fractions:
                values = member.oriented(np.stack([encoding.fractions(one, k) for one in a]))
            else:
                values = member.floating(a)
            arrays.update(zip(batch.tolist(), values, strict=True))
    channels = tuple(map(str, encoding.channels(k))) if encoding.channels else ("0",)
    return [Values(arrays[i], channels) for i in range(len(graphs))]


def _user_values(member: Member, a: np.ndarray, exact: bool, rng: np.random.Generator) -> Values:
    assert member.user
    require_memory(member.name, 200 * a.size)
    member.user.measure(a, member.given, rng)
    values = member.oriented(member.user.evaluate(a, member.given)[None])[0]
    if exact and values.dtype.kind == "f":
        raise InputError(f"encoding {member.name} returns floats, so it cannot be written as fractions")
    convert = np.frompyfunc(lambda x: x if isinstance(x, float) else Fraction(x), 1, 1)
    return Values(convert(values) if exact else values.astype(float), tuple(map(str, range(values.shape[-1]))))


def _join(stack: Stack, parts: tuple[Values, ...]) -> Values:
    channels = [
        f"{member}[{channel}]"
        for member, part in zip(stack.members, parts, strict=True)
        for channel in part.channels + ("diagonal",) * (member.absolute and not stack.absolute)
    ]
    note = "; ".join(part.note for part in parts if part.note)
    return Values(stack.join([part.array[None] for part in parts])[0], tuple(channels), note)
