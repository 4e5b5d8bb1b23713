"""The exact values that go with a tensor's memory.

The model computes with its own tensors, and so shapes, strides, types and errors are PyTorch's. A shadow lies on the
storage, entry for entry, so all views of it see a write in place. Memory without a shadow is exact as it stands.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues.bound import VARIABLE_HEIGHT, Height, Partiality, Sign
from lgpe_cli.residues.draws import Draws, flat_by_draw
from lgpe_cli.residues.rows import DistinctRows, rearranged, take_rows
from lgpe_cli.residues.stops import UnsupportedOperation, learned_index_error
from lgpe_cli.residues.values import ExactRun, ExactValue, collapse_flags

_ATTRIBUTE = "_lgpe_shadow"


@dataclass
class Shadow:
    """The fields are those of an `ExactValue`, flat and in the order of the storage."""

    draws: Draws
    dtype: torch.dtype
    residues: np.ndarray | None
    """None, with no `rows`, for what cannot be followed and is often thrown away, such as the position of a maximum."""
    height: Height = VARIABLE_HEIGHT
    learned: bool | np.ndarray = True
    partial: Partiality = Partiality.NO
    special: np.ndarray | None = None
    sign: Sign = Sign.ANY
    weight: bool = False
    """Whether the tensor outlasts the run, and so must not be written."""
    rows: DistinctRows | None = None
    """The storage by rows. The residues, `learned` and `special` are laid out from them only when they are needed."""
    step: int = 1
    """How far apart in the storage the entries of a row lie."""
    overwritten: bool = False
    """Whether the residues are written in place. Only then may no other shadow share them."""


def shadow_of(tensor: Tensor) -> Shadow | None:
    return getattr(tensor.untyped_storage(), _ATTRIBUTE, None)


def make_weight(tensor: Tensor, name: str, draws: Draws, zero_row: int | None = None) -> None:
    """Give each entry of the tensor's storage a random residue of its own, but for a row that is to stay zero."""
    residues = draws.variables(name, np.arange(_storage_length(tensor)))
    if zero_row is not None:
        _as_seen_by(residues, tensor)[:, zero_row] = 0
    _attach(tensor, Shadow(draws, tensor.dtype, residues, weight=True))


def is_weight(tensor: Tensor) -> bool:
    shadow = shadow_of(tensor)
    return shadow is not None and shadow.weight


def make_opaque(tensor: Tensor, draws: Draws) -> None:
    """Mark a result that cannot be followed. The run stops only if the model reads it."""
    _attach(tensor, Shadow(draws, tensor.dtype, None))


def may_be_learned(tensor: Tensor) -> bool:
    shadow = shadow_of(tensor)
    return shadow is not None and shadow.learned is not False


def width_of_rows(tensor: Tensor) -> int:
    """The width of the rows by which the tensor's storage is kept, or 0 if it is not kept by rows."""
    shadow = shadow_of(tensor)
    return 0 if shadow is None or shadow.rows is None else shadow.rows.width


def axis_of_rows(tensor: Tensor) -> int | None:
    """If the tensor's storage is kept by rows, the axis that they run along, counted from the end."""
    shadow = shadow_of(tensor)
    if shadow is None or shadow.rows is None:
        return None
    if shadow.step == 1 and (not tensor.ndim or tensor.shape[-1] == 1):
        return -1
    axes = range(-1, -tensor.ndim - 1, -1)
    return next((axis for axis in axes if tensor.stride(axis) == shadow.step and tensor.shape[axis] > 1), None)


def read(tensor: Tensor, run: ExactRun) -> ExactValue:
    """The tensor's value. Its residues may be a view of the shadow, and its floats are a copy."""
    shadow = _readable_shadow(tensor, run)
    if shadow is None:
        value = run.constant(tensor.numpy(force=True))
        value.dtype = tensor.dtype
        return value
    residues = _as_seen_by(_dense_residues(shadow, run), tensor)
    if shadow.overwritten:  # `flat_by_draw` copies what is read-only, so no other shadow will share these.
        residues.flags.writeable = False
    learned = (
        shadow.learned if isinstance(shadow.learned, bool) else collapse_flags(_as_seen_by(shadow.learned, tensor))
    )
    special = None if shadow.special is None else _as_seen_by(shadow.special, tensor)
    if special is not None and not special.any():
        special = None
    floats = tensor.numpy(force=True).astype(np.float64) if learned is False else None
    partial = Partiality.NO if learned is False else shadow.partial
    return ExactValue(run, residues, shadow.height, learned, partial, special, floats, tensor.dtype, shadow.sign)


