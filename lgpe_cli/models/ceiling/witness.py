"""Confirming "not ruled out" by weights that really separate two graphs."""

from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.ceiling.building import features_of, in_floats, new_module, shape_of, weights
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.geometric import pre_transformed
from lgpe_cli.models.spec import ModelSpec

_SPREADS = (0.1, 0.3, 0.7, 1.5)
"""How far a try moves the weights from where they start, in units that keep the size of a signal."""

_SHIFTS = (0.0, 0.5, 1.0)
"""What it adds to each bias. In a narrow network, random weights often leave every ReLU of a layer at 0."""

_ROUNDS = 3
_RELABELLINGS = 3
_ABOVE_NOISE = 1e4
"""A clear difference is so many times the largest that relabelling makes."""

_SMALLEST_SHARE = 1e-9
"""It is also at least this share of the largest output and of 1, since some rounding survives every relabelling."""


def separated_in_floats(
    spec: ModelSpec, first: Graph, second: Graph, rng: np.random.Generator, memory: float | None = None
) -> bool:
    """Whether some random weights separate the graphs in float64, by a clear margin. False proves nothing."""
    features = features_of(spec, [first, second], memory)
    copies = [graph.shuffled(rng) for graph in (first, second) for _ in range(_RELABELLINGS)]
    values = encode(copies, spec.encoding, memory)
    module = new_module(spec, shape_of(spec, features, first))

    def output(copy: int) -> np.ndarray:
        batch = features.batch([copies[copy]], [values[copy]], "float64", "cpu")
        with in_floats():
            return module(pre_transformed(spec.pre_transform, batch))[0].numpy()

    output(0)  # Lazy layers make their weights.
    start = {name: weight.detach().clone() for name, weight in weights(module)}
    for _, shift, spread in product(range(_ROUNDS), _SHIFTS, _SPREADS):
        _move_weights(module, start, shift, spread, rng)
        if _clearly_apart([output(0)], [output(_RELABELLINGS)]):
            outputs = [output(copy) for copy in range(len(copies))]
            if _clearly_apart(outputs[:_RELABELLINGS], outputs[_RELABELLINGS:]):
                return True
    return False


def _move_weights(
    module: nn.Module, start: dict[str, Tensor], shift: float, spread: float, rng: np.random.Generator
) -> None:
    for name, weight in weights(module):
        if weight.is_floating_point() and weight.numel():
            inputs = weight[0].numel() if weight.ndim > 1 else 1
            noise = torch.from_numpy(np.asarray(rng.normal(0, spread / inputs**0.5, weight.shape)))
            if name.endswith("running_var"):
                moved = start[name] * noise.exp()
            else:
                moved = start[name] + noise + (shift if name.endswith("bias") else 0)
            weight.detach().copy_(moved)


def _clearly_apart(ours: list[np.ndarray], theirs: list[np.ndarray]) -> bool:
    """Each list holds the outputs on some relabellings of one graph."""
    outputs = np.array([ours, theirs])
    if not np.isfinite(outputs).all():
        return False
    noise = np.ptp(outputs, axis=1).max()
    floor = _SMALLEST_SHARE * max(1, np.abs(outputs).max())
    return bool(np.abs(ours[0] - theirs[0]).max() > max(_ABOVE_NOISE * noise, floor))
