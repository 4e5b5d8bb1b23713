"""Results with PyTorch's own shapes, strides and types, for which no float is computed."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class _Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype


def blank_result(function: Any, arguments: tuple, keywords: dict, in_place: bool) -> Any:
    """Zeros, or the first argument as it is. None if the operator must run, as it must to raise its own error."""
    layouts = _result_layouts(function, _described(arguments), _described(tuple(keywords.items())))
    if layouts is None:
        return None
    if in_place:
        return arguments[0]
    return _zeros(layouts) if isinstance(layouts, _Layout) else tuple(map(_zeros, layouts))


@lru_cache(maxsize=256)
def _result_layouts(function: Any, arguments: tuple, keywords: tuple) -> Any:
    try:
        return _described(function(*_on_meta(arguments), **dict(_on_meta(keywords))))
    except Exception:
        return None


def _described(x: Any) -> Any:
    if isinstance(x, Tensor):
        return _Layout(x.shape, x.stride(), x.dtype)
    if isinstance(x, (list, tuple)):
        return tuple(map(_described, x))
    return _Number(x, type(x)) if isinstance(x, (int, float)) else x


class _Number(NamedTuple):
    """A cache would take 1 and 1.0 for the same, though they give results of different types."""

    value: float
    kind: type


def _on_meta(x: Any) -> Any:
    if isinstance(x, _Layout):
        return torch.empty_strided(x.shape, x.strides, dtype=x.dtype, device="meta")
    if isinstance(x, _Number):
        return x.value
    return list(map(_on_meta, x)) if isinstance(x, tuple) else x


def _zeros(layout: _Layout) -> Tensor:
    """NumPy's zeros take neither time nor memory until they are written to."""
    memory = torch.from_numpy(np.zeros(math.prod(layout.shape) * layout.dtype.itemsize, np.uint8)).untyped_storage()
    return torch.empty(0, dtype=layout.dtype).set_(memory, 0, layout.shape, layout.strides)
