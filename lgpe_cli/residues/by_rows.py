"""Applying a rule once to each distinct row, where an operator treats the rows of its operands alike.

Each function here makes a small call out of a large one, and gives the very residues that the large one would. It
returns None for a form of the call that it does not cover, and the rule then runs entry by entry.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues import shadows
from lgpe_cli.residues.bound import VARIABLE_HEIGHT
from lgpe_cli.residues.calls import OperatorCall, tensors_among
from lgpe_cli.residues.operators import indexing, layers, matrices, reductions
from lgpe_cli.residues.rows import DistinctRows, distinct_multisets, distinct_tuples, take_rows
from lgpe_cli.residues.values import ExactRun, ExactValue

FEWEST_ENTRIES = 2048
"""Below this, finding the distinct rows takes longer than it spares."""

_DOT_COST = 2
"""An entry of a product of matrices costs about so many times as much by itself as among all the others."""

RowResults = list[DistinctRows | None] | None

_concatenated = indexing.move("cat", 0)


def by_distinct_rows(call: OperatorCall, run: ExactRun) -> RowResults:
    """The value of each target, if all depend on the weights; None for one that cannot be followed."""
    rule = _RULES.get(call.signature.key, _pointwise if call.signature.pointwise else None)
    if rule is None or call.operator is None or call.signature.outputs:
        return None
    if not all(tensor.layout == torch.strided and tensor.numel() for tensor in call.inputs):
        return None
    if not any(map(shadows.may_be_learned, call.inputs)):
        return None
    return rule(call, run)


# Operators that map each row to one.


def _pointwise(call: OperatorCall, run: ExactRun) -> RowResults:
    """An operator that works entry by entry, such as a sum or a ReLU."""
    axis = _axis_of_stored_rows(call.inputs)
    return None if axis is None else _each_row(call, run, list(call.operands), axis)


def _product(call: OperatorCall, run: ExactRun) -> RowResults:
    """`mm` or `addmm`: each row of the left matrix, with its row of the addend, gives one row."""
    *mapped, last = [name for name, x in call.operands.items() if isinstance(x, Tensor)]
    if len(call.operands[mapped[-1]]) * max(call.operands[last].shape) < FEWEST_ENTRIES:
        return None
    return _each_row(call, run, mapped)


def _batched_product(call: OperatorCall, run: ExactRun) -> RowResults:
    """`bmm`. PyTorch also takes it for a linear layer on rows that are not contiguous, with one matrix expanded."""
    left, right = call.inputs
    if right.stride(0):
        return _product_by_channel(call, run)
    if left.numel() < FEWEST_ENTRIES:
        return None
    matrix = shadows.read(right[0], run)
    return _each_row(call, run, ["self"], rule=lambda operands: (operands["self"] @ matrix,))


def _convolution(call: OperatorCall, run: ExactRun) -> RowResults:
    """A convolution with windows of one entry is a linear map of the channels at each position."""
    x, weight, _, stride, padding, _, transposed, _, channel_groups = call.arguments
    if {*weight.shape[2:], *stride, channel_groups} != {1} or any(padding) or transposed or x.ndim != weight.ndim:
        return None
    if x.numel() // x.shape[1] * max(weight.shape) < FEWEST_ENTRIES:
        return None

    def linear(operands: dict[str, Any]) -> tuple[ExactValue]:
        product = operands["input"] @ operands["weight"].reshape(*weight.shape[:2]).transposed()
        return (product if operands["bias"] is None else product + operands["bias"],)

    return _each_row(call, run, ["input"], 1 - x.ndim, linear)


def _along_rows(call: OperatorCall, run: ExactRun) -> RowResults:
    """A softmax or a reduction, if it goes along the last axis alone."""
    x, dim = call.inputs[0], call.operands.get("dim")
    axes = dim if isinstance(dim, list) else [dim]
    if axes not in ([-1], [x.ndim - 1]) or _axis_of_stored_rows([x]) != -1:
        return None
    return _each_row(call, run, ["self"], dim=[-1] if isinstance(dim, list) else -1)


def _batch_norm(call: OperatorCall, run: ExactRun) -> RowResults:
    x = call.inputs[0]
    if call.operands["training"] or _axis_of_stored_rows([x]) != 1 - x.ndim:
        return None
    return _each_row(call, run, ["input"], 1 - x.ndim)


def _layer_norm(call: OperatorCall, run: ExactRun) -> RowResults:
    if len(call.operands["normalized_shape"]) != 1 or _axis_of_stored_rows(call.inputs[:1]) != -1:
        return None
    return _each_row(call, run, ["input"])


def _axis_of_stored_rows(tensors: Sequence[Tensor]) -> int | None:
    """The axis along which one of the large tensors is already kept by rows, if any is.

    A cheap operator would not repay a new search for equal rows.
    """
    axes = (shadows.axis_of_rows(x) for x in tensors if x.numel() >= FEWEST_ENTRIES)
    return next((axis for axis in axes if axis is not None), None)


def _each_row(
    call: OperatorCall,
    run: ExactRun,
    mapped: Sequence[str],
    axis: int = -1,
    rule: Callable[[dict[str, Any]], tuple] | None = None,
    **changed: Any,
) -> RowResults:
    """Apply the rule to each distinct tuple of rows of the `mapped` operands, which broadcast together."""
    tensors = {id(x): _with_axis_last(x, axis) for x in tensors_among(call.operands[name] for name in mapped)}
    rows = {key: shadows.read_rows(x, run) for key, x in tensors.items() if x.ndim > 1}
    if not rows:
        return None
    numbers, tuples = distinct_tuples([operand_rows.index for operand_rows in rows.values()])
    run.require_room(len(tuples) * max(x.shape[-1] for x in tensors.values() if x.ndim))
    distinct = {
        key: take_rows(operand_rows.table, index)
        for (key, operand_rows), index in zip(rows.items(), tuples.T, strict=True)
    }

    def read(name: str, x: Tensor) -> ExactValue:
        return distinct[id(x)] if name in mapped and id(x) in distinct else shadows.read(x, run)

    values = (rule or call.by_rule)(call.operands_with(read) | changed)
    if not all(value is None or (isinstance(value, ExactValue) and not value.fixed) for value in values):
        return None
    return [value and DistinctRows(value[:, None] if value.ndim == 1 else value, numbers, axis) for value in values]


def _with_axis_last(x: Tensor, axis: int) -> Tensor:
    """The tensor with this axis moved to the end. The axis counts from the end, and is added if it is missing."""
    if axis == -1 or not x.ndim:
        return x
    return x[(None,) * (-axis - x.ndim)].movedim(axis, -1)


# Operators that move whole rows.


def _select(call: OperatorCall, run: ExactRun) -> RowResults:
    x, dim, index = call.arguments[:3]
    if _is_last_axis(dim, x) or x.numel() // x.shape[dim] * index.numel() < FEWEST_ENTRIES:
        return None
    return _move_rows(call, run, ["self"])


def _embed(call: OperatorCall, run: ExactRun) -> RowResults:
    table, index = call.arguments[:2]
    return _move_rows(call, run, ["weight"]) if index.numel() * table.shape[-1] >= FEWEST_ENTRIES else None


def _gather(call: OperatorCall, run: ExactRun) -> RowResults:
    x, dim, index = call.arguments[:3]
    if not _indexes_whole_rows(index, dim, x) or index.numel() < FEWEST_ENTRIES:
        return None
    return _move_rows(call, run, ["self"], index=index[..., :1])


def _index(call: OperatorCall, run: ExactRun) -> RowResults:
    """Reading `x[indices]`, or assigning to it."""
    x, indices = call.arguments[:2]
    masks = [index for index in indices if index is not None and index.dtype in (torch.bool, torch.uint8)]
    if len(indices) + sum(mask.ndim - 1 for mask in masks) >= x.ndim or call.operands.get("accumulate"):
        return None
    if max(x.numel(), *(index.numel() * x.shape[-1] for index in tensors_among(indices))) < FEWEST_ENTRIES:
        return None
    return _move_rows(call, run, [name for name in ("self", "values") if name in call.operands])


def _join(call: OperatorCall, run: ExactRun) -> RowResults:
    parts, stacks = call.inputs, call.signature.key == "stack"
    axis = _axis_of_stored_rows(parts)
    if axis is None or len({part.ndim for part in parts}) > 1:
        return None
    rank = parts[0].ndim + stacks
    if call.operands.get("dim", 0) % rank == axis % rank:
        return None if stacks else _each_row(call, run, ["tensors"], axis, dim=-1)
    return _move_rows(call, run, ["tensors"]) if axis == -1 else None


def _move_rows(call: OperatorCall, run: ExactRun, data: Sequence[str], **changed: Any) -> RowResults:
    """PyTorch's own operator moves the numbers of the rows, each of which stands in a row of width 1."""
    sources = tensors_among(call.operands[name] for name in data)
    others = tensors_among(x for name, x in call.operands.items() if name not in data)
    if any(x.ndim < 2 or x.shape[-1] != sources[0].shape[-1] or not x.is_floating_point() for x in sources):
        return None
    if any(map(shadows.shadow_of, others)):
        return None
    rows = {id(x): shadows.read_rows(x, run) for x in sources}
    tables = [source_rows.table for source_rows in rows.values()]
    starts = dict(zip(rows, np.cumsum([0, *(table.shape[0] for table in tables)]).tolist(), strict=False))

    def numbered(name: str, x: Tensor) -> Tensor:
        return torch.from_numpy(rows[id(x)].index[..., None] + starts[id(x)]) if name in data else x

    index = call.with_operands(call.overload, call.operands_with(numbered) | changed).numpy()[..., 0]
    table = tables[0] if len(tables) == 1 else _concatenated(tables)
    return None if table.fixed or not index.size else [DistinctRows(table, index)]


