"""A model's module and its inputs in floating point, as exact runs and float64 checks both need them."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import Batch, Shape
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.geometric import pre_transformed
from lgpe_cli.models.inputs import Features
from lgpe_cli.models.network import build
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues.precision import Float64, default_float64

OUTPUT_WIDTH = 16
"""As in training on pairs."""

RUNNING_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")
"""The names of the buffers that training may write. They count as weights."""


def features_of(spec: ModelSpec, graphs: Sequence[Graph], memory: float | None) -> Features:
    spec.check(graphs)
    values = encode(graphs, spec.encoding, memory)
    return Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)


def shape_of(spec: ModelSpec, features: Features, sample: Graph) -> Shape:
    """The widths that the module is built for. A pre-transform shows its own on the sample."""
    shape = features.shape(OUTPUT_WIDTH)
    if spec.pre_transform is None:
        return shape
    with in_floats():
        return shape.after_pre_transform(pre_transformed(spec.pre_transform, blank_batch(features, [sample])))


def blank_batch(features: Features, graphs: Sequence[Graph]) -> Batch:
    """A batch in which the floats of the encoding mean nothing."""
    axes = 1 if features.absolute else 2
    values = [np.zeros((graph.n,) * axes + features.centre.shape) for graph in graphs]
    return features.batch(graphs, values, "float64", "cpu")


def new_module(spec: ModelSpec, shape: Shape) -> nn.Module:
    """The module in float64 and in evaluation mode. Any random constants in it are the same every time."""
    with _fixed_seeds(), default_float64(), Float64():
        return build(replace(spec, recipe=replace(spec.recipe, dtype="float64")), shape).eval()


def weights(module: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """All that training can change."""
    yield from ((name, x) for name, x in module.named_parameters() if x.is_floating_point())
    yield from ((name, x) for name, x in module.named_buffers() if name.rpartition(".")[2] in RUNNING_STATISTICS)


@contextmanager
def in_floats() -> Iterator[None]:
    """For a plain pass in float64, which leaves the caller's random state alone."""
    with torch.no_grad(), torch.random.fork_rng(devices=[]), default_float64(), Float64():
        yield


@contextmanager
def _fixed_seeds() -> Iterator[None]:
    """Seed the global generators, and put them back afterwards."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            random.seed(0)
            np.random.seed(0)
            torch.default_generator.manual_seed(0)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
