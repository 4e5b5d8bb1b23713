"""The table of operators, by their names in `torch.ops`, less `aten.`. One that writes in place shares the plain one's.

Views need no entry, since they share a shadow. Nor does an operator from exact inputs to integers or truth values.
Anything else that is not here runs as its decomposition, or is refused.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lgpe_cli.residues.operators import (
    arithmetic,
    decisions,
    functions,
    indexing,
    layers,
    matrices,
    reductions,
    sparse,
)
from lgpe_cli.residues.operators.indexing import move
from lgpe_cli.residues.values import ExactValue


@dataclass(frozen=True)
class Operator:
    rule: Callable[..., Any] | None
    """From the operator's arguments, with an `ExactValue` for each tensor, to its results. None if it reads none."""
    rounds: bool = True
    """Whether PyTorch's own result can be inexact though all its inputs are exact."""
    truth: bool = False
    """Whether the rule holds for results that are truth values."""
    sparse: bool = False
    """Whether the rule takes a sparse tensor as its `SparseEntries`. Any other rule gets it dense."""


def _exact(rule: Callable[..., Any]) -> Operator:
    """An operator that picks or decides, and computes nothing that could be rounded."""
    return Operator(rule, rounds=False, truth=True)


def _each(names: str, operator: Callable[[str], Operator]) -> dict[str, Operator]:
    return {name: operator(name) for name in names.split()}


def _all(names: str, operator: Operator) -> dict[str, Operator]:
    return dict.fromkeys(names.split(), operator)


