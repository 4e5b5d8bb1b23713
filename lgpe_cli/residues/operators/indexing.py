"""Operators that copy entries, and those that write to indexed positions, where several entries may meet."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues.bound import Sign
from lgpe_cli.residues.draws import contiguous
from lgpe_cli.residues.operators import arithmetic, decisions, reductions
from lgpe_cli.residues.stops import UnsupportedOperation, learned_index_error
from lgpe_cli.residues.values import ExactValue, collapse_flags, common_height, common_sign, concatenate_entries

# Copies. PyTorch's own operator moves the residues as it would move the floats.


def move(name: str, *data: int) -> Callable[..., ExactValue]:
    """The rule for an operator whose arguments at the positions `data` hold what it copies. It may also fill in 0."""
    operator = getattr(torch.ops.aten, name)

    def rule(*arguments: Any, **keywords: Any) -> ExactValue:
        first = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
        numbers = {i: first.as_value(x) for i, x in enumerate(arguments) if i in data and isinstance(x, int | float)}
        fixed_arguments = {i: positions(x) for i, x in enumerate(arguments) if i not in data}
        sources = [*numbers.values()]
        for i in data:
            if i < len(arguments) and i not in numbers:
                sources += arguments[i] if isinstance(arguments[i], list) else [arguments[i]]

        def moved(part: Callable[[ExactValue], np.ndarray]) -> np.ndarray:
            """Apply the operator to one array of each source."""
            operands = []
            for i, argument in enumerate(arguments):
                if i in fixed_arguments:
                    operands.append(fixed_arguments[i])
                elif i in numbers:
                    operands.append(part(numbers[i]).item())
                elif isinstance(argument, list):
                    operands.append([_tensor(part(x)) for x in argument])
                else:
                    operands.append(_tensor(part(argument)))
            return operator(*operands, **keywords).numpy()

        residues = np.stack([moved(_draw(draw)) for draw in range(first.run.draws.count)])
        learned: bool | np.ndarray = not all(source.fixed for source in sources)
        if learned and not all(source.learned is True for source in sources):
            learned = collapse_flags(moved(lambda x: np.broadcast_to(x.learned, x.shape)))
        special = moved(ExactValue.specials) if any(source.special is not None for source in sources) else None
        partial = max(source.partial for source in sources)
        sign = common_sign(sources)
        if sign is Sign.POSITIVE and not residues[0].all():
            sign = Sign.NOT_NEGATIVE
        return ExactValue(first.run, residues, common_height(sources), learned, partial, special, proved_sign=sign)

    return rule


def positions(argument: Any) -> Any:
    """An index, a mask or a list of them as PyTorch takes it. It must be the same for all weights."""
    if isinstance(argument, list):
        return [positions(x) for x in argument]
    if not isinstance(argument, ExactValue):
        return argument
    if not argument.exact:
        raise learned_index_error()
    return torch.tensor(argument.floats, dtype=argument.dtype)


def _draw(draw: int) -> Callable[[ExactValue], np.ndarray]:
    return lambda x: x.residues[draw]


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(contiguous(np.asarray(array)))


# Scatters.


def scatter(x: ExactValue, dim: int, index: Any, source: ExactValue | float, reduce: str | None = None) -> ExactValue:
    if reduce is None:
        return move("scatter", 0, 3)(x, dim, index, source)
    return scatter_reduce(x, dim, index, x.as_value(source), reduce)


def scatter_reduce(
    x: ExactValue, dim: int, index: Any, source: ExactValue, reduce: str = "sum", include_self: bool = True
) -> ExactValue:
    index = positions(index)
    if not index.numel():
        return x
    used = source[tuple(slice(length) for length in index.shape)] if source.ndim else source
    return _reduce_at(x, _place_numbers(x).gather(dim, index), used, reduce, include_self)


def index_reduce(
    x: ExactValue, dim: int, index: Any, source: ExactValue, reduce: str, include_self: bool = True
) -> ExactValue:
    return _reduce_at(x, _place_numbers(x).index_select(dim, positions(index)), source, reduce, include_self)


def index_add(x: ExactValue, dim: int, index: Any, source: ExactValue, alpha: float = 1) -> ExactValue:
    return index_reduce(x, dim, index, arithmetic.scaled(source, alpha), "sum")


def index_put(
    x: ExactValue, indices: list, values: ExactValue, accumulate: bool = False, unsafe: bool = False
) -> ExactValue:
    if accumulate:
        return _reduce_at(
            x, torch.ops.aten.index(_place_numbers(x), positions(indices)), values, "sum", include_self=True
        )
    mask = indices[0]
    if len(indices) == 1 and isinstance(mask, ExactValue) and mask.dtype == torch.bool and values.entries == 1:
        # x[x < 0] = 0 selects nothing: it is a masked fill.
        return decisions.where(mask.reshape(*mask.shape, *[1] * (x.ndim - mask.ndim)), values.reshape(), x)
    return move("index_put", 0, 2)(x, indices, values)


def weighted_count(index: Any, weights: ExactValue, minlength: int = 0) -> ExactValue:
    group_index = positions(index).long().numpy().copy()
    return reductions.group_sum(weights, group_index, max(minlength, int(group_index.max(initial=-1)) + 1))


def segments(
    x: ExactValue,
    reduce: str,
    lengths: Any = None,
    offsets: Any = None,
    axis: int = 0,
    initial: Any = None,
    **unused: Any,
) -> ExactValue:
    """Reduce consecutive runs of rows."""
    sizes = positions(lengths) if offsets is None else positions(offsets).diff()
    if sizes.ndim != 1 or axis != 0 or sizes.sum() != x.shape[0]:
        raise UnsupportedOperation("is covered only for segments that divide the whole first axis")
    empty = {"sum": 0, "mean": np.nan, "prod": 1, "max": -np.inf, "min": np.inf}[reduce.removeprefix("a")]
    if reduce == "mean" and initial:
        raise UnsupportedOperation("is not covered for a mean with an initial value")
    start = x.as_value(np.full((len(sizes), *x.shape[1:]), empty if initial is None else initial))
    counts_start = initial is not None and reduce != "mean"
    return index_reduce(start, 0, torch.repeat_interleave(sizes), x, reduce, counts_start)


def embedding_bags(
    table: ExactValue,
    indices: Any,
    offsets: Any,
    scale_gradients: bool = False,
    mode: int = 0,
    sparse_gradients: bool = False,
    factors: ExactValue | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[ExactValue, None, None, None]:
    """Reduce the rows of the table that each bag names. An empty bag gets 0."""
    names, starts = positions(indices).numpy(), positions(offsets).numpy()
    if has_last_offset and starts[-1] != len(names):
        raise UnsupportedOperation("is covered only where the last offset is the number of indices")
    sizes = np.diff(starts if has_last_offset else [*starts, len(names)])
    kept = names != padding
    members = table[names[kept]] if factors is None else table[names[kept]] * factors[kept, None]
    bags = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes)[kept])
    reduce = ("sum", "mean", "amax")[mode]
    if reduce == "amax":  # Unlike other maxima, this one passes over NaN.
        _require_numbers(members)
    return index_reduce(_zeros(table, 0, len(sizes), None), 0, bags, members, reduce, False), None, None, None


def _require_numbers(x: ExactValue) -> None:
    if x.partial or np.isnan(x.specials()).any():
        raise UnsupportedOperation("passes over entries that may be NaN")


def extension_scatter(reduce: str) -> Callable[..., tuple[ExactValue, None]]:
    """`torch_scatter`'s maximum or minimum, with its position. An empty group gets 0."""

    def rule(
        source: ExactValue, index: Any, dim: int, out: ExactValue | None, size: int | None
    ) -> tuple[ExactValue, None]:
        index, axis = positions(index), dim % source.ndim
        if index.ndim == 1:
            index = index.view(*[1] * axis, -1)
        index = index.view(*index.shape, *[1] * (source.ndim - index.ndim)).expand(source.shape)
        if size is None:
            size = int(index.max()) + 1 if index.numel() else 0
        return scatter_reduce(_zeros(source, axis, size, out), axis, index, source, reduce, include_self=False), None

    return rule