def _is_last_axis(dim: int, x: Tensor) -> bool:
    return dim in (-1, x.ndim - 1)


def _indexes_whole_rows(index: Tensor, dim: int, x: Tensor) -> bool:
    """Whether an index with a position for each entry is one for each row, expanded."""
    if x.ndim < 2 or index.ndim != x.ndim or _is_last_axis(dim, x) or index.shape[-1] != x.shape[-1]:
        return False
    return index.stride(-1) == 0 or index.shape[-1] == 1


# Operators that reduce groups of rows.


def _scatter(call: OperatorCall, run: ExactRun) -> RowResults:
    x, dim, index, source = call.arguments[:4]
    if not _indexes_whole_rows(index, dim, x) or index.shape != source.shape:
        return None
    return _reduce_rows(call, run, lambda places: places.gather(dim % x.ndim, index[..., 0]))


def _index_reduce(call: OperatorCall, run: ExactRun) -> RowResults:
    x, dim, index, source = call.arguments[:4]
    if x.ndim < 2 or _is_last_axis(dim, x) or source.shape[-1:] != x.shape[-1:] or call.operands.get("alpha", 1) != 1:
        return None
    return _reduce_rows(call, run, lambda places: places.index_select(dim % x.ndim, index))


def _reduce_rows(call: OperatorCall, run: ExactRun, destinations_among: Callable[[Tensor], Tensor]) -> RowResults:
    """A scatter of rows. Places that hold the same row, and get the same multiset of rows, have one result.

    `destinations_among` maps the numbers of all places to the place of each row of the source.
    """
    x, _, index, source = call.arguments[:4]
    if source.numel() < FEWEST_ENTRIES or shadows.shadow_of(index) or not x.is_floating_point():
        return None
    place_rows, source_rows = shadows.read_rows(x, run), shadows.read_rows(source, run)
    count = place_rows.index.size
    destinations = destinations_among(torch.arange(count).view(x.shape[:-1]))
    group_index = destinations.numpy().reshape(source_rows.index.shape).ravel()
    members = source_rows.index.ravel()
    multiset_numbers, _ = distinct_multisets(members, group_index, count)
    numbers, distinct_places = distinct_tuples([place_rows.index.ravel(), multiset_numbers])

    # One place stands for all that are like it, so only the rows that go to such a place are reduced.
    is_representative = _representatives(numbers)[numbers] == np.arange(count)
    to_representative = np.flatnonzero(is_representative[group_index])
    members, group_index = members[to_representative], numbers[group_index[to_representative]]
    run.require_room(len(distinct_places) * place_rows.width)
    start = take_rows(place_rows.table, distinct_places[:, 0])
    reduce, include_self = call.operands.get("reduce", "sum"), call.operands.get("include_self", True)
    if reduce == "sum" and include_self and source_rows.table.special is None:
        value = start + reductions.group_sum_of_rows(source_rows.table, members, group_index, len(distinct_places))
    else:
        run.require_room(len(members) * place_rows.width)
        value = indexing.index_reduce(
            start, 0, torch.from_numpy(group_index), take_rows(source_rows.table, members), reduce, include_self
        )
    return None if value.fixed else [DistinctRows(value, numbers.reshape(x.shape[:-1]))]