def read_rows(tensor: Tensor, run: ExactRun) -> DistinctRows:
    """The tensor's value as distinct rows along its last axis. The tensor has entries, and at least two axes."""
    shadow = _readable_shadow(tensor, run)
    if shadow is None:
        rows = DistinctRows.of_constant(np.ascontiguousarray(tensor.numpy(force=True)), run)
    elif shadow.weight and tensor.ndim == 2:  # No two of its rows are equal.
        rows = DistinctRows(read(tensor, run), np.arange(len(tensor)))
    else:
        rows = _stored_rows(shadow, tensor) or DistinctRows.of(read(tensor, run))
    if rows.table.run is run and rows.table.dtype == tensor.dtype:
        return rows
    return DistinctRows(replace(rows.table, run=run, dtype=tensor.dtype), rows.index)


def write(tensor: Tensor, value: ExactValue) -> None:
    """Record the value of a tensor whose floats PyTorch has just computed."""
    covers_storage = _covers_storage(tensor)
    value = value.expand(tensor.shape)
    if value.fixed:
        floats = tensor.numpy(force=True).astype(np.float64)
        value = replace(value, floats=floats)
        if (covers_storage or shadow_of(tensor) is None) and value.exact:
            _attach(tensor, None)
            return
        if not np.array_equal(np.where(np.isfinite(floats), 0, floats), value.specials(), equal_nan=True):
            # The floats have overflowed or left a domain.
            value = replace(value, learned=True, partial=Partiality.HIDDEN)
    if covers_storage:
        in_storage_order = value if tensor.is_contiguous() else value.permute(*_axes_in_storage(tensor.stride()))
        residues = flat_by_draw(in_storage_order.residues)
        shadow = Shadow(
            value.run.draws, tensor.dtype, residues, value.height, value.learned is True, sign=value.proved_sign
        )
    else:
        shadow = _writable_shadow(tensor, value.run)
        _as_seen_by(_dense_residues(shadow, value.run), tensor)[...] = value.residues
    _record_properties(shadow, tensor, value)
    _attach(tensor, shadow)


def write_rows(tensor: Tensor, rows: DistinctRows) -> None:
    """Record by distinct rows a value that depends on the weights. The tensor may have two of their axes as one."""
    view = tensor.view(rows.shape)
    if rows.axis != -1:
        view = view.movedim(rows.axis, -1)
    table = replace(rows.table, floats=None, dtype=tensor.dtype)
    if not _covers_storage(view):
        table.run.require_room(view.numel())
        value = rows.dense()
        write(view, replace(value, learned=np.zeros(value.shape, bool)) if value.fixed else value)
        return
    index = rows.index.transpose(_axes_in_storage(view.stride()[:-1])).ravel()
    shadow = Shadow(table.run.draws, tensor.dtype, None, table.height, partial=table.partial, sign=table.proved_sign)
    shadow.rows, shadow.step = DistinctRows(table, index), _row_step(view)
    _attach(tensor, shadow)


def _readable_shadow(tensor: Tensor, run: ExactRun) -> Shadow | None:
    if tensor.is_complex():
        raise UnsupportedOperation("is not covered for complex numbers")
    shadow = shadow_of(tensor)
    if shadow is None:
        return None
    if shadow.draws is not run.draws:
        raise UnsupportedOperation("reads a tensor that the model kept from an earlier call")
    if shadow.residues is None and shadow.rows is None:
        if tensor.is_floating_point():  # Such as the means that a normalisation saves for its gradient.
            raise UnsupportedOperation("needs a by-product of an earlier operator, which the exact run does not follow")
        raise learned_index_error()
    if shadow.dtype != tensor.dtype:
        raise UnsupportedOperation("reads the bits of a tensor as another type")
    return shadow


def _dense_residues(shadow: Shadow, run: ExactRun) -> np.ndarray:
    """The residues of a readable shadow, entry for entry."""
    if shadow.residues is None:
        assert shadow.rows is not None
        run.require_room(shadow.rows.index.size * shadow.rows.width)
        value = DistinctRows(shadow.rows.table, shadow.rows.index.reshape(-1, shadow.step)).dense()
        value = rearranged(value, lambda array: array.swapaxes(-1, -2))
        shadow.residues = flat_by_draw(value.residues)
        shadow.learned = value.learned if isinstance(value.learned, bool) else value.learned.ravel()
        shadow.special = None if value.special is None else value.special.ravel()
    return shadow.residues


