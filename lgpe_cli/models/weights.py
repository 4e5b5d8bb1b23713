"""A module's weights, and the random values that a run in floats gives them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

RUNNING_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")
"""The names of the buffers that training may write. They count as weights."""

_NUDGE = 4096 * np.finfo(np.float64).eps
"""So large a relative move changes every rounding, and no true difference by more than its last digits."""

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
def nudged(module: nn.Module, rng: np.random.Generator) -> Iterator[None]:
    """Within the block each weight is off by some thousand rounding units. A gap that rounding made does not last."""
    before = current_values(module)
    factors = {name: 1 + _NUDGE * rng.uniform(-1, 1, x.shape) for name, x in before.items() if x.is_floating_point()}
    set_values(module, {name: before[name] * torch.from_numpy(np.asarray(factor)) for name, factor in factors.items()})
    try:
        yield
    finally:
        set_values(module, before)