# Products of matrices whose entries are rows.


def _product_by_channel(call: OperatorCall, run: ExactRun) -> RowResults:
    """One product for each graph and channel, as in a PPGN, where the channels at a position are a row.

    The result at (i, j) depends only on the multiset of the pairs of rows at (i, k) and (k, j). One product of matrices
    that have a variable for each row tells those multisets apart.
    """
    width = shadows.width_of_rows(call.inputs[0])
    if width < 2 or len(call.inputs[0]) % width:
        return None
    factors = [x.unflatten(0, (-1, width)) for x in call.inputs]
    if any(_axis_of_stored_rows([x]) != -3 for x in factors):
        return None
    left, right = (shadows.read_rows(x.movedim(1, -1), run) for x in factors)
    if left.table.special is not None or right.table.special is not None or left.table.fixed:
        return None
    run.require_room(left.index.size + right.index.size)
    first, second = (
        ExactValue(run, run.draws.variables(side, np.arange(rows.table.shape[0])), VARIABLE_HEIGHT, True)[rows.index]
        for side, rows in (("left row", left), ("right row", right))
    )
    multiset_numbers = DistinctRows.of((first @ second)[..., None]).index
    if _DOT_COST * multiset_numbers.max() > multiset_numbers.size:
        return None
    graph, i, j = np.unravel_index(_representatives(multiset_numbers.ravel()), multiset_numbers.shape)
    run.require_room(len(graph) * width, other_numbers=2 * len(graph) * left.index.shape[-1])
    value = matrices.sums_of_rows(left.table, right.table, left.index[graph, i], right.index[graph, :, j])
    return [DistinctRows(value, multiset_numbers, -3)]