def _record_properties(shadow: Shadow, tensor: Tensor, value: ExactValue) -> None:
    """Record in the shadow all that is known of a written value, but for its residues."""
    shadow.height = shadow.height if shadow.height is value.height else shadow.height.either(value.height)
    shadow.partial = max(shadow.partial, value.partial)
    shadow.sign = min(shadow.sign, value.proved_sign)
    if value.special is not None and shadow.special is None:
        shadow.special = np.zeros(_storage_length(tensor))
    if shadow.special is not None:
        _as_seen_by(shadow.special, tensor)[...] = value.specials()
    if shadow.learned is not value.learned:
        if isinstance(shadow.learned, bool):
            shadow.learned = np.full(_storage_length(tensor), shadow.learned)
        _as_seen_by(shadow.learned, tensor)[...] = value.learned


def _writable_shadow(tensor: Tensor, run: ExactRun) -> Shadow:
    """The shadow of a storage of which only a part is being written. Without one, the rest is exact."""
    shadow = _readable_shadow(tensor, run)
    if shadow is None:
        floats = tensor.as_strided((_storage_length(tensor),), (1,), 0).numpy(force=True).copy()
        _as_seen_by(floats, tensor)[...] = 0
        rest = run.constant(floats)
        shadow = Shadow(
            run.draws, tensor.dtype, rest.residues, rest.height, False, special=rest.special, sign=rest.sign
        )
    elif not shadow.overwritten:
        shadow.residues = _dense_residues(shadow, run).copy()
    shadow.rows, shadow.overwritten = None, True
    return shadow


def _covers_storage(tensor: Tensor) -> bool:
    """Whether the tensor sees each entry of its storage once."""
    if tensor.numel() != _storage_length(tensor):
        return False
    return tensor.is_contiguous() or tensor.permute(_axes_in_storage(tensor.stride())).is_contiguous()


def _axes_in_storage(strides: tuple[int, ...]) -> list[int]:
    """The axes in the order of the storage: from the longest stride to the shortest."""
    return sorted(range(len(strides)), key=strides.__getitem__, reverse=True)


def _row_step(tensor: Tensor) -> int:
    return tensor.stride(-1) if tensor.shape[-1] > 1 else 1


def _stored_rows(shadow: Shadow, tensor: Tensor) -> DistinctRows | None:
    """What the tensor sees of the rows of its storage, if it runs along them and the weights reach any."""
    stored = shadow.rows
    if (
        stored is None
        or _row_step(tensor) != shadow.step
        or stored.index.size * stored.width != _storage_length(tensor)
    ):
        return None
    if tensor.shape[-1] == stored.width and _covers_storage(tensor):
        axes = _axes_in_storage(tensor.stride()[:-1])
        index = stored.index.reshape([tensor.shape[axis] for axis in axes])
        rows = DistinctRows(stored.table, index.transpose([axes.index(axis) for axis in range(index.ndim)]))
    elif shadow.step == 1:
        rows = _recut(stored, tensor)
    else:
        return None
    return rows if rows.table.learned is True or not take_rows(rows.table, np.unique(rows.index)).fixed else None


def _recut(stored: DistinctRows, tensor: Tensor) -> DistinctRows:
    """The rows of a view that are not those of its storage. Both are made of pieces of one length."""
    *lead, width = tensor.shape
    strides = [stride if length > 1 else 0 for length, stride in zip(lead, tensor.stride(), strict=False)]
    offset = int(tensor.storage_offset())
    piece = math.gcd(stored.width, width, offset, *strides)
    pieces = stored if piece == stored.width else stored.split(piece)
    steps = [stride // piece for stride in strides]
    index = torch.from_numpy(pieces.index).as_strided((*lead, width // piece), (*steps, 1), offset // piece)
    return DistinctRows(pieces.table, index.numpy()).merged()


def _attach(tensor: Tensor, shadow: Shadow | None) -> None:
    setattr(tensor.untyped_storage(), _ATTRIBUTE, shadow)


def _storage_length(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()


def _as_seen_by(array: np.ndarray, tensor: Tensor) -> np.ndarray:
    """What the tensor sees of an array whose last axis runs along its storage."""
    shape = (*array.shape[:-1], *tensor.shape)
    entries = tensor.numel()
    if entries == array.shape[-1] and tensor.is_contiguous() and not tensor.storage_offset():
        return array.reshape(shape)
    if not entries:
        return np.empty(shape, array.dtype)
    if array.shape[-1] != _storage_length(tensor):
        raise UnsupportedOperation("uses a tensor that was resized in place")
    strides = (*array.strides[:-1], *(stride * array.itemsize for stride in tensor.stride()))
    return np.ndarray(shape, array.dtype, array, int(tensor.storage_offset()) * array.itemsize, strides)
