"""The exact values that go with a tensor's memory.

The model computes with its own tensors, and so shapes, strides, types and errors are PyTorch's. A shadow lies on the
storage, entry for entry, so all views of it see a write in place. Memory without a shadow is exact as it stands.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues.bound import VARIABLE, Height
from lgpe_cli.residues.domains import Partial, Sign
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.refusal import Unfollowed, learned_index
from lgpe_cli.residues.values import ExactRun, Value

_ATTRIBUTE = "_lgpe_shadow"


@dataclass
class Shadow:
    """The fields are those of a `Value`, flat and in the order of the storage."""

    draws: Draws
    dtype: torch.dtype
    residues: np.ndarray | None
    """None for what cannot be followed and is often thrown away, such as the position of a maximum."""
    height: Height = VARIABLE
    learned: bool | np.ndarray = True
    partial: Partial = Partial.NO
    special: np.ndarray | None = None
    sign: Sign = Sign.ANY
    weight: bool = False
    """Whether it outlasts the run, and so must not be written."""


def shadow_of(tensor: Tensor) -> Shadow | None:
    return getattr(tensor.untyped_storage(), _ATTRIBUTE, None)


def make_weight(tensor: Tensor, name: str, draws: Draws) -> None:
    """Give each entry of the tensor's storage a random residue of its own."""
    _attach(tensor, Shadow(draws, tensor.dtype, draws.variables(name, np.arange(_length(tensor))), weight=True))


def is_weight(tensor: Tensor) -> bool:
    shadow = shadow_of(tensor)
    return shadow is not None and shadow.weight


def make_opaque(tensor: Tensor, draws: Draws) -> None:
    _attach(tensor, Shadow(draws, tensor.dtype, None))


def read(tensor: Tensor, run: ExactRun) -> Value:
    """The tensor's value. Its residues may be a view of the shadow, and its floats are a copy."""
    if tensor.is_complex():
        raise Unfollowed("is not covered for complex numbers")
    shadow = shadow_of(tensor)
    if shadow is None:
        value = run.constant(tensor.numpy(force=True))
        value.dtype = tensor.dtype
        return value
    if shadow.draws is not run.draws:
        raise Unfollowed("reads a tensor that the model kept from an earlier call")
    if shadow.residues is None:
        raise learned_index()
    if shadow.dtype != tensor.dtype:
        raise Unfollowed("reads the bits of a tensor as another type")
    learned = shadow.learned if isinstance(shadow.learned, bool) else uniform(_view(shadow.learned, tensor))
    special = None if shadow.special is None else _view(shadow.special, tensor)
    if special is not None and not special.any():
        special = None
    floats = tensor.numpy(force=True).astype(np.float64) if learned is False else None
    partial = Partial.NO if learned is False else shadow.partial
    residues = _view(shadow.residues, tensor)
    return Value(run, residues, shadow.height, learned, partial, special, floats, tensor.dtype, shadow.sign)


def write(tensor: Tensor, value: Value) -> None:
    """Record the value of a tensor whose floats PyTorch has just computed."""
    whole = tensor.numel() == _length(tensor) and 0 not in tensor.stride()
    if value.fixed:
        floats = tensor.numpy(force=True).astype(np.float64)
        value = replace(value.expand(floats.shape), floats=floats)
        if (whole or shadow_of(tensor) is None) and value.exact:
            _attach(tensor, None)
            return
        if not np.array_equal(np.where(np.isfinite(floats), 0, floats), value.specials(), equal_nan=True):
            value = replace(value, learned=True, partial=Partial.HIDDEN)  # The floats have overflowed or left a domain.
    if whole:
        residues = np.empty((value.run.draws.count, tensor.numel()), np.int64)
        shadow = Shadow(
            value.run.draws, tensor.dtype, residues, value.height, value.learned is True, sign=value.proved_sign
        )
    else:
        shadow = _of_storage(tensor, value.run)
    _store(shadow, tensor, value)
    _attach(tensor, shadow)


def uniform(flags: np.ndarray) -> bool | np.ndarray:
    """One truth value in place of many that agree."""
    if not flags.any():
        return False
    return True if flags.all() else flags


def _store(shadow: Shadow, tensor: Tensor, value: Value) -> None:
    assert shadow.residues is not None
    _view(shadow.residues, tensor)[...] = value.expand(tensor.shape).residues
    shadow.height = shadow.height if shadow.height is value.height else shadow.height.either(value.height)
    shadow.partial = max(shadow.partial, value.partial)
    shadow.sign = min(shadow.sign, value.proved_sign)
    if value.special is not None and shadow.special is None:
        shadow.special = np.zeros(_length(tensor))
    if shadow.special is not None:
        _view(shadow.special, tensor)[...] = value.specials()
    if shadow.learned is not value.learned:
        if isinstance(shadow.learned, bool):
            shadow.learned = np.full(_length(tensor), shadow.learned)
        _view(shadow.learned, tensor)[...] = value.learned


def _of_storage(tensor: Tensor, run: ExactRun) -> Shadow:
    """The shadow of a storage of which only a part is being written. Without one, the rest is exact."""
    shadow = shadow_of(tensor)
    if shadow is not None:
        return shadow
    floats = tensor.as_strided((_length(tensor),), (1,), 0).numpy(force=True).copy()
    _view(floats, tensor)[...] = 0
    rest = run.constant(floats)
    return Shadow(run.draws, tensor.dtype, rest.residues, rest.height, False, special=rest.special, sign=rest.sign)


def _attach(tensor: Tensor, shadow: Shadow | None) -> None:
    setattr(tensor.untyped_storage(), _ATTRIBUTE, shadow)


def _length(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()


def _view(array: np.ndarray, tensor: Tensor) -> np.ndarray:
    """What the tensor sees of an array whose last axis runs along its storage."""
    shape = (*array.shape[:-1], *tensor.shape)
    entries = tensor.numel()
    if entries == array.shape[-1] and tensor.is_contiguous() and not tensor.storage_offset():
        return array.reshape(shape)
    if not entries:
        return np.empty(shape, array.dtype)
    if array.shape[-1] != _length(tensor):
        raise Unfollowed("uses a tensor that was resized in place")
    strides = (*array.strides[:-1], *(stride * array.itemsize for stride in tensor.stride()))
    return np.ndarray(shape, array.dtype, array, int(tensor.storage_offset()) * array.itemsize, strides)