def _representatives(numbers: np.ndarray) -> np.ndarray:
    """For each number from 0 up, a place where it stands."""
    places = np.empty(numbers.max() + 1, np.int64)
    places[numbers] = np.arange(len(numbers))
    return places


# Attention.


def _attend(call: OperatorCall, run: ExactRun) -> RowResults:
    """Each head attends once for each of its distinct queries, and to each of its distinct keys once.

    A query goes with its row of the mask. A key goes with its value and its column of the mask, and counts as often as
    it occurs.
    """
    query_tensor, key_tensor, value_tensor = call.inputs[:3]
    if call.operands.get("is_causal") or _axis_of_stored_rows([query_tensor]) != -1:
        return None
    if call.operands.get("dropout_p") or key_tensor.shape[:-2] != query_tensor.shape[:-2]:
        return None
    queries, keys, values = (shadows.read_rows(x, run) for x in (query_tensor, key_tensor, value_tensor))
    query_traits, key_traits = [queries.index], [keys.index, values.index]
    mask_rows = None
    if (mask := call.operands.get("attn_mask")) is not None:
        mask = mask.expand(*mask.shape[:-1], key_tensor.shape[-2])
        mask_rows = shadows.read_rows(mask, run)
        query_traits.append(mask_rows.index)
        is_padding_mask = mask.shape[-2] == 1  # The columns of any other mask are seldom equal, and slow to compare.
        key_traits.append(shadows.read_rows(mask.mT, run).index if is_padding_mask else np.arange(mask.shape[-1]))
    kept_queries, kept_keys = _DistinctInEachHead.of(query_traits), _DistinctInEachHead.of(key_traits)
    run.require_room(kept_queries.positions.size * kept_keys.positions.shape[-1])

    kept_mask = None
    if mask_rows is not None:
        kept_mask = mask_rows.table[kept_queries.among(mask_rows.index)[..., None], kept_keys.positions[..., None, :]]
    result, _ = layers.attention(
        take_rows(queries.table, kept_queries.among(queries.index)),
        take_rows(keys.table, kept_keys.among(keys.index)),
        take_rows(values.table, kept_keys.among(values.index)),
        attn_mask=kept_mask,
        scale=call.operands.get("scale"),
        key_counts=run.constant(kept_keys.counts[..., None, :]),
    )
    answers = DistinctRows.of(result)
    index = np.take_along_axis(answers.index, kept_queries.slots, -1)
    return None if answers.table.fixed else [DistinctRows(answers.table, index), None]


