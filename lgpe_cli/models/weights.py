"""A module's weights, and the random values that a run in floats gives them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

RUNNING_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")
"""The names of the buffers that training may write. They count as weights."""

_NUDGE = 4096 * np.finfo(np.float64).eps
"""So large a relative move changes every rounding, and no true difference by more than its last digits."""

_LEAST_SPREAD = 1e-6
"""A channel that spreads by less than this share of its size may hold only rounding, which must not be blown up."""

_DIGITS_FROM_CENTRE = 5

Values = Mapping[str, Tensor]


@dataclass(frozen=True)
class Move:
    """A random move of all weights from where they start."""

    spread: float
    """In units that keep the size of a signal."""
    shift: float
    """What each bias gains. In a narrow network, random weights often leave every ReLU of a layer at 0."""
    seed: int = 0


NO_MOVE = Move(0, 0)
MOVES = tuple(
    Move(spread, shift, seed)
    for seed, (_, shift, spread) in enumerate(product(range(3), (0.0, 0.5, 1.0), (1.0, 0.3, 1.5, 0.1)))
)
"""The likeliest to show a difference come first."""


def weights(module: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """All that training may change."""
    yield from ((name, x) for name, x in module.named_parameters() if x.is_floating_point())
    yield from ((name, x) for name, x in module.named_buffers() if name.rpartition(".")[2] in RUNNING_STATISTICS)


def current_values(module: nn.Module) -> Values:
    return {name: x.detach().clone() for name, x in weights(module) if not nn.parameter.is_lazy(x)}


def set_values(module: nn.Module, values: Values) -> None:
    with torch.inference_mode():
        for name, weight in weights(module):
            if name in values:
                weight.copy_(values[name])


def moved(start: Values, move: Move) -> Values:
    if move == NO_MOVE:
        return start
    rng = np.random.default_rng(move.seed)
    values = dict(start)
    for name, value in start.items():
        if value.is_floating_point() and value.numel():
            inputs = value[0].numel() if value.ndim > 1 else 1
            noise = torch.from_numpy(np.asarray(rng.normal(0, move.spread / inputs**0.5, value.shape)))
            if name.endswith("running_var"):
                values[name] = value * noise.exp()
            else:
                values[name] = value + noise + (move.shift if name.endswith("bias") else 0)
    return values


@contextmanager
def calibrating(module: nn.Module, rng: np.random.Generator) -> Iterator[None]:
    """A pass within the block fits each affine layer, on its first call, to the values that it meets.

    Under random weights a deep network's values explode, or lie so close together that no ReLU has its kink between
    them. Either hides differences. The fitted weights are weights like any others.
    """
    waiting = {layer for layer in module.modules() if _is_affine(layer)}

    def fit(layer: Any, arguments: Any, output: Any) -> Tensor | None:
        axis = 1 if hasattr(layer, "running_mean") else min(-1, 1 - layer.weight.ndim)
        if layer not in waiting or not _has_channels(output, axis, len(layer.bias)):
            return None
        waiting.remove(layer)
        rows = output.movedim(axis, -1)
        scale, shift = _standardising(rows.reshape(-1, len(layer.bias)), rng)
        with torch.inference_mode():
            layer.weight.movedim(0, -1).mul_(scale)
            layer.bias.mul_(scale).add_(shift)
        return torch.empty_like(output).copy_((rows * scale + shift).movedim(-1, axis))

    with ExitStack() as hooks:
        for layer in waiting:
            hooks.enter_context(layer.register_forward_hook(fit))
        yield


def _standardising(rows: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A scale and a shift that give each channel a spread of 1, and put its 0 close to its value in some row."""
    count, channels = rows.shape
    spread = rows.std(0, correction=0)
    centre = rows[rng.integers(count, size=channels), np.arange(channels)].nan_to_num(0, 0, 0)
    offset = rows.new_tensor(rng.normal(0, 10 ** rng.uniform(-_DIGITS_FROM_CENTRE, 0, channels)))
    varies = spread.isfinite() & (spread > _LEAST_SPREAD * centre.abs().clamp(min=1))
    scale = 1 / torch.where(varies, spread, centre.abs().clamp(min=1))
    return scale, torch.where(varies, offset - scale * centre, 0)


def _is_affine(layer: nn.Module) -> bool:
    """Whether its only parameters are a weight and a bias for each channel, as in `nn.Linear` and the norms."""
    own = dict(layer.named_parameters())
    if own.keys() != {"weight", "bias"} or isinstance(layer, torch.jit.ScriptModule):
        return False
    weight, bias = own["weight"], own["bias"]
    return not nn.parameter.is_lazy(weight) and bias.ndim == 1 and weight.shape[:1] == bias.shape


def _has_channels(output: Any, axis: int, channels: int) -> bool:
    if not isinstance(output, Tensor) or output.layout != torch.strided or not output.numel():
        return False
    return -output.ndim <= axis < output.ndim and output.shape[axis] == channels


@contextmanager
def nudged(module: nn.Module, rng: np.random.Generator) -> Iterator[None]:
    """Within the block each weight is off by some thousand rounding units. A gap that rounding made does not last."""
    before = current_values(module)
    factors = {name: 1 + _NUDGE * rng.uniform(-1, 1, x.shape) for name, x in before.items() if x.is_floating_point()}
    set_values(module, {name: before[name] * torch.from_numpy(np.asarray(factor)) for name, factor in factors.items()})
    try:
        yield
    finally:
        set_values(module, before)