OPERATORS: dict[str, Operator] = {
    # What reads only a shape, or hands on the same memory.
    **_all("zeros_like ones_like full_like empty_like new_zeros new_ones new_full new_empty", Operator(None)),
    **_all("new_empty_strided is_same_size _unsafe_view unsafe_split unsafe_split_with_sizes", Operator(None)),
    "_nested_tensor_from_mask_left_aligned": Operator(None),
    **_all("_values values _indices indices crow_indices col_indices ccol_indices row_indices", Operator(None)),
    **_all("_nnz sparse_dim dense_dim is_coalesced _coalesced detach alias", Operator(None)),
    **_all("_sparse_coo_tensor_with_dims_and_tensors sparse_compressed_tensor", Operator(None)),
    # Moves.
    **_each("cat stack block_diag index _unsafe_index index_select gather take", lambda name: _exact(move(name, 0))),
    **_each("embedding masked_select flip roll repeat tril triu diag_embed", lambda name: _exact(move(name, 0))),
    **_each("diagonal_copy narrow_copy view_copy", lambda name: _exact(move(name, 0))),
    **_each("slice_scatter select_scatter diagonal_scatter", lambda name: _exact(move(name, 0, 1))),
    **_each("constant_pad_nd masked_scatter", lambda name: _exact(move(name, 0, 2))),
    **_each("index_copy index_fill", lambda name: _exact(move(name, 0, 3))),
    **_all("copy fill zero", _exact(decisions.overwrite)),
    "clone": Operator(lambda x, memory_format=None: x, rounds=False, truth=True, sparse=True),
    "_to_copy": _exact(decisions.cast),
    # Arithmetic.
    "add": Operator(arithmetic.add),
    "sub": Operator(arithmetic.subtract),
    "rsub": Operator(arithmetic.subtract_from),
    "neg": Operator(ExactValue.__neg__, rounds=False),
    "mul": Operator(arithmetic.multiply, truth=True),
    "div": Operator(arithmetic.divide),
    "reciprocal": Operator(ExactValue.reciprocal),
    "addcmul": Operator(arithmetic.add_product),
    "addcdiv": Operator(arithmetic.add_quotient),
    "lerp": Operator(arithmetic.interpolate),
    "pow": Operator(arithmetic.power),
    "sqrt": Operator(lambda x: arithmetic.power(x, 0.5)),
    "rsqrt": Operator(lambda x: arithmetic.power(x, -0.5)),
    # Random functions.
    **_each("relu abs hardtanh", lambda name: _exact(functions.pointwise(name))),
    **_each("leaky_relu elu celu gelu silu mish softplus softshrink", lambda name: Operator(functions.pointwise(name))),
    **_each("sigmoid hardsigmoid hardswish tanh exp exp2 expm1 erf", lambda name: Operator(functions.pointwise(name))),
    **_each("erfc sin cos sinc atan sinh cosh asinh", lambda name: Operator(functions.pointwise(name))),
    **_each("log log2 log10 log1p logit tan asin acos acosh atanh", lambda name: Operator(functions.restricted(name))),
    **_each("threshold hardshrink", lambda name: _exact(functions.jumping(name))),
    **_each("remainder fmod floor_divide atan2", lambda name: Operator(partial(functions.function_of_two, name))),
    **_each("hypot logaddexp xlogy", lambda name: Operator(partial(functions.function_of_two, name))),
    "log_sigmoid_forward": Operator(functions.log_sigmoid),
    "_prelu_kernel": Operator(functions.learned_slope),
    "glu": Operator(functions.gated),
    # Decisions.
    "eq": _exact(decisions.comparison(np.equal)),
    "ne": _exact(decisions.comparison(np.not_equal)),
    "lt": _exact(decisions.comparison(np.less)),
    "le": _exact(decisions.comparison(np.less_equal)),
    "gt": _exact(decisions.comparison(np.greater)),
    "ge": _exact(decisions.comparison(np.greater_equal)),
    **_each("floor ceil round trunc sign", lambda name: _exact(decisions.stepwise(name))),
    "sgn": _exact(decisions.stepwise("sign")),
    "logical_not": _exact(decisions.negation),
    "logical_and": _exact(decisions.both),
    "logical_or": _exact(decisions.either),
    "logical_xor": _exact(decisions.just_one),
    "bitwise_not": _exact(decisions.bitwise(decisions.negation)),
    "bitwise_and": _exact(decisions.bitwise(decisions.both)),
    "bitwise_or": _exact(decisions.bitwise(decisions.either)),
    "bitwise_xor": _exact(decisions.bitwise(decisions.just_one)),
    "where": _exact(decisions.where),
    "masked_fill": _exact(decisions.masked_fill),
    "isnan": _exact(decisions.finiteness(np.isnan)),
    "isinf": _exact(decisions.finiteness(np.isinf)),
    "nan_to_num": _exact(decisions.replace_specials),
    "nonzero": _exact(decisions.nonzero),
    **_all("_local_scalar_dense equal allclose argmax argmin", _exact(decisions.read_out)),
    **_all("_unique2 unique_dim unique_consecutive bucketize searchsorted", _exact(decisions.read_out)),
    # Reductions.
    **_all("sum _sparse_sum", Operator(reductions.total)),
    "mean": Operator(reductions.mean),
    "prod": Operator(reductions.along(reductions.group_product)),
    "cumsum": Operator(reductions.running_total),
    "trace": Operator(reductions.trace),
    "var": Operator(reductions.variance),
    "std": Operator(reductions.deviation),
    "var_mean": Operator(reductions.with_mean(reductions.variance)),
    "std_mean": Operator(reductions.with_mean(reductions.deviation)),
    "linalg_vector_norm": Operator(reductions.norm),
    **_all("_cdist_forward _euclidean_dist", Operator(reductions.distances)),
    "logsumexp": Operator(reductions.log_sum_exp),
    "amax": _exact(reductions.largest),
    "amin": _exact(reductions.smallest),
    "max": _exact(reductions.with_position(reductions.group_max)),
    "min": _exact(reductions.with_position(reductions.group_min)),
    "maximum": _exact(reductions.pairwise(reductions.group_max)),
    "minimum": _exact(reductions.pairwise(reductions.group_min)),
    **_all("clamp clamp_min", _exact(reductions.clamp)),
    "clamp_max": _exact(lambda x, high: reductions.clamp(x, None, high)),
    "any": _exact(reductions.any_true),
    "all": _exact(reductions.all_true),
    "sort": _exact(reductions.sort),
    "topk": _exact(reductions.top),
    "kthvalue": _exact(reductions.kth),
    "median": _exact(reductions.median),
    # Scatters.
    "scatter": Operator(indexing.scatter, truth=True),
    **_all("scatter_add scatter_reduce", Operator(indexing.scatter_reduce)),
    "index_add": Operator(indexing.index_add),
    "index_reduce": Operator(indexing.index_reduce),
    **_all("index_put _index_put_impl", Operator(indexing.index_put, truth=True)),
    "bincount": Operator(indexing.weighted_count),
    "segment_reduce": Operator(indexing.segments),
    "torch_scatter.scatter_max": _exact(indexing.extension_scatter("amax")),
    "torch_scatter.scatter_min": _exact(indexing.extension_scatter("amin")),
    "torch_scatter.segment_sum_csr": Operator(indexing.extension_segments("sum")),
    "torch_scatter.segment_mean_csr": Operator(indexing.extension_segments("mean")),
    "torch_scatter.segment_max_csr": _exact(indexing.extension_segments("amax")),
    "torch_scatter.segment_min_csr": _exact(indexing.extension_segments("amin")),
    # Products.
    **_all("mm bmm mv _sparse_sparse_matmul", Operator(matrices.product, sparse=True)),
    **_all("addmm baddbmm addmv _sparse_addmm", Operator(matrices.add_product, sparse=True)),
    "_sparse_mm_reduce_impl": Operator(matrices.reduced_product, sparse=True),
    **_all("dot vdot", Operator(matrices.dot)),
    "_trilinear": Operator(matrices.trilinear),
    "convolution": Operator(matrices.convolution),
    "linalg_inv_ex": Operator(matrices.inverse),
    "_linalg_solve_ex": Operator(matrices.solve),
    # Layers.
    "_softmax": Operator(layers.softmax),
    "_safe_softmax": Operator(layers.safe_softmax),
    "_log_softmax": Operator(layers.log_softmax),
    "_scaled_dot_product_flash_attention_for_cpu": Operator(layers.attention),
    "native_batch_norm": Operator(layers.batch_norm),
    "native_layer_norm": Operator(layers.layer_norm),
    "native_group_norm": Operator(layers.group_norm),
    "_weight_norm_interface": Operator(layers.weight_norm),
    **_all("_embedding_bag _embedding_bag_forward_only", Operator(indexing.embedding_bags)),
    **_all("max_pool2d_with_indices max_pool3d_with_indices", _exact(layers.max_pool)),
    **_all("adaptive_max_pool2d adaptive_max_pool3d", _exact(layers.adaptive_max_pool)),
    **_all("avg_pool2d avg_pool3d", Operator(layers.average_pool)),
    # Sparse layouts. On dense tensors, transposes are views.
    **_all("_coalesce _to_sparse _to_sparse_csr _to_sparse_csc", Operator(sparse.converted, truth=True, sparse=True)),
    "_to_dense": Operator(lambda x, dtype=None, masked_grad=None: decisions.cast(x, dtype)),
    **_all("t transpose", Operator(sparse.SparseEntries.transposed, rounds=False, truth=True, sparse=True)),
}
