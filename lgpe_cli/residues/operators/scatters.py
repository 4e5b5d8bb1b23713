"""Writes to indexed positions, where several entries may meet."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues.operators import arithmetic, decisions, groups
from lgpe_cli.residues.operators.moves import move, positions
from lgpe_cli.residues.refusal import Unfollowed
from lgpe_cli.residues.values import Value, joined


def scatter(x: Value, dim: int, index: Any, source: Value | float, reduce: str | None = None) -> Value:
    if reduce is None:
        return move("scatter", 0, 3)(x, dim, index, source)
    return scatter_reduce(x, dim, index, x.lift(source), reduce)


def scatter_reduce(
    x: Value, dim: int, index: Any, source: Value, reduce: str = "sum", include_self: bool = True
) -> Value:
    index = positions(index)
    if not index.numel():
        return x
    used = source[tuple(slice(length) for length in index.shape)] if source.ndim else source
    return _reduced(x, _places(x).gather(dim, index), used, reduce, include_self)


def index_reduce(x: Value, dim: int, index: Any, source: Value, reduce: str, include_self: bool = True) -> Value:
    return _reduced(x, _places(x).index_select(dim, positions(index)), source, reduce, include_self)


def index_add(x: Value, dim: int, index: Any, source: Value, alpha: float = 1) -> Value:
    return index_reduce(x, dim, index, arithmetic.scaled(source, alpha), "sum")


def index_put(x: Value, indices: list, values: Value, accumulate: bool = False, unsafe: bool = False) -> Value:
    if accumulate:
        return _reduced(x, torch.ops.aten.index(_places(x), positions(indices)), values, "sum", include_self=True)
    mask = indices[0]
    if len(indices) == 1 and isinstance(mask, Value) and mask.dtype == torch.bool and values.entries == 1:
        # x[x < 0] = 0 selects nothing: it is a masked fill.
        return decisions.where(mask.reshape(*mask.shape, *[1] * (x.ndim - mask.ndim)), values.reshape(), x)
    return move("index_put", 0, 2)(x, indices, values)


def weighted_count(index: Any, weights: Value, minlength: int = 0) -> Value:
    homes = positions(index).long().numpy().copy()
    return groups.total(weights, homes, max(minlength, int(homes.max(initial=-1)) + 1))


def segments(
    x: Value, reduce: str, lengths: Any = None, offsets: Any = None, axis: int = 0, initial: Any = None, **unused: Any
) -> Value:
    """Reduce consecutive runs of rows."""
    sizes = positions(lengths) if offsets is None else positions(offsets).diff()
    if sizes.ndim != 1 or axis != 0 or sizes.sum() != x.shape[0]:
        raise Unfollowed("is covered only for segments that divide the whole first axis")
    empty = {"sum": 0, "mean": np.nan, "prod": 1, "max": -np.inf, "min": np.inf}[reduce.removeprefix("a")]
    if reduce == "mean" and initial:
        raise Unfollowed("is not covered for a mean with an initial value")
    start = x.lift(np.full((len(sizes), *x.shape[1:]), empty if initial is None else initial))
    counts_start = initial is not None and reduce != "mean"
    return index_reduce(start, 0, torch.repeat_interleave(sizes), x, reduce, counts_start)


def embedding_bags(
    table: Value,
    indices: Any,
    offsets: Any,
    scale_gradients: bool = False,
    mode: int = 0,
    sparse_gradients: bool = False,
    factors: Value | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[Value, None, None, None]:
    """Reduce the rows of the table that each bag names. An empty bag gets 0."""
    names, starts = positions(indices).numpy(), positions(offsets).numpy()
    if has_last_offset and starts[-1] != len(names):
        raise Unfollowed("is covered only where the last offset is the number of indices")
    sizes = np.diff(starts if has_last_offset else [*starts, len(names)])
    kept = names != padding
    members = table[names[kept]] if factors is None else table[names[kept]] * factors[kept, None]
    bags = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes)[kept])
    reduce = ("sum", "mean", "amax")[mode]
    if reduce == "amax":  # Unlike other maxima, this one passes over NaN.
        _require_numbers(members)
    return index_reduce(_zeros(table, 0, len(sizes), None), 0, bags, members, reduce, False), None, None, None


def _require_numbers(x: Value) -> None:
    if x.partial or np.isnan(x.specials()).any():
        raise Unfollowed("passes over entries that may be NaN")


def extension_scatter(reduce: str) -> Callable[..., tuple[Value, None]]:
    """`torch_scatter`'s maximum or minimum, with its position. An empty group gets 0."""

    def rule(source: Value, index: Any, dim: int, out: Value | None, size: int | None) -> tuple[Value, None]:
        index, axis = positions(index), dim % source.ndim
        if index.ndim == 1:
            index = index.view(*[1] * axis, -1)
        index = index.view(*index.shape, *[1] * (source.ndim - index.ndim)).expand(source.shape)
        if size is None:
            size = int(index.max()) + 1 if index.numel() else 0
        return scatter_reduce(_zeros(source, axis, size, out), axis, index, source, reduce, include_self=False), None

    return rule


def extension_segments(reduce: str) -> Callable[..., Value | tuple[Value, None]]:
    """`torch_scatter`'s reductions of consecutive runs along an axis. An empty run gets 0."""

    def rule(source: Value, pointers: Any, out: Value | None) -> Value | tuple[Value, None]:
        starts, axis = positions(pointers).flatten(), pointers.ndim - 1
        if len(starts) != pointers.shape[-1]:
            raise Unfollowed("is covered only for one row of pointers")
        used = source[(*[slice(None)] * axis, slice(int(starts[0]), int(starts[-1])))]
        index = torch.repeat_interleave(starts.diff())
        result = index_reduce(_zeros(source, axis, len(starts) - 1, out), axis, index, used, reduce, include_self=False)
        return (result, None) if reduce in ("amax", "amin") else result

    return rule


def _zeros(source: Value, axis: int, size: int, out: Value | None) -> Value:
    if out is not None:
        raise Unfollowed("is not covered with the argument out")
    return source.lift(np.zeros((*source.shape[:axis], size, *source.shape[axis + 1 :])))


def _places(x: Value) -> Tensor:
    return torch.arange(x.entries).view(x.shape)


def _reduced(x: Value, targets: Tensor, source: Value, reduce: str, include_self: bool) -> Value:
    """Reduce at each place of x the entries that are sent there. A place that gets none keeps its value."""
    if x.dtype == torch.bool:
        raise Unfollowed("is not covered for truth values that depend on the weights")
    homes = targets.numpy().ravel()
    if reduce == "sum" and include_self:
        arriving = source.expand(targets.shape).reshape(len(homes))
        return x + groups.total(arriving, homes, x.entries).reshape(*x.shape)
    own = np.arange(x.entries)
    if not include_self:
        own = own[np.bincount(homes, minlength=x.entries) == 0]
    members = joined([x.reshape(x.entries)[own], source.expand(targets.shape)])
    return groups.BY_NAME[reduce](members, np.concatenate([own, homes]), x.entries).reshape(*x.shape)
