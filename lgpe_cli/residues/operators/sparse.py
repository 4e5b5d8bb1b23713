"""Sparse tensors. The shadow of one lies on the dense tensor of its stored values."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues import shadows
from lgpe_cli.residues.operators import reductions
from lgpe_cli.residues.stops import UnsupportedOperation, learned_index_error
from lgpe_cli.residues.torch_internals import stored_indices, stored_values
from lgpe_cli.residues.values import ExactRun, ExactValue, select_by_mask
from lgpe_cli.support.errors import require_memory


@dataclass(frozen=True)
class SparseEntries:
    """`values[i]` stands at `coordinates[:, i]`. It is a number, or a block if some axes are dense."""

    shape: tuple[int, ...]
    coordinates: np.ndarray
    values: ExactValue

    @property
    def is_matrix(self) -> bool:
        return len(self.shape) == len(self.coordinates) == 2

    def keys(self) -> np.ndarray:
        return _keys(self.coordinates, self.shape)

    def transposed(self, first: int = 0, second: int = -1) -> SparseEntries:
        if self.values.ndim > 1:
            raise UnsupportedOperation("is not covered for a sparse tensor of blocks")
        order = np.arange(len(self.shape))
        order[[first, second]] = order[[second, first]]
        return SparseEntries(tuple(self.shape[axis] for axis in order), self.coordinates[order], self.values)

    def times(self, matrix: ExactValue, reduce: str = "sum") -> ExactValue:
        rows, columns = self.coordinates
        result = _by_row(self.values[:, None] * matrix[columns], rows, self.shape[0], reduce)
        if reduce == "sum":
            return result
        return select_by_mask(np.bincount(rows, minlength=self.shape[0])[:, None] > 0, result, matrix.as_value(0))


def dense(x: ExactValue | SparseEntries) -> ExactValue:
    """The value as a dense one. Entries at the same position add up."""
    if isinstance(x, ExactValue):
        return x
    require_memory("a sparse tensor made dense", x.values.residues[:, :1].nbytes * math.prod(x.shape))
    places = math.prod(x.shape[: len(x.coordinates)])
    return replace(_by_row(x.values, x.keys(), places).reshape(*x.shape), dtype=x.values.dtype)


def read(tensor: Tensor, run: ExactRun) -> SparseEntries:
    return SparseEntries(tuple(tensor.shape), _coordinates(tensor), shadows.read(stored_values(tensor), run))


def write(tensor: Tensor, value: ExactValue | SparseEntries) -> None:
    """Record the value of a sparse result, whose positions PyTorch has chosen."""
    coordinates = _coordinates(tensor)
    if isinstance(value, SparseEntries) and np.array_equal(value.coordinates, coordinates):
        shadows.write(stored_values(tensor), value.values)
        return
    keys = _keys(coordinates, tuple(tensor.shape))
    if len(np.unique(keys)) < len(keys):
        raise UnsupportedOperation("is not covered for a sparse tensor that repeats a position; coalesce it first")
    if isinstance(value, SparseEntries):
        known, position = np.unique(np.concatenate([keys, value.keys()]), return_inverse=True)
        blocks = _by_row(value.values, position[len(keys) :], len(known))
        keys = position[: len(keys)]
    else:
        blocks = value.reshape(math.prod(value.shape[: len(coordinates)]), *value.shape[len(coordinates) :])
    if not np.delete(blocks.equals_zero(), keys, axis=0).all():
        raise learned_index_error()
    shadows.write(stored_values(tensor), blocks[keys])


def converted(x: ExactValue | SparseEntries, *layout: object, **options: object) -> ExactValue | SparseEntries:
    """The rule for a change of layout. A dense tensor's entries are kept if they are not 0, so they must be fixed."""
    if isinstance(x, ExactValue) and (x.floats is None or not np.array_equal(x.equals_zero(), x.floats == 0)):
        raise learned_index_error()
    return x


def _coordinates(tensor: Tensor) -> np.ndarray:
    if tensor.is_sparse:
        indices = [stored_indices(tensor)]
    elif tensor.layout == torch.sparse_csr and tensor.ndim == 2:
        indices = [tensor.crow_indices(), tensor.col_indices()]
    elif tensor.layout == torch.sparse_csc and tensor.ndim == 2:
        indices = [tensor.ccol_indices(), tensor.row_indices()]
    else:
        raise UnsupportedOperation(f"is not covered for the layout {tensor.layout} with {tensor.ndim} axes")
    if any(shadows.shadow_of(index) for index in indices):
        raise learned_index_error()
    if tensor.is_sparse:
        return indices[0].numpy().copy()
    starts, others = (index.numpy().astype(np.int64) for index in indices)
    compressed = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return np.stack([compressed, others] if tensor.layout == torch.sparse_csr else [others, compressed])


def _keys(coordinates: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(np.ravel_multi_index(tuple(coordinates), shape[: len(coordinates)]))


def _by_row(blocks: ExactValue, rows: np.ndarray, count: int, reduce: str = "sum") -> ExactValue:
    """Reduce the blocks that go to each of `count` rows."""
    width = math.prod(blocks.shape[1:])
    if len(rows) and not 0 <= rows.min() <= rows.max() < count:  # PyTorch does not check a sparse tensor's indices.
        raise UnsupportedOperation("takes a sparse tensor with an index outside its shape")
    group_index = (rows[:, None] * width + np.arange(width)).ravel()
    return reductions.GROUP_REDUCTIONS[reduce](blocks.reshape(blocks.entries), group_index, count * width).reshape(
        count, *blocks.shape[1:]
    )