@dataclass(frozen=True)
class _DistinctInEachHead:
    """The distinct queries, or keys, of each head. All heads have as many slots for them as the fullest one needs."""

    positions: np.ndarray
    """(batch, heads, slots): where in the sequence the one in each slot stands. Spare slots repeat the last."""
    counts: np.ndarray
    """(batch, heads, slots): how often it occurs, and 0 for a spare slot."""
    slots: np.ndarray
    """(batch, heads, length): the slot of each position."""

    @classmethod
    def of(cls, traits: list[np.ndarray]) -> "_DistinctInEachHead":
        """Positions are alike if they agree in all the `traits`: integers that broadcast to (batch, heads, length)."""
        *batch_and_heads, length = traits[0].shape
        head = np.arange(math.prod(batch_and_heads)).reshape(*batch_and_heads, 1)
        numbers, _ = distinct_tuples([head, *traits])  # They are numbered as they appear, and so head by head.
        first, last = numbers[..., :1], numbers.max(-1, keepdims=True)
        unbounded = first + np.arange((last - first).max() + 1)
        in_slot = np.minimum(unbounded, last)
        counts = np.where(unbounded <= last, np.bincount(numbers.ravel())[in_slot], 0)
        return cls(_representatives(numbers.ravel())[in_slot] % length, counts, numbers - first)

    def among(self, index: np.ndarray) -> np.ndarray:
        """From an integer for each position, the one for each slot."""
        return np.take_along_axis(np.broadcast_to(index, self.slots.shape), self.positions, -1)


_RULES: dict[str, Callable[[OperatorCall, ExactRun], RowResults]] = {
    **dict.fromkeys(("_to_copy", "hardswish", "_prelu_kernel"), _pointwise),
    **dict.fromkeys(("mm", "addmm"), _product),
    **dict.fromkeys(("_softmax", "_safe_softmax", "_log_softmax", "linalg_vector_norm"), _along_rows),
    **dict.fromkeys(("sum", "mean", "var", "std", "amax", "amin"), _along_rows),
    "bmm": _batched_product,
    "convolution": _convolution,
    "native_batch_norm": _batch_norm,
    "native_layer_norm": _layer_norm,
    "index_select": _select,
    "embedding": _embed,
    "gather": _gather,
    **dict.fromkeys(("index", "index_put"), _index),
    **dict.fromkeys(("cat", "stack"), _join),
    **dict.fromkeys(("scatter_add", "scatter_reduce"), _scatter),
    **dict.fromkeys(("index_add", "index_reduce"), _index_reduce),
    "_scaled_dot_product_flash_attention_for_cpu": _attend,
}