def extension_segments(reduce: str) -> Callable[..., ExactValue | tuple[ExactValue, None]]:
    """`torch_scatter`'s reductions of consecutive runs along an axis. An empty run gets 0."""

    def rule(source: ExactValue, pointers: Any, out: ExactValue | None) -> ExactValue | tuple[ExactValue, None]:
        starts, axis = positions(pointers).flatten(), pointers.ndim - 1
        if len(starts) != pointers.shape[-1]:
            raise UnsupportedOperation("is covered only for one row of pointers")
        used = source[(*[slice(None)] * axis, slice(int(starts[0]), int(starts[-1])))]
        index = torch.repeat_interleave(starts.diff())
        result = index_reduce(_zeros(source, axis, len(starts) - 1, out), axis, index, used, reduce, include_self=False)
        return (result, None) if reduce in ("amax", "amin") else result

    return rule


def _zeros(source: ExactValue, axis: int, size: int, out: ExactValue | None) -> ExactValue:
    if out is not None:
        raise UnsupportedOperation("is not covered with the argument out")
    return source.as_value(np.zeros((*source.shape[:axis], size, *source.shape[axis + 1 :])))


def _place_numbers(x: ExactValue) -> Tensor:
    return torch.arange(x.entries).view(x.shape)


def _reduce_at(x: ExactValue, targets: Tensor, source: ExactValue, reduce: str, include_self: bool) -> ExactValue:
    """Reduce at each place of x the entries that are sent there. A place that gets none keeps its value."""
    if x.dtype == torch.bool:
        raise UnsupportedOperation("is not covered for truth values that depend on the weights")
    group_index = targets.numpy().ravel()
    if reduce == "sum" and include_self:
        arriving = source.expand(targets.shape).reshape(len(group_index))
        return x + reductions.group_sum(arriving, group_index, x.entries).reshape(*x.shape)
    kept_places = np.arange(x.entries)
    if not include_self:
        kept_places = kept_places[np.bincount(group_index, minlength=x.entries) == 0]
    members = concatenate_entries([x.reshape(x.entries)[kept_places], source.expand(targets.shape)])
    return reductions.GROUP_REDUCTIONS[reduce](members, np.concatenate([kept_places, group_index]), x.entries).reshape(
        *x.shape
    )
